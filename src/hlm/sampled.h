#ifndef HERITWIN_HLM_SAMPLED_H
#define HERITWIN_HLM_SAMPLED_H

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "core/random.h"
#include "hlm/conditional.h"
#include "hlm/evidence.h"

namespace heritwin::hlm {

// The exact joint density of the data and the latent effects, in coordinates that would be standard
// normal if each cell's likelihood were Gaussian. The Gaussian stand-ins only change coordinates,
// which keeps the posterior close to a sphere with few trials or with many.
class SampledLikelihood : public Likelihood {
 public:
  explicit SampledLikelihood(const Model& model);

  std::unique_ptr<Likelihood> clone() const override;
  double evaluate(const Parameters& at, const VectorView& latent, Parameters& gradient,
                  VectorSlot latent_gradient) override;
  Index latent_size() const override { return effects_.size(); }
  void tune(const Parameters& at) override { find_mode(at, true); }
  Vector effects(const Parameters& at, const VectorView& latent) override;

  // For a conjugate model, effects from their exact distribution, given standard normal numbers.
  Vector draw(const Parameters& at, const VectorView& normals);
  // Each family's log-likelihood with its latent effects integrated out: exactly for a conjugate
  // model, and otherwise by importance sampling with antithetic pairs.
  Vector integrate(const Parameters& at, int pairs, Random& random, Progress& progress);

 private:
  void find_mode(const Parameters& at, bool follows);
  void condition(const Parameters& at);
  void place(const VectorView& latent);
  Vector log_joint(const Vector& latent);

  const Model& model_;
  std::vector<Evidence> responses_;
  Conditional conditional_;
  std::vector<int> family_of_;  // Per unit.
  Vector effects_, pull_, by_effect_, by_pull_;
  Vector family_density_;
  Matrix blocks_;  // Of the stand-ins' precision.
};

}  // namespace heritwin::hlm

#endif
