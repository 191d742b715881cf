#ifndef HERITWIN_SCAN_SUMMARY_H
#define HERITWIN_SCAN_SUMMARY_H

#include <utility>
#include <vector>

#include "scan/absorbed.h"
#include "scan/layout.h"
#include "scan/sheet.h"

namespace heritwin::scan {

// Rotated values that share one covariance matrix.
struct Pool {
  int shape;
  int size;
  double count;      // the sum of its families' weights
  Index first_pair;  // its first column of the products
  Index first_value;
};

// One block of several families. Its values are stored cell by cell, and `first_slot` is the first
// family's place in Summary::slots().
struct Strip {
  int pool;
  Index families, first_value, first_slot;
};

// Reduces a trait to a few cross-products. What depends only on who is observed is prepared once,
// and then serves every trait with the same gaps.
class Summary {
 public:
  // `weights` is by family, or empty. Values are multiplied by the roots of theirs.
  Summary(const Sample& sample, const bool has_errors, Vector weights, const Progress& progress)
      : sample_(sample),
        layout_(sample, !has_errors, progress),
        family_weights_(std::move(weights)) {}

  // For traits without gaps, or for those with the `gaps` that `complete` has found.
  void prepare();
  void prepare(const Summary& complete, const std::vector<int>& gaps);
  void find_gaps(const double* const y, std::vector<int>& gaps) { layout_.find_gaps(y, gaps); }
  // Both are indexed by row, and `se` may be null. A missing value makes the products NaN.
  // `next` is null, or as many values as are observed, to fetch into the cache meanwhile.
  void summarise(const double* y, const double* se, const double* next);
  void divide_trait(double scale);
  // The rotated residuals, for coefficients of the trait as it was last divided.
  void find_residuals(const double* coefficients, Vector& residuals);

  // The values that are observed.
  Index cells() const { return static_cast<Index>(layout_.rows().size()); }
  // The sum of their weights.
  double mass() const { return mass_; }
  // The families' weights from this slot on, or null if there are none.
  const double* masses(const Index slot) const {
    return masses_.size() > 0 ? masses_.data() + slot : nullptr;
  }
  // The covariates and the trait.
  Index width() const { return sample_.x.cols() + 1; }
  // What was taken from the trait's values.
  double centre() const { return centre_; }
  // The families that have a value, in the order in which they are stored.
  const std::vector<int>& slots() const { return layout_.slots(); }
  const std::vector<Strip>& strips() const { return strips_; }
  const std::vector<Pool>& pools() const { return pools_; }
  const double* kernels(const Pool& pool) const {
    return layout_.rotations().shape(pool.shape).kernels.data();
  }
  // Null without known errors.
  const double* errors(const Pool& pool) const {
    return layout_.rotations().rotates() ? nullptr : &errors_[pool.first_value];
  }
  // With known errors, small families are in these and not in pools. They work on the values.
  const std::vector<Sheet>& sheets() const { return sheets_; }
  const Vector& errors() const { return errors_; }
  // A column per covariate, and one that gives the trait as it was last divided, times factor().
  const Matrix& values() const { return rotated_; }
  double factor() const { return factor_; }
  // The pairs of cells: the pools', and then the sheets'.
  Index pairs() const { return pairs_; }
  // A column for each pool's cells r <= s, with r running fastest. With z = (x, y), it holds the
  // upper triangle of the sum of z_r z_s', plus its transpose if r < s.
  const Matrix& products() const { return products_; }
  Absorbed& absorbed() { return absorbed_; }

 private:
  void prepare_covariates(const Summary* complete);
  void place_weights();
  void count_zeros(const Summary* complete);
  void list_runs();
  void list_sheets();
  bool is_sheet(const Batch& batch) const;
  void absorb_levels();
  // From the batch numbered `first_batch` on.
  void rotate(const double* values, const std::vector<int>& index, double centre,
              std::size_t first_batch, double* out);
  void rotate_batch(const Batch& batch, const double* values, const int* index, double centre,
                    double* out);
  void add_products(Index column);

  const Sample& sample_;
  Layout layout_;
  const Vector family_weights_;
  Vector masses_, roots_;  // the weights by slot, and their roots by value
  double mass_ = 0;
  Absorbed absorbed_;
  // By batch, and then by rotated cell: the leading covariates that are zero in all its families.
  std::vector<std::size_t> first_zeros_;
  std::vector<Index> zeros_;
  std::vector<Sheet> sheets_;
  Index pairs_ = 0;
  std::vector<Strip> strips_;
  std::vector<Pool> pools_;
  std::vector<Run> runs_;
  Matrix rotated_, products_;
  Vector errors_, gathered_, weights_;
  const double* next_ = nullptr;
  double centre_ = 0;
  double factor_ = 1;
};

}  // namespace heritwin::scan

#endif
