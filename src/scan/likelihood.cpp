#include "scan/likelihood.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scan/log_product.h"
#include "sem/sweep.h"

namespace heritwin::scan {
namespace {

constexpr std::size_t kManyPools = 50;

// `Size` is a pool's size, or Eigen::Dynamic.
template <int Size>
using Block = Eigen::Matrix<double, Size, Size>;

}  // namespace

Likelihood::Summaries::Summaries(const Sample& sample, const bool has_errors, const Vector& weights)
    : complete(sample, has_errors, weights), partial(sample, has_errors, weights) {
  complete.prepare();
}

Likelihood::Likelihood(const Sample& sample, const bool has_errors, const Vector& weights)
    : sample_(sample),
      unweighted_(sample, has_errors, {}),
      packed_(triangle_size(summary_->width())),
      normal_(summary_->width() * summary_->width()),
      scratch_(summary_->width()),
      overlap_(components(), components()) {
  if (weights.size() > 0) weighted_summaries_.emplace(sample, has_errors, weights);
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

// A pair r < s holds the sum of both its entries.
template <int Size>
Block<Size> Likelihood::block_of(const Pool& pool, const Vector& by_pair) const {
  Block<Size> block;
  block.resize(pool.size, pool.size);
  for (Index s = 0, pair = pool.first_pair; s < pool.size; ++s) {
    for (Index r = 0; r <= s; ++r) block(r, s) = block(s, r) = by_pair[pair++] * (r == s ? 1 : 0.5);
  }
  return block;
}

// With B_k = P K_k, R = P S and N = count - P H for the leverages H, the gradient is
// tr(B_k (N - R)), the expected curvature is tr(B_k B_l N), and the observed is 2 tr(B_k B_l R)
// minus that, which evaluate() subtracts.
template <int Size>
void Likelihood::add_derivatives(const Pool& pool, Point& point) {
  using View = Eigen::Map<const Block<Size>>;
  const Index n = pool.size;
  Block<Size> products = block_of<Size>(pool, squares_);
  const View inverse(precision(pool), n, n);
  const Block<Size> scaled = inverse * products;
  if (parts_.size() < point.gradient.size() * n * n) parts_.resize(point.gradient.size() * n * n);
  const auto part = [&](const Index k) {
    return Eigen::Map<Block<Size>>(&parts_[k * n * n], n, n);
  };
  for (Index k = 0; k < point.gradient.size(); ++k) {
    part(k).noalias() = inverse * View(summary_->kernels(pool) + k * n * n, n, n);
    products.noalias() = part(k) * scaled;
    products.transposeInPlace();
    point.gradient[k] += pool.count * part(k).trace() - products.trace();
    for (Index l = 0; l <= k; ++l) {
      point.expected(l, k) += pool.count * part(l).cwiseProduct(part(k).transpose()).sum();
      point.observed(l, k) += 2 * part(l).cwiseProduct(products).sum();
    }
  }
  if (!criterion_.is_restricted) return;
  const Block<Size> lost = inverse * block_of<Size>(pool, leverages_);
  for (Index k = 0; k < point.gradient.size(); ++k) {
    products.noalias() = part(k) * lost;
    products.transposeInPlace();
    point.gradient[k] -= products.trace();
    for (Index l = 0; l <= k; ++l) point.expected(l, k) -= part(l).cwiseProduct(products).sum();
  }
}

// The degrees of freedom of a pool of single values.
double Likelihood::spared_count(const Pool& pool) const {
  return pool.count - weights_[pool.first_pair] * leverages_[pool.first_pair];
}

// The same for single values, which are all that twin pairs have.
void Likelihood::add_single_derivatives(const Pool& pool, Point& point) {
  const double* const kernels = summary_->kernels(pool);
  const double inverse = weights_[pool.first_pair];
  const double scaled = inverse * squares_[pool.first_pair];
  const double count = spared_count(pool);
  for (Index k = 0; k < point.gradient.size(); ++k) {
    const double part = inverse * kernels[k];
    point.gradient[k] += part * (count - scaled);
    for (Index l = 0; l <= k; ++l) {
      const double both = part * inverse * kernels[l];
      point.expected(l, k) += count * both;
      point.observed(l, k) += 2 * scaled * both;
    }
  }
}

// With C the coefficients' covariance, X C X' is the sum over columns j of t x' + x t', where t
// mixes the columns up to j by C's own column, with half of its diagonal.
void Likelihood::add_sheet_leverages() {
  const Matrix& values = summary_->values();
  const auto covariance = coefficient_covariance();
  for (Index j = 0; j < covariance.cols(); ++j) {
    scratch_.head(j + 1) = covariance.col(j).head(j + 1);
    scratch_[j] /= 2;
    for (const Sheet& sheet : summary_->sheets()) {
      const Index first = sheet.place().first_value;
      sample_.loops->combine(
          {values.data() + first, sheet.size() * sheet.families(), values.rows(), j + 1},
          scratch_.data(), &weighted_[first]);
      sheet.add_leverages(weighted_.data(), values.col(j).data(), leverages_);
    }
  }
}

// Follows solve_regression(), and returns what REML adds to the deviance.
double Likelihood::find_leverages() {
  const auto covariance = coefficient_covariance();
  LogProduct determinant;
  for (Index j = 0; j < covariance.cols(); ++j) determinant.multiply(scratch_[j]);
  const Index entries = triangle_size(covariance.cols());
  for (Index j = 0, at = 0; j < covariance.cols(); ++j) {
    for (Index i = 0; i <= j; ++i) packed_[at++] = (i == j ? 1 : 2) * covariance(i, j);
  }
  leverages_.setZero();
  const Matrix& products = summary_->products();
  for (Index pair = 0; entries > 0 && pair < products.cols(); ++pair) {
    leverages_[pair] = products.col(pair).head(entries).dot(packed_.head(entries));
  }
  if (!summary_->sheets().empty()) add_sheet_leverages();
  Absorbed& absorbed = summary_->absorbed();
  if (absorbed.is_empty()) return determinant.logarithm();
  const double of_levels = absorbed.invert(weights_);
  if (!std::isnan(of_levels)) absorbed.add_leverages(covariance, leverages_);
  return determinant.logarithm() + of_levels;
}

double Likelihood::degrees() const {
  if (!criterion_.is_restricted) return summary_->mass();
  const Absorbed& absorbed = summary_->absorbed();
  return summary_->mass() -
         static_cast<double>(rank_ + (absorbed.is_empty() ? 0 : absorbed.rank()));
}

double Likelihood::spread_factor() const { return summary_->mass() / std::max(degrees(), 1e-3); }

const Vector& Likelihood::sheet_expectations() const {
  return criterion_.is_restricted || criterion_.is_weighted ? expectations_ : weights_;
}

void Likelihood::add_sheet_derivatives(Point& point) {
  const Index width = summary_->width();
  summary_->find_residuals(&normal_[width * (width - 1)], residuals_);
  has_residuals_ = true;
  const Vector& expectations = sheet_expectations();
  if (&expectations == &expectations_) expectations_.resize(weights_.size());
  for (const Sheet& sheet : summary_->sheets()) {
    if (&expectations == &expectations_) {
      sheet.set_expectations(weights_, criterion_.is_restricted ? &leverages_ : nullptr,
                             expectations_);
    }
    sheet.weigh(weights_, residuals_.data(), weighted_);
    sheet.set_squares(weighted_, squares_);
    sheet.add_derivatives(weights_, expectations, squares_, point);
  }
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

  const Index width = summary_->width();
  const double* const coefficients = &normal_[width * (width - 1)];
  for (Index j = 0, at = 0; j < width; ++j) {
    for (Index i = 0; i <= j; ++i) {
      packed_[at++] = (i == j ? 1 : 2) * coefficients[i] * coefficients[j];
    }
  }
  const Matrix& products = summary_->products();
  squares_.head(products.cols()).noalias() = products.transpose().lazyProduct(packed_);
  if (products.cols() > 0) summary_->absorbed().adjust_squares(coefficients, squares_);
  if (!summary_->sheets().empty()) add_sheet_derivatives(point);
  for (const Pool& pool : summary_->pools()) {
    if (pool.size == 1) {
      add_single_derivatives(pool, point);
    } else if (pool.size == 2) {
      add_derivatives<2>(pool, point);
    } else {
      add_derivatives<Eigen::Dynamic>(pool, point);
    }
  }
  for (Index k = 0; k < point.gradient.size(); ++k) {
    for (Index l = 0; l <= k; ++l) {
      point.observed(k, l) = point.observed(l, k) -= point.expected(l, k);
      point.expected(k, l) = point.expected(l, k);
    }
  }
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

// Shares a `sum` over the strip's pool among the families, by their weights. Where they have none,
// it returns each one's part instead, for the caller to add along with its own.
double Likelihood::add_weighted_constant(const Strip& strip, const double sum) {
  const double count = summary_->pools()[strip.pool].count;
  const double part = count > 0 ? sum / count : 0;
  const double* const masses = summary_->masses(strip.first_slot);
  if (masses == nullptr) return part;
  slopes_.segment(strip.first_slot, strip.families) +=
      part * Eigen::Map<const Vector>(masses, strip.families);
  return 0;
}

void Likelihood::add_single_slopes(const Strip& strip, const Vector& direction) {
  const Pool& pool = summary_->pools()[strip.pool];
  const double* const kernels = summary_->kernels(pool);
  const double inverse = weights_[pool.first_pair];
  double part = 0;
  for (Index k = 0; k < direction.size(); ++k) part += inverse * direction[k] * kernels[k];
  const double* const residuals = &residuals_[strip.first_value];
  const double constant = add_weighted_constant(strip, part * spared_count(pool));
  sample_.loops->add_product(constant, -part * inverse, residuals, residuals, strip.families,
                             &slopes_[strip.first_slot]);
}

// With K the kernels mixed by `direction`, a block's slope is tr(P K) - r' P K P r. Under
// REML, each block of a pool takes an equal part of its leverages.
template <int Size>
void Likelihood::add_slopes(const Strip& strip, const Vector& direction) {
  using View = Eigen::Map<const Block<Size>>;
  const Pool& pool = summary_->pools()[strip.pool];
  const Index n = pool.size;
  Block<Size> form = Block<Size>::Zero(n, n);
  for (Index k = 0; k < direction.size(); ++k) {
    form += direction[k] * View(summary_->kernels(pool) + k * n * n, n, n);
  }
  const View inverse(precision(pool), n, n);
  const Block<Size> part = inverse * form;
  form.noalias() = part * inverse;
  const double lost =
      criterion_.is_restricted ? form.cwiseProduct(block_of<Size>(pool, leverages_)).sum() : 0;
  const double constant = add_weighted_constant(strip, pool.count * part.trace() - lost);
  const auto cell = [&](const Index r) {
    return &residuals_[strip.first_value + r * strip.families];
  };
  for (Index s = 0; s < n; ++s) {
    for (Index r = 0; r <= s; ++r) {
      sample_.loops->add_product(s == 0 ? constant : 0, (r == s ? -1 : -2) * form(r, s), cell(r),
                                 cell(s), strip.families, &slopes_[strip.first_slot]);
    }
  }
}

const Vector& Likelihood::family_slopes(const Vector& direction) {
  const Index width = summary_->width();
  if (!has_residuals_) summary_->find_residuals(&normal_[width * (width - 1)], residuals_);
  has_residuals_ = true;
  slopes_.setZero(static_cast<Index>(summary_->slots().size()));
  for (const Sheet& sheet : summary_->sheets()) {
    sheet.set_slopes(sheet_expectations(), squares_, direction, slopes_);
  }
  for (const Strip& strip : summary_->strips()) {
    const int size = summary_->pools()[strip.pool].size;
    if (size == 1) {
      add_single_slopes(strip, direction);
    } else if (size == 2) {
      add_slopes<2>(strip, direction);
    } else {
      add_slopes<Eigen::Dynamic>(strip, direction);
    }
  }
  return slopes_;
}

}  // namespace heritwin::scan
