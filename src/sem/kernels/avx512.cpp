#include "core/instructions.h"
#include "sem/kernels/table.h"

#ifdef HERITWIN_HAS_WIDE_KERNELS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq"))), \
                             apply_to = function)
#else
#pragma GCC target("avx2,fma,avx512f,avx512dq")
#endif

#define HERITWIN_REGISTER_BYTES 64
#include "sem/kernels/all.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

heritwin::sem::InnerLoops heritwin::sem::avx512_loops() {
  return {path_sum, box_sum, tile_product};
}
#endif
