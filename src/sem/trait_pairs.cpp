#include "sem/trait_pairs.h"

#include "sem/estimator.h"
#include "sem/inference.h"

namespace heritwin::sem {

PairFit fit_trait_pair(const PairJob& job, const Index first, const Index second,
                       Progress& progress) {
  Matrix y(job.y.rows(), 2);
  y << job.y.col(first), job.y.col(second);
  const Matrix no_errors;
  const Sample sample(job.design, {y, job.x, no_errors, {}, {}});
  PairFit result;
  result.intervals.resize(job.quantities.size());
  if (!unidentified_parameters(sample, job.structure, job.starts.generic).empty()) return result;

  const Terms terms(sample, {}, progress);
  const auto likelihood = family_likelihood(terms, job.restriction, progress);
  const Problem problem{*likelihood, job.structure, progress};
  const Point optimum = maximise_likelihood(problem, job.starts);
  result.status = optimum.converged ? PairStatus::ok : PairStatus::not_converged;
  if (!optimum.converged) return result;
  const Sandwich sandwich{job.copies};
  const Profiler profiler = make_profiler(
      problem, optimum, survey_optimum(*likelihood, problem, sample, optimum, sandwich), sandwich);
  for (std::size_t i = 0; i < job.quantities.size(); ++i) {
    result.intervals[i] = profiler.interval(problem, job.quantities[i], job.critical);
  }
  return result;
}

}  // namespace heritwin::sem
