#include "sem/glide.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::sem {
namespace {

// Traits are standardised, so this length means the same in every model.
constexpr double kLongestStep = 1;
constexpr double kSufficientFall = 1e-4;
constexpr double kShortening = 0.4;
constexpr int kAttempts = 8;

}  // namespace

std::optional<Point> search_line(const Problem& problem, const Objective& objective, Vector& roots,
                                 const Evaluation& local, const Vector& direction,
                                 const int attempts) {
  const double slope = local.gradient.dot(direction);
  double length = std::min(1.0, kLongestStep / direction.cwiseAbs().maxCoeff());
  for (int attempt = 0; attempt < attempts; ++attempt, length *= kShortening) {
    Point trial = point_at(problem, problem.structure.bounds.from_roots(roots + length * direction),
                           Curvature::none);
    if (objective.value(trial) < local.deviance + kSufficientFall * length * slope) {
      roots += length * direction;
      return trial;
    }
  }
  return std::nullopt;
}

Evaluation Glide::by_roots(const Point& point, const Vector& roots) const {
  Evaluation local = objective_.derivatives(point);
  problem_.structure.bounds.pull_back(roots, local);
  return local;
}

void Glide::remember(Vector move, Vector change) {
  const double overlap = move.dot(change);
  if (overlap > 1e-8 * move.norm() * change.norm()) {
    secants_.push_back({std::move(move), std::move(change), overlap});
  }
}

// One secant along the guide's answer to the penalty's slope adds exactly its rank-one curvature.
void Glide::allow_for(const Pull& pull, const Point& point) {
  const Bounds& bounds = problem_.structure.bounds;
  Evaluation quantity{0, pull.quantity->slope(point.parameters), {}};
  bounds.pull_back(bounds.to_roots(point.parameters), quantity);
  const Vector move = guide_.solve(quantity.gradient);
  remember(move, (1 + 2 * pull.stiffness * quantity.gradient.dot(move)) * quantity.gradient);
}

// The two-loop recursion of Nocedal (1980).
Vector Glide::direction(const Vector& gradient) const {
  Vector result = -gradient;
  std::vector<double> along(secants_.size());
  for (std::size_t i = secants_.size(); i-- > 0;) {
    along[i] = secants_[i].move.dot(result) / secants_[i].overlap;
    result -= along[i] * secants_[i].change;
  }
  result = guide_.solve(result);
  for (std::size_t i = 0; i < secants_.size(); ++i) {
    result += (along[i] - secants_[i].change.dot(result) / secants_[i].overlap) * secants_[i].move;
  }
  return result;
}

Point Glide::run(Point point, const double tolerance, const int iterations) {
  const Structure& structure = problem_.structure;
  point.fit.curvature.resize(0, 0);
  point.converged = false;
  Vector roots = structure.bounds.to_roots(point.parameters);
  Evaluation local = by_roots(point, roots);
  for (int iteration = 0; iteration < iterations && local.gradient.allFinite(); ++iteration) {
    const Vector step = direction(local.gradient);
    is_level_ = -local.gradient.dot(step) / 2 < tolerance;
    if (is_level_) {
      point.converged = structure.moments.is_linear() && structure.constraints.empty() &&
                        structure.bounds.hold(objective_.derivatives(point).gradient);
      break;
    }
    const Vector before = roots;
    std::optional<Point> next = search_line(problem_, objective_, roots, local, step, kAttempts);
    if (!next) break;
    point = std::move(*next);
    Evaluation there = by_roots(point, roots);
    remember(roots - before, there.gradient - local.gradient);
    local = std::move(there);
  }
  return point;
}

}  // namespace heritwin::sem
