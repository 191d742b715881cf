#include "scan/single.h"

#include <algorithm>
#include <cmath>

namespace heritwin::scan {
namespace {

constexpr Components kAdditive = 1;
// A group with fewer values keeps its spread.
constexpr double kFewestInGroup = 5;

}  // namespace

SingleFit::SingleFit(const Job& job, const bool has_errors)
    : job_(job),
      likelihood_(job.sample, has_errors),
      fit_(likelihood_),
      estimate_(likelihood_.components()) {}

Status SingleFit::fit(Trait& trait) {
  Likelihood::Spread spread = likelihood_.load(trait.y, trait.se, trait.next);
  const auto cells = static_cast<double>(likelihood_.summary().cells());
  if (!trait.has_valid_errors) return Status::invalid_se;
  if (cells == 0) return Status::empty;
  if (!std::isfinite(spread.total)) return Status::infinite;
  if (trait.is_two_valued) return Status::binary;
  if (!(spread.residual > 1e-13 * spread.total)) return Status::constant;
  estimate_.free = first_identified(likelihood_, job_.free);
  if (estimate_.free == 0) return Status::not_identified;
  estimate_.log_jacobian = 0;
  if (!job_.groups.empty()) {
    equalise_groups(trait);
    spread = likelihood_.load(trait.y, trait.se);
  }
  scale_ = std::sqrt(spread.residual / cells);
  likelihood_.divide_trait(scale_);
  estimate_.units.setConstant(scale_ * scale_);
  estimate_.log_jacobian -= cells * std::log(scale_);

  // From here the first step gives the moment estimates.
  Point& full = estimate_.full;
  full.variances = Vector::Unit(full.variances.size(), full.variances.size() - 1);
  if (!fit_.find_best(full, estimate_.free) || !fit_without_genes()) return Status::not_converged;
  // Known errors can account for all the variance that there is.
  if (full.variances.sum() < 1e-9) return Status::constant;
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

// Stretches each group's residuals from least squares, which was last solved, to the pooled SD.
void SingleFit::equalise_groups(Trait& trait) {
  const std::vector<int>& rows = job_.sample.rows;
  const std::vector<int>& groups = job_.groups;
  const double centre = likelihood_.summary().centre();
  Vector squares = Vector::Zero(*std::max_element(groups.begin(), groups.end()) + 1);
  Vector counts = squares;
  equalised_.resize(job_.rows);
  for (Index cell = 0; cell < static_cast<Index>(rows.size()); ++cell) {
    const double residual = trait.y[rows[cell]] - centre - likelihood_.fitted(cell);
    equalised_[rows[cell]] = residual;
    if (std::isnan(residual)) continue;
    squares[groups[cell]] += residual * residual;
    ++counts[groups[cell]];
  }
  const double pooled = squares.sum() / counts.sum();
  Vector stretch = Vector::Ones(counts.size());
  for (Index group = 0; group < counts.size(); ++group) {
    if (counts[group] < kFewestInGroup || !(squares[group] > 1e-13 * squares.sum())) continue;
    stretch[group] = std::sqrt(pooled * counts[group] / squares[group]);
    estimate_.log_jacobian += counts[group] * std::log(stretch[group]);
  }
  for (std::size_t cell = 0; cell < rows.size(); ++cell) {
    double& value = equalised_[rows[cell]];
    value = trait.y[rows[cell]] + (stretch[groups[cell]] - 1) * value;
  }
  trait.y = equalised_.data();
}

}  // namespace heritwin::scan
