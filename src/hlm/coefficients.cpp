#include "hlm/coefficients.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heritwin::hlm {

CoefficientBlock::CoefficientBlock(const Model& model)
    : first_(model.first_coefficient), size_(model.coefficients) {
  for (const Parameter& parameter : model.parameters) {
    if (parameter.smooth_sd >= 0) sds_.push_back(parameter.smooth_sd);
  }
  free_ = size_ - static_cast<Index>(sds_.size());
}

void CoefficientBlock::set_stand_in(const Matrix& curvature, const Matrix& coupling,
                                    const Vector& pull) {
  const Vector meets = (curvature.array() != 0).cast<double>().rowwise().sum();
  std::vector<int> rows(size_);
  std::iota(rows.begin(), rows.end(), 0);
  std::stable_sort(rows.begin(), rows.begin() + free_,
                   [&meets](const int a, const int b) { return meets[a] < meets[b]; });
  Matrix factor(size_, size_);
  crossed_ = coupling.cols();
  Matrix transposed(crossed_, size_);
  pull_.resize(size_);
  order_.clear();
  for (Index i = 0; i < size_; ++i) {
    order_.push_back(static_cast<int>(first_) + rows[i]);
    if (crossed_ > 0) transposed.col(i) = coupling.row(rows[i]);
    pull_[i] = pull[rows[i]];
    for (Index j = 0; j < size_; ++j) factor(j, i) = curvature(rows[j], rows[i]);
  }
  coupling_ = LaneDesign((-transposed).sparseView());
  per_crossed_ = zero_slots(slots_for(crossed_));
  factor = Matrix(factor.llt().matrixL());
  Entries entries;
  for (int j = 0; j < free_; ++j) {
    for (int i = j; i < size_; ++i) {
      if (i == j || factor(i, j) != 0) entries.emplace_back(j, i, factor(i, j));
    }
  }
  columns_ = sparse_matrix(free_, size_, entries);
  corner_ = factor.bottomRightCorner(size_ - free_, size_ - free_);
  schur_ = corner_.lazyProduct(corner_.transpose());
  solve_lower(centre_ = pull_);
}

void CoefficientBlock::solve_lower(Vector& x) const {
  for (Index j = 0; j < free_; ++j) {
    Sparse::InnerIterator entry(columns_, j);
    const double solved = x[j] /= entry.value();
    while (++entry) x[entry.col()] -= entry.value() * solved;
  }
  if (!sds_.empty()) corner_.triangularView<Eigen::Lower>().solveInPlace(x.tail(size_ - free_));
}

void CoefficientBlock::solve_upper(Vector& x) const {
  if (!sds_.empty()) {
    corner_.transpose().triangularView<Eigen::Upper>().solveInPlace(x.tail(size_ - free_));
  }
  for (Index j = free_ - 1; j >= 0; --j) {
    Sparse::InnerIterator entry(columns_, j);
    const double pivot = entry.value();
    double rest = x[j];
    while (++entry) rest -= entry.value() * x[entry.col()];
    x[j] = rest / pivot;
  }
}

void CoefficientBlock::factorise(const Vector& values) {
  if (sds_.empty() && crossed_ == 0) return;
  penalised_ = schur_;
  for (Index j = 0; j < size_ - free_; ++j) penalised_(j, j) += std::pow(values[sds_[j]], -2);
  if (!sds_.empty()) corner_ = penalised_.llt().matrixL();
  centre_ = pull_;
  // A divergent step can leave NaN in the lanes past the last effect.
  flat(per_crossed_).setZero();
  flat(per_crossed_).head(crossed_) = values.tail(crossed_);
  coupling_.add_transposed(per_crossed_, centre_);
  solve_lower(centre_);
}

double CoefficientBlock::constrain(const Vector& x, Vector& values) {
  factorise(values);
  solve_upper(beta_ = centre_ + x.segment(first_, size_));
  for (Index i = 0; i < size_; ++i) values[order_[i]] = beta_[i];
  double log_density = 0;
  for (Index j = 0; j < size_ - free_; ++j) {
    const double sd = values[sds_[j]];
    log_density -= std::log(sd * corner_(j, j)) + std::pow(beta_[free_ + j] / sd, 2) / 2;
  }
  return log_density;
}

void CoefficientBlock::reverse(const Vector& x, const Vector& values, Vector& by_value,
                               Vector& by_x) {
  work_.resize(size_);
  for (Index i = 0; i < size_; ++i) work_[i] = by_value[order_[i]];
  for (Index j = free_; j < size_; ++j)
    work_[j] -= beta_[j] * std::pow(values[sds_[j - free_]], -2);
  solve_lower(work_);
  by_x.segment(first_, size_) = work_;

  // With c = L^-1 e_j, raising the j-th prior precision changes L by L times the lower triangle of
  // c c', its diagonal halved.
  for (Index j = free_; j < size_; ++j) {
    const Index count = size_ - j;
    auto c = penalised_.col(0).head(count);
    c = Vector::Unit(count, 0);
    corner_.bottomRightCorner(count, count).triangularView<Eigen::Lower>().solveInPlace(c);
    double reach = 0;
    double through_factor = 0;
    for (Index a = 0; a < count; ++a) {
      const double term = c[a] * work_[j + a];
      through_factor += x[first_ + j + a] * c[a] * (reach + term / 2);
      reach += term;
    }
    const double by_precision = -reach * c.dot(centre_.tail(count)) - through_factor -
                                (c.squaredNorm() + beta_[j] * beta_[j]) / 2;
    const double sd = values[sds_[j - free_]];
    by_value[sds_[j - free_]] -= (2 * by_precision / (sd * sd) + 1) / sd;
  }
  if (crossed_ == 0) return;
  solve_upper(work_);
  coupling_.times(work_, per_crossed_);
  by_value.tail(crossed_).array() += flat(per_crossed_).head(crossed_);
}

void CoefficientBlock::unconstrain(const Vector& values, Vector& x) {
  factorise(values);
  beta_.resize(size_);
  for (Index i = 0; i < size_; ++i) beta_[i] = values[order_[i]];
  auto own = x.segment(first_, size_);
  own.head(free_) = columns_ * beta_;
  own.tail(size_ - free_) = corner_.transpose().lazyProduct(beta_.tail(size_ - free_));
  own -= centre_;
}

}  // namespace heritwin::hlm
