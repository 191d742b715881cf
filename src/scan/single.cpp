#include "scan/single.h"

#include <cmath>

#include "scan/limits.h"

namespace heritwin::scan {
namespace {

constexpr Components kAdditive = 1;
// Weights cost precision, so a trait has them only if they would move its heritability by this
// many standard errors.
constexpr double kShiftThatMatters = 0.5;

}  // namespace

SingleFit::SingleFit(const Job& job, const bool has_errors, const Progress& progress)
    : job_(job),
      likelihood_(job.sample, has_errors, job.weights, progress),
      fit_(likelihood_),
      estimate_(likelihood_.components()) {
  if (!job.groups.empty()) groups_.emplace(job, likelihood_);
}

Status SingleFit::fit(Trait& trait) {
  likelihood_.choose({false, job_.is_restricted});
  Likelihood::Spread spread = likelihood_.load(trait.y, trait.se, trait.next);
  if (!trait.has_valid_errors) return Status::invalid_se;
  if (likelihood_.summary().cells() == 0) return Status::empty;
  if (!std::isfinite(spread.total)) return Status::infinite;
  if (trait.categories == 2) return Status::binary;
  if (trait.categories > 2 && job_.sets_aside_items) return Status::ordinal;
  if (!(spread.residual > 1e-13 * spread.total)) return Status::constant;
  estimate_.free = first_identified(likelihood_, job_.free);
  if (estimate_.free == 0) return Status::not_identified;
  estimate_.log_jacobian = 0;
  if (groups_) {
    estimate_.log_jacobian = groups_->equalise(trait, estimate_.free);
    spread = likelihood_.load(trait.y, trait.se);
  }
  scale_ = std::sqrt(spread.residual / likelihood_.summary().mass());
  likelihood_.divide_trait(scale_);
  estimate_.units.setConstant(scale_ * scale_);

  // From here the first step gives the moment estimates.
  Point& full = estimate_.full;
  full.variances = Vector::Unit(full.variances.size(), full.variances.size() - 1);
  if (!fit_.find_best(full, estimate_.free)) return Status::not_converged;
  estimate_.log_jacobian -= likelihood_.degrees() * std::log(scale_);
  if (job_.weights.size() > 0 && weights_matter()) {
    likelihood_.switch_to({true, job_.is_restricted}, full);
    if (!fit_.find_best(full, estimate_.free)) return Status::not_converged;
  }
  if (!fit_without_genes()) return Status::not_converged;
  // Known errors can account for all the variance that there is.
  if (sum_of(full.variances, ~job_.sample.shifts) < 1e-9) return Status::constant;
  likelihood_.evaluate(full);
  return std::isfinite(full.deviance) ? Status::ok : Status::not_converged;
}

// Most of A goes to the next component, if that is not E.
bool SingleFit::fit_without_genes() {
  Vector& variances = estimate_.null.variances;
  variances = estimate_.full.variances;
  const double additive = variances[0];
  estimate_.null.deviance = -kInfinity;
  if (additive == 0) return true;
  const double moved = has(estimate_.free, 1) ? 0.7 : 0;
  variances[0] = 0;
  variances[1] += moved * additive;
  variances[variances.size() - 1] += (1 - moved) * additive;
  return fit_.find_best(estimate_.null, estimate_.free & ~kAdditive);
}

bool SingleFit::looks_normal(const Trait& trait) const {
  constexpr double kCritical = 9.21;
  const std::vector<int>& rows = job_.sample.rows;
  const double centre = likelihood_.summary().centre();
  Eigen::ArrayXd z(likelihood_.summary().cells());
  for (Index cell = 0, seen = 0; seen < z.size(); ++cell) {
    const double value = trait.y[rows[cell]];
    if (!std::isnan(value)) z[seen++] = (value - centre) / scale_ - likelihood_.fitted(cell);
  }
  z -= z.mean();
  z /= std::sqrt(z.square().mean());
  const double skew = z.cube().mean();
  const double excess = z.square().square().mean() - 3;
  return static_cast<double>(z.size()) * (skew * skew / 6 + excess * excess / 24) < kCritical;
}

// By one step of scoring from the unweighted estimate.
bool SingleFit::weights_matter() {
  Point& full = estimate_.full;
  likelihood_.evaluate(full);
  gradient_.resize(full.variances.size());
  set_direction(job_.shares.front(), full.variances, gradient_);
  steps_.resize(job_.weights.size());
  family_steps(likelihood_, full, estimate_.free, gradient_, steps_);
  steps_.array() -= steps_.mean();
  const double shift = steps_.dot(job_.weights) / job_.weights.mean();
  return std::abs(shift) > kShiftThatMatters * steps_.norm();
}

}  // namespace heritwin::scan
