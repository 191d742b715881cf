#include "glue_sem.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>

#include "sem/bootstrap.h"
#include "sem/curvature.h"
#include "sem/estimator.h"
#include "sem/inference.h"
#include "sem/pedigree_likelihood.h"
#include "sem/trait_pairs.h"

using namespace heritwin;

namespace {

std::optional<sem::LatentSample> to_latent_sample(const Rcpp::List& spec) {
  if (!spec.containsElementNamed("latent")) return std::nullopt;
  const Rcpp::List latent = spec["latent"];
  return sem::LatentSample{
      glue::to_indices(latent["mother"]), glue::to_indices(latent["father"]),
      glue::to_vector(latent["noise"]),   glue::to_int_matrix(latent["effects"], -1),
      glue::to_indices(latent["family"]), glue::to_vector(latent["y"]),
      glue::to_matrix(latent["x"]),       spec.containsElementNamed("restriction")};
}

std::optional<sem::Restriction> to_restriction(const Rcpp::List& spec) {
  if (!spec.containsElementNamed("restriction")) return std::nullopt;
  const Rcpp::List restriction = spec["restriction"];
  return sem::Restriction{glue::to_vector(restriction["noise"]),
                          glue::to_indices(restriction["implied"])};
}

sem::Division to_division(const Rcpp::List& spec) {
  const Rcpp::List division = spec["division"];
  return {Rcpp::as<std::vector<int>>(division["whole"]), glue::to_indices(division["first"]),
          glue::to_indices(division["second"]), Rcpp::as<std::vector<double>>(division["weight"]),
          Rcpp::as<int>(spec["most_integrated"])};
}

// R numbers the thresholds from 1. Among the moments they follow the design's own.
sem::IntMatrix to_limits(SEXP given, const sem::Design& design) {
  sem::IntMatrix limits = glue::to_int_matrix(given, -1);
  limits.array() += (limits.array() >= 0).cast<int>() * static_cast<int>(design.moment_count);
  return limits;
}

// `plan` comes from bootstrap_plan() in R.
sem::Resampler to_resampler(const Rcpp::List& plan) {
  return {glue::to_indices(plan["kind"]), Rcpp::as<std::vector<double>>(plan["copies"]),
          static_cast<std::uint64_t>(Rcpp::as<int>(plan["seed"]))};
}

// The engine's view of sem_spec() in R.
class Model {
 public:
  explicit Model(const Rcpp::List& spec)
      : tape(glue::to_tape(spec["tape"])),
        structure(glue::to_structure(tape, spec)),
        design(glue::to_design(spec["design"])),
        sandwich{Rcpp::as<std::vector<double>>(spec["copies"]), Rcpp::as<double>(spec["floor"])},
        division(to_division(spec)),
        restriction(to_restriction(spec)),
        y(Rcpp::as<Rcpp::NumericMatrix>(spec["y"])),
        x(Rcpp::as<Rcpp::NumericMatrix>(spec["x"])),
        latent_(to_latent_sample(spec)),
        errors_(Rcpp::as<Rcpp::NumericMatrix>(spec["errors"])),
        lower_(to_limits(spec["lower"], design)),
        upper_(to_limits(spec["upper"], design)),
        aliased_(glue::to_indices(spec["aliased"])) {}

  sem::Observations observations() const {
    return {glue::view(y), glue::view(x), glue::view(errors_), lower_, upper_, aliased_};
  }

  std::unique_ptr<sem::SampleLikelihood> likelihood(const sem::Terms& terms, Progress& progress,
                                                    const int threads) const {
    if (latent_) return sem::pedigree_likelihood(*latent_, progress);
    return sem::family_likelihood(terms, restriction, progress, threads);
  }

  const sem::Tape tape;
  const sem::Structure structure;
  const sem::Design design;
  const sem::Sandwich sandwich;
  const sem::Division division;
  const std::optional<sem::Restriction> restriction;
  const Rcpp::NumericMatrix y, x;

 private:
  const std::optional<sem::LatentSample> latent_;
  const Rcpp::NumericMatrix errors_;
  const sem::IntMatrix lower_, upper_;
  const std::vector<int> aliased_;
};

// The data as a likelihood sums them. Arranging them can take seconds, and so is part of a job.
struct Arranged {
  Arranged(const sem::Design& design, const sem::Observations& data, const sem::Division& division,
           Progress& progress)
      : sample(design, data), terms(sample, division, progress) {}

