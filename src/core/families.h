#ifndef HERITWIN_CORE_FAMILIES_H
#define HERITWIN_CORE_FAMILIES_H

#include <vector>

#include "core/linear_algebra.h"

namespace heritwin {

// One members x members matrix per component, which says how much of it each two members share.
using Kernels = std::vector<Matrix>;

// Who is related to whom, for every model. Each family's members are adjacent rows of the data.
struct Families {
  std::vector<int> first_row;
  std::vector<int> pattern;
  std::vector<double> weight;
  // Pieces of one divided family are adjacent and share a cluster. Clusters are independent.
  std::vector<int> cluster;
  std::vector<Kernels> kernels;  // by pattern

  std::size_t size() const { return pattern.size(); }
  const Kernels& kernels_of(const std::size_t family) const { return kernels[pattern[family]]; }
  Index members(const std::size_t family) const { return kernels_of(family).front().rows(); }
  Index components() const { return static_cast<Index>(kernels.front().size()); }
};

}  // namespace heritwin

#endif
