#include "sem/pair_correction.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/normal.h"

namespace heritwin::sem {
namespace {

// A pair's gain goes with the cube of its correlation.
constexpr double kUncorrelated = 1e-4;
// The next term of the expansion, in triples, has the other sign and costs far more. Counting this
// share of the pairs' gain in its place halves the largest error in a heritability.
constexpr double kShare = 0.9;
constexpr std::size_t kWaitingPairs = 32;
constexpr int kMostSweeps = 200;
constexpr double kSettled = 1e-10;

}  // namespace

void PairCorrection::open_pair(const std::vector<Margin>& margins, const Matrix& correlation,
                               Pair& pair) {
  auto& [at, own, inverse, open, shift, centre, lower, upper, quadrature] = pair;
  Column precision;
  for (int a = 0; a < 2; ++a) {
    const Margin& margin = margins[at[a]];
    for (int b = 0; b < 2; ++b) own(a, b) = correlation(at[a], at[b]);
    precision[a] = margin.precision;
    shift[a] = margin.shift;
    lower[a] = margin.lower;
    upper[a] = margin.upper;
  }
  inverse = own.inverse();
  open = (inverse - Square(precision.asDiagonal())).inverse();
  centre = -open * shift;
  lower -= centre;
  upper -= centre;
  quadrature = Quadrature(open);
}

bool PairCorrection::add_pair(const std::vector<Margin>& margins, const Pair& pair) {
  const auto& [at, own, inverse, open, shift, centre, lower, upper, quadrature] = pair;
  if (!quadrature.integrate(lower.data(), upper.data(), pair_)) return false;
  const Column move = open * Column(pair_.lower + pair_.upper) / 2;
  const Column mean = centre + move;
  const Square excess = open - open * Square(pair_.covariance) * open - move * move.transpose() +
                        mean * mean.transpose() - own;

  gain += kShare *
          (std::log(open.determinant() / own.determinant()) - shift.dot(centre) - pair_.deviance) /
          2;
  const Column own_by_mean = inverse * mean;
  const Square own_by_covariance = inverse * excess * inverse / 2;
  for (int a = 0; a < 2; ++a) {
    const Index i = at[a];
    gain -= kShare * margins[i].log_ratio;
    by_lower[i] -= kShare * (pair_.lower[a] / 2 + margins[i].by_lower);
    by_upper[i] -= kShare * (pair_.upper[a] / 2 + margins[i].by_upper);
    by_mean[i] += kShare * own_by_mean[a];
    by_linear_[i] -= kShare * mean[a];
    by_square_[i] -= kShare * excess(a, a);
    for (int b = 0; b < 2; ++b) by_covariance(i, at[b]) += kShare * own_by_covariance(a, b);
  }
  return true;
}

// The sites move so as to keep matching each variable's mean and variance. This solves the adjoint
// of that condition, by sweeps that converge as the sites' own do. A site's two coefficients move
// another variable's mean and variance by the correlation, and by twice its square.
void PairCorrection::add_response(const std::vector<Margin>& margins, const Matrix& correlation) {
  const Index size = correlation.rows();
  scratch_.noalias() = by_covariance * correlation;
  for (Index i = 0; i < size; ++i) {
    by_linear_[i] += correlation.col(i).dot(by_mean);
    by_square_[i] = by_square_[i] / 2 + correlation.col(i).dot(scratch_.col(i));
  }
  scratch_ = correlation;
  scratch_.diagonal().setZero();
  const auto linear = [&](const Index i) {
    return by_linear_[i] + scratch_.col(i).dot(pull_on_mean_);
  };
  const auto square = [&](const Index i) {
    return by_square_[i] + scratch_.col(i).cwiseAbs2().dot(pull_on_variance_);
  };
  double change = kInfinity;
  for (int sweep = 0; sweep < kMostSweeps && change > kSettled; ++sweep) {
    change = 0;
    for (Index i = 0; i < size; ++i) {
      const double own = square(i);
      const double on_mean = margins[i].skewness * own;
      const double on_variance = (margins[i].skewness * linear(i) + margins[i].kurtosis * own) / 2;
      change = std::max({change, std::abs(on_mean - pull_on_mean_[i]),
                         std::abs(on_variance - pull_on_variance_[i])});
      pull_on_mean_[i] = on_mean;
      pull_on_variance_[i] = on_variance;
    }
  }
  by_mean += pull_on_mean_;
  by_covariance.diagonal() += pull_on_variance_;
  for (Index i = 0; i < size; ++i) {
    const auto response = [&](const double slope, const double z) {
      return std::isinf(z) ? 0 : slope * (linear(i) * z + square(i) * (z * z - 1));
    };
    by_lower[i] += response(margins[i].by_lower, margins[i].lower);
    by_upper[i] += response(margins[i].by_upper, margins[i].upper);
  }
}

bool PairCorrection::evaluate(const std::vector<Margin>& margins, const Matrix& correlation) {
  const Index size = correlation.rows();
  gain = 0;
  for (Vector* const sum : {&by_lower, &by_upper, &by_mean, &by_linear_, &by_square_,
                            &pull_on_mean_, &pull_on_variance_}) {
    sum->setZero(size);
  }
  by_covariance.setZero(size, size);
  pairs_.resize(kWaitingPairs);
  std::size_t waiting = 0;
  const auto add_waiting = [&] {
    const auto end = pairs_.begin() + static_cast<std::ptrdiff_t>(std::exchange(waiting, 0));
    return std::all_of(pairs_.begin(), end,
                       [&](const Pair& pair) { return add_pair(margins, pair); });
  };
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < j; ++i) {
      if (std::abs(correlation(i, j)) < kUncorrelated) continue;
      Pair& pair = pairs_[waiting++];
      pair.at = {i, j};
      open_pair(margins, correlation, pair);
      pair.quadrature.foresee(pair.lower.data(), pair.upper.data(), pair_);
      if (waiting == kWaitingPairs && !add_waiting()) return false;
    }
  }
  if (!add_waiting()) return false;
  add_response(margins, correlation);
  return true;
}

}  // namespace heritwin::sem
