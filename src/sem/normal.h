#ifndef HERITWIN_SEM_NORMAL_H
#define HERITWIN_SEM_NORMAL_H

#include <cmath>

#include "sem/likelihood.h"

// The standard normal distribution. Arguments may be infinite.

namespace heritwin::sem::normal {

inline double density(const double x) { return std::exp(-0.5 * (x * x + kLogTwoPi)); }

inline double upper_tail(const double x) {
  return x == kInfinity ? 0 : 0.5 * std::erfc(x * std::sqrt(0.5));
}

inline double interval(const double lower, const double upper) {
  return lower > 0 ? upper_tail(lower) - upper_tail(upper)
                   : upper_tail(-upper) - upper_tail(-lower);
}

// A density's `slope` vanishes faster than its limit grows.
inline double times_finite(const double slope, const double limit) {
  return std::isinf(limit) ? 0 : slope * limit;
}

}  // namespace heritwin::sem::normal

#endif
