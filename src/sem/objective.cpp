#include "sem/objective.h"

#include <cmath>
#include <utility>

namespace heritwin::sem {

Point point_at(const Problem& problem, Vector parameters, const Curvature curvature) {
  problem.progress.advance(0);
  Point point;
  point.parameters = std::move(parameters);
  point.moments = problem.structure.moments.values(point.parameters);
  if (point.moments.allFinite()) point.fit = problem.likelihood.evaluate(point.moments, curvature);
  return point;
}

Objective::Objective(const Structure& structure, const std::optional<Pull>& pull)
    : structure_(structure) {
  for (const Formula& scale : structure.scales) pulls_.push_back({&scale, 1, structure.stiffness});
  if (pull) pulls_.push_back(*pull);
}

double Objective::value(const Point& point) const {
  double sum = point.fit.deviance;
  for (const auto& [quantity, aim, stiffness] : pulls_) {
    sum += stiffness * std::pow(quantity->value(point.parameters) - aim, 2);
  }
  return std::isnan(sum) ? kInfinity : sum;
}

Evaluation Objective::derivatives(const Point& point) const {
  const Index size = point.parameters.size();
  const Index curved = point.fit.curvature.size() > 0 ? size : 0;
  Evaluation result{value(point), Vector::Zero(size), Matrix::Zero(curved, curved)};
  if (std::isinf(result.deviance)) return result;
  structure_.moments.add_pull_back(point.parameters, point.fit.gradient, point.fit.curvature,
                                   result);
  for (const auto& [quantity, aim, stiffness] : pulls_) {
    const double miss = quantity->value(point.parameters) - aim;
    quantity->add_pull_back(point.parameters, Vector::Constant(1, 2 * stiffness * miss),
                            Matrix::Constant(1, 1, 2 * stiffness), result);
  }
  return result;
}

Matrix by_parameters(const Structure& structure, const Vector& parameters,
                     const Matrix& by_moments) {
  const Index size = parameters.size();
  Evaluation result{0, Vector::Zero(size), Matrix::Zero(size, size)};
  structure.moments.add_pull_back(parameters, Vector::Zero(by_moments.rows()), by_moments, result);
  return result.curvature;
}

Matrix information_by_parameters(const Structure& structure, const Vector& parameters,
                                 const Matrix& by_moments) {
  Matrix result = by_parameters(structure, parameters, by_moments);
  for (const Formula& scale : structure.scales) {
    const Vector slope = scale.slope(parameters);
    result += (2 * structure.stiffness * slope).lazyProduct(slope.transpose());
  }
  return result;
}

}  // namespace heritwin::sem
