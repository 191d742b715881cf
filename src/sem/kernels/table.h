#ifndef HERITWIN_SEM_KERNELS_TABLE_H
#define HERITWIN_SEM_KERNELS_TABLE_H

// The engine's inner loops, compiled once per set of vector instructions. A slot is eight numbers:
// one for each node of a panel of the quadrature, for each of eight boxes, or for each of eight
// rows.

namespace heritwin::sem {

constexpr int kPanelNodes = 8;
// The longest panel on Fisher's z scale, which gives about ten digits.
constexpr double kLongestPanel = 0.8;

struct QuadratureNode {
  double at, weight;
};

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

// Eight boxes around two standard normal variables each. Indices run over the variable, its lower
// and upper limit, and the box.
struct BoxLanes {
  static constexpr int kCount = 8;
  // Four panels reach this far.
  static constexpr int kMostPanels = 4;
  static constexpr double kMostCorrelation = 0.996;

  double correlation[kCount];
  double limit[2][2][kCount];
  double is_finite[2][2][kCount];  // 1, or else 0 for a lower limit that is open
  // The results. `apart` is the probability that the box would have without its correlation.
  double probability[kCount], apart[kCount], by_correlation[kCount];
  double by_limit[2][2][kCount];
};

using BoxSum = void (*)(BoxLanes* boxes, long long count, const QuadratureNode* panel);

// A tile of a matrix product, from `depth` columns of each factor, which lie one after another.
constexpr int kTileRows = 8;
constexpr int kTileColumns = 6;
using TileProduct = void (*)(const double* left, const double* right, long long depth,
                             double* tile);

struct InnerLoops {
  PathSum path_sum;
  BoxSum box_sum;
  // Null without wide registers, where Eigen's own product is as quick.
  TileProduct tile_product;
};

// Those for usable_instructions().
InnerLoops chosen_loops();
InnerLoops avx2_loops();
InnerLoops avx512_loops();

}  // namespace heritwin::sem

#endif
