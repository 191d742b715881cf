#include "scan/zygosity.h"

#include <algorithm>
#include <cmath>

namespace heritwin::scan {
namespace {

// Scores below this, in units of the statistic's SD, are many enough to sum to a normal variable.
constexpr double kLargeScore = 0.15;

double normal_tail(const double z) { return std::erfc(z / std::sqrt(2.0)) / 2; }

// The variance of a sum over `chosen` of `size` centred scores, per unit of their sum of squares.
double sampling_variance(const double chosen, const double size) {
  return size < 2 ? 0 : chosen * (size - chosen) / (size * (size - 1));
}

// A cumulant generating function and its first two derivatives.
struct Cumulants {
  double value, slope, curvature;
};

// Barndorff-Nielsen's saddlepoint approximation of the chance of `z` or more.
template <typename Generator>
double saddlepoint_tail(const Generator& cumulants, const double z) {
  double low = 0;
  double high = kInfinity;
  double t = z;
  Cumulants at = cumulants(t);
  for (int iteration = 0; iteration < 100 && std::abs(at.slope - z) > 1e-6; ++iteration) {
    (at.slope < z ? low : high) = t;
    const double newton = std::min(t + (z - at.slope) / at.curvature, 2 * t);
    t = newton > low && newton < high ? newton : (low + high) / 2;
    at = cumulants(t);
  }
  const double w = std::sqrt(2 * (t * z - at.value));
  const double p = normal_tail(w + std::log(t * std::sqrt(at.curvature) / w) / w);
  // Chernoff's bound holds even at the end of the statistic's range, where the rest does not.
  return std::fmin(p, std::exp(-w * w / 2));
}

}  // namespace

ZygosityScores::ZygosityScores(const Job& job, const Progress& progress)
    : test_(job.zygosity),
      likelihood_(test_.sample, !job.se.empty(), {}, progress),
      fit_(likelihood_),
      point_(likelihood_.components()),
      place_(test_.sample.families->size(), -1) {
  for (std::size_t i = 0; i < test_.strata.families.size(); ++i) {
    place_[test_.strata.families[i]] = static_cast<int>(i);
  }
}

// Any fit that ignores zygosity makes a valid test, so this one need not be the best.
void ZygosityScores::fit_without_genes(const Trait& trait) {
  const Likelihood::Spread spread = likelihood_.load(trait.y, trait.se);
  const auto people = static_cast<double>(likelihood_.summary().cells());
  likelihood_.divide_trait(std::sqrt(spread.residual / people));
  const Vector start = Vector::Unit(point_.variances.size(), point_.variances.size() - 1);
  point_.variances = start;
  const Components free = first_identified(likelihood_, test_.free);
  if (free == 0 || !fit_.minimise(point_, free)) point_.variances = start;
  likelihood_.evaluate(point_);
}

const Vector& ZygosityScores::find(const Trait& trait) {
  fit_without_genes(trait);
  // The deviance falls along T, less what each twin has alone, where twins are alike.
  Vector direction = -Vector::Unit(point_.variances.size(), 0);
  direction[test_.own] = 1;
  const Vector& slopes = likelihood_.family_slopes(direction);
  const std::vector<int>& slots = likelihood_.summary().slots();
  scores_.setZero(static_cast<Index>(test_.strata.families.size()));
  for (Index slot = 0; slot < slopes.size(); ++slot) {
    if (place_[slots[slot]] >= 0) scores_[place_[slots[slot]]] = slopes[slot];
  }
  standardise();
  return scores_;
}

// A family that lacks a twin's value has a score of exactly zero, and keeps it. Gaps that follow
// zygosity then cannot pass for genes.
void ZygosityScores::standardise() {
  informs_.resize(scores_.size());
  double variance = 0;
  Index first = 0;
  for (const int size : test_.strata.sizes) {
    double informing = 0;
    double mz = 0;
    for (Index i = first; i < first + size; ++i) {
      informs_[i] = scores_[i] != 0;
      informing += informs_[i] ? 1 : 0;
      mz += test_.strata.is_mz[i] ? 1 : 0;
    }
    const double mean = scores_.segment(first, size).sum() / std::max(informing, 1.0);
    for (Index i = first; i < first + size; ++i) scores_[i] -= informs_[i] ? mean : 0;
    variance += sampling_variance(mz, size) * scores_.segment(first, size).squaredNorm();
    first += size;
  }
  if (variance > 1e-20 && std::isfinite(variance)) {
    scores_ /= std::sqrt(variance);
  } else {
    scores_.setZero();
  }
}

// Each family is taken to be MZ independently, at its stratum's rate, and the variance is then
// matched to that of the permutations. A skewed trait has a few large scores that shape the tail.
double ZygosityScores::p_value() {
  double statistic = 0;
  double permuted_variance = 0;
  double variance = 0;
  terms_.clear();
  Index first = 0;
  for (const int size : test_.strata.sizes) {
    double informing = 0;
    double mz = 0;
    for (Index i = first; i < first + size; ++i) {
      informing += informs_[i] ? 1 : 0;
      mz += informs_[i] && test_.strata.is_mz[i] ? 1 : 0;
      statistic += test_.strata.is_mz[i] ? scores_[i] : 0;
    }
    if (mz > 0 && mz < informing) {
      const double squares = scores_.segment(first, size).squaredNorm();
      permuted_variance += sampling_variance(mz, informing) * squares;
      variance += mz / informing * (1 - mz / informing) * squares;
      for (Index i = first; i < first + size; ++i) {
        if (std::abs(scores_[i]) > kLargeScore) terms_.push_back({scores_[i], mz / informing});
      }
    }
    first += size;
  }
  if (!(variance > 0)) return 1;
  const double z = statistic / std::sqrt(permuted_variance);
  if (z < 0.5) return normal_tail(z);

  double rest = 1;
  for (auto& [score, chance] : terms_) {
    score /= std::sqrt(variance);
    rest -= chance * (1 - chance) * score * score;
  }
  rest = std::max(rest, 1e-3);
  const auto cumulants = [&](const double t) {
    Cumulants sum{rest * t * t / 2, rest * t, rest};
    for (const auto& [score, chance] : terms_) {
      const double weight = chance * std::exp(std::min(t * score, 700.0));
      const double tilted = weight / (1 - chance + weight);
      sum.value += std::log(1 - chance + weight) - t * chance * score;
      sum.slope += (tilted - chance) * score;
      sum.curvature += tilted * (1 - tilted) * score * score;
    }
    return sum;
  };
  return saddlepoint_tail(cumulants, z);
}

}  // namespace heritwin::scan
