#ifndef HERITWIN_HLM_KERNELS_ALL_H
#define HERITWIN_HLM_KERNELS_ALL_H

// The table of the file that includes this, for that file's instructions.

#include "hlm/kernels/cell_kernels.h"
#include "hlm/kernels/conditional_kernels.h"
#include "hlm/kernels/linear_kernels.h"
#include "hlm/kernels/personal_kernels.h"

namespace heritwin::hlm {
namespace {

constexpr KernelTable kKernels{times,
                               transposed_times,
                               polynomials,
                               marginal,
                               condition,
                               place,
                               reverse,
                               personal_factors,
                               reverse_personal_factors,
                               binomial,
                               cumulative,
                               student,
                               exgaussian,
                               wiener};

}  // namespace
}  // namespace heritwin::hlm

#endif
