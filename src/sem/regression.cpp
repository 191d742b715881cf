#include "sem/regression.h"

#include <algorithm>
#include <utility>

namespace heritwin::sem {
namespace {

// to += factor * from, for runs of `length` rows that start at the entries given. Most runs are so
// short that a library's set-up would cost more than the arithmetic.
inline void add_run(double& to, const double& from, const double factor, const Index length) {
  if (length > 16) {
    Eigen::Map<Vector>(&to, length) += factor * Eigen::Map<const Vector>(&from, length);
  } else {
    for (Index i = 0; i < length; ++i) (&to)[i] += factor * (&from)[i];
  }
}

}  // namespace

void fill_residuals(const Sample& sample, const Block& block, const int family,
                    const VectorView& coefficients, Vector& residuals) {
  const Observations& data = sample.data;
  const Index p = data.x.cols();
  residuals.resize(block.size());
  for (Index r = 0; r < block.size(); ++r) {
    const auto [member, trait] = block.cells[r];
    const Index person = sample.first_row(family) + member;
    residuals[r] = data.y(person, trait) - sample.x.dot(person, coefficients.data() + trait * p);
  }
}

Regression::Regression(const Sample& sample)
    : sample_(sample),
      covariates_(sample.data.x.cols()),
      count_(sample.data.coefficient_count()),
      normal_(count_, count_ + 1) {}

void Regression::add(const Block& block, const Matrix& precision) {
  if (covariates_ == 0) return;
  if (block.products.size() > 0) return add_pooled(block, precision);
  for (const int family : block.families) add_family(block, family, precision);
}

// Only the traits' blocks on and above the diagonal are filled.
void Regression::add_pooled(const Block& block, const Matrix& precision) {
  const Index p = covariates_;
  const Index first_cell = block.members * p;
  for (Index s = 0; s < block.size(); ++s) {
    const Cell right = block.cells[s];
    for (Index r = 0; r < block.size(); ++r) {
      const Cell left = block.cells[r];
      const auto add = [&](const Index to, const Index from) {
        add_run(normal_(left.trait * p, to), block.products(left.member * p, from), precision(r, s),
                p);
      };
      add(count_, first_cell + s);
      if (left.trait > right.trait) continue;
      for (Index j = 0; j < p; ++j) add(right.trait * p + j, right.member * p + j);
    }
  }
}

void Regression::add_family(const Block& block, const int family, const Matrix& precision) {
  const Index p = covariates_;
  const Index first = sample_.first_row(family);
  const double weight = sample_.design.families.weight[family];
  rows_.clear();
  for (const auto& [member, trait] : block.cells) {
    rows_.push_back({sample_.covariates(first + member, trait), trait * p,
                     sample_.data.y(first + member, trait)});
  }
  for (Index s = 0; s < block.size(); ++s) {
    const CellRow right = rows_[s];
    double along_y = 0;
    for (Index r = 0; r < block.size(); ++r) {
      const CellRow left = rows_[r];
      const double entry = weight * precision(r, s);
      along_y += entry * left.y;
      if (left.start > right.start) continue;
      for (const auto& [j, other] : right.x) {
        double* const column = &normal_(left.start, right.start + j);
        const double factor = entry * other;
        for (const auto& [i, x] : left.x) column[i] += factor * x;
      }
    }
    for (const auto& [j, x] : right.x) normal_(right.start + j, count_) += along_y * x;
  }
}

void Regression::subtract(const std::vector<int>& covariates, const Matrix& products) {
  const auto used = static_cast<Index>(covariates.size());
  const Index last = products.rows() - 1;
  const auto place = [&](const Index i) { return i / used * covariates_ + covariates[i % used]; };
  for (Index j = 0; j < last; ++j) {
    normal_(place(j), count_) -= products(last, j);
    for (Index i = 0; i < last; ++i) {
      normal_(place(i), place(j)) -= products(std::max(i, j), std::min(i, j));
    }
  }
}

void Regression::mirror() {
  for (Index j = covariates_; j < count_; ++j) {
    const Index above = j - j % covariates_;
    normal_.row(j).head(above) = normal_.col(j).head(above);
  }
}

void Regression::hold(const VectorView& coefficients) {
  mirror();
  coefficients_ = coefficients;
}

void Regression::append_slopes(const Matrix& response, Evaluation& evaluation) const {
  const auto information = normal_.leftCols(count_);
  const Index own = evaluation.gradient.size() - count_;
  evaluation.gradient.tail(count_) = 2 * (information * coefficients_ - normal_.col(count_));
  if (evaluation.curvature.size() == 0) return;
  Matrix whole = Matrix::Zero(own + count_, own + count_);
  whole.topLeftCorner(own, own) = evaluation.curvature;
  whole.bottomRightCorner(count_, count_) = 2 * information;
  if (response.size() > 0) {
    whole.bottomLeftCorner(count_, own) = 2 * response;
    whole.topRightCorner(own, count_) = 2 * response.transpose();
  }
  evaluation.curvature = std::move(whole);
}

void Regression::solve() {
  mirror();
  coefficients_ = normal_.col(count_);
  factor_.compute(normal_, sample_.elimination_order);
  factor_.solve_in_place(coefficients_.data());
}

Matrix Regression::information() {
  mirror();
  return normal_.leftCols(count_);
}

double Regression::factorise(const std::vector<int>& order) {
  mirror();
  factor_.compute(normal_, order);
  return factor_.log_determinant();
}

double Regression::fitted_entry(const Block& block, const Cell left, const Cell right,
                                const Matrix& covariance) const {
  const Index p = covariates_;
  const auto own = covariance.block(left.trait * p, right.trait * p, p, p);
  if (block.products.size() > 0) {
    return own.cwiseProduct(block.products.block(left.member * p, right.member * p, p, p)).sum();
  }
  double sum = 0;
  for (const int family : block.families) {
    const Index first = sample_.first_row(family);
    const SparseRows::Row row = sample_.covariates(first + left.member, left.trait);
    for (const auto& [j, x] : sample_.covariates(first + right.member, right.trait)) {
      double along = 0;
      for (const auto& [i, other] : row) along += own(i, j) * other;
      sum += sample_.design.families.weight[family] * x * along;
    }
  }
  return sum;
}

const Matrix& Regression::fitted_covariance(const Block& block, const Matrix& covariance) {
  squares_.resize(block.size(), block.size());
  for (Index s = 0; s < block.size(); ++s) {
    for (Index r = s; r < block.size(); ++r) {
      squares_(r, s) = squares_(s, r) =
          fitted_entry(block, block.cells[r], block.cells[s], covariance);
    }
  }
  return squares_;
}

Matrix Regression::times_covariance(Matrix x) const {
  for (Index j = 0; j < x.cols(); ++j) factor_.solve_in_place(x.col(j).data());
  return x;
}

void Regression::multiply_by_residuals(const Block& block) {
  const Index p = covariates_;
  with_residuals_ = block.products.rightCols(block.size());
  for (Index s = 0; s < block.size(); ++s) {
    const auto [member, trait] = block.cells[s];
    for (Index j = 0; j < p; ++j) {
      add_run(with_residuals_(0, s), block.products(0, member * p + j),
              -coefficients()[trait * p + j], block.products.rows());
    }
  }
}

const Matrix& Regression::pooled_squares(const Block& block) {
  const Index p = covariates_;
  multiply_by_residuals(block);
  squares_ = with_residuals_.bottomRows(block.size());
  for (Index s = 0; s < block.size(); ++s) {
    for (Index r = 0; r < block.size(); ++r) {
      const auto [member, trait] = block.cells[r];
      for (Index j = 0; j < p; ++j) {
        squares_(r, s) -= with_residuals_(member * p + j, s) * coefficients()[trait * p + j];
      }
    }
  }
  return squares_;
}

void Regression::add_pooled_response(const Block& block, const Matrix& precision,
                                     Matrix& response) {
  const Index p = covariates_;
  const Index n = block.size();
  multiply_by_residuals(block);
  const Matrix with_u = with_residuals_.topRows(block.members * p) * precision;
  // Column r + n s is the response to the covariance of cells r and s, for r >= s.
  Matrix by_entry = Matrix::Zero(count_, n * n);
  for (Index s = 0; s < n; ++s) {
    for (Index r = 0; r < n; ++r) {
      for (Index d = 0; d < n; ++d) {
        const auto [member, trait] = block.cells[d];
        add_run(by_entry(trait * p, std::max(r, s) + n * std::min(r, s)), with_u(member * p, s),
                precision(d, r), p);
      }
    }
  }
  sample_.for_each_term(block,
                        [&](const int moment, const int r, const int s, const double factor) {
                          add_run(response(0, moment), by_entry(0, r + n * s), factor, count_);
                        });
}

void Regression::add_response(const Block& block, const Matrix& precision, Matrix& response) {
  if (covariates_ == 0) return;
  if (block.products.size() > 0) return add_pooled_response(block, precision, response);
  for (const int family : block.families) add_family_response(block, family, precision, response);
}

void Regression::add_family_response(const Block& block, const int family, const Matrix& precision,
                                     Matrix& response) {
  const Index n = block.size();
  fill_residuals(sample_, block, family, coefficients_, residuals_);
  u_.noalias() = sample_.design.families.weight[family] * precision.lazyProduct(residuals_);
  // Column a is P V_a u.
  by_cell_.setZero(n, response.cols());
  sample_.for_each_term(block,
                        [&](const int moment, const int r, const int s, const double factor) {
                          add_run(by_cell_(0, moment), precision(0, r), factor * u_[s], n);
                          if (r != s)
                            add_run(by_cell_(0, moment), precision(0, s), factor * u_[r], n);
                        });
  for (Index d = 0; d < n; ++d) {
    const auto [member, trait] = block.cells[d];
    for (const auto& [j, x] : sample_.covariates(sample_.first_row(family) + member, trait)) {
      response.row(trait * covariates_ + j) += x * by_cell_.row(d);
    }
  }
}

}  // namespace heritwin::sem
