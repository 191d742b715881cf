#ifndef HERITWIN_SEM_PRODUCT_H
#define HERITWIN_SEM_PRODUCT_H

#include "core/linear_algebra.h"

// Large matrix products. Eigen's are compiled for the narrowest registers, and R's BLAS is often
// the reference one. These use the widest that the processor has, which is about four times as
// quick.

namespace heritwin::sem {

// sum += factor * left * right'
void add_product(Eigen::Ref<Matrix> sum, const MatrixView& left, const MatrixView& right,
                 double factor = 1);

// sum += columns * columns', on and below the diagonal. What lies above it is left undefined.
void add_squares(Matrix& sum, const MatrixView& columns);

}  // namespace heritwin::sem

#endif
