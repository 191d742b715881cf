#ifndef HERITWIN_MATRIX_KERNELS_ALL_H
#define HERITWIN_MATRIX_KERNELS_ALL_H

// Compiled once per set of instructions, under the rules of core/lane.h.

#include "core/lane.h"
#include "matrix/kernels/table.h"

namespace heritwin::matrix {
namespace {  // NOLINT(cert-dcl59-cpp)

using Size = std::ptrdiff_t;

#define HERITWIN_EACH_COLUMN _Pragma("GCC unroll 4") for (int c = 0; c < kTile; ++c)

// The column of tiles that starts at the diagonal in row `j`.
inline void pass_tiles(const Pass& pass, const Size j, double* tile) {
  const auto [tiles, size, v, w, u, product] = pass;
  Register own_v[kTile], own_w[kTile], own_u[kTile], dots[kTile] = {};
  HERITWIN_EACH_COLUMN {
    own_v[c] = v[j + c] - Register{};
    own_w[c] = w[j + c] - Register{};
    own_u[c] = u[j + c] - Register{};
  }
  // The tile on the diagonal holds both of its halves, so it must count only once.
  double before[kTile];
  HERITWIN_EACH_COLUMN before[c] = product[j + c];
  for (Size first = j; first < size; first += kTile, tile += Size{kTile} * kTile) {
    __builtin_prefetch(tile + kAhead);
    __builtin_prefetch(tile + kAhead + 8);
    _Pragma("GCC unroll 2") for (int r = 0; r < kTile; r += kPerRegister) {
      const auto row_v = load<Register>(v + first + r);
      const auto row_w = load<Register>(w + first + r);
      const auto row_u = load<Register>(u + first + r);
      auto total = load<Register>(product + first + r);
      HERITWIN_EACH_COLUMN {
        double* const place = tile + Size{c} * kTile + r;
        const Register entry = load<Register>(place) - row_v * own_w[c] - row_w * own_v[c];
        store(place, entry);
        dots[c] += entry * row_u;
        total += entry * own_u[c];
      }
      store(product + first + r, total);
    }
  }
  HERITWIN_EACH_COLUMN {
    for (int k = 0; k < kPerRegister; ++k) before[c] += dots[c][k];
    product[j + c] = before[c];
  }
}

inline void pass_matrix(const Pass& pass) {
  double* tile = pass.tiles;
  for (Size j = 0; j < pass.size; j += kTile) {
    pass_tiles(pass, j, tile);
    tile += (pass.size - j) * kTile;
  }
}

}  // namespace
}  // namespace heritwin::matrix

#endif
