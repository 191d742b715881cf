#include "hlm/reduction.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "hlm/moments.h"

namespace heritwin::hlm {
namespace {

// Gram-Schmidt, twice over, skipping what earlier columns span: a unit may lack a condition.
Matrix orthonormal_basis(const Matrix& columns) {
  Matrix basis(columns.rows(), columns.cols());
  Index rank = 0;
  for (Index j = 0; j < columns.cols(); ++j) {
    Vector rest = columns.col(j);
    for (Index k = 0; k < 2 * rank; ++k) {
      rest -= basis.col(k % rank).dot(rest) * basis.col(k % rank);
    }
    if (rest.norm() > 1e-9 * columns.col(j).norm()) basis.col(rank++) = rest.normalized();
  }
  return basis.leftCols(rank);
}

Vector column_squares(const Sparse& matrix) {
  Vector squares = Vector::Zero(matrix.cols());
  for (Index k = 0; k < matrix.nonZeros(); ++k) {
    squares[matrix.innerIndexPtr()[k]] += matrix.valuePtr()[k] * matrix.valuePtr()[k];
  }
  return squares;
}

// The matrix that picks these rows, each times its weight.
Sparse picker(const std::vector<int>& rows, const Index among, const Vector& weights = {}) {
  Entries entries;
  for (const int row : rows) {
    entries.emplace_back(static_cast<int>(entries.size()), row,
                         weights.size() > 0 ? weights[row] : 1.0);
  }
  return sparse_matrix(static_cast<Index>(rows.size()), among, entries);
}

// The same map of the effects, in each group and for each term.
Sparse for_all_sources(const Matrix& map, const Sources& sources) {
  const Index terms = sources.terms();
  const Index width = map.rows() * terms;
  Entries entries;
  for (Index row = 0; row < sources.rows(); ++row) {
    for (Index a = 0; a < map.cols(); ++a) {
      const double value = map(row % width / terms, a);
      if (value != 0) entries.emplace_back(row, row - row % width + a * terms + row % terms, value);
    }
  }
  return sparse_matrix(sources.rows(), sources.rows(), entries);
}

Sparse product(const Sparse& left, const Sparse& right) { return left * right; }
Sparse transposed(const Sparse& matrix) { return matrix.transpose(); }

}  // namespace

Reduction::Reduction(const Model& model)
    : response_(model.responses.front()),
      root_(response_.count.cwiseProduct(response_.weight).cwiseSqrt()) {
  pooled_count.setZero(*std::max_element(response_.level.begin(), response_.level.end()) + 1);
  const Matrix design = latent_design(model.sources);
  std::vector<int> all_cells;
  Entries rotation;
  for (int unit = 0, c = 0; unit < model.units(); ++unit) {
    unit_start.push_back(static_cast<int>(level.size()));
    std::map<int, std::vector<int>> by_level;
    for (; c < response_.cells() && response_.unit[c] == unit; ++c) {
      by_level[response_.level[c]].push_back(c);
      pooled_count[response_.level[c]] += response_.count[c];
      all_cells.push_back(c);
    }
    for (const auto& block : by_level) {
      add_block(block.second, design, model.sources.weights.col(unit), rotation);
    }
  }
  unit_start.push_back(static_cast<int>(level.size()));
  rotation_ = sparse_matrix(unit_start.back(), response_.cells(), rotation);
  const Sparse weighted =
      product(picker(all_cells, response_.cells(), root_), response_.predictors.front().fixed);
  x = product(rotation_, weighted);
  pool(weighted);
}

// The design of the effects, or else indicators of the conditions.
Matrix Reduction::latent_design(const Sources& sources) {
  const Matrix& design = response_.predictors.front().z;
  const Index effects = design.cols();
  width = effects * sources.terms();
  Matrix rows(effects, effects);
  Matrix indicators = Matrix::Zero(design.rows(), effects);
  Index found = 0;
  for (Index c = 0; c < design.rows(); ++c) {
    Index match = 0;
    while (match < found && rows.row(match) != design.row(c)) ++match;
    if (match == effects) return design;
    if (match == found) rows.row(found++) = design.row(c);
    indicators(c, match) = 1;
  }
  if (effects == 1 || found < effects) return design;
  to_conditions = for_all_sources(rows, sources);
  width = sources.terms();
  return indicators;
}

// The cells of one unit that share a residual SD.
void Reduction::add_block(const std::vector<int>& cells, const Matrix& design,
                          const VectorView& weights, Entries& rotation) {
  const Index effects = width / weights.size();
  Matrix rows(cells.size(), design.cols());
  for (Index i = 0; i < rows.rows(); ++i) rows.row(i) = root_[cells[i]] * design.row(cells[i]);
  const Matrix basis = orthonormal_basis(rows);
  for (Index k = 0; k < basis.cols(); ++k) {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (basis(i, k) == 0) continue;
      rotation.emplace_back(static_cast<int>(level.size()), cells[i], basis(i, k));
    }
    const Vector reached = rows.transpose().lazyProduct(basis.col(k));
    Index start = 0;
    if (effects < reached.size()) reached.maxCoeff(&start);
    for (Index a = 0; a < width; ++a) {
      z.push_back(reached[start + a / weights.size()] * weights[a % weights.size()]);
    }
    first.push_back(static_cast<int>(start * weights.size()));
    level.push_back(response_.level[cells.front()]);
    --pooled_count[level.back()];
  }
}

void Reduction::pool(const Sparse& weighted) {
  // Summed over observations, the leftover would drown in the rounding of the columns' sizes.
  const Vector left = column_squares(weighted - product(transposed(rotation_), x));
  const Vector size = column_squares(weighted);
  for (int j = 0; j < size.size(); ++j) {
    if (left[j] > 1e-22 * size[j]) varying.push_back(j);
  }
  varying_x_ = product(weighted, transposed(picker(varying, weighted.cols())));
  if (varying.empty()) return;
  std::vector<std::vector<int>> cells(pooled_count.size());
  for (int c = 0; c < response_.cells(); ++c) cells[response_.level[c]].push_back(c);
  for (const std::vector<int>& own : cells) {
    Entries entries;
    for (int i = 0; i < static_cast<int>(own.size()); ++i) {
      for (Sparse::InnerIterator entry(varying_x_, own[i]); entry; ++entry) {
        entries.emplace_back(i, entry.index(), entry.value());
      }
    }
    const Sparse rows = sparse_matrix(static_cast<Index>(own.size()), varying_x_.cols(), entries);
    gram.push_back(product(transposed(rows), rows));
  }
}

Reduction::Reduced Reduction::reduce(const Matrix& moments) const {
  Vector rest = root_.cwiseProduct(moments.col(kMean));
  Reduced reduced{rotation_ * rest, Matrix::Zero(1 + varying_x_.cols(), pooled_count.size())};
  rest -= rotation_.transpose() * reduced.observed;
  for (Index c = 0; c < rest.size(); ++c) {
    auto within = reduced.within.col(response_.level[c]);
    within[0] += rest[c] * rest[c] + response_.weight[c] * moments(c, kSquares);
    for (Sparse::InnerIterator entry(varying_x_, c); entry; ++entry) {
      within[1 + entry.col()] += rest[c] * entry.value();
    }
  }
  return reduced;
}

}  // namespace heritwin::hlm
