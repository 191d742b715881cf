#include "learn/ridge.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>

#include "learn/product.h"

namespace heritwin::learn {
namespace {

using Array = Eigen::ArrayXd;

// Large products are worked out in blocks, between which the job can be interrupted.
constexpr Index kBlockRows = 1024;
constexpr Index kBlockColumns = 64;

// Training rows, centred and multiplied by the square roots of their copies.
class Training {
 public:
  explicit Training(const Part& train) : pairs_(train.pairs), copies_(train.pairs.size()) {
    for (Index i = 0; i < copies_.size(); ++i) copies_[i] = train.copies[i];
    roots_ = copies_.sqrt();
    total_ = copies_.sum();
  }

  const Array& copies() const { return copies_; }
  double total() const { return total_; }

  double mean(const VectorView& column) const { return (copies_ * gather(column)).sum() / total_; }

  Vector rows(const VectorView& column) const {
    const Array values = gather(column);
    return roots_ * (values - (copies_ * values).sum() / total_);
  }

 private:
  Array gather(const VectorView& column) const {
    Array result(copies_.size());
    for (Index i = 0; i < result.size(); ++i) result[i] = column[pairs_[i]];
    return result;
  }

  const std::vector<int>& pairs_;
  Array copies_;
  Array roots_;
  double total_;
};

Vector signs(const Labels& labels) {
  Vector y(labels.size());
  for (Index i = 0; i < y.size(); ++i) y[i] = 2.0 * labels[i] - 1;
  return y;
}

// The lower triangle of x'x.
Matrix cross_products(const Matrix& x, Progress& progress) {
  Matrix gram = Matrix::Zero(x.cols(), x.cols());
  for (Index first = 0; first < x.rows(); first += kBlockRows, progress.advance(0)) {
    const auto block = x.middleRows(first, std::min(kBlockRows, x.rows() - first));
    gram.selfadjointView<Eigen::Lower>().rankUpdate(block.transpose());
  }
  return gram;
}

// x Q, for the Q of the `reduction`. A column of Q is made by the reflections before it alone.
Matrix rotate_features(const Matrix& x, const Eigen::Tridiagonalization<Matrix>& reduction,
                       Progress& progress) {
  const Index size = x.cols();
  Matrix rotated(x.rows(), size);
  Matrix part;
  for (Index first = 0; first < size; first += kBlockColumns) {
    progress.advance(0);
    const Index width = std::min(kBlockColumns, size - first);
    Matrix columns = Matrix::Identity(size, size).middleCols(first, width);
    columns.applyOnTheLeft(reduction.matrixQ().setLength(first + width - 1));
    multiply(kernels(), x, columns, part);
    rotated.middleCols(first, width) = part;
  }
  return rotated;
}

// With X'X = Q T Q' for a tridiagonal T, and T + alpha I = L D L', the columns of X Q L'^-1 follow
// from a two-term recurrence. They give the fit and the leverages in O(n p) for each penalty.
int choose_penalty(const Matrix& x, const Vector& y, const Matrix& gram, const Training& training,
                   const std::vector<double>& alphas, const Protocol protocol, Progress& progress) {
  const Eigen::Tridiagonalization<Matrix> reduction(gram);
  const Matrix rotated = rotate_features(x, reduction, progress);
  const KernelTable& table = kernels();
  const Vector diagonal = reduction.diagonal();
  const Vector beside = reduction.subDiagonal();

  int choice = 0;
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t k = 0; k < alphas.size(); ++k) {
    progress.advance(0);
    Array leverage = training.copies() / training.total();
    Vector residual = y;
    Vector column = Vector::Zero(y.size());
    double pivot = 1;
    for (Index j = 0; j < x.cols(); ++j) {
      const double link = j > 0 ? beside[j - 1] : 0;
      const double factor = link / pivot;
      pivot = diagonal[j] + alphas[k] - link * factor;
      table.add_direction(rotated.col(j).data(), factor, pivot, y.data(),
                          static_cast<int>(y.size()), column.data(), leverage.data(),
                          residual.data());
    }
    // So far this is the leverage of all of a pair's copies together.
    if (protocol == Protocol::han2020) leverage /= training.copies();
    const double error = (residual.array() / (1 - leverage)).square().sum();
    if (error < least) {
      least = error;
      choice = static_cast<int>(k);
    }
  }
  return choice;
}

}  // namespace

RidgeFit fit_ridge(const MatrixView& x, const Labels& labels, const Part& train,
                   const std::vector<double>& alphas, const Protocol protocol, Progress& progress) {
  const Training training(train);
  const Vector all_y = signs(labels);
  const Vector y = training.rows(all_y);
  Matrix rows(y.size(), x.cols());
  for (Index j = 0; j < x.cols(); ++j) rows.col(j) = training.rows(x.col(j));
  Matrix gram = cross_products(rows, progress);

  RidgeFit fit;
  fit.choice =
      alphas.size() > 1 ? choose_penalty(rows, y, gram, training, alphas, protocol, progress) : 0;
  progress.advance(0);
  gram.diagonal().array() += alphas[fit.choice];
  const Vector moments = rows.transpose() * y;
  fit.weights = gram.llt().solve(moments);
  fit.scores = x * fit.weights;
  fit.scores.array() += training.mean(all_y) - training.mean(fit.scores);
  return fit;
}

Vector univariate_slopes(const MatrixView& x, const Labels& labels, const Part& train) {
  const Training training(train);
  const Vector y = training.rows(signs(labels));
  Vector slopes(x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    const Vector column = training.rows(x.col(j));
    const double spread = column.squaredNorm();
    slopes[j] = spread > 1e-14 * training.total() ? column.dot(y) / spread : 0;
  }
  return slopes;
}

Vector activation_pattern(const MatrixView& x, const Vector& scores, const Part& train) {
  const Training training(train);
  const Vector score = training.rows(scores);
  const double scale = std::sqrt(score.squaredNorm() * training.total());
  Vector pattern = Vector::Zero(x.cols());
  for (Index j = 0; scale > 0 && j < x.cols(); ++j) {
    pattern[j] = training.rows(x.col(j)).dot(score) / scale;
  }
  return pattern;
}

}  // namespace heritwin::learn
