#ifndef HERITWIN_SEM_BOUNDS_H
#define HERITWIN_SEM_BOUNDS_H

#include <vector>

#include "sem/likelihood.h"

namespace heritwin::sem {

using IntMatrix = Eigen::MatrixXi;

// Keeps sets of parameters positive semi-definite, by searching over their "roots". Each set is the
// square of a symmetric matrix, and every other parameter is its own root. Unlike a Cholesky
// factor, the symmetric root does not depend on the order of the traits, and a false optimum at a
// bound always shows as negative curvature, which the optimiser follows.
class Bounds {
 public:
  // Each set is a symmetric matrix of parameters' numbers. A single variance is a set too.
  explicit Bounds(std::vector<IntMatrix> sets);

  Vector from_roots(const Vector& roots) const;
  // Takes the positive semi-definite root.
  Vector to_roots(const Vector& parameters) const;
  // Turns derivatives by the parameters into derivatives by the roots.
  void pull_back(const Vector& roots, Evaluation& objective) const;
  // Whether no variance gains by leaving its bound, given the gradient by the parameters.
  bool hold(const Vector& gradient) const;
  // Whether each set is a single variance. The bounded parameters are then simply not negative.
  bool are_simple() const { return bounded_.size() == sets_.size(); }
  const std::vector<int>& bounded() const { return bounded_; }

 private:
  // A parameter includes the product of two roots.
  struct Product {
    int parameter, left, right;
  };

  Matrix times_jacobian(const Matrix& x, const Vector& roots) const;

  std::vector<IntMatrix> sets_;
  std::vector<int> bounded_;
  std::vector<Product> products_;
};

}  // namespace heritwin::sem

#endif
