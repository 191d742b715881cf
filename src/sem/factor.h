#ifndef HERITWIN_SEM_FACTOR_H
#define HERITWIN_SEM_FACTOR_H

#include <vector>

#include "core/linear_algebra.h"

namespace heritwin::sem {

// Inverts a symmetric matrix. Returns its log-determinant, or NaN if it is not positive definite.
double invert_in_place(Matrix& symmetric);

// Cholesky's factor of a symmetric matrix plus `ridge` on its diagonal.
class Factor {
 public:
  Factor(Matrix symmetric, double ridge);

  bool is_positive() const { return is_positive_; }
  Vector solve(Vector right) const;
  // A unit vector near the eigenvectors of the smallest eigenvalues.
  Vector weakest_direction(int iterations) const;

 private:
  Matrix lower_;  // undefined above its diagonal
  bool is_positive_ = true;
};

// The parameters that can change together at no cost under this positive semi-definite curvature.
std::vector<int> unidentified(const Matrix& curvature);

}  // namespace heritwin::sem

#endif
