#ifndef HERITWIN_SEM_GLIDE_H
#define HERITWIN_SEM_GLIDE_H

#include <vector>

#include "sem/factor.h"
#include "sem/objective.h"

namespace heritwin::sem {

// With more parameters than this, a curvature costs so many gradients that it pays to glide.
inline constexpr Index kFewestForGliding = 12;

// Quasi-Newton steps (L-BFGS) that need only gradients. They start from a curvature by the roots
// that was factored elsewhere, the `guide`.
class Glide {
 public:
  Glide(const Problem& problem, const Objective& objective, const Factor& guide)
      : problem_(problem), objective_(objective), guide_(guide) {}

  // Adds the curvature of a penalty that the guide lacks.
  void allow_for(const Pull& pull, const Point& point);

  // The result has no curvature. It has converged only where gradients alone can show a minimum:
  // in a linear structure, none of whose variances wants to leave its bound.
  Point run(Point point, double tolerance, int iterations);
  // Whether the last run ended where the slope is zero, which could be a saddle.
  bool is_level() const { return is_level_; }

 private:
  struct Secant {
    Vector move, change;
    double overlap;
  };

  Evaluation by_roots(const Point& point, const Vector& roots) const;
  void remember(Vector move, Vector change);
  Vector direction(const Vector& gradient) const;

  const Problem& problem_;
  const Objective& objective_;
  const Factor& guide_;
  std::vector<Secant> secants_;
  bool is_level_ = false;
};

// Backtracks from `roots` along `direction` until the objective falls below `local`'s, and moves
// `roots` there.
std::optional<Point> search_line(const Problem& problem, const Objective& objective, Vector& roots,
                                 const Evaluation& local, const Vector& direction, int attempts);

}  // namespace heritwin::sem

#endif
