#include "hlm/density.h"

#include <algorithm>

namespace heritwin::hlm {

double exponential(const double x) { return std::exp(x); }

// Far to the left, by the asymptotic series of Mills's ratio.
double log_normal_cdf(const double z) {
  if (z > -30) return std::log(normal_cdf(z));
  const double w = 1 / (z * z);
  const double ratio = -(1 - w * (1 - 3 * w * (1 - 5 * w * (1 - 7 * w * (1 - 9 * w))))) / z;
  return std::log(ratio) - z * z / 2 - kLogRootTwoPi;
}

Density::Density(const Response& response) : response_(response) {
  for (int c = 0; c < response.cells(); ++c) {
    if (std::isfinite(response.lower[c]) || std::isfinite(response.upper[c]) ||
        std::isfinite(response.floor[c]) || std::isfinite(response.ceiling[c])) {
      bounded_.push_back(c);
    }
  }
}

Vector Density::cell_sums(const Vector& per_trial) const {
  Vector sums(response_.cells());
  for (Index c = 0; c < sums.size(); ++c) sums[c] = response_.of_cell(per_trial, c).sum();
  return sums;
}

// That all of the cell's trials fall between two bounds.
Terms Density::log_mass(const Index c, const double lower, const double upper, const Linked& at) {
  const Terms below = std::isfinite(lower) ? cdf(c, lower, at) : Terms{};
  Terms terms = std::isfinite(upper) ? cdf(c, upper, at) : Terms{1};
  const double mass = terms.value - below.value;
  // Below this the mass is rounding error, which must not pass for a density.
  if (!(mass > 1e-11 * terms.value)) return {std::numeric_limits<double>::quiet_NaN()};
  terms.value = count(c) * std::log(mass);
  for (int p = 0; p < kMaxPredictors; ++p) {
    terms.slope[p] = (terms.slope[p] - below.slope[p]) * count(c) / mass;
  }
  return terms;
}

void Density::evaluate(CellTerms& cells) {
  unbounded(cells);
  for (const int c : bounded_) {
    const Linked at = cells.at(c);
    const double lower = response_.lower[c];
    const double upper = response_.upper[c];
    if (std::isfinite(response_.floor[c]) || std::isfinite(response_.ceiling[c])) {
      cells.set(c, log_mass(c, std::max(lower, response_.floor[c]),
                            std::min(upper, response_.ceiling[c]), at));
    }
    if (!std::isfinite(lower) && !std::isfinite(upper)) continue;
    const Terms window = log_mass(c, lower, upper, at);
    // The incomplete beta and gamma functions have few digits so far out.
    const bool too_far = window.value < -25 * count(c);
    cells.value[c] -= too_far ? std::numeric_limits<double>::infinity() : window.value;
    for (std::size_t p = 0; p < cells.slope.size(); ++p) cells.slope[p][c] -= window.slope[p];
  }
}

KernelDensity::KernelDensity(const Response& response, const KernelTable::Density kernel)
    : Density(response), kernel_(kernel), count_(to_lanes(response.count)) {}

// A lane that runs out of trials repeats its last, which the kernel then gives no weight.
void KernelDensity::set_trials(const Vector& values) {
  trial_start_.assign(1, 0);
  for (Index first = 0; first < response_.cells(); first += kLanes) {
    const Index cells = std::min<Index>(kLanes, response_.cells() - first);
    const auto most = static_cast<int>(response_.count.segment(first, cells).maxCoeff());
    for (Index t = 0; t < most; ++t) {
      for (Index lane = 0; lane < kLanes; ++lane) {
        const auto own = response_.of_cell(values, first + std::min(lane, cells - 1));
        trials_.push_back(own[std::min(t, own.size() - 1)]);
      }
    }
    trial_start_.push_back(trial_start_.back() + most);
  }
}

void KernelDensity::unbounded(CellTerms& cells) {
  CellSlots slots{slots_for(response_.cells()),
                  {},
                  {},
                  cells.value.data(),
                  count_.data(),
                  {statistics_[0].data(), statistics_[1].data()},
                  trial_start_.data(),
                  trials_.data()};
  for (std::size_t p = 0; p < cells.eta.size(); ++p) {
    slots.eta[p] = cells.eta[p].data();
    slots.slope[p] = cells.slope[p].data();
  }
  kernel_(slots);
}

}  // namespace heritwin::hlm
