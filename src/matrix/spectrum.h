#ifndef HERITWIN_MATRIX_SPECTRUM_H
#define HERITWIN_MATRIX_SPECTRUM_H

#include "matrix/reduction.h"

namespace heritwin::matrix {

// The eigenvalues, in no order, and the eigenvectors of a symmetric matrix.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

// Unlike Eigen's solver, it can be interrupted. It counts a step per row.
Spectrum find_spectrum(const Square& matrix, PassKernel pass, Progress& progress);

}  // namespace heritwin::matrix

#endif
