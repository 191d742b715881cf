#ifndef HERITWIN_HLM_CROSSED_H
#define HERITWIN_HLM_CROSSED_H

#include <functional>
#include <vector>

#include "hlm/conditional.h"

namespace heritwin::hlm {

// The block of one crossed term's effects, with their prior. Each level is a family of one for
// Conditional, so the cost is linear in the levels.
//
// The data say nothing about the levels' mean, which the intercept absorbs, and much about each
// level. So the levels are first rotated until such directions are coordinates of their own. Their
// prior does not see a rotation.
class CrossedBlock {
 public:
  explicit CrossedBlock(const CrossedTerm& term);

  // Multiplies a change of the effects by minus the log-likelihood's second derivative.
  using Curvature = std::function<Vector(const Vector& change)>;
  void set_stand_in(const Vector& values, Vector slope, const Curvature& curvature);

  double constrain(const Vector& x, Vector& values);
  void reverse(const Vector& x, const Vector& values, Vector& by_value, Vector& by_x);

  Index first() const { return term_->first; }
  Index size() const { return effects_ * term_->levels; }

 private:
  void reflect(Index which, VectorSlot effects) const;
  void to_levels(const VectorSlot& effects) const;
  void from_levels(const VectorSlot& effects) const;

  const CrossedTerm* term_;
  Index effects_;
  std::vector<int> positions_;
  Conditional conditional_;
  std::vector<Matrix> covariance_, by_covariance_;
  Vector pull_, by_effect_, by_pull_, log_density_;
};

}  // namespace heritwin::hlm

#endif
