#include "hlm/lanes.h"

#include <algorithm>
#include <utility>

namespace heritwin::hlm {
namespace {

// Per column, whether it fills under two lanes of the slots that it reaches.
std::vector<bool> scattered_columns(const Sparse& matrix) {
  std::vector<Index> spare(matrix.cols(), 0);
  std::vector<Index> last_slot(matrix.cols(), -1);
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Sparse::InnerIterator entry(matrix, row); entry; ++entry) {
      const bool is_new = std::exchange(last_slot[entry.col()], row / kLanes) != row / kLanes;
      spare[entry.col()] += is_new ? 1 : -1;
    }
  }
  std::vector<bool> scattered(spare.size());
  for (std::size_t column = 0; column < spare.size(); ++column) {
    scattered[column] = spare[column] > 0;
  }
  return scattered;
}

}  // namespace

Sparse sparse_matrix(const Index rows, const Index columns, const Entries& entries) {
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

InterleavedRows::InterleavedRows(const Sparse& matrix) {
  const auto length = [&matrix](const int row) { return matrix.row(row).nonZeros(); };
  std::vector<int> order;
  for (int row = 0; row < matrix.rows(); ++row) {
    if (length(row) > 0) order.push_back(row);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&length](const int a, const int b) { return length(a) > length(b); });
  for (std::size_t i = 0; i < order.size(); ++i) {
    const std::size_t place = i % kTogether;
    if (place == 0) {
      rows_.push_back({{}, static_cast<int>(length(order[i]))});
      steps_.resize(steps_.size() + rows_.back().steps);
    }
    rows_.back().index[place] = order[i];
    auto step = steps_.end() - rows_.back().steps;
    for (Sparse::InnerIterator entry(matrix, order[i]); entry; ++entry, ++step) {
      step->column[place] = entry.index();
      step->value[place] = entry.value();
    }
  }
}

void InterleavedRows::add_product(const double* const x, double* const result) const {
  const Step* step = steps_.data();
  for (const Rows& rows : rows_) {
    std::array<double, kTogether> sums{};
    for (const Step* const end = step + rows.steps; step != end; ++step) {
#pragma GCC unroll 4
      for (int i = 0; i < kTogether; ++i) sums[i] += step->value[i] * x[step->column[i]];
    }
#pragma GCC unroll 4
    for (int i = 0; i < kTogether; ++i) result[rows.index[i]] += sums[i];
  }
}

LaneDesign::LaneDesign(const Sparse& matrix) : kernels_(&chosen_kernels()) {
  const std::vector<bool> is_scattered = scattered_columns(matrix);
  Sparse scattered = matrix;
  scattered.prune([&](Index /*row*/, const Index j, double /*value*/) { return is_scattered[j]; });
  scattered_ = InterleavedRows(scattered);
  scattered_transposed_ = InterleavedRows(scattered.transpose());

  // Per column, its position in used_, and where it was last stored.
  std::vector<int> position(matrix.cols(), -1);
  std::vector<int> stored(matrix.cols(), -1);
  for (Index first = 0; first < matrix.rows(); first += kLanes) {
    for (Index row = first; row < std::min(first + kLanes, matrix.rows()); ++row) {
      for (Sparse::InnerIterator entry(matrix, row); entry; ++entry) {
        const auto j = static_cast<int>(entry.col());
        if (is_scattered[j]) continue;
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
  scattered_.add_product(coefficients.data(), product.data());
}

void LaneDesign::add_transposed(const Lanes& weights, Vector& result) {
  kernels_->transposed_times(view(), weights.data(), totals_.data(), by_column_.data());
  for (std::size_t j = 0; j < used_.size(); ++j) result[used_[j]] += by_column_[j];
  scattered_transposed_.add_product(weights.data(), result.data());
}

}  // namespace heritwin::hlm
