#include "sem/box.h"

#include <cmath>

#include "sem/normal.h"

namespace heritwin::sem {

Quadrature::Quadrature(const MatrixView& covariance) {
  const int size = standard_.size = static_cast<int>(covariance.rows());
  for (int i = 0; i < size; ++i) scale_.at(i) = 1 / std::sqrt(covariance(i, i));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      standard_.correlation[i][j] = covariance(i, j) * scale_[i] * scale_[j];
  }
}

bool Quadrature::integrate(const double* const lower, const double* const upper,
                           BoxSlopes& slopes) const {
  Rectangle box = standard_;
  for (int i = 0; i < box.size; ++i) {
    box.lower[i] = lower[i] * scale_[i];
    box.upper[i] = upper[i] * scale_[i];
  }
  Rectangle by_box;
  const double probability = slopes.integrator.probability(box, by_box);
  if (!(probability > 1e-300)) return false;
  slopes.resize(box.size);
  slopes.deviance = -2 * std::log(probability);

  const double factor = -2 / probability;
  for (int i = 0; i < box.size; ++i) {
    slopes.lower[i] = factor * scale_[i] * by_box.lower[i];
    slopes.upper[i] = factor * scale_[i] * by_box.upper[i];
    // A larger variance shrinks the standardised limits and correlations alike.
    double shrinkage = normal::times_finite(by_box.lower[i], box.lower[i]) +
                       normal::times_finite(by_box.upper[i], box.upper[i]);
    for (int j = 0; j < box.size; ++j) {
      slopes.covariance(i, j) = factor / 2 * scale_[i] * scale_[j] * by_box.correlation[i][j];
      shrinkage += by_box.correlation[i][j] * box.correlation[i][j];
    }
    slopes.covariance(i, i) = -factor / 2 * scale_[i] * scale_[i] * shrinkage;
  }
  return true;
}

}  // namespace heritwin::sem
