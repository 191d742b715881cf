#ifndef HERITWIN_HLM_REDUCTION_H
#define HERITWIN_HLM_REDUCTION_H

#include <vector>

#include "hlm/model.h"

namespace heritwin::hlm {

// Gaussian trials, rotated unit by unit. The few rotated values that the latent effects can reach
// become observations with independent noise. The rest enter only through a pooled sum of squares,
// which is quadratic in the values b. For each level of sigma it is
//
//   y'y - 2 b'X'y + b'gram b - |x b|^2,
//
// in the `varying` columns alone. With x b kept apart, gram stays sparse for thousands of items.
class Reduction {
 public:
  explicit Reduction(const Model& model);

  struct Reduced {
    Vector observed;
    Matrix within;  // Per level, a column: y'y, then X'y.
  };
  // `moments` come from normal_moments().
  Reduced reduce(const Matrix& moments) const;

  // Where the latent design has one row per condition, each observation is of one condition, and
  // this takes the rows of a component to those of the conditions. Otherwise it is empty.
  Sparse to_conditions;
  Index width = 0;  // The sources that an observation is of.

  // Per observation, sorted by unit.
  Sparse x;
  std::vector<double> z;   // `width` for each.
  std::vector<int> first;  // Its first source among the unit's.
  std::vector<int> level;
  std::vector<int> unit_start;

  std::vector<int> varying;
  std::vector<Sparse> gram;
  Vector pooled_count;  // Degrees of freedom, per level.

 private:
  Matrix latent_design(const Sources& sources);
  void add_block(const std::vector<int>& cells, const Matrix& design, const VectorView& weights,
                 Entries& rotation);
  void pool(const Sparse& weighted);

  const Response& response_;
  Vector root_;       // Of each cell's precision.
  Sparse rotation_;   // Observations by cells, with orthonormal rows.
  Sparse varying_x_;  // Weighted, per cell.
};

}  // namespace heritwin::hlm

#endif
