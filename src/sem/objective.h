#ifndef HERITWIN_SEM_OBJECTIVE_H
#define HERITWIN_SEM_OBJECTIVE_H

#include <optional>
#include <vector>

#include "core/parallel.h"
#include "sem/algebra.h"
#include "sem/bounds.h"

namespace heritwin::sem {

// What a model's parameters imply.
struct Structure {
  Formula moments;
  Bounds bounds;
  // Scales of which the data say nothing, such as a factor's variance. A penalty holds each at 1,
  // and costs nothing at any optimum.
  std::vector<Formula> scales;
  double stiffness = 1;
};

struct Problem {
  Likelihood& likelihood;
  const Structure& structure;
  Progress& progress;
};

// A point of the search. `fit` is by the moments, and its curvature may be approximate or absent.
struct Point {
  Vector parameters;
  Vector moments;
  Evaluation fit;
  bool converged = false;
};

Point point_at(const Problem& problem, Vector parameters, Curvature curvature);

// The penalty stiffness * (quantity - aim)^2.
struct Pull {
  const Formula* quantity;
  double aim, stiffness;
};

// The deviance plus the penalties, as a function of the parameters.
class Objective {
 public:
  explicit Objective(const Structure& structure, const std::optional<Pull>& pull = {});

  double value(const Point& point) const;
  // With a curvature if the point has one.
  Evaluation derivatives(const Point& point) const;

 private:
  const Structure& structure_;
  std::vector<Pull> pulls_;
};

// A matrix of second moments of the gradient by the moments, as one of the gradient by the
// parameters.
Matrix by_parameters(const Structure& structure, const Vector& parameters,
                     const Matrix& by_moments);

// The same for an information matrix, which gains the penalties on the scales.
Matrix information_by_parameters(const Structure& structure, const Vector& parameters,
                                 const Matrix& by_moments);

}  // namespace heritwin::sem

#endif
