#ifndef HERITWIN_SEM_KERNELS_PATHS_H
#define HERITWIN_SEM_KERNELS_PATHS_H

// PathSum, under the rules of core/lane.h.

#include "core/lane_normal.h"
#include "sem/kernels/table.h"

namespace heritwin::sem {
namespace {  // NOLINT(cert-dcl59-cpp)

// A variable's lower and upper limit at each node. An infinite one is so at all of them.
struct Range {
  Lane limit[2];
  bool is_finite[2];
};

HERITWIN_INLINE Lane density(const ConstSlots node, const Lane& x, const Lane& y) {
  return node[0] * exp((y - x) * (x - y) * node[1] - x * y * node[2]);
}

HERITWIN_INLINE Lane upper_tail(const Lane& x) {
  const Lane tail = scaled_normal_tail(abs(x)) * exp(-0.5 * x * x);
  return if_less(x, 0, 1 - tail, tail);
}

HERITWIN_INLINE Lane interval(const Range& range) {
  const Lane& lower = range.limit[0];
  const Lane& upper = range.limit[1];
  if (!range.is_finite[0] && !range.is_finite[1]) return 1;
  const Lane from_below = range.is_finite[0] ? if_less(0, lower, lower, -upper) : -upper;
  const Lane tail = upper_tail(range.is_finite[1] ? from_below : lower);
  if (!range.is_finite[0] || !range.is_finite[1]) return tail;
  return tail - upper_tail(if_less(0, lower, upper, -lower));
}

HERITWIN_INLINE Range given(const ConstSlots slopes, const double x, const double y,
                            const double lower, const double upper) {
  const Lane mean = slopes[0] * x + slopes[1] * y;
  return {{(lower - mean) * slopes[2], (upper - mean) * slopes[2]},
          {__builtin_isfinite(lower) != 0, __builtin_isfinite(upper) != 0}};
}

// What their correlation adds to the probability of two ranges.
HERITWIN_INLINE Lane dependence(const ConstSlots rule, const int nodes, const Range& first,
                                const Range& second) {
  Lane total = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const int i = corner / 2;
    const int j = corner % 2;
    if (!first.is_finite[i] || !second.is_finite[j]) continue;
    const Lane y = rule[0] * second.limit[j];
    Lane own = 0;
    for (long long k = 0; k < nodes; ++k) own += density(rule + (1 + 3 * k), first.limit[i], y);
    total += i == j ? own : -own;
  }
  return total;
}

// The integral at the corner (x, y), still by node.
HERITWIN_INLINE Lane corner_sum(const PairPath& path, const ConstSlots start, const double x,
                                const double y, const double* const lower,
                                const double* const upper) {
  const int width = 3 + 3 * path.others + (path.others == 2 ? 1 + 3 * path.inner : 0);
  Lane total = 0;
  for (long long panel = 0; panel < path.panels; ++panel) {
    const ConstSlots slots = start + panel * width;
    Lane inside = 1;
    if (path.others > 0) {
      const Range first = given(slots + 3, x, y, lower[2], upper[2]);
      inside = interval(first);
      if (path.others > 1) {
        const Range second = given(slots + 6, x, y, lower[3], upper[3]);
        inside = inside * interval(second) + dependence(slots + 9, path.inner, first, second);
      }
    }
    total += density(slots, x, path.sign * y) * inside;
  }
  return total;
}

// Plackett's identity: a signed sum over the corners in x and y.
inline double path_sum(const PairPath& path, const double* const slots, const double* const lower,
                       const double* const upper) {
  Lane total = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const double x = corner / 2 == 1 ? upper[0] : lower[0];
    const double y = corner % 2 == 1 ? upper[1] : lower[1];
    if (__builtin_isinf(x) != 0 || __builtin_isinf(y) != 0) continue;
    const Lane own = corner_sum(path, lanes(slots), x, y, lower, upper);
    total += corner / 2 == corner % 2 ? own : -own;
  }
  return sum(total);
}

}  // namespace
}  // namespace heritwin::sem

#endif
