#ifndef HERITWIN_SEM_KERNELS_TABLE_H
#define HERITWIN_SEM_KERNELS_TABLE_H

// The inner loop of the normal integrals, compiled once per set of vector instructions. A slot is
// eight numbers, one for each node of a panel of the quadrature.

namespace heritwin::sem {

constexpr int kPanelNodes = 8;

// The integral, along a path of correlation matrices, of a rectangle's slope in the correlation of
// two of its variables, x and y. A "density" is three slots, w, g and p, and stands for
// w exp(-g (x - y)^2 - p x y). Each panel has, in this order,
//   a density, in which y is multiplied by `sign`;
//   for each of the `others`, its slopes on x and on y, and the inverse of its residual SD;
//   for two others, the sign of their residual correlation, and the `inner` densities that
//   integrate over it.
struct PairPath {
  int others, panels, inner;
  double sign;
};

// The limits are those of x, y and then the others.
using PathSum = double (*)(const PairPath& path, const double* slots, const double* lower,
                           const double* upper);

// The kernel for usable_instructions().
PathSum chosen_path_sum();
PathSum avx2_path_sum();
PathSum avx512_path_sum();

}  // namespace heritwin::sem

#endif
