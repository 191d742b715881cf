#include "sem/inference.h"

#include <utility>

namespace heritwin::sem {

Point informed_point(const Problem& problem, const Sample& sample, const Vector& parameters,
                     const Sandwich& sandwich) {
  const Observations& data = sample.data;
  if (data.has_intervals() &&
      (sandwich.copies.empty() || (data.lower.array() == kLimitAtValue).any())) {
    Point point = point_at(problem, parameters, Curvature::observed);
    if (point.fit.curvature.size() == 0) return point;
    const Matrix information =
        information_by_parameters(problem.structure, parameters, point.fit.curvature);
    if (Factor(information, 1e-6).is_positive()) return point;
  }
  return point_at(problem, parameters, Curvature::expected);
}

Profiler make_profiler(SampleLikelihood& likelihood, const Problem& problem, const Sample& sample,
                       const Point& optimum, const Sandwich& sandwich) {
  const std::vector<double>& copies = sandwich.copies;
  // Without a sandwich the information only starts the search, and the cheaper kind will do.
  Point point = copies.empty() ? point_at(problem, optimum.parameters, Curvature::expected)
                               : informed_point(problem, sample, optimum.parameters, sandwich);
  const Index size = point.moments.size();
  point.converged = optimum.converged && point.fit.curvature.size() > 0;
  if (!point.converged) {
    point.fit = {0, Vector::Zero(size), Matrix::Identity(size, size)};
    return {problem.structure, std::move(point), {}};
  }
  Matrix variability;
  if (!copies.empty()) {
    variability = likelihood.variability(point.moments, copies).topLeftCorner(size, size);
  }
  return {problem.structure, std::move(point), variability, sandwich.floor};
}

}  // namespace heritwin::sem
