#ifndef HERITWIN_CORE_LANE_NORMAL_H
#define HERITWIN_CORE_LANE_NORMAL_H

// The normal distribution in lanes. The rules of core/lane.h hold here too.

#include "core/lane.h"

namespace heritwin {
namespace {  // NOLINT(cert-dcl59-cpp)

// Phi(-x) exp(x^2 / 2) for x >= 0, to 11 digits. Times x + 4, it is this polynomial in
// (x - 4) / (x + 4), which interpolates it at the Chebyshev nodes.
HERITWIN_INLINE Lane scaled_normal_tail(const Lane& x) {
  constexpr double kSeries[] = {
      0.7552851304135333,    -0.6078966419689588,    0.387137401027147,      -0.1865218583353754,
      0.06039656880687527,   -0.007540181030981373,  -0.003479642103274529,  0.001630754246006562,
      0.000133135957496367,  -0.0002308378530734324, -1.422815669525428e-06, 3.45790634718285e-05,
      4.891540184874645e-08, -5.215549378361205e-06, -8.000231093648387e-08, 5.416315365984786e-07};
  const Lane inverse = 1 / (x + 4);
  return polynomial(kSeries, 1 - 8 * inverse) * inverse;
}

}  // namespace
}  // namespace heritwin

#endif
