// Summaries of draws. Each function takes a row per quantity, and returns one.

#include "glue.h"
#include "mcmc/leave_out.h"
#include "mcmc/mixing.h"
#include "mcmc/summaries.h"

using namespace heritwin;

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix mcmc_summarise_cpp(const Rcpp::NumericMatrix& draws,
                                       const Rcpp::NumericVector& probabilities,
                                       const Rcpp::List& job) {
  const Vector at = glue::view(probabilities);
  return glue::from_matrix(
      mcmc::summarise_rows(glue::view(draws), 2 + at.size(), glue::to_workers(job),
                           [&at](const Vector& x) { return mcmc::moments_and_quantiles(x, at); }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix mcmc_diagnose_cpp(const Rcpp::NumericMatrix& draws, const int chains,
                                      const Rcpp::NumericVector& scores, const Rcpp::List& job) {
  const Vector by_rank = glue::view(scores);
  return glue::from_matrix(
      mcmc::summarise_rows(glue::view(draws), mcmc::kMixingMeasures, glue::to_workers(job),
                           [&](const Vector& x) { return mcmc::mixing(x, chains, by_rank); }));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix mcmc_leave_out_cpp(const Rcpp::NumericMatrix& draws, const int chains,
                                       const Rcpp::List& job) {
  return glue::from_matrix(
      mcmc::summarise_rows(glue::view(draws), mcmc::kLeaveOutMeasures, glue::to_workers(job),
                           [chains](const Vector& x) { return mcmc::leave_out(x, chains); }));
}
