#include "core/design.h"
#include "glue.h"

using namespace heritwin;

namespace {

// Takes out the means of the columns after the intercept that are mostly not zero. Returns them.
Vector centre_dense_columns(Eigen::Map<Matrix>& x) {
  Vector means = Vector::Zero(x.cols());
  for (Index j = 1; j < x.cols(); ++j) {
    auto column = x.col(j).array();
    if (2 * (column == 0).count() >= x.rows()) continue;
    means[j] = column.mean();
    // A constant must centre to zero, not to the rounding error of its mean.
    if (column.maxCoeff() - column.minCoeff() > 1e-14 * column.abs().maxCoeff()) {
      column -= means[j];
    } else {
      column.setZero();
    }
  }
  return means;
}

Rcpp::IntegerVector from_indices(const std::vector<int>& indices) {
  return Rcpp::IntegerVector(indices.begin(), indices.end()) + 1;
}

}  // namespace

// For condition_design() in R. `x`, `to_user` and `constant` still have the aliased columns.
// [[Rcpp::export(rng = false)]]
Rcpp::List design_condition_cpp(const Rcpp::NumericMatrix& given) {
  const Rcpp::NumericMatrix result(given.nrow(), given.ncol(), given.begin());
  Eigen::Map<Matrix> x(REAL(result), result.nrow(), result.ncol());
  const bool has_intercept = x.cols() > 0 && (x.col(0).array() == 1).all();
  const Vector means = has_intercept ? centre_dense_columns(x) : Vector::Zero(x.cols());
  std::vector<int> extreme;
  for (int j = 0; j < x.cols(); ++j) {
    const double size = x.col(j).norm();
    if (!std::isfinite(size) || (size < 1e-120 && !x.col(j).isZero(0))) extreme.push_back(j);
  }
  if (!extreme.empty()) return Rcpp::List::create(Rcpp::Named("extreme") = from_indices(extreme));

  const DesignBasis basis(x, 1e-10);
  Matrix to_user = basis.combinations();
  for (const int j : basis.kept()) {
    x.col(j) *= to_user(j, j);
    to_user(0, j) -= means.dot(to_user.col(j));
  }
  for (const auto& [j, values] : basis.orthogonalised()) x.col(j) = values;
  const DesignBasis::Fit ones = has_intercept ? DesignBasis::Fit{Vector::Unit(x.cols(), 0), {}}
                                              : basis.least_squares(Vector::Ones(x.rows()));
  return Rcpp::List::create(
      Rcpp::Named("x") = result, Rcpp::Named("kept") = from_indices(basis.kept()),
      Rcpp::Named("to_user") = glue::from_matrix(to_user),
      Rcpp::Named("constant") = glue::from_vector(ones.coefficients),
      Rcpp::Named("has_constant") = (ones.residuals.array().abs() < 1e-7).all());
}

// [[Rcpp::export(rng = false)]]
Rcpp::List design_regress_cpp(const Rcpp::NumericMatrix& x, const Rcpp::NumericVector& y) {
  const DesignBasis basis(glue::view(x), 1e-7);
  const DesignBasis::Fit fit = basis.least_squares(glue::view(y));
  return Rcpp::List::create(Rcpp::Named("kept") = from_indices(basis.kept()),
                            Rcpp::Named("coefficients") = glue::from_vector(fit.coefficients),
                            Rcpp::Named("residuals") = glue::from_vector(fit.residuals));
}
