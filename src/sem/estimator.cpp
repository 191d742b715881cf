#include "sem/estimator.h"

#include <cmath>
#include <utility>

#include "sem/family_likelihood.h"
#include "sem/wrapped_likelihood.h"

namespace heritwin::sem {
namespace {

// Well above the rounding that expectation propagation leaves in a gradient.
constexpr double kStep = 1e-5;
// The scores of fewer families than this many, and this many more per moment, are too noisy.
constexpr Index kFewestScores = 50;
constexpr Index kScoresPerMoment = 3;
// In the units of Likelihood::cost().
constexpr double kCheapCurvature = 1e8;

// A likelihood whose terms have too many cells to find their own curvatures. Its curvature is the
// variance of the families' scores or else, where they are few or it is cheap, the differences of
// the whole gradient.
class GradientsOnly final : public WrappedLikelihood {
 public:
  GradientsOnly(std::unique_ptr<SampleLikelihood> inner, const Families& families)
      : WrappedLikelihood(std::move(inner)), families_(families) {}

  Evaluation evaluate(const Vector& moments, const Curvature curvature) override {
    Evaluation result = WrappedLikelihood::evaluate(moments, Curvature::none);
    if (curvature == Curvature::none || std::isinf(result.deviance)) return result;
    const Index size = moments.size();
    const bool are_few =
        static_cast<Index>(families_.size()) < kFewestScores + kScoresPerMoment * size;
    const bool is_cheap = cost() * static_cast<double>(size) < kCheapCurvature;
    if (are_few || (is_cheap && curvature == Curvature::observed)) {
      result.curvature = differences(moments, result.gradient);
    }
    if (result.curvature.size() == 0) result.curvature = variability(moments, families_.weight) / 2;
    return result;
  }

 private:
  // Empty if a step leaves the possible values.
  Matrix differences(const Vector& moments, const Vector& gradient) {
    Matrix slopes(moments.size(), moments.size());
    for (Index k = 0; k < moments.size(); ++k) {
      const Evaluation moved = WrappedLikelihood::evaluate(
          moments + kStep * Vector::Unit(moments.size(), k), Curvature::none);
      if (std::isinf(moved.deviance)) return {};
      slopes.col(k) = (moved.gradient - gradient) / kStep;
    }
    return (slopes + slopes.transpose()) / 2;
  }

  const Families& families_;
};

}  // namespace

std::unique_ptr<SampleLikelihood> family_likelihood(const Terms& terms,
                                                    const std::optional<Restriction>& restriction,
                                                    Progress& progress, const int threads) {
  std::unique_ptr<SampleLikelihood> result =
      std::make_unique<FamilyLikelihood>(terms, progress, threads);
  if (terms.gaps) result = through_gaps(std::move(result), *terms.gaps, progress);
  if (terms.are_approximate()) {
    result = std::make_unique<GradientsOnly>(std::move(result), terms.sample.design.families);
  }
  if (restriction) result = restricted(std::move(result), terms.sample, *restriction, progress);
  return result;
}

}  // namespace heritwin::sem
