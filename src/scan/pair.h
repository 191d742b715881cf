#ifndef HERITWIN_SCAN_PAIR_H
#define HERITWIN_SCAN_PAIR_H

#include <optional>
#include <vector>

#include "scan/single.h"
#include "scan/structure.h"

namespace heritwin::scan {

// Fits one trait after another together with the job's behaviour. Each component has three moments:
// the trait's variance, the covariance and the behaviour's variance.
class PairFit {
 public:
  static constexpr Index kGeneticCovariance = 1;

  PairFit(const Job& job, Progress& progress);

  // `alone` has just fitted the trait. Leaves the likelihood at the estimate.
  Status fit(const Trait& trait, SingleFit& alone);

  Likelihood& likelihood() { return likelihood_; }
  Estimate& estimate() { return estimate_; }
  // The likelihood ratio of the genetic covariance when variances may be negative, or NaN. The
  // bounded one is too large where a variance is truly near 0, since the estimates of a
  // component's variances and covariance are correlated.
  double unbounded_ratio() const { return unbounded_ratio_; }

 private:
  void take_values(const Trait& trait, SingleFit& source, Index offset);
  Vector moved_inside(Vector moments, Components free) const;
  Vector joint_start(const Vector& trait_variances);
  sem::Point search(GeneralModel& model, const Vector& start, bool is_thorough);
  double unbounded_deviance(const sem::Point& optimum, Components free);

  const Job& job_;
  Progress& progress_;
  const Sample sample_;
  Likelihood likelihood_;
  Estimate estimate_;
  Fit unbounded_fit_;
  double unbounded_ratio_ = kNotANumber;
  std::vector<Components> free_;
  std::optional<GeneralModel> full_, null_;
  // The trait's rows and then the behaviour's, standardised.
  std::vector<double> values_, errors_;
  // Of the behaviour alone.
  Vector variances_;
  double scale_ = 1, log_jacobian_ = 0;
  bool may_have_rival_ = false, is_weighted_ = false;
  Status status_ = Status::ok;
};

}  // namespace heritwin::scan

#endif
