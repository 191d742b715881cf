#ifndef HERITWIN_MCMC_MIXING_H
#define HERITWIN_MCMC_MIXING_H

// How well chains have mixed, as Vehtari et al. (2021) define it. Draws run chain after chain, and
// a measure that they leave undefined is NaN.

#include "core/linear_algebra.h"

namespace heritwin::mcmc {

// The effective size of the draws, for estimating their mean.
double size_for_mean(const Vector& x, Index chains);

// R-hat, and the effective sizes of the bulk and of the tails. `scores` has the normal score of
// each rank 1, 1.5, 2, ... among the draws, without the middle one of a chain of odd length.
Vector mixing(const Vector& x, Index chains, const Vector& scores);
constexpr Index kMixingMeasures = 3;

}  // namespace heritwin::mcmc

#endif
