#ifndef HERITWIN_CORE_SPARSE_ROWS_H
#define HERITWIN_CORE_SPARSE_ROWS_H

#include <vector>

#include "core/linear_algebra.h"

namespace heritwin {

// The entries of a matrix that are not zero, row by row. A factor then costs a row one entry,
// however many levels it has.
class SparseRows {
 public:
  struct Entry {
    int column;
    double value;
  };
  struct Row {
    const Entry *first, *last;

    const Entry* begin() const { return first; }
    const Entry* end() const { return last; }
  };

  explicit SparseRows(const MatrixView& x)
      : start_(x.rows() + 1), entries_((x.array() != 0).count() + 1), columns_(x.cols()) {
    // A zero is written too, and then written over: a branch on an indicator is mispredicted.
    std::size_t count = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      for (int j = 0; j < x.cols(); ++j) {
        entries_[count] = {j, x(i, j)};
        count += x(i, j) != 0 ? 1 : 0;
      }
      start_[i + 1] = count;
    }
    entries_.pop_back();
  }

  Index rows() const { return static_cast<Index>(start_.size()) - 1; }
  Index cols() const { return columns_; }
  std::size_t size() const { return entries_.size(); }
  Row row(const Index i) const {
    return {entries_.data() + start_[i], entries_.data() + start_[i + 1]};
  }
  // `coefficients` has one for each column.
  double dot(const Index i, const double* const coefficients) const {
    double sum = 0;
    for (const auto& [column, value] : row(i)) sum += value * coefficients[column];
    return sum;
  }

 private:
  std::vector<std::size_t> start_;
  std::vector<Entry> entries_;
  Index columns_;
};

// Adds weight * v v' on and below the diagonal. The entries of v are in the order of their columns.
template <typename Entries>
void add_outer_product(const Entries& v, const double weight, Matrix& sum) {
  for (auto right = v.begin(); right != v.end(); ++right) {
    double* const column = &sum(0, right->column);
    const double factor = weight * right->value;
    for (auto left = right; left != v.end(); ++left) column[left->column] += factor * left->value;
  }
}

}  // namespace heritwin

#endif
