#ifndef HERITWIN_HLM_KERNELS_CONDITIONAL_KERNELS_H
#define HERITWIN_HLM_KERNELS_CONDITIONAL_KERNELS_H

// The symbols are those of conditional.h. Matrices of lanes are stored row by row.

#include "core/lane.h"
#include "hlm/kernels/table.h"

namespace heritwin::hlm {
namespace {

template <bool Personal>
struct ConditionalBatch {
  ConditionalBatch(const ConditionalBatches& on, const int batch)
      : size(on.size),
        factor(on.factor + (Personal ? static_cast<long long>(batch) * size * size * kLanes : 0)),
        offset(on.offset + batch * kLanes),
        weighted(lanes(on.state) + static_cast<long long>(batch) * (size * (2 * size + 4) + 1)),
        inverse(weighted + size * size),
        pull(inverse + size * size),
        z(pull + size),
        w(z + size),
        mean(w + size),
        log_determinant(mean + size) {}

  // Lanes without a family stay zero, and so add nothing to any gradient.
  HERITWIN_INLINE void gather(const double* const values, const Slots result) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      const int first = offset[lane];
      for (int j = 0; j < size; ++j)
        result.start[j * kLanes + lane] = first < 0 ? 0 : values[first + j];
    }
  }

  HERITWIN_INLINE void scatter(const ConstSlots values, double* const result) const {
    for (int lane = 0; lane < kLanes && offset[lane] >= 0; ++lane) {
      for (int j = 0; j < size; ++j) result[offset[lane] + j] = values.start[j * kLanes + lane];
    }
  }

  HERITWIN_INLINE Lane c(const int i, const int j) const {
    return Personal ? lanes(factor)[j * size + i] : Lane(factor[j * size + i]);
  }

  // result = C x and result = C'x.
  HERITWIN_INLINE void times_factor(const ConstSlots x, const Slots result) const {
    for (int i = 0; i < size; ++i) {
      Lane total = 0;
      for (int k = 0; k <= i; ++k) total += c(i, k) * x[k];
      result[i] = total;
    }
  }

  HERITWIN_INLINE void times_transpose(const ConstSlots x, const Slots result) const {
    for (int j = 0; j < size; ++j) {
      Lane total = 0;
      for (int i = j; i < size; ++i) total += c(i, j) * x[i];
      result[j] = total;
    }
  }

  // x = L^-1 x and x = L^-T x.
  HERITWIN_INLINE void solve_lower(const Slots x) const {
    for (int i = size - 1; i >= 0; --i) {
      Lane total = 0;
      for (int k = 0; k <= i; ++k) total += inverse[i * size + k] * x[k];
      x[i] = total;
    }
  }

  HERITWIN_INLINE void solve_upper(const Slots x) const {
    for (int i = 0; i < size; ++i) {
      Lane total = 0;
      for (int k = i; k < size; ++k) total += inverse[k * size + i] * x[k];
      x[i] = total;
    }
  }

  int size;
  const double* factor;
  const int* offset;
  Slots weighted;  // Lambda C.
  Slots inverse;   // L^-1.
  Slots pull;
  Slots z;
  Slots w;
  Slots mean;             // w at z = 0.
  Slots log_determinant;  // Of L^-1.
};

// Overwrites the lower triangle of a positive definite matrix with the inverse of its Cholesky
// factor, and returns the logarithm of that inverse's determinant.
inline Lane invert_cholesky(const Slots a, const int size) {
  Lane log_determinant = 0;
  Lane product = 1;
  for (int j = 0; j < size; ++j) {
    Lane pivot = 0;
    for (int i = j; i < size; ++i) {
      Lane rest = a[i * size + j];
      for (int k = 0; k < j; ++k) rest -= a[i * size + k] * a[j * size + k];
      if (i == j) pivot = 1 / sqrt(rest);
      a[i * size + j] = i == j ? pivot : rest * pivot;
    }
    product *= pivot;
    if (j % 8 == 7 || j == size - 1) {
      log_determinant += log(product);
      product = 1;
    }
  }
  for (int j = 0; j < size; ++j) {
    for (int i = j + 1; i < size; ++i) {
      Lane total = 0;
      for (int k = j; k < i; ++k) total -= a[i * size + k] * a[k * size + j];
      a[i * size + j] = total * a[i * size + i];
    }
  }
  return log_determinant;
}

template <typename Batch>
HERITWIN_INLINE void factorise(const Batch& b, const ConstSlots precision, const int effects) {
  const int size = b.size;
  for (int first = 0; first < size; first += effects) {
    for (int i = first; i < first + effects; ++i) {
      for (int j = 0; j < first + effects; ++j) {
        Lane total = 0;
        for (int a = 0; a < effects; ++a) total += precision[i * effects + a] * b.c(first + a, j);
        b.weighted[i * size + j] = total;
      }
    }
  }
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j <= i; ++j) {
      Lane total = i == j ? 1 : 0;
      for (int k = i; k < size; ++k) total += b.c(k, i) * b.weighted[k * size + j];
      b.inverse[i * size + j] = total;
    }
  }
  *b.log_determinant = invert_cholesky(b.inverse, size);
}

