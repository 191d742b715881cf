#ifndef HERITWIN_HLM_LANES_H
#define HERITWIN_HLM_LANES_H

// Arrays in the layout that the kernels take.

#include <Eigen/SparseCore>
#include <array>
#include <new>
#include <vector>

#include "core/linear_algebra.h"
#include "hlm/kernels/table.h"

namespace heritwin::hlm {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Entries = std::vector<Eigen::Triplet<double>>;
Sparse sparse_matrix(Index rows, Index columns, const Entries& entries);

// A slot then never straddles two cache lines.
template <typename T>
struct SlotAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kLanes * sizeof(double)};
  SlotAllocator() = default;
  template <typename Other>
  explicit SlotAllocator(const SlotAllocator<Other>& /*other*/) {}
  T* allocate(const std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* const memory, std::size_t /*count*/) { ::operator delete(memory, kAlignment); }
  bool operator==(const SlotAllocator& /*other*/) const { return true; }
  bool operator!=(const SlotAllocator& /*other*/) const { return false; }
};
using Lanes = std::vector<double, SlotAllocator<double>>;

inline int slots_for(const Index items) { return static_cast<int>((items + kLanes - 1) / kLanes); }
inline Lanes zero_slots(const Index slots) { return Lanes(slots * kLanes, 0.0); }
inline Eigen::Map<Eigen::ArrayXd> flat(Lanes& x) {
  return {x.data(), static_cast<Index>(x.size())};
}
inline Eigen::Map<const Eigen::ArrayXd> flat(const Lanes& x) {
  return {x.data(), static_cast<Index>(x.size())};
}

inline Lanes to_lanes(const VectorView& values) {
  Lanes result = zero_slots(slots_for(values.size()));
  flat(result).head(values.size()) = values;
  return result;
}

// A sparse matrix whose rows are taken four at a time, in order of length, so that no sum waits for
// its last term and few loops end by surprise.
class InterleavedRows {
 public:
  explicit InterleavedRows(const Sparse& matrix = {});

  bool empty() const { return rows_.empty(); }
  void add_product(const double* x, double* result) const;

 private:
  static constexpr int kTogether = 4;
  struct Step {
    std::array<int, kTogether> column{};
    std::array<double, kTogether> value{};
  };
  struct Rows {
    std::array<int, kTogether> index{};
    int steps = 0;
  };
  std::vector<Rows> rows_;
  std::vector<Step> steps_;
};

// A tall matrix whose rows are taken a slot at a time, skipping columns that are zero throughout
// the slot. Families are sorted by their covariates, so most indicator columns are skipped. Columns
// that would still leave most lanes empty, as thousands of items do, are taken entry by entry.
class LaneDesign {
 public:
  explicit LaneDesign(const Sparse& matrix = {});

  bool empty() const { return used_.empty() && scattered_.empty(); }
  void times(const Vector& coefficients, Lanes& product);
  // Adds this matrix's transpose times `weights` to `result`.
  void add_transposed(const Lanes& weights, Vector& result);

 private:
  DesignSlots view() const;

  const KernelTable* kernels_;
  InterleavedRows scattered_, scattered_transposed_;
  std::vector<int> used_;  // The other columns that are not all zero.
  std::vector<int> start_{0};
  std::vector<int> column_;  // Positions in used_.
  Lanes values_;
  Lanes totals_;
  std::vector<double> by_column_;
};

}  // namespace heritwin::hlm

#endif