  sem::Sample sample;
  sem::Terms terms;
};

// Runs work(likelihood, problem, sample) as one task, with all threads helping in its sums.
template <typename Work>
std::unique_ptr<Arranged> with_likelihood(const Model& model, const Rcpp::List& job,
                                          const Work& work) {
  const Workers workers = glue::to_workers(job);
  const sem::Observations data = model.observations();
  std::unique_ptr<Arranged> arranged;
  run_tasks(1, workers, [&](std::size_t /*task*/, Progress& progress) {
    arranged = std::make_unique<Arranged>(model.design, data, model.division, progress);
    const auto likelihood = model.likelihood(arranged->terms, progress, workers.threads);
    work(*likelihood, sem::Problem{*likelihood, model.structure, progress}, arranged->sample);
  });
  return arranged;
}

sem::Survey to_survey(const Rcpp::List& survey) {
  return {{Rcpp::as<double>(survey["deviance"]), glue::to_vector(survey["gradient"]),
           glue::to_matrix(survey["curvature"])},
          glue::to_matrix(survey["variability"]),
          glue::to_matrix(survey["surrogate"])};
}

Rcpp::List from_survey(const sem::Survey& survey) {
  return Rcpp::List::create(Rcpp::Named("deviance") = survey.fit.deviance,
                            Rcpp::Named("gradient") = glue::from_vector(survey.fit.gradient),
                            Rcpp::Named("curvature") = glue::from_matrix(survey.fit.curvature),
                            Rcpp::Named("variability") = glue::from_matrix(survey.variability),
                            Rcpp::Named("surrogate") = glue::from_matrix(survey.surrogate));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix sem_overlap_cpp(const Rcpp::List& design, const Rcpp::NumericMatrix& y) {
  const sem::Design given = glue::to_design(design);
  const Matrix none(y.nrow(), 0);
  const Matrix no_errors;
  return glue::from_matrix(sem::moment_overlap({given, {glue::view(y), none, no_errors, {}, {}}}));
}

// The objective and its derivatives by the parameters, and the same by way of any gaps.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_evaluate_cpp(const Rcpp::List& spec, const Rcpp::NumericVector& parameters) {
  const Model model(spec);
  Progress progress;
  const Arranged arranged(model.design, model.observations(), model.division, progress);
  const sem::Terms& terms = arranged.terms;
  const auto likelihood = model.likelihood(terms, progress, 1);
  const auto derivatives = [&](const sem::Curvature curvature) {
    const sem::Problem problem{*likelihood, model.structure, progress};
    return sem::Objective(model.structure)
        .derivatives(sem::point_at(problem, glue::view(parameters), curvature));
  };
  const sem::Evaluation result = derivatives(sem::Curvature::observed);
  const sem::Evaluation by_gaps =
      terms.gaps ? derivatives(sem::Curvature::none) : sem::Evaluation{sem::kNotANumber, {}, {}};
  return Rcpp::List::create(Rcpp::Named("deviance") = result.deviance,
                            Rcpp::Named("gradient") = glue::from_vector(result.gradient),
                            Rcpp::Named("curvature") = glue::from_matrix(result.curvature),
                            Rcpp::Named("gapped_deviance") = by_gaps.deviance,
                            Rcpp::Named("gapped_gradient") = glue::from_vector(by_gaps.gradient));
}

// A model that is not identified is not fitted.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_fit_cpp(const Rcpp::List& spec, const Rcpp::List& starts, const Rcpp::List& job) {
  const Model model(spec);
  const sem::Starts from = glue::to_starts(starts);
  std::vector<int> unidentified;
  sem::Point optimum;
  Vector coefficients;
  with_likelihood(model, job, [&](auto& likelihood, const auto& problem, const auto& sample) {
    unidentified = sem::unidentified_parameters(sample, model.structure, from.generic);
    if (!unidentified.empty()) return;
    optimum = sem::maximise_likelihood(problem, from);
    if (sample.data.has_intervals()) return;
    likelihood.evaluate(optimum.moments, sem::Curvature::none);
    coefficients = likelihood.coefficients();
  });
  for (int& parameter : unidentified) ++parameter;
  return Rcpp::List::create(Rcpp::Named("unidentified") = unidentified,
                            Rcpp::Named("parameters") = glue::from_vector(optimum.parameters),
                            Rcpp::Named("deviance") = optimum.fit.deviance,
                            Rcpp::Named("converged") = optimum.converged,
                            Rcpp::Named("coefficients") = glue::from_vector(coefficients));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List sem_match_cpp(const Rcpp::List& spec, const Rcpp::List& starts,
                         const Rcpp::NumericVector& moments, const Rcpp::List& job) {
  const sem::Structure structure = glue::to_structure(glue::to_tape(spec["tape"]), spec);
  const sem::Starts from = glue::to_starts(starts);
  const Vector target = glue::view(moments);
  sem::Nearest nearest;
  run_tasks(1, glue::to_workers(job), [&](std::size_t /*task*/, Progress& progress) {
    nearest = sem::nearest_to(target, structure, from, progress);
  });
  return Rcpp::List::create(Rcpp::Named("parameters") = glue::from_vector(nearest.parameters),
                            Rcpp::Named("distance") = nearest.distance);
}

// The two halves of a sandwich, by the moments. `covariance` is that of profiled coefficients.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_inform_cpp(const Rcpp::List& spec, const Rcpp::NumericVector& parameters,
                          const Rcpp::List& job) {
  const Model model(spec);
  const Vector at = glue::view(parameters);
  Matrix information, variability, covariance;
  with_likelihood(model, job, [&](auto& likelihood, const auto& problem, const auto& sample) {
    const sem::Point point = sem::informed_point(problem, sample, at, model.sandwich);
    information = point.fit.curvature;
    if (!model.sandwich.copies.empty())
      variability = likelihood.variability(point.moments, model.sandwich.copies);
    if (!sample.data.has_intervals()) covariance = likelihood.coefficient_covariance();
  });
  return Rcpp::List::create(Rcpp::Named("information") = glue::from_matrix(information),
                            Rcpp::Named("variability") = glue::from_matrix(variability),
                            Rcpp::Named("covariance") = glue::from_matrix(covariance));
}

