#ifndef HERITWIN_HLM_FIT_H
#define HERITWIN_HLM_FIT_H

#include <cstdint>

#include "hlm/posterior.h"
#include "mcmc/chain.h"
#include "mcmc/mode.h"

namespace heritwin::hlm {

// A posterior whose coordinates suit the data, and its mode over the dense ones.
struct Calibrated {
  Posterior posterior;
  mcmc::Mode mode;
};

Calibrated calibrate(const Model& model, const Workers& workers);

struct Sampling {
  mcmc::Settings settings;
  int chains = 1;
  std::uint64_t seed = 0;
  Matrix starts;  // A column of values per chain. Without columns, chains start at the mode.
  double start_spread = 1;  // How far they are then scattered, in posterior SDs.
};

// Each has a column per draw, chain after chain. `effects` has no rows for a conjugate model.
struct Draws {
  Eigen::Map<Matrix> values;
  Eigen::Map<Matrix> diagnostics;  // In the order of `sampler_variables` in R.
  Eigen::Map<Matrix> effects;
  Eigen::Map<Matrix> offsets;  // The values' coordinates less the mode's, unless it has no rows.
};
constexpr int kDiagnostics = 7;

void sample(const Calibrated& calibrated, const Sampling& sampling, const Workers& workers,
            Draws& draws);

// The posterior at some points, each with a column.
struct Probed {
  Vector log_density, log_likelihood, log_prior;
  Matrix gradients, values;
};

// Each column of `offsets` is added to the coordinates of the mode. Without rows for the latent
// coordinates, only the prior and the values are found.
Probed probe(Calibrated calibrated, const Matrix& offsets, Index values, const Workers& workers);

}  // namespace heritwin::hlm

#endif
