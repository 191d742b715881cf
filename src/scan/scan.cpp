#include "scan/scan.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <vector>

#include "scan/limits.h"
#include "scan/pair.h"
#include "scan/zygosity.h"

namespace heritwin::scan {
namespace {

// Fits each trait, alone or with a behaviour, and writes what the job asks for.
class Scanner {
 public:
  Scanner(const Job& job, Results& results, Progress& progress)
      : job_(job),
        out_(results),
        progress_(progress),
        columns_(job),
        single_(job, !job.se.empty(), progress),
        pair_(job.behaviour.empty() ? std::nullopt : std::make_optional<PairFit>(job, progress)),
        likelihood_(pair_ ? pair_->likelihood() : single_.likelihood()),
        estimate_(pair_ ? pair_->estimate() : single_.estimate()),
        share_limits_(likelihood_),
        tested_(pair_ ? PairFit::kGeneticCovariance : 0),
        gradient_(likelihood_.components()),
        by_family_(job.sample.families->size()) {
    if (!job.zygosity.strata.families.empty()) zygosity_.emplace(job, progress);
  }

  void scan(const Index row) {
    Trait trait = columns_.read(row);
    Status status = single_.fit(trait);
    if (status == Status::ok && pair_) status = pair_->fit(trait, single_);
    out_.fits(row, kStatus) = static_cast<int>(status);
    out_.fits(row, kValues) = static_cast<double>(single_.likelihood().summary().cells());
    out_.fits(row, kCoded) = trait.coded;
    out_.fits(row, kEndsInCode) = trait.ends_in_code ? 1 : 0;
    if (status != Status::ok) return;
    const Likelihood::Criterion fitted = likelihood_.criterion();
    out_.fits(row, kWeighted) = fitted.is_weighted ? 1 : 0;
    // These need the likelihood at the estimate, and leave it there.
    add_statistic(row);
    add_estimates(row);
    add_coefficients(row);
    const bool wants_p = out_.fits(row, kStatistic) > 0 && wants_stratified_p(trait);
    if (out_.influence.size() > 0) add_influence(row);
    if (job_.critical > 0 || job_.scores == Scores::tested)
      likelihood_.switch_to(fitted, estimate_.full);
    if (job_.critical > 0) add_limits(row);
    if (job_.scores == Scores::tested) add_scores(row);
    if (zygosity_) add_zygosity_test(row, trait, wants_p);
  }

 private:
  // The log-likelihood has no weights, so that all traits have the same kind.
  void add_estimates(const Index row) {
    likelihood_.switch_to({false, job_.is_restricted}, estimate_.full);
    const Point& full = estimate_.full;
    for (Index k = 0; k < gradient_.size(); ++k) {
      if (has(estimate_.free, k)) out_.moments(row, k) = full.variances[k] * estimate_.units[k];
    }
    out_.fits(row, kLogLik) = estimate_.log_jacobian - full.deviance / 2;
  }

  void add_statistic(const Index row) {
    const Point& full = estimate_.full;
    double statistic = estimate_.null.deviance - full.deviance;
    if (pair_) statistic = std::fmin(statistic, pair_->unbounded_ratio());
    statistic = std::max(statistic, 0.0);
    if (job_.robust && statistic > 0) {
      gradient_ = Vector::Unit(gradient_.size(), tested_);
      statistic /= robust_scaling(likelihood_, full, estimate_.free, gradient_);
    }
    out_.fits(row, kStatistic) = statistic;
  }

  // Those of the trait alone. Weights would only cost them precision.
  void add_coefficients(const Index row) {
    const Index count = job_.to_user.rows();
    if (count == 0) return;
    Likelihood& likelihood = single_.likelihood();
    likelihood.switch_to({false, job_.is_restricted}, single_.estimate().full);
    const double* const coefficients = likelihood.coefficients(count);
    if (coefficients == nullptr) return;
    const auto covariance = likelihood.coefficient_covariance();
    for (Index j = 0; j < count; ++j) {
      double estimate = 0;
      double variance = 0;
      for (Index k = 0; k < covariance.cols(); ++k) {
        const double weight = job_.to_user(j, k);
        if (weight == 0) continue;
        estimate += weight * coefficients[k];
        for (Index l = 0; l < covariance.cols(); ++l) {
          variance += weight * covariance(l, k) * job_.to_user(j, l);
        }
      }
      out_.coefficients(row, j) = single_.scale() * estimate;
      out_.coefficients(row, count + j) = single_.scale() * std::sqrt(variance);
    }
    if (job_.sample.levels.size() == 0) out_.coefficients(row, 0) += likelihood.summary().centre();
  }

