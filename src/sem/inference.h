#ifndef HERITWIN_SEM_INFERENCE_H
#define HERITWIN_SEM_INFERENCE_H

#include <vector>

#include "sem/family_likelihood.h"
#include "sem/profile.h"

namespace heritwin::sem {

// What the errors of the estimates need beyond the likelihood.
struct Sandwich {
  // Those of SampleLikelihood::variability(), or none for the model's own errors.
  std::vector<double> copies;
  // The least ratio to the model's own variance: 1 where that is valid, and otherwise 0.
  double floor = 1;
};

// The estimate, with the information as its curvature. For exact cells that is the expected one.
// For interval cells it is the observed, unless that is indefinite, as it can be at a bound. In the
// sandwich of categorical traits it is the scores' outer product: the two halves then err together,
// and their ratio stays steady where cases are few.
Point informed_point(const Problem& problem, const Sample& sample, const Vector& parameters,
                     const Sandwich& sandwich);

// What the profiles of one optimum need of the likelihood, by the moments. It can cost more than
// they do. Without a curvature in its `fit`, the optimum has no profiles.
struct Survey {
  Evaluation fit;
  Matrix variability, surrogate;  // as in Profiler
};

Survey survey_optimum(SampleLikelihood& likelihood, const Problem& problem, const Sample& sample,
                      const Point& optimum, const Sandwich& sandwich);

// About what the survey and so many intervals take where every search goes well; see Allowance.
double least_profiling_work(const Problem& problem, const Vector& parameters,
                            std::size_t intervals);

Profiler make_profiler(const Problem& problem, Point optimum, Survey survey,
                       const Sandwich& sandwich);

}  // namespace heritwin::sem

#endif
