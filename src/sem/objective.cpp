#include "sem/objective.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace heritwin::sem {
namespace {

// The data pull against a constraint, so its penalty is stiffer than a scale's: in a search at
// first, at the most, and in an information matrix.
constexpr double kFirstFirmness = 10;
constexpr double kMostFirmness = 1e7;
constexpr double kInformationFirmness = 100;
// A penalty stiffens when its miss has not shrunk to this share.
constexpr double kSlowProgress = 0.1;
constexpr double kStiffening = 5;

template <typename Evaluate>
Point evaluated(const Problem& problem, Vector parameters, const Curvature curvature,
                const Evaluate& evaluate) {
  Point point;
  point.parameters = std::move(parameters);
  point.moments = problem.structure.moments.values(point.parameters);
  problem.spend(gradients_in(curvature) * problem.likelihood.cost() +
                gradient_work(point.moments.size(), point.parameters.size()));
  if (point.moments.allFinite()) point.fit = evaluate(point.moments);
  return point;
}

}  // namespace

double Pull::miss(const Vector& parameters) const {
  const double distance = quantity->value(parameters) - aim;
  return is_floor && distance > 0 ? 0 : distance;
}

Point point_at(const Problem& problem, Vector parameters, const Curvature curvature) {
  return evaluated(problem, std::move(parameters), curvature, [&](const Vector& moments) {
    return problem.likelihood.evaluate(moments, curvature);
  });
}

Point sketch_at(const Problem& problem, Vector parameters) {
  return evaluated(problem, std::move(parameters), Curvature::expected,
                   [&](const Vector& moments) { return problem.likelihood.sketch(moments); });
}

Objective::Objective(const Structure& structure) : structure_(structure) {
  for (const Formula& scale : structure.scales) pulls_.push_back({&scale, 1, structure.stiffness});
  for (const auto& [value, is_equality] : structure.constraints) {
    pulls_.push_back({&value, 0, kFirstFirmness * structure.stiffness, !is_equality});
  }
  for (const Pull& pull : pulls_) holds_.push_back({pull.aim, kInfinity});
}

void Objective::pull(const Pull& pull) {
  pulls_.resize(holds_.size());
  pulls_.push_back(pull);
  for (Hold& hold : holds_) hold.last_move = kInfinity;
}

double Objective::tighten(const Vector& parameters) {
  double largest = 0;
  for (std::size_t i = 0; i < holds_.size(); ++i) {
    Pull& pull = pulls_[i];
    Hold& hold = holds_[i];
    double lead = -pull.miss(parameters);
    const double move = std::abs(hold.target + lead - pull.aim);
    if (move > std::max(kSlowProgress * hold.last_move, kHeld) &&
        pull.stiffness < kMostFirmness * structure_.stiffness) {
      pull.stiffness *= kStiffening;
      lead /= kStiffening;
    }
    pull.aim = hold.target + lead;
    hold.last_move = move;
    largest = std::max(largest, move);
  }
  return largest;
}

double Objective::strain() const {
  double strongest = 0;
  for (std::size_t i = 0; i < holds_.size(); ++i) {
    const double force = 2 * pulls_[i].stiffness * std::abs(pulls_[i].aim - holds_[i].target);
    strongest = std::max(strongest, force);
  }
  return strongest;
}

double Objective::value(const Point& point) const {
  double sum = point.fit.deviance;
  for (const Pull& pull : pulls_) sum += pull.stiffness * std::pow(pull.miss(point.parameters), 2);
  return std::isnan(sum) ? kInfinity : sum;
}

Evaluation Objective::derivatives(const Point& point) const {
  const Index size = point.parameters.size();
  const Index curved = point.fit.curvature.size() > 0 ? size : 0;
  Evaluation result{value(point), Vector::Zero(size), Matrix::Zero(curved, curved)};
  if (std::isinf(result.deviance)) return result;
  structure_.moments.add_pull_back(point.parameters, point.fit.gradient, point.fit.curvature,
                                   result);
  for (const Pull& pull : pulls_) {
    const double miss = pull.miss(point.parameters);
    if (pull.is_floor && miss == 0) continue;
    pull.quantity->add_pull_back(point.parameters, Vector::Constant(1, 2 * pull.stiffness * miss),
                                 Matrix::Constant(1, 1, 2 * pull.stiffness), result);
  }
  return result;
}

Matrix held_slopes(const Structure& structure, const Vector& parameters) {
  Matrix slopes(parameters.size(), structure.scales.size() + structure.constraints.size());
  Index count = 0;
  for (const Formula& scale : structure.scales) slopes.col(count++) = scale.slope(parameters);
  for (const auto& [value, is_equality] : structure.constraints) {
    if (is_equality) slopes.col(count++) = value.slope(parameters);
  }
  return slopes.leftCols(count);
}

Matrix by_parameters(const Structure& structure, const Vector& parameters,
                     const Matrix& by_moments) {
  const Index size = parameters.size();
  Evaluation result{0, Vector::Zero(size), Matrix::Zero(size, size)};
  structure.moments.add_pull_back(parameters, Vector::Zero(by_moments.rows()), by_moments, result);
  return result.curvature;
}

Matrix information_by_parameters(const Structure& structure, const Vector& parameters,
                                 const Matrix& by_moments) {
  Matrix result = by_parameters(structure, parameters, by_moments);
  const Matrix slopes = held_slopes(structure, parameters);
  for (Index j = 0; j < slopes.cols(); ++j) {
    const bool is_scale = j < static_cast<Index>(structure.scales.size());
    const double stiffness = structure.stiffness * (is_scale ? 1 : kInformationFirmness);
    result += (2 * stiffness * slopes.col(j)).lazyProduct(slopes.col(j).transpose());
  }
  return result;
}

}  // namespace heritwin::sem
