#ifndef HERITWIN_SCAN_FIT_H
#define HERITWIN_SCAN_FIT_H

#include <vector>

#include "scan/likelihood.h"

namespace heritwin::scan {

// Solves `curvature` x = b over the `free` components, in place. The others become zero. Returns
// whether that part of the curvature is positive definite.
bool solve_free(const Matrix& curvature, Components free, Vector& x);

double quadratic_form(const Matrix& matrix, const Vector& x);

// Writes the step to the minimum of the quadratic model with the `held` variances at zero, if it
// has one.
bool step_on_face(const Point& point, const Matrix& curvature, Components held, Vector& step);

// Whether `accepts` takes some set of variances to hold at zero. The present set is usually right,
// and goes first. Free `shifts` are never held.
template <typename Test>
bool any_face(const Vector& variances, const Components free, const Components shifts,
              const Test& accepts) {
  const Components bounded = free & ~shifts;
  Components at_zero = 0;
  for (Index k = 0; k < variances.size(); ++k) at_zero |= variances[k] == 0 ? 1U << k : 0;
  at_zero &= ~(free & shifts);
  for (Components change = 0; change <= bounded; ++change) {
    if ((change & ~bounded) == 0 && accepts(at_zero ^ change)) return true;
  }
  return false;
}

// Fits variances of which the last is E. They are few enough for each step to respect their bounds
// exactly.
class Fit {
 public:
  // The moments that are `unbounded` may be negative, as the sample's shifts always may.
  explicit Fit(Likelihood& likelihood, Components unbounded = 0);

  // Moves `point` from its variances to the nearest minimum over the `free` components. The others
  // must be zero. Returns whether it converged. Only the variances and the deviance are then exact.
  bool minimise(Point& point, Components free);
  // The same, with further starts wherever there may be another minimum.
  bool find_best(Point& point, Components free);
  // Of the point last evaluated.
  bool may_have_rival() const;

 private:
  bool try_step(const Point& point, const Matrix& curvature, Components free, Components held);
  bool find_step(const Point& point, const Matrix& curvature, Components free);

  Likelihood& likelihood_;
  const Components unbounded_;
  Point trial_, rival_;
  Vector step_;
};

// The sandwich variance of a quantity over its model variance, and at least 1. `point` is the one
// last evaluated, and `gradient` is the quantity's, which is overwritten.
double robust_scaling(Likelihood& likelihood, const Point& point, Components free,
                      Vector& gradient);

// The first of the `free` sets whose moments the people observed can tell apart, or 0.
Components first_identified(Likelihood& likelihood, const std::vector<Components>& free);

// Writes each family's part in the step that scoring would take in a quantity, ignoring the bounds.
// At a fit without it, those are its efficient scores. The arguments are as for robust_scaling().
void family_steps(Likelihood& likelihood, const Point& point, Components free, Vector& gradient,
                  Vector& out);

}  // namespace heritwin::scan

#endif
