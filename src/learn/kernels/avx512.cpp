#include "core/instructions.h"
#include "learn/kernels/table.h"

#ifdef HERITWIN_HAS_WIDE_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq"))), \
                             apply_to = function)
#else
#pragma GCC target("avx2,fma,avx512f,avx512dq")
#endif

#define HERITWIN_REGISTER_BYTES 64
#include "learn/kernels/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const heritwin::learn::KernelTable& heritwin::learn::avx512_kernels() { return kKernels; }
#endif
