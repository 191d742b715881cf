#include "sem/limit_search.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "sem/glide.h"
#include "sem/newton.h"
#include "sem/surrogate.h"

namespace heritwin::sem {
namespace {

constexpr double kAsGoodAsInfinite = 1e3;
constexpr double kNarrowestBracket = 1e-6;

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
// Two pulls differ if the logarithms of their slopes differ by this, and end alike within that.
constexpr double kOtherPull = 0.1;
constexpr double kUnmoved = 1e-5;
constexpr double kBorneShare = 0.1;
constexpr double kBeyondStall = 1.2;
constexpr int kTurningRound = 3;
constexpr int kMostCornered = 2;
constexpr double kNearlyThere = 0.8;
constexpr int kMostSlips = 4;
constexpr int kMostRestarts = 2;
constexpr double kStepGrowth = 1.5;
// After a step of less than this share of the distance, the search is in the valley that it was in.
// A level point then passes for its minimum, until the limit is confirmed to within this gain.
constexpr double kShortStep = 0.1;
constexpr double kConfirmedGain = 1e-4;

constexpr int kMostCorrections = 10;
// A surrogate's limit is taken when its deviance is off by less than this, which is about a
// ten-thousandth of the distance from the estimate.
constexpr double kSurrogateTolerance = 5e-4;
// A surrogate that misses the deviance by this many critical rises is of no use.
constexpr double kWorstMiss = 3;

// Newton's method on the root of the rise in deviance, which is nearly linear in the distance from
// the estimate, kept within a bracket.
class LimitSearch {
 public:
  LimitSearch(const Summit& summit, const Problem& problem, const Goal& goal)
      : summit_(summit),
        problem_(problem),
        quantity_(goal.quantity),
        critical_(goal.reach.critical),
        estimate_(goal.estimate),
        end_(goal.end),
        sign_(end_ > estimate_ ? 1 : -1),
        room_(std::abs(end_ - estimate_)),
        distance_(goal.reach.distance),
        slope_(2 * critical_ / distance_),
        point_(start()),
        objective_(problem.structure),
        is_hasty_(problem.structure.constraints.empty()) {}

  const Point& point() const { return point_; }

  // Whether a point shows that the end of the range is within the interval.
  bool admits_end(const Point& point) const {
    return rise_at(point) < critical_ &&
           distance_of(point) > std::min(room_ - kNearEnd, kAsGoodAsInfinite);
  }

  // Prepares to run again from the last point, after a small change in the likelihood.
  void resume() {
    point_ = point_at(problem_, point_.parameters, Curvature::none);
    if (last_.distance > kOnBound) {
      distance_ = last_.distance;
      slope_ = last_.slope;
    }
    inside_ = 0;
    outside_ = longest_step_ = kInfinity;
    foothold_.resize(0);
    last_ = {kNotANumber, 0, 0};
    next_to_turn_ = 0;
  }

  // Whether the limit just `found` rests on a minimum. If not, the search must be resumed.
  bool confirm(const double found) {
    if (!std::exchange(is_unconfirmed_, false) || found == end_) return true;
    is_hasty_ = false;
    const double before = objective_.value(point_);
    point_ = minimise(problem_, objective_, std::move(point_), kDevianceTolerance);
    return point_.converged && before - objective_.value(point_) < kConfirmedGain;
  }

  double run() {
    for (; round_ < kMaxRounds; ++round_) {
      const Probe probe = probe_profile(round_);
      const bool is_inside = probe.rise < critical_;
      if (admits_end(point_)) return end_;
      if (!is_inside && !point_.converged) {
        point_ = start();
        // A rival's start can lie far outside the interval, where no shorter pull helps.
        if (++restarts_ > kMostRestarts && !(rise_at(point_) < critical_)) break;
        distance_ = (inside_ + distance_) / 2;
        continue;
      }
      const Probe last = std::exchange(last_, probe);
      if (is_inside && is_cornered(last, probe)) return beyond_corner(probe);
      if (is_inside && has_stalled(last, probe)) {
        inside_ = std::max(inside_, probe.distance);
        if (turn_a_path(probe)) continue;
        if (is_at_wall(last, probe)) return estimate_ + sign_ * std::max(probe.distance, 0.0);
      }
      const double shortfall = std::sqrt(critical_) - std::sqrt(probe.rise);
      const double next = probe.distance + shortfall * 2 * std::sqrt(probe.rise) / probe.slope;
      if (!is_inside && next <= inside_ && step_back(probe)) continue;
      if (is_inside && probe.distance > inside_) foothold_ = point_.parameters;
      if (is_inside) inside_ = std::max(inside_, probe.distance);
      if (!is_inside) outside_ = std::min(outside_, probe.distance);
      if (outside_ - inside_ < kNarrowestBracket) return estimate_ + sign_ * outside_;
      if (point_.converged && std::abs(shortfall) < kCloseRoot &&
          std::abs(next - probe.distance) < kCloseShare * probe.distance) {
        return next < room_ ? estimate_ + sign_ * next : end_;
      }
      if (probe.distance < kOnBound) {
        if (distance_ > kStuckDistance) lift_off_zero();
        distance_ = std::max(distance_, kStuckDistance);
      }
      aim_at(next, probe);
    }
    return kNotANumber;
  }

