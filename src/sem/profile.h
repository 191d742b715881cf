#ifndef HERITWIN_SEM_PROFILE_H
#define HERITWIN_SEM_PROFILE_H

#include <optional>
#include <vector>

#include "sem/factor.h"
#include "sem/objective.h"

namespace heritwin::sem {

// Any function of the parameters, with the range that the model allows it.
struct Quantity {
  Formula value;
  double minimum = -kInfinity;
  double maximum = kInfinity;
  // The variances that it divides by, and whether the data may allow one of them to be zero.
  std::vector<Formula> divisors;
  bool may_vanish = false;
};

struct Interval {
  double estimate = kNotANumber;
  double lower = kNotANumber;
  double upper = kNotANumber;
};

// What all profiles of one optimum share. Threads may use it at once, each with its own problem.
class Profiler {
 public:
  // `optimum` has a curvature that is not indefinite, which serves as the information.
  // `variability` is the variance of the gradient by the moments, or empty to trust the model's.
  Profiler(const Structure& structure, Point optimum, const Matrix& variability,
           double least_inflation = 1);

  // The values at which the deviance, minimised over all else, has risen by `critical` times the
  // quantity's inflation. A limit that cannot be found is NaN. A ratio with a variance of zero
  // below its line has no estimate, and its whole range as the interval.
  Interval interval(const Problem& problem, const Quantity& quantity, double critical) const;

 private:
  // The rise in deviance that is sought, and Wald's distance to it, which only starts the search.
  struct Reach {
    double critical, distance;
  };
  class LimitSearch;

  Point start(const Problem& problem) const;
  Reach reach(const Vector& slope, double critical) const;
  bool can_vanish(const Problem& problem, const Formula& variance, double critical) const;

  Point optimum_;
  Matrix curvature_;  // by the moments
  Vector anchor_;     // where slopes by the parameters are taken
  Matrix information_, variability_;
  double least_inflation_, ridge_;
  Factor inverse_information_;
  std::optional<Factor> guide_;
};

}  // namespace heritwin::sem

#endif
