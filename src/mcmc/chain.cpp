#include "mcmc/chain.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace heritwin::mcmc {
namespace {

// Longer steps do well near the centre, but diverge in tails that warm-up has not met.
constexpr double kLongestStep = 0.6;

// On a sphere, a trajectory turns back after a time of pi. Where some 2^k steps take about that
// long, the next doubling is often made and then thrown away, which halves the effective draws. A
// shorter step costs hardly more gradients, and uses them all.
double clear_of_turn(const double step_size) {
  constexpr double kNeverTurns = 2.8;
  constexpr double kAlwaysTurns = 4;
  double time = step_size;
  while (time > 0 && time < kNeverTurns) time *= 2;
  return time > 0 && time < kAlwaysTurns ? step_size * kNeverTurns / time : step_size;
}

// Dual averaging of the log step size toward a target acceptance rate. The metric starts close to
// right, so the search is centred on the present step and is gentler than Stan's.
class StepSize {
 public:
  StepSize(const double initial, const double target)
      : target_(target), centre_(std::log(initial)), current_(centre_), average_(centre_) {}

  void update(const double acceptance) {
    ++count_;
    shortfall_ += (target_ - acceptance - shortfall_) / (count_ + 10);
    current_ = std::min(centre_ - std::sqrt(count_) * shortfall_ / 0.15, std::log(kLongestStep));
    average_ += (current_ - average_) * std::pow(count_, -0.75);
  }
  double current() const { return std::exp(current_); }
  double settled() const { return std::exp(average_); }

 private:
  double target_;
  double centre_;
  double current_;
  double average_;
  double shortfall_ = 0;
  double count_ = 0;
};

// NUTS runs in sphere coordinates: position = origin + metric * sphere.
class Chain {
 public:
  Chain(const Target& target, const Settings& settings, Random& random, Progress& progress)
      : target_(target),
        settings_(settings),
        progress_(progress),
        nuts_([this](const Vector& x, Vector& gradient) { return evaluate(x, gradient); },
              settings.max_depth, random) {}

  void restart(const Vector& origin, Metric metric) {
    metric_ = std::move(metric);
    origin_ = position_ = gradient_ = origin;
    point_.position = point_.gradient = Vector::Zero(origin.size());
    point_.log_density = evaluate(point_.position, point_.gradient);
    if (!std::isfinite(point_.log_density) || !point_.gradient.allFinite()) {
      throw std::domain_error("The posterior is zero at a chain's starting values. Change `init`.");
    }
  }

  void warm_up() {
    step_size_ = 0.7 * std::pow(static_cast<double>(origin_.size()), -0.25);
    const int total = settings_.warmup;
    if (total < 60) {
      adapt(total, false);
      return;
    }
    const int settle = total / 15;
    const int first_window = total / 5;
    const int finish = std::min(total / 4, 150);
    adapt(settle, false);
    adapt(first_window, true);
    adapt(total - settle - first_window - finish, true);
    adapt(finish, false);
  }

  void sample(const DrawWriter& write) {
    step_size_ = clear_of_turn(step_size_);
    for (int index = 0; index < settings_.draws; ++index) {
      Transition kept;
      for (int skipped = 0; skipped < settings_.thin; ++skipped) {
        const Transition before = std::exchange(kept, advance(step_size_));
        kept.divergent = kept.divergent || before.divergent;
        kept.depth = std::max(kept.depth, before.depth);
      }
      write(index, {locate(point_.position), point_.log_density, step_size_, kept});
    }
  }

 private:
  const Vector& locate(const Vector& sphere) {
    metric_.to_position(sphere, position_);
    return position_ += origin_;
  }

  double evaluate(const Vector& sphere, Vector& sphere_gradient) {
    progress_.advance(0);
    const double log_density = target_(locate(sphere), gradient_);
    metric_.to_sphere_gradient(gradient_, sphere_gradient);
    return log_density;
  }

  Transition advance(const double step_size) {
    progress_.advance();
    return nuts_.advance(point_, step_size);
  }

  void adapt(const int iterations, const bool learn_metric) {
    StepSize step_size(step_size_, settings_.target_acceptance);
    MetricEstimator estimator(metric_.dense.rows(), origin_.size());
    for (int i = 0; i < iterations; ++i) {
      step_size.update(advance(step_size.current()).acceptance);
      if (learn_metric) estimator.add(point_.position, point_.gradient);
    }
    step_size_ = step_size.settled();
    if (learn_metric) restart(Vector(locate(point_.position)), estimator.refine(metric_));
  }

  const Target& target_;
  const Settings& settings_;
  Progress& progress_;
  Nuts nuts_;
  Metric metric_;
  Vector origin_;
  Vector position_;
  Vector gradient_;
  Point point_;
  double step_size_ = 0;
};

}  // namespace

void run_chain(const Target& target, const Vector& start, const Metric& metric,
               const Settings& settings, Random& random, Progress& progress,
               const DrawWriter& write) {
  Chain chain(target, settings, random, progress);
  chain.restart(start, metric);
  chain.warm_up();
  chain.sample(write);
}

}  // namespace heritwin::mcmc
