#include "matrix/square.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heritwin::matrix {
namespace {

// Blocks this wide, and their mirror images, stay in the cache.
constexpr Index kBlock = 32;

}  // namespace

std::vector<int> irregular_rows(const Square& matrix, const double tolerance, Progress& progress) {
  const Index size = matrix.size();
  double largest = 0;
  for (Index i = 0; i < size; ++i) {
    if (std::isfinite(matrix(i, i))) largest = std::max(largest, std::abs(matrix(i, i)));
  }
  std::vector<char> is_irregular(size);
  for (Index left = 0; left < size; left += kBlock) {
    const Index right = std::min(left + kBlock, size);
    for (Index top = left; top < size; top += kBlock) {
      for (Index j = left; j < right; ++j) {
        for (Index i = top; i < std::min(top + kBlock, size); ++i) {
          if (std::abs(matrix(i, j) - matrix(j, i)) <= tolerance * largest) continue;
          is_irregular[i] = is_irregular[j] = 1;
        }
      }
    }
    progress.advance(right - left);
  }
  std::vector<int> rows;
  for (int i = 0; i < size; ++i) {
    if (is_irregular[i] != 0) rows.push_back(i);
  }
  return rows;
}

// A search from each person who has no set yet. A genomic matrix leaves nobody after one column.
std::vector<int> joined_sets(const Square& matrix, Progress& progress) {
  std::vector<int> set(matrix.size());
  std::vector<int> unplaced(matrix.size());
  std::iota(unplaced.rbegin(), unplaced.rend(), 0);
  std::vector<int> pending;
  while (!unplaced.empty()) {
    const int first = unplaced.back();
    unplaced.pop_back();
    for (pending.push_back(first); !pending.empty(); progress.advance()) {
      const int person = pending.back();
      pending.pop_back();
      set[person] = first;
      auto kept = unplaced.begin();
      for (const int other : unplaced) {
        if (matrix(other, person) == 0) {
          *kept++ = other;
        } else {
          pending.push_back(other);
        }
      }
      unplaced.erase(kept, unplaced.end());
    }
  }
  return set;
}

}  // namespace heritwin::matrix
