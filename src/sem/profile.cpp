#include "sem/profile.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "sem/glide.h"
#include "sem/newton.h"
#include "sem/surrogate.h"

namespace heritwin::sem {
namespace {

// Quantities are shares, correlations or in standardised units, so these suit them all.
constexpr double kNoVariance = 1e-9;
constexpr double kOnBound = 1e-8;
constexpr double kNearEnd = 1e-5;
constexpr double kAsGoodAsInfinite = 1e3;
constexpr double kNarrowestBracket = 1e-6;
constexpr double kShortestDistance = 1e-7;
constexpr double kLongestDistance = 0.5;

constexpr int kMaxRounds = 40;
constexpr int kGlidingSteps = 60;
constexpr double kDevianceTolerance = 1e-6;
constexpr double kLeapTolerance = 1e-5;
// The penalty's curvature over the profile's, at first and as the rounds go on.
constexpr double kFirstStiffness = 4;
constexpr double kStiffening = 1.5;
// A last Newton step is taken unchecked if the root of the rise is this near its aim, and the step
// is this small a part of the distance.
constexpr double kCloseRoot = 0.01;
constexpr double kCloseShare = 0.02;
constexpr double kFastestGrowth = 4;
// A pull this far that moves nothing is stuck, and restarts with a parameter at kLift.
constexpr double kStuckDistance = 1e-4;
constexpr double kLift = 0.2;
// A rise below this share of the critical one is too slight to extrapolate from.
constexpr double kSlightRise = 1e-3;
// Zero is surely outside a variance's interval beyond this many of Wald's distances.
constexpr double kClearOfZero = 2.5;
constexpr double kNudge = 0.003;
// Two pulls differ if the logarithms of their slopes differ by this, and end alike within that.
constexpr double kOtherPull = 0.1;
constexpr double kUnmoved = 1e-5;
constexpr double kBorneShare = 0.1;
constexpr double kBeyondStall = 1.2;
constexpr int kTurningRound = 3;
// The share of a slope that may lie outside the span of others by rounding.
constexpr double kInSpan = 1e-5;

// Whether the scales and equalities fix a quantity, as a liability's variance does its marker.
bool is_pinned(const Structure& structure, const Vector& parameters, const Vector& slope) {
  const Matrix held = held_slopes(structure, parameters);
  if (held.cols() == 0) return false;
  const Matrix overlap = held.transpose().lazyProduct(held);
  const Vector weights = Factor(overlap, 1e-10).solve(held.transpose().lazyProduct(slope));
  return (slope - held.lazyProduct(weights)).norm() < kInSpan * slope.norm();
}

// A path at zero changes no moment at first, and the sandwich would take its variance as known.
// Just beside zero, it has the inflation that the variance itself would have.
Vector beside_zero_paths(const Structure& structure, const Point& optimum) {
  Vector nudged = optimum.parameters;
  for (Index i = 0; i < nudged.size(); ++i) {
    if (std::abs(nudged[i]) > kNudge / 10) continue;
    Vector trial = optimum.parameters;
    trial[i] = kNudge;
    const double change = (structure.moments.values(trial) - optimum.moments).cwiseAbs().maxCoeff();
    if (change < 10 * kNudge * kNudge) nudged[i] = kNudge;
  }
  return nudged;
}

}  // namespace

// Newton's method on the root of the rise in deviance, which is nearly linear in the distance from
// the estimate, kept within a bracket.
class Profiler::LimitSearch {
 public:
  LimitSearch(const Profiler& profiler, const Problem& problem, const Formula& quantity,
              const Reach reach, const double estimate, const double end)
      : profiler_(profiler),
        problem_(problem),
        quantity_(quantity),
        critical_(reach.critical),
        estimate_(estimate),
        end_(end),
        sign_(end > estimate ? 1 : -1),
        room_(std::abs(end - estimate)),
        distance_(reach.distance),
        slope_(2 * reach.critical / reach.distance),
        point_(profiler.start(problem)),
        objective_(problem.structure) {}

