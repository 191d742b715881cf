#include "sem/newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/glide.h"

namespace heritwin::sem {
namespace {

constexpr double kEscapeStep = 0.1;
// Negative curvature this slight is rounding, not a saddle.
constexpr double kNoSaddle = 1e-4;
// Rounding can hide a gain this small, which is far too small to matter.
constexpr double kHiddenGain = 1e-5;
// So can it hide the way out of a saddle this shallow, as along scales that multiply no variance.
constexpr double kHiddenSaddle = 0.1;
constexpr int kUpdatesPerCurvature = 8;
// The expected curvature suits the first iterations, which may be far from the optimum.
constexpr int kScoringIterations = 3;
constexpr double kSlack = 100;
constexpr double kHoldingTolerance = 1e-11;
constexpr int kMostTightenings = 30;

// A flat direction, such as the correlation of a component with no variance, is no saddle.
double flat_ridge(const Matrix& curvature) {
  return 1e-7 + 1e-13 * curvature.diagonal().cwiseAbs().maxCoeff();
}

// Newton's step. At a saddle, such as a variance wrongly at zero, it also leaves downhill.
Vector newton_step(const Evaluation& local, const Convexified& convex) {
  Vector step = -convex.factor.solve(local.gradient);
  if (convex.was_convex()) return step;
  const Vector weakest = convex.factor.weakest_direction(8);
  const double along = weakest.dot(step);
  if (std::abs(along) < kEscapeStep && weakest.dot(local.curvature * weakest) < 0) {
    step += (std::copysign(kEscapeStep, -weakest.dot(local.gradient)) - along) * weakest;
  }
  return step;
}

// The symmetric rank-one update, which suits a curvature that may be indefinite.
void update_curvature(Matrix& curvature, const Vector& move, const Vector& gradient_change) {
  const Vector miss = gradient_change - curvature * move;
  const double overlap = miss.dot(move);
  if (std::abs(overlap) > 1e-2 * miss.norm() * move.norm()) {
    for (Index j = 0; j < miss.size(); ++j) curvature.col(j) += miss[j] / overlap * miss;
  }
}

class Search {
 public:
  Search(const Problem& problem, const Objective& objective, Point start)
      : problem_(problem), objective_(objective), point_(std::move(start)) {}

  Point run(const double tolerance, const int iterations) {
    if (point_.fit.curvature.size() == 0) refresh(true);
    point_.converged = false;
    for (iteration_ = 0; iteration_ < iterations && iterate(tolerance); ++iteration_) continue;
    return std::move(point_);
  }

 private:
  // Returns whether to go on.
  bool iterate(const double tolerance) {
    problem_.spend(newton_work(point_.moments.size(), point_.parameters.size()));
    Evaluation local = objective_.derivatives(point_);
    if (!std::isfinite(local.deviance) || !local.curvature.allFinite()) return false;
    Vector roots = problem_.structure.bounds.to_roots(point_.parameters);
    problem_.structure.bounds.pull_back(roots, local);
    const Convexified convex(local.curvature, problem_.progress);
    const Vector step = newton_step(local, convex);
    const double promise = -local.gradient.dot(step) / 2;
    const double enough = beyond_rounding(tolerance, local.deviance);
    point_.converged = convex.was_convex() && promise < enough;
    if (point_.converged) return false;

    std::optional<Point> next =
        search_line(problem_, objective_, roots, local, step, exact_ ? 25 : 5);
    if (next) {
      if (roots.size() >= kFewestForGliding) {
        const int steps = static_cast<int>(std::min<Index>(roots.size() / 4, 100));
        next = Glide(problem_, objective_, convex.factor).run(std::move(*next), enough / 4, steps);
      }
      accept(std::move(*next));
      return true;
    }
    const bool is_hidden = promise < kHiddenGain && convex.shift < kHiddenSaddle;
    point_.converged = is_hidden && (exact_ || is_large(point_));
    if (exact_ || point_.converged) return false;
    refresh(true);
    return true;
  }

  void refresh(const bool exactly) {
    Likelihood& likelihood = problem_.likelihood;
    problem_.spend(likelihood.cost() *
                   gradients_in(exactly ? Curvature::observed : Curvature::expected));
    point_.fit = exactly ? likelihood.evaluate(point_.moments, Curvature::observed)
                         : likelihood.sketch(point_.moments);
    exact_ = exactly;
    updates_ = 0;
  }

  // Curvature costs several gradients, so it is computed afresh only when it has predicted badly.
  void accept(Point next) {
    const Vector move = next.moments - point_.moments;
    const Vector change = next.fit.gradient - point_.fit.gradient;
    const double predicted = move.dot(point_.fit.curvature * move);
    const bool stale = std::abs(change.dot(move) - predicted) > 0.5 * std::abs(predicted);
    next.fit.curvature = std::move(point_.fit.curvature);
    next.converged = false;
    point_ = std::move(next);
    if (stale || ++updates_ > kUpdatesPerCurvature) {
      refresh(iteration_ >= kScoringIterations && !is_large(point_));
    } else {
      update_curvature(point_.fit.curvature, move, change);
      exact_ = false;
    }
  }

  const Problem& problem_;
  const Objective& objective_;
  Point point_;
  bool exact_ = false;
  int iteration_ = 0, updates_ = 0;
};

}  // namespace

// Bisection finds the most negative eigenvalue within a factor of 3.
Convexified::Convexified(const Matrix& curvature, Progress& progress)
    : factor(curvature, flat_ridge(curvature)) {
  const auto shifted = [&](const double ridge) {
    progress.advance(0);
    return Factor(curvature, ridge);
  };
  if (factor.is_positive()) return;
  double low = kNoSaddle + flat_ridge(curvature);
  factor = shifted(low);
  if (factor.is_positive()) return;
  double high = low + curvature.cwiseAbs().colwise().sum().maxCoeff();
  while (high > 3 * low && std::isfinite(high)) {
    const double middle = std::sqrt(low * high);
    (shifted(middle).is_positive() ? high : low) = middle;
  }
  shift = 1.3 * high;
  factor = shifted(shift);
}

Point minimise(const Problem& problem, const Objective& objective, Point start,
               const double tolerance, const int iterations) {
  return Search(problem, objective, std::move(start)).run(tolerance, iterations);
}

Point hold_constraints(const Problem& problem, Objective& objective, Point minimum,
                       const double tolerance) {
  const Structure& structure = problem.structure;
  // A scale that nothing pulls against misses only by what the search's tolerance allows.
  const double slack = std::sqrt(kSlack * tolerance / structure.stiffness);
  double allowed = std::max(kHeld, structure.constraints.empty() ? slack : 0);
  for (int round = 0; minimum.converged; ++round, allowed = kHeld) {
    if (objective.tighten(minimum.parameters) < allowed) break;
    minimum = minimise(problem, objective, std::move(minimum), kHoldingTolerance);
    if (round == kMostTightenings) minimum.converged = false;
  }
  return minimum;
}

}  // namespace heritwin::sem
