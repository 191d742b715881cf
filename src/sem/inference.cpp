#include "sem/inference.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::sem {
namespace {

// A search on a Quadratic takes about twice the steps, and each has costs of its own.
bool wants_surrogate(const Likelihood& likelihood, const Point& point) {
  return likelihood.cost() >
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

Survey survey_optimum(SampleLikelihood& likelihood, const Problem& problem, const Sample& sample,
                      const Point& optimum, const Sandwich& sandwich) {
  Survey survey;
  if (!optimum.converged) return survey;
  const std::vector<double>& copies = sandwich.copies;
  // Without a sandwich the information only starts the search, and the cheaper kind will do.
  Point point = copies.empty() ? point_at(problem, optimum.parameters, Curvature::expected)
                               : informed_point(problem, sample, optimum.parameters, sandwich);
  if (point.fit.curvature.size() == 0) return survey;
  const Index size = point.moments.size();
  if (!copies.empty()) {
    survey.variability = likelihood.variability(point.moments, copies).topLeftCorner(size, size);
  }
  if (wants_surrogate(likelihood, point)) survey.surrogate = surrogate_curvature(problem, point);
  survey.fit = std::move(point.fit);
  return survey;
}

double least_profiling_work(const Problem& problem, const Vector& parameters,
                            const std::size_t intervals) {
  const Index moments = problem.structure.moments.values(parameters).size();
  const double own = problem.likelihood.cost();
  const double survey =
      (gradients_in(Curvature::observed) + 2 * gradients_in(Curvature::expected)) * own;
  return survey + 2 * newton_work(moments, parameters.size()) +
         static_cast<double>(intervals) *
             (3 * own + 60 * gradient_work(moments, parameters.size()));
}

Profiler make_profiler(const Problem& problem, Point optimum, Survey survey,
                       const Sandwich& sandwich) {
  optimum.moments = problem.structure.moments.values(optimum.parameters);
  optimum.converged = survey.fit.curvature.size() > 0;
  const Index size = optimum.moments.size();
  optimum.fit = optimum.converged ? std::move(survey.fit)
                                  : Evaluation{0, Vector::Zero(size), Matrix::Identity(size, size)};
  return {problem, std::move(optimum), survey.variability, sandwich.floor,
          std::move(survey.surrogate)};
}

}  // namespace heritwin::sem
