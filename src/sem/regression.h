#ifndef HERITWIN_SEM_REGRESSION_H
#define HERITWIN_SEM_REGRESSION_H

#include "sem/normal_factor.h"
#include "sem/sample.h"

namespace heritwin::sem {

// The coefficients of exact cells, profiled out by generalised least squares or else held at given
// values. Below, P is a block's precision, X its design, r its residuals and u = P r. A block is
// read from its cross-products if it has them, and otherwise family by family.
class Regression {
 public:
  explicit Regression(const Sample& sample);

  void reset() { normal_.setZero(); }
  // Adds X'PX and X'Py.
  void add(const Block& block, const Matrix& precision);
  // Takes away the lower triangle of such products, by some `covariates` within traits and then y.
  void subtract(const std::vector<int>& covariates, const Matrix& products);
  // Two parts of a sample are added, and the sum's solution is handed back to the parts.
  void add(const Regression& part) { normal_ += part.normal_; }
  void take_solution(const Regression& whole) { coefficients_ = whole.coefficients_; }
  void solve();
  // In the place of solve(): X'PX, or the log-determinant of its part for the coefficients in
  // `order`, after which covariance() is that of those.
  Matrix information();
  double factorise(const std::vector<int>& order);
  void hold(const VectorView& coefficients);
  // Ends the derivatives by the moments with those by coefficients that are held. Without a
  // `response`, their curvature is the expected one.
  void append_slopes(const Matrix& response, Evaluation& evaluation) const;

  // An aliased coefficient is 0, with variance 0.
  const Vector& coefficients() const { return coefficients_; }
  Matrix times_covariance(Matrix x) const;
  Matrix covariance() const { return times_covariance(Matrix::Identity(count_, count_)); }

  // The weighted sum of r r', from the block's cross-products.
  const Matrix& pooled_squares(const Block& block);
  // The weighted sum of X C X', for the coefficients' `covariance` C.
  const Matrix& fitted_covariance(const Block& block, const Matrix& covariance);
  // Adds X'P V_a u to column a, which says how the coefficients respond to each moment.
  void add_response(const Block& block, const Matrix& precision, Matrix& response);

 private:
  // A cell's covariates, where its trait's coefficients start, and its value.
  struct CellRow {
    SparseRows::Row x;
    Index start;
    double y;
  };

  void mirror();
  void add_pooled(const Block& block, const Matrix& precision);
  void add_family(const Block& block, int family, const Matrix& precision);
  double fitted_entry(const Block& block, Cell left, Cell right, const Matrix& covariance) const;
  void multiply_by_residuals(const Block& block);
  void add_pooled_response(const Block& block, const Matrix& precision, Matrix& response);
  void add_family_response(const Block& block, int family, const Matrix& precision,
                           Matrix& response);

  const Sample& sample_;
  const Index covariates_, count_;
  Matrix normal_;  // with a last column for the response
  NormalFactor factor_;
  Vector coefficients_;
  Matrix with_residuals_;  // the products of covariates and cells with r
  Matrix squares_, by_cell_;
  Vector residuals_, u_;
  std::vector<CellRow> rows_;
};

// A family's cells minus their means.
void fill_residuals(const Sample& sample, const Block& block, int family,
                    const VectorView& coefficients, Vector& residuals);

}  // namespace heritwin::sem

#endif
