#ifndef HERITWIN_SEM_BOX_H
#define HERITWIN_SEM_BOX_H

#include "core/linear_algebra.h"
#include "sem/rectangle.h"

namespace heritwin::sem {

// Minus twice the log-probability that normal variables of mean 0 lie within their limits, and its
// derivatives by the limits and by the covariance matrix.
struct BoxSlopes {
  double deviance = 0;
  Vector lower, upper;
  Matrix covariance;
  Integrator integrator;  // working memory

  void resize(const Index size) {
    if (size == lower.size()) return;
    lower.resize(size);
    upper.resize(size);
    covariance.resize(size, size);
  }
};

// Those by quadrature, for up to kMaxRectangle variables.
class Quadrature {
 public:
  Quadrature() = default;
  explicit Quadrature(const MatrixView& covariance);

  // Returns false if the probability is 0.
  bool integrate(const double* lower, const double* upper, BoxSlopes& slopes) const;

 private:
  Rectangle standard_;
  Rectangle::Values scale_{};
};

}  // namespace heritwin::sem

#endif
