#include "sem/surrogate.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "sem/newton.h"

namespace heritwin::sem {
namespace {

constexpr int kMostLeaps = 40;
constexpr int kMostHalvings = 4;
constexpr int kInnerIterations = 60;
// While a leap gains more deviance than this, the curvature changes too fast to be updated.
constexpr double kFarGain = 5;
// A leap that promises less than this is taken on trust, since rounding could hide its gain.
constexpr double kSlightGain = 1e-7;
constexpr int kMostSweeps = 2000;
constexpr double kSettledBound = 1e-13;

// Broyden, Fletcher, Goldfarb and Shanno's update, which keeps a curvature positive.
void update_curvature(Matrix& curvature, const Vector& move, const Vector& change) {
  const Vector predicted = curvature * move;
  const double before = move.dot(predicted);
  const double after = move.dot(change);
  if (!(before > 1e-12 && after > 0.1 * before)) return;
  for (Index j = 0; j < move.size(); ++j) {
    curvature.col(j) += change[j] / after * change - predicted[j] / before * predicted;
  }
}

// The minimum of a Quadratic under a linear objective. It is Newton's step, after which each bound
// in turn pushes as hard as it must, and never pulls (Hildreth 1957).
Point solve_linear(const Problem& problem, const Objective& objective, const Point& centre) {
  const Evaluation local = objective.derivatives(centre);
  const Convexified convex(local.curvature, problem.progress);
  const std::vector<int>& bounded = problem.structure.bounds.bounded();
  Vector aim = centre.parameters - convex.factor.solve(local.gradient);
  std::vector<Vector> responses(bounded.size());
  std::vector<double> forces(bounded.size());
  double largest = kInfinity;
  for (int sweep = 0; sweep < kMostSweeps && largest > kSettledBound; ++sweep) {
    problem.progress.advance(0);
    largest = 0;
    for (std::size_t k = 0; k < bounded.size(); ++k) {
      const int i = bounded[k];
      if (aim[i] >= 0 && forces[k] == 0) continue;
      if (responses[k].size() == 0) responses[k] = convex.factor.solve(Vector::Unit(aim.size(), i));
      const double push = std::max(-aim[i] / responses[k][i], -forces[k]);
      forces[k] += push;
      aim += push * responses[k];
      largest = std::max(largest, std::abs(push * responses[k][i]));
    }
  }
  for (std::size_t k = 0; k < bounded.size(); ++k) {
    if (forces[k] > 0 || aim[bounded[k]] < 0) aim[bounded[k]] = 0;
  }
  Point point = point_at(problem, std::move(aim), Curvature::none);
  point.converged = convex.was_convex() && largest <= kSettledBound;
  return point;
}

Point minimise_quadratic(const Problem& problem, const Objective& objective, Point centre,
                         const double tolerance) {
  Quadratic quadratic(centre);
  const Problem cheap = problem.with(quadratic);
  if (objective.is_linear()) return solve_linear(cheap, objective, centre);
  return minimise(cheap, objective, std::move(centre), tolerance, kInnerIterations);
}

}  // namespace

Evaluation Quadratic::evaluate(const Vector& moments, const Curvature curvature) {
  const Evaluation& fit = centre_.fit;
  const Vector move = moments - centre_.moments;
  const Vector change = fit.curvature * move;
  return {fit.deviance + move.dot(fit.gradient + change / 2), fit.gradient + change,
          curvature == Curvature::none ? Matrix() : fit.curvature};
}

double Quadratic::distance_to(const Vector& moments) const {
  const Vector move = moments - centre_.moments;
  return std::sqrt(std::abs(move.dot(centre_.fit.curvature * move)) / 2);
}

void Quadratic::move_to(const Point& point, const bool was_exact) {
  Matrix curvature = std::move(centre_.fit.curvature);
  const Vector move = point.moments - centre_.moments;
  Vector change = point.fit.gradient - centre_.fit.gradient;
  // The change shows the curvature halfway, so at the far end that differs twice as much.
  if (was_exact) change = 2 * change - curvature * move;
  update_curvature(curvature, move, change);
  centre_ = point;
  centre_.fit.curvature = std::move(curvature);
}

bool is_costly(const Problem& problem, const Point& point) {
  const auto moments = static_cast<double>(point.moments.size());
  const auto parameters = static_cast<double>(point.parameters.size());
  return problem.likelihood.cost() > 5e4 + parameters * moments * (parameters + moments) / 7;
}

Point leap(const Problem& problem, const Objective& objective, Point start, Matrix& curvature,
           const double tolerance, bool is_far) {
  Point point = std::move(start);
  point.fit.curvature.resize(0, 0);
  point.converged = false;
  for (int round = 0; round < kMostLeaps && std::isfinite(point.fit.deviance); ++round) {
    Point centre = point;
    centre.fit.curvature = curvature;
    const Point aim = minimise_quadratic(problem, objective, std::move(centre), tolerance / 10);
    const double before = objective.value(point);
    const double promise = before - objective.value(aim);
    if (!(promise > beyond_rounding(tolerance, before))) {
      point.converged = aim.converged && promise > -kSlightGain;
      break;
    }
    is_far = is_far && promise > kFarGain;
    const auto visit = [&](const Vector& parameters) {
      return is_far ? sketch_at(problem, parameters)
                    : point_at(problem, parameters, Curvature::none);
    };
    Point next = visit(aim.parameters);
    // The bounds enclose a convex set of parameters.
    const double highest = before + (promise < kSlightGain ? kSlightGain : 0);
    for (int halving = 0; !(objective.value(next) < highest); ++halving) {
      if (halving == kMostHalvings) return point;
      next = visit((point.parameters + next.parameters) / 2);
    }
    if (is_far) {
      curvature = std::exchange(next.fit.curvature, Matrix());
    } else {
      update_curvature(curvature, next.moments - point.moments,
                       next.fit.gradient - point.fit.gradient);
    }
    point = std::move(next);
  }
  return point;
}

}  // namespace heritwin::sem
