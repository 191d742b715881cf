#ifndef HERITWIN_SEM_BOX_H
#define HERITWIN_SEM_BOX_H

#include "core/linear_algebra.h"
#include "sem/box_queue.h"
#include "sem/rectangle.h"

namespace heritwin::sem {

// Minus twice the log-probability that normal variables of mean 0 lie within their limits, and its
// derivatives by the limits and by the covariance matrix.
struct BoxSlopes {
  double deviance = 0;
  Vector lower, upper;
  Matrix covariance;
  // Working memory.
  Integrator integrator;
  BoxQueue queue;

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

  // Says that these limits will be integrated with these `slopes`, after any that were foreseen
  // before them. That changes no result beyond its tenth digit, and makes two variables quicker.
  void foresee(const double* lower, const double* upper, BoxSlopes& slopes) const;
  // Returns false if the probability is 0.
  bool integrate(const double* lower, const double* upper, BoxSlopes& slopes) const;

 private:
  BoxQueue::Box standard_pair(const double* lower, const double* upper) const;
  bool take_foreseen(const double* lower, const double* upper, BoxSlopes& slopes) const;

  Rectangle standard_;
  Rectangle::Values scale_{};
};

}  // namespace heritwin::sem

#endif