 private:
  // A point on the profile.
  struct Probe {
    double distance, rise, slope;
  };

  // From exactly zero, a path that may not be negative would show neither a slope nor a saddle.
  Point start() const {
    Point point = summit_.optimum;
    if (summit_.wants_surrogate || summit_.anchor != point.parameters) {
      point = point_at(problem_, summit_.anchor, Curvature::none);
      point.fit.curvature = summit_.optimum.fit.curvature;
    }
    return point;
  }

  double rise_at(const Point& point) const {
    return point.fit.deviance - summit_.optimum.fit.deviance;
  }
  double distance_of(const Point& point) const {
    return sign_ * (quantity_.value(point.parameters) - estimate_);
  }

  // The minimum of the deviance plus a pull on the quantity lies exactly on the profile, at
  // whatever value the quantity then has, and the pull's slope there is the profile's.
  Probe probe_profile(const int round) {
    distance_ = std::min(distance_, room_);
    const double stiffness = kFirstStiffness * std::pow(kStiffening, round) *
                             std::max(critical_ / distance_, slope_ / 2) / distance_;
    const double aim = distance_ + slope_ / (2 * stiffness);
    descend({&quantity_, estimate_ + sign_ * aim, stiffness});
    point_ = hold_constraints(problem_, objective_, std::move(point_), kLeapTolerance);
    const double reached = distance_of(point_);
    return {reached, std::max(rise_at(point_), 1e-12),
            std::max(2 * stiffness * (aim - reached), 1e-12)};
  }

  void descend(const Pull& pull) {
    objective_.pull(pull);
    is_unconfirmed_ = false;
    const bool is_short = std::abs(distance_ - distance_of(point_)) < kShortStep * distance_;
    if (is_costly(problem_, point_)) {
      if (curvature_.size() == 0) curvature_ = summit_.curvature;
      point_ = leap(problem_, objective_, std::move(point_), curvature_, kLeapTolerance, false);
      if (point_.converged) return;
    } else if (const std::optional<Factor>& guide = summit_.guide) {
      Glide glide(problem_, objective_, *guide);
      glide.allow_for(pull, point_);
      point_ = glide.run(std::move(point_), kDevianceTolerance, kGlidingSteps);
      is_unconfirmed_ = !point_.converged && glide.is_level() && is_hasty_ && is_short;
      if (is_unconfirmed_) point_.converged = true;
      if (point_.converged) return;
    }
    point_ = minimise(problem_, objective_, std::move(point_), kDevianceTolerance);
  }

  // A long pull can throw the search into another valley, which it then never leaves. That shows as
  // a point outside the interval whose slope does not lead back into it. So the search forgets what
  // it took to be outside, and goes on in shorter steps from its last point inside.
  bool step_back(const Probe& outside) {
    if (slips_++ >= kMostSlips) return false;
    point_ = foothold_.size() > 0 ? point_at(problem_, foothold_, Curvature::none) : start();
    outside_ = kInfinity;
    longest_step_ = std::max(std::min(outside.distance - inside_, longest_step_) / 2, kOnBound);
    distance_ = inside_ + longest_step_;
    slope_ = 2 * critical_ / distance_;
    last_ = {kNotANumber, 0, 0};
    return true;
  }

  // Free covariances can take a family's matrix to the edge of being singular, which no step
  // passes.
  bool is_cornered(const Probe& last, const Probe& probe) {
    const bool is_stuck = !point_.converged && std::abs(probe.distance - last.distance) < kUnmoved;
    cornered_ = is_stuck ? cornered_ + 1 : 0;
    return cornered_ == kMostCornered;
  }

