#ifndef HERITWIN_SCAN_SUMMARY_H
#define HERITWIN_SCAN_SUMMARY_H

#include <string>
#include <vector>

#include "scan/absorbed.h"
#include "scan/blocks.h"

namespace heritwin::scan {

// Rotated values that share one covariance matrix.
struct Pool {
  int shape;
  int size;
  double count;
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
  Summary(const Sample& sample, const bool has_errors)
      : sample_(sample), rotations_(sample, !has_errors) {}

  // `observed` has 0 or 1 for each cell.
  void prepare(const std::string& observed);
  // Both are indexed by row, and `se` may be null. A missing value makes the products NaN.
  // `next` is null, or as many values as are observed, to fetch into the cache meanwhile.
  void summarise(const double* y, const double* se, const double* next);
  void divide_trait(double scale);
  // The rotated residuals, for coefficients of the trait as it was last divided.
  void find_residuals(const double* coefficients, Vector& residuals);

  // The values that are observed.
  Index cells() const { return static_cast<Index>(rows_.size()); }
  // The covariates and the trait.
  Index width() const { return sample_.x.cols() + 1; }
  // What was taken from the trait's values.
  double centre() const { return centre_; }
  // The families that have a value, in the order in which they are stored.
  const std::vector<int>& slots() const { return slots_; }
  const std::vector<Strip>& strips() const { return strips_; }
  const std::vector<Pool>& pools() const { return pools_; }
  const double* kernels(const Pool& pool) const {
    return rotations_.shape(pool.shape).kernels.data();
  }
  // Null without known errors.
  const double* errors(const Pool& pool) const {
    return rotations_.rotates() ? nullptr : &errors_[pool.first_value];
  }
  // A column for each pool's cells r <= s, with r running fastest. With z = (x, y), it holds the
  // upper triangle of the sum of z_r z_s', plus its transpose if r < s.
  const Matrix& products() const { return products_; }
  Absorbed& absorbed() { return absorbed_; }

 private:
  // Families with one rotation. Their values are stored cell by cell.
  struct Batch {
    const Rotation* rotation;
    Index families;
    Index first_value, first_slot;
  };

  void sort_into_batches(const std::string& observed);
  void list_runs();
  void absorb_levels();
  void rotate(const double* values, const std::vector<int>& index, double centre, double* out);
  void rotate_batch(const Batch& batch, const double* values, const int* index, double centre,
                    double* out);
  void add_products(Index column);

  const Sample& sample_;
  Rotations rotations_;
  Absorbed absorbed_;
  std::vector<Batch> batches_;
  std::vector<int> cells_, rows_, slots_;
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
