#ifndef HERITWIN_LEARN_MOMENTS_H
#define HERITWIN_LEARN_MOMENTS_H

#include "core/linear_algebra.h"

namespace heritwin::learn {

// A row per column of `values`: the count and the mean of its finite values, and the sums of their
// deviations to the second, third and fourth power.
Matrix column_moments(const MatrixView& values);

}  // namespace heritwin::learn

#endif
