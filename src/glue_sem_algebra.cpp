// The arithmetic that R asks of the maximum-likelihood engine, without any data.

#include <algorithm>
#include <string>
#include <vector>

#include "glue_sem.h"
#include "sem/product.h"

using namespace heritwin;

namespace {

// Each task of a product makes this many of its columns.
constexpr Index kTaskColumns = 192;

// sum += left * right', column by column if most of `right` is zero.
void add_sparse_product(Eigen::Ref<Matrix> sum, const MatrixView& left, const MatrixView& right) {
  if (10 * (right.array() != 0).count() > right.size()) return sem::add_product(sum, left, right);
  for (Index k = 0; k < right.cols(); ++k) {
    for (Index j = 0; j < right.rows(); ++j) {
      if (right(j, k) != 0) sum.col(j) += right(j, k) * left.col(k);
    }
  }
}

}  // namespace

// The values of some nodes, at each column of `parameters`. The Jacobian is that at the first.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_formula_cpp(const Rcpp::List& tape, SEXP nodes,
                           const Rcpp::NumericVector& parameters, const bool differentiate) {
  const sem::Tape arithmetic = glue::to_tape(tape);
  const Matrix at =
      Rf_isMatrix(parameters) ? glue::to_matrix(parameters) : Matrix(glue::view(parameters));
  const sem::Formula formula(arithmetic, glue::to_indices(nodes));
  Matrix values(Rf_length(nodes), at.cols());
  for (Index k = 0; k < at.cols(); ++k) values.col(k) = formula.values(at.col(k));
  Matrix jacobian(differentiate ? values.rows() : 0, at.rows());
  if (differentiate) {
    const Vector first = at.col(0);
    Index row = 0;
    for (const sem::Formula& one : glue::to_formulas(arithmetic, nodes)) {
      jacobian.row(row++) = one.slope(first);
    }
  }
  return Rcpp::List::create(
      Rcpp::Named("values") = Rcpp::NumericVector(values.data(), values.data() + values.size()),
      Rcpp::Named("jacobian") = glue::from_matrix(jacobian));
}

// Text that is the same for two quantities if they are the same arithmetic on the parameters.
// [[Rcpp::export(rng = false)]]
std::vector<std::string> sem_fingerprint_cpp(const Rcpp::List& tape, const Rcpp::List& quantities) {
  std::vector<std::string> result;
  for (const sem::Quantity& quantity : glue::to_quantities(glue::to_tape(tape), quantities)) {
    std::string& text = result.emplace_back(std::to_string(quantity.value.fingerprint()));
    for (const sem::Formula& divisor : quantity.divisors) {
      text += "/" + std::to_string(divisor.fingerprint());
    }
  }
  return result;
}

// left %*% t(right). Without a `job` it runs on R's own thread.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix sem_product_cpp(const Rcpp::NumericMatrix& left,
                                    const Rcpp::NumericMatrix& right, const Rcpp::List& job) {
  if (left.ncol() != right.ncol()) Rcpp::stop("The factors of a product do not match.");
  Rcpp::NumericMatrix result(left.nrow(), right.nrow());
  Eigen::Map<Matrix> sum(result.begin(), left.nrow(), right.nrow());
  const MatrixView first = glue::view(left);
  const MatrixView second = glue::view(right);
  if (job.size() == 0) {
    add_sparse_product(sum, first, second);
    return result;
  }
  const auto tasks = static_cast<std::size_t>((sum.cols() + kTaskColumns - 1) / kTaskColumns);
  run_tasks(tasks, glue::to_workers(job), [&](const std::size_t task, Progress& /*progress*/) {
    const Index start = static_cast<Index>(task) * kTaskColumns;
    const Index width = std::min(kTaskColumns, sum.cols() - start);
    add_sparse_product(sum.middleCols(start, width), first, second.middleRows(start, width));
  });
  return result;
}
