#ifndef HERITWIN_SEM_NEWTON_H
#define HERITWIN_SEM_NEWTON_H

#include <cmath>

#include "sem/factor.h"
#include "sem/objective.h"

namespace heritwin::sem {

inline constexpr int kMaxIterations = 400;

// With this many moments, the exact curvature can cost more than all the rest of a search.
inline bool is_large(const Point& point) { return point.moments.size() > 400; }

inline double beyond_rounding(const double tolerance, const double deviance) {
  return tolerance + 1e-15 * std::abs(deviance);
}

// Minimises the objective. It has converged when the curvature shows a minimum and a further step
// promises less than `tolerance`.
Point minimise(const Problem& problem, const Objective& objective, Point start, double tolerance,
               int iterations = kMaxIterations);

// From a minimum of the objective, found to `tolerance`, to the one at which the scales and
// constraints hold exactly. The objective keeps the aims that get there.
Point hold_constraints(const Problem& problem, Objective& objective, Point minimum,
                       double tolerance);

// A curvature, shifted as little as will make it positive definite.
struct Convexified {
  Convexified(const Matrix& curvature, Progress& progress);

  bool was_convex() const { return shift == 0; }

  Factor factor;
  double shift = 0;  // beyond rounding
};

}  // namespace heritwin::sem

#endif
