#include "sem/conditional.h"

#include <cmath>
#include <stdexcept>

#include "sem/factor.h"

namespace heritwin::sem {
namespace {

// With no discordant MZ pair the likelihood has a cusp at a correlation of 1. This much extra
// variance rounds it off, so that an estimate at that bound converges.
constexpr double kNugget = 1e-6;

double times_finite(const double slope, const double limit) {
  return std::isinf(limit) ? 0 : slope * limit;
}

}  // namespace

bool Conditional::prepare(const Matrix& covariance, const Index exact) {
  precision_ = covariance.topLeftCorner(exact, exact);
  constant_ = invert_in_place(precision_) + static_cast<double>(exact) * kLogTwoPi;
  if (exact == covariance.rows()) intervals_.reset();
  return !std::isnan(constant_) && (exact == covariance.rows() || prepare_intervals(covariance));
}

bool Conditional::prepare_intervals(const Matrix& covariance) {
  const Index exact = precision_.rows();
  const int size = static_cast<int>(covariance.rows() - exact);
  if (size > kMaxRectangle) throw std::length_error("A family has too many categorical values.");
  if (!intervals_) intervals_ = std::make_unique<Intervals>();
  auto& [residualiser, box, scale] = *intervals_;
  residualiser.resize(size, covariance.cols());
  residualiser.leftCols(exact) = -covariance.bottomLeftCorner(size, exact).lazyProduct(precision_);
  residualiser.rightCols(size).setIdentity();
  Matrix given = residualiser.lazyProduct(covariance.rightCols(size));
  given.diagonal().array() += kNugget;
  box.size = size;
  for (int i = 0; i < size; ++i) scale[i] = 1 / std::sqrt(given(i, i));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) box.correlation[i][j] = given(i, j) * scale[i] * scale[j];
  }
  return !std::isnan(invert_in_place(given));
}

// With precision P and u = P r, the derivatives are -2 u by the means and P - u u' by the
// covariance matrix.
bool Conditional::evaluate(const Vector& residuals, const Rectangle::Values& lower,
                           const Rectangle::Values& upper, FamilySlopes& slopes) const {
  const Index exact = precision_.rows();
  slopes.deviance = constant_;
  slopes.mean.setZero(residuals.size());
  slopes.covariance.setZero(residuals.size(), residuals.size());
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
  if (!intervals_) return true;
  return add_intervals(residuals, {intervals_->box.size, lower, upper, intervals_->box.correlation},
                       slopes);
}

bool Conditional::add_intervals(const Vector& residuals, Rectangle box,
                                FamilySlopes& slopes) const {
  const Matrix& residualiser = intervals_->residualiser;
  const Rectangle::Values& scale = intervals_->scale;
  const Index exact = precision_.rows();
  for (int i = 0; i < box.size; ++i) {
    if (box.lower[i] >= box.upper[i]) return false;
    double shift = 0;
    for (Index j = 0; j < exact; ++j) shift += residualiser(i, j) * residuals[j];
    box.lower[i] = (box.lower[i] + shift) * scale[i];
    box.upper[i] = (box.upper[i] + shift) * scale[i];
  }
  Rectangle by_box;
  const double probability = rectangle_probability(box, by_box);
  if (!(probability > 1e-300)) return false;
  slopes.deviance -= 2 * std::log(probability);

  const double factor = -2 / probability;
  Rectangle::Values by_mean{};
  Square by_given{};
  for (int i = 0; i < box.size; ++i) {
    slopes.lower[i] = factor * scale[i] * by_box.lower[i];
    slopes.upper[i] = factor * scale[i] * by_box.upper[i];
    by_mean[i] = -slopes.lower[i] - slopes.upper[i];
    // A larger variance shrinks the standardised limits and correlations alike.
    double shrinkage =
        times_finite(by_box.lower[i], box.lower[i]) + times_finite(by_box.upper[i], box.upper[i]);
    for (int j = 0; j < box.size; ++j) {
      by_given[i][j] = factor / 2 * scale[i] * scale[j] * by_box.correlation[i][j];
      shrinkage += by_box.correlation[i][j] * box.correlation[i][j];
    }
    by_given[i][i] = -factor / 2 * scale[i] * scale[i] * shrinkage;
  }
  add_through_residualiser(by_mean, by_given, slopes);
  return true;
}

// With A the residualiser, a change dV moves the conditional covariance by A dV A', and the
// conditional mean by A dV u.
void Conditional::add_through_residualiser(const Rectangle::Values& by_mean, const Square& by_given,
                                           FamilySlopes& slopes) const {
  const Matrix& a = intervals_->residualiser;
  const Index size = a.rows();
  const Index cells = a.cols();
  if (size == cells) {
    for (Index j = 0; j < size; ++j) {
      slopes.mean[j] = by_mean[j];
      for (Index i = 0; i < size; ++i) slopes.covariance(i, j) = by_given[i][j];
    }
    return;
  }
  Vector& moved = slopes.scratch;
  moved.setZero(cells);
  for (Index s = 0; s < cells; ++s) {
    for (Index i = 0; i < size; ++i) moved[s] += a(i, s) * by_mean[i];
  }
  for (Index s = 0; s < cells; ++s) {
    Rectangle::Values half{};
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < size; ++j) half[i] += by_given[i][j] * a(j, s);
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
