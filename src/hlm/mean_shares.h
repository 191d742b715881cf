#ifndef HERITWIN_HLM_MEAN_SHARES_H
#define HERITWIN_HLM_MEAN_SHARES_H

// With independent priors on the SDs of q effects, a component is absent only if q SDs vanish at
// once, so the prior all but rules that out. This factor gives the components' mean shares the
// prior that one effect's shares have: it is the product of (mean share)^(-(q - 1) / 2).

#include <vector>

#include "core/families.h"

namespace heritwin::hlm {

// `sds` has, per component, the positions of its effects' SDs. Returns the factor's logarithm, and
// adds its gradient to `by_value`.
inline double add_mean_shares(const std::vector<std::vector<int>>& sds, const Vector& values,
                              Vector& by_value) {
  if (sds.empty()) return 0;
  const auto effects = static_cast<Index>(sds.front().size());
  Matrix shares(effects, sds.size());
  for (Index k = 0; k < shares.cols(); ++k) {
    for (Index j = 0; j < effects; ++j) shares(j, k) = values[sds[k][j]] * values[sds[k][j]];
  }
  const Vector totals = shares.rowwise().sum();
  shares.array().colwise() /= totals.array();
  const Vector inverse_sums = shares.colwise().sum().cwiseInverse();
  const Vector through_totals = shares.lazyProduct(inverse_sums);
  const auto power = static_cast<double>(effects - 1);
  for (Index k = 0; k < shares.cols(); ++k) {
    for (Index j = 0; j < effects; ++j) {
      by_value[sds[k][j]] -=
          power * values[sds[k][j]] / totals[j] * (inverse_sums[k] - through_totals[j]);
    }
  }
  return power / 2 * (static_cast<double>(effects) * inverse_sums.array()).log().sum();
}

}  // namespace heritwin::hlm

#endif
