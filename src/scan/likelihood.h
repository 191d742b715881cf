#ifndef HERITWIN_SCAN_LIKELIHOOD_H
#define HERITWIN_SCAN_LIKELIHOOD_H

#include <optional>
#include <vector>

#include "scan/summary.h"

namespace heritwin::scan {

// The Gaussian likelihood of one trait after another, as a function of the sample's moments, with
// the coefficients profiled out. Without known errors, it allocates nothing while the traits have
// the same gaps.
class Likelihood {
 public:
  struct Spread {
    double residual, total;
  };

  // Whether families have their weights, and whether it is the likelihood of the residuals alone,
  // which is REML. The gradient of that is exact, and its curvatures take each coefficient as a
  // degree of freedom that the pools lose in parts.
  struct Criterion {
    bool is_weighted = false, is_restricted = false;
  };

  // `weights` is by family, and may be empty if no criterion needs it.
  Likelihood(const Sample& sample, bool has_errors, const Vector& weights,
             const Progress& progress);
  Likelihood(const Likelihood&) = delete;
  Likelihood& operator=(const Likelihood&) = delete;

  // Takes up a trait, and returns the sums of squares of ordinary least squares. Both arrays are
  // indexed by row, and `se` may be null. So may `next`, the trait that will follow.
  Spread load(const double* y, const double* se, const double* next = nullptr);
  void divide_trait(double scale);

  Criterion criterion() const { return criterion_; }
  // For the traits that are loaded from now on.
  void choose(Criterion criterion);
  // For the present trait too. If that changes anything, `point` is evaluated again.
  void switch_to(Criterion criterion, Point& point);

  Index components() const { return sample_.moments(); }
  const Sample& sample() const { return sample_; }
  const Summary& summary() const { return *summary_; }
  bool is_identified(Components free);
  // Fills in the rest of `point` from its variances.
  void evaluate(Point& point);

  // The rest refer to the point that was last evaluated.

  // The values' weights, less the coefficients under REML.
  double degrees() const;
  // What the spread of the families' slopes lacks under REML, as a factor. Residuals are smaller
  // than errors.
  double spread_factor() const;
  // The coefficients, and their covariance. Null if some of the first `wanted` are aliased among
  // the people observed.
  const double* coefficients(Index wanted) const;
  Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> coefficient_covariance() const;
  // What the regression gives for one cell, on the scale of the trait as it was last divided.
  double fitted(Index cell) const;
  // Whether some pool of single values, or some sheet, lies far from its own variance. A large
  // family with known errors cannot show that, and is taken to.
  bool has_misfit() const;
  // Each family's slope of the deviance along `direction`, in the order of Summary::slots().
  const Vector& family_slopes(const Vector& direction);

 private:
  // Of traits without gaps, and of those with the gaps that it was last prepared for.
  struct Summaries {
    Summaries(const Sample& sample, bool has_errors, const Vector& weights,
              const Progress& progress);

    Summary complete, partial;
    std::vector<int> prepared_for;
  };

  void use(Summary& summary, const double* y, const double* se, const double* next);
  Spread least_squares();
  double solve_regression();
  void add_sheet_products();
  void add_overlap(const double* kernels, Index size);
  double* precision(const Pool& pool) { return &precisions_[2 * pool.first_pair]; }
  double set_weights(const Vector& variances);
  double set_block_weights(const Pool& pool, const Vector& variances);

  // In leverages.cpp.
  double find_leverages();
  void add_sheet_leverages();
  double spared_count(const Pool& pool) const;

  // In derivatives.cpp.
  void find_derivatives(Point& point);
  const Vector& sheet_expectations() const;
  void add_sheet_derivatives(Point& point);
  void add_single_derivatives(const Pool& pool, Point& point);
  template <int Size>
  void add_derivatives(const Pool& pool, Point& point);

  // In slopes.cpp.
  double add_weighted_constant(const Strip& strip, double sum);
  void add_single_slopes(const Strip& strip, const Vector& direction);
  template <int Size>
  void add_slopes(const Strip& strip, const Vector& direction);

  const Sample& sample_;
  Summaries unweighted_;
  std::optional<Summaries> weighted_summaries_;
  Criterion criterion_;
  Summary* summary_ = &unweighted_.complete;
  std::vector<int> gaps_;
  // The trait as it was last loaded.
  const double* y_ = nullptr;
  const double* se_ = nullptr;
  double divisor_ = 1;
  // By pair of cells: the precision, the products of residuals, and under REML the part of those
  // that the coefficients are expected to take. Only sheets have `expectations_`.
  Vector weights_, squares_, leverages_, expectations_;
  Vector precisions_, packed_, normal_, scratch_, parts_, diagonal_;
  Matrix overlap_;
  Index rank_ = 0;
  Vector residuals_, weighted_, slopes_;
  bool has_residuals_ = false;
  Components identified_without_gaps_ = 0;
};

}  // namespace heritwin::scan

#endif
