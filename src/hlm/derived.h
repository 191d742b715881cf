#ifndef HERITWIN_HLM_DERIVED_H
#define HERITWIN_HLM_DERIVED_H

// Quantities computed from a fit, draw by draw. Inputs and results have a column per draw. The
// model may hold only some of the fit's families.

#include <cstdint>
#include <vector>

#include "core/parallel.h"
#include "hlm/model.h"

namespace heritwin::hlm {

// A family's random effects follow its cluster and the draw's id, whatever others are asked for.
struct FitDraws {
  Matrix values;
  std::vector<int> ids;
  std::uint64_t seed = 0;
};

using MatrixSlot = Eigen::Ref<Matrix>;

// The log-likelihood of each family, with its latent effects integrated out.
void family_log_likelihoods(const Model& model, const FitDraws& draws, int pairs,
                            const Workers& workers, MatrixSlot result);

// The latent effects are those that were `sampled`, if any were. Otherwise they are drawn given the
// parameters: from their prior, or else by the Gibbs step of a conjugate model.
struct EffectOrigin {
  MatrixView sampled;
  bool is_prior = false;
};

// Weighted sums, each of one unit's effects, or of the part of them that a set of components
// contributes. The random numbers do not depend on the sets, so parts always add up to the whole.
struct EffectSums {
  std::vector<std::vector<int>> sets;
  std::vector<int> set;  // Per sum, or -1 for the whole.
  std::vector<int> unit;
  Matrix weights;  // A column per sum.
};

void sum_effects(const Model& model, const FitDraws& draws, const EffectOrigin& origin,
                 const EffectSums& sums, const Workers& workers, MatrixSlot result);

}  // namespace heritwin::hlm

#endif
