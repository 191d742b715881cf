#include "sem/term_slopes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "sem/regression.h"

namespace heritwin::sem {
namespace {

constexpr double kStep = 1e-7;

// An open lower limit that marks a chance of recruitment: the term is then the probability that its
// cells, which are all intervals, are not all below their upper limits.
constexpr int kAnyAboveLimit = -3;

bool is_open(const int limit) { return limit == kOpenLimit || limit == kAnyAboveLimit; }

// Turns the deviance of a probability P into that of 1 - P. Returns false if that is 0.
bool take_complement(FamilySlopes& slopes) {
  const double rest = -std::expm1(-slopes.deviance / 2);
  if (!(rest > 0)) return false;
  const double factor = (rest - 1) / rest;
  slopes.deviance = -2 * std::log(rest);
  slopes.mean *= factor;
  slopes.covariance *= factor;
  slopes.box.upper *= factor;
  return true;
}

bool evaluate_term(const Sample& sample, const Block& block, const int family,
                   const Conditional& conditional, const Vector& residuals, const Vector& lower,
                   const Vector& upper, FamilySlopes& slopes) {
  if (!conditional.evaluate(residuals, lower, upper, slopes)) return false;
  const auto [member, trait] = block.cells.front();
  const bool is_complement =
      block.exact == 0 &&
      sample.data.lower(sample.first_row(family) + member, trait) == kAnyAboveLimit;
  return !is_complement || take_complement(slopes);
}

}  // namespace

void TermSlopes::find_limits(const Block& block, const int family) {
  const Observations& data = sample_.data;
  fill_residuals(sample_, block, family, coefficients_, residuals_);
  lower_.resize(block.size() - block.exact);
  upper_.resize(block.size() - block.exact);
  for (Index r = block.exact; r < block.size(); ++r) {
    const Index person = sample_.first_row(family) + block.cells[r].member;
    const Index trait = block.cells[r].trait;
    const auto from_mean = [&](const int limit, const double open) {
      if (is_open(limit)) return open;
      return residuals_[r] + (limit == kLimitAtValue ? 0 : moments_[limit] - data.y(person, trait));
    };
    lower_[r - block.exact] = from_mean(data.lower(person, trait), -kInfinity);
    upper_[r - block.exact] = from_mean(data.upper(person, trait), kInfinity);
  }
}

bool TermSlopes::evaluate(const Block& block, const Conditional& conditional, const int family) {
  block_ = &block;
  conditional_ = &conditional;
  family_ = family;
  find_limits(block, family);
  return evaluate_term(sample_, block, family, conditional, residuals_, lower_, upper_, slopes_);
}

void TermSlopes::foresee(const Block& block, const Conditional& conditional, const int family) {
  if (block.size() - block.exact != 2) return;
  find_limits(block, family);
  conditional.foresee(residuals_, lower_, upper_, slopes_);
}

// Calls visit(place, slope) for the thresholds and coefficients among `size` values.
template <typename Visit>
void TermSlopes::for_each_location_slope(const Index size, const Visit& visit) const {
  const Observations& data = sample_.data;
  const Index p = data.x.cols();
  const Index first = size - data.coefficient_count();
  for (Index r = 0; r < block_->size(); ++r) {
    const auto [member, trait] = block_->cells[r];
    const Index person = sample_.first_row(family_) + member;
    for (const auto& [j, x] : sample_.covariates(person, trait)) {
      visit(first + trait * p + j, slopes_.mean[r] * x);
    }
    if (r < block_->exact) continue;
    const int lower = data.lower(person, trait);
    const int upper = data.upper(person, trait);
    if (lower >= 0) visit(lower, slopes_.box.lower[r - block_->exact]);
    if (upper >= 0) visit(upper, slopes_.box.upper[r - block_->exact]);
  }
}

void TermSlopes::add_location_slopes(const double weight, Vector& gradient) const {
  for_each_location_slope(gradient.size(), [&](const Index place, const double slope) {
    gradient[place] += weight * slope;
  });
}

void TermSlopes::find_covariances(const Curvature kind) {
  using Sum = std::vector<std::pair<int, double>>;
  const Index n = block_->size();
  std::vector<Sum> sums(n * n);
  sample_.for_each_term(*block_, [&](const int moment, const int r, const int s, const double f) {
    if (f != 0) sums[r + n * s].emplace_back(moment, f);
  });
  std::map<Sum, int> known;
  links_.clear();
  coordinate_of_.resize(n, n);
  for (Index s = 0; s < n; ++s) {
    for (Index r = s; r < n; ++r) {
      const Sum& sum = sums[r + n * s];
      const auto [entry, is_new] = known.try_emplace(sum, static_cast<int>(known.size()));
      coordinate_of_(r, s) = coordinate_of_(s, r) = entry->second;
      if (!is_new) continue;
      for (const auto& [moment, factor] : sum) links_.push_back({entry->second, moment, factor});
    }
  }
  described_ = block_;
  covariances_ = static_cast<int>(known.size());
  covariance_links_ = links_.size();
  can_move_ = kind == Curvature::observed;
  if (!can_move_) return;
  Matrix covariance;
  sample_.fill_covariance(*block_, moments_, covariance);
  moved_.resize(covariances_);
  for (int k = 0; k < covariances_ && can_move_; ++k) {
    const Matrix step = (coordinate_of_.array() == k).cast<double>() * kStep;
    can_move_ = moved_[k].prepare(covariance + step, block_->exact);
  }
}

void TermSlopes::find_places() {
  const Observations& data = sample_.data;
  const Index p = data.x.cols();
  const Index first = moments_.size() - data.coefficient_count();
  places_.clear();
  links_.resize(covariance_links_);
  for (Index r = 0; r < block_->size(); ++r) {
    const Index person = sample_.first_row(family_) + block_->cells[r].member;
    const Index trait = block_->cells[r].trait;
    const auto add = [&](const Place::Kind kind, const int limit) {
      if (is_open(limit)) return;
      const int coordinate = covariances_ + static_cast<int>(places_.size());
      places_.push_back({r, kind});
      if (limit != kLimitAtValue) links_.push_back({coordinate, limit, 1});
      for (const auto& [j, x] : sample_.covariates(person, trait)) {
        links_.push_back({coordinate, first + trait * p + j, -x});
      }
    };
    if (r < block_->exact) {
      add(Place::Kind::residual, kLimitAtValue);
    } else {
      add(Place::Kind::lower, data.lower(person, trait));
      add(Place::Kind::upper, data.upper(person, trait));
    }
  }
}

double& TermSlopes::value_at(const Place& place) {
  if (place.kind == Place::Kind::residual) return residuals_[place.cell];
  return (place.kind == Place::Kind::lower ? lower_ : upper_)[place.cell - block_->exact];
}

void TermSlopes::find_score(const FamilySlopes& slopes, double* score) const {
  std::fill_n(score, covariances_, 0.0);
  for (Index i = 0; i < coordinate_of_.size(); ++i)
    score[coordinate_of_(i)] += slopes.covariance(i);
  score += covariances_;
  for (const auto& [cell, kind] : places_) {
    const Vector& limits = kind == Place::Kind::lower ? slopes.box.lower : slopes.box.upper;
    *score++ = kind == Place::Kind::residual ? -slopes.mean[cell] : limits[cell - block_->exact];
  }
}

// Returns false if a step leaves the possible values.
bool TermSlopes::difference_scores() {
  find_places();
  const Index size = covariances_ + static_cast<Index>(places_.size());
  if (score_.size() < size) score_.resize(size);
  if (own_.rows() < size) own_.resize(size, size);
  find_score(slopes_, score_.data());
  const auto evaluate_moved = [&](const Conditional& conditional) {
    return evaluate_term(sample_, *block_, family_, conditional, residuals_, lower_, upper_,
                         moved_slopes_);
  };
  for (Index k = 0; k < size; ++k) {
    bool is_possible = false;
    if (k < covariances_) {
      is_possible = evaluate_moved(moved_[k]);
    } else {
      double& value = value_at(places_[k - covariances_]);
      const double before = std::exchange(value, value + kStep);
      is_possible = evaluate_moved(*conditional_);
      value = before;
    }
    if (!is_possible) return false;
    find_score(moved_slopes_, &own_(0, k));
    for (Index i = 0; i < size; ++i) own_(i, k) = (own_(i, k) - score_[i]) / kStep;
  }
  return true;
}

// Half the outer product of the score. Each two entries meet once, on either side of the diagonal.
void TermSlopes::add_outer_score(const double weight, Matrix& curvature) {
  if (score_.size() < covariances_) score_.resize(covariances_);
  places_.clear();
  find_score(slopes_, score_.data());
  by_moment_.resize(covariance_links_ + block_->size() * (sample_.x.cols() + 2));
  SparseRows::Entry* const first = by_moment_.data();
  SparseRows::Entry* last = first;
  for (std::size_t i = 0; i < covariance_links_; ++i) {
    const auto& [coordinate, moment, factor] = links_[i];
    *last++ = {static_cast<int>(moment), factor * score_[coordinate]};
  }
  for_each_location_slope(moments_.size(), [&](const Index place, const double slope) {
    *last++ = {static_cast<int>(place), slope};
  });
  for (const SparseRows::Entry* right = first; right != last; ++right) {
    double* const to = &curvature(0, right->column);
    const double factor = weight * right->value;
    to[right->column] += factor * right->value / 2;
    for (const auto& [moment, slope] : SparseRows::Row{first, right}) to[moment] += factor * slope;
  }
}

void TermSlopes::add_curvature(const Curvature kind, const double weight, Matrix& curvature) {
  if (described_ != block_) find_covariances(kind);
  if (!can_move_ || !difference_scores()) return add_outer_score(weight, curvature);
  for (const Link& right : links_) {
    const double* const from = &own_(0, right.coordinate);
    double* const to = &curvature(0, right.moment);
    const double factor = weight * right.factor;
    for (const Link& left : links_) to[left.moment] += factor * left.factor * from[left.coordinate];
  }
}

}  // namespace heritwin::sem
