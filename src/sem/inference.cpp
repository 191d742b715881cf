#include "sem/inference.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::sem {
namespace {

// A search on a Quadratic takes about twice the steps, and each has costs of its own.
bool wants_surrogate(const Likelihood& likelihood, const Sample& sample, const Point& point) {
  const auto covariates = static_cast<double>(sample.data.x.cols());
  double cost = likelihood.cost() + std::pow(sample.data.coefficient_count(), 2);
  for (const Block& block : sample.blocks) {
    const auto cells = static_cast<double>(block.size());
    cost += 200 + cells * cells * (cells + covariates * covariates);
  }
  return cost >
         1e4 + 2 * (std::pow(point.moments.size(), 2) + std::pow(point.parameters.size(), 2));
}

// The observed curvature predicts best, but would lead a search away if it were indefinite.
Matrix surrogate_curvature(const Problem& problem, const Point& informed) {
  const Matrix observed =
      problem.likelihood.evaluate(informed.moments, Curvature::observed).curvature;
  const double rounding = 1e-7 * informed.fit.curvature.diagonal().maxCoeff();
  return observed.size() > 0 && Factor(observed, rounding).is_positive() ? observed
                                                                         : informed.fit.curvature;
}

}  // namespace

Point informed_point(const Problem& problem, const Sample& sample, const Vector& parameters,
                     const Sandwich& sandwich) {
  const Observations& data = sample.data;
  // Negative weights take probands' values as given, and those are not what the model expects.
  const std::vector<double>& weight = sample.design.families.weight;
  const bool is_observed =
      data.has_intervals()
          ? sandwich.copies.empty() || (data.lower.array() == kLimitAtValue).any()
          : std::any_of(weight.begin(), weight.end(), [](const double w) { return w < 0; });
  if (is_observed) {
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
    return {problem, std::move(point), {}};
  }
  Matrix variability;
  if (!copies.empty()) {
    variability = likelihood.variability(point.moments, copies).topLeftCorner(size, size);
  }
  Matrix surrogate;
  if (wants_surrogate(likelihood, sample, point)) surrogate = surrogate_curvature(problem, point);
  return {problem, std::move(point), variability, sandwich.floor, std::move(surrogate)};
}

}  // namespace heritwin::sem
