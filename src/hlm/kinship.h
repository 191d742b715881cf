#ifndef HERITWIN_HLM_KINSHIP_H
#define HERITWIN_HLM_KINSHIP_H

// The covariance of a family's latent effects, member by member.

#include <cmath>
#include <vector>

#include "core/families.h"

namespace heritwin::hlm {

// The sum of kernel (x) component, from the kernels' entries that are not zero.
class Kinship {
 public:
  explicit Kinship(const Kernels& kernels) : members_(kernels.front().rows()) {
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      for (Index j = 0; j < members_; ++j) {
        for (Index i = 0; i < members_; ++i) {
          if (kernels[k](i, j) != 0) ties_.push_back({k, i, j, kernels[k](i, j)});
        }
      }
    }
  }

  Index members() const { return members_; }

  void covariance(const std::vector<Matrix>& components, Matrix& result) const {
    const Index q = components.front().rows();
    result.setZero(members_ * q, members_ * q);
    for (const auto& [k, i, j, weight] : ties_) {
      for (Index b = 0; b < q; ++b) {
        for (Index a = 0; a < q; ++a) result(i * q + a, j * q + b) += weight * components[k](a, b);
      }
    }
  }

  // The gradients need not be symmetric: only the sum of each and its transpose has meaning.
  void add_gradients(const Matrix& gradient, std::vector<Matrix>& components) const {
    const Index q = components.front().rows();
    for (const auto& [k, i, j, weight] : ties_) {
      for (Index b = 0; b < q; ++b) {
        for (Index a = 0; a < q; ++a)
          components[k](a, b) += weight * gradient(i * q + a, j * q + b);
      }
    }
  }

 private:
  struct Tie {
    std::size_t component;
    Index row;
    Index column;
    double weight;
  };
  Index members_;
  std::vector<Tie> ties_;
};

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
