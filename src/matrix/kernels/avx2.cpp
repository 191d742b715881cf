#include "core/instructions.h"
#include "matrix/kernels/table.h"

#ifdef HERITWIN_HAS_WIDE_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define HERITWIN_REGISTER_BYTES 32
#include "matrix/kernels/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

heritwin::matrix::PassKernel heritwin::matrix::avx2_kernel() { return pass_matrix; }
#endif
