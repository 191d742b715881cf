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

// Each unit's latent effects given the parameters: from their prior, or else by the Gibbs step of a
// conjugate model.
void draw_effects(const Model& model, const FitDraws& draws, bool from_prior,
                  const Workers& workers, MatrixSlot result);

// Draws the part of each unit's `effects` that the given components contribute. The random numbers
// do not depend on `components`, so the parts from separate calls add up to the whole.
void split_effects(const Model& model, const FitDraws& draws, const MatrixView& effects,
                   const std::vector<int>& components, const Workers& workers, MatrixSlot result);

// Per row of `draws`, its SD and then its quantiles at ascending probabilities, as R has them.
Matrix summarise_rows(const MatrixView& draws, const Vector& probabilities);

}  // namespace heritwin::hlm

#endif
