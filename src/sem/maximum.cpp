#include "sem/maximum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/curvature.h"
#include "sem/glide.h"
#include "sem/newton.h"
#include "sem/surrogate.h"

namespace heritwin::sem {
namespace {

constexpr double kFinalTolerance = 1e-11;
constexpr double kRivalTolerance = 1e-6;
constexpr double kScreeningTolerance = 1e-4;
constexpr int kScreeningIterations = 40;
constexpr int kRivalIterations = 100;
// Screened optima whose deviances are closer than this are the same one.
constexpr double kSameOptimum = 0.01;
constexpr std::size_t kMostRivals = 4;
// In deviance: what a leap still promises near an optimum, and how far that optimum then is.
constexpr double kNearGain = 0.5;
constexpr double kSamePeak = 2;

// Leaps spare a costly likelihood. Under a linear objective they are Fisher's scoring, which comes
// near the optimum from anywhere in a few steps.
bool prefers_leaps(const Problem& problem, const Objective& objective, const Point& point) {
  return is_costly(problem, point) ||
         (point.parameters.size() >= kFewestForGliding && objective.is_linear());
}

// leap() with the point's own curvature, which it keeps if it converges or is large.
Point leap_on(const Problem& problem, const Objective& objective, Point point,
              const double tolerance, const bool is_far) {
  Matrix curvature = std::move(point.fit.curvature);
  point = leap(problem, objective, std::move(point), curvature, tolerance, is_far);
  if (point.converged || is_large(point)) point.fit.curvature = std::move(curvature);
  return point;
}

// Under a linear objective, two optima are never this near each other.
bool is_beside(const Point& point, const Point& optimum) {
  const Vector gap = point.moments - optimum.moments;
  return optimum.converged && gap.dot(point.fit.curvature * gap) / 2 < kSamePeak;
}

// It gives up if it is bound for an optimum that is `known`.
Point search_from(const Problem& problem, const Vector& start, const double tolerance,
                  const int iterations, const Point* const known = nullptr) {
  Objective objective(problem.structure);
  Point point = sketch_at(problem, start);
  if (prefers_leaps(problem, objective, point)) {
    if (objective.is_linear()) {
      point = leap_on(problem, objective, std::move(point), kNearGain, true);
      if (known != nullptr && point.converged && is_beside(point, *known)) return {};
    }
    // Each leap factorises the curvature anew, where a glide would not.
    if (!objective.is_linear() || (point.converged && !is_large(point))) {
      point =
          leap_on(problem, objective, std::move(point), kRivalTolerance, !objective.is_linear());
      if (point.converged) {
        return hold_constraints(problem, objective, std::move(point), kRivalTolerance);
      }
    }
  }
  point = minimise(problem, objective, std::move(point), tolerance, iterations);
  return hold_constraints(problem, objective, std::move(point), tolerance);
}

// To the last digits. An updated curvature could mistake a saddle for a minimum, so the exact one
// has the last word, unless it is slow to find. Leaps do show the saddles that the structure makes,
// and a linear structure has those only at its bounds.
Point polish(const Problem& problem, Point point) {
  Objective objective(problem.structure);
  if (point.converged && point.fit.curvature.size() > 0 && !is_large(point) &&
      is_costly(problem, point)) {
    point = leap_on(problem, objective, std::move(point), kFinalTolerance, false);
    if (point.converged)
      return hold_constraints(problem, objective, std::move(point), kFinalTolerance);
  }
  if (!is_large(point) || !problem.structure.moments.is_linear()) point.fit.curvature.resize(0, 0);
  point = minimise(problem, objective, std::move(point), kFinalTolerance);
  return hold_constraints(problem, objective, std::move(point), kFinalTolerance);
}

// A search that stopped short may owe its fit to breaking a constraint.
bool is_better(const Structure& structure, const Point& rival, const Point& best) {
  if (!structure.constraints.empty() && rival.converged != best.converged) return rival.converged;
  return rival.fit.deviance < best.fit.deviance - kRivalTolerance;
}

// The most promising optima of the approximation at `best`, other than `best` itself.
std::vector<Vector> screen(const Problem& problem, const Point& best, const Matrix& starts) {
  Quadratic approximation(point_at(problem, best.parameters, Curvature::expected));
  const Problem cheap = problem.with(approximation);
  std::vector<std::pair<double, Vector>> found;
  for (Index j = 0; j < starts.cols(); ++j) {
    const Point point =
        search_from(cheap, starts.col(j), kScreeningTolerance, kScreeningIterations);
    if (std::isfinite(point.fit.deviance)) found.emplace_back(point.fit.deviance, point.parameters);
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Vector> rivals;
  double last = -kInfinity;
  for (const auto& [deviance, parameters] : found) {
    const bool is_new = deviance - std::exchange(last, deviance) > kSameOptimum &&
                        std::abs(deviance - best.fit.deviance) > kSameOptimum;
    if (is_new && rivals.size() < kMostRivals) rivals.push_back(parameters);
  }
  return rivals;
}

}  // namespace

Point maximise_likelihood(const Problem& problem, const Starts& starts) {
  Point best = search_from(problem, starts.chosen.col(0), kFinalTolerance, kMaxIterations);
  const auto challenge = [&](const Vector& start) {
    Point rival = search_from(problem, start, kRivalTolerance, kRivalIterations, &best);
    if (is_better(problem.structure, rival, best)) best = std::move(rival);
  };
  for (Index j = 1; j < starts.chosen.cols(); ++j) challenge(starts.chosen.col(j));
  if (starts.scattered.cols() > 0 && std::isfinite(best.fit.deviance)) {
    for (const Vector& start : screen(problem, best, starts.scattered)) challenge(start);
  }
  return polish(problem, std::move(best));
}

Nearest nearest_to(const Vector& moments, const Structure& structure, const Starts& starts,
                   Progress& progress) {
  // The search's tolerances suit a deviance, whose curvature is about the size of a sample.
  constexpr double kWeight = 1000;
  const Index size = moments.size();
  Quadratic squares(
      {{}, moments, {0, Vector::Zero(size), 2 * kWeight * Matrix::Identity(size, size)}});
  const Point best = maximise_likelihood({squares, structure, progress}, starts);
  return {best.parameters, best.fit.deviance / kWeight};
}

std::vector<int> unidentified_parameters(const Sample& sample, const Structure& structure,
                                         const Vector& generic) {
  const Index count = sample.design.moment_count;
  const Index all = structure.moments.values(generic).size();
  // Thresholds and coefficients are checked where their design is made.
  Matrix overlap = Matrix::Identity(all, all);
  overlap.topLeftCorner(count, count) = moment_overlap(sample);
  overlap *= structure.stiffness / static_cast<double>(sample.blocks.size());
  return unidentified(information_by_parameters(structure, generic, overlap));
}

}  // namespace heritwin::sem
