#include "scan/summary.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "core/vectors.h"

namespace heritwin::scan {
namespace {

// Twin pairs are most of the work, and need no multiplication by a matrix.
void rotate_pairs(const Index families, const double* const values, const int* const index,
                  const double centre, const double* const next, double* const out) {
  const double unit = 1 / std::sqrt(2.0);
  using Two = double __attribute__((vector_size(16)));
  const int* const other = index + families;
  Index family = 0;
  for (; family + 2 <= families; family += 2) {
    __builtin_prefetch(next + 2 * family, 0, 2);
    const Two first{values[index[family]], values[index[family + 1]]};
    const Two second{values[other[family]], values[other[family + 1]]};
    store(out + family, unit * ((first - centre) + (second - centre)));
    store(out + families + family, unit * (first - second));
  }
  if (family < families) {
    const double first = values[index[family]];
    const double second = values[other[family]];
    out[family] = unit * ((first - centre) + (second - centre));
    out[families + family] = unit * (first - second);
  }
}

}  // namespace

void Summary::prepare(const std::string& observed) {
  rotations_.trim();
  sort_into_batches(observed);
  list_runs();
  if (sample_.levels.size() > 0) absorb_levels();
  gathered_.resize(cells());
  weights_.resize(width());
  rotated_.resize(cells(), width());
  for (Index j = 0; j < sample_.x.cols(); ++j) {
    rotate(sample_.x.col(j).data(), cells_, 0, rotated_.col(j).data());
    // The intercept cancels in twins' differences, as do the age and most else that they share.
    for (Run& run : runs_) {
      const auto is_zero = [&](const Index first) {
        return (rotated_.col(j).segment(first, run.length).array() == 0).all();
      };
      if (run.zeros == j && is_zero(run.left) && is_zero(run.right)) ++run.zeros;
    }
    add_products(j);
  }
}

void Summary::sort_into_batches(const std::string& observed) {
  const Families& families = *sample_.families;
  const std::vector<int>& patterns = families.pattern;
  // Each pattern has few sets of gaps, so a short list beats a map.
  std::vector<std::vector<std::pair<std::string_view, int>>> known(families.kernels.size());
  std::vector<std::pair<int, int>> places(patterns.size(), {-1, 0});
  batches_.clear();
  for (std::size_t family = 0; family < patterns.size(); ++family) {
    const std::string_view own(&observed[families.first_row[family] * sample_.traits],
                               families.members(family) * sample_.traits);
    int batch = -1;
    for (const auto& [cells, number] : known[patterns[family]]) {
      if (cells != own) continue;
      batch = number;
      break;
    }
    if (batch < 0) {
      if (own.find('\1') == std::string_view::npos) continue;
      batch = static_cast<int>(batches_.size());
      batches_.push_back({&rotations_.find(patterns[family], own), 0, 0, 0});
      if (rotations_.rotates()) known[patterns[family]].emplace_back(own, batch);
    }
    places[family] = {batch, static_cast<int>(batches_[batch].families++)};
  }
  Index values = 0;
  Index slots = 0;
  for (Batch& batch : batches_) {
    batch.first_value = values;
    batch.first_slot = std::exchange(slots, slots + batch.families);
    values += batch.families * batch.rotation->size();
  }
  cells_.resize(values);
  rows_.resize(values);
  slots_.resize(slots);
  for (std::size_t family = 0; family < patterns.size(); ++family) {
    if (places[family].first < 0) continue;
    const Batch& batch = batches_[places[family].first];
    slots_[batch.first_slot + places[family].second] = static_cast<int>(family);
    Index at = batch.first_value + places[family].second;
    for (const int cell : batch.rotation->cells) {
      cells_[at] = families.first_row[family] * sample_.traits + cell;
      rows_[at] = sample_.rows[cells_[at]];
      at += batch.families;
    }
  }
}

void Summary::list_runs() {
  std::vector<int> pool_of(rotations_.shape_count(), -1);
  pools_.clear();
  runs_.clear();
  strips_.clear();
  Index pairs = 0;
  for (const Batch& batch : batches_) {
    Index first = batch.first_value;
    for (const int shape : batch.rotation->shapes) {
      const int size = rotations_.shape(shape).size;
      if (pool_of[shape] < 0 || !rotations_.rotates()) {
        pool_of[shape] = static_cast<int>(pools_.size());
        pools_.push_back({shape, size, 0, pairs, first});
        pairs += triangle_size(size);
      }
      strips_.push_back({pool_of[shape], batch.families, first, batch.first_slot});
      Pool& pool = pools_[pool_of[shape]];
      pool.count += static_cast<double>(batch.families);
      Index pair = pool.first_pair;
      for (Index s = 0; s < size; ++s) {
        for (Index r = 0; r <= s; ++r) {
          runs_.push_back(
              {first + r * batch.families, first + s * batch.families, batch.families, pair++});
        }
      }
      first += size * batch.families;
    }
  }
  products_.resize(triangle_size(width()), pairs);
}

void Summary::absorb_levels() {
  std::vector<Absorbed::Entry> entries;
  for (const auto& [rotation, families, first, slot] : batches_) {
    const Index size = rotation->size();
    for (Index entry = 0; entry < size * size; ++entry) {
      const double weight = rotation->basis()[entry];
      for (Index family = 0; weight != 0 && family < families; ++family) {
        const int cell = cells_[first + entry % size * families + family];
        const Index value = first + entry / size * families + family;
        for (Index factor = 0; factor < sample_.levels.cols(); ++factor) {
          entries.push_back({value, sample_.levels(cell, factor), weight});
        }
      }
    }
  }
  absorbed_.prepare(std::move(entries), runs_, sample_.levels.maxCoeff() + 1, cells(), width());
}

// The long loop runs over the families or, in a pedigree, over its cells.
void Summary::rotate_batch(const Batch& batch, const double* const values, const int* const index,
                           const double centre, double* const out) {
  const Index size = batch.rotation->size();
  const Index families = batch.families;
  const double* const basis = batch.rotation->basis();
  double* const own = gathered_.data();
  if (families > 1) {
    for (Index i = 0; i < size * families; ++i) own[i] = values[index[i]] - centre;
    for (Index r = 0; r < size; ++r) {
      sample_.loops->combine({own, families, families, size}, basis + r * size, out + r * families);
    }
    return;
  }
  for (Index i = 0; i < size; ++i) {
    own[i] = values[index[i]] - centre;
    out[i] = 0;
  }
  sample_.loops->add_dots({basis, size, size, size}, own, out);
}

void Summary::rotate(const double* const values, const std::vector<int>& index, const double centre,
                     double* const out) {
  if (!rotations_.rotates()) {
    for (Index i = 0; i < cells(); ++i) out[i] = values[index[i]] - centre;
    return;
  }
  for (const Batch& batch : batches_) {
    const Index first = batch.first_value;
    if (batch.rotation->is_sum_and_difference) {
      const double* const next = next_ != nullptr ? next_ : out;
      rotate_pairs(batch.families, values, &index[first], centre, next + first, out + first);
    } else {
      rotate_batch(batch, values, &index[first], centre, out + first);
    }
  }
}

// The products of one column with itself and with those before it.
void Summary::add_products(const Index column) {
  const Index first = triangle_size(column);
  products_.middleRows(first, column + 1).setZero();
  const double* const own = rotated_.col(column).data();
  for (const auto& [left, right, length, pair, zeros] : runs_) {
    if (zeros > column) continue;
    const double* const others = rotated_.col(zeros).data();
    const Index count = column + 1 - zeros;
    double* const sums = &products_(first + zeros, pair);
    sample_.loops->add_dots({others + left, length, cells(), count}, own + right, sums);
    if (left == right) continue;
    sample_.loops->add_dots({others + right, length, cells(), count}, own + left, sums);
  }
  if (!absorbed_.is_empty()) absorbed_.set_column(column, own);
}

void Summary::summarise(const double* const y, const double* const se, const double* const next) {
  next_ = next;
  // Any one value is near enough to the mean to keep a large mean from costing precision.
  centre_ = y[rows_.front()];
  factor_ = 1;
  rotate(y, rows_, centre_, rotated_.col(width() - 1).data());
  add_products(width() - 1);
  if (se == nullptr) return;
  errors_.resize(cells());
  for (Index i = 0; i < cells(); ++i) errors_[i] = se[rows_[i]] * se[rows_[i]];
}

void Summary::divide_trait(const double scale) {
  const double factor = 1 / scale;
  for (Index pair = 0; pair < products_.cols(); ++pair) {
    for (Index j = 1; j <= width(); ++j) products_(products_.rows() - j, pair) *= factor;
    products_(products_.rows() - 1, pair) *= factor;
  }
  if (!absorbed_.is_empty()) absorbed_.scale_column(width() - 1, factor);
  errors_ *= factor * factor;
  factor_ *= factor;
}

void Summary::find_residuals(const double* const coefficients, Vector& residuals) {
  weights_ = -Eigen::Map<const Vector>(coefficients, width());
  weights_[width() - 1] = factor_;
  residuals.resize(cells());
  for (const auto& [left, right, length, pair, zeros] : runs_) {
    if (left != right) continue;
    sample_.loops->combine({&rotated_(left, zeros), length, cells(), width() - zeros},
                           &weights_[zeros], &residuals[left]);
  }
  absorbed_.adjust_residuals(residuals);
}

}  // namespace heritwin::scan
