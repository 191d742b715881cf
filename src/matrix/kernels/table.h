#ifndef HERITWIN_MATRIX_KERNELS_TABLE_H
#define HERITWIN_MATRIX_KERNELS_TABLE_H

#include <cstddef>

namespace heritwin::matrix {

// A symmetric matrix is held as the square tiles on and below its diagonal, a column of tiles after
// another, so that a pass reads memory straight through. Each tile is column by column too.
inline constexpr int kTile = 4;
// A pass fetches this many numbers ahead, so there must be room for them after the last tile.
inline constexpr int kAhead = 1024;

// One pass over such a matrix A: it becomes A - v w' - w v', and `product` gains that times u.
struct Pass {
  double* tiles;
  std::ptrdiff_t size;  // a multiple of kTile
  const double *v, *w, *u;
  double* product;
};

using PassKernel = void (*)(const Pass& pass);

// Call it on R's thread, since it reads the environment.
PassKernel chosen_kernel();
// Memory sets the pace, so wider registers would gain nothing.
PassKernel avx2_kernel();

}  // namespace heritwin::matrix

#endif
