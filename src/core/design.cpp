#include "core/design.h"

#include <cmath>

namespace heritwin {
namespace {

// A column that keeps less than this share of its size is nearly a combination of earlier ones.
constexpr double kNearlyDependent = 0.02;
// Each round of least squares on the last one's residuals recovers the digits that it lost.
constexpr int kRounds = 2;

double mean_square(const VectorView& x) { return x.squaredNorm() / static_cast<double>(x.size()); }

// Solves R'z = x in place, for as many rows of R as x has.
void solve_transposed(const Matrix& upper, Vector& x) {
  for (Index k = 0; k < x.size(); ++k) {
    x[k] = (x[k] - upper.col(k).head(k).dot(x.head(k))) / upper(k, k);
  }
}

void solve_upper(const Matrix& upper, Vector& x) {
  for (Index k = x.size(); k-- > 0;) {
    x[k] /= upper(k, k);
    x.head(k) -= x[k] * upper.col(k).head(k);
  }
}

}  // namespace

DesignBasis::DesignBasis(const MatrixView& x, const double tolerance)
    : rows_(x),
      products_(Matrix::Zero(x.cols(), x.cols())),
      combinations_(products_),
      factor_(products_) {
  for (Index i = 0; i < x.rows(); ++i) add_outer_product(rows_.row(i), 1, products_);
  products_ /= static_cast<double>(x.rows());
  for (int j = 0; j < x.cols(); ++j) {
    if (products_(j, j) > 0) add_column(j, x.col(j), tolerance);
  }
}

void DesignBasis::add_column(const int column, const VectorView& values, const double tolerance) {
  const auto rank = static_cast<Index>(kept_.size());
  const double size = std::sqrt(products_(column, column));
  Vector along(rank);
  for (Index k = 0; k < rank; ++k) {
    const int earlier = kept_[k];
    const bool is_plain = orthogonalised_.count(earlier) == 0;
    along[k] = products_(column, earlier) * (is_plain ? combinations_(earlier, earlier) : 1) / size;
  }
  solve_transposed(factor_, along);
  combinations_(column, column) = 1 / size;
  if (1 - along.squaredNorm() < kNearlyDependent * kNearlyDependent) {
    const Fit fit = least_squares(values);
    const double rest = std::sqrt(mean_square(fit.residuals));
    if (rest < tolerance * size) return;
    combinations_.col(column) = -fit.coefficients / rest;
    combinations_(column, column) = 1 / rest;
    const Vector& own = orthogonalised_[column] = fit.residuals / rest;
    products_.col(column) = mean_products(own);
    along = coordinates(own);
  }
  factor_.col(rank).head(rank) = along;
  factor_(rank, rank) = std::sqrt(1 - along.squaredNorm());
  kept_.push_back(column);
}

Vector DesignBasis::mean_products(const Vector& y) const {
  Vector sums = Vector::Zero(rows_.cols());
  for (Index i = 0; i < y.size(); ++i) {
    for (const auto& [column, value] : rows_.row(i)) sums[column] += value * y[i];
  }
  return sums / static_cast<double>(y.size());
}

// Of y, along the orthonormal directions that the factor defines.
Vector DesignBasis::coordinates(const Vector& y) const {
  const Vector products = mean_products(y);
  Vector result(kept_.size());
  for (Index k = 0; k < result.size(); ++k) {
    const auto own = orthogonalised_.find(kept_[k]);
    result[k] = own == orthogonalised_.end()
                    ? products[kept_[k]] * combinations_(kept_[k], kept_[k])
                    : own->second.dot(y) / static_cast<double>(y.size());
  }
  solve_transposed(factor_, result);
  return result;
}

DesignBasis::Fit DesignBasis::least_squares(const Vector& y) const {
  Fit fit{Vector::Zero(rows_.cols()), y};
  for (int round = 0; round < kRounds; ++round) {
    Vector weights = coordinates(fit.residuals);
    solve_upper(factor_, weights);
    Vector step = Vector::Zero(rows_.cols());
    for (Index k = 0; k < weights.size(); ++k) step += weights[k] * combinations_.col(kept_[k]);
    for (Index i = 0; i < y.size(); ++i) fit.residuals[i] -= rows_.dot(i, step.data());
    fit.coefficients += step;
  }
  return fit;
}

}  // namespace heritwin
