#ifndef HERITWIN_SCAN_POINT_H
#define HERITWIN_SCAN_POINT_H

#include <limits>

#include "core/linear_algebra.h"

namespace heritwin::scan {

// A set of components, or of their moments, as bits.
using Components = unsigned;

inline bool has(const Components set, const Index component) {
  return ((set >> component) & 1U) != 0;
}

inline double sum_of(const Vector& variances, const Components components) {
  double sum = 0;
  for (Index k = 0; k < variances.size(); ++k) sum += has(components, k) ? variances[k] : 0;
  return sum;
}

// Minus twice the log-likelihood at some variances, with its gradient and its two curvatures.
struct Point {
  explicit Point(const Index count)
      : variances(count), gradient(count), expected(count, count), observed(count, count) {}

  Vector variances;
  double deviance = std::numeric_limits<double>::infinity();
  Vector gradient;
  Matrix expected, observed;
};

}  // namespace heritwin::scan

#endif
