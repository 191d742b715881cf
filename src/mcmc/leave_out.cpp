#include "mcmc/leave_out.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "mcmc/mixing.h"
#include "mcmc/summaries.h"

namespace heritwin::mcmc {
namespace {

using Array = Eigen::ArrayXd;
constexpr double kNoTail = std::numeric_limits<double>::infinity();

// The shape of the generalised Pareto distribution that suits `x` best, given theta, which is minus
// its shape over its scale. That is the mean of log(1 - theta x), and logarithms are dear.
double shape_at(const double theta, const Array& x) {
  double total = 0;
  double product = 1;
  for (Index i = 0; i < x.size(); ++i) {
    product *= 1 - theta * x[i];
    if (product > 1e-50 && product < 1e50) continue;
    total += std::log(product);
    product = 1;
  }
  return (total + std::log(product)) / static_cast<double>(x.size());
}

// Zhang and Stephens's (2009) posterior mean of theta over a grid. `x` is in descending order.
double fit_theta(const Array& x) {
  const auto count = static_cast<double>(x.size());
  const double quartile = x[x.size() - std::lround(count / 4)];
  const double points = 30 + std::floor(std::sqrt(count));
  const Array ranks = Array::LinSpaced(static_cast<Index>(points), 0.5, points - 0.5);
  const Array grid = 1 / x[0] + (1 - (points / ranks).sqrt()) / (3 * quartile);
  const Array profile = grid.unaryExpr([&](const double theta) {
    const double shape = shape_at(theta, x);
    return count * (std::log(-theta / shape) - shape - 1);
  });
  const Array weights = (profile - profile.maxCoeff()).exp();
  return (grid * weights).sum() / weights.sum();
}

// Replaces the largest weights, which descend from 1, with the quantiles of a Pareto distribution
// above the `cutoff`. Returns its shape.
double smooth_tail(Array& tail, const double cutoff) {
  if (tail.size() < 5 || tail[0] == tail[tail.size() - 1]) return kNoTail;
  const Array excess = tail - cutoff;
  const double theta = fit_theta(excess);
  const double raw = shape_at(theta, excess);
  const auto count = static_cast<double>(tail.size());
  // A prior that is worth ten draws pulls the shape toward 0.5.
  const double shape = (count * raw + 5) / (count + 10);
  if (!std::isfinite(shape)) return kNoTail;
  for (Index i = 0; i < tail.size(); ++i) {
    const double beyond = (static_cast<double>(i) + 0.5) / count;
    const double quantile = -raw / theta * std::expm1(-shape * std::log(beyond)) / shape;
    tail[i] = std::min(cutoff + quantile, 1.0);
  }
  return shape;
}

}  // namespace

// A draw's weight is the inverse of its likelihood, scaled so that the largest is 1. Outside the
// tail, weight times likelihood is therefore the same in every draw.
Vector leave_out(const Vector& log_likelihood, const Index chains) {
  Vector measures = Vector::Constant(kLeaveOutMeasures, std::numeric_limits<double>::quiet_NaN());
  measures[3] = kNoTail;
  if (!std::isfinite(log_likelihood.sum())) return measures;
  const auto count = static_cast<double>(log_likelihood.size());
  const double least = log_likelihood.minCoeff();
  const double most = log_likelihood.maxCoeff();
  const Vector likelihood = (log_likelihood.array() - most).exp();
  const double size = size_for_mean(likelihood, chains);
  const double efficiency = size > 0 ? size / count : 1;

  const double length = std::ceil(std::min(0.2 * count, 3 * std::sqrt(count / efficiency)));
  std::vector<Index> positions(static_cast<std::size_t>(length) + 1);
  std::iota(positions.begin(), positions.end(), 0);
  const Array largest = least - order_statistics(log_likelihood, positions).array();
  const Array log_raw = largest.head(largest.size() - 1);
  const double cutoff = std::exp(largest[log_raw.size()]);
  Array tail = log_raw.exp();
  const double shape = smooth_tail(tail, cutoff);

  // Sums outside the tail are sums over all draws, with the tail held at the cutoff, less those.
  const bool can_divide = most - least < 600;
  const Array capped = can_divide ? Array((std::exp(least - most) / likelihood.array()).min(cutoff))
                                  : Array((least - log_likelihood.array()).exp().min(cutoff));
  const double total = capped.sum() - length * cutoff + tail.sum();
  const double squares = capped.square().sum() - length * cutoff * cutoff + tail.square().sum();

  // Each draw's share of the weighted likelihoods.
  const Array log_gain = shape == kNoTail ? Array(0 * log_raw) : Array(tail.log() - log_raw);
  const double peak = std::max(log_gain.maxCoeff(), 0.0);
  const double log_sum =
      peak + std::log((count - length) * std::exp(-peak) + (log_gain - peak).exp().sum());
  const double share = std::exp(-log_sum);
  const double relative_variance = (share - capped * (1 / total)).square().sum() -
                                   length * std::pow(share - cutoff / total, 2) +
                                   ((log_gain - log_sum).exp() - tail / total).square().sum();

  const double density = least + log_sum - std::log(total);
  measures << density, std::sqrt(std::log1p(std::max(relative_variance, 0.0) / efficiency)),
      most + std::log(likelihood.mean()) - density, shape, efficiency * total * total / squares,
      efficiency;
  return measures;
}

}  // namespace heritwin::mcmc
