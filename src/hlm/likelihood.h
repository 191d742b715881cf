#ifndef HERITWIN_HLM_LIKELIHOOD_H
#define HERITWIN_HLM_LIKELIHOOD_H

#include <memory>
#include <utility>

#include "hlm/values.h"

namespace heritwin::hlm {

using VectorSlot = Eigen::Ref<Vector>;

// Owns a polymorphic object, and clones it when copied.
template <typename T>
class Owned {
 public:
  explicit Owned(std::unique_ptr<T> object) : object_(std::move(object)) {}
  Owned(const Owned& other) : object_(other->clone()) {}
  Owned(Owned&& other) noexcept = default;
  T* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<T> object_;
};

// The density of the data given the parameters, jointly with any latent coordinates that must be
// sampled. An object holds scratch space, so each thread works on its own clone.
class Likelihood {
 public:
  virtual ~Likelihood() = default;
  virtual std::unique_ptr<Likelihood> clone() const = 0;

  // Adds to `gradient` and overwrites `latent_gradient`.
  virtual double evaluate(const Parameters& at, const VectorView& latent, Parameters& gradient,
                          VectorSlot latent_gradient) = 0;

  virtual Index latent_size() const { return 0; }
  // Fits the latent coordinates to the posterior near `at`. It affects speed only.
  virtual void tune(const Parameters& /*at*/) {}
  // Each unit's latent effects, one unit after another.
  virtual Vector effects(const Parameters& /*at*/, const VectorView& /*latent*/) { return {}; }
};

}  // namespace heritwin::hlm

#endif
