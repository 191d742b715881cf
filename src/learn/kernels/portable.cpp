#include "core/instructions.h"

#define HERITWIN_REGISTER_BYTES 16
#include "learn/kernels/all.h"

namespace heritwin::learn {

const KernelTable& portable_kernels() { return kKernels; }

const KernelTable& kernels() {
#ifdef HERITWIN_HAS_WIDE_KERNELS
  const Instructions usable = usable_instructions();
  if (usable == Instructions::kAvx512) return avx512_kernels();
  if (usable == Instructions::kAvx2) return avx2_kernels();
#endif
  return portable_kernels();
}

}  // namespace heritwin::learn
