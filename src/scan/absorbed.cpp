#include "scan/absorbed.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "scan/log_product.h"

namespace heritwin::scan {
namespace {

// Indicators cancel in a difference within one level, up to rounding.
constexpr double kNoWeight = 1e-12;
// On the square of the residual of the normal equations.
constexpr double kTolerance = 1e-22;
// A covariate with less than this share of its sum of squares within levels is aliased.
constexpr double kAliased = 1e-10;
// With this share added to the diagonal, an aliased level keeps less than that share of it.
constexpr double kRidge = 1e-12;
constexpr double kAliasedLevel = 1e-6;

// Sorts the items by `key`, and adds up the weights of those that have the same.
template <typename Item, typename Key>
void merge(std::vector<Item>& items, const Key key) {
  std::sort(items.begin(), items.end(),
            [&](const Item& a, const Item& b) { return key(a) < key(b); });
  std::vector<Item> merged;
  for (const Item& item : items) {
    if (!merged.empty() && key(merged.back()) == key(item)) {
      merged.back().weight += item.weight;
    } else {
      merged.push_back(item);
    }
  }
  const auto is_nothing = [](const Item& item) { return std::abs(item.weight) < kNoWeight; };
  merged.erase(std::remove_if(merged.begin(), merged.end(), is_nothing), merged.end());
  items = std::move(merged);
}

}  // namespace

void Absorbed::prepare(std::vector<Entry> entries, const std::vector<Run>& runs, const int levels,
                       const Index values, const Index width) {
  entries_ = std::move(entries);
  merge(entries_, [](const Entry& entry) { return std::pair(entry.value, entry.level); });
  std::vector<Index> starts(values + 1);
  for (const Entry& entry : entries_) ++starts[entry.value + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  links_.clear();
  terms_.clear();
  overlaps_.clear();
  std::vector<Index> last_link(levels, -1);
  const auto connect = [&](const Index own, const Index other, const Index pair) {
    for (Index i = starts[own]; i < starts[own + 1]; ++i) {
      const auto [value, level, weight] = entries_[i];
      if (last_link[level] < 0 || links_[last_link[level]].pair != pair) {
        last_link[level] = static_cast<Index>(links_.size());
        links_.push_back({pair, level});
      }
      terms_.push_back({last_link[level], other, weight});
      for (Index j = starts[other]; j < starts[other + 1]; ++j) {
        if (level > entries_[j].level) continue;
        overlaps_.push_back({pair, level, entries_[j].level, weight * entries_[j].weight});
      }
    }
  };
  for (const auto& [left, right, length, pair, zeros] : runs) {
    for (Index i = 0; i < length; ++i) {
      connect(left + i, right + i, pair);
      if (left != right) connect(right + i, left + i, pair);
    }
  }
  merge_overlaps();
  factor_.reset();
  products_.resize(static_cast<Index>(links_.size()), width);
  crossed_.resize(levels, width);
  solved_.resize(levels, width);
}

void Absorbed::merge_overlaps() {
  merge(overlaps_, [](const Overlap& x) { return std::tuple(x.pair, x.row, x.column); });
  is_diagonal_ = std::all_of(overlaps_.begin(), overlaps_.end(),
                             [](const Overlap& x) { return x.row == x.column; });
}

void Absorbed::set_column(const Index column, const double* const rotated) {
  products_.col(column).setZero();
  for (const auto& [link, value, weight] : terms_)
    products_(link, column) += weight * rotated[value];
}

// Conjugate gradients, scaled by the diagonal. Only families that span levels, a second factor or
// a second trait need them. They also solve the singular equations of two factors.
void Absorbed::solve(const Vector& weights, const Index column) {
  auto solution = solved_.col(column);
  residual_ = crossed_.col(column);
  direction_ = inverse_diagonal_.cwiseProduct(residual_);
  solution.setZero();
  double size = residual_.dot(direction_);
  const double enough = kTolerance * size;
  for (Index iteration = 0; size > enough && iteration < 3 * solution.size(); ++iteration) {
    image_.setZero(solution.size());
    for (const Overlap& x : overlaps_) {
      const double weight = weights[x.pair] * x.weight;
      image_[x.row] += weight * direction_[x.column];
      if (x.row != x.column) image_[x.column] += weight * direction_[x.row];
    }
    const double length = size / direction_.dot(image_);
    if (!(length > 0) || std::isinf(length)) return;
    solution += length * direction_;
    residual_ -= length * image_;
    const double before = std::exchange(size, residual_.cwiseAbs2().dot(inverse_diagonal_));
    direction_ = inverse_diagonal_.cwiseProduct(residual_) + size / before * direction_;
  }
}

void Absorbed::eliminate(const Vector& weights, double* const normal) {
  const Index width = products_.cols();
  inverse_diagonal_.setZero(crossed_.rows());
  for (const Overlap& x : overlaps_) {
    if (x.row == x.column) inverse_diagonal_[x.row] += weights[x.pair] * x.weight;
  }
  inverse_diagonal_ = inverse_diagonal_.unaryExpr([](const double x) { return x > 0 ? 1 / x : 0; });
  crossed_.setZero();
  for (Index j = 0; j < width; ++j) {
    for (Index link = 0; link < products_.rows(); ++link) {
      crossed_(links_[link].level, j) += weights[links_[link].pair] * products_(link, j);
    }
    if (is_diagonal_) {
      solved_.col(j) = inverse_diagonal_.cwiseProduct(crossed_.col(j));
    } else {
      solve(weights, j);
    }
  }
  Eigen::Map<Matrix> equations(normal, width, width);
  for (Index j = 0; j < width; ++j) {
    const double before = equations(j, j);
    for (Index i = 0; i <= j; ++i) {
      equations(j, i) = equations(i, j) -= crossed_.col(i).dot(solved_.col(j));
    }
    if (j + 1 < width && equations(j, j) < kAliased * before) equations(j, j) = 0;
  }
}

void Absorbed::find_effects(const double* const coefficients) {
  effects_.setZero(solved_.rows());
  for (Index j = 0; j < solved_.cols(); ++j) effects_ -= coefficients[j] * solved_.col(j);
}

void Absorbed::adjust_residuals(Vector& residuals) const {
  for (const auto& [value, level, weight] : entries_) residuals[value] -= weight * effects_[level];
}

void Absorbed::adjust_squares(const double* const coefficients, Vector& squares) const {
  for (Index link = 0; link < products_.rows(); ++link) {
    double product = 0;
    for (Index j = 0; j < products_.cols(); ++j) product += coefficients[j] * products_(link, j);
    squares[links_[link].pair] += 2 * product * effects_[links_[link].level];
  }
  for (const auto& [pair, row, column, weight] : overlaps_) {
    squares[pair] += (row == column ? 1 : 2) * weight * effects_[row] * effects_[column];
  }
}

Vector Absorbed::entries_of(const Vector& weights) const {
  Vector entries(overlaps_.size() + aliased_.size());
  for (std::size_t i = 0; i < overlaps_.size(); ++i) {
    entries[static_cast<Index>(i)] = weights[overlaps_[i].pair] * overlaps_[i].weight;
  }
  entries.tail(aliased_.size()) = aliased_;
  return entries;
}

// Adding 1 to their diagonal gives the determinant of the other levels, and a generalised inverse.
void Absorbed::find_aliased_levels(const Vector& weights) {
  const Index levels = crossed_.rows();
  std::vector<sem::SparseFactor::Place> places;
  places.reserve(overlaps_.size() + levels);
  for (const Overlap& x : overlaps_) places.push_back({x.row, x.column});
  for (int level = 0; level < levels; ++level) places.push_back({level, level});
  sem::SparseFactor& factor = factor_.emplace(levels, places);
  aliased_ = inverse_diagonal_.unaryExpr([](const double x) { return x > 0 ? kRidge / x : 1; });
  factor.factorise(entries_of(weights));
  aliased_ = (factor.pivots().array() * inverse_diagonal_.array() < kAliasedLevel).cast<double>();
  rank_ = levels - static_cast<Index>(aliased_.sum());
}

double Absorbed::invert(const Vector& weights) {
  LogProduct determinant;
  if (is_diagonal_) {
    rank_ = (inverse_diagonal_.array() > 0).count();
    for (Index level = 0; level < inverse_diagonal_.size(); ++level) {
      if (inverse_diagonal_[level] > 0) determinant.multiply(inverse_diagonal_[level]);
    }
    return -determinant.logarithm();
  }
  if (!factor_) find_aliased_levels(weights);
  if (!factor_ || !factor_->factorise(entries_of(weights))) return std::nan("");
  const Vector pivots = factor_->pivots();
  for (Index level = 0; level < pivots.size(); ++level) determinant.multiply(pivots[level]);
  Progress unwatched;
  inverse_ = factor_->invert(unwatched);
  return determinant.logarithm();
}

// As adjust_squares(), with the covariance of the coefficients and effects for their products.
void Absorbed::add_leverages(const Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>& covariance,
                             Vector& leverages) {
  const Index covariates = covariance.cols();
  shifted_.setZero(solved_.rows(), covariates);
  for (Index j = 0; j < covariates; ++j) {
    for (Index i = 0; i < covariates; ++i) shifted_.col(j) += covariance(i, j) * solved_.col(i);
  }
  for (Index link = 0; link < products_.rows(); ++link) {
    double product = 0;
    for (Index j = 0; j < covariates; ++j)
      product += products_(link, j) * shifted_(links_[link].level, j);
    leverages[links_[link].pair] -= 2 * product;
  }
  for (std::size_t i = 0; i < overlaps_.size(); ++i) {
    const auto& [pair, row, column, weight] = overlaps_[i];
    double product = is_diagonal_ ? inverse_diagonal_[row] : inverse_[static_cast<Index>(i)];
    for (Index j = 0; j < covariates; ++j) product += shifted_(row, j) * solved_(column, j);
    leverages[pair] += (row == column ? 1 : 2) * weight * product;
  }
}

}  // namespace heritwin::scan