// The `intervals`, and the `survey` of this optimum, which an earlier call may have made `known`.
// The list is empty if the searches would take more than the `most` work.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_profile_cpp(const Rcpp::List& spec, const Rcpp::NumericVector& parameters,
                           const bool converged, const Rcpp::List& known,
                           const Rcpp::List& quantities, const double critical, const double most,
                           const Rcpp::List& job) {
  try {
    const Model model(spec);
    const sem::Point optimum{glue::view(parameters), {}, {}, converged};
    const std::vector<sem::Quantity> wanted = glue::to_quantities(model.tape, quantities);
    const bool is_known = known.size() > 0;
    sem::Survey survey = is_known ? to_survey(known) : sem::Survey{};
    std::optional<sem::Profiler> profiler;
    sem::Allowance allowance(most);
    const auto arranged =
        with_likelihood(model, job, [&](auto& likelihood, const auto& problem, const auto& sample) {
          allowance.require(sem::least_profiling_work(problem, optimum.parameters, wanted.size()));
          if (!is_known)
            survey = sem::survey_optimum(likelihood, problem, sample, optimum, model.sandwich);
          profiler.emplace(sem::make_profiler(problem, optimum, survey, model.sandwich));
        });
    std::vector<sem::Interval> intervals(wanted.size());
    const Workers workers = glue::to_workers(job);
    // A likelihood has working memory, so each thread needs its own. Spare threads help with its
    // sums.
    const std::size_t tasks = std::min<std::size_t>(workers.threads, wanted.size());
    std::atomic<std::size_t> next{0};
    run_tasks(tasks, workers, [&](std::size_t /*task*/, Progress& progress) {
      const auto likelihood =
          model.likelihood(arranged->terms, progress, workers.threads / static_cast<int>(tasks));
      const sem::Problem problem{*likelihood, model.structure, progress,
                                 std::isinf(most) ? nullptr : &allowance};
      for (std::size_t i = next++; i < wanted.size(); i = next++) {
        intervals[i] = profiler->interval(problem, wanted[i], critical);
        progress.advance();
      }
    });
    return Rcpp::List::create(Rcpp::Named("intervals") = glue::from_intervals(intervals),
                              Rcpp::Named("survey") = is_known ? known : from_survey(survey));
  } catch (const sem::Allowance::Exhausted&) {
    return {};
  }
}

// By family, how often it is drawn.
// [[Rcpp::export(rng = false)]]
std::vector<double> sem_resample_cpp(const Rcpp::List& plan, const int replicate) {
  return to_resampler(plan).counts(replicate);
}

