#include "matrix/spectrum.h"

#include <algorithm>

namespace heritwin::matrix {
namespace {

// So many columns stay in the cache while they are rotated.
constexpr Index kBlock = 96;

}  // namespace

// Rotating the identity gives the eigenvectors.
Spectrum find_spectrum(const Square& matrix, const PassKernel pass, Progress& progress) {
  const Index size = matrix.size();
  Progress uncounted(&progress);
  Vector storage(Reduction::storage_size(size));
  Reduction reduction(storage.data(), size);
  reduction.reduce(matrix, pass, uncounted);
  Spectrum spectrum{Vector(size), Matrix(size, size)};
  for (Index first = 0; first < size; first += kBlock) {
    const Index width = std::min(kBlock, size - first);
    Matrix block = Matrix::Identity(size, size).middleCols(first, width);
    spectrum.values = reduction.rotate(block, uncounted);
    spectrum.vectors.middleRows(first, width) = block.transpose();
    progress.advance(static_cast<std::size_t>(width));
  }
  return spectrum;
}

}  // namespace heritwin::matrix
