#ifndef HERITWIN_SCAN_KERNELS_TABLE_H
#define HERITWIN_SCAN_KERNELS_TABLE_H

#include <cstddef>

namespace heritwin::scan {

// The traits whose scores lie side by side in a row of a tile.
inline constexpr int kTileWidth = 32;

// `count` columns of `length` values, which start `stride` apart.
struct Slab {
  const double* values;
  std::ptrdiff_t length, stride, count;
};

// The loops that visit every person of every trait. No result depends on where its values lie.
struct KernelTable {
  // Writes the lowest and the highest value that is not NaN.
  void (*find_range)(const double* values, std::ptrdiff_t length, double* range);
  // out += slab' x
  void (*add_dots)(const Slab& slab, const double* x, double* out);
  // out = slab weights
  void (*combine)(const Slab& slab, const double* weights, double* out);
  // out += constant + weight a b
  void (*add_product)(double constant, double weight, const double* a, const double* b,
                      std::ptrdiff_t length, double* out);
  // Writes the sum of some rows of a tile.
  void (*sum_rows)(const float* tile, const int* rows, std::ptrdiff_t count, float* out);
};

// Call it on R's thread, since it reads the environment.
const KernelTable& chosen_kernels();
const KernelTable& avx2_kernels();
const KernelTable& avx512_kernels();

}  // namespace heritwin::scan

#endif