  double run() {
    if (room_ < kOnBound) return end_;
    for (int round = 0; round < kMaxRounds; ++round) {
      const Probe probe = probe_profile(round);
      const bool is_inside = probe.rise < critical_;
      if (is_inside && probe.distance > std::min(room_ - kNearEnd, kAsGoodAsInfinite)) return end_;
      if (!is_inside && !point_.converged) {
        point_ = profiler_.start(problem_);
        distance_ = (inside_ + distance_) / 2;
        continue;
      }
      const Probe last = std::exchange(last_, probe);
      if (is_inside && has_stalled(last, probe)) {
        inside_ = std::max(inside_, probe.distance);
        if (turn_a_path(probe)) continue;
        if (is_at_wall(last, probe)) return estimate_ + sign_ * std::max(probe.distance, 0.0);
      }
      if (is_inside) inside_ = std::max(inside_, probe.distance);
      if (!is_inside) outside_ = std::min(outside_, probe.distance);
      if (outside_ - inside_ < kNarrowestBracket) return estimate_ + sign_ * outside_;

      const double shortfall = std::sqrt(critical_) - std::sqrt(probe.rise);
      const double next = probe.distance + shortfall * 2 * std::sqrt(probe.rise) / probe.slope;
      if (point_.converged && std::abs(shortfall) < kCloseRoot &&
          std::abs(next - probe.distance) < kCloseShare * probe.distance) {
        return next < room_ ? estimate_ + sign_ * next : end_;
      }
      if (probe.distance < kOnBound && distance_ > kStuckDistance) lift_off_zero();
      aim_at(next, probe);
    }
    return kNotANumber;
  }

 private:
  // A point on the profile.
  struct Probe {
    double distance, rise, slope;
  };

  // The minimum of the deviance plus a pull on the quantity lies exactly on the profile, at
  // whatever value the quantity then has, and the pull's slope there is the profile's.
  Probe probe_profile(const int round) {
    distance_ = std::min(distance_, room_);
    const double stiffness = kFirstStiffness * std::pow(kStiffening, round) *
                             std::max(critical_ / distance_, slope_ / 2) / distance_;
    const double aim = distance_ + slope_ / (2 * stiffness);
    descend({&quantity_, estimate_ + sign_ * aim, stiffness});
    point_ = hold_constraints(problem_, objective_, std::move(point_), kLeapTolerance);
    const double reached = sign_ * (quantity_.value(point_.parameters) - estimate_);
    return {reached, std::max(point_.fit.deviance - profiler_.optimum_.fit.deviance, 1e-12),
            std::max(2 * stiffness * (aim - reached), 1e-12)};
  }

  void descend(const Pull& pull) {
    objective_.pull(pull);
    if (is_costly(problem_, point_)) {
      if (curvature_.size() == 0) curvature_ = profiler_.curvature_;
      point_ = leap(problem_, objective_, std::move(point_), curvature_, kLeapTolerance, false);
      if (point_.converged) return;
    } else if (const std::optional<Factor>& guide = profiler_.guide_) {
      Glide glide(problem_, objective_, *guide);
      glide.allow_for(pull, point_);
      point_ = glide.run(std::move(point_), kDevianceTolerance, kGlidingSteps);
      if (point_.converged) return;
    }
    point_ = minimise(problem_, objective_, std::move(point_), kDevianceTolerance);
  }

  // Whether another pull has moved the quantity no further.
  bool has_stalled(const Probe& last, const Probe& probe) const {
    return point_.converged && std::abs(probe.distance - last.distance) < kUnmoved &&
           std::abs(std::log(probe.slope / last.slope)) > kOtherPull;
  }

  // Whether the quantity's range ends here: a constraint bears the pull, or the bounds do, as where
  // a loading on a liability reaches 1.
  bool is_at_wall(const Probe& last, const Probe& probe) const {
    return objective_.strain() > kBorneShare * probe.slope ||
           (probe.rise > kSlightRise * critical_ && std::abs(probe.rise - last.rise) < kUnmoved);
  }

