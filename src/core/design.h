#ifndef HERITWIN_CORE_DESIGN_H
#define HERITWIN_CORE_DESIGN_H

#include <map>
#include <vector>

#include "core/sparse_rows.h"

namespace heritwin {

// A well-conditioned basis for the columns of a design matrix. It is found from their
// cross-products, so that its cost follows the entries that are not zero. Cross-products lose half
// the digits of a column that is nearly a combination of earlier ones, so such a column is
// orthogonalised explicitly. Any other is only scaled, and an indicator keeps its zeros.
class DesignBasis {
 public:
  struct Fit {
    Vector coefficients;  // of the columns given
    Vector residuals;
  };

  // A column is aliased if earlier ones leave less than the share `tolerance` of its size.
  DesignBasis(const MatrixView& x, double tolerance);

  const std::vector<int>& kept() const { return kept_; }
  // Column j is the combination of the columns given that makes the basis's version of j, which has
  // a mean square of 1.
  const Matrix& combinations() const { return combinations_; }
  // That version, where it is more than a multiple of the column.
  const std::map<int, Vector>& orthogonalised() const { return orthogonalised_; }

  Fit least_squares(const Vector& y) const;

 private:
  void add_column(int column, const VectorView& values, double tolerance);
  Vector mean_products(const Vector& y) const;
  Vector coordinates(const Vector& y) const;

  const SparseRows rows_;
  Matrix products_;  // the mean products of the columns given, below the diagonal
  Matrix combinations_;
  Matrix factor_;  // Cholesky's upper factor of the basis's mean products
  std::vector<int> kept_;
  std::map<int, Vector> orthogonalised_;
};

}  // namespace heritwin

#endif
