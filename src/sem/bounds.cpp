#include "sem/bounds.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/spectrum.h"
#include "sem/sweep.h"

namespace heritwin::sem {
namespace {

// A pull away from a bound that is weaker than this gains less than any tolerance of the search.
constexpr double kNegligiblePull = 0.02;

Matrix gather(const Vector& values, const IntMatrix& set) {
  Matrix result(set.rows(), set.cols());
  for (Index k = 0; k < set.size(); ++k) result(k) = values[set(k)];
  return result;
}

}  // namespace

Bounds::Bounds(std::vector<IntMatrix> sets) : sets_(std::move(sets)) {
  for (const IntMatrix& set : sets_) {
    for (Index w = 0; w < set.rows(); ++w) {
      for (Index u = w; u < set.rows(); ++u) {
        bounded_.push_back(set(u, w));
        for (Index v = 0; v < set.rows(); ++v)
          products_.push_back({set(u, w), set(u, v), set(v, w)});
      }
    }
  }
}

Vector Bounds::from_roots(const Vector& roots) const {
  Vector parameters = roots;
  for (const int parameter : bounded_) parameters[parameter] = 0;
  for (const auto& [parameter, left, right] : products_) {
    parameters[parameter] += roots[left] * roots[right];
  }
  return parameters;
}

Vector Bounds::to_roots(const Vector& parameters) const {
  Vector roots = parameters;
  for (const IntMatrix& set : sets_) {
    if (set.size() == 1) {
      roots[set(0)] = std::sqrt(std::max(parameters[set(0)], 0.0));
      continue;
    }
    const Spectrum spectrum(gather(parameters, set));
    const Matrix root = spectrum.with_values(spectrum.values.cwiseMax(0).cwiseSqrt());
    for (Index i = 0; i < set.size(); ++i) roots[set(i)] = root(i);
  }
  return roots;
}

// The columns of x J that belong to the bounded parameters, in their order.
Matrix Bounds::times_jacobian(const Matrix& x, const Vector& roots) const {
  std::vector<Index> place(roots.size());
  for (std::size_t k = 0; k < bounded_.size(); ++k) place[bounded_[k]] = static_cast<Index>(k);
  Matrix result = Matrix::Zero(x.rows(), static_cast<Index>(bounded_.size()));
  for (const auto& [parameter, left, right] : products_) {
    result.col(place[left]) += roots[right] * x.col(parameter);
    result.col(place[right]) += roots[left] * x.col(parameter);
  }
  return result;
}

void Bounds::pull_back(const Vector& roots, Evaluation& objective) const {
  const Vector outer = objective.gradient;
  for (const int parameter : bounded_) objective.gradient[parameter] = 0;
  for (const auto& [parameter, left, right] : products_) {
    objective.gradient[left] += roots[right] * outer[parameter];
    objective.gradient[right] += roots[left] * outer[parameter];
  }
  if (objective.curvature.size() == 0) return;
  Matrix& curvature = objective.curvature;
  // Only the rows and columns of bounded parameters change.
  Matrix side = times_jacobian(curvature, roots);
  const Matrix corner = times_jacobian(side.transpose(), roots);
  for (std::size_t k = 0; k < bounded_.size(); ++k)
    side.row(bounded_[k]) = corner.col(static_cast<Index>(k));
  for (std::size_t k = 0; k < bounded_.size(); ++k) {
    curvature.col(bounded_[k]) = side.col(static_cast<Index>(k));
    curvature.row(bounded_[k]) = side.col(static_cast<Index>(k));
  }
  for (const auto& [parameter, left, right] : products_) {
    curvature(left, right) += outer[parameter];
    curvature(right, left) += outer[parameter];
  }
}

bool Bounds::hold(const Vector& gradient) const {
  return std::all_of(sets_.begin(), sets_.end(), [&](const IntMatrix& set) {
    // A covariance stands on both sides of the diagonal.
    Matrix slopes = gather(gradient, set) / 2;
    slopes.diagonal().array() += slopes.diagonal().array() + kNegligiblePull;
    return !std::isnan(invert(slopes.data(), slopes.rows()));
  });
}

}  // namespace heritwin::sem
