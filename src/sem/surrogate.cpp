#include "sem/surrogate.h"

#include <cmath>

#include "sem/newton.h"

namespace heritwin::sem {
namespace {

constexpr int kMostLeaps = 40;
constexpr int kMostHalvings = 4;
constexpr int kInnerIterations = 60;
// While a leap gains more deviance than this, the curvature changes too fast to be updated.
constexpr double kFarGain = 5;

// Broyden, Fletcher, Goldfarb and Shanno's update, which keeps a curvature positive.
void update_curvature(Matrix& curvature, const Vector& move, const Vector& change) {
  const Vector predicted = curvature.lazyProduct(move);
  const double before = move.dot(predicted);
  const double after = move.dot(change);
  if (!(before > 1e-12 && after > 0.1 * before)) return;
  curvature += (change / after).lazyProduct(change.transpose()) -
               (predicted / before).lazyProduct(predicted.transpose());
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
  return problem.likelihood.cost() > 3e5 + 10 * parameters * moments * (parameters + moments);
}

Point leap(const Problem& problem, const Objective& objective, Point start, Matrix& curvature,
           const double tolerance, bool is_far) {
  Point point = std::move(start);
  point.fit.curvature.resize(0, 0);
  point.converged = false;
  for (int round = 0; round < kMostLeaps && std::isfinite(point.fit.deviance); ++round) {
    Point centre = point;
    centre.fit.curvature = curvature;
    Quadratic quadratic(centre);
    const Point aim = minimise({quadratic, problem.structure, problem.progress}, objective,
                               std::move(centre), tolerance / 10, kInnerIterations);
    const double before = objective.value(point);
    const double promise = before - objective.value(aim);
    if (!(promise > tolerance)) {
      point.converged = aim.converged;
      break;
    }
    is_far = is_far && promise > kFarGain;
    const auto visit = [&](const Vector& parameters) {
      return is_far ? sketch_at(problem, parameters)
                    : point_at(problem, parameters, Curvature::none);
    };
    Point next = visit(aim.parameters);
    // The bounds enclose a convex set of parameters.
    for (int halving = 0; !(objective.value(next) < before); ++halving) {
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
