#include "glue.h"
#include "matrix/spectrum.h"

using namespace heritwin;

namespace {

// `square` comes from square_view() in R. Its values are only read, so that R need not copy them.
matrix::Square to_square(const Rcpp::List& square) {
  SEXP values = square["values"];
  return {REAL_RO(values) + static_cast<Index>(Rcpp::as<double>(square["offset"])),
          Rcpp::as<int>(square["stride"]), glue::to_indices(square["places"])};
}

std::vector<matrix::Square> to_squares(const Rcpp::List& squares) {
  std::vector<matrix::Square> result;
  for (const Rcpp::List square : squares) result.push_back(to_square(square));
  return result;
}

template <typename Work>
void run_watched(const Rcpp::List& job, const Work& work) {
  run_tasks(1, glue::to_workers(job), [&](std::size_t, Progress& progress) { work(progress); });
}

}  // namespace

// The `irregular` rows of the `whole` matrix or, if there are none, the `sets` of those `used`.
// Both count from 0.
// [[Rcpp::export(rng = false)]]
Rcpp::List matrix_survey_cpp(const Rcpp::List& whole, const Rcpp::List& used,
                             const double tolerance, const Rcpp::List& job) {
  const matrix::Square all = to_square(whole);
  const matrix::Square some = to_square(used);
  std::vector<int> irregular, sets;
  run_watched(job, [&](Progress& progress) {
    irregular = matrix::irregular_rows(all, tolerance, progress);
    if (irregular.empty()) sets = matrix::joined_sets(some, progress);
  });
  return Rcpp::List::create(Rcpp::Named("irregular") = irregular, Rcpp::Named("sets") = sets);
}

// The entries of each of the `squares` in turn, over `unit`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector matrix_gather_cpp(const Rcpp::List& squares, const double unit,
                                      const Rcpp::List& job) {
  const std::vector<matrix::Square> parts = to_squares(squares);
  R_xlen_t entries = 0;
  for (const matrix::Square& part : parts) entries += part.size() * part.size();
  Rcpp::NumericVector result = Rcpp::no_init(entries);
  double* out = result.begin();
  run_watched(job, [&](Progress& progress) {
    for (const matrix::Square& part : parts) {
      for (Index j = 0; j < part.size(); ++j, progress.advance()) {
        for (Index i = 0; i < part.size(); ++i) *out++ = part(i, j) / unit;
      }
    }
  });
  return result;
}

// As which(values > least), without its logical vector.
// [[Rcpp::export(rng = false)]]
std::vector<double> matrix_above_cpp(SEXP values, const double least) {
  const double* const first = REAL_RO(values);
  const R_xlen_t count = Rf_xlength(values);
  std::vector<double> found;
  for (R_xlen_t i = 0; i < count; ++i) {
    if (first[i] > least) found.push_back(static_cast<double>(i + 1));
  }
  return found;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List matrix_reduce_cpp(const Rcpp::List& squares, const Rcpp::List& job) {
  const std::vector<matrix::Square> parts = to_squares(squares);
  Rcpp::List result(parts.size());
  std::vector<matrix::Reduction> reductions;
  for (R_xlen_t k = 0; k < result.size(); ++k) {
    Rcpp::NumericVector storage = Rcpp::no_init(matrix::Reduction::storage_size(parts[k].size()));
    reductions.emplace_back(storage.begin(), parts[k].size());
    result[k] = storage;
  }
  const matrix::PassKernel pass = matrix::chosen_kernel();
  run_watched(job, [&](Progress& progress) {
    for (std::size_t k = 0; k < parts.size(); ++k) reductions[k].reduce(parts[k], pass, progress);
  });
  return result;
}

// The eigenvalues, in no order, and the eigenvectors.
// [[Rcpp::export(rng = false)]]
Rcpp::List matrix_spectrum_cpp(const Rcpp::List& square, const Rcpp::List& job) {
  const matrix::Square whole = to_square(square);
  const matrix::PassKernel pass = matrix::chosen_kernel();
  matrix::Spectrum found;
  run_watched(job,
              [&](Progress& progress) { found = matrix::find_spectrum(whole, pass, progress); });
  return Rcpp::List::create(Rcpp::Named("values") = glue::from_vector(found.values),
                            Rcpp::Named("vectors") = glue::from_matrix(found.vectors));
}

// Each of the `reductions` has a matrix of `values`, with a row per person.
// [[Rcpp::export(rng = false)]]
Rcpp::List matrix_rotate_cpp(const Rcpp::List& reductions, const Rcpp::List& values,
                             const Rcpp::List& job) {
  std::vector<matrix::Reduction> parts;
  std::vector<Matrix> rotated;
  for (R_xlen_t k = 0; k < reductions.size(); ++k) {
    rotated.push_back(glue::to_matrix(values[k]));
    parts.emplace_back(REAL(reductions[k]), rotated.back().rows());
  }
  std::vector<Vector> eigenvalues(parts.size());
  run_watched(job, [&](Progress& progress) {
    for (std::size_t k = 0; k < parts.size(); ++k) {
      eigenvalues[k] = parts[k].rotate(rotated[k], progress);
    }
  });
  Rcpp::List result(parts.size());
  for (R_xlen_t k = 0; k < result.size(); ++k) {
    result[k] = Rcpp::List::create(Rcpp::Named("eigenvalues") = glue::from_vector(eigenvalues[k]),
                                   Rcpp::Named("values") = glue::from_matrix(rotated[k]));
  }
  return result;
}
