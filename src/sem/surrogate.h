#ifndef HERITWIN_SEM_SURROGATE_H
#define HERITWIN_SEM_SURROGATE_H

#include <utility>

#include "sem/objective.h"

namespace heritwin::sem {

// The deviance near one point, which is that of generalised least squares with its weights.
class Quadratic : public Likelihood {
 public:
  explicit Quadratic(Point centre) : centre_(std::move(centre)) {}

  Evaluation evaluate(const Vector& moments, Curvature curvature) override;
  // From the centre, as the root of the deviance that the curvature alone would add.
  double distance_to(const Vector& moments) const;
  // Takes the value and slope of another point, and learns from the change in slope. If the
  // curvature `was_exact`, what it failed to predict is the third derivative's doing.
  void move_to(const Point& point, bool was_exact);

 private:
  Point centre_;
};

// Whether one evaluation of the likelihood costs more than a whole search of a Quadratic.
bool is_costly(const Problem& problem, const Point& point);

// Minimises the objective with few evaluations of the likelihood. The structure, its bounds and the
// penalties bend the path of a search, while the deviance is nearly quadratic in the moments. So
// each step goes to the minimum of the Quadratic at the last point, with `curvature` as its own.
// That is updated from the gradients or, if `is_far`, at first replaced by the expected one.
//
// The result has no curvature. If it has not converged, it is no worse than the start.
Point leap(const Problem& problem, const Objective& objective, Point start, Matrix& curvature,
           double tolerance, bool is_far);

}  // namespace heritwin::sem

#endif
