#ifndef HERITWIN_SCAN_POOL_BLOCK_H
#define HERITWIN_SCAN_POOL_BLOCK_H

#include "scan/summary.h"

namespace heritwin::scan {

// `Size` is a pool's size, or Eigen::Dynamic.
template <int Size>
using PoolBlock = Eigen::Matrix<double, Size, Size>;

// A pair r < s holds the sum of both its entries.
template <int Size>
PoolBlock<Size> block_of(const Pool& pool, const Vector& by_pair) {
  PoolBlock<Size> block;
  block.resize(pool.size, pool.size);
  for (Index s = 0, pair = pool.first_pair; s < pool.size; ++s) {
    for (Index r = 0; r <= s; ++r) block(r, s) = block(s, r) = by_pair[pair++] * (r == s ? 1 : 0.5);
  }
  return block;
}

}  // namespace heritwin::scan

#endif
