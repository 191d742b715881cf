#include "scan/pair.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::scan {
namespace {

// A search leaves a bound slowly, so it starts this far inside.
constexpr double kLeastVariance = 0.003;
constexpr double kLargestCorrelation = 0.97;
// It leaves a variance that is on its bound closer to it than this.
constexpr double kOnBound = 1e-6;

Components moments_of(const Components components) {
  Components moments = 0;
  for (unsigned k = 0; (components >> k) != 0; ++k) moments |= has(components, k) ? 7U << 3 * k : 0;
  return moments;
}

// Each trait has its own coefficients and levels.
Sample with_second_trait(const Sample& one, const Index rows) {
  const Index people = one.x.rows();
  const Index width = one.x.cols();
  const int levels = one.levels.size() > 0 ? one.levels.maxCoeff() + 1 : 0;
  Sample two = one;
  two.traits = 2;
  two.shifts = moments_of(one.shifts);
  two.rows.resize(2 * people);
  two.x.setZero(2 * people, 2 * width);
  two.levels.resize(2 * people, one.levels.cols());
  for (Index cell = 0; cell < 2 * people; ++cell) {
    const int trait = static_cast<int>(cell % 2);
    two.rows[cell] = one.rows[cell / 2] + trait * static_cast<int>(rows);
    if (width > 0) two.x.row(cell).segment(trait * width, width) = one.x.row(cell / 2);
    if (levels > 0) two.levels.row(cell) = one.levels.row(cell / 2).array() + trait * levels;
  }
  return two;
}

}  // namespace

PairFit::PairFit(const Job& job, Progress& progress)
    : job_(job),
      progress_(progress),
      sample_(with_second_trait(job.sample, job.rows)),
      likelihood_(sample_, !job.se.empty(), job.weights, progress),
      estimate_(likelihood_.components()),
      unbounded_fit_(likelihood_, ~Components{0}),
      values_(2 * job.rows),
      errors_(job.se.empty() ? 0 : 2 * job.rows) {
  for (const Components components : job.free) free_.push_back(moments_of(components));
  SingleFit alone(job, false, progress);
  Trait behaviour{job.behaviour.data()};
  status_ = alone.fit(behaviour);
  if (status_ != Status::ok) return;
  take_values(behaviour, alone, job.rows);
  variances_ = alone.estimate().full.variances;
  scale_ = alone.scale();
  log_jacobian_ = alone.estimate().log_jacobian;
  may_have_rival_ = alone.may_have_rival();
  is_weighted_ = alone.likelihood().criterion().is_weighted;
}

void PairFit::take_values(const Trait& trait, SingleFit& source, const Index offset) {
  const double centre = source.likelihood().summary().centre();
  const double factor = 1 / source.scale();
  for (const int row : job_.sample.rows) {
    values_[offset + row] = (trait.y[row] - centre) * factor;
    if (trait.se != nullptr) errors_[offset + row] = trait.se[row] * factor;
  }
}

Vector PairFit::moved_inside(Vector moments, const Components free) const {
  for (Index first = 0; first < moments.size(); first += 3) {
    if (has(free & sample_.shifts, first)) continue;
    moments[first] = has(free, first) ? std::max(moments[first], kLeastVariance) : 0;
    moments[first + 2] = has(free, first) ? std::max(moments[first + 2], kLeastVariance) : 0;
    const double limit = kLargestCorrelation * std::sqrt(moments[first] * moments[first + 2]);
    moments[first + 1] = has(free, first + 1) ? std::clamp(moments[first + 1], -limit, limit) : 0;
  }
  return moments;
}

// The two separate fits, and one step of scoring from them in the covariances.
Vector PairFit::joint_start(const Vector& trait_variances) {
  Point& point = estimate_.full;
  Components covariances = 0;
  for (Index k = 0; k < variances_.size(); ++k) {
    point.variances.segment(3 * k, 3) << trait_variances[k], 0, variances_[k];
    covariances |= 2U << 3 * k;
  }
  point.variances = moved_inside(point.variances, estimate_.free);
  likelihood_.evaluate(point);
  Vector step = point.gradient;
  if (!solve_free(point.expected, covariances & estimate_.free, step)) return point.variances;
  return point.variances - step;
}

