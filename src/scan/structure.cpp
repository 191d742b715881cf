#include "scan/structure.h"

#include <utility>

#include "scan/fit.h"
#include "sem/newton.h"

namespace heritwin::scan {
namespace {

using sem::Operation;

constexpr double kTolerance = 1e-9;

int add_power(sem::Tape& tape, const int base, const double exponent) {
  return tape.add(Operation::power, 0, {{base, tape.add(Operation::constant, exponent)}});
}

}  // namespace

GeneralModel::GeneralModel(scan::Likelihood& likelihood, const Components free,
                           const bool is_definite, Progress& progress)
    : likelihood_(likelihood),
      traits_(likelihood.sample().traits),
      free_(free),
      is_definite_(is_definite),
      point_(likelihood.components()),
      structure_(make_structure()),
      problem_{*this, structure_, progress} {}

// A component whose covariance is held at zero has two variances, each with its own bound.
sem::Structure GeneralModel::make_structure() {
  std::vector<sem::IntMatrix> bounded;
  for (Index moment = 0; moment < likelihood_.components(); ++moment) {
    if (!has(free_, moment)) {
      nodes_.push_back(tape_.add(Operation::constant, 0));
      continue;
    }
    const int parameter = static_cast<int>(moments_.size());
    nodes_.push_back(tape_.add(Operation::parameter, parameter));
    moments_.push_back(moment);
    if (has(likelihood_.sample().shifts, moment)) continue;
    if (traits_ == 1 || !is_definite_ || !has(free_, moment / 3 * 3 + 1)) {
      const bool is_variance = traits_ == 1 || moment % 3 != 1;
      if (is_variance) bounded.emplace_back(sem::IntMatrix::Constant(1, 1, parameter));
    } else if (moment % 3 == 0) {
      bounded.emplace_back(2, 2) << parameter, parameter + 1, parameter + 1, parameter + 2;
    }
  }
  return {{tape_, nodes_}, sem::Bounds(bounded), {}, {}};
}

sem::Evaluation GeneralModel::evaluate(const Vector& moments, const sem::Curvature curvature) {
  point_.variances = moments;
  likelihood_.evaluate(point_);
  if (curvature == sem::Curvature::none) return {point_.deviance, point_.gradient, {}};
  return {point_.deviance, point_.gradient,
          curvature == sem::Curvature::observed ? point_.observed : point_.expected};
}

Vector GeneralModel::parameters_of(const Vector& moments) const {
  Vector parameters(moments_.size());
  for (Index i = 0; i < parameters.size(); ++i) parameters[i] = moments[moments_[i]];
  return parameters;
}

sem::Point GeneralModel::minimise(const Vector& moments) {
  return sem::minimise(problem_, sem::Objective(structure_),
                       sem::point_at(problem_, parameters_of(moments), sem::Curvature::observed),
                       kTolerance);
}

int GeneralModel::add_sum(sem::Tape& tape, const Components components) const {
  const int one = tape.add(Operation::constant, 1);
  std::vector<sem::Tape::Pair> summands;
  for (Index k = 0; (components >> k) != 0; ++k) {
    if (has(components, k)) summands.push_back({nodes_[k * triangle_size(traits_)], one});
  }
  return tape.add(Operation::product, 0, summands);
}

sem::Quantity GeneralModel::share(const Share& share, const bool may_vanish) const {
  sem::Tape tape = tape_;
  const int part = add_sum(tape, share.part);
  const int whole = add_sum(tape, share.whole);
  const int ratio = tape.add(Operation::product, 0, {{part, add_power(tape, whole, -1)}});
  return {{tape, {ratio}}, 0, 1, {{tape, {whole}}}, may_vanish};
}

sem::Quantity GeneralModel::genetic_correlation() const {
  sem::Tape tape = tape_;
  const int product = tape.add(Operation::product, 0, {{nodes_[0], nodes_[2]}});
  const int ratio = tape.add(Operation::product, 0, {{nodes_[1], add_power(tape, product, -0.5)}});
  return {{tape, {ratio}}, -1, 1, {{tape, {nodes_[0]}}, {tape, {nodes_[2]}}}, true};
}

Vector GeneralModel::limits(const Point& optimum, const std::vector<sem::Quantity>& quantities,
                            const double critical, const bool robust) {
  const Vector parameters = parameters_of(optimum.variances);
  // The scalings come first, because a profile moves the likelihood away from the optimum.
  std::vector<double> scalings(quantities.size(), 1);
  for (std::size_t i = 0; robust && i < quantities.size(); ++i) {
    const Vector slope = quantities[i].value.slope(parameters);
    Vector gradient = Vector::Zero(optimum.variances.size());
    for (Index j = 0; j < slope.size(); ++j) gradient[moments_[j]] = slope[j];
    if (gradient.allFinite()) scalings[i] = robust_scaling(likelihood_, optimum, free_, gradient);
  }
  const sem::Profiler profiler(
      problem_,
      {parameters, optimum.variances, {optimum.deviance, optimum.gradient, optimum.expected}, true},
      {});
  Vector limits(2 * quantities.size());
  for (std::size_t i = 0; i < quantities.size(); ++i) {
    const sem::Interval interval =
        profiler.interval(problem_, quantities[i], critical * scalings[i]);
    limits.segment(2 * static_cast<Index>(i), 2) << interval.lower, interval.upper;
  }
  return limits;
}

}  // namespace heritwin::scan
