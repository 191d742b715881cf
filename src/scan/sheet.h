#ifndef HERITWIN_SCAN_SHEET_H
#define HERITWIN_SCAN_SHEET_H

#include "scan/point.h"
#include "scan/sample.h"

namespace heritwin::scan {

// Larger families are fitted one at a time.
inline constexpr int kLargestSheet = 5;

// Known errors give each family a covariance of its own. Small families of one shape then lie side
// by side, with a column per cell or per pair of cells r <= s, and take each step together.
class Sheet {
 public:
  // Where its columns start among all values, all families' slots and all pairs of cells.
  struct Place {
    Index first_value, first_slot, first_pair;
  };

  // `kernels` has one size x size matrix per component, and `masses` has the families' weights or
  // is null. Both must outlive the sheet.
  Sheet(const KernelTable& loops, const double* kernels, int size, Index families, Place place,
        const double* masses)
      : loops_(&loops),
        kernels_(kernels),
        masses_(masses),
        size_(size),
        families_(families),
        place_(place) {}

  int size() const { return size_; }
  Index families() const { return families_; }
  const double* kernels() const { return kernels_; }
  const Place& place() const { return place_; }

  // The vectors below are those of the whole sample. With P a family's precision, r its residuals
  // and u = P r, `weights` holds P, `squares` u u', and `expectations` the mean of those
  // under the model. That is P, but for a family's weight and what the coefficients take.

  void set_unit_weights(Vector& weights) const;
  // Returns the sum of the log-determinants, or NaN if a covariance is not positive definite.
  double set_weights(const Vector& variances, const Vector& errors, Vector& weights) const;
  // Writes P times `values`.
  void weigh(const Vector& weights, const double* values, Vector& weighted) const;
  void set_squares(const Vector& weighted, Vector& squares) const;
  // Adds a b' + b a' to the pairs' `leverages`, in which a pair r < s counts twice.
  void add_leverages(const double* a, const double* b, Vector& leverages) const;
  // `leverages` is null under maximum likelihood.
  void set_expectations(const Vector& weights, const Vector* leverages, Vector& expectations) const;
  // Adds to the upper triangles, as Likelihood::add_derivatives() does.
  void add_derivatives(const Vector& weights, const Vector& expectations, const Vector& squares,
                       Point& point) const;
  void set_slopes(const Vector& expectations, const Vector& squares, const Vector& direction,
                  Vector& slopes) const;
  // Whether the families' sums, or the differences of their first two, are far from normal values
  // of their own variance.
  bool has_misfit(const Vector& weights, const Vector& squares) const;

 private:
  static constexpr int kMostPairs = kLargestSheet * (kLargestSheet + 1) / 2;
  using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostPairs, kMostPairs>;
  using Form = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMostPairs>;

  Index pairs() const { return size_ * (size_ + 1) / 2; }
  Eigen::Map<const Matrix> kernel(Index component) const;
  Eigen::Map<Eigen::ArrayXd> column(Vector& by_pair, Index r, Index s) const;
  Eigen::Map<const Eigen::ArrayXd> column(const Vector& by_pair, Index r, Index s) const;
  Eigen::Map<const Eigen::ArrayXd> masses() const { return {masses_, families_}; }
  Slab columns(const Vector& by_pair) const;
  // The weights of the pairs that give the sum of a symmetric matrix times `square`, cell by cell.
  Form form_of(const Square& square) const;
  Square cross_columns(const Vector& left, const Vector& right) const;

  const KernelTable* loops_;
  const double* kernels_;
  const double* masses_;
  int size_;
  Index families_;
  Place place_;
};

// Whether `count` squares, of which each should be 1 on average, are far from that.
bool is_misfit(double mean_square, double count);

}  // namespace heritwin::scan

#endif
