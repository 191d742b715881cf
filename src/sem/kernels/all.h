#ifndef HERITWIN_SEM_KERNELS_ALL_H
#define HERITWIN_SEM_KERNELS_ALL_H

// The inner loops of the file that includes this, for that file's instructions.

#include "sem/kernels/boxes.h"
#include "sem/kernels/paths.h"

namespace heritwin::sem {
namespace {  // NOLINT(cert-dcl59-cpp)

inline void tile_product(const double* left, const double* right, const long long depth,
                         double* const tile) {
  Lane sums[kTileColumns] = {};
  for (long long k = 0; k < depth; ++k, left += kTileRows, right += kTileColumns) {
    const Lane column = *lanes(left);
    _Pragma("GCC unroll 6") for (int j = 0; j < kTileColumns; ++j) sums[j] += column * right[j];
  }
  _Pragma("GCC unroll 6") for (int j = 0; j < kTileColumns; ++j) lanes(tile)[j] = sums[j];
}

}  // namespace
}  // namespace heritwin::sem

#endif
