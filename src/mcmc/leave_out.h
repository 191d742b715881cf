#ifndef HERITWIN_MCMC_LEAVE_OUT_H
#define HERITWIN_MCMC_LEAVE_OUT_H

// How well the posterior would predict an observation without having seen it, by Pareto-smoothed
// importance sampling (Vehtari, Gelman and Gabry 2017).

#include "core/linear_algebra.h"

namespace heritwin::mcmc {

// From draws of the observation's log-likelihood, chain after chain: the log predictive density,
// its Monte Carlo error, the effective number of parameters, Pareto's k, the effective size of the
// weighted draws, and the relative efficiency of the plain ones.
Vector leave_out(const Vector& log_likelihood, Index chains);
constexpr Index kLeaveOutMeasures = 6;

}  // namespace heritwin::mcmc

#endif
