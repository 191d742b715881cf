#ifndef HERITWIN_HLM_KERNELS_PERSONAL_KERNELS_H
#define HERITWIN_HLM_KERNELS_PERSONAL_KERNELS_H

// The factor of each family's own covariance. The steps are those of semidefinite_cholesky() and
// its reverse, on lower triangles that are stored column by column.

#include "core/lane.h"
#include "hlm/kernels/table.h"

namespace heritwin::hlm {
namespace {

// Visits what makes up the covariance of effects i and j: each product of two members' weights,
// with its place in the sources' covariance.
template <typename Visit>
HERITWIN_INLINE void each_term(const PersonalBatches& on, const int batch, const int i, const int j,
                               Visit& visit) {
  const int terms = on.terms;
  const ConstSlots weights =
      lanes(on.weights) + static_cast<long long>(batch) * on.size / on.effects * terms;
  const ConstSlots left = weights + i / on.effects * terms;
  const ConstSlots right = weights + j / on.effects * terms;
  for (int d = 0; d < terms; ++d) {
    const int column = (j * terms + d) * on.size * terms + i * terms;
    for (int c = 0; c < terms; ++c) visit.add(left[c] * right[d], column + c);
  }
}

struct TermSum {
  const double* covariance;
  Lane total;
  HERITWIN_INLINE void add(const Lane& weight, const int at) { total += weight * covariance[at]; }
};

struct TermGradient {
  Slots totals;
  Lane gradient;
  HERITWIN_INLINE void add(const Lane& weight, const int at) const {
    totals[at] += weight * gradient;
  }
};

inline void personal_factors(const PersonalBatches& on, const double* const covariance) {
  const int size = on.size;
  for (int batch = 0; batch < on.batches; ++batch) {
    const Slots a = lanes(on.factor) + static_cast<long long>(batch) * size * size;
    for (int j = 0; j < size; ++j) {
      Lane inverse = 0;
      for (int i = j; i < size; ++i) {
        TermSum entry{covariance, 0};
        each_term(on, batch, i, j, entry);
        Lane rest = entry.total;
        for (int k = 0; k < j; ++k) rest -= a[k * size + i] * a[k * size + j];
        if (i == j) inverse = if_less(1e-13 * entry.total, rest, 1 / sqrt(rest), 0);
        a[j * size + i] = rest * inverse;
      }
    }
  }
}

inline void reverse_personal_factors(const PersonalBatches& on, double* const covariance_gradient) {
  const int size = on.size;
  const int entries = size * on.terms * size * on.terms;
  const Slots totals = lanes(on.scratch);
  for (int i = 0; i < entries; ++i) totals[i] = 0;
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConstSlots a = lanes(on.factor) + static_cast<long long>(batch) * size * size;
    const Slots gradient = lanes(on.factor_gradient) + static_cast<long long>(batch) * size * size;
    for (int j = size - 1; j >= 0; --j) {
      const Lane inverse = if_less(0, a[j * size + j], 1 / a[j * size + j], 0);
      Lane through_pivot = 0;
      for (int i = j; i < size; ++i) through_pivot += gradient[j * size + i] * a[j * size + i];
      for (int i = j; i < size; ++i) {
        Lane own = gradient[j * size + i] * inverse;
        if (i == j) own -= 0.5 * through_pivot * inverse * inverse;
        for (int k = 0; k < j; ++k) {
          gradient[k * size + j] -= own * a[k * size + i];
          gradient[k * size + i] -= own * a[k * size + j];
        }
        const TermGradient entry{totals, own};
        each_term(on, batch, i, j, entry);
      }
    }
  }
  for (int i = 0; i < entries; ++i) covariance_gradient[i] = sum(totals[i]);
}

}  // namespace
}  // namespace heritwin::hlm

#endif
