// The gradient and the curvatures of a Likelihood.

#include "scan/likelihood.h"
#include "scan/pool_block.h"

namespace heritwin::scan {

// With B_k = P K_k, R = P S and N = count - P H for the leverages H, the gradient is
// tr(B_k (N - R)), the expected curvature is tr(B_k B_l N), and the observed is 2 tr(B_k B_l R)
// minus that, which find_derivatives() subtracts. The products are made transposed, so that each
// trace is a sum over two matrices in the order of their storage.
template <int Size>
void Likelihood::add_derivatives(const Pool& pool, Point& point) {
  using Block = PoolBlock<Size>;
  using View = Eigen::Map<const Block>;
  const Index n = pool.size;
  const View inverse(precision(pool), n, n);
  const Block scaled = block_of<Size>(pool, squares_) * inverse;
  Block counts = pool.count * Block::Identity(n, n);
  if (criterion_.is_restricted) counts.noalias() -= block_of<Size>(pool, leverages_) * inverse;
  Block turned, by_squares, by_counts;
  if (parts_.size() < point.gradient.size() * n * n) parts_.resize(point.gradient.size() * n * n);
  const auto part = [&](const Index k) { return Eigen::Map<Block>(&parts_[k * n * n], n, n); };
  Components present = 0;
  for (Index k = 0; k < point.gradient.size(); ++k) {
    const View kernel(summary_->kernels(pool) + k * n * n, n, n);
    if ((kernel.array() == 0).all()) continue;
    present |= 1U << k;
    part(k).noalias() = inverse * kernel;
    turned = part(k).transpose();
    by_squares.noalias() = scaled * turned;
    if (criterion_.is_restricted) {
      by_counts.noalias() = counts * turned;
    } else {
      by_counts = pool.count * turned;
    }
    point.gradient[k] += by_counts.trace() - by_squares.trace();
    for (Index l = 0; l <= k; ++l) {
      if (!has(present, l)) continue;
      point.expected(l, k) += part(l).cwiseProduct(by_counts).sum();
      point.observed(l, k) += 2 * part(l).cwiseProduct(by_squares).sum();
    }
  }
}

// The same for single values, which are all that twin pairs have.
void Likelihood::add_single_derivatives(const Pool& pool, Point& point) {
  const double* const kernels = summary_->kernels(pool);
  const double inverse = weights_[pool.first_pair];
  const double scaled = inverse * squares_[pool.first_pair];
  const double count = spared_count(pool);
  for (Index k = 0; k < point.gradient.size(); ++k) {
    const double part = inverse * kernels[k];
    point.gradient[k] += part * (count - scaled);
    for (Index l = 0; l <= k; ++l) {
      const double both = part * inverse * kernels[l];
      point.expected(l, k) += count * both;
      point.observed(l, k) += 2 * scaled * both;
    }
  }
}

const Vector& Likelihood::sheet_expectations() const {
  return criterion_.is_restricted || criterion_.is_weighted ? expectations_ : weights_;
}

void Likelihood::add_sheet_derivatives(Point& point) {
  const Index width = summary_->width();
  summary_->find_residuals(&normal_[width * (width - 1)], residuals_);
  has_residuals_ = true;
  const Vector& expectations = sheet_expectations();
  if (&expectations == &expectations_) expectations_.resize(weights_.size());
  for (const Sheet& sheet : summary_->sheets()) {
    if (&expectations == &expectations_) {
      sheet.set_expectations(weights_, criterion_.is_restricted ? &leverages_ : nullptr,
                             expectations_);
    }
    sheet.weigh(weights_, residuals_.data(), weighted_);
    sheet.set_squares(weighted_, squares_);
    sheet.add_derivatives(weights_, expectations, squares_, point);
  }
}

// Follows solve_regression(), and under REML find_leverages().
void Likelihood::find_derivatives(Point& point) {
  const Index width = summary_->width();
  const double* const coefficients = &normal_[width * (width - 1)];
  for (Index j = 0, at = 0; j < width; ++j) {
    for (Index i = 0; i <= j; ++i) {
      packed_[at++] = (i == j ? 1 : 2) * coefficients[i] * coefficients[j];
    }
  }
  const Matrix& products = summary_->products();
  squares_.head(products.cols()).noalias() = products.transpose().lazyProduct(packed_);
  if (products.cols() > 0) summary_->absorbed().adjust_squares(coefficients, squares_);
  if (!summary_->sheets().empty()) add_sheet_derivatives(point);
  for (const Pool& pool : summary_->pools()) {
    // These are the sizes that one trait or two give to twins with a sibling.
    switch (pool.size) {
      case 1:
        add_single_derivatives(pool, point);
        break;
      case 2:
        add_derivatives<2>(pool, point);
        break;
      case 3:
        add_derivatives<3>(pool, point);
        break;
      case 4:
        add_derivatives<4>(pool, point);
        break;
      case 6:
        add_derivatives<6>(pool, point);
        break;
      default:
        add_derivatives<Eigen::Dynamic>(pool, point);
    }
  }
  for (Index k = 0; k < point.gradient.size(); ++k) {
    for (Index l = 0; l <= k; ++l) {
      point.observed(k, l) = point.observed(l, k) -= point.expected(l, k);
      point.expected(k, l) = point.expected(l, k);
    }
  }
}

}  // namespace heritwin::scan
