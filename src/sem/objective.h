#ifndef HERITWIN_SEM_OBJECTIVE_H
#define HERITWIN_SEM_OBJECTIVE_H

#include <optional>
#include <vector>

#include "core/parallel.h"
#include "sem/algebra.h"
#include "sem/allowance.h"
#include "sem/bounds.h"

namespace heritwin::sem {

// A scale or constraint that misses by less than this holds.
inline constexpr double kHeld = 2e-7;

// A function of the parameters that must be 0, or else at least 0. Its slope is about 1.
struct Constraint {
  Formula value;
  bool is_equality;
};

// What a model's parameters imply.
struct Structure {
  Formula moments;
  Bounds bounds;
  // Scales that are held at 1, such as a factor's variance. The data seldom say anything of one,
  // and its penalty then costs nothing at any optimum.
  std::vector<Formula> scales;
  std::vector<Constraint> constraints;
  double stiffness = 1;
};

struct Problem {
  Likelihood& likelihood;
  const Structure& structure;
  Progress& progress;
  Allowance* allowance = nullptr;

  Problem with(Likelihood& other) const { return {other, structure, progress, allowance}; }
  // Stops here if the job has been cancelled, or cannot afford this `work`.
  void spend(const double work) const {
    progress.advance(0);
    if (allowance != nullptr) allowance->spend(work);
  }
};

// A point of the search. `fit` is by the moments, and its curvature may be approximate or absent.
struct Point {
  Vector parameters;
  Vector moments;
  Evaluation fit;
  bool converged = false;
};

Point point_at(const Problem& problem, Vector parameters, Curvature curvature);
// The same with the curvature of Likelihood::sketch().
Point sketch_at(const Problem& problem, Vector parameters);

// The penalty stiffness * (quantity - aim)^2. A floor has none above its aim.
struct Pull {
  const Formula* quantity;
  double aim, stiffness;
  bool is_floor = false;

  double miss(const Vector& parameters) const;
};

// The deviance plus the penalties, as a function of the parameters.
class Objective {
 public:
  explicit Objective(const Structure& structure);

  // Adds a penalty, in place of any that was added before.
  void pull(const Pull& pull);
  void also_pull(const Pull& pull) { pulls_.push_back(pull); }
  // One step of the method of multipliers: moves each scale's and constraint's aim past its target
  // by as much as these parameters fall short. Returns the largest move.
  double tighten(const Vector& parameters);
  // The strongest force with which a scale or constraint is being held.
  double strain() const;

  // Whether the moments are linear in the parameters, whose only restriction is that some are not
  // negative. A Quadratic then has one minimum, which needs no search.
  bool is_linear() const {
    return pulls_.empty() && structure_.bounds.are_simple() && structure_.moments.is_linear();
  }

  double value(const Point& point) const;
  // With a curvature if the point has one.
  Evaluation derivatives(const Point& point) const;

 private:
  struct Hold {
    double target, last_move;
  };

  const Structure& structure_;
  // The first pulls are those of the scales and constraints, and each of those has a hold.
  std::vector<Pull> pulls_;
  std::vector<Hold> holds_;
};

// Parameters x the gradients of the scales and then of the equalities.
Matrix held_slopes(const Structure& structure, const Vector& parameters);

// A matrix of second moments of the gradient by the moments, as one of the gradient by the
// parameters.
Matrix by_parameters(const Structure& structure, const Vector& parameters,
                     const Matrix& by_moments);

// The same for an information matrix, which gains the penalties on the scales and equalities.
Matrix information_by_parameters(const Structure& structure, const Vector& parameters,
                                 const Matrix& by_moments);

}  // namespace heritwin::sem

#endif
