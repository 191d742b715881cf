#include "core/instructions.h"

#define HERITWIN_REGISTER_BYTES 16
#include "matrix/kernels/all.h"

namespace heritwin::matrix {

PassKernel chosen_kernel() {
#ifdef HERITWIN_HAS_WIDE_KERNELS
  if (usable_instructions() != Instructions::kPortable) return avx2_kernel();
#endif
  return pass_matrix;
}

}  // namespace heritwin::matrix
