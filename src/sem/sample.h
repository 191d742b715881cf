#ifndef HERITWIN_SEM_SAMPLE_H
#define HERITWIN_SEM_SAMPLE_H

#include <utility>
#include <vector>

#include "core/families.h"
#include "core/sparse_rows.h"
#include "sem/likelihood.h"

namespace heritwin::sem {

// How a family's covariance follows from the moments. A person's trait is a weighted sum of
// "sources": the trait itself or, say, its version in each group, or its level and its slope. Two
// cells then covary by the sum, over kernels and over their sources, of
//   kernel(member, other member) * weight * other weight * moment(kernel, source, other source).
struct Design {
  // A trait includes a source, weighted by the person's value in one column of `basis`.
  struct Entry {
    int source, column;
  };

  Families families;
  std::vector<int> shape;  // by family; equal where the whole covariance matrix is
  Matrix basis;
  std::vector<std::vector<Entry>> entries;  // by trait
  // By kernel, sources x sources: the moment's number from 1, negated if it is subtracted, or 0.
  std::vector<Eigen::MatrixXi> moments;
  Index moment_count = 0;
};

// A limit of a cell is the moment of that number, such as a threshold, or one of these.
inline constexpr int kOpenLimit = -1;
inline constexpr int kLimitAtValue = -2;

// People x traits, except for the covariates `x`. A cell is exact if both its limits are its value,
// and otherwise says only that the trait lies between them.
struct Observations {
  MatrixView y;  // NaN where missing
  MatrixView x;
  MatrixView errors;             // known error variances, or no rows
  Eigen::MatrixXi lower, upper;  // no rows if every cell is exact
  std::vector<int> aliased{};    // the coefficients that are known to be zero

  bool has_intervals() const { return lower.rows() > 0; }
  bool is_exact(const Index person, const Index trait) const {
    return !has_intervals() ||
           (lower(person, trait) == kLimitAtValue && upper(person, trait) == kLimitAtValue);
  }
  // The regression coefficients, which run over covariates within traits.
  Index coefficient_count() const { return x.cols() * y.cols(); }
};

// One observed value of a family.
struct Cell {
  int member, trait;
};

// A cell includes a source. `local` numbers the sources that the block's pattern uses, and `place`
// is the cell of that pattern's outline.
struct Load {
  int cell, member, source, local;
  double weight;
  int place = 0;
};

// The families that have the same shape and the same cells.
struct Block {
  int pattern = 0, shape = 0;
  Index members = 0, exact = 0;
  std::vector<Cell> cells;  // the exact ones first
  std::vector<Load> loads;  // in the order of the cells
  std::vector<int> families;
  double weight = 0;
  bool has_outline = false;
  // The weighted cross-products of the members' covariates and then the cells, which make the cost
  // of an evaluation independent of the sample's size. Empty where they would not pay.
  Matrix products;

  Index size() const { return static_cast<Index>(cells.size()); }
};

// The data, sorted into blocks once for every evaluation. It keeps a reference to the design.
struct Sample {
  Sample(const Design& design_given, Observations data_given);

  // Takes up the design's weights, which may have changed.
  void weigh();

  // Calls visit(moment, row, column, factor) for each moment in each entry of the block's
  // covariance matrix, on and below the diagonal.
  template <typename Visit>
  void for_each_term(const Block& block, const Visit& visit) const;
  // With the known errors, which set every family apart.
  void fill_covariance(const Block& block, const Vector& moments, Matrix& covariance) const;
  // The last step of that, for a matrix of which only the lower triangle is filled.
  void finish_covariance(const Block& block, Matrix& covariance) const;
  // From derivatives by the covariance matrix to those by the moments.
  void add_moment_slopes(const Block& block, const Matrix& slopes, Vector& gradient) const;
  Index first_row(const int family) const { return design.families.first_row[family]; }
  // A person's covariates, without those at either end that belong only to other traits.
  SparseRows::Row covariates(const Index person, const Index trait) const {
    SparseRows::Row row = x.row(person);
    while (row.first != row.last && row.first->column < used_columns[trait].first) ++row.first;
    while (row.first != row.last && row.last[-1].column > used_columns[trait].second) --row.last;
    return row;
  }

  const Design& design;
  const Observations data;
  const SparseRows x;
  std::vector<int> elimination_order;  // of the coefficients that are not aliased, rarest first
  std::vector<std::pair<int, int>> used_columns;  // by trait, the first and last of those
  std::vector<Block> blocks;                      // those of a pattern are adjacent
  std::vector<int> block_of;                      // by family, or -1 if it has no value
  std::vector<std::vector<int>> sources;          // by pattern
  std::vector<std::vector<int>> kernels;          // by pattern: those that are not zero
  // By pattern, if it has several blocks: one with a cell for each source of each member.
  std::vector<Block> outlines;
};

template <typename Visit>
void Sample::for_each_term(const Block& block, const Visit& visit) const {
  const auto end = block.loads.end();
  for (const int k : kernels[block.pattern]) {
    const Matrix& kernel = design.families.kernels[block.pattern][k];
    const Eigen::MatrixXi& numbers = design.moments[k];
    auto first = block.loads.begin();
    for (const Load& right : block.loads) {
      while (first->cell < right.cell) ++first;
      for (auto left = first; left != end; ++left) {
        const int number = numbers(left->source, right.source);
        const double factor = kernel(left->member, right.member) * left->weight * right.weight;
        if (number > 0) visit(number - 1, left->cell, right.cell, factor);
        if (number < 0) visit(-number - 1, left->cell, right.cell, -factor);
      }
    }
  }
}

}  // namespace heritwin::sem

#endif
