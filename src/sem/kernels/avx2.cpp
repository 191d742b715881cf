#include "core/instructions.h"
#include "sem/kernels/table.h"

#ifdef HERITWIN_HAS_WIDE_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define HERITWIN_REGISTER_BYTES 32
#include "sem/kernels/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

heritwin::sem::InnerLoops heritwin::sem::avx2_loops() { return {path_sum, box_sum, tile_product}; }
#endif
