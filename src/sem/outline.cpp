#include "sem/outline.h"

#include <utility>

namespace heritwin::sem {
namespace {

// Calls visit(left, right) for every two loads whose cells lie on or below the diagonal.
template <typename Visit>
void for_each_two_loads(const Block& block, const Visit& visit) {
  auto first = block.loads.begin();
  for (const Load right : block.loads) {
    while (first->cell < right.cell) ++first;
    for (auto left = first; left != block.loads.end(); ++left) visit(*left, right);
  }
}

}  // namespace

void BlockCovariances::fill(const Block& block, Matrix& covariance) {
  if (!block.has_outline) return sample_.fill_covariance(block, moments_, covariance);
  if (std::exchange(pattern_, block.pattern) != block.pattern) {
    sample_.fill_covariance(sample_.outlines[pattern_], moments_, outline_);
  }
  covariance.setZero(block.size(), block.size());
  for_each_two_loads(block, [&](const Load& left, const Load& right) {
    covariance(left.cell, right.cell) +=
        left.weight * right.weight * outline_(left.place, right.place);
  });
  sample_.finish_covariance(block, covariance);
}

void BlockSlopes::add(const Block& block, const Matrix& slopes) {
  if (!block.has_outline) return sample_.add_moment_slopes(block, slopes, gradient_);
  if (pattern_ != block.pattern) {
    finish();
    pattern_ = block.pattern;
    outline_.setZero(sample_.outlines[pattern_].size(), sample_.outlines[pattern_].size());
  }
  // Half of what finish() needs, since that adds the transpose.
  for_each_two_loads(block, [&](const Load& left, const Load& right) {
    const double share = left.cell == right.cell ? 0.5 : 1;
    outline_(left.place, right.place) +=
        share * left.weight * right.weight * slopes(left.cell, right.cell);
  });
}

void BlockSlopes::finish() {
  if (pattern_ < 0) return;
  sample_.add_moment_slopes(sample_.outlines[pattern_], outline_ + outline_.transpose(), gradient_);
  pattern_ = -1;
}

}  // namespace heritwin::sem