  // A path times a variance stalls at zero if the variance gets there first. The search then starts
  // again from beyond zero, with the optimum's path turned round.
  bool turn_a_path(const Probe& stall) {
    const Bounds& bounds = problem_.structure.bounds;
    const Vector& optimum = profiler_.optimum_.parameters;
    const auto before = std::make_tuple(point_, distance_, slope_);
    for (Index& i = next_to_turn_; i < optimum.size(); ++i) {
      Vector turned = optimum;
      turned[i] = -turned[i];
      turned = bounds.from_roots(bounds.to_roots(turned));
      if (!(sign_ * (quantity_.value(turned) - estimate_) > stall.distance + kNudge)) continue;
      point_ = point_at(problem_, std::move(turned), Curvature::expected);
      distance_ = kBeyondStall * stall.distance + kNudge;
      slope_ = 2 * critical_ / distance_;
      const Probe probe = probe_profile(kTurningRound);
      if (point_.converged && probe.distance > stall.distance + kStuckDistance &&
          probe.rise < kFastestGrowth * critical_) {
        return true;
      }
    }
    std::tie(point_, distance_, slope_) = before;
    return false;
  }

  // No pull moves a quantity that goes with the square of a parameter at zero, as a group's share
  // does with its scale.
  void lift_off_zero() {
    const Bounds& bounds = problem_.structure.bounds;
    for (Index i = 0; i < point_.parameters.size(); ++i) {
      if (std::abs(point_.parameters[i]) > kOnBound) continue;
      Vector lifted = point_.parameters;
      lifted[i] = kLift;
      lifted = bounds.from_roots(bounds.to_roots(lifted));
      if (sign_ * (quantity_.value(lifted) - estimate_) > kOnBound) {
        point_ = point_at(problem_, std::move(lifted), Curvature::observed);
        return;
      }
    }
  }

  void aim_at(const double next, const Probe& probe) {
    if (next > inside_ && next < outside_ && probe.rise > kSlightRise * critical_) {
      distance_ = std::min(next, kFastestGrowth * distance_);
      slope_ = probe.slope * std::sqrt(critical_ / probe.rise);
    } else {
      distance_ = std::isinf(outside_) ? kFastestGrowth * distance_ : (inside_ + outside_) / 2;
      slope_ = 2 * critical_ / distance_;
    }
    // With the end in reach, a firm pull lands on it.
    if (distance_ >= room_) slope_ = std::max(slope_, 2 * critical_ / room_);
  }