  // The profile steepens towards such an edge, so a parabola gives a limit that is on the safe
  // side.
  double beyond_corner(const Probe& probe) const {
    if (probe.rise < kNearlyThere * critical_) return kNotANumber;
    return estimate_ + sign_ * std::min(probe.distance * std::sqrt(critical_ / probe.rise), room_);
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
    const Vector& optimum = summit_.optimum.parameters;
    const auto before = std::make_tuple(point_, distance_, slope_);
    for (Index& i = next_to_turn_; i < optimum.size(); ++i) {
      Vector turned = optimum;
      turned[i] = -turned[i];
      turned = bounds.from_roots(bounds.to_roots(turned));
      if (!(sign_ * (quantity_.value(turned) - estimate_) > stall.distance + kNudge)) continue;
      point_ = sketch_at(problem_, std::move(turned));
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
  // does with its scale. If the variance that is scaled is zero too, both must be lifted.
  void lift_off_zero() {
    const Bounds& bounds = problem_.structure.bounds;
    const auto starts_from = [&](const Vector& parameters) {
      Vector lifted = bounds.from_roots(bounds.to_roots(parameters));
      if (!(sign_ * (quantity_.value(lifted) - estimate_) > kOnBound)) return false;
      point_ = point_at(problem_, std::move(lifted), Curvature::observed);
      return true;
    };
    Vector all = point_.parameters;
    for (const int i : quantity_.inputs()) {
      if (std::abs(all[i]) < kNudge) all[i] = kLift;
      if (std::abs(point_.parameters[i]) > kOnBound) continue;
      Vector one = point_.parameters;
      one[i] = kLift;
      if (starts_from(one)) return;
    }
    if (starts_from(all)) return;
    // What they scale may have to change its sign as well.
    for (const int i : quantity_.inputs()) {
      Vector turned = all;
      turned[i] = std::copysign(kNudge, -all[i]);
      if (starts_from(turned)) return;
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
    if (distance_ > inside_ + longest_step_ && probe.rise < critical_) {
      slope_ *= (inside_ + longest_step_) / distance_;
      distance_ = inside_ + longest_step_;
      longest_step_ *= kStepGrowth;
    }
    // With the end in reach, a firm pull lands on it.
    if (distance_ >= room_) slope_ = std::max(slope_, 2 * critical_ / room_);
  }

  const Summit& summit_;
  const Problem& problem_;
  const Formula& quantity_;
  const double critical_, estimate_, end_, sign_, room_;
  // Distances from the estimate: the bracket, and the next to try with the slope expected there.
  double inside_ = 0, outside_ = kInfinity, distance_, slope_;
  Point point_;
  Objective objective_;
  bool is_hasty_, is_unconfirmed_ = false;
  Matrix curvature_;
  Probe last_{kNotANumber, 0, 0};
  Index next_to_turn_ = 0;
  // The parameters at `inside_`, and how far beyond that the next point may lie.
  Vector foothold_;
  double longest_step_ = kInfinity;
  int round_ = 0, slips_ = 0, restarts_ = 0, cornered_ = 0;
};

// Finds the limit of a Quadratic, moves that to the likelihood's value and slope there, and
// repeats. The limit is stationary in the parameters, so its error is the square of the last move
// times the relative error of the curvature. Two evaluations of the likelihood mostly suffice.
std::optional<Limit> find_by_surrogate(const Summit& summit, const Problem& problem,
                                       const Goal& goal) {
  Point centre = summit.optimum;
  centre.fit.curvature = summit.curvature;
  Quadratic quadratic(std::move(centre));
  const Problem cheap = problem.with(quadratic);
  LimitSearch search(summit, cheap, goal);
  double last_move = 0;
  for (int corrections = 0; corrections <= kMostCorrections; ++corrections) {
    const double found = search.run();
    if (std::isnan(found)) break;
    const Point& point = search.point();
    const double move = quadratic.distance_to(point.moments);
    // Successive moves shrink by about half the curvature's error.
    const double error = move * move * std::clamp(3 * move / (last_move + kOnBound), 0.1, 1.0);
    if (corrections > 0 && error < kSurrogateTolerance) {
      if (search.confirm(found)) return Limit{found, point.parameters};
      search.resume();
      continue;
    }
    const Point exact = point_at(problem, point.parameters, Curvature::none);
    if (search.admits_end(exact)) return Limit{goal.end, point.parameters};
    if (!(std::abs(exact.fit.deviance - point.fit.deviance) < kWorstMiss * goal.reach.critical)) {
      break;
    }
    quadratic.move_to(exact, corrections == 0);
    last_move = move;
    search.resume();
  }
  return std::nullopt;
}

}  // namespace

Limit find_limit(const Summit& summit, const Problem& problem, const Goal& goal) {
  if (std::abs(goal.end - goal.estimate) < kOnBound) return {goal.end, summit.optimum.parameters};
  if (summit.wants_surrogate) {
    if (std::optional<Limit> limit = find_by_surrogate(summit, problem, goal)) return *limit;
  }
  LimitSearch search(summit, problem, goal);
  double found = search.run();
  if (!search.confirm(found)) {
    search.resume();
    found = search.run();
  }
  return {found, search.point().parameters};
}

}  // namespace heritwin::sem
