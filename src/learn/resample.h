#ifndef HERITWIN_LEARN_RESAMPLE_H
#define HERITWIN_LEARN_RESAMPLE_H

#include <cstdint>
#include <vector>

#include "core/linear_algebra.h"
#include "core/parallel.h"
#include "learn/forest.h"
#include "learn/split.h"

namespace heritwin::learn {

// The pairs to classify, and how.
struct Study {
  Matrix x;
  // With more features than pairs, ridge works on `reduced`, which is x times the orthonormal
  // `basis` of its rows. Both are empty otherwise.
  Matrix reduced;
  Matrix basis;
  Labels labels;
  std::vector<int> family;
  Protocol protocol;
  double test_share;
  std::vector<double> alphas;
  ForestSettings forest;
  std::uint64_t seed;
};

// Every matrix has one column per split.
struct ModelResults {
  Vector accuracy;
  Vector auc;
  Matrix roc;
  Matrix weights;
};

struct Resampled {
  ModelResults ridge;
  ModelResults forest;
  Matrix univariate;
  Matrix patterns;
  std::vector<int> penalty_choice;
};

// Fits every model to `iterations` splits: random ones, or each time `fixed` if that is given.
Resampled resample(const Study& study, int iterations, const Split* fixed, const Workers& workers);

// The penalty that leave-one-out chooses in each of the splits that resample() draws.
std::vector<int> choose_penalties(const Study& study, int iterations, const Workers& workers);

// The mean accuracy of ridge (row 0) and the forest (row 1) over `splits` splits, for the true
// labels (column 0) and for each permutation of them within the families' strata.
Matrix permuted_accuracy(const Study& study, const std::vector<int>& stratum, int permutations,
                         int splits, const Workers& workers);

// tune_forest() on `iterations` training parts, a column each, for each count of candidates.
Matrix tuning_curves(const Study& study, const TuningGrid& grid, const std::vector<int>& candidates,
                     int iterations, const Workers& workers);

}  // namespace heritwin::learn

#endif
