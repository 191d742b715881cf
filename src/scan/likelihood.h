#ifndef HERITWIN_SCAN_LIKELIHOOD_H
#define HERITWIN_SCAN_LIKELIHOOD_H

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

  Likelihood(const Sample& sample, bool has_errors);
  Likelihood(const Likelihood&) = delete;
  Likelihood& operator=(const Likelihood&) = delete;

  // Takes up a trait, and returns the sums of squares of ordinary least squares. Both arrays are
  // indexed by row, and `se` may be null. So may `next`, the trait that will follow.
  Spread load(const double* y, const double* se, const double* next = nullptr);
  void divide_trait(const double scale) { summary_->divide_trait(scale); }

  Index components() const { return sample_.moments(); }
  const Sample& sample() const { return sample_; }
  const Summary& summary() const { return *summary_; }
  bool is_identified(Components free);
  // Fills in the rest of `point` from its variances.
  void evaluate(Point& point);

  // The rest refer to the point that was last evaluated.

  // The coefficients, and their covariance. Null if some are aliased among the people observed.
  const double* coefficients() const;
  Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> coefficient_covariance() const;
  // What the regression gives for one cell, on the scale of the trait as it was last divided.
  double fitted(Index cell) const;
  // Whether some pool of single values, or some sheet, lies far from its own variance. A large
  // family with known errors cannot show that, and is taken to.
  bool has_misfit() const;
  // Each family's slope of the deviance along `direction`, in the order of Summary::slots().
  const Vector& family_slopes(const Vector& direction);

 private:
  void use(Summary& summary, const double* y, const double* se, const double* next);
  Spread least_squares();
  double solve_regression();
  void add_sheet_products();
  void add_sheet_derivatives(Point& point);
  void add_overlap(const double* kernels, Index size);
  double* precision(const Pool& pool) { return &precisions_[2 * pool.first_pair]; }
  double set_weights(const Vector& variances);
  double set_block_weights(const Pool& pool, const Vector& variances);
  void add_single_derivatives(const Pool& pool, Point& point);
  template <int Size>
  void add_derivatives(const Pool& pool, Point& point);
  void add_single_slopes(const Strip& strip, const Vector& direction);
  template <int Size>
  void add_slopes(const Strip& strip, const Vector& direction);

  const Sample& sample_;
  Summary complete_, partial_;
  Summary* summary_ = &complete_;
  std::vector<int> gaps_, prepared_for_;
  // By pair of cells: the precision, and the products of residuals.
  Vector weights_, squares_;
  Vector precisions_, packed_, normal_, scratch_, parts_, diagonal_;
  Matrix overlap_;
  Index rank_ = 0;
  Vector residuals_, weighted_, slopes_;
  bool has_residuals_ = false;
  Components identified_without_gaps_ = 0;
};

}  // namespace heritwin::scan

#endif