  // A mean over many traits is precise enough to show a bias that no single trait does, so this
  // step may be weighted, or REML's, even if the fit is not.
  void add_influence(const Index row) {
    likelihood_.switch_to({true, job_.restricts_influence}, estimate_.full);
    const Components whole = job_.shares.front().whole;
    const double unit = 1 / sum_of(estimate_.full.variances, whole);
    const Index families = by_family_.size();
    Index first = 0;
    for (const Components summed : {job_.shares.front().part, whole}) {
      for (Index k = 0; k < gradient_.size(); ++k) gradient_[k] = has(summed, k) ? unit : 0;
      family_steps(likelihood_, estimate_.full, estimate_.free, gradient_, by_family_);
      out_.influence.col(row).segment(first, families) = by_family_.cast<float>();
      first += families;
    }
  }

  // Known errors, or the error of one scan, can account for all of a share's whole.
  bool may_vanish(const Share& share) const {
    return !job_.se.empty() || share.whole != job_.shares.front().whole;
  }

  void add_limits(const Index row) {
    const auto vanishes = [this](const Share& share) { return may_vanish(share); };
    // Where the likelihood may have a second peak, the quick search can stop short.
    if (!pair_ && !single_.may_have_rival() &&
        std::none_of(job_.shares.begin(), job_.shares.end(), vanishes)) {
      if (const auto limits = share_limits_.find(estimate_.full, estimate_.free, job_.shares,
                                                 job_.critical, job_.robust)) {
        out_.limits.row(row) = *limits;
        return;
      }
      likelihood_.evaluate(estimate_.full);
    }
    GeneralModel model(likelihood_, estimate_.free, job_.is_definite, progress_);
    std::vector<sem::Quantity> quantities;
    quantities.reserve(job_.shares.size() + 1);
    for (const Share& share : job_.shares)
      quantities.push_back(model.share(share, vanishes(share)));
    if (pair_) quantities.push_back(model.genetic_correlation());
    out_.limits.row(row) = model.limits(estimate_.full, quantities, job_.critical, job_.robust);
  }

  // Their sum has a variance of 1 over random signs.
  void add_scores(const Index row) {
    likelihood_.evaluate(estimate_.null);
    gradient_ = Vector::Unit(gradient_.size(), tested_);
    family_steps(likelihood_, estimate_.null, estimate_.free, gradient_, by_family_);
    const double size = by_family_.norm();
    if (size > 0 && std::isfinite(size)) out_.scores.col(row) = (by_family_ / size).cast<float>();
  }

  bool wants_stratified_p(const Trait& trait) {
    const Tested tested = job_.zygosity.tested;
    return tested == Tested::all || (tested == Tested::skewed && !single_.looks_normal(trait));
  }

  void add_zygosity_test(const Index row, const Trait& trait, const bool wants_p) {
    const bool wants_scores = job_.scores == Scores::zygosity;
    if (!wants_scores && !wants_p) return;
    const Vector& scores = zygosity_->find(trait);
    if (wants_scores) out_.scores.col(row) = scores.cast<float>();
    if (wants_p) out_.fits(row, kStratifiedP) = zygosity_->p_value();
  }

  const Job& job_;
  Results& out_;
  Progress& progress_;
  Columns columns_;
  SingleFit single_;
  std::optional<PairFit> pair_;
  Likelihood& likelihood_;
  Estimate& estimate_;
  ShareLimits share_limits_;
  const Index tested_;
  Vector gradient_, by_family_;
  std::optional<ZygosityScores> zygosity_;
};

}  // namespace

// Each thread prepares once, and then takes short stretches of traits in turn.
void scan_traits(const Job& job, const Workers& workers, Results& results) {
  const auto traits = static_cast<Index>(job.y.size());
  const Index length = std::clamp<Index>(traits / (8 * workers.threads), 1, 256);
  std::atomic<Index> next{0};
  run_tasks(
      std::min<Index>(workers.threads, traits), workers, [&](std::size_t, Progress& progress) {
        if (next >= traits) return;
        Scanner scanner(job, results, progress);
        for (Index first = next.fetch_add(length); first < traits; first = next.fetch_add(length)) {
          for (Index trait = first; trait < std::min(first + length, traits); ++trait) {
            scanner.scan(trait);
            progress.advance();
          }
        }
      });
}

}  // namespace heritwin::scan
