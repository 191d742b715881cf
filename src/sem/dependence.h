#ifndef HERITWIN_SEM_DEPENDENCE_H
#define HERITWIN_SEM_DEPENDENCE_H

#include <array>
#include <vector>

#include "sem/kernels/table.h"
#include "sem/rectangle.h"

namespace heritwin::sem {

// A correlation that leaves less than this share of a probability has cancelled too many digits.
inline constexpr double kMostCancelled = 1e-4;

// Gauss-Legendre quadrature on (0, 1).
std::vector<QuadratureNode> gauss_legendre(int order);

// The change in a rectangle's probability as the correlations between its first `split` variables
// and the rest grow from zero to their values. All that depends only on the correlations is worked
// out once, since many families share them.
class Dependence {
 public:
  void prepare(const Rectangle::Square& correlation, int size, int split);
  double of(const Rectangle::Values& lower, const Rectangle::Values& upper, PathSum sum) const;

 private:
  struct Pair {
    std::array<int, kMaxRectangle> order;  // of the variables: its two, and then the others
    PairPath path;
    std::vector<double> slots;
  };

  std::array<Pair, kMaxRectangle> pairs_{};
  int count_ = 0;
};

}  // namespace heritwin::sem

#endif
