#ifndef HERITWIN_MATRIX_REDUCTION_H
#define HERITWIN_MATRIX_REDUCTION_H

#include "core/parallel.h"
#include "matrix/kernels/table.h"
#include "matrix/square.h"

namespace heritwin::matrix {

// A symmetric matrix as Q T Q', where T is tridiagonal and Q is a product of Householder's
// reflections. That is all that it takes to rotate data to the matrix's eigenvectors, which would
// themselves cost several times as much to form. It is a view of the caller's memory.
class Reduction {
 public:
  // The numbers that `storage` must hold.
  static Index storage_size(Index size);

  // reduce() must have been called on this storage before anything else is.
  Reduction(double* storage, Index size) : storage_(storage), size_(size) {}

  // Each column counts the square of its length from the diagonal down as steps.
  void reduce(const Square& matrix, PassKernel pass, Progress& progress);
  // Multiplies `values`, which has a row per row of the matrix, by the transposed eigenvectors, and
  // returns the eigenvalues. Their order does not depend on the values. It counts a step per row.
  Vector rotate(Eigen::Ref<Matrix> values, Progress& progress) const;

 private:
  Index padded() const { return (size_ + kTile - 1) / kTile * kTile; }
  // Below the diagonal, column k ends as the unit vector of the kth reflection.
  double& entry(Index row, Index column) const;
  Eigen::Map<Vector> diagonal() const { return {storage_ + 1, size_}; }
  Eigen::Map<Vector> subdiagonal() const { return {storage_ + 1 + size_, size_}; }
  void copy_from(const Square& matrix, Progress& progress);

  // The place of the first tile, then T, and then the tiles, aligned to a line of the cache.
  double* storage_;
  Index size_;
};

}  // namespace heritwin::matrix

#endif
