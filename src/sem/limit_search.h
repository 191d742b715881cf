#ifndef HERITWIN_SEM_LIMIT_SEARCH_H
#define HERITWIN_SEM_LIMIT_SEARCH_H

#include <optional>

#include "sem/factor.h"
#include "sem/objective.h"

namespace heritwin::sem {

// Quantities are shares, correlations or in standardised units, so these suit them all.
inline constexpr double kOnBound = 1e-8;
inline constexpr double kNearEnd = 1e-5;
inline constexpr double kNudge = 0.003;

// Where every search for a limit of one fit sets out.
struct Summit {
  Point optimum;
  Vector anchor;     // the optimum with its zero paths nudged, where slopes are taken
  Matrix curvature;  // by the moments
  std::optional<Factor> guide;
  // Whether the likelihood costs so much more than a Quadratic that searches run on one of those.
  bool wants_surrogate = false;
};

// The rise in deviance that is sought, and Wald's distance to it, which only starts the search.
struct Reach {
  double critical, distance;
};

// A limit of the `quantity`, which lies between its `estimate` and the `end` of its range.
struct Goal {
  const Formula& quantity;
  Reach reach;
  double estimate, end;
};

// The value is NaN if none was found. The parameters are those of the profile's last point.
struct Limit {
  double value;
  Vector parameters;
};

Limit find_limit(const Summit& summit, const Problem& problem, const Goal& goal);

}  // namespace heritwin::sem

#endif
