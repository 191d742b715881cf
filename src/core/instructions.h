#ifndef HERITWIN_CORE_INSTRUCTIONS_H
#define HERITWIN_CORE_INSTRUCTIONS_H

// Which vector instructions the kernels use. It is decided at run time, so one binary suits every
// processor. Windows has only the portable ones, because MinGW does not align the stack for AVX.

#include <cstdlib>
#include <cstring>

#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
#define HERITWIN_HAS_WIDE_KERNELS
#endif

namespace heritwin {

// The portable kernels compile to SSE2 or NEON.
enum class Instructions { kPortable, kAvx2, kAvx512 };

// The widest that the processor has, and that the variable HERITWIN_KERNELS allows.
inline Instructions usable_instructions() {
#ifdef HERITWIN_HAS_WIDE_KERNELS
  const char* const cap = std::getenv("HERITWIN_KERNELS");
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (has_avx2 && (cap == nullptr || std::strcmp(cap, "portable") != 0)) {
    const bool capped = cap != nullptr && std::strcmp(cap, "avx2") == 0;
    const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    return has_avx512 && !capped ? Instructions::kAvx512 : Instructions::kAvx2;
  }
#endif
  return Instructions::kPortable;
}

}  // namespace heritwin

#endif
