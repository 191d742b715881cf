#include "scan/likelihood.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scan/log_product.h"
#include "sem/sweep.h"

namespace heritwin::scan {
namespace {

constexpr std::size_t kManyPools = 50;

}  // namespace

Likelihood::Summaries::Summaries(const Sample& sample, const bool has_errors, const Vector& weights,
                                 const Progress& progress)
    : complete(sample, has_errors, weights, progress),
      partial(sample, has_errors, weights, progress) {
  complete.prepare();
}

Likelihood::Likelihood(const Sample& sample, const bool has_errors, const Vector& weights,
                       const Progress& progress)
    : sample_(sample),
      unweighted_(sample, has_errors, {}, progress),
      packed_(triangle_size(summary_->width())),
      normal_(summary_->width() * summary_->width()),
      scratch_(summary_->width()),
      overlap_(components(), components()) {
  if (weights.size() > 0) weighted_summaries_.emplace(sample, has_errors, weights, progress);
}

void Likelihood::choose(const Criterion criterion) {
  criterion_ = {criterion.is_weighted && weighted_summaries_, criterion.is_restricted};
}

void Likelihood::switch_to(const Criterion criterion, Point& point) {
  const Criterion before = criterion_;
  choose(criterion);
  if (criterion_.is_weighted != before.is_weighted) {
    const double divisor = divisor_;
    load(y_, se_);
    divide_trait(divisor);
  } else if (criterion_.is_restricted == before.is_restricted) {
    return;
  }
  leverages_.setZero();
  evaluate(point);
}

void Likelihood::divide_trait(const double scale) {
  divisor_ *= scale;
  summary_->divide_trait(scale);
}

// Trying is quicker than looking for gaps, unless the last trait had some.
Likelihood::Spread Likelihood::load(const double* const y, const double* const se,
                                    const double* const next) {
  y_ = y;
  se_ = se;
  divisor_ = 1;
  auto& [complete, partial, prepared_for] =
      criterion_.is_weighted && weighted_summaries_ ? *weighted_summaries_ : unweighted_;
  if (gaps_.empty()) {
    use(complete, y, se, next);
    const Spread spread = least_squares();
    if (std::isfinite(spread.total)) return spread;
  }
  complete.find_gaps(y, gaps_);
  if (!gaps_.empty() && gaps_ != prepared_for) partial.prepare(complete, prepared_for = gaps_);
  use(gaps_.empty() ? complete : partial, y, se, next);
  return summary_->cells() > 0 ? least_squares() : Spread{kNotANumber, kNotANumber};
}

void Likelihood::use(Summary& summary, const double* const y, const double* const se,
                     const double* const next) {
  summary_ = &summary;
  if (summary.cells() > 0) summary.summarise(y, se, next);
  weights_.resize(summary.pairs());
  squares_.resize(summary.pairs());
  leverages_.setZero(summary.pairs());
  precisions_.resize(2 * summary.products().cols());
  if (!summary.sheets().empty()) weighted_.resize(summary.cells());
}

void Likelihood::add_overlap(const double* const kernels, const Index size) {
  const Index entries = size * size;
  for (Index k = 0; k < overlap_.cols(); ++k) {
    for (Index l = 0; l <= k; ++l) {
      for (Index i = 0; i < entries; ++i) {
        overlap_(l, k) += kernels[k * entries + i] * kernels[l * entries + i];
      }
      overlap_(k, l) = overlap_(l, k);
    }
  }
}

// The kernels must be linearly independent over the people observed.
bool Likelihood::is_identified(const Components free) {
  if (gaps_.empty() && free == identified_without_gaps_) return true;
  const Index count = components();
  overlap_.setZero();
  for (const Pool& pool : summary_->pools()) add_overlap(summary_->kernels(pool), pool.size);
  for (const Sheet& sheet : summary_->sheets()) add_overlap(sheet.kernels(), sheet.size());
  diagonal_ = overlap_.diagonal();
  for (Index k = 0; k < count; ++k) {
    if (!has(free, k)) continue;
    if (!(overlap_(k, k) > 1e-9 * diagonal_[k])) return false;
    sem::sweep(overlap_.data(), count, k);
  }
  if (gaps_.empty()) identified_without_gaps_ = free;
  return true;
}

void Likelihood::add_sheet_products() {
  const Index width = summary_->width();
  const Matrix& values = summary_->values();
  for (Index j = 0; j < width; ++j) {
    scratch_.setZero();
    for (const Sheet& sheet : summary_->sheets()) {
      sheet.weigh(weights_, values.col(j).data(), weighted_);
      const Index first = sheet.place().first_value;
      sample_.loops->add_dots(
          {values.data() + first, sheet.size() * sheet.families(), values.rows(), j + 1},
          &weighted_[first], scratch_.data());
    }
    if (j + 1 == width) {
      scratch_ *= summary_->factor();
      scratch_[j] *= summary_->factor();
    }
    packed_.segment(triangle_size(j), j + 1) += scratch_.head(j + 1);
  }
}

// Returns the residual sum of squares. The last column of `normal_` gets the coefficients and -1.
double Likelihood::solve_regression() {
  const Index width = summary_->width();
  const Matrix& products = summary_->products();
  if (products.cols() > 0) {
    packed_.noalias() = products.lazyProduct(weights_.head(products.cols()));
  } else {
    packed_.setZero(products.rows());
  }
  if (!summary_->sheets().empty()) add_sheet_products();
  for (Index j = 0, at = 0; j < width; ++j) {
    for (Index i = 0; i <= j; ++i) normal_[j * width + i] = normal_[i * width + j] = packed_[at++];
  }
  Absorbed& absorbed = summary_->absorbed();
  if (!absorbed.is_empty()) absorbed.eliminate(weights_, normal_.data());
  rank_ = sem::regress(normal_.data(), width, scratch_.data());
  const double residual = std::exchange(normal_[width * width - 1], -1);
  if (!absorbed.is_empty()) absorbed.find_effects(&normal_[width * (width - 1)]);
  return residual;
}

Likelihood::Spread Likelihood::least_squares() {
  weights_.setZero();
  for (const Pool& pool : summary_->pools()) {
    for (Index s = 1; s <= pool.size; ++s) weights_[pool.first_pair + triangle_size(s) - 1] = 1;
  }
  for (const Sheet& sheet : summary_->sheets()) sheet.set_unit_weights(weights_);
  const double residual = solve_regression();
  return {residual, packed_[packed_.size() - 1]};
}

// Returns the sum of the log-determinants. A pedigree's many single values share their logarithms.
double Likelihood::set_weights(const Vector& variances) {
  double logarithm = 0;
  LogProduct singles;
  for (const Sheet& sheet : summary_->sheets()) {
    logarithm += sheet.set_weights(variances, summary_->errors(), weights_);
  }
  for (const Pool& pool : summary_->pools()) {
    if (pool.size > 1 || summary_->errors(pool) != nullptr) {
      logarithm += set_block_weights(pool, variances);
      continue;
    }
    const double* const kernels = summary_->kernels(pool);
    double variance = 0;
    for (Index k = 0; k < variances.size(); ++k) variance += variances[k] * kernels[k];
    if (!(variance > 1e-13)) return kNotANumber;
    weights_[pool.first_pair] = 1 / variance;
    if (pool.count == 1) {
      singles.multiply(variance);
    } else {
      logarithm += pool.count * std::log(variance);
    }
  }
  return logarithm + singles.logarithm();
}

double Likelihood::set_block_weights(const Pool& pool, const Vector& variances) {
  const Index n = pool.size;
  const double* const kernels = summary_->kernels(pool);
  double* const inverse = precision(pool);
  for (Index i = 0; i < n * n; ++i) {
    double covariance = 0;
    for (Index k = 0; k < variances.size(); ++k)
      covariance += variances[k] * kernels[k * n * n + i];
    inverse[i] = covariance;
  }
  if (const double* const errors = summary_->errors(pool)) {
    for (Index i = 0; i < n; ++i) inverse[i * n + i] += errors[i];
  }
  // With a constant size, the compiler unrolls the common case.
  const double log_determinant = n == 2 ? sem::invert(inverse, 2) : sem::invert(inverse, n);
  for (Index s = 0, pair = pool.first_pair; s < n; ++s) {
    for (Index r = 0; r <= s; ++r) weights_[pair++] = inverse[s * n + r];
  }
  return pool.count * log_determinant;
}

void Likelihood::evaluate(Point& point) {
  has_residuals_ = false;
  point.deviance = kInfinity;
  point.gradient.setZero();
  point.expected.setZero();
  point.observed.setZero();
  double deviance = set_weights(point.variances);
  if (std::isnan(deviance)) return;
  deviance += solve_regression();
  if (criterion_.is_restricted) deviance += find_leverages();
  if (std::isnan(deviance)) return;
  point.deviance = deviance + degrees() * sem::kLogTwoPi;
  find_derivatives(point);
}

const double* Likelihood::coefficients(const Index wanted) const {
  const Index width = summary_->width();
  for (Index j = 0; j < wanted; ++j) {
    if (normal_[j * width + j] == 0) return nullptr;
  }
  return &normal_[width * (width - 1)];
}

Eigen::Map<const Matrix, 0, Eigen::OuterStride<>> Likelihood::coefficient_covariance() const {
  const Index width = summary_->width();
  return {normal_.data(), width - 1, width - 1, Eigen::OuterStride<>(width)};
}

double Likelihood::fitted(const Index cell) const {
  const Index covariates = sample_.x.cols();
  double sum = 0;
  for (Index j = 0; j < covariates; ++j) {
    sum += sample_.x(cell, j) * normal_[covariates * (covariates + 1) + j];
  }
  for (Index factor = 0; factor < sample_.levels.cols(); ++factor) {
    sum += summary_->absorbed().effects()[sample_.levels(cell, factor)];
  }
  return sum;
}

// A pedigree's single values are too few per pool to show anything.
bool Likelihood::has_misfit() const {
  const std::vector<Pool>& pools = summary_->pools();
  const auto pool_misfits = [&](const Pool& pool) {
    if (summary_->errors(pool) != nullptr) return true;
    if (pool.size > 1 || (pool.count < 3 && pools.size() > kManyPools)) return false;
    const double count = spared_count(pool);
    return count > 0 &&
           is_misfit(weights_[pool.first_pair] * squares_[pool.first_pair] / count, count);
  };
  const auto sheet_misfits = [&](const Sheet& sheet) {
    return sheet.has_misfit(weights_, squares_);
  };
  return std::any_of(pools.begin(), pools.end(), pool_misfits) ||
         std::any_of(summary_->sheets().begin(), summary_->sheets().end(), sheet_misfits);
}

}  // namespace heritwin::scan
