#ifndef HERITWIN_HLM_KERNELS_LINEAR_KERNELS_H
#define HERITWIN_HLM_KERNELS_LINEAR_KERNELS_H

#include "core/lane.h"
#include "hlm/kernels/table.h"

namespace heritwin::hlm {
namespace {

// A store to a slot may alias any memory, so the kernels copy what their loops would otherwise read
// again after each one.
inline void times(const DesignSlots& design, const double* const coefficients,
                  double* const product) {
  const DesignSlots x = design;
  const ConstSlots values = lanes(x.values);
  for (int slot = 0; slot < x.slots; ++slot) {
    const int end = x.start[slot + 1];
    int k = x.start[slot];
    Lane even = 0;
    Lane odd = 0;
    for (; k + 1 < end; k += 2) {
      even += values[k] * coefficients[x.column[k]];
      odd += values[k + 1] * coefficients[x.column[k + 1]];
    }
    if (k < end) even += values[k] * coefficients[x.column[k]];
    lanes(product)[slot] = even + odd;
  }
}

inline void transposed_times(const DesignSlots& design, const double* const weights,
                             double* const totals, double* const result) {
  const DesignSlots x = design;
  const ConstSlots values = lanes(x.values);
  const Slots sums = lanes(totals);
  for (int j = 0; j < x.columns; ++j) sums[j] = 0;
  for (int slot = 0; slot < x.slots; ++slot) {
    const Lane weight = lanes(weights)[slot];
    const int end = x.start[slot + 1];
    for (int k = x.start[slot]; k < end; ++k) sums[x.column[k]] += values[k] * weight;
  }
  for (int j = 0; j < x.columns; ++j) result[j] = sum(sums[j]);
}

inline void polynomials(const int slots, const double* const coefficients, const double t,
                        const double scale, double* const values, double* const slopes) {
  for (int slot = 0; slot < slots; ++slot) {
    const ConstSlots c = lanes(coefficients) + 7LL * slot;
    Lane slope = c[6];
    Lane value = slope * t + c[5];
#pragma GCC unroll 5
    for (int k = 4; k >= 0; --k) {
      slope = slope * t + value;
      value = value * t + c[k];
    }
    lanes(values)[slot] = value;
    lanes(slopes)[slot] = slope * scale;
  }
}

// Where row i starts in a lower triangle that is stored row by row.
HERITWIN_INLINE int row_start(const int i) { return i * (i + 1) / 2; }

#define HERITWIN_UNROLL _Pragma("GCC unroll 4")

// Entry (i, j) of a symmetric matrix that is stored as that triangle, in lanes or in slots.
template <typename Triangle>
HERITWIN_INLINE decltype(auto) symmetric(const Triangle a, const int i, const int j) {
  return a[i < j ? row_start(j) + i : row_start(i) + j];
}

// The sweep operator turns a positive definite triangle into minus its inverse. Unlike a Cholesky
// factor it needs no root. This form is small enough to stay in registers, and returns the
// determinant.
template <int Size>
HERITWIN_INLINE Lane sweep_small(Lane* const a) {
  Lane determinant = 1;
  HERITWIN_UNROLL for (int k = 0; k < Size; ++k) {
    determinant *= symmetric(a, k, k);
    const Lane inverse = 1 / symmetric(a, k, k);
    HERITWIN_UNROLL for (int i = Size - 1; i >= 0; --i) {
      if (i == k) continue;
      const Lane ratio = symmetric(a, i, k) * inverse;
      HERITWIN_UNROLL for (int j = 0; j <= i; ++j) {
        if (j != k) symmetric(a, i, j) -= ratio * symmetric(a, j, k);
      }
      symmetric(a, i, k) = ratio;
    }
    symmetric(a, k, k) = -inverse;
  }
  return determinant;
}

// Sweeps `Pivots` rows from `first` on, in one pass over the rest, since loading and storing an
// entry costs more than its arithmetic. Multiplies `determinant` by theirs.
template <int Pivots>
void sweep_block(const Slots a, const int size, const int first, const Slots columns,
                 Lane& determinant) {
  Lane block[Pivots * (Pivots + 1) / 2];
  HERITWIN_UNROLL for (int p = 0; p < Pivots; ++p) {
    HERITWIN_UNROLL for (int q = 0; q <= p; ++q) {
      symmetric(block, p, q) = symmetric(a, first + p, first + q);
    }
  }
  determinant *= sweep_small<Pivots>(block);
  for (int other = 0; other < size - Pivots; ++other) {
    const int i = other < first ? other : other + Pivots;
    const Slots own = columns + other * Pivots;
    HERITWIN_UNROLL for (int p = 0; p < Pivots; ++p) own[p] = symmetric(a, i, first + p);
    Lane ratio[Pivots];
    HERITWIN_UNROLL for (int p = 0; p < Pivots; ++p) {
      ratio[p] = 0;
      HERITWIN_UNROLL for (int q = 0; q < Pivots; ++q) ratio[p] -= symmetric(block, p, q) * own[q];
      symmetric(a, i, first + p) = ratio[p];
    }
    const Slots row = a + row_start(i);
    for (int j = 0; j <= other; ++j) {
      Slot entry = row[j < first ? j : j + Pivots];
      Lane rest = entry;
      HERITWIN_UNROLL for (int p = 0; p < Pivots; ++p) rest -= ratio[p] * columns[j * Pivots + p];
      entry = rest;
    }
  }
  HERITWIN_UNROLL for (int p = 0; p < Pivots; ++p) {
    HERITWIN_UNROLL for (int q = 0; q <= p; ++q) {
      symmetric(a, first + p, first + q) = symmetric(block, p, q);
    }
  }
}

// Returns the log determinant. `columns` is scratch for four.
HERITWIN_INLINE Lane sweep(const Slots a, const int size, const Slots columns) {
  Lane log_determinant = 0;
  // Logarithms are dear, and eight pivots cannot overflow.
  for (int k = 0; k < size;) {
    const int end = k + 8 < size ? k + 8 : size;
    Lane determinant = 1;
    for (; k + 4 <= end; k += 4) sweep_block<4>(a, size, k, columns, determinant);
    for (; k + 2 <= end; k += 2) sweep_block<2>(a, size, k, columns, determinant);
    for (; k < end; ++k) sweep_block<1>(a, size, k, columns, determinant);
    log_determinant += log(determinant);
  }
  return log_determinant;
}

// The lower triangle of Z K Z'. `half` is a row of Z K.
template <int Width>
HERITWIN_INLINE void spread_covariance(const MarginalBatches& on, const ConstSlots z,
                                       const Slots half, Slots v) {
  const int width = Width > 0 ? Width : on.width;
  for (int j = 0; j < on.count; v = v + ++j) {
    const double* const block = on.covariance + on.first[j] * on.size;
    if (Width == 1) {
      const Lane own = z[j];
      for (int k = 0; k <= j; ++k) v[k] = own * z[k] * block[on.first[k]];
      continue;
    }
    for (int k = 0; k <= j; ++k) {
      const int first = on.first[k];
      const bool is_new = k == 0 || first != on.first[k - 1];
      for (int b = 0; is_new && b < width; ++b) {
        Lane total = 0;
        for (int a = 0; a < width; ++a) total += z[j * width + a] * block[a * on.size + first + b];
        half[b] = total;
      }
      Lane total = 0;
      for (int b = 0; b < width; ++b) total += half[b] * z[k * width + b];
      v[k] = total;
    }
  }
}

// Its reverse, for row j of the gradient of that triangle.
template <int Width>
HERITWIN_INLINE void gather_gradient(const MarginalBatches& on, const ConstSlots z, const int j,
                                     const ConstSlots row, const Slots totals) {
  const int width = Width > 0 ? Width : on.width;
  const Slots block = totals + on.first[j] * on.size;
  if (Width == 1) {
    const Lane own = z[j];
    for (int k = 0; k <= j; ++k) block[on.first[k]] += own * z[k] * row[k];
    return;
  }
  for (int k = 0; k <= j;) {
    const int start = k;
    const int first = on.first[start];
    while (k <= j && on.first[k] == first) ++k;
    for (int b = 0; b < width; ++b) {
      Lane total = 0;
      for (int i = start; i < k; ++i) total += row[i] * z[i * width + b];
      for (int a = 0; a < width; ++a) block[a * on.size + first + b] += z[j * width + a] * total;
    }
  }
}

// A family's observations are Normal(0, V), with V = Z K Z' + noise. With s = V^-1 residual, the
// gradient of the log density with respect to V is (s s' - V^-1) / 2.
template <int Width>
double marginal_of_width(const MarginalBatches on) {
  const int count = on.count;
  const Slots v = lanes(on.scratch);
  const Slots solved = v + count * count;
  const Slots work = solved + count;
  const Slots totals = work + 4 * count + on.size;
  for (int i = 0; i < on.size * on.size; ++i) totals[i] = 0;

  Lane deviance = 0;
  for (int batch = 0; batch < on.batches; ++batch) {
    const ConstSlots z = lanes(on.z) + batch * count * on.width;
    const Slots residual = lanes(on.residual) + batch * count;
    const Slots noise = lanes(on.noise) + batch * count;
    const Lane weight = lanes(on.weight)[batch];
    spread_covariance<Width>(on, z, work, v);
    for (int j = 0; j < count; ++j) v[row_start(j) + j] += noise[j];
    deviance += weight * sweep(v, count, work);

    Slots row = v;
    for (int j = 0; j < count; row = row + ++j) {
      const Lane own = residual[j];
      Lane total = row[j] * own;
      for (int k = 0; k < j; ++k) {
        total += row[k] * residual[k];
        solved[k] -= row[k] * own;
      }
      solved[j] = -total;
    }
    row = v;
    for (int j = 0; j < count; row = row + ++j) {
      const Lane own = solved[j];
      deviance += own * residual[j];
      residual[j] = own;
      for (int k = 0; k <= j; ++k) row[k] = own * solved[k] + weight * row[k];
      noise[j] = row[j];
      row[j] *= 0.5;
      gather_gradient<Width>(on, z, j, row, totals);
    }
  }
  for (int i = 0; i < on.size * on.size; ++i) on.covariance_gradient[i] += sum(totals[i]);
  return -sum(deviance) / 2;
}

inline double marginal(const MarginalBatches& on) {
  if (on.width == 1) return marginal_of_width<1>(on);
  return on.width == 2 ? marginal_of_width<2>(on) : marginal_of_width<0>(on);
}

}  // namespace
}  // namespace heritwin::hlm

#endif