template <bool Personal>
void condition_with(const ConditionalBatches& on, const double* const pull) {
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConditionalBatch<Personal> b(on, batch);
    b.gather(pull, b.pull);
    factorise(b, lanes(on.precision) + batch * on.size * on.effects, on.effects);
    b.times_transpose(b.pull, b.mean);
    b.solve_lower(b.mean);
    b.solve_upper(b.mean);
  }
}

template <bool Personal>
void place_with(const ConditionalBatches& on, const double* const z, double* const effects,
                double* const log_density) {
  const Slots work = lanes(on.scratch);
  // A lane that is read just after its parts were written stalls, so all are written first.
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConditionalBatch<Personal> b(on, batch);
    b.gather(z, b.z);
  }
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConditionalBatch<Personal> b(on, batch);
    for (int j = 0; j < b.size; ++j) b.w[j] = b.z[j];
    b.solve_upper(b.w);
    Lane total = *b.log_determinant;
    for (int j = 0; j < b.size; ++j) {
      const Lane w = b.w[j] + b.mean[j];
      b.w[j] = w;
      total -= 0.5 * w * w;
    }
    b.times_factor(b.w, work);
    b.scatter(work, effects);
    work[0] = total;
    for (int lane = 0; lane < kLanes && b.offset[lane] >= 0; ++lane) {
      log_density[on.family[batch * kLanes + lane]] = on.scratch[lane];
    }
  }
}

// Minus twice the gradient with respect to L L', given the gradients v of z and y of C't. That is
// y m' + m y' + L^-T S L^-1, where m is the mean of w, and S is the identity plus the symmetric
// matrix whose lower triangle is that of z v'.
template <typename Batch>
HERITWIN_INLINE void curvature_gradient(const Batch& b, const ConstSlots v, const ConstSlots y,
                                        const Slots half, const Slots curvature) {
  const int size = b.size;
  for (int j = 0; j < size; ++j) {
    // Column j of S L^-1, from running sums below and above each row.
    Lane total = 0;
    for (int i = j; i < size; ++i) {
      total += v[i] * b.inverse[i * size + j];
      half[i] = b.inverse[i * size + j] + b.z[i] * total;
    }
    total = 0;
    for (int i = size - 1; i > j; --i) {
      total += b.z[i] * b.inverse[i * size + j];
      half[i - 1] += v[i - 1] * total;
    }
    for (int i = j; i < size; ++i) {
      total = y[i] * b.mean[j] + b.mean[i] * y[j];
      for (int k = i; k < size; ++k) total += b.inverse[k * size + i] * half[k];
      curvature[i * size + j] = total;
    }
    // Apart, since GCC keeps a sum that is stored twice out of its registers.
    for (int i = j + 1; i < size; ++i) curvature[j * size + i] = curvature[i * size + j];
  }
}

template <bool Personal>
void reverse_with(const ConditionalBatches& on, const double* const effect_gradient,
                  double* const z_gradient, double* const pull_gradient,
                  double* const factor_gradient) {
  const int size = on.size;
  const Slots by_effect = lanes(on.scratch);
  const Slots v = by_effect + size;
  const Slots y = v + size;
  const Slots work = y + size;
  const Slots curvature = work + size;
  const Slots totals = curvature + size * size;
  for (int i = 0; i < size * size; ++i) totals[i] = 0;
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConditionalBatch<Personal> b(on, batch);
    b.gather(effect_gradient, by_effect);
    b.times_transpose(by_effect, v);
    for (int j = 0; j < size; ++j) v[j] -= b.w[j];
    b.solve_lower(v);
    for (int j = 0; j < size; ++j) y[j] = v[j];
    b.solve_upper(y);
    curvature_gradient(b, v, y, work, curvature);
    for (int end = on.effects; end <= size; end += on.effects) {
      for (int i = end - on.effects; i < end; ++i) {
        for (int j = 0; j <= i; ++j) {
          Lane total = by_effect[i] * b.w[j] + b.pull[i] * y[j];
          for (int k = 0; k < end; ++k) total -= b.weighted[i * size + k] * curvature[k * size + j];
          if (Personal) {
            lanes(factor_gradient)[(static_cast<long long>(batch) * size + j) * size + i] = total;
          } else {
            totals[j * size + i] += total;
          }
        }
      }
    }
    b.scatter(v, z_gradient);
    b.times_factor(y, work);
    b.scatter(work, pull_gradient);
  }
  for (int i = 0; i < size * size && !Personal; ++i) factor_gradient[i] = sum(totals[i]);
}

inline void condition(const ConditionalBatches& on, const double* const pull) {
  (on.personal ? condition_with<true> : condition_with<false>)(on, pull);
}

inline void place(const ConditionalBatches& on, const double* const z, double* const effects,
                  double* const log_density) {
  (on.personal ? place_with<true> : place_with<false>)(on, z, effects, log_density);
}

inline void reverse(const ConditionalBatches& on, const double* const effect_gradient,
                    double* const z_gradient, double* const pull_gradient,
                    double* const factor_gradient) {
  (on.personal ? reverse_with<true> : reverse_with<false>)(on, effect_gradient, z_gradient,
                                                           pull_gradient, factor_gradient);
}

}  // namespace
}  // namespace heritwin::hlm

#endif
