#ifndef HERITWIN_SEM_OUTLINE_H
#define HERITWIN_SEM_OUTLINE_H

#include "sem/sample.h"

// Moderators and missing values give one pattern of relatives many blocks. Their covariances are
// all weighted sums of those of the pattern's outline, so only the outline need go through the
// kernels. That pays where the blocks come in the sample's order.

namespace heritwin::sem {

// Sample::fill_covariance() for many blocks.
class BlockCovariances {
 public:
  BlockCovariances(const Sample& sample, const Vector& moments)
      : sample_(sample), moments_(moments) {}

  void fill(const Block& block, Matrix& covariance);

 private:
  const Sample& sample_;
  const Vector& moments_;
  int pattern_ = -1;
  Matrix outline_;
};

// Sample::add_moment_slopes() for many blocks. The `gradient` is whole only after finish().
class BlockSlopes {
 public:
  BlockSlopes(const Sample& sample, Vector& gradient) : sample_(sample), gradient_(gradient) {}

  void add(const Block& block, const Matrix& slopes);
  void finish();

 private:
  const Sample& sample_;
  Vector& gradient_;
  int pattern_ = -1;
  Matrix outline_;
};

}  // namespace heritwin::sem

#endif
