#include "sem/product.h"

#include <algorithm>
#include <vector>

#include "sem/kernels/table.h"

namespace heritwin::sem {
namespace {

// A slab of the left factor of this size stays in the cache while the right one passes.
constexpr Index kSlabDepth = 256;
constexpr Index kSlabRows = Index{16} * kTileRows;
// A product of fewer multiplications would not repay the copying of its factors.
constexpr Index kFewestTiled = 2000;

// Copies a matrix as strips of `Rows` rows, each column by column, and fills the last with zeros.
template <int Rows>
void pack(const MatrixView& from, std::vector<double>& strips) {
  const Index whole = from.rows() / Rows * Rows;
  strips.resize((from.rows() + Rows - 1) / Rows * Rows * from.cols());
  for (Index k = 0; k < from.cols(); ++k) {
    const double* const column = from.col(k).data();
    for (Index i = 0; i < from.rows(); i += Rows) {
      double* const to = &strips[i * from.cols() + k * Rows];
      if (i < whole) {
        Eigen::Map<Eigen::Matrix<double, Rows, 1>>{to} =
            Eigen::Map<const Eigen::Matrix<double, Rows, 1>>(column + i);
      } else {
        for (Index r = 0; r < Rows; ++r) to[r] = i + r < from.rows() ? column[i + r] : 0;
      }
    }
  }
}

void add_tiles(Eigen::Ref<Matrix>& sum, const MatrixView& left, const MatrixView& right,
               const double factor, const bool is_lower, const TileProduct multiply) {
  std::vector<double> left_strips, right_strips;
  Eigen::Matrix<double, kTileRows, kTileColumns> tile;
  for (Index k = 0; k < left.cols(); k += kSlabDepth) {
    const Index depth = std::min(kSlabDepth, left.cols() - k);
    pack<kTileColumns>(right.middleCols(k, depth), right_strips);
    for (Index top = 0; top < sum.rows(); top += kSlabRows) {
      const Index bottom = std::min(top + kSlabRows, sum.rows());
      pack<kTileRows>(left.block(top, k, bottom - top, depth), left_strips);
      for (Index j = 0; j < sum.cols(); j += kTileColumns) {
        for (Index i = top; i < bottom; i += kTileRows) {
          if (is_lower && i + kTileRows <= j) continue;
          multiply(&left_strips[(i - top) * depth], &right_strips[j * depth], depth, tile.data());
          const Index rows = std::min<Index>(kTileRows, bottom - i);
          const Index columns = std::min<Index>(kTileColumns, sum.cols() - j);
          if (rows == kTileRows && columns == kTileColumns) {
            sum.block<kTileRows, kTileColumns>(i, j) += factor * tile;
          } else {
            sum.block(i, j, rows, columns) += factor * tile.topLeftCorner(rows, columns);
          }
        }
      }
    }
  }
}

TileProduct tiles_for(const MatrixView& left, const MatrixView& right) {
  return left.size() * right.rows() < kFewestTiled ? nullptr : chosen_loops().tile_product;
}

}  // namespace

void add_product(Eigen::Ref<Matrix> sum, const MatrixView& left, const MatrixView& right,
                 const double factor) {
  if (const TileProduct multiply = tiles_for(left, right)) {
    add_tiles(sum, left, right, factor, false, multiply);
  } else if (sum.size() > 0 && left.cols() > 0) {
    sum.noalias() += factor * left * right.transpose();
  }
}

void add_squares(Matrix& sum, const MatrixView& columns) {
  if (const TileProduct multiply = tiles_for(columns, columns)) {
    Eigen::Ref<Matrix> whole(sum);
    add_tiles(whole, columns, columns, 1, true, multiply);
  } else if (columns.size() > 0) {
    sum.selfadjointView<Eigen::Lower>().rankUpdate(columns);
  }
}

}  // namespace heritwin::sem
