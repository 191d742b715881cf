#include "matrix/reduction.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <stdexcept>

#include "core/vectors.h"

namespace heritwin::matrix {
namespace {

constexpr Index kLine = 8;  // in doubles
constexpr int kMostSweeps = 60;

// Turns `x` into the unit vector u for which (1 - 2 u u') x is a multiple of its first axis, and
// returns that multiple. If x is one already, u is zero.
double make_reflection(Eigen::Ref<Vector> x) {
  const double first = x[0];
  const double rest = x.tail(x.size() - 1).squaredNorm();
  if (!(rest > 1e-290)) {
    x.setZero();
    return first;
  }
  const double image = -std::copysign(std::sqrt(first * first + rest), first);
  x[0] -= image;
  x /= std::sqrt(x[0] * x[0] + rest);
  return image;
}

// A Givens rotation of two columns. It takes two numbers at a time, which -O2 does not by itself.
void rotate_columns(const double cosine, const double sine, const Index length, double* const upper,
                    double* const lower) {
  const auto rotate = [&](const Index k, auto numbers) {
    const auto first = load<decltype(numbers)>(upper + k);
    const auto second = load<decltype(numbers)>(lower + k);
    store(upper + k, cosine * first - sine * second);
    store(lower + k, sine * first + cosine * second);
  };
  using Two = double __attribute__((vector_size(16)));
  for (Index k = 0; k + 2 <= length; k += 2) rotate(k, Two{});
  if (length % 2 == 1) rotate(length - 1, double{});
}

// One sweep of the QL method with Wilkinson's shift, over the rows from `first` to `last` of a
// tridiagonal matrix. `rows` has a column for each, and takes the same rotations.
void sweep_once(Vector& diagonal, Vector& beside, const Index first, const Index last,
                Matrix& rows) {
  const double gap = (diagonal[first + 1] - diagonal[first]) / (2 * beside[first]);
  const double shift =
      diagonal[first] - beside[first] / (gap + std::copysign(std::hypot(gap, 1.0), gap));
  double lead = diagonal[last] - shift;
  double sine = 1;
  double cosine = 1;
  double moved = 0;
  for (Index i = last - 1; i >= first; --i) {
    const double bulge = sine * beside[i];
    const double kept = cosine * beside[i];
    const double length = std::sqrt(bulge * bulge + lead * lead);
    beside[i + 1] = length;
    if (length == 0) {
      diagonal[i + 1] -= moved;
      beside[last] = 0;
      return;
    }
    sine = bulge / length;
    cosine = lead / length;
    const double below = diagonal[i + 1] - moved;
    const double mixed = (diagonal[i] - below) * sine + 2 * cosine * kept;
    moved = sine * mixed;
    diagonal[i + 1] = below + moved;
    lead = cosine * mixed - kept;
    rotate_columns(cosine, sine, rows.rows(), rows.col(i).data(), rows.col(i + 1).data());
  }
  diagonal[first] -= moved;
  beside[first] = lead;
  beside[last] = 0;
}

// Leaves the eigenvalues in `diagonal`. The last of `beside` must be zero.
void diagonalise(Vector& diagonal, Vector& beside, Matrix& rows, Progress& progress) {
  const double negligible = std::numeric_limits<double>::epsilon() *
                            (diagonal.cwiseAbs().maxCoeff() + beside.cwiseAbs().maxCoeff());
  for (Index first = 0; first < diagonal.size(); ++first, progress.advance()) {
    for (int sweeps = 0; std::abs(beside[first]) > negligible; ++sweeps) {
      if (sweeps == kMostSweeps) throw std::runtime_error("The eigenvalues could not be found.");
      Index last = first + 1;
      while (std::abs(beside[last]) > negligible) ++last;
      sweep_once(diagonal, beside, first, last, rows);
    }
  }
}

}  // namespace

Index Reduction::storage_size(const Index size) {
  const Index padded = Reduction(nullptr, size).padded();
  return 1 + 2 * size + kLine + padded * (padded + kTile) / 2 + kAhead + kLine;
}

double& Reduction::entry(const Index row, const Index column) const {
  const Index left = column / kTile * kTile;
  const Index top = row / kTile * kTile;
  const Index before = left * (2 * padded() + kTile - left) / 2 + (top - left) * kTile;
  return storage_[static_cast<Index>(storage_[0]) + before + (column - left) * kTile + row - top];
}

void Reduction::copy_from(const Square& matrix, Progress& progress) {
  const Index used = 1 + 2 * size_;
  const auto address = reinterpret_cast<std::uintptr_t>(storage_ + used) / sizeof(double);
  storage_[0] = static_cast<double>(used + kLine - static_cast<Index>(address % kLine));
  for (Index j = 0; j < padded(); ++j, progress.advance(0)) {
    for (Index i = j / kTile * kTile; i < padded(); ++i) {
      entry(i, j) = std::max(i, j) < size_ ? matrix(i, j) : 0;
    }
  }
}

// Reflecting by u takes A to A - u w' - w u', with w = 2 (A u - u u'A u). Each such change is put
// off until the next reflection is known, so that one pass over the matrix serves them both.
void Reduction::reduce(const Square& matrix, const PassKernel pass, Progress& progress) {
  copy_from(matrix, progress);
  Vector v = Vector::Zero(padded());
  Vector w = v;
  Vector u = v;
  Vector product = v;
  for (Index k = 0; k < size_; ++k) {
    const Index below = size_ - k - 1;
    for (Index i = k; i < size_; ++i) u[i] = entry(i, k) - v[i] * w[k] - w[i] * v[k];
    diagonal()[k] = u[k];
    subdiagonal()[k] = below > 0 ? make_reflection(u.segment(k + 1, below)) : 0;
    // Zeros keep the pass from changing or using the columns that are finished.
    u.head(k + 1).setZero();
    v[k] = w[k] = 0;
    product.setZero();
    const Index first = k / kTile * kTile;
    pass(
        {&entry(first, first), padded() - first, &v[first], &w[first], &u[first], &product[first]});
    for (Index i = k + 1; i < size_; ++i) entry(i, k) = u[i];
    product.head(k + 1).setZero();
    w = 2 * (product - u.dot(product) * u);
    v.swap(u);
    progress.advance(static_cast<std::size_t>((below + 1) * (below + 1)));
  }
}

Vector Reduction::rotate(Eigen::Ref<Matrix> values, Progress& progress) const {
  Vector u(size_);
  for (Index k = 0; k + 1 < size_; ++k, progress.advance(0)) {
    for (Index i = k + 1; i < size_; ++i) u[i] = entry(i, k);
    const auto own = u.tail(size_ - k - 1);
    for (Index j = 0; j < values.cols(); ++j) {
      auto column = values.col(j).tail(own.size());
      column -= 2 * own.dot(column) * own;
    }
  }
  Vector eigenvalues = diagonal();
  Vector beside = subdiagonal();
  Matrix rows = values.transpose();
  diagonalise(eigenvalues, beside, rows, progress);
  values = rows.transpose();
  return eigenvalues;
}

}  // namespace heritwin::matrix
