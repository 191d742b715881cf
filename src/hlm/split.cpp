#include "hlm/split.h"

#include <map>
#include <utility>

namespace heritwin::hlm {
namespace {

// From the covariance of a family's sources to the lower triangle of that of its effects. `weights`
// are its members'.
void weigh_sources(const Matrix& covariance, const MatrixView& weights, Matrix& result) {
  const Index terms = weights.rows();
  const Index size = covariance.rows() / terms;
  const Index effects = size / weights.cols();
  result.setZero(size, size);
  for (Index right = 0, j = 0; right < weights.cols(); ++right) {
    for (; j < (right + 1) * effects; ++j) {
      for (Index left = right, i = j; left < weights.cols(); ++left) {
        for (; i < (left + 1) * effects; ++i) {
          for (Index b = 0; b < terms; ++b) {
            for (Index a = 0; a < terms; ++a) {
              result(i, j) +=
                  weights(a, left) * weights(b, right) * covariance(i * terms + a, j * terms + b);
            }
          }
        }
      }
    }
  }
}

// Adds a multiple of one column to another. Most entries of a factor are zero.
void add_multiple(const double weight, const Matrix& from, const Index j, Matrix& to,
                  const Index i) {
  if (weight != 0) to.col(i) += weight * from.col(j);
}

// Multiplies each row of `x` by the inverse of L L', where that has one.
void solve_rows(const Matrix& lower, Matrix& x) {
  const auto divide = [&](const Index j) { x.col(j) *= lower(j, j) > 0 ? 1 / lower(j, j) : 0; };
  for (Index j = 0; j < x.cols(); ++j) {
    for (Index k = 0; k < j; ++k) add_multiple(-lower(j, k), x, k, x, j);
    divide(j);
  }
  for (Index j = x.cols() - 1; j >= 0; --j) {
    for (Index k = j + 1; k < x.cols(); ++k) add_multiple(-lower(k, j), x, k, x, j);
    divide(j);
  }
}

}  // namespace

Splitter::Splitter(const Model& model)
    : model_(model),
      kinships_(kinships_of(model)),
      sources_(model.families.components()),
      alone_(sources_.size(), Matrix::Zero(model.sources.rows(), model.sources.rows())),
      first_column_(sources_.size() + 1) {
  const Families& families = model.families;
  std::map<std::pair<int, std::vector<double>>, std::vector<int>> by_kind;
  for (std::size_t f = 0; f < families.size(); ++f) {
    const double* const weights = model.sources.weights.col(families.first_row[f]).data();
    by_kind[{families.pattern[f], {weights, weights + families.members(f) * model.sources.terms()}}]
        .push_back(static_cast<int>(f));
  }
  for (const auto& [kind, own] : by_kind) alike_.push_back({kind.first, own});
}

Index Splitter::first_effect(const int family) const {
  return model_.families.first_row[family] * model_.effects;
}

// By component, the covariance of a family's sources.
void Splitter::set_sources(const Kinship& kinship, const std::vector<Matrix>& components) {
  for (std::size_t k = 0; k < components.size(); ++k) {
    alone_[k] = components[k];
    kinship.covariance(alone_, sources_[k]);
    alone_[k].setZero();
  }
}

// Sets F, without its columns of zeros, and the Cholesky factor of F F'.
void Splitter::factorise(const int family) {
  const Index members = model_.families.members(family);
  const Index size = members * model_.effects;
  const auto weights =
      model_.sources.weights.middleCols(model_.families.first_row[family], members);
  total_.setZero(size, size);
  factor_.resize(size, size * model_.families.components());
  Index columns = 0;
  for (std::size_t k = 0; k < sources_.size(); ++k) {
    weigh_sources(sources_[k], weights, own_);
    total_ += own_;
    semidefinite_cholesky(own_);
    for (Index j = 0; j < size; ++j) {
      if (own_(j, j) > 0) factor_.col(columns++) = own_.col(j);
    }
    first_column_[k + 1] = columns;
  }
  // A unit's effects can be determined by other units', so the total may be singular.
  total_.diagonal() *= 1 + 1e-11;
  semidefinite_cholesky(total_);
}

void Splitter::condition(const Alike& alike, const Vector& whole) {
  work_.resize(z_.rows(), factor_.rows());
  for (Index f = 0; f < work_.rows(); ++f) {
    work_.row(f) = whole.segment(first_effect(alike.families[f]), work_.cols());
  }
  for (Index j = 0; j < z_.cols(); ++j) {
    for (Index i = 0; i < work_.cols(); ++i) add_multiple(-factor_(i, j), z_, j, work_, i);
  }
  solve_rows(total_, work_);
  for (Index j = 0; j < z_.cols(); ++j) {
    for (Index i = 0; i < work_.cols(); ++i) add_multiple(factor_(i, j), work_, i, z_, j);
  }
}

void Splitter::scatter(const Alike& alike, const std::vector<int>& set, Vector& part) {
  work_.setZero();
  for (const int k : set) {
    for (Index j = first_column_[k]; j < first_column_[k + 1]; ++j) {
      for (Index i = 0; i < work_.cols(); ++i) add_multiple(factor_(i, j), z_, j, work_, i);
    }
  }
  for (Index f = 0; f < work_.rows(); ++f) {
    part.segment(first_effect(alike.families[f]), work_.cols()) = work_.row(f);
  }
}

void Splitter::split(const std::vector<Matrix>& components, const Vector& whole,
                     std::vector<Random>& streams, const std::vector<std::vector<int>>& sets,
                     std::vector<Vector>& parts) {
  parts.resize(sets.size(), whole);
  int pattern = -1;
  for (const Alike& alike : alike_) {
    if (std::exchange(pattern, alike.pattern) != alike.pattern) {
      set_sources(kinships_[pattern], components);
    }
    factorise(alike.families.front());
    z_.resize(static_cast<Index>(alike.families.size()), first_column_.back());
    for (Index f = 0; f < z_.rows(); ++f) {
      Random& random = streams[alike.families[f]];
      for (Index j = 0; j < z_.cols(); ++j) z_(f, j) = random.normal();
    }
    condition(alike, whole);
    for (std::size_t s = 0; s < sets.size(); ++s) scatter(alike, sets[s], parts[s]);
  }
}

}  // namespace heritwin::hlm
