#ifndef HERITWIN_SEM_CONDITIONAL_H
#define HERITWIN_SEM_CONDITIONAL_H

#include <memory>

#include "sem/propagation.h"
#include "sem/sample.h"

namespace heritwin::sem {

// A family's deviance, and its derivatives by each cell's mean and by the covariance matrix.
struct FamilySlopes {
  double deviance = 0;
  Vector mean;
  Matrix covariance;
  BoxSlopes box;  // of the interval cells, given the exact ones
  // Working memory.
  Vector lower, upper, moved, half;
  Propagation propagation;
};

// A block's distribution: the normal density of its exact cells, times the probability of its
// interval cells given those. Continuous, categorical and censored traits are all this one rule.
class Conditional {
 public:
  // The `exact` cells come first. Up to `most_integrated` others are integrated by quadrature, and
  // more by expectation propagation. Returns false if the matrix is not positive definite.
  bool prepare(const Matrix& covariance, Index exact, int most_integrated = kMaxRectangle);

  // Of the exact cells.
  const Matrix& precision() const { return precision_; }
  // Their deviance where every residual is zero.
  double constant() const { return constant_; }

  // `lower` and `upper` are the interval cells' limits minus their means. Returns false if the
  // family is impossible.
  bool evaluate(const Vector& residuals, const Vector& lower, const Vector& upper,
                FamilySlopes& slopes) const;
  // Quadrature::foresee() for a later call of evaluate().
  void foresee(const Vector& residuals, const Vector& lower, const Vector& upper,
               FamilySlopes& slopes) const;

 private:
  struct Intervals {
    // Takes all cells to the interval cells' residuals from their regression on the exact ones.
    Matrix residualiser;
    Matrix large;  // the covariance of those residuals, if they are too many for the quadrature
    Quadrature quadrature;
  };

  bool prepare_intervals(const Matrix& covariance, int most_integrated);
  bool shift_limits(const Vector& residuals, const Vector& lower, const Vector& upper,
                    FamilySlopes& slopes) const;
  bool add_intervals(const Vector& residuals, const Vector& lower, const Vector& upper,
                     FamilySlopes& slopes) const;
  void add_through_residualiser(FamilySlopes& slopes) const;

  Matrix precision_;
  double constant_ = 0;
  std::unique_ptr<Intervals> intervals_;
};

}  // namespace heritwin::sem

#endif