// The optimum of each replicate, as a column. Profiled coefficients are NaN in a replicate that
// cannot estimate them all, as when it lacks a level of a factor.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_bootstrap_cpp(const Rcpp::List& spec, const Rcpp::NumericVector& parameters,
                             const Rcpp::List& plan, const std::vector<int>& replicates,
                             const Rcpp::List& job) {
  const Model model(spec);
  const sem::Observations data = model.observations();
  const sem::Resampler resampler = to_resampler(plan);
  const sem::Starts from{glue::view(parameters), {}, {}};
  const auto count = static_cast<Index>(replicates.size());
  Matrix optima(parameters.size(), count);
  Matrix coefficients = Matrix::Constant(data.coefficient_count(), count, sem::kNotANumber);
  std::vector<double> deviance(count);
  std::vector<int> converged(count);
  const auto fit_replicate = [&](const Index i, const Arranged& arranged, Progress& progress) {
    const auto likelihood = model.likelihood(arranged.terms, progress, 1);
    const sem::Point optimum =
        sem::maximise_likelihood({*likelihood, model.structure, progress}, from);
    optima.col(i) = optimum.parameters;
    deviance[i] = optimum.fit.deviance;
    converged[i] = optimum.converged ? 1 : 0;
    if (!optimum.converged || data.has_intervals()) return;
    likelihood->evaluate(optimum.moments, sem::Curvature::none);
    const auto estimable = static_cast<Index>(arranged.sample.elimination_order.size());
    if ((likelihood->coefficient_covariance().diagonal().array() > 0).count() == estimable) {
      coefficients.col(i) = likelihood->coefficients();
    }
  };
  // Each thread arranges the data once, and then only weighs them anew.
  const Workers workers = glue::to_workers(job);
  std::atomic<Index> next{0};
  run_tasks(std::min<Index>(workers.threads, count), workers,
            [&](std::size_t /*task*/, Progress& progress) {
              sem::Design design = model.design;
              Arranged arranged(design, data, model.division, progress);
              for (Index i = next++; i < count; i = next++) {
                design.families.weight = resampler.weights(model.design.families, replicates[i]);
                arranged.sample.weigh();
                arranged.terms.weigh(model.division);
                fit_replicate(i, arranged, progress);
                progress.advance();
              }
            });
  return Rcpp::List::create(
      Rcpp::Named("parameters") = glue::from_matrix(optima),
      Rcpp::Named("coefficients") = glue::from_matrix(coefficients),
      Rcpp::Named("deviance") = deviance,
      Rcpp::Named("converged") = Rcpp::LogicalVector(converged.begin(), converged.end()));
}

// `spec` is a model of two traits, but its `y` holds all of them.
// [[Rcpp::export(rng = false)]]
Rcpp::List sem_fit_pairs_cpp(const Rcpp::List& spec, const Rcpp::List& starts,
                             const Rcpp::IntegerMatrix& pairs, const Rcpp::List& quantities,
                             const double critical, const Rcpp::List& job) {
  const Model model(spec);
  const sem::Starts from = glue::to_starts(starts);
  const std::vector<sem::Quantity> wanted = glue::to_quantities(model.tape, quantities);
  const sem::PairJob shared{model.design,        model.structure,       from,   glue::view(model.y),
                            glue::view(model.x), model.sandwich.copies, wanted, critical,
                            model.restriction};
  const sem::IntMatrix traits = glue::to_int_matrix(pairs, -1);
  std::vector<int> status(traits.cols());
  std::vector<sem::Interval> intervals(status.size() * wanted.size());
  run_tasks(status.size(), glue::to_workers(job), [&](const std::size_t i, Progress& progress) {
    const auto pair = traits.col(static_cast<Index>(i));
    const sem::PairFit fit = sem::fit_trait_pair(shared, pair[0], pair[1], progress);
    status[i] = static_cast<int>(fit.status) + 1;
    std::copy(fit.intervals.begin(), fit.intervals.end(), &intervals[i * wanted.size()]);
    progress.advance();
  });
  return Rcpp::List::create(Rcpp::Named("status") = status,
                            Rcpp::Named("intervals") = glue::from_intervals(intervals));
}

// [[Rcpp::export(rng = false)]]
double sem_integrate_cpp(const Rcpp::NumericVector& lower, const Rcpp::NumericVector& upper,
                         const Rcpp::NumericMatrix& correlation) {
  sem::Rectangle box;
  sem::Rectangle slopes;
  box.size = correlation.nrow();
  for (int i = 0; i < box.size; ++i) {
    box.lower.at(i) = lower[i];
    box.upper.at(i) = upper[i];
    for (int j = 0; j < box.size; ++j) box.correlation.at(i).at(j) = correlation(i, j);
  }
  return sem::Integrator().probability(box, slopes);
}
