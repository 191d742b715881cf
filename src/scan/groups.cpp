#include "scan/groups.h"

#include <algorithm>
#include <cmath>

namespace heritwin::scan {
namespace {

// A group with fewer values keeps its spread.
constexpr double kFewestInGroup = 5;
// Of a group's variance under the model, relative to that of its residuals.
constexpr double kLeastRatio = 0.05;

}  // namespace

GroupScales::GroupScales(const Job& job, Likelihood& likelihood)
    : job_(job),
      likelihood_(likelihood),
      fit_(likelihood),
      point_(likelihood.components()),
      residuals_(job.sample.rows.size()),
      squares_(*std::max_element(job.groups.begin(), job.groups.end()) + 1),
      equalised_(job.rows) {}

bool GroupScales::has_own_spread(const Index group) const {
  return counts_[group] >= kFewestInGroup && squares_[group] > 1e-13 * squares_.sum();
}

// Calls visit(group) for each of the family's values.
template <typename Visit>
void GroupScales::for_observed(const std::size_t family, const Visit& visit) const {
  const Families& families = *job_.sample.families;
  const Index first = families.first_row[family];
  for (Index cell = first; cell < first + families.members(family); ++cell) {
    if (!std::isnan(residuals_[cell])) visit(job_.groups[cell]);
  }
}

double GroupScales::equalise(Trait& trait, const Components free) {
  find_residuals(trait);
  const double pooled = squares_.sum() / counts_.sum();
  stretch_.setOnes(counts_.size());
  for (Index group = 0; group < counts_.size(); ++group) {
    if (!has_own_spread(group)) continue;
    stretch_[group] = std::sqrt(pooled * counts_[group] / squares_[group]);
  }
  stretch_values(trait);
  if (job_.is_restricted && find_variances(free)) {
    shrink_variances();
    stretch_values(trait);
  }
  trait.y = equalised_.data();
  return (counts_.array() * stretch_.array().log()).sum();
}

void GroupScales::find_residuals(const Trait& trait) {
  const double centre = likelihood_.summary().centre();
  squares_.setZero();
  counts_ = squares_;
  for (Index cell = 0; cell < residuals_.size(); ++cell) {
    const double residual = trait.y[job_.sample.rows[cell]] - centre - likelihood_.fitted(cell);
    residuals_[cell] = residual;
    if (std::isnan(residual)) continue;
    squares_[job_.groups[cell]] += residual * residual;
    ++counts_[job_.groups[cell]];
  }
}

void GroupScales::stretch_values(const Trait& trait) {
  for (Index cell = 0; cell < residuals_.size(); ++cell) {
    const int row = job_.sample.rows[cell];
    equalised_[row] = trait.y[row] + (stretch_[job_.groups[cell]] - 1) * residuals_[cell];
  }
}

// A plain SD is mostly that between families, so dividing a small group by its own would make
// relatives look less alike. The variance that the model weighs, r'Pr, says nothing of the shares.
bool GroupScales::find_variances(const Components free) {
  const Likelihood::Spread spread = likelihood_.load(equalised_.data(), nullptr);
  likelihood_.divide_trait(std::sqrt(spread.residual / counts_.sum()));
  point_.variances = Vector::Unit(point_.variances.size(), point_.variances.size() - 1);
  if (!fit_.minimise(point_, free)) return false;
  likelihood_.evaluate(point_);
  if (!std::isfinite(point_.deviance)) return false;

  // Along the variances themselves, a family's slope is its degrees of freedom less its r'Pr.
  const Vector& slopes = likelihood_.family_slopes(point_.variances);
  Vector excess = Vector::Zero(counts_.size());
  for (Index slot = 0; slot < slopes.size(); ++slot) {
    const int family = likelihood_.summary().slots()[slot];
    double values = 0;
    for_observed(family, [&](int /*group*/) { ++values; });
    for_observed(family, [&](const int group) { excess[group] -= slopes[slot] / values; });
  }
  log_variances_.setZero(counts_.size());
  noise_.setConstant(counts_.size(), kInfinity);
  for (Index group = 0; group < counts_.size(); ++group) {
    const double degrees = counts_[group] * likelihood_.degrees() / counts_.sum();
    if (!has_own_spread(group) || degrees < 2) continue;
    const double ratio = std::max(1 + excess[group] / degrees, kLeastRatio);
    // The logarithm of a mean square is too low by about 1 / degrees.
    log_variances_[group] = std::log(ratio) - 2 * std::log(stretch_[group]) + 1 / degrees;
    noise_[group] = 2 / (degrees - 1);
  }
  return (noise_.array() < kInfinity).count() > 1;
}

// Each logarithm keeps the part of its distance from the mean that noise does not explain. Their
// true spread is found by the moments of DerSimonian and Laird (1986).
void GroupScales::shrink_variances() {
  const Eigen::ArrayXd precision = noise_.array().inverse();
  const double total = precision.sum();
  const Eigen::ArrayXd distance =
      log_variances_.array() - (precision * log_variances_.array()).sum() / total;
  const double by_chance = static_cast<double>((precision > 0).count() - 1);
  const double spread = std::max((precision * distance.square()).sum() - by_chance, 0.0) /
                        (total - precision.square().sum() / total);
  stretch_ = (-0.5 * distance * spread / (spread + noise_.array())).exp();
  stretch_ *= std::sqrt(squares_.sum() / squares_.dot(stretch_.cwiseAbs2()));
}

}  // namespace heritwin::scan
