#ifndef HERITWIN_SCAN_KERNELS_ALL_H
#define HERITWIN_SCAN_KERNELS_ALL_H

// Compiled once per set of instructions, under the rules of core/lane.h.

#include "core/lane.h"
#include "scan/kernels/table.h"

namespace heritwin::scan {
namespace {  // NOLINT(cert-dcl59-cpp)

using Size = std::ptrdiff_t;

HERITWIN_INLINE void widen(const Lane& x, Lane& lowest, Lane& highest) {
  lowest = if_less(x, lowest, x, lowest);
  highest = if_less(highest, x, x, highest);
}

inline void find_range(const double* const values, const Size length, double* const range) {
  Lane lowest = __builtin_inf();
  Lane highest = -__builtin_inf();
  Size at = 0;
  for (; at + 8 <= length; at += 8) widen(*lanes(values + at), lowest, highest);
  for (; at < length; ++at) widen(values[at], lowest, highest);
  double ends[16];
  lanes(ends)[0] = lowest;
  lanes(ends)[1] = highest;
  range[0] = ends[0];
  range[1] = ends[8];
  for (int k = 1; k < 8; ++k) {
    range[0] = ends[k] < range[0] ? ends[k] : range[0];
    range[1] = ends[8 + k] > range[1] ? ends[8 + k] : range[1];
  }
}

// Two sums at a time, so that each need not wait for its last addition.
inline void add_dots(const Slab& slab, const double* const x, double* const out) {
  const Size whole = slab.length / 16 * 16;
  for (Size j = 0; j < slab.count; ++j) {
    const double* const column = slab.values + j * slab.stride;
    double total = 0;
    if (whole > 0) {
      Lane first = 0;
      Lane second = 0;
      for (Size at = 0; at < whole; at += 16) {
        first += *lanes(column + at) * *lanes(x + at);
        second += *lanes(column + at + 8) * *lanes(x + at + 8);
      }
      total = sum(first + second);
    }
    for (Size at = whole; at < slab.length; ++at) total += column[at] * x[at];
    out[j] += total;
  }
}

inline void combine(const Slab& slab, const double* const weights, double* const out) {
  const auto [values, length, stride, count] = slab;
  Size at = 0;
  for (; at + 16 <= length; at += 16) {
    Lane first = 0;
    Lane second = 0;
    for (Size j = 0; j < count; ++j) {
      first += weights[j] * *lanes(values + j * stride + at);
      second += weights[j] * *lanes(values + j * stride + at + 8);
    }
    *lanes(out + at) = first;
    *lanes(out + at + 8) = second;
  }
  for (; at < length; ++at) {
    double total = 0;
    for (Size j = 0; j < count; ++j) total += weights[j] * values[j * stride + at];
    out[at] = total;
  }
}

inline void add_product(const double constant, const double weight, const double* const a,
                        const double* const b, const Size length, double* const out) {
  Size at = 0;
  for (; at + 8 <= length; at += 8) {
    *lanes(out + at) += constant + weight * *lanes(a + at) * *lanes(b + at);
  }
  for (; at < length; ++at) out[at] += constant + weight * a[at] * b[at];
}

inline void sum_rows(const float* const tile, const int* const rows, const Size count,
                     float* const out) {
  using Floats = float __attribute__((vector_size(HERITWIN_REGISTER_BYTES)));
  constexpr int kParts = kTileWidth * sizeof(float) / sizeof(Floats);
  Floats totals[kParts] = {};
  for (Size i = 0; i < count; ++i) {
    const float* const row = tile + Size{rows[i]} * kTileWidth;
    _Pragma("GCC unroll 8") for (int part = 0; part < kParts; ++part) {
      totals[part] += load<Floats>(row + part * (kTileWidth / kParts));
    }
  }
  __builtin_memcpy(out, totals, sizeof totals);
}

inline constexpr KernelTable kKernels{find_range, add_dots, combine, add_product, sum_rows};

}  // namespace
}  // namespace heritwin::scan

#endif
