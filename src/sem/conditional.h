#ifndef HERITWIN_SEM_CONDITIONAL_H
#define HERITWIN_SEM_CONDITIONAL_H

#include <array>
#include <memory>

#include "sem/rectangle.h"
#include "sem/sample.h"

namespace heritwin::sem {

// A family's deviance, and its derivatives by each cell's mean and by the covariance matrix.
struct FamilySlopes {
  double deviance = 0;
  Vector mean;
  Matrix covariance;
  Rectangle::Values lower{}, upper{};  // by the interval cells' limits
  Vector scratch;
};

// A block's distribution: the normal density of its exact cells, times the probability of its
// interval cells given those. Continuous, categorical and censored traits are all this one rule.
class Conditional {
 public:
  // The `exact` cells come first. Returns false if the matrix is not positive definite.
  bool prepare(const Matrix& covariance, Index exact);

  // Of the exact cells.
  const Matrix& precision() const { return precision_; }
  // Their deviance where every residual is zero.
  double constant() const { return constant_; }

  // `lower` and `upper` are the interval cells' limits minus their means. Returns false if the
  // family is impossible.
  bool evaluate(const Vector& residuals, const Rectangle::Values& lower,
                const Rectangle::Values& upper, FamilySlopes& slopes) const;

 private:
  using Square = std::array<Rectangle::Values, kMaxRectangle>;
  struct Intervals {
    // Takes all cells to the interval cells' residuals from their regression on the exact ones.
    Matrix residualiser;
    Rectangle box;
    Rectangle::Values scale;
  };

  bool prepare_intervals(const Matrix& covariance);
  bool add_intervals(const Vector& residuals, Rectangle box, FamilySlopes& slopes) const;
  void add_through_residualiser(const Rectangle::Values& by_mean, const Square& by_given,
                                FamilySlopes& slopes) const;

  Matrix precision_;
  double constant_ = 0;
  std::unique_ptr<Intervals> intervals_;
};

}  // namespace heritwin::sem

#endif
