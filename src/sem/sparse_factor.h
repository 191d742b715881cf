#ifndef HERITWIN_SEM_SPARSE_FACTOR_H
#define HERITWIN_SEM_SPARSE_FACTOR_H

#include <memory>
#include <vector>

#include "core/linear_algebra.h"
#include "core/parallel.h"

namespace heritwin::sem {

// The LDL' factor of a sparse symmetric matrix whose entries change while their places stay.
class SparseFactor {
 public:
  // In either triangle. The entries of a place that is listed twice are added.
  struct Place {
    int row, column;
  };

  SparseFactor(Index size, const std::vector<Place>& places);
  ~SparseFactor();

  // `entries` is by place. Returns whether no pivot is zero.
  bool factorise(const Vector& entries);
  // By row of the matrix.
  Vector pivots() const;
  Matrix solve(const Matrix& values) const;
  // The inverse, by place.
  Vector invert(Progress& progress);

 private:
  // Eigen's sparse solver is slow to compile, so no header names it.
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace heritwin::sem

#endif
