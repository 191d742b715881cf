#include "sem/factor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sem/product.h"
#include "sem/sweep.h"

namespace heritwin::sem {
namespace {

// Beyond this many rows, Eigen's blocked algorithms beat plain loops.
constexpr Index kLargestSwept = 20;
constexpr Index kStripColumns = 24;

// Returns false at a pivot that is not positive.
bool factorise_strip(Eigen::Ref<Matrix> strip) {
  for (Index j = 0; j < strip.cols(); ++j) {
    auto column = strip.col(j).tail(strip.rows() - j);
    if (j > 0) {
      column.noalias() -=
          strip.bottomLeftCorner(column.size(), j) * strip.row(j).head(j).transpose();
    }
    if (column[0] <= 0) return false;
    column *= 1 / std::sqrt(column[0]);
  }
  return true;
}

}  // namespace

double invert_in_place(Matrix& symmetric) {
  const Index n = symmetric.rows();
  if (n <= kLargestSwept) return invert(symmetric.data(), n);
  const Eigen::LLT<Matrix> factor(symmetric);
  const Vector pivots = factor.matrixLLT().diagonal();
  if (factor.info() != Eigen::Success || !(pivots.minCoeff() > 3e-7)) return kNotANumber;
  symmetric = factor.solve(Matrix::Identity(n, n));
  return 2 * pivots.array().log().sum();
}

// Each strip of columns first loses what the earlier ones explain, which is nearly all of the work.
Factor::Factor(Matrix symmetric, const double ridge) : lower_(std::move(symmetric)) {
  const Index size = lower_.rows();
  lower_.diagonal().array() += ridge;
  for (Index done = 0; done < size && is_positive_; done += kStripColumns) {
    const Index width = std::min(kStripColumns, size - done);
    const auto earlier = lower_.bottomLeftCorner(size - done, done);
    auto strip = lower_.block(done, done, size - done, width);
    add_product(strip, earlier, earlier.topRows(width), -1);
    is_positive_ = factorise_strip(strip);
  }
}

Vector Factor::solve(Vector right) const {
  lower_.triangularView<Eigen::Lower>().solveInPlace(right);
  lower_.triangularView<Eigen::Lower>().transpose().solveInPlace(right);
  return right;
}

// Inverse iteration, from a start that no model's symmetry can make orthogonal to the answer.
Vector Factor::weakest_direction(const int iterations) const {
  Vector direction(lower_.rows());
  for (Index i = 0; i < direction.size(); ++i) direction[i] = std::sin(std::pow(i + 1, 1.5));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    direction = solve(direction).normalized();
  }
  return direction;
}

std::vector<int> unidentified(const Matrix& curvature) {
  // On a unit diagonal: rounding stays below the first, and an identified model above the second.
  const double rounding = 1e-14 * static_cast<double>(curvature.rows() + 10);
  constexpr double kFlat = 1e-11;
  constexpr double kInvolved = 1e-4;
  const double no_effect = 1e-20 * curvature.diagonal().maxCoeff() + 1e-300;
  const Vector scale = curvature.diagonal().cwiseMax(no_effect).cwiseSqrt().cwiseInverse();
  Matrix scaled = scale.asDiagonal() * curvature * scale.asDiagonal();
  for (Index i = 0; i < scale.size(); ++i) {
    if (curvature(i, i) > no_effect) continue;
    scaled.row(i).setZero();
    scaled.col(i).setZero();
  }
  const Vector direction = Factor(scaled, rounding).weakest_direction(3);
  std::vector<int> result;
  if (direction.dot(scaled * direction) > kFlat) return result;
  for (int i = 0; i < direction.size(); ++i) {
    if (!(std::abs(direction[i]) < kInvolved)) result.push_back(i);
  }
  return result;
}

}  // namespace heritwin::sem
