#ifndef HERITWIN_SEM_PROFILE_H
#define HERITWIN_SEM_PROFILE_H

#include <memory>
#include <optional>
#include <vector>

#include "sem/rivals.h"

namespace heritwin::sem {

// Any function of the parameters, with the range in which it is reported.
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
  // With a `surrogate` curvature, the searches spare the likelihood by running on a Quadratic.
  Profiler(const Problem& problem, Point optimum, const Matrix& variability,
           double least_inflation = 1, Matrix surrogate = {});

  // The values at which the deviance, minimised over all else, has risen by `critical` times the
  // quantity's inflation. A limit that cannot be found is NaN. A ratio with a variance of zero
  // below its line has no estimate, and its whole range as the interval.
  Interval interval(const Problem& problem, const Quantity& quantity, double critical) const;

 private:
  // Which ends of its range a ratio reaches as a divisor vanishes, and whether any can vanish.
  struct Ends {
    bool lower = false, upper = false, is_loose = false;
  };
  struct Vanishings;

  Reach reach(const Vector& slope, double critical) const;
  std::optional<Vector> vanishing_point(const Problem& problem, const Formula& variance,
                                        double critical) const;
  bool vanish_together(const Problem& problem, const Formula& variance, const Formula& covariance,
                       const Vector& start, double critical) const;
  Ends ends_by_vanishing(const Problem& problem, const Quantity& quantity, double critical,
                         const Reach& own) const;
  double limit(const Problem& problem, const Quantity& quantity, const Goal& goal,
               double critical) const;

  Summit summit_;
  Matrix information_, variability_;
  double least_inflation_, ridge_;
  Factor inverse_information_;
  Rivals rivals_;
  std::shared_ptr<Vanishings> vanishings_;
};

}  // namespace heritwin::sem

#endif