  const Profiler& profiler_;
  const Problem& problem_;
  const Formula& quantity_;
  const double critical_, estimate_, end_, sign_, room_;
  // Distances from the estimate: the bracket, and the next to try with the slope expected there.
  double inside_ = 0, outside_ = kInfinity, distance_, slope_;
  Point point_;
  Objective objective_;
  Matrix curvature_;
  Probe last_{kNotANumber, 0, 0};
  Index next_to_turn_ = 0;
};

Profiler::Profiler(const Structure& structure, Point optimum, const Matrix& variability,
                   const double least_inflation)
    : optimum_(std::move(optimum)),
      curvature_(optimum_.fit.curvature),
      anchor_(beside_zero_paths(structure, optimum_)),
      information_(information_by_parameters(structure, anchor_, optimum_.fit.curvature)),
      least_inflation_(least_inflation),
      ridge_(1e-10 * information_.diagonal().maxCoeff()),
      inverse_information_(information_, ridge_) {
  if (variability.size() > 0) variability_ = by_parameters(structure, anchor_, variability);
  if (optimum_.parameters.size() < kFewestForGliding) return;
  Evaluation local = Objective(structure).derivatives(optimum_);
  structure.bounds.pull_back(structure.bounds.to_roots(optimum_.parameters), local);
  guide_ = Convexified(local.curvature).factor;
  optimum_.fit.curvature.resize(0, 0);
}

// From exactly zero, a path that may not be negative would show neither a slope nor a saddle.
Point Profiler::start(const Problem& problem) const {
  if (anchor_ == optimum_.parameters) return optimum_;
  Point point = point_at(problem, anchor_, Curvature::none);
  point.fit.curvature = optimum_.fit.curvature;
  return point;
}

// The inflation is the quantity's sandwich variance over its model variance, above a floor. In a
// direction without information it is the parameters' average.
Profiler::Reach Profiler::reach(const Vector& slope, const double critical) const {
  const Vector influence = inverse_information_.solve(slope);
  const double model = 2 * slope.dot(influence);
  double inflation = 1;
  if (variability_.size() > 0) {
    const double average = variability_.trace() / information_.trace();
    const double sandwich =
        influence.dot(variability_ * influence) + average * ridge_ * influence.squaredNorm();
    if (sandwich / model > 0) inflation = std::max(least_inflation_, sandwich / model);
  }
  const double distance = model > 0 ? std::sqrt(critical * inflation * model) : kLongestDistance;
  return {critical * inflation, std::clamp(distance, kShortestDistance, kLongestDistance)};
}

// Whether zero is within the interval of a variance.
bool Profiler::can_vanish(const Problem& problem, const Formula& variance,
                          const double critical) const {
  const double estimate = variance.value(optimum_.parameters);
  const Reach own = reach(variance.slope(anchor_), critical);
  return estimate <= kClearOfZero * own.distance &&
         LimitSearch(*this, problem, variance, own, estimate, 0).run() == 0;
}

Interval Profiler::interval(const Problem& problem, const Quantity& quantity,
                            const double critical) const {
  const auto any_divisor = [&](const auto& test) {
    return std::any_of(quantity.divisors.begin(), quantity.divisors.end(), test);
  };
  const Vector& parameters = optimum_.parameters;
  double estimate = quantity.value.value(parameters);
  if (!std::isfinite(estimate) || any_divisor([&](const Formula& divisor) {
        return divisor.value(parameters) < kNoVariance;
      })) {
    return {kNotANumber, quantity.minimum, quantity.maximum};
  }
  if (estimate < quantity.minimum + kOnBound) estimate = quantity.minimum;
  if (estimate > quantity.maximum - kOnBound) estimate = quantity.maximum;
  if (!optimum_.converged) return {estimate};
  if (quantity.value.is_constant(parameters) ||
      is_pinned(problem.structure, parameters, quantity.value.slope(parameters))) {
    return {estimate, estimate, estimate};
  }

  // As a variance shrinks to zero, its shares and correlations can take any value at no further
  // cost. Without bounds the numerator need not shrink with it, and only one limit may be infinite.
  const bool loose = quantity.may_vanish && any_divisor([&](const Formula& divisor) {
                       return can_vanish(problem, divisor, critical);
                     });
  const Reach own = reach(quantity.value.slope(anchor_), critical);
  // The sandwich may allow this quantity a larger rise than it allows the variance. The search then
  // stalls where the variance vanishes.
  const auto vanishes_within_reach = [&](const Formula& divisor) {
    const Reach wider{own.critical, reach(divisor.slope(anchor_), critical).distance};
    return LimitSearch(*this, problem, divisor, wider, divisor.value(parameters), 0).run() == 0;
  };
  const auto limit = [&](const double end) {
    if (loose && std::isfinite(quantity.maximum - quantity.minimum)) return end;
    const double found = LimitSearch(*this, problem, quantity.value, own, estimate, end).run();
    if (!std::isnan(found)) return found;
    return loose || (quantity.may_vanish && any_divisor(vanishes_within_reach)) ? end : found;
  };
  return {estimate, limit(quantity.minimum), limit(quantity.maximum)};
}

}  // namespace heritwin::sem
