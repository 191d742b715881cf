#ifndef HERITWIN_SCAN_ABSORBED_H
#define HERITWIN_SCAN_ABSORBED_H

#include <optional>
#include <vector>

#include "sem/sparse_factor.h"

namespace heritwin::scan {

// Two runs of rotated values whose products go to one pair of cells.
struct Run {
  Index left, right, length, pair;
  Index zeros = 0;  // the leading covariates that are zero in both
};

// The indicators Z of factors with many levels. They stay sparse, and are eliminated from the
// normal equations, so that their cost is in proportion to their number.
class Absorbed {
 public:
  // An entry of the rotated indicators.
  struct Entry {
    Index value;
    int level;
    double weight;
  };

  // `width` counts the covariates and the trait.
  void prepare(std::vector<Entry> entries, const std::vector<Run>& runs, int levels, Index values,
               Index width);
  bool is_empty() const { return entries_.empty(); }
  // Takes the products with one column of rotated values.
  void set_column(Index column, const double* rotated);
  void scale_column(const Index column, const double factor) { products_.col(column) *= factor; }

  // Turns the normal equations for these weights of the pairs into those given Z.
  void eliminate(const Vector& weights, double* normal);
  // `coefficients` ends in -1, for the trait.
  void find_effects(const double* coefficients);
  const Vector& effects() const { return effects_; }
  // Each takes the effects out of the residuals, or out of their products by pair.
  void adjust_residuals(Vector& residuals) const;
  void adjust_squares(const double* coefficients, Vector& squares) const;

  // For REML, after eliminate(). Returns the log-determinant of Z'WZ, less the levels that are
  // aliased.
  double invert(const Vector& weights);
  Index rank() const { return rank_; }
  // Then adds what Z changes in the pairs' leverages. `covariance` is that of the coefficients.
  void add_leverages(const Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>& covariance,
                     Vector& leverages);

 private:
  // Where a level meets a pair of cells.
  struct Link {
    Index pair;
    int level;
  };
  // A rotated value's part in a link's products.
  struct Term {
    Index link, value;
    double weight;
  };
  // A part of Z'WZ, at and above the diagonal.
  struct Overlap {
    Index pair;
    int row, column;
    double weight;
  };

  void merge_overlaps();
  void solve(const Vector& weights, Index column);
  Vector entries_of(const Vector& weights) const;
  void find_aliased_levels(const Vector& weights);

  std::vector<Entry> entries_;
  std::vector<Link> links_;
  std::vector<Term> terms_;
  std::vector<Overlap> overlaps_;
  bool is_diagonal_ = true;
  Matrix products_;          // links x columns
  Matrix crossed_, solved_;  // levels x columns: Z'W(x, y), and that solved by Z'WZ
  Vector inverse_diagonal_, effects_, residual_, direction_, image_;
  // Of Z'WZ, if that is not diagonal. Its places are the overlaps, and then the diagonal.
  std::optional<sem::SparseFactor> factor_;
  Vector aliased_;  // by level: 1 or 0
  Vector inverse_;  // by overlap, where there is a factor
  Matrix shifted_;
  Index rank_ = 0;
};

}  // namespace heritwin::scan

#endif
