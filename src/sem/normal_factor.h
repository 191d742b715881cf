#ifndef HERITWIN_SEM_NORMAL_FACTOR_H
#define HERITWIN_SEM_NORMAL_FACTOR_H

#include <vector>

#include "core/sparse_rows.h"

namespace heritwin::sem {

// The LDL' factor of normal equations, which skips their zeros. If the levels of a factor are
// eliminated first, each touches only the few other covariates, and the cost is linear in the
// levels.
class NormalFactor {
 public:
  // Overwrites the symmetric `normal`. An unknown that is aliased, or is not in `order`, is zero.
  void compute(Matrix& normal, const std::vector<int>& order);
  void solve_in_place(double* values) const;
  double log_determinant() const;

 private:
  struct Pivot {
    int unknown;
    double inverse;
    std::size_t end;  // of its multipliers
  };

  std::vector<Pivot> pivots_;
  std::vector<SparseRows::Entry> multipliers_;
  std::vector<bool> is_zero_;
};

}  // namespace heritwin::sem

#endif
