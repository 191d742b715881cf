#ifndef HERITWIN_HLM_COEFFICIENTS_H
#define HERITWIN_HLM_COEFFICIENTS_H

#include <vector>

#include "hlm/likelihood.h"

namespace heritwin::hlm {

// The block of the means' coefficients. Given a quadratic stand-in h'beta - beta'H beta / 2 for the
// log-likelihood, in which h follows the crossed effects, and the SDs tau of the smooths:
//
//   H + diag(1 / tau^2) = L L',   beta = L^-T (L^-1 h + x).
//
// So x is nearly standard normal whatever tau and those effects are, and neither has a funnel. The
// block holds the prior of the penalised coefficients.
class CoefficientBlock {
 public:
  explicit CoefficientBlock(const Model& model);
  // h is pull - coupling * (crossed effects).
  void set_stand_in(const Matrix& curvature, const Matrix& coupling, const Vector& pull);

  double constrain(const Vector& x, Vector& values);
  void reverse(const Vector& x, const Vector& values, Vector& by_value, Vector& by_x);
  void unconstrain(const Vector& values, Vector& x);

 private:
  void factorise(const Vector& values);
  // x = L^-1 x and x = L^-T x.
  void solve_lower(Vector& x) const;
  void solve_upper(Vector& x) const;

  Index first_;
  Index size_;
  std::vector<int> sds_;  // Per penalised coefficient.
  Index free_;
  // The value of each row of L. The coefficients that meet the fewest others come first, so that a
  // factor with a thousand levels leaves L sparse.
  std::vector<int> order_;
  Sparse columns_;  // L's columns for the free coefficients, as rows.
  Matrix corner_;   // The rest of L.
  Matrix schur_;    // What the penalised block of H leaves after the free one. Only it varies.
  Index crossed_ = 0;
  LaneDesign coupling_;  // Negated, and with a row per crossed effect.
  Lanes per_crossed_;
  Vector pull_;
  Vector centre_;  // L^-1 h.
  Matrix penalised_;
  Vector work_, beta_;
};

}  // namespace heritwin::hlm

#endif
