#ifndef HERITWIN_SCAN_BLOCKS_H
#define HERITWIN_SCAN_BLOCKS_H

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/parallel.h"
#include "scan/sample.h"
#include "sem/likelihood.h"

namespace heritwin::scan {

using sem::kInfinity;
using sem::kNotANumber;
using sem::triangle_size;

// A rotation of a family's observed cells that makes its covariance block-diagonal. A twin pair
// becomes a sum and a difference, and under AE a pedigree becomes single values.
struct Rotation {
  std::vector<int> cells;
  std::vector<int> shapes;  // of the blocks, in order
  bool is_sum_and_difference = false;
  Matrix own_basis;
  const double* shared_basis = nullptr;

  Index size() const { return static_cast<Index>(cells.size()); }
  // Cells x rotated values, orthogonal.
  const double* basis() const { return shared_basis != nullptr ? shared_basis : own_basis.data(); }
};

// The kernels of one block, one per moment, side by side, column by column.
struct Shape {
  int size;
  std::vector<double> kernels;
};

// Works out each rotation once, and numbers the distinct shapes so that families can pool them.
class Rotations {
 public:
  // Known errors differ between members, so that with them `rotate` must be false.
  Rotations(const Sample& sample, const bool rotate, const Progress& progress)
      : sample_(sample), rotate_(rotate), progress_(progress) {}

  // `observed` has 0 or 1 for each cell. The reference is valid until trim().
  const Rotation& find(int pattern, std::string_view observed);
  // Forgets everything if it holds much, as it soon does where large pedigrees have gaps.
  void trim();
  const Shape& shape(const int number) const { return shapes_[number]; }
  std::size_t shape_count() const { return shapes_.size(); }
  bool rotates() const { return rotate_; }

 private:
  int number_shape(Shape shape);

  const Sample& sample_;
  const bool rotate_;
  const Progress& progress_;
  std::map<std::pair<int, std::string>, Rotation> known_;
  std::map<std::vector<double>, int> numbers_;
  std::vector<Shape> shapes_;
  Index held_ = 0;
};

}  // namespace heritwin::scan

#endif
