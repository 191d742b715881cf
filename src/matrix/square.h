#ifndef HERITWIN_MATRIX_SQUARE_H
#define HERITWIN_MATRIX_SQUARE_H

#include <vector>

#include "core/linear_algebra.h"
#include "core/parallel.h"

namespace heritwin::matrix {

// A view of some people's rows and columns of a square matrix, which is too large to copy lightly.
struct Square {
  const double* values;
  Index stride;
  // By person. A negative place stands for a row and a column of zeros.
  std::vector<int> places;

  Index size() const { return static_cast<Index>(places.size()); }
  double operator()(const Index row, const Index column) const {
    const int i = places[row];
    const int j = places[column];
    return i < 0 || j < 0 ? 0 : values[j * stride + i];
  }
};

// These two count a step per column.

// The rows that hold a value that is not finite, or that differs from its mirror image by more than
// this share of the largest on the diagonal.
std::vector<int> irregular_rows(const Square& matrix, double tolerance, Progress& progress);

// For each person, the first of those to whom entries other than zero join them.
std::vector<int> joined_sets(const Square& matrix, Progress& progress);

}  // namespace heritwin::matrix

#endif
