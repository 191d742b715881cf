#ifndef HERITWIN_SEM_ALLOWANCE_H
#define HERITWIN_SEM_ALLOWANCE_H

#include <atomic>
#include <cstdint>

#include "sem/likelihood.h"

namespace heritwin::sem {

// How much work some searches may do, in the units of Likelihood::cost(). Unlike a limit of time,
// it gives the same outcome on every machine.
class Allowance {
 public:
  struct Exhausted {};

  explicit Allowance(const double most) : most_(most) {}

  // Throws unless this much is left.
  void require(const double work) const {
    if (static_cast<double>(spent_.load()) + work > most_) throw Exhausted{};
  }
  void spend(const double work) {
    require(work);
    spent_ += static_cast<std::int64_t>(work);
  }

 private:
  const double most_;
  std::atomic<std::int64_t> spent_{0};
};

// The work of a search apart from the likelihood's own: for a gradient, and for Newton's step.
inline double gradient_work(const Index moments, const Index parameters) {
  return static_cast<double>(10000 + moments * (moments + parameters) + parameters * parameters);
}

inline double newton_work(const Index moments, const Index parameters) {
  return static_cast<double>(20000 + parameters * (parameters * parameters / 2 + 30 * moments));
}

// The likelihood's own, in gradients.
inline double gradients_in(const Curvature curvature) {
  if (curvature == Curvature::none) return 1;
  return curvature == Curvature::expected ? 3 : 10;
}

}  // namespace heritwin::sem

#endif
