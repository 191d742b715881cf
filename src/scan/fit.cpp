#include "scan/fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace heritwin::scan {
namespace {

constexpr int kMaxIterations = 200;
// The last step is taken unchecked, so the error left is far below this.
constexpr double kTolerance = 1e-7;
constexpr double kLoosestTolerance = 1e-4;
constexpr int kMaxFree = 24;

// Gaussian elimination on the stack: a library's set-up would cost more than the work. With a
// constant `Size`, which is 0 otherwise, it all stays in registers.
template <int Size>
bool eliminate(const Matrix& curvature, const Index* const index, const int size, Vector& x) {
  constexpr int kRoom = Size > 0 ? Size : kMaxFree;
  const int n = Size > 0 ? Size : size;
  std::array<std::array<double, kRoom + 1>, kRoom> rows;
#pragma GCC unroll 4
  for (int i = 0; i < n; ++i) {
#pragma GCC unroll 4
    for (int j = i; j < n; ++j) rows[i][j] = curvature(index[j], index[i]);
    rows[i][n] = x[index[i]];
#pragma GCC unroll 4
    for (int above = 0; above < i; ++above) {
      const double factor = rows[above][i] * rows[above][above];
#pragma GCC unroll 4
      for (int j = i; j <= n; ++j) rows[i][j] -= factor * rows[above][j];
    }
    if (!(rows[i][i] > 0)) return false;
    rows[i][i] = 1 / rows[i][i];
  }
#pragma GCC unroll 4
  for (int i = n - 1; i >= 0; --i) {
#pragma GCC unroll 4
    for (int j = i + 1; j < n; ++j) rows[i][n] -= rows[i][j] * rows[j][n];
    x[index[i]] = rows[i][n] *= rows[i][i];
  }
  return true;
}

// The observed curvature leaves out how the coefficients move. So the error of the last step is in
// proportion to the coefficients per value, and a large sample can take it from further off.
double newton_tolerance(const Likelihood& likelihood) {
  if (likelihood.sample().levels.size() > 0) return kTolerance;
  const Summary& summary = likelihood.summary();
  const double ratio = static_cast<double>(summary.cells()) / (20.0 * summary.width());
  return std::clamp(kTolerance * ratio * ratio, kTolerance, kLoosestTolerance);
}

}  // namespace

double quadratic_form(const Matrix& matrix, const Vector& x) {
  double sum = 0;
  for (Index k = 0; k < x.size(); ++k) {
    for (Index l = 0; l < x.size(); ++l) sum += x[k] * matrix(l, k) * x[l];
  }
  return sum;
}

bool solve_free(const Matrix& curvature, const Components free, Vector& x) {
  std::array<Index, kMaxFree> index;
  int n = 0;
  for (Index k = 0; k < x.size(); ++k) {
    if (has(free, k)) {
      index[n++] = k;
    } else {
      x[k] = 0;
    }
  }
  if (n == 2) return eliminate<2>(curvature, index.data(), n, x);
  if (n == 3) return eliminate<3>(curvature, index.data(), n, x);
  if (n == 4) return eliminate<4>(curvature, index.data(), n, x);
  return eliminate<0>(curvature, index.data(), n, x);
}

bool step_on_face(const Point& point, const Matrix& curvature, const Components held,
                  Vector& step) {
  const Index count = step.size();
  for (Index k = 0; k < count; ++k) {
    step[k] = -point.gradient[k];
    for (Index l = 0; l < count; ++l) {
      if (has(held, l)) step[k] += curvature(k, l) * point.variances[l];
    }
  }
  if (!solve_free(curvature, ~held, step)) return false;
  for (Index k = 0; k < count; ++k) {
    if (has(held, k)) step[k] = -point.variances[k];
  }
  return true;
}

Fit::Fit(Likelihood& likelihood, const Components unbounded)
    : likelihood_(likelihood),
      unbounded_(likelihood.sample().shifts | unbounded),
      trial_(likelihood.components()),
      rival_(likelihood.components()),
      step_(likelihood.components()) {}

