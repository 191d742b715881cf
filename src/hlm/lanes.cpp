#include "hlm/lanes.h"

#include <algorithm>

namespace heritwin::hlm {

Sparse sparse_matrix(const Index rows, const Index columns, const Entries& entries) {
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

LaneDesign::LaneDesign(const Sparse& matrix) : kernels_(&chosen_kernels()) {
  // Per column, its position in used_, and where it was last stored.
  std::vector<int> position(matrix.cols(), -1);
  std::vector<int> stored(matrix.cols(), -1);
  for (Index first = 0; first < matrix.rows(); first += kLanes) {
    for (Index row = first; row < std::min(first + kLanes, matrix.rows()); ++row) {
      for (Sparse::InnerIterator entry(matrix, row); entry; ++entry) {
        const auto j = static_cast<int>(entry.col());
        if (position[j] < 0) {
          position[j] = static_cast<int>(used_.size());
          used_.push_back(j);
        }
        if (stored[j] < start_.back()) {
          stored[j] = static_cast<int>(column_.size());
          column_.push_back(position[j]);
          values_.resize(values_.size() + kLanes, 0.0);
        }
        values_[Index{stored[j]} * kLanes + row - first] = entry.value();
      }
    }
    start_.push_back(static_cast<int>(column_.size()));
  }
  by_column_.resize(used_.size());
  totals_ = zero_slots(static_cast<Index>(used_.size()));
}

DesignSlots LaneDesign::view() const {
  return {static_cast<int>(start_.size()) - 1, static_cast<int>(used_.size()), start_.data(),
          column_.data(), values_.data()};
}

void LaneDesign::times(const Vector& coefficients, Lanes& product) {
  for (std::size_t j = 0; j < used_.size(); ++j) by_column_[j] = coefficients[used_[j]];
  kernels_->times(view(), by_column_.data(), product.data());
}

void LaneDesign::add_transposed(const Lanes& weights, Vector& result) {
  kernels_->transposed_times(view(), weights.data(), totals_.data(), by_column_.data());
  for (std::size_t j = 0; j < used_.size(); ++j) result[used_[j]] += by_column_[j];
}

}  // namespace heritwin::hlm
