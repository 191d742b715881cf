#ifndef HERITWIN_HLM_CONDITIONAL_H
#define HERITWIN_HLM_CONDITIONAL_H

#include <vector>

#include "hlm/kinship.h"
#include "hlm/likelihood.h"

namespace heritwin::hlm {

// The distribution of each family's latent effects b, given Gaussian evidence about them whose log
// density is t'b - b'Lambda b / 2, as a map from standard normal coordinates z:
//
//   K = C C',   I + C'Lambda C = L L',   w = L^-T (L^-1 C't + z),   b = C w.
//
// Vectors run member by member, with the effects of one member adjacent.
class Conditional {
 public:
  explicit Conditional(const Model& model);

  // Lambda's diagonal blocks, side by side.
  void set_precision(const Matrix& blocks);
  void condition(const std::vector<Matrix>& components, const Vector& pull);
  // Sets the effects and, per family, log prior(b) + log |db / dz| without its 2 pi.
  void place(const VectorView& z, VectorSlot effects, Vector& log_density);
  // Differentiates the sum of those log densities and of a function of the effects, at the last
  // place(). Adds to `component_gradients`, and overwrites the other two.
  void reverse(const VectorView& effect_gradient, std::vector<Matrix>& component_gradients,
               Vector& pull_gradient, VectorSlot z_gradient);

 private:
  // The families of one pattern.
  struct Group {
    Kinship kinship;
    int size = 0;
    std::vector<int> family{}, offset{};
    Matrix factor{};  // With moderators, the covariance of the sources instead.
    Lanes precision{}, state{};
    Lanes weights{}, factors{}, factor_gradients{};  // Only with moderators.
  };
  void add_weights(const Matrix& weights, Group& group) const;
  ConditionalBatches view(Group& group);
  PersonalBatches personal_view(Group& group);

  const KernelTable* kernels_;
  int effects_;
  int terms_;
  std::vector<Group> groups_;
  Lanes scratch_;
  Matrix factor_gradient_;
};

}  // namespace heritwin::hlm

#endif
