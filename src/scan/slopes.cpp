// Each family's part in the gradient of a Likelihood, which gives sandwiches and scores.

#include "scan/likelihood.h"
#include "scan/pool_block.h"

namespace heritwin::scan {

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
  using View = Eigen::Map<const PoolBlock<Size>>;
  const Pool& pool = summary_->pools()[strip.pool];
  const Index n = pool.size;
  PoolBlock<Size> form = PoolBlock<Size>::Zero(n, n);
  for (Index k = 0; k < direction.size(); ++k) {
    form += direction[k] * View(summary_->kernels(pool) + k * n * n, n, n);
  }
  const View inverse(precision(pool), n, n);
  const PoolBlock<Size> part = inverse * form;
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
