// Bindings for the classifiers and the other analyses of a table of traits.

#include "glue.h"
#include "learn/moments.h"
#include "learn/neighbours.h"
#include "learn/resample.h"

namespace {

namespace glue = heritwin::glue;
namespace learn = heritwin::learn;
using Integers = std::vector<int>;

// `study` comes from classifier_study() in R.
learn::Study to_study(const Rcpp::List& study) {
  const auto integer = [&](const char* name) { return Rcpp::as<int>(study[name]); };
  return {glue::to_matrix(study["x"]),
          glue::to_matrix(study["reduced"]),
          glue::to_matrix(study["basis"]),
          Rcpp::as<Integers>(study["is_mz"]),
          glue::to_indices(study["family"]),
          Rcpp::as<bool>(study["leaky"]) ? learn::Protocol::han2020 : learn::Protocol::holdout,
          Rcpp::as<double>(study["test_share"]),
          Rcpp::as<std::vector<double>>(study["alpha"]),
          {integer("trees"), {integer("depth"), integer("mtry")}},
          static_cast<std::uint64_t>(integer("seed"))};
}

Rcpp::List from_model(const learn::ModelResults& model) {
  return Rcpp::List::create(Rcpp::Named("accuracy") = glue::from_vector(model.accuracy),
                            Rcpp::Named("auc") = glue::from_vector(model.auc),
                            Rcpp::Named("roc") = glue::from_matrix(model.roc),
                            Rcpp::Named("weights") = glue::from_matrix(model.weights));
}

Rcpp::IntegerVector from_indices(const Integers& indices) {
  Rcpp::IntegerVector result(indices.begin(), indices.end());
  for (int& index : result) ++index;
  return result;
}

}  // namespace

// `split` is empty, or holds the copies of each pair in the `train` and `test` parts.
// [[Rcpp::export(rng = false)]]
Rcpp::List learn_resample_cpp(const Rcpp::List& study, const int iterations,
                              const Rcpp::List& split, const Rcpp::List& job) {
  const bool is_fixed = split.size() > 0;
  learn::Split fixed;
  if (is_fixed) {
    fixed = {learn::Part::from_copies(Rcpp::as<Integers>(split["train"])),
             learn::Part::from_copies(Rcpp::as<Integers>(split["test"]))};
  }
  const learn::Resampled results = learn::resample(
      to_study(study), iterations, is_fixed ? &fixed : nullptr, glue::to_workers(job));
  return Rcpp::List::create(Rcpp::Named("ridge") = from_model(results.ridge),
                            Rcpp::Named("forest") = from_model(results.forest),
                            Rcpp::Named("univariate") = glue::from_matrix(results.univariate),
                            Rcpp::Named("haufe") = glue::from_matrix(results.patterns),
                            Rcpp::Named("choice") = from_indices(results.penalty_choice));
}

// [[Rcpp::export(rng = false)]]
Rcpp::IntegerVector learn_penalties_cpp(const Rcpp::List& study, const int iterations,
                                        const Rcpp::List& job) {
  return from_indices(learn::choose_penalties(to_study(study), iterations, glue::to_workers(job)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix learn_permute_cpp(const Rcpp::List& study, const int permutations,
                                      const int splits, const Rcpp::List& job) {
  return glue::from_matrix(learn::permuted_accuracy(to_study(study),
                                                    glue::to_indices(study["stratum"]),
                                                    permutations, splits, glue::to_workers(job)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix learn_tune_cpp(const Rcpp::List& study, const Rcpp::List& grid,
                                   const int iterations, const Rcpp::List& job) {
  const learn::TuningGrid points{Rcpp::as<Integers>(grid["trees"]),
                                 Rcpp::as<Integers>(grid["depth"])};
  return glue::from_matrix(learn::tuning_curves(to_study(study), points,
                                                Rcpp::as<Integers>(grid["mtry"]), iterations,
                                                glue::to_workers(job)));
}

// Groups count from 1, with 0 for none. So does `nearest`.
// [[Rcpp::export(rng = false)]]
Rcpp::List learn_neighbours_cpp(const Rcpp::NumericMatrix& probes,
                                const Rcpp::IntegerVector& probe_group,
                                const Rcpp::NumericMatrix& candidates,
                                const Rcpp::IntegerVector& candidate_group, const bool same_people,
                                const Rcpp::List& job) {
  const learn::Neighbours found =
      learn::find_neighbours({glue::view(probes), glue::to_indices(probe_group)},
                             {glue::view(candidates), glue::to_indices(candidate_group)},
                             same_people, glue::to_workers(job));
  return Rcpp::List::create(Rcpp::Named("rank") = found.rank,
                            Rcpp::Named("nearest") = from_indices(found.nearest));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix learn_moments_cpp(const Rcpp::NumericMatrix& values) {
  return glue::from_matrix(learn::column_moments(glue::view(values)));
}
