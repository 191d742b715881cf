#include "sem/box.h"

#include <cmath>

#include "sem/normal.h"

namespace heritwin::sem {
namespace {

double correlation_of(const Rectangle& box, const int i, const int j) {
  return box.correlation[i][j];
}

double correlation_of(const BoxQueue::Box& box, const int i, const int j) {
  return i == j ? 0 : box.correlation;
}

// From the probability of a standardised box and its derivatives, to the deviance and its own.
template <typename Box>
void to_deviance(const Box& box, const double probability, const Box& by_box, const int size,
                 const Rectangle::Values& scale, BoxSlopes& slopes) {
  slopes.resize(size);
  slopes.deviance = -2 * std::log(probability);
  const double factor = -2 / probability;
  for (int i = 0; i < size; ++i) {
    slopes.lower[i] = factor * scale[i] * by_box.lower[i];
    slopes.upper[i] = factor * scale[i] * by_box.upper[i];
    // A larger variance shrinks the standardised limits and correlations alike.
    double shrinkage = normal::times_finite(by_box.lower[i], box.lower[i]) +
                       normal::times_finite(by_box.upper[i], box.upper[i]);
    for (int j = 0; j < size; ++j) {
      slopes.covariance(i, j) = factor / 2 * scale[i] * scale[j] * correlation_of(by_box, i, j);
      shrinkage += correlation_of(by_box, i, j) * correlation_of(box, i, j);
    }
    slopes.covariance(i, i) = -factor / 2 * scale[i] * scale[i] * shrinkage;
  }
}

}  // namespace

Quadrature::Quadrature(const MatrixView& covariance) {
  const int size = standard_.size = static_cast<int>(covariance.rows());
  for (int i = 0; i < size; ++i) scale_.at(i) = 1 / std::sqrt(covariance(i, i));
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j)
      standard_.correlation[i][j] = covariance(i, j) * scale_[i] * scale_[j];
  }
}

BoxQueue::Box Quadrature::standard_pair(const double* const lower,
                                        const double* const upper) const {
  return {{lower[0] * scale_[0], lower[1] * scale_[1]},
          {upper[0] * scale_[0], upper[1] * scale_[1]},
          standard_.correlation[0][1]};
}

void Quadrature::foresee(const double* const lower, const double* const upper,
                         BoxSlopes& slopes) const {
  if (standard_.size == 2) slopes.queue.add(standard_pair(lower, upper));
}

bool Quadrature::take_foreseen(const double* const lower, const double* const upper,
                               BoxSlopes& slopes) const {
  const BoxQueue::Box box = standard_pair(lower, upper);
  BoxQueue::Box by_box{};
  const double probability = slopes.queue.take(box, by_box);
  if (std::isnan(probability)) return false;
  to_deviance(box, probability, by_box, 2, scale_, slopes);
  return true;
}

bool Quadrature::integrate(const double* const lower, const double* const upper,
                           BoxSlopes& slopes) const {
  if (standard_.size == 2 && take_foreseen(lower, upper, slopes)) return true;
  Rectangle box = standard_;
  for (int i = 0; i < box.size; ++i) {
    box.lower[i] = lower[i] * scale_[i];
    box.upper[i] = upper[i] * scale_[i];
  }
  Rectangle by_box;
  const double probability = slopes.integrator.probability(box, by_box);
  if (!(probability > 1e-300)) return false;
  to_deviance(box, probability, by_box, box.size, scale_, slopes);
  return true;
}

}  // namespace heritwin::sem