// Outliers can give the likelihood a second peak, at which E has another share.
sem::Point PairFit::search(GeneralModel& model, const Vector& start, const bool is_thorough) {
  sem::Point best = model.minimise(moved_inside(start, model.free()));
  if (best.converged && !is_thorough) return best;
  const Index count = variances_.size();
  for (const double unique : {0.05, 0.4, 1.0}) {
    Vector moments(3 * count);
    for (Index k = 0; k < count; ++k) {
      const double share = k + 1 < count ? (1 - unique) / static_cast<double>(count - 1) : unique;
      moments.segment(3 * k, 3) << share, 0, share;
      if (has(sample_.shifts, 3 * k)) moments.segment(3 * k, 3).setZero();
    }
    sem::Point rival = model.minimise(moved_inside(moments, model.free()));
    const double margin = rival.converged && !best.converged ? 1e-6 : -1e-6;
    if (rival.fit.deviance < best.fit.deviance + margin) best = std::move(rival);
  }
  return best;
}

// The least deviance when variances may be negative, or NaN if there is none near `optimum`.
double PairFit::unbounded_deviance(const sem::Point& optimum, const Components free) {
  bool is_on_bound = false;
  for (Index k = 0; k < optimum.moments.size(); ++k) {
    const bool is_bounded = k % 3 != 1 && has(free & ~sample_.shifts, k);
    is_on_bound = is_on_bound || (is_bounded && optimum.moments[k] < kOnBound);
  }
  if (!is_on_bound) return optimum.fit.deviance;
  Point point(optimum.moments.size());
  point.variances = optimum.moments;
  return unbounded_fit_.minimise(point, free) ? point.deviance : kNotANumber;
}

Status PairFit::fit(const Trait& trait, SingleFit& alone) {
  if (status_ != Status::ok) return status_;
  take_values(trait, alone, 0);
  likelihood_.choose(
      {is_weighted_ || alone.likelihood().criterion().is_weighted, job_.is_restricted});
  likelihood_.load(values_.data(), errors_.empty() ? nullptr : errors_.data());
  estimate_.free = first_identified(likelihood_, free_);
  if (estimate_.free == 0) return Status::not_identified;
  if (!full_ || !null_ || full_->free() != estimate_.free) {
    full_.emplace(likelihood_, estimate_.free, job_.is_definite, progress_);
    null_.emplace(likelihood_, estimate_.free & ~(1U << kGeneticCovariance), job_.is_definite,
                  progress_);
  }
  const double scale = alone.scale();
  for (Index k = 0; k < variances_.size(); ++k) {
    estimate_.units.segment(3 * k, 3) << scale * scale, scale * scale_, scale_ * scale_;
  }
  estimate_.log_jacobian = alone.estimate().log_jacobian + log_jacobian_;

  const bool is_thorough = may_have_rival_ || alone.may_have_rival();
  sem::Point full = search(*full_, joint_start(alone.estimate().full.variances), is_thorough);
  // Most of the genetic covariance goes to the next component.
  Vector start = full.moments;
  start[kGeneticCovariance + 3] += 0.7 * start[kGeneticCovariance];
  const sem::Point null = search(*null_, start, is_thorough);
  if (null.fit.deviance < full.fit.deviance - 1e-6) full = full_->minimise(null.moments);
  if (!full.converged || !null.converged) return Status::not_converged;
  if (job_.robust && !job_.is_definite) {
    unbounded_ratio_ =
        unbounded_deviance(null, null_->free()) - unbounded_deviance(full, full_->free());
  }
  estimate_.null.variances = null.moments;
  estimate_.null.deviance = null.fit.deviance;
  estimate_.full.variances = full.moments;
  likelihood_.evaluate(estimate_.full);
  return Status::ok;
}

}  // namespace heritwin::scan
