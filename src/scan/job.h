#ifndef HERITWIN_SCAN_JOB_H
#define HERITWIN_SCAN_JOB_H

#include <vector>

#include "scan/likelihood.h"

namespace heritwin::scan {

// A view of a trait's values, in one of two types. The smallest integer marks a missing one.
struct Column {
  const double* real = nullptr;
  const int* whole = nullptr;
  const std::vector<double>* missing_codes = nullptr;
};

// The families whose zygosity may be permuted, stratum by stratum.
struct Strata {
  std::vector<int> families;
  std::vector<int> sizes;
  std::vector<bool> is_mz;  // in the order of `families`
};

// The traits that get a p-value within strata. `skewed` is all that do not look normal.
enum class Tested { none, skewed, all };

// The test of zygosity within strata. The first kernel of its sample is T.
struct ZygosityTest {
  Sample sample;
  std::vector<Components> free;  // as in a job
  Index own = 0;                 // the kernel that only a person's own rows share
  Strata strata;
  Tested tested = Tested::none;
};

// The sum of some variances over that of others.
struct Share {
  Components part, whole;
};

// What the permutations take from each family: its score for zygosity, or for the tested moment.
enum class Scores { none, zygosity, tested };

// A block of traits, and what to do with each.
struct Job {
  Sample sample;  // its first kernel is A, and its last is E
  // The components to fit: the first of these sets that a trait's gaps leave identified.
  std::vector<Components> free;
  Index rows = 0;
  std::vector<Column> y;
  std::vector<Column> se;        // may be empty
  std::vector<Column> baseline;  // may be empty. The trait is then the change from it
  // Sorted. A trait whose lowest or highest value is among them is marked for a closer look.
  std::vector<double> customary_codes;
  // If given, traits are replaced by the quantiles of rank / (n + 1).
  double (*quantile)(double) = nullptr;
  bool robust = true;
  // Whether REML gives the fits, and whether it gives the families' influence on them.
  bool is_restricted = false, restricts_influence = false;
  // With a behaviour: whether each component is positive semi-definite, or only its variances are.
  bool is_definite = false;
  bool sets_aside_items = false;  // traits of three or four whole values
  Vector weights;                 // by family, to make MZ and DZ twins alike. It may be empty
  double critical = 0;            // the rise in deviance at a limit, or 0 for no intervals
  Matrix to_user;                 // from the coefficients of the sample's design to the user's
  std::vector<Share> shares;      // those that get intervals. The first is the heritability
  std::vector<int> groups;        // by cell, if each group has a variance of its own
  std::vector<double> behaviour;  // by row, if each trait is fitted together with it
  Scores scores = Scores::none;
  ZygosityTest zygosity;
};

}  // namespace heritwin::scan

#endif
