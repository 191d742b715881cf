#include "scan/limits.h"

#include <cmath>

#include "scan/fit.h"

namespace heritwin::scan {
namespace {

constexpr int kMaxSteps = 15;
// The last step is taken unchecked. Its size is in units of the deviance, and the error that a
// Newton step leaves is about the square of that.
constexpr double kLastNewtonStep = 2e-3;
constexpr double kLastScoringStep = 1e-7;

double value_of(const Share& share, const Vector& variances) {
  return sum_of(variances, share.part) / sum_of(variances, share.whole);
}

}  // namespace

void set_direction(const Share& share, const Vector& variances, Vector& direction) {
  const double value = value_of(share, variances);
  for (Index k = 0; k < direction.size(); ++k) {
    direction[k] = (has(share.part, k) ? 1 : 0) - (has(share.whole, k) ? value : 0);
  }
}

ShareLimits::ShareLimits(Likelihood& likelihood)
    : likelihood_(likelihood),
      point_(likelihood.components()),
      push_(likelihood.components()),
      step_(likelihood.components()),
      yield_(likelihood.components()) {}

std::optional<Vector> ShareLimits::find(const Point& optimum, const Components free,
                                        const std::vector<Share>& shares, const double critical,
                                        const bool robust) {
  free_ = free;
  // The ceilings come first, because a search moves the likelihood away from the optimum.
  Vector limits(2 * shares.size());
  for (Index i = 0; i < limits.size(); i += 2) {
    set_direction(shares[i / 2], optimum.variances, push_);
    const double scaling = robust ? robust_scaling(likelihood_, optimum, free, push_) : 1;
    limits.segment<2>(i).setConstant(optimum.deviance + critical * scaling);
  }
  for (Index i = 0; i < limits.size(); ++i) {
    point_ = optimum;
    const auto limit = find_limit(shares[i / 2], i % 2 == 0 ? -1 : 1, limits[i]);
    if (!limit) return std::nullopt;
    limits[i] = *limit;
  }
  return limits;
}

std::optional<double> ShareLimits::find_limit(const Share& share, const double sign,
                                              const double ceiling) {
  if ((share.part & free_) == 0) return 0;
  const double end = sign < 0 ? 0 : 1;
  for (int steps = 0; steps < kMaxSteps; ++steps) {
    if (value_of(share, point_.variances) == end && point_.deviance <= ceiling) return end;
    set_direction(share, point_.variances, push_);
    push_ *= sign;
    const bool is_newton = find_step(point_.observed, ceiling - point_.deviance);
    if (!is_newton && !find_step(point_.expected, ceiling - point_.deviance)) break;
    const double size = quadratic_form(point_.expected, step_);
    if (reaches_ceiling_ && size < (is_newton ? kLastNewtonStep : kLastScoringStep)) {
      point_.variances += step_;
      return value_of(share, point_.variances);
    }
    if (!move()) break;
  }
  return std::nullopt;
}

// Tries each face of the bounds, the present one first.
bool ShareLimits::find_step(const Matrix& curvature, const double room) {
  return any_face(point_.variances, free_, likelihood_.sample().shifts,
                  [&](const Components held) { return try_face(curvature, room, held); });
}

// With the `held` variances at zero, steps to the model's minimum, and on until it has risen by
// `room` from the present deviance. Says whether that is also the furthest within the bounds.
bool ShareLimits::try_face(const Matrix& curvature, const double room, const Components held) {
  yield_ = push_;
  if (!step_on_face(point_, curvature, held, step_) || !solve_free(curvature, ~held, yield_)) {
    return false;
  }
  const double left = room - point_.gradient.dot(step_) - quadratic_form(curvature, step_) / 2;
  const double softness = push_.dot(yield_);
  // At the end of its range, a share does not move with the variances that are left.
  const bool is_at_end = !(softness > 0);
  reaches_ceiling_ = left > 0 && !is_at_end;
  const double force = reaches_ceiling_ ? std::sqrt(2 * left / softness) : 0;
  step_ += force * yield_;
  for (Index k = 0; k < step_.size(); ++k) {
    if (point_.variances[k] + step_[k] < 0 && !has(likelihood_.sample().shifts, k)) return false;
    if (!has(held & free_, k)) continue;
    const double pressure =
        is_at_end && left > 0 ? -push_[k]
                              : point_.gradient[k] + curvature.col(k).dot(step_) - force * push_[k];
    if (pressure < -1e-9) return false;
  }
  return true;
}

// A step to where E vanishes can leave no likelihood.
bool ShareLimits::move() {
  start_ = point_.variances;
  for (double length = 1; length > 0.1; length /= 2) {
    point_.variances = start_ + length * step_;
    likelihood_.evaluate(point_);
    if (std::isfinite(point_.deviance)) return true;
  }
  return false;
}

}  // namespace heritwin::scan
