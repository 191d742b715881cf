#include "sem/propagation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/normal.h"

namespace heritwin::sem {
namespace {

constexpr int kMostSweeps = 200;
// The largest relative change of a variable's mean or variance in a sweep that ends the tuning.
constexpr double kSettled = 1e-9;
constexpr double kLeastProbability = 1e-280;

}  // namespace

Propagation::Tilted Propagation::tilt(const Index i, const double lower, const double upper) const {
  const double own = 1 / covariance_(i, i);
  const double variance = 1 / (own - precision_[i]);
  const double mean = variance * (own * mean_[i] - shift_[i]);
  const double sd = std::sqrt(variance);
  const double from = (lower - mean) / sd;
  const double to = (upper - mean) / sd;
  const double probability = normal::interval(from, to);
  const double at_from = std::isinf(from) ? 0 : normal::density(from) / probability;
  const double at_to = std::isinf(to) ? 0 : normal::density(to) / probability;
  const double move = at_from - at_to;
  const double kept =
      1 + normal::times_finite(at_from, from) - normal::times_finite(at_to, to) - move * move;
  return {mean,       variance,         probability,    -at_from / sd,
          at_to / sd, mean + sd * move, variance * kept};
}

// Keeps only the lower triangle of the covariance. Returns the relative change.
double Propagation::tune_site(const Index i, const Tilted& tilted) {
  const Index size = mean_.size();
  const double variance = covariance_(i, i);
  const double kept = tilted.cut_variance / variance;
  const double move = tilted.cut_mean - mean_[i];
  precision_[i] = 1 / tilted.cut_variance - 1 / tilted.variance;
  shift_[i] = tilted.cut_mean / tilted.cut_variance - tilted.mean / tilted.variance;
  kept_ *= kept;
  if (kept_ < 1e-100) log_shrinkage_ -= std::log(std::exchange(kept_, 1));
  // The others follow this variable by their regressions on it.
  for (Index j = 0; j < size; ++j) column_[j] = covariance_(std::max(i, j), std::min(i, j));
  mean_ += move / variance * column_;
  const double loss = (1 - kept) / variance;
  for (Index j = 0; j < size; ++j) {
    covariance_.col(j).tail(size - j) -= loss * column_[j] * column_.tail(size - j);
  }
  return std::max(std::abs(1 - kept), std::abs(move) / std::sqrt(variance));
}

bool Propagation::tune_sites(const Vector& lower, const Vector& upper) {
  const Index size = covariance_.rows();
  for (Vector* const zeroed : {&precision_, &shift_, &mean_, &column_}) zeroed->setZero(size);
  log_shrinkage_ = 0;
  kept_ = 1;
  double change = kInfinity;
  for (int sweep = 0; sweep < kMostSweeps && change > kSettled; ++sweep) {
    change = 0;
    for (Index i = 0; i < size; ++i) {
      const Tilted tilted = tilt(i, lower[i], upper[i]);
      if (!(tilted.probability > kLeastProbability && tilted.cut_variance > 0)) return false;
      change = std::max(change, tune_site(i, tilted));
    }
  }
  log_shrinkage_ -= std::log(kept_);
  covariance_.triangularView<Eigen::StrictlyUpper>() = covariance_.transpose();
  return true;
}

Margin Propagation::margin(const Index i, const double lower, const double upper) const {
  const Tilted tilted = tilt(i, lower, upper);
  const double sd = std::sqrt(covariance_(i, i));
  const double centre = (tilted.mean - mean_[i]) / sd;
  const double variance = tilted.variance / covariance_(i, i);
  Margin result{};
  result.precision = 1 - 1 / variance;
  result.shift = -centre / variance;
  result.lower = (lower - mean_[i]) / sd;
  result.upper = (upper - mean_[i]) / sd;
  result.by_lower = tilted.by_lower * sd;
  result.by_upper = tilted.by_upper * sd;
  result.log_ratio = std::log(tilted.probability * std::sqrt(variance)) - result.shift * centre / 2;
  // Integration by parts gives each moment from the two before it.
  const double below = normal::times_finite(result.by_lower, result.lower * result.lower);
  const double above = normal::times_finite(result.by_upper, result.upper * result.upper);
  const double cubes =
      normal::times_finite(below, result.lower) + normal::times_finite(above, result.upper);
  result.skewness = centre - variance * (below + above);
  result.kurtosis = centre * result.skewness + variance * (3 - cubes) - 3;
  return result;
}

// Uncorrected, the deviance is stationary in the sites. As for exact values, its slopes by the
// covariance matrix are then P - u u', here with P = T A, where T holds the sites' precisions and A
// is I - S T for the covariance S given them. A change dV moves S by A dV A' and the mean by A dV
// u.
void Propagation::find_slopes(BoxSlopes& slopes) {
  const Index size = mean_.size();
  slopes.resize(size);
  column_ = shift_ - precision_.cwiseProduct(mean_);
  slopes.deviance = log_shrinkage_ - 2 * correction_.gain;
  for (Index i = 0; i < size; ++i) {
    const Margin& own = margins_[i];
    slopes.deviance += column_[i] * mean_[i] - 2 * own.log_ratio;
    slopes.lower[i] = -2 * scale_[i] * (own.by_lower + correction_.by_lower[i]);
    slopes.upper[i] = -2 * scale_[i] * (own.by_upper + correction_.by_upper[i]);
  }
  passage_ = -covariance_ * precision_.asDiagonal();
  passage_.diagonal().array() += 1;
  slopes.covariance = precision_.asDiagonal() * passage_;
  passage_ = scale_.asDiagonal() * passage_;
  scratch_.noalias() = correction_.by_covariance * passage_;
  slopes.covariance.noalias() -= 2 * passage_.transpose() * scratch_;
  for (Index j = 0; j < size; ++j) {
    const double along = passage_.col(j).dot(correction_.by_mean) + column_[j] / 2;
    slopes.covariance.col(j) -= along * column_;
    slopes.covariance.row(j) -= along * column_.transpose();
  }
}

bool Propagation::integrate(const Matrix& covariance, const Vector& lower, const Vector& upper,
                            BoxSlopes& slopes) {
  covariance_ = covariance;
  if (!tune_sites(lower, upper)) return false;
  margins_.clear();
  for (Index i = 0; i < mean_.size(); ++i) margins_.push_back(margin(i, lower[i], upper[i]));
  scale_ = covariance_.diagonal().cwiseSqrt().cwiseInverse();
  correlation_ = scale_.asDiagonal() * covariance_ * scale_.asDiagonal();
  if (!correction_.evaluate(margins_, correlation_)) return false;
  find_slopes(slopes);
  return std::isfinite(slopes.deviance);
}

}  // namespace heritwin::sem
