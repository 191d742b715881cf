#include "mcmc/mixing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unsupported/Eigen/FFT>
#include <utility>
#include <vector>

#include "mcmc/summaries.h"

namespace heritwin::mcmc {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

// The variation within and between chains.
class ChainMoments {
 public:
  ChainMoments(const Vector& x, const Index chains)
      : centred_(Eigen::Map<const Matrix>(x.data(), x.size() / chains, chains)) {
    Vector means(chains);
    for (Index c = 0; c < chains; ++c) {
      means[c] = centred_.col(c).mean();
      centred_.col(c).array() -= means[c];
    }
    const auto length = static_cast<double>(centred_.rows());
    const double between = (means.array() - means.mean()).square().sum() /
                           static_cast<double>(std::max<Index>(chains - 1, 1));
    const double variance = autocovariance(0);
    within_ = variance * length / (length - 1);
    total_ = variance + between;
  }

  double rhat() const { return std::sqrt(total_ / within_); }
  double autocorrelation(const Index lag) { return 1 - (within_ - autocovariance(lag)) / total_; }

 private:
  // Chains that mix need only a few lags. For the rest, a Fourier transform gives all at once.
  double autocovariance(const Index lag) {
    constexpr Index kDirectLags = 200;
    const auto count = static_cast<double>(centred_.size());
    if (lag > kDirectLags) {
      if (products_.empty()) transform();
      return products_[lag] / count;
    }
    const Index overlap = centred_.rows() - lag;
    double total = 0;
    for (Index c = 0; c < centred_.cols(); ++c) {
      total += centred_.col(c).head(overlap).dot(centred_.col(c).tail(overlap));
    }
    return total / count;
  }

  void transform() {
    Index size = 4;
    while (size < 2 * centred_.rows()) size *= 2;
    Eigen::FFT<double> fourier;
    std::vector<double> padded(size);
    std::vector<std::complex<double>> spectrum;
    std::vector<std::complex<double>> power(size);
    for (Index c = 0; c < centred_.cols(); ++c) {
      std::copy_n(centred_.col(c).data(), centred_.rows(), padded.begin());
      fourier.fwd(spectrum, padded);
      for (Index k = 0; k < size; ++k) power[k] += std::norm(spectrum[k]);
    }
    fourier.inv(products_, power);
  }

  Matrix centred_;
  double within_ = 0;
  double total_ = 0;
  std::vector<double> products_;
};

// Each value with its position.
using Ranked = std::vector<std::pair<double, int>>;
constexpr auto kByValue = [](const auto& a, const auto& b) { return a.first < b.first; };

// Ties take the score of their mean rank.
Vector normal_scores(const Ranked& sorted, const Vector& scores) {
  Vector z(sorted.size());
  for (Index first = 0, end = 0; first < z.size(); first = end) {
    while (end < z.size() && sorted[end].first == sorted[first].first) ++end;
    for (Index i = first; i < end; ++i) z[sorted[i].second] = scores[first + end - 1];
  }
  return z;
}

// Turns sorted values into their sorted distances from the `centre`.
void fold(Ranked& sorted, const double centre) {
  const auto above = std::lower_bound(sorted.begin(), sorted.end(), std::pair(centre, 0), kByValue);
  for (auto& entry : sorted) entry.first = std::abs(entry.first - centre);
  std::reverse(sorted.begin(), above);
  std::inplace_merge(sorted.begin(), above, sorted.end(), kByValue);
}

// Each chain's two halves, as chains of their own.
Vector halves(const Vector& x, const Index chains) {
  const Index length = x.size() / chains;
  const Index half = length / 2;
  Vector split(2 * half * chains);
  for (Index c = 0; c < chains; ++c) {
    split.segment(2 * c * half, half) = x.segment(c * length, half);
    split.segment((2 * c + 1) * half, half) = x.segment((c + 1) * length - half, half);
  }
  return split;
}

// Geyer's initial monotone sequence: the autocorrelations are summed in pairs for as long as those
// are positive, and no pair counts for more than the one before.
double effective_size(const Vector& x, const Index chains) {
  const Index length = x.size() / chains;
  if (length < 3 || x.minCoeff() == x.maxCoeff()) return kUndefined;
  ChainMoments moments(x, chains);
  double even = 1;
  double pair = even + moments.autocorrelation(1);
  double least = pair;
  double sum = 0;
  for (Index lag = 2; lag < length - 3 && pair > 0; lag += 2) {
    sum += least = std::min(least, pair);
    even = moments.autocorrelation(lag);
    pair = even + moments.autocorrelation(lag + 1);
  }
  const auto count = static_cast<double>(x.size());
  if (sum == 0) return count / 2;
  const double time = 2 * sum - 1 + (pair >= 0 ? even : std::max(even, 0.0));
  return count / std::max(time, 1 / std::log10(count));
}

}  // namespace

double size_for_mean(const Vector& x, const Index chains) {
  return effective_size(halves(x, chains), 2 * chains);
}

Vector mixing(const Vector& x, const Index chains, const Vector& scores) {
  Vector measures = Vector::Constant(kMixingMeasures, kUndefined);
  if (x.size() < 4 * chains || !x.allFinite() || x.minCoeff() == x.maxCoeff()) return measures;
  const Vector split = halves(x, chains);
  const Vector cuts = quantiles(x, Eigen::Vector3d(0.05, 0.5, 0.95));
  Ranked sorted(split.size());
  for (int i = 0; i < split.size(); ++i) sorted[i] = {split[i], i};
  std::sort(sorted.begin(), sorted.end(), kByValue);
  const Vector bulk = normal_scores(sorted, scores);
  fold(sorted, cuts[1]);
  const auto rhat = [chains](const Vector& z) { return ChainMoments(z, 2 * chains).rhat(); };
  const auto size_below = [&](const double cut) {
    return effective_size((split.array() <= cut).cast<double>(), 2 * chains);
  };
  const double lower = size_below(cuts[0]);
  const double upper = size_below(cuts[2]);
  measures << std::max(rhat(bulk), rhat(normal_scores(sorted, scores))),
      effective_size(bulk, 2 * chains), std::isnan(upper) ? upper : std::min(lower, upper);
  return measures;
}

}  // namespace heritwin::mcmc
