#include "sem/conditional.h"

#include <cmath>

#include "sem/factor.h"

namespace heritwin::sem {
namespace {

// With no discordant MZ pair the likelihood has a cusp at a correlation of 1. This much extra
// variance rounds it off, so that an estimate at that bound converges.
constexpr double kNugget = 1e-6;

}  // namespace

bool Conditional::prepare(const Matrix& covariance, const Index exact, const int most_integrated) {
  precision_ = covariance.topLeftCorner(exact, exact);
  constant_ = invert_in_place(precision_) + static_cast<double>(exact) * kLogTwoPi;
  if (exact == covariance.rows()) intervals_.reset();
  return !std::isnan(constant_) &&
         (exact == covariance.rows() || prepare_intervals(covariance, most_integrated));
}

bool Conditional::prepare_intervals(const Matrix& covariance, const int most_integrated) {
  const Index exact = precision_.rows();
  const Index size = covariance.rows() - exact;
  if (!intervals_) intervals_ = std::make_unique<Intervals>();
  auto& [residualiser, large, quadrature] = *intervals_;
  residualiser.resize(size, covariance.cols());
  residualiser.leftCols(exact) = -covariance.bottomLeftCorner(size, exact).lazyProduct(precision_);
  residualiser.rightCols(size).setIdentity();
  Matrix given = residualiser.lazyProduct(covariance.rightCols(size));
  given.diagonal().array() += kNugget;
  if (size > most_integrated) {
    large = given;
  } else {
    quadrature = Quadrature(given);
  }
  return !std::isnan(invert_in_place(given));
}

// With precision P and u = P r, the derivatives are -2 u by the means and P - u u' by the
// covariance matrix.
bool Conditional::evaluate(const Vector& residuals, const Vector& lower, const Vector& upper,
                           FamilySlopes& slopes) const {
  const Index exact = precision_.rows();
  slopes.deviance = constant_;
  if (slopes.mean.size() != residuals.size()) {
    slopes.mean.resize(residuals.size());
    slopes.covariance.resize(residuals.size(), residuals.size());
  }
  // Without exact cells, every entry is written afresh.
  if (exact > 0 && intervals_) {
    slopes.mean.setZero();
    slopes.covariance.setZero();
  }
  for (Index j = 0; j < exact; ++j) {
    double u = 0;
    for (Index i = 0; i < exact; ++i) u += precision_(i, j) * residuals[i];
    slopes.deviance += u * residuals[j];
    slopes.mean[j] = -2 * u;
  }
  for (Index j = 0; j < exact; ++j) {
    for (Index i = 0; i < exact; ++i) {
      slopes.covariance(i, j) = precision_(i, j) - slopes.mean[i] * slopes.mean[j] / 4;
    }
  }
  return !intervals_ || add_intervals(residuals, lower, upper, slopes);
}

// The limits given the exact cells. Returns false if they enclose nothing.
bool Conditional::shift_limits(const Vector& residuals, const Vector& lower, const Vector& upper,
                               FamilySlopes& slopes) const {
  const Matrix& residualiser = intervals_->residualiser;
  const Index size = residualiser.rows();
  if (slopes.lower.size() != size) {
    slopes.lower.resize(size);
    slopes.upper.resize(size);
  }
  for (Index i = 0; i < size; ++i) {
    if (lower[i] >= upper[i]) return false;
    double shift = 0;
    for (Index j = 0; j < precision_.rows(); ++j) shift += residualiser(i, j) * residuals[j];
    slopes.lower[i] = lower[i] + shift;
    slopes.upper[i] = upper[i] + shift;
  }
  return true;
}

void Conditional::foresee(const Vector& residuals, const Vector& lower, const Vector& upper,
                          FamilySlopes& slopes) const {
  if (!intervals_ || !shift_limits(residuals, lower, upper, slopes)) return;
  intervals_->quadrature.foresee(slopes.lower.data(), slopes.upper.data(), slopes.box);
}

bool Conditional::add_intervals(const Vector& residuals, const Vector& lower, const Vector& upper,
                                FamilySlopes& slopes) const {
  if (!shift_limits(residuals, lower, upper, slopes)) return false;
  BoxSlopes& box = slopes.box;
  const bool is_possible =
      intervals_->large.size() > 0
          ? slopes.propagation.integrate(intervals_->large, slopes.lower, slopes.upper, box)
          : intervals_->quadrature.integrate(slopes.lower.data(), slopes.upper.data(), box);
  if (!is_possible) return false;
  slopes.deviance += box.deviance;
  add_through_residualiser(slopes);
  return true;
}

// With A the residualiser, a change dV moves the conditional covariance by A dV A', and the
// conditional mean by A dV u.
void Conditional::add_through_residualiser(FamilySlopes& slopes) const {
  const Matrix& a = intervals_->residualiser;
  const BoxSlopes& box = slopes.box;
  const Index size = a.rows();
  const Index cells = a.cols();
  if (size == cells) {
    for (Index j = 0; j < size; ++j) {
      slopes.mean[j] = -box.lower[j] - box.upper[j];
      for (Index i = 0; i < size; ++i) slopes.covariance(i, j) = box.covariance(i, j);
    }
    return;
  }
  Vector& moved = slopes.moved;
  Vector& half = slopes.half;
  moved.setZero(cells);
  half.resize(size);
  for (Index s = 0; s < cells; ++s) {
    for (Index i = 0; i < size; ++i) moved[s] -= a(i, s) * (box.lower[i] + box.upper[i]);
  }
  for (Index s = 0; s < cells; ++s) {
    for (Index i = 0; i < size; ++i) {
      half[i] = 0;
      for (Index j = 0; j < size; ++j) half[i] += box.covariance(j, i) * a(j, s);
    }
    for (Index r = 0; r < cells; ++r) {
      double sum = (moved[r] * slopes.mean[s] + moved[s] * slopes.mean[r]) / -4;
      for (Index i = 0; i < size; ++i) sum += a(i, r) * half[i];
      slopes.covariance(r, s) += sum;
    }
  }
  slopes.mean += moved;
}

}  // namespace heritwin::sem
