#include "core/instructions.h"

#define HERITWIN_REGISTER_BYTES 16
#include "sem/kernels/all.h"

namespace heritwin::sem {

InnerLoops chosen_loops() {
#ifdef HERITWIN_HAS_WIDE_KERNELS
  const Instructions usable = usable_instructions();
  if (usable == Instructions::kAvx512) return avx512_loops();
  if (usable == Instructions::kAvx2) return avx2_loops();
#endif
  return {path_sum, box_sum, nullptr};
}

}  // namespace heritwin::sem
