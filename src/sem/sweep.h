#ifndef HERITWIN_SEM_SWEEP_H
#define HERITWIN_SEM_SWEEP_H

#include <cmath>

#include "sem/likelihood.h"

// Gauss-Jordan elimination, in place, on symmetric n x n matrices. Most of ours have two or three
// rows, where plain loops beat a library's set-up costs several times over.

namespace heritwin::sem {

inline void sweep(double* const matrix, const Index n, const Index pivot) {
  double* const swept = matrix + pivot * n;
  const double inverse = 1 / swept[pivot];
  for (Index j = 0; j < n; ++j) {
    if (j == pivot) continue;
    double* const column = matrix + j * n;
    const double factor = column[pivot] * inverse;
    for (Index i = 0; i < n; ++i) column[i] -= factor * swept[i];
    column[pivot] = factor;
  }
  for (Index i = 0; i < n; ++i) swept[i] *= -inverse;
  swept[pivot] = inverse;
}

// Returns the log-determinant, or NaN if the matrix is not positive definite.
inline double invert(double* const matrix, const Index n) {
  double logarithm = 0;
  double product = 1;
  for (Index k = 0; k < n; ++k) {
    const double pivot = matrix[k * n + k];
    if (!(pivot > 1e-13)) return kNotANumber;
    product *= pivot;
    if (product < 1e-200 || product > 1e200) {
      logarithm += std::log(product);
      product = 1;
    }
    sweep(matrix, n, k);
  }
  return logarithm + std::log(product);
}

// Solves normal equations bordered by a last row and column for the response. The last column ends
// as the coefficients and the residual sum of squares, and the rest as the inverse. An aliased
// covariate gets zeros. `scratch` has room for n values, and ends with each covariate's pivot, or 1
// if it is aliased. Returns the rank.
inline Index regress(double* const matrix, const Index n, double* const scratch) {
  for (Index k = 0; k < n; ++k) scratch[k] = matrix[k * n + k];
  Index rank = 0;
  for (Index k = 0; k + 1 < n; ++k) {
    if (matrix[k * n + k] > 1e-11 * scratch[k]) {
      scratch[k] = matrix[k * n + k];
      sweep(matrix, n, k);
      ++rank;
    } else {
      scratch[k] = 1;
      for (Index i = 0; i < n; ++i) matrix[k * n + i] = matrix[i * n + k] = 0;
    }
  }
  return rank;
}

}  // namespace heritwin::sem

#endif
