#include "mcmc/nuts.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::mcmc {
namespace {

constexpr double kDivergentEnergyError = 1000;

double log_sum_exp(const double a, const double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// Whether both ends of a stretch still move along its summed momentum, `part` + `rest`.
bool keeps_going(const Vector& first, const Vector& last, const Vector& part, const Vector& rest) {
  return first.dot(part + rest) > 0 && last.dot(part + rest) > 0;
}

}  // namespace

void Nuts::Span::reset(const Edge& edge, const double energy, const double start_energy) {
  first_momentum = last_momentum = momentum_sum = edge.momentum;
  log_weight = start_energy - energy;
  chosen = edge.point;
  chosen_energy = energy;
}

Nuts::Nuts(Target target, const int max_depth, Random& random)
    : target_(std::move(target)), random_(random), spans_(max_depth) {}

Transition Nuts::advance(Point& point, const double step_size) {
  front_.point = point;
  front_.momentum.resize(point.position.size());
  for (Index i = 0; i < front_.momentum.size(); ++i) front_.momentum[i] = random_.normal();
  back_ = front_;
  start_energy_ = front_.momentum.squaredNorm() / 2 - point.log_density;
  whole_.reset(front_, start_energy_, start_energy_);
  transition_ = {};

  bool forward = true;
  while (transition_.depth < static_cast<int>(spans_.size())) {
    if (random_.uniform() < 0.5) {
      forward = !forward;
      whole_.first_momentum.swap(whole_.last_momentum);
    }
    const int depth = transition_.depth;
    Span& extension = spans_[depth];
    if (!build(depth, forward ? step_size : -step_size, forward ? front_ : back_, extension)) break;
    ++transition_.depth;
    if (!join(whole_, extension, true)) break;
  }
  std::swap(point, whole_.chosen);
  transition_.energy = whole_.chosen_energy;
  transition_.acceptance /= transition_.leapfrogs;
  return transition_;
}

// Takes 2^depth steps from `edge`. Returns false if they diverge or turn back on themselves.
bool Nuts::build(const int depth, const double step, Edge& edge, Span& span) {
  if (depth == 0) return leapfrog(step, edge, span);
  Span& second = spans_[depth - 1];
  return build(depth - 1, step, edge, span) && build(depth - 1, step, edge, second) &&
         join(span, second, false);
}

// The usual kick of step / 2 and drift of step lose energy even on a standard normal target, so the
// step must shrink as coordinates are added. These follow that target exactly. The error is then
// only in what is not a sphere, and the map is still reversible and keeps volume.
bool Nuts::leapfrog(const double step, Edge& edge, Span& span) {
  Point& point = edge.point;
  const double kick = std::tan(step / 2);
  edge.momentum += kick * point.gradient;
  point.position += std::sin(step) * edge.momentum;
  point.log_density = target_(point.position, point.gradient);
  edge.momentum += kick * point.gradient;
  ++transition_.leapfrogs;

  const double energy = edge.momentum.squaredNorm() / 2 - point.log_density;
  if (!std::isfinite(energy) || energy - start_energy_ > kDivergentEnergyError) {
    transition_.divergent = true;
    return false;
  }
  span.reset(edge, energy, start_energy_);
  transition_.acceptance += std::exp(std::min(span.log_weight, 0.0));
  return true;
}

// Appends `extension` to `span`. The two checks across the seam catch turns that fall between the
// ends of the halves.
bool Nuts::join(Span& span, Span& extension, const bool favour_extension) {
  const double total = log_sum_exp(span.log_weight, extension.log_weight);
  const double rival = favour_extension ? span.log_weight : total;
  if (random_.uniform() < std::exp(extension.log_weight - rival)) {
    std::swap(span.chosen, extension.chosen);
    span.chosen_energy = extension.chosen_energy;
  }
  const bool going = keeps_going(span.first_momentum, extension.last_momentum, span.momentum_sum,
                                 extension.momentum_sum) &&
                     keeps_going(span.first_momentum, extension.first_momentum, span.momentum_sum,
                                 extension.first_momentum) &&
                     keeps_going(span.last_momentum, extension.last_momentum,
                                 extension.momentum_sum, span.last_momentum);
  span.log_weight = total;
  span.momentum_sum += extension.momentum_sum;
  span.last_momentum.swap(extension.last_momentum);
  return going;
}

}  // namespace heritwin::mcmc
