#ifndef HERITWIN_HLM_POSTERIOR_H
#define HERITWIN_HLM_POSTERIOR_H

#include <vector>

#include "hlm/blocks.h"
#include "hlm/coefficients.h"
#include "hlm/crossed.h"

namespace heritwin::hlm {

// The log posterior on free coordinates: one per value, in the model's `order`, and then the latent
// ones. A copy may be used on another thread.
class Posterior {
 public:
  explicit Posterior(const Model& model);

  Index size() const { return model_.values() + latent_size(); }
  Index latent_size() const { return likelihood_->latent_size(); }
  const Vector& start() const { return start_; }

  // Fits the coordinates to the posterior near these values. It must be called before the rest.
  // Latent coordinates at which the posterior is zero are drawn back toward zero.
  void tune(const Vector& values, VectorSlot latent);
  double log_density(const Vector& x, Vector& gradient);
  // Its likelihood part at the last call, up to a constant.
  double log_likelihood() const { return log_likelihood_; }

  // The rest of it, which depends on the values' coordinates alone.
  double log_prior(const Vector& x);

  Vector values(const Vector& x);
  Vector effects(const Vector& x);
  // The inverse of values(), except that the crossed effects are put at their centre.
  Vector coordinates(const Vector& values);

 private:
  double constrain(const Vector& x);
  double add_likelihood(const VectorView& latent, const VectorSlot& by_latent);
  double set_priors();

  const Model& model_;
  Vector start_;
  Frames frames_;
  Owned<Likelihood> likelihood_;
  std::vector<ScalarBlock> scalars_;
  std::vector<CorrelationBlock> correlations_;
  std::vector<CrossedBlock> crossed_;
  CoefficientBlock coefficients_;

  // The state at the last coordinates, and its gradients. Each has an entry per value.
  Vector free_, relative_, natural_;
  Vector by_free_, by_relative_, by_natural_;
  Vector by_log_scale_;  // Per response.
  Parameters at_, by_at_;
  double log_likelihood_ = 0;
};

}  // namespace heritwin::hlm

#endif
