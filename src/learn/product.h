#ifndef HERITWIN_LEARN_PRODUCT_H
#define HERITWIN_LEARN_PRODUCT_H

#include "core/linear_algebra.h"
#include "learn/kernels/table.h"

namespace heritwin::learn {

// product = left * right. Eigen itself is compiled for the narrowest registers.
inline void multiply(const KernelTable& table, const MatrixView& left, const MatrixView& right,
                     Matrix& product) {
  product.resize(left.rows(), right.cols());
  if (left.rows() < kProductRows) {
    product.noalias() = left.lazyProduct(right);
    return;
  }
  table.multiply({left.data(), left.outerStride()}, {right.data(), right.outerStride()},
                 static_cast<int>(left.rows()), static_cast<int>(left.cols()),
                 static_cast<int>(right.cols()), product.data());
}

}  // namespace heritwin::learn

#endif
