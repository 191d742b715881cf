#include "sem/rivals.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "core/random.h"
#include "sem/newton.h"
#include "sem/surrogate.h"

namespace heritwin::sem {
namespace {

// Parameters are in standardised units. One with a larger error than this is loose.
constexpr double kLooseError = 0.25;
constexpr double kWidestScatter = 0.6;
// The searches for peaks, whose number falls with the square of the parameters.
constexpr Index kMostSearches = 24;
constexpr Index kSearchBudget = 40000;
constexpr int kIterations = 40;
constexpr double kTolerance = 1e-3;
// A peak counts if its deviance is this near the summit's, and its moments this far from others'.
constexpr double kNearDeviance = 10;
constexpr double kApart = 0.05;
constexpr std::size_t kMostPeaks = 6;
// The further starts that each limit is tried from, of which a small model can afford more.
constexpr Index kFewestOpenStarts = 2;
constexpr Index kMostOpenStarts = 10;
constexpr Index kOpenBudget = 7000;
// A rival is pulled at least this far, and must promise this much deviance to be followed.
constexpr double kShortestPull = 0.03;
constexpr double kFirmness = 8;
constexpr double kLeastGain = 0.05;

// The deviance near a point, with the summit's curvature.
Quadratic quadratic_at(const Summit& summit, const Problem& problem, const Vector& parameters) {
  Point centre = point_at(problem, parameters, Curvature::none);
  centre.fit.curvature = summit.curvature;
  return Quadratic(std::move(centre));
}

Vector standard_errors(const Factor& information, const Index size) {
  Vector errors(size);
  for (Index i = 0; i < size; ++i) {
    const double variance = 2 * information.solve(Vector::Unit(size, i))[i];
    errors[i] = variance >= 0 ? std::sqrt(variance) : kWidestScatter;
  }
  return errors;
}

// Forgets as much of each parameter as the data leave open, and in two starts of three some more.
Vector scattered_start(const Bounds& bounds, const Vector& optimum, const Vector& errors,
                       const Index number) {
  Random random(0, number);
  const double least = kLooseError * static_cast<double>(number % 3) / 2;
  Vector start(optimum.size());
  for (Index i = 0; i < start.size(); ++i) {
    const double error = std::max(errors[i], least);
    start[i] = optimum[i] / (1 + std::pow(error / kLooseError, 2)) +
               std::min(3 * error, kWidestScatter) * (2 * random.uniform() - 1);
  }
  if (bounds.are_simple()) {
    for (const int i : bounds.bounded()) start[i] = std::abs(start[i]);
  }
  return bounds.from_roots(bounds.to_roots(start));
}

Point descend(const Problem& problem, const Objective& objective, Vector start) {
  return minimise(problem, objective, point_at(problem, std::move(start), Curvature::observed),
                  kTolerance, kIterations);
}

// The best of the `peaks` that are neither the summit nor each other.
std::vector<Vector> distinct_peaks(const Summit& summit, std::vector<Point> peaks) {
  std::stable_sort(peaks.begin(), peaks.end(),
                   [](const Point& a, const Point& b) { return a.fit.deviance < b.fit.deviance; });
  std::vector<Vector> known{summit.optimum.moments}, kept;
  for (Point& peak : peaks) {
    const auto is_same = [&](const Vector& moments) {
      const Vector gap = peak.moments - moments;
      return gap.dot(summit.curvature * gap) / 2 < kApart;
    };
    if (kept.size() == kMostPeaks || std::any_of(known.begin(), known.end(), is_same)) continue;
    known.push_back(std::move(peak.moments));
    kept.push_back(std::move(peak.parameters));
  }
  return kept;
}

// A point reached from `start` whose valley seems to be within the interval at this `distance`.
std::optional<Vector> point_beyond(const Summit& summit, const Problem& cheap, const Goal& goal,
                                   const double distance, const Vector& start) {
  const double sign = goal.end > goal.estimate ? 1 : -1;
  const double length = std::max(distance, kShortestPull);
  const double stiffness = kFirmness * goal.reach.critical / (length * length);
  const double aim = length * (1 + 1 / kFirmness);
  Objective objective(cheap.structure);
  objective.pull({&goal.quantity, goal.estimate + sign * aim, stiffness});
  Point point = descend(cheap, objective, start);
  const double reached = sign * (goal.quantity.value(point.parameters) - goal.estimate);
  const double rise = point.fit.deviance - summit.optimum.fit.deviance +
                      2 * stiffness * (aim - reached) * (distance - reached);
  if (!(rise < goal.reach.critical - kLeastGain)) return std::nullopt;
  return std::move(point.parameters);
}

}  // namespace

// A structure that is linear, or has a parameter for each moment, has only one valley.
Rivals::Rivals(const Summit& summit, const Problem& problem, const Factor& information) {
  const Point& optimum = summit.optimum;
  const Index size = optimum.parameters.size();
  if (!optimum.converged || problem.structure.moments.is_linear() ||
      size >= optimum.moments.size() || size * size > kSearchBudget) {
    return;
  }
  const Vector errors = standard_errors(information, size);
  Quadratic quadratic = quadratic_at(summit, problem, optimum.parameters);
  const Problem cheap = problem.with(quadratic);
  const Objective objective(problem.structure);
  const auto start = [&](const Index number) {
    return scattered_start(problem.structure.bounds, optimum.parameters, errors, number);
  };
  std::vector<Point> peaks;
  for (Index k = 0; k < std::min(kMostSearches, kSearchBudget / (size * size)); ++k) {
    Point peak = descend(cheap, objective, start(k));
    if (peak.fit.deviance < optimum.fit.deviance + kNearDeviance) peaks.push_back(std::move(peak));
  }
  starts_ = distinct_peaks(summit, std::move(peaks));
  // A valley that opens only under a pull has no peak.
  if (!starts_.empty() || errors.maxCoeff() > kLooseError) {
    const Index count = std::clamp(kOpenBudget / (size * size), kFewestOpenStarts, kMostOpenStarts);
    for (Index k = 0; k < count; ++k) starts_.push_back(start(k));
  }
}

Limit Rivals::farthest_limit(const Summit& summit, const Problem& problem, const Goal& goal) const {
  Limit farthest = find_limit(summit, problem, goal);
  const auto distance = [&](const Limit& limit) { return std::abs(limit.value - goal.estimate); };
  std::optional<Quadratic> quadratic;
  for (const Vector& start : starts_) {
    if (std::isnan(farthest.value) || farthest.value == goal.end) break;
    if (!quadratic) quadratic.emplace(quadratic_at(summit, problem, farthest.parameters));
    std::optional<Vector> beyond =
        point_beyond(summit, problem.with(*quadratic), goal, distance(farthest), start);
    if (!beyond) continue;
    Summit rival = summit;
    rival.anchor = std::move(*beyond);
    const Reach reach{goal.reach.critical, std::max(distance(farthest), kShortestPull)};
    Limit found = find_limit(rival, problem, {goal.quantity, reach, goal.estimate, goal.end});
    if (distance(found) > distance(farthest)) {
      farthest = std::move(found);
      quadratic.reset();
    }
  }
  return farthest;
}

}  // namespace heritwin::sem
