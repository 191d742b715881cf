#ifndef HERITWIN_HLM_BLOCKS_H
#define HERITWIN_HLM_BLOCKS_H

// A block maps some coordinates x, which are free, to the values in the same positions.
//
//   constrain(x, values)                    sets them, and returns the log Jacobian plus any prior
//                                           that belongs to the block
//   reverse(x, values, by_value, by_x)      differentiates that and a function of the values. It
//                                           adds to `by_value` for earlier blocks that it uses
//   unconstrain(values, x)                  is the inverse
//
// The blocks of the coefficients and of the crossed effects have their own files.

#include <algorithm>
#include <cmath>

#include "hlm/model.h"

namespace heritwin::hlm {

// One number within its range.
class ScalarBlock {
 public:
  ScalarBlock(const Index position, const Parameter& parameter, const double scale)
      : position_(position),
        lower_(parameter.lower),
        range_(parameter.upper - parameter.lower),
        noise_(parameter.noise / (scale * scale)),
        resolution_(parameter.resolution) {}

  double constrain(const Vector& x, Vector& values) {
    const double own = x[position_];
    if (noise_ > 0) {
      values[position_] = standard_deviation(own);
    } else if (std::isfinite(range_)) {
      const double share = 1 / (1 + std::exp(-own));
      slope_ = {range_ * share / (1 + std::exp(own)), 1 - 2 * share};
      values[position_] = lower_ + range_ * share;
    } else if (std::isfinite(lower_)) {
      slope_ = {std::exp(own), 1};
      values[position_] = lower_ + slope_.value;
    } else {
      values[position_] = own;
    }
    return std::log(slope_.value);
  }

  void reverse(const Vector& /*x*/, const Vector& /*values*/, const Vector& by_value,
               Vector& by_x) const {
    by_x[position_] = by_value[position_] * slope_.value + slope_.derivative;
  }

  void unconstrain(const Vector& values, Vector& x) const {
    const double value = values[position_];
    if (noise_ > 0) {
      const double softplus = std::log1p(value * value / noise_) / resolution_;
      x[position_] = softplus + std::log(-std::expm1(-softplus));
    } else if (std::isfinite(range_)) {
      x[position_] = std::log((value - lower_) / (lower_ + range_ - value));
    } else {
      x[position_] = std::isfinite(lower_) ? std::log(value - lower_) : value;
    }
  }

 private:
  // The data measure log(variance + noise) with a standard error, `resolution`, that hardly depends
  // on the variance. The coordinate is that quantity, bent by a softplus so that the variance stays
  // positive. On the usual log SD, a variance near zero has a long flat tail that ends in a steep
  // wall, and trajectories diverge there.
  double standard_deviation(const double x) {
    const double softplus = std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    const double logistic = std::exp(x - softplus);
    const double variance = noise_ * std::expm1(resolution_ * softplus);
    const double sd = std::sqrt(variance);
    const double slope = (variance + noise_) * resolution_ * logistic / (2 * sd);
    slope_ = {slope, (resolution_ - 1) * logistic + 1 - slope / sd};
    return sd;
  }

  Index position_;
  double lower_, range_, noise_, resolution_;
  Slope slope_{1, 0};  // The map's slope, and the derivative of its logarithm.
};

// Correlations, through their Cholesky factor, from the inverse tanh of the partial correlations.
// Under the LKJ prior those are independent betas.
class CorrelationBlock {
 public:
  explicit CorrelationBlock(const Covariance& covariance)
      : covariance_(&covariance),
        size_(1 + static_cast<Index>(std::sqrt(2 * covariance.correlations.size()))),
        factor_(Matrix::Identity(size_, size_)),
        partial_(factor_),
        remaining_(factor_),
        by_factor_(factor_) {}

  double constrain(const Vector& x, Vector& values) {
    double log_density = 0;
    for (Index i = 1; i < size_; ++i) {
      double length = 1;
      for (Index j = 0; j < i; ++j) {
        const double own = x[position(i, j)];
        const double decay = std::exp(-std::abs(own));
        const double sech = 2 * decay / (1 + decay * decay);
        partial_(i, j) = std::copysign(1 - decay * sech, own);
        factor_(i, j) = partial_(i, j) * length;
        remaining_(i, j) = length * sech * sech;
        length *= sech;
        log_density += 2 * beta_shape(j) * std::log(sech);
        double correlation = 0;
        for (Index k = 0; k <= j; ++k) correlation += factor_(i, k) * factor_(j, k);
        values[position(i, j)] = correlation;
      }
      factor_(i, i) = length;
    }
    return log_density;
  }

  void reverse(const Vector& /*x*/, const Vector& /*values*/, const Vector& by_value,
               Vector& by_x) {
    by_factor_.setZero();
    for (Index i = 1; i < size_; ++i) {
      for (Index j = 0; j < i; ++j) {
        for (Index k = 0; k <= j; ++k) {
          by_factor_(i, k) += by_value[position(i, j)] * factor_(j, k);
          by_factor_(j, k) += by_value[position(i, j)] * factor_(i, k);
        }
      }
    }
    for (Index i = 1; i < size_; ++i) {
      double later = 0;
      for (Index j = i - 1; j >= 0; --j) {
        later += by_factor_(i, j + 1) * factor_(i, j + 1);
        by_x[position(i, j)] =
            by_factor_(i, j) * remaining_(i, j) - partial_(i, j) * (later + 2 * beta_shape(j));
      }
    }
  }

  void unconstrain(const Vector& values, Vector& x) const {
    Matrix factor = Matrix::Identity(size_, size_);
    for (Index i = 1; i < size_; ++i) {
      for (Index j = 0; j < i; ++j) factor(i, j) = values[position(i, j)];
    }
    factor = Matrix(factor.llt().matrixL());
    for (Index i = 1; i < size_; ++i) {
      for (Index j = 0; j < i; ++j) {
        x[position(i, j)] = std::asinh(factor(i, j) / factor.row(i).segment(j + 1, i - j).norm());
      }
    }
  }

 private:
  int position(const Index i, const Index j) const {
    return covariance_->correlations[i * (i - 1) / 2 + j];
  }
  double beta_shape(const Index column) const {
    return covariance_->lkj + static_cast<double>(size_ - 2 - column) / 2;
  }

  const Covariance* covariance_;
  Index size_;
  Matrix factor_, partial_, remaining_, by_factor_;
};

}  // namespace heritwin::hlm

#endif
