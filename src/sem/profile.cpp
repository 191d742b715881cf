#include "sem/profile.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "sem/glide.h"
#include "sem/newton.h"
#include "sem/surrogate.h"

namespace heritwin::sem {
namespace {

constexpr double kNoVariance = 1e-9;
constexpr double kShortestDistance = 1e-7;
constexpr double kLongestDistance = 0.5;
// Zero is surely outside a variance's interval beyond this many of Wald's distances.
constexpr double kClearOfZero = 2.5;
// The share of a slope that may lie outside the span of others by rounding.
constexpr double kInSpan = 1e-5;
// A penalty this many times a scale's holds a value at zero, for this much deviance.
constexpr double kPinching = 1e3;
constexpr double kPinchTolerance = 1e-3;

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

double snapped_to_ends(const double estimate, const Quantity& quantity) {
  if (std::abs(estimate - quantity.minimum) < kOnBound) return quantity.minimum;
  return std::abs(estimate - quantity.maximum) < kOnBound ? quantity.maximum : estimate;
}

}  // namespace

// One variance divides many quantities. Threads that race to an entry find the same one.
struct Profiler::Vanishings {
  std::mutex mutex;
  std::map<std::pair<std::uint64_t, double>, std::optional<Vector>> found;
};

Profiler::Profiler(const Problem& problem, Point optimum, const Matrix& variability,
                   const double least_inflation, Matrix surrogate)
    : summit_{optimum, beside_zero_paths(problem.structure, optimum), std::move(surrogate), {}},
      information_(
          information_by_parameters(problem.structure, summit_.anchor, optimum.fit.curvature)),
      least_inflation_(least_inflation),
      ridge_(1e-10 * information_.diagonal().maxCoeff()),
      inverse_information_(information_, ridge_),
      vanishings_(std::make_shared<Vanishings>()) {
  const Structure& structure = problem.structure;
  problem.progress.advance(0);
  if (variability.size() > 0) variability_ = by_parameters(structure, summit_.anchor, variability);
  summit_.wants_surrogate = summit_.curvature.size() > 0;
  if (!summit_.wants_surrogate) summit_.curvature = std::move(optimum.fit.curvature);
  summit_.optimum.fit.curvature = summit_.curvature;
  const Vector& parameters = summit_.optimum.parameters;
  rivals_ = Rivals(summit_, problem, inverse_information_);
  if (parameters.size() < kFewestForGliding) return;
  Evaluation local = Objective(structure).derivatives(summit_.optimum);
  structure.bounds.pull_back(structure.bounds.to_roots(parameters), local);
  summit_.guide = Convexified(local.curvature, problem.progress).factor;
  summit_.optimum.fit.curvature.resize(0, 0);
}

// The inflation is the quantity's sandwich variance over its model variance, above a floor. In a
// direction without information it is the parameters' average.
Reach Profiler::reach(const Vector& slope, const double critical) const {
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

// The parameters at which a variance is zero, if that is within its interval.
std::optional<Vector> Profiler::vanishing_point(const Problem& problem, const Formula& variance,
                                                const double critical) const {
  const double estimate = variance.value(summit_.optimum.parameters);
  const Reach own = reach(variance.slope(summit_.anchor), critical);
  if (estimate > kClearOfZero * own.distance) return std::nullopt;
  const std::pair key{variance.fingerprint(), critical};
  std::unique_lock lock(vanishings_->mutex);
  const auto known = vanishings_->found.find(key);
  if (known != vanishings_->found.end()) return known->second;
  lock.unlock();
  const Limit lowest = rivals_.farthest_limit(summit_, problem, {variance, own, estimate, 0});
  lock.lock();
  return vanishings_->found[key] =
             lowest.value == 0 ? std::optional(lowest.parameters) : std::nullopt;
}

// Whether a covariance can be zero together with a variance, which is so at `start`.
bool Profiler::vanish_together(const Problem& problem, const Formula& variance,
                               const Formula& covariance, const Vector& start,
                               const double critical) const {
  const double stiffness = kPinching * problem.structure.stiffness;
  Objective objective(problem.structure);
  objective.pull({&variance, 0, stiffness});
  objective.also_pull({&covariance, 0, stiffness});
  Matrix curvature = summit_.curvature;
  const Point point = leap(problem, objective, point_at(problem, start, Curvature::none), curvature,
                           kPinchTolerance, false);
  return !point.converged || objective.value(point) - summit_.optimum.fit.deviance < critical;
}

// As a variance shrinks to zero, a ratio whose numerator goes with it can take any value at no
// further cost. If the numerator stays, the ratio passes only the end on the side of its sign.
Profiler::Ends Profiler::ends_by_vanishing(const Problem& problem, const Quantity& quantity,
                                           const double critical, const Reach& own) const {
  Ends ends;
  for (const Formula& divisor : quantity.divisors) {
    const std::optional<Vector> point = vanishing_point(problem, divisor, critical);
    if (!point) continue;
    if (std::isinf(quantity.maximum - quantity.minimum)) return {false, false, true};
    const Formula numerator = quantity.value.numerator();
    const double top = numerator.value(*point);
    const double ratio = quantity.value.value(*point);
    const double widest =
        std::max(own.critical, reach(divisor.slope(summit_.anchor), critical).critical);
    if (std::abs(top) < kNearEnd || (ratio >= quantity.minimum && ratio <= quantity.maximum) ||
        vanish_together(problem, divisor, numerator, *point, widest)) {
      return {true, true, true};
    }
    ends = {ends.lower || top < 0, ends.upper || top > 0, true};
    if (ends.lower && ends.upper) break;
  }
  return ends;
}

// Beyond its range a correlation can be of any size, so it is searched on a compressed scale.
double Profiler::limit(const Problem& problem, const Quantity& quantity, const Goal& goal,
                       const double critical) const {
  if (quantity.minimum != -quantity.maximum || std::abs(goal.estimate) <= quantity.maximum) {
    return rivals_.farthest_limit(summit_, problem, goal).value;
  }
  const Formula compressed = quantity.value.compressed_beyond(quantity.maximum);
  const Reach own{goal.reach.critical, reach(compressed.slope(summit_.anchor), critical).distance};
  const double estimate = compressed.value(summit_.optimum.parameters);
  return rivals_.farthest_limit(summit_, problem, {compressed, own, estimate, goal.end}).value;
}

Interval Profiler::interval(const Problem& problem, const Quantity& quantity,
                            const double critical) const {
  const auto any_divisor = [&](const auto& test) {
    return std::any_of(quantity.divisors.begin(), quantity.divisors.end(), test);
  };
  const auto within_range = [&](const double value) {
    return std::clamp(value, quantity.minimum, quantity.maximum);
  };
  const Vector& parameters = summit_.optimum.parameters;
  const double raw = snapped_to_ends(quantity.value.value(parameters), quantity);
  if (!std::isfinite(raw) || any_divisor([&](const Formula& divisor) {
        return divisor.value(parameters) < kNoVariance;
      })) {
    return {kNotANumber, quantity.minimum, quantity.maximum};
  }
  const double estimate = within_range(raw);
  if (!summit_.optimum.converged) return {estimate};
  if (quantity.value.is_constant(parameters) ||
      is_pinned(problem.structure, parameters, quantity.value.slope(parameters))) {
    return {estimate, estimate, estimate};
  }

  const Reach own = reach(quantity.value.slope(summit_.anchor), critical);
  const Ends ends =
      quantity.may_vanish ? ends_by_vanishing(problem, quantity, critical, own) : Ends{};
  // The sandwich may allow this quantity a larger rise than it allows the variance. The search then
  // stalls where the variance vanishes.
  const auto vanishes_within_reach = [&](const Formula& divisor) {
    const Reach wider{own.critical, reach(divisor.slope(summit_.anchor), critical).distance};
    return find_limit(summit_, problem, {divisor, wider, divisor.value(parameters), 0}).value == 0;
  };
  const auto towards = [&](const double end, const bool is_reached) {
    if (is_reached || estimate == end) return end;
    const double found = limit(problem, quantity, {quantity.value, own, raw, end}, critical);
    if (!std::isnan(found)) return within_range(found);
    return ends.is_loose || (quantity.may_vanish && any_divisor(vanishes_within_reach)) ? end
                                                                                        : found;
  };
  return {estimate, towards(quantity.minimum, ends.lower), towards(quantity.maximum, ends.upper)};
}

}  // namespace heritwin::sem
