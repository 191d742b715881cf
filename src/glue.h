#ifndef HERITWIN_GLUE_H
#define HERITWIN_GLUE_H

// Conversions between R and the core. The glue includes Rcpp and plain Eigen rather than
// RcppEigen.h, which takes several times as long to compile.

#include <Rcpp.h>

#include <algorithm>
#include <vector>

#include "core/families.h"
#include "core/linear_algebra.h"
#include "core/parallel.h"

namespace heritwin::glue {

// A view is valid for as long as its R object is.
inline Eigen::Map<const Matrix> view(const Rcpp::NumericMatrix& x) {
  return {x.begin(), x.nrow(), x.ncol()};
}

inline Eigen::Map<const Vector> view(const Rcpp::NumericVector& x) { return {x.begin(), x.size()}; }

inline Matrix to_matrix(SEXP x) { return view(Rcpp::NumericMatrix(x)); }

inline Vector to_vector(SEXP x) { return view(Rcpp::NumericVector(x)); }

// R counts from 1.
inline std::vector<int> to_indices(SEXP x) {
  std::vector<int> indices = Rcpp::as<std::vector<int>>(x);
  for (int& index : indices) --index;
  return indices;
}

inline Rcpp::NumericMatrix from_matrix(const Matrix& x) {
  return {static_cast<int>(x.rows()), static_cast<int>(x.cols()), x.data()};
}

inline Rcpp::NumericVector from_vector(const Vector& x) { return {x.data(), x.data() + x.size()}; }

// `families` comes from engine_families() in R.
inline Families to_families(const Rcpp::List& families) {
  Families result{to_indices(families["first_row"]),
                  to_indices(families["pattern"]),
                  Rcpp::as<std::vector<double>>(families["weight"]),
                  to_indices(families["cluster"]),
                  {}};
  for (const Rcpp::List pattern : Rcpp::List(families["kernels"])) {
    Kernels& kernels = result.kernels.emplace_back();
    for (SEXP kernel : pattern) kernels.push_back(to_matrix(kernel));
  }
  return result;
}

// `job` comes from run_engine() in R.
inline Workers to_workers(const Rcpp::List& job) {
  const Rcpp::Function report = job["report"];
  return {Rcpp::as<int>(job["cores"]), [report](const std::size_t done) {
            Rcpp::checkUserInterrupt();
            report(static_cast<double>(done));
          }};
}

}  // namespace heritwin::glue

#endif
