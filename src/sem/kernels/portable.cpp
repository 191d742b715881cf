#include "core/instructions.h"

#define HERITWIN_REGISTER_BYTES 16
#include "sem/kernels/all.h"

namespace heritwin::sem {

PathSum chosen_path_sum() {
#ifdef HERITWIN_HAS_WIDE_KERNELS
  const Instructions usable = usable_instructions();
  if (usable == Instructions::kAvx512) return avx512_path_sum();
  if (usable == Instructions::kAvx2) return avx2_path_sum();
#endif
  return path_sum;
}

}  // namespace heritwin::sem
