#ifndef HERITWIN_MCMC_SUMMARIES_H
#define HERITWIN_MCMC_SUMMARIES_H

// Summaries of draws, for thousands of quantities at a time.

#include <functional>
#include <vector>

#include "core/linear_algebra.h"
#include "core/parallel.h"

namespace heritwin::mcmc {

// The `width` numbers that `summarise` gives for each row of `draws`, as a row.
Matrix summarise_rows(const MatrixView& draws, Index width, const Workers& workers,
                      const std::function<Vector(const Vector&)>& summarise);

// The values that sorting would put at these positions, counted from 0. `x` has no NaN.
Vector order_statistics(const Vector& x, const std::vector<Index>& positions);

// As R's quantile() gives them, of the values that are not NaN.
Vector quantiles(const Vector& x, const Vector& probabilities);

// The mean, the SD, and then those quantiles.
Vector moments_and_quantiles(const Vector& x, const Vector& probabilities);

}  // namespace heritwin::mcmc

#endif
