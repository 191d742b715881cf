#ifndef HERITWIN_HLM_KINSHIP_H
#define HERITWIN_HLM_KINSHIP_H

// The covariance of a family's sources, member by member.

#include <cmath>
#include <vector>

#include "hlm/model.h"

namespace heritwin::hlm {

// The sum of kernel (x) component, from the kernels' entries that are not zero.
class Kinship {
 public:
  // Each member has `width` rows of the components, which are those of their group.
  Kinship(const Kernels& kernels, const std::vector<int>& groups, const Index width)
      : size_(kernels.front().rows() * width), width_(width) {
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      for (Index j = 0; j < kernels[k].cols(); ++j) {
        for (Index i = 0; i < kernels[k].rows(); ++i) {
          if (kernels[k](i, j) == 0) continue;
          ties_.push_back(
              {k, i * width, j * width, groups[i] * width, groups[j] * width, kernels[k](i, j)});
        }
      }
    }
  }

  Index size() const { return size_; }

  void covariance(const std::vector<Matrix>& components, Matrix& result) const {
    result.setZero(size_, size_);
    for (const auto& [k, i, j, g, h, weight] : ties_) {
      for (Index b = 0; b < width_; ++b) {
        for (Index a = 0; a < width_; ++a) {
          result(i + a, j + b) += weight * components[k](g + a, h + b);
        }
      }
    }
  }

  // The gradients need not be symmetric: only the sum of each and its transpose has meaning.
  void add_gradients(const Matrix& gradient, std::vector<Matrix>& components) const {
    for (const auto& [k, i, j, g, h, weight] : ties_) {
      for (Index b = 0; b < width_; ++b) {
        for (Index a = 0; a < width_; ++a) {
          components[k](g + a, h + b) += weight * gradient(i + a, j + b);
        }
      }
    }
  }

 private:
  struct Tie {
    std::size_t component;
    Index row, column;
    Index component_row, component_column;
    double weight;
  };
  Index size_;
  Index width_;
  std::vector<Tie> ties_;
};

// By pattern, whose families have their groups in the same order.
inline std::vector<Kinship> kinships_of(const Model& model) {
  const Families& families = model.families;
  std::vector<std::vector<int>> groups(families.kernels.size());
  for (std::size_t f = 0; f < families.size(); ++f) {
    const auto first = model.sources.group.begin() + families.first_row[f];
    groups[families.pattern[f]].assign(first, first + families.members(f));
  }
  std::vector<Kinship> kinships;
  for (std::size_t pattern = 0; pattern < groups.size(); ++pattern) {
    // A model of some families alone has patterns that none of them follows.
    groups[pattern].resize(families.kernels[pattern].front().rows());
    kinships.emplace_back(families.kernels[pattern], groups[pattern], model.sources_per_unit());
  }
  return kinships;
}

// Cholesky's factor, in place, with a column of zeros for each variable that earlier ones
// determine, as one MZ twin's genes do the other's.
inline void semidefinite_cholesky(Matrix& a) {
  for (Index j = 0; j < a.rows(); ++j) {
    const Index below = a.rows() - j;
    const double variance = a(j, j);
    for (Index k = 0; k < j; ++k) {
      if (a(j, k) != 0) a.col(j).tail(below) -= a(j, k) * a.col(k).tail(below);
    }
    a.col(j).tail(below) *= a(j, j) > 1e-13 * variance ? 1 / std::sqrt(a(j, j)) : 0;
    a.col(j).head(j).setZero();
  }
}

// Turns a gradient with respect to that factor into one with respect to the lower triangle of the
// matrix, by running the steps backwards.
inline void reverse_cholesky(const Matrix& factor, Matrix& gradient) {
  for (Index j = factor.rows() - 1; j >= 0; --j) {
    const Index below = factor.rows() - j;
    auto column = gradient.col(j).tail(below);
    const double inverse = factor(j, j) > 0 ? 1 / factor(j, j) : 0;
    const double through_pivot = column.dot(factor.col(j).tail(below)) * inverse * inverse / 2;
    column *= inverse;
    column[0] -= through_pivot;
    for (Index k = 0; k < j; ++k) {
      gradient(j, k) -= column.dot(factor.col(k).tail(below));
      gradient.col(k).tail(below) -= factor(j, k) * column;
    }
    gradient.col(j).head(j).setZero();
  }
}

}  // namespace heritwin::hlm

#endif
