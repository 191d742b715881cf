#include <memory>

#include "glue_tape.h"
#include "hlm/derived.h"
#include "hlm/fit.h"

namespace {

namespace glue = heritwin::glue;
namespace hlm = heritwin::hlm;
namespace sem = heritwin::sem;
using glue::to_indices;
using glue::to_matrix;
using glue::to_vector;
using heritwin::Matrix;
using heritwin::Vector;

// A matrix as its size and its entries that are not zero.
hlm::Sparse to_sparse(const Rcpp::List& matrix) {
  const Rcpp::IntegerVector row = matrix["row"];
  const Rcpp::IntegerVector column = matrix["column"];
  const Rcpp::NumericVector value = matrix["value"];
  hlm::Entries entries;
  entries.reserve(value.size());
  for (R_xlen_t k = 0; k < value.size(); ++k) {
    entries.emplace_back(row[k] - 1, column[k] - 1, value[k]);
  }
  return hlm::sparse_matrix(Rcpp::as<int>(matrix["rows"]), Rcpp::as<int>(matrix["columns"]),
                            entries);
}

int to_index(SEXP x) { return Rcpp::as<int>(x) - 1; }

hlm::Response to_response(const Rcpp::List& from) {
  std::vector<hlm::Predictor> predictors;
  for (const Rcpp::List predictor : Rcpp::List(from["predictors"])) {
    predictors.push_back({to_sparse(predictor), to_matrix(predictor["z"]),
                          to_index(predictor["first_effect"]), predictor["held"]});
  }
  return {Rcpp::as<std::string>(from["density"]),
          std::move(predictors),
          to_indices(from["unit"]),
          to_indices(from["level"]),
          to_indices(from["trial_start"]),
          to_vector(from["y"]),
          to_vector(from["second"]),
          to_vector(from["squares"]),
          to_vector(from["count"]),
          to_vector(from["weight"]),
          to_vector(from["carried"]),
          to_vector(from["lower"]),
          to_vector(from["upper"]),
          to_vector(from["floor"]),
          to_vector(from["ceiling"]),
          to_index(from["shift"]),
          {to_vector(from["anchors"])}};
}

hlm::Covariance to_covariance(const Rcpp::List& from) {
  return {to_indices(from["sds"]), to_indices(from["correlations"]), from["lkj"]};
}

hlm::Sources to_sources(const Rcpp::List& from) {
  hlm::Sources sources;
  sources.entries_of =
      std::make_shared<sem::Formula>(glue::to_tape(from["tape"]), to_indices(from["node"]));
  const std::vector<int> component = to_indices(from["component"]);
  const std::vector<int> row = to_indices(from["row"]);
  const std::vector<int> column = to_indices(from["column"]);
  for (std::size_t e = 0; e < row.size(); ++e) {
    sources.entries.push_back({component[e], row[e], column[e]});
  }
  for (SEXP set : Rcpp::List(from["correlated"])) sources.correlated.push_back(to_covariance(set));
  sources.response = to_indices(from["response"]);
  sources.group = to_indices(from["group"]);
  sources.weights = to_matrix(from["weights"]);
  return sources;
}

// A row per parameter, with the fields as its columns.
std::vector<hlm::Parameter> to_parameters(const Matrix& table) {
  std::vector<hlm::Parameter> parameters;
  for (heritwin::Index i = 0; i < table.rows(); ++i) {
    const auto index = [&](const int column) { return static_cast<int>(table(i, column)) - 1; };
    parameters.push_back({table(i, 0), table(i, 1), static_cast<hlm::Link>(index(2)), index(3),
                          table(i, 4), index(5), table(i, 6), table(i, 7), table(i, 8)});
  }
  return parameters;
}

// A row per prior: its kind, three arguments, offset, multiplier and link.
std::vector<hlm::Prior> to_priors(const Matrix& table) {
  std::vector<hlm::Prior> priors;
  for (heritwin::Index i = 0; i < table.rows(); ++i) {
    priors.push_back({static_cast<hlm::Prior::Kind>(static_cast<int>(table(i, 0)) - 1),
                      {table(i, 1), table(i, 2), table(i, 3)},
                      table(i, 4),
                      table(i, 5),
                      static_cast<hlm::Link>(static_cast<int>(table(i, 6)))});
  }
  return priors;
}

// `spec` comes from engine_spec() in R.
hlm::Model to_model(const Rcpp::List& spec) {
  hlm::Model model;
  for (SEXP response : Rcpp::List(spec["responses"])) {
    model.responses.push_back(to_response(response));
  }
  model.families = glue::to_families(spec["families"]);
  model.effects = Rcpp::as<int>(spec["effects"]);
  model.sources = to_sources(spec["sources"]);
  for (const Rcpp::List term : Rcpp::List(spec["crossed"])) {
    model.crossed.push_back({to_covariance(term), to_index(term["first"]), term["levels"],
                             to_matrix(term["reflections"])});
  }
  model.parameters = to_parameters(to_matrix(spec["parameters"]));
  model.first_coefficient = to_index(spec["first_coefficient"]);
  model.coefficients = Rcpp::as<int>(spec["coefficients"]);
  model.prior_map = to_sparse(spec["prior_map"]);
  model.priors = to_priors(to_matrix(spec["priors"]));
  const Rcpp::List pools = spec["pools"];
  model.pooled = {{}, to_matrix(pools["weights"]), to_vector(pools["powers"])};
  for (SEXP sds : Rcpp::List(spec["pooled_sds"])) model.pooled.sds.push_back(to_indices(sds));
  model.conjugate = spec["conjugate"];
  model.tempering = spec["tempering"];
  model.order = to_indices(spec["order"]);
  model.dense = Rcpp::as<int>(spec["dense"]);
  return model;
}

hlm::Sampling to_sampling(const Rcpp::List& sampling) {
  return {{sampling["warmup"], sampling["draws"], sampling["thin"], sampling["max_treedepth"],
           sampling["adapt_delta"]},
          sampling["chains"],
          static_cast<std::uint64_t>(Rcpp::as<int>(sampling["seed"])),
          to_matrix(sampling["starts"]),
          sampling["start_spread"]};
}

hlm::FitDraws to_fit_draws(const Rcpp::List& draws) {
  return {to_matrix(draws["values"]), to_indices(draws["ids"]),
          static_cast<std::uint64_t>(Rcpp::as<int>(draws["seed"]))};
}

Eigen::Map<Matrix> writable(Rcpp::NumericMatrix& x) { return {x.begin(), x.nrow(), x.ncol()}; }

// For a result that is about to be written in full.
Rcpp::NumericMatrix unfilled(const std::size_t rows, const std::size_t columns) {
  return Rcpp::no_init_matrix(static_cast<int>(rows), static_cast<int>(columns));
}

int effect_count(const hlm::Model& model) {
  return static_cast<int>(model.units() * model.effects);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List hlm_sample_cpp(const Rcpp::List& spec, const Rcpp::List& settings,
                          const Rcpp::List& job) {
  const hlm::Model model = to_model(spec);
  const hlm::Sampling sampling = to_sampling(settings);
  const heritwin::Workers workers = glue::to_workers(job);
  const int count = sampling.chains * sampling.settings.draws;
  Rcpp::NumericMatrix values(static_cast<int>(model.values()), count);
  Rcpp::NumericMatrix diagnostics(hlm::kDiagnostics, count);
  Rcpp::NumericMatrix effects(model.conjugate ? 0 : effect_count(model), count);
  Rcpp::NumericMatrix offsets(Rcpp::as<bool>(settings["keeps_offsets"]) ? values.nrow() : 0, count);
  hlm::Draws draws{writable(values), writable(diagnostics), writable(effects), writable(offsets)};
  const hlm::Calibrated calibrated = hlm::calibrate(model, workers);
  hlm::sample(calibrated, sampling, workers, draws);
  return Rcpp::List::create(Rcpp::Named("values") = values,
                            Rcpp::Named("diagnostics") = diagnostics,
                            Rcpp::Named("effects") = effects, Rcpp::Named("offsets") = offsets,
                            Rcpp::Named("mode") = glue::from_vector(calibrated.mode.position));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List hlm_probe_cpp(const Rcpp::List& spec, const Rcpp::NumericMatrix& offsets,
                         const Rcpp::List& job) {
  const hlm::Model model = to_model(spec);
  const heritwin::Workers workers = glue::to_workers(job);
  const hlm::Probed probed =
      hlm::probe(hlm::calibrate(model, workers), glue::view(offsets), model.values(), workers);
  return Rcpp::List::create(
      Rcpp::Named("log_density") = glue::from_vector(probed.log_density),
      Rcpp::Named("log_likelihood") = glue::from_vector(probed.log_likelihood),
      Rcpp::Named("log_prior") = glue::from_vector(probed.log_prior),
      Rcpp::Named("gradient") = glue::from_matrix(probed.gradients),
      Rcpp::Named("values") = glue::from_matrix(probed.values));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix hlm_integrate_cpp(const Rcpp::List& spec, const Rcpp::List& draws,
                                      const int pairs, const Rcpp::List& job) {
  const hlm::Model model = to_model(spec);
  const hlm::FitDraws fit = to_fit_draws(draws);
  Rcpp::NumericMatrix result = unfilled(model.families.size(), fit.ids.size());
  hlm::family_log_likelihoods(model, fit, pairs, glue::to_workers(job), writable(result));
  return result;
}

// `request` comes from effect_sums() in R.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix hlm_effects_cpp(const Rcpp::List& spec, const Rcpp::List& draws,
                                    const Rcpp::List& request, const Rcpp::List& job) {
  const hlm::Model model = to_model(spec);
  const hlm::FitDraws fit = to_fit_draws(draws);
  const Rcpp::NumericMatrix sampled = request["sampled"];
  hlm::EffectSums sums{
      {}, to_indices(request["set"]), to_indices(request["unit"]), to_matrix(request["weights"])};
  for (SEXP set : Rcpp::List(request["sets"])) sums.sets.push_back(to_indices(set));
  Rcpp::NumericMatrix result = unfilled(sums.unit.size(), fit.ids.size());
  hlm::sum_effects(model, fit, {glue::view(sampled), request["is_prior"]}, sums,
                   glue::to_workers(job), writable(result));
  return result;
}

// Some nodes of a tape, with a row for each column of `inputs`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix hlm_nodes_cpp(const Rcpp::List& tape, const Rcpp::IntegerVector& nodes,
                                  const Rcpp::NumericMatrix& inputs) {
  const sem::Formula formula(glue::to_tape(tape), to_indices(nodes));
  Rcpp::NumericMatrix result(inputs.ncol(), static_cast<int>(nodes.size()));
  for (int draw = 0; draw < inputs.ncol(); ++draw) {
    writable(result).row(draw) = formula.values(glue::view(inputs).col(draw));
  }
  return result;
}
