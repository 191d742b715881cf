#ifndef HERITWIN_HLM_MEAN_SHARES_H
#define HERITWIN_HLM_MEAN_SHARES_H

// With independent priors on the SDs of q effects, a component is absent only if q SDs vanish at
// once, so the prior all but rules that out. This factor mends that. It is the product, over the
// components and over some pools of the effects, of (the pool's mean share)^(-power).

#include "hlm/model.h"

namespace heritwin::hlm {

// Returns the factor's logarithm, and adds its gradient to `by_value`.
inline double add_mean_shares(const PooledShares& pooled, const Vector& values, Vector& by_value) {
  if (pooled.sds.empty()) return 0;
  Matrix shares(pooled.weights.cols(), pooled.sds.size());
  for (Index k = 0; k < shares.cols(); ++k) {
    for (Index j = 0; j < shares.rows(); ++j) {
      shares(j, k) = values[pooled.sds[k][j]] * values[pooled.sds[k][j]];
    }
  }
  const Vector totals = shares.rowwise().sum();
  shares.array().colwise() /= totals.array();
  const Matrix means = pooled.weights.lazyProduct(shares);
  const Matrix by_mean = -(means.array().inverse().colwise() * pooled.powers.array());
  const Matrix by_share = pooled.weights.transpose().lazyProduct(by_mean);
  for (Index j = 0; j < shares.rows(); ++j) {
    const double through_total = by_share.row(j).dot(shares.row(j));
    for (Index k = 0; k < shares.cols(); ++k) {
      const int sd = pooled.sds[k][j];
      by_value[sd] += 2 * values[sd] / totals[j] * (by_share(j, k) - through_total);
    }
  }
  return -(means.array().log().colwise() * pooled.powers.array()).sum();
}

}  // namespace heritwin::hlm

#endif