// Finds the minimum of the quadratic model with the `held` variances at zero, and says whether it
// is also the minimum within the bounds.
bool Fit::try_step(const Point& point, const Matrix& curvature, const Components free,
                   const Components held) {
  const Index count = step_.size();
  if (!step_on_face(point, curvature, held, step_)) return false;
  for (Index k = 0; k < count; ++k) {
    if (point.variances[k] + step_[k] < 0 && !has(unbounded_, k)) return false;
  }
  for (Index k = 0; k < count; ++k) {
    if (has(held & free, k) && point.gradient[k] + curvature.col(k).dot(step_) < -1e-9)
      return false;
  }
  return point.gradient.dot(step_) <= 0;
}

bool Fit::find_step(const Point& point, const Matrix& curvature, const Components free) {
  return any_face(point.variances, free, unbounded_,
                  [&](const Components held) { return try_step(point, curvature, free, held); });
}

// Fisher scoring, which is sure-footed, until the optimum is near enough for Newton's method.
bool Fit::minimise(Point& point, const Components free) {
  likelihood_.evaluate(point);
  const double tolerance = newton_tolerance(likelihood_);
  bool near = false;
  for (int iteration = 0; iteration < kMaxIterations && std::isfinite(point.deviance);
       ++iteration) {
    const bool exact = near && find_step(point, point.observed, free);
    if (!exact && !find_step(point, point.expected, free)) return false;
    const double slope = point.gradient.dot(step_);
    if (-slope < (exact ? tolerance : 1e-4 * kTolerance)) {
      point.deviance += slope + quadratic_form(point.observed, step_) / 2;
      point.variances += step_;
      return true;
    }
    near = -slope < 30 || iteration > 1;
    for (double length = 1;; length *= 0.5) {
      if (length < 1e-8) return -slope < 1e-5;
      trial_.variances = point.variances + length * step_;
      likelihood_.evaluate(trial_);
      if (trial_.deviance < point.deviance + 1e-4 * length * slope) break;
    }
    std::swap(point, trial_);
  }
  return false;
}

// Outliers can give the likelihood a second peak, but only if the first leaves some pool, such as
// the differences within MZ pairs, far from its own variance. Small samples cannot show that.
bool Fit::may_have_rival() const {
  return likelihood_.summary().cells() < 200 || likelihood_.has_misfit();
}

bool Fit::find_best(Point& point, const Components free) {
  bool converged = minimise(point, free);
  const Index last = step_.size() - 1;
  const Components shared = free & ~unbounded_ & ~(1U << last);
  if (shared == 0 || (converged && !may_have_rival())) return converged;
  for (const double unique : {0.02, 0.4, 1.0}) {
    for (Index k = 0; k <= last; ++k) rival_.variances[k] = has(shared, k) ? 1 : 0;
    rival_.variances *= (1 - unique) / rival_.variances.sum();
    rival_.variances[last] = unique;
    const bool rival_converged = minimise(rival_, free);
    if (rival_.deviance < point.deviance - 1e-6) {
      std::swap(point, rival_);
      converged = rival_converged;
    }
  }
  return converged;
}

// With H the expected curvature and x = H^-1 gradient, the model variance is 2 x'Hx, and the
// sandwich is the spread of the families' slopes along x.
double robust_scaling(Likelihood& likelihood, const Point& point, const Components free,
                      Vector& gradient) {
  if (!solve_free(point.expected, free, gradient)) return 1;
  const Vector& slopes = likelihood.family_slopes(gradient);
  const double sum = point.gradient.dot(gradient);
  double spread = -sum * sum / static_cast<double>(slopes.size());
  likelihood.sample().loops->add_dots({slopes.data(), slopes.size(), 0, 1}, slopes.data(), &spread);
  spread *= likelihood.spread_factor();
  return std::max(1.0, spread / (2 * quadratic_form(point.expected, gradient)));
}

Components first_identified(Likelihood& likelihood, const std::vector<Components>& free) {
  for (const Components set : free) {
    if (likelihood.is_identified(set)) return set;
  }
  return 0;
}

void family_steps(Likelihood& likelihood, const Point& point, const Components free,
                  Vector& gradient, Vector& out) {
  out.setZero();
  if (!solve_free(point.expected, free, gradient)) return;
  const Vector& slopes = likelihood.family_slopes(gradient);
  const std::vector<int>& slots = likelihood.summary().slots();
  // Their spread is widened, and their sum stays.
  const double factor = std::sqrt(likelihood.spread_factor());
  const double shift = (factor - 1) * slopes.mean();
  for (Index slot = 0; slot < slopes.size(); ++slot)
    out[slots[slot]] = shift - factor * slopes[slot];
}

}  // namespace heritwin::scan
