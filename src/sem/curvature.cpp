#include "sem/curvature.h"

#include <algorithm>
#include <cstdlib>

#include "sem/product.h"

namespace heritwin::sem {
namespace {

// Enough to make the matrix products efficient.
constexpr Index kWaitingColumns = 512;

}  // namespace

CurvatureSum::CurvatureSum(const Sample& sample)
    : sample_(sample), sum_(Matrix::Zero(sample.design.moment_count, sample.design.moment_count)) {}

void CurvatureSum::begin_pattern(const Block& block) {
  example_ = &block;
  const auto sources = static_cast<Index>(sample_.sources[block.pattern].size());
  source_pairs_ = sources * sources;
  const Index rows = source_pairs_ * static_cast<Index>(sample_.kernels[block.pattern].size());
  const Index columns = std::max(kWaitingColumns, block.members * block.members);
  left_.resize(rows, columns);
  right_.resize(rows, columns);
}

// Rows run over the first source, the second source and the first member.
void CurvatureSum::to_sources(const Block& block, const Matrix& by_cell, Matrix& by_source) const {
  const auto sources = static_cast<Index>(sample_.sources[block.pattern].size());
  by_source.setZero(source_pairs_ * block.members, block.members);
  for (const Load& b : block.loads) {
    for (const Load& a : block.loads) {
      by_source(a.local + sources * b.local + source_pairs_ * a.member, b.member) +=
          a.weight * b.weight * by_cell(a.cell, b.cell);
    }
  }
}

void CurvatureSum::add(const Block& block, const Matrix& p, const Matrix& q) {
  const Index m = block.members;
  const bool is_new = example_ == nullptr || example_->pattern != block.pattern;
  if (is_new || columns_ + m * m > left_.cols()) flush();
  if (is_new) begin_pattern(block);
  to_sources(block, p, p_sources_);
  to_sources(block, q, q_sources_);
  Index row = 0;
  const auto store = [&](Matrix& into, const Index step_i, const Index step_j) {
    for (Index j = 0; j < m; ++j) {
      for (Index i = 0; i < m; ++i) {
        std::copy_n(&times_kernel_(i * source_pairs_, j), source_pairs_,
                    &into(row, columns_ + i * step_i + j * step_j));
      }
    }
  };
  for (const int k : sample_.kernels[block.pattern]) {
    const Matrix& kernel = sample_.design.families.kernels[block.pattern][k];
    times_kernel_.noalias() = p_sources_ * kernel;
    store(left_, 1, m);
    // The trace pairs the members (i, j) on the left with (j, i) on the right.
    times_kernel_.noalias() = q_sources_ * kernel;
    store(right_, m, 1);
    row += source_pairs_;
  }
  columns_ += m * m;
}

void CurvatureSum::flush() {
  if (columns_ == 0) return;
  const std::vector<int>& kernels = sample_.kernels[example_->pattern];
  const auto part = [&](const Matrix& x, const std::size_t k) {
    return x.block(static_cast<Index>(k) * source_pairs_, 0, source_pairs_, columns_);
  };
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    for (std::size_t l = 0; l <= k; ++l) {
      traces_.setZero(source_pairs_, source_pairs_);
      add_product(traces_, part(left_, k), part(right_, l));
      // finish() shares the doubled traces out between the two orders of the kernels.
      scatter(sample_.design.moments[kernels[k]], sample_.design.moments[kernels[l]],
              k == l ? 1 : 2);
    }
  }
  columns_ = 0;
}

void CurvatureSum::scatter(const Eigen::MatrixXi& first, const Eigen::MatrixXi& second,
                           const double factor) {
  const std::vector<int>& sources = sample_.sources[example_->pattern];
  const auto count = static_cast<Index>(sources.size());
  for (Index b = 0; b < count; ++b) {
    for (Index a = 0; a < count; ++a) {
      const int ab = first(sources[a], sources[b]);
      if (ab == 0) continue;
      auto column = sum_.col(std::abs(ab) - 1);
      for (Index c = 0; c < count; ++c) {
        for (Index d = 0; d < count; ++d) {
          const int cd = second(sources[c], sources[d]);
          if (cd == 0) continue;
          column[std::abs(cd) - 1] +=
              ((ab < 0) == (cd < 0) ? factor : -factor) * traces_(d + count * a, b + count * c);
        }
      }
    }
  }
}

Matrix CurvatureSum::finish() {
  flush();
  return (sum_ + sum_.transpose()) / 2;
}

Matrix moment_overlap(const Sample& sample) {
  const Index count = sample.design.moment_count;
  Matrix overlap = Matrix::Zero(count, count);
  std::vector<std::vector<SparseRows::Entry>> entries;  // of a block's covariance matrix
  for (const Block& block : sample.blocks) {
    const Index n = block.size();
    entries.resize(std::max<std::size_t>(entries.size(), n * n));
    sample.for_each_term(block, [&](const int moment, const int r, const int s, const double f) {
      if (f != 0) entries[r + n * s].push_back({moment, f});
    });
    for (Index i = 0; i < n * n; ++i) {
      // An entry below the diagonal stands for the one above it too.
      const double copies = i % (n + 1) == 0 ? 1 : 2;
      for (const auto& [b, right] : entries[i]) {
        for (const auto& [a, left] : entries[i]) overlap(a, b) += copies * left * right;
      }
      entries[i].clear();
    }
  }
  return overlap;
}

}  // namespace heritwin::sem
