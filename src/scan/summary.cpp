#include "scan/summary.h"

#include <algorithm>
#include <cmath>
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

void Summary::prepare() {
  layout_.arrange();
  prepare_covariates(nullptr);
}

void Summary::prepare(const Summary& complete, const std::vector<int>& gaps) {
  layout_.arrange(complete.layout_, gaps);
  prepare_covariates(&complete);
}

// What whole families hold is copied from any `complete` summary.
void Summary::prepare_covariates(const Summary* const complete) {
  gathered_.resize(static_cast<Index>(sample_.rows.size()));
  weights_.resize(width());
  rotated_.resize(cells(), width());
  next_ = nullptr;
  place_weights();
  for (Index j = 0; j < sample_.x.cols(); ++j) {
    double* const column = rotated_.data() + j * cells();
    if (complete != nullptr) {
      layout_.copy_kept(complete->layout_, complete->rotated_.col(j).data(), column);
    }
    rotate(sample_.x.col(j).data(), layout_.cells(), 0, layout_.kept(), column);
  }
  count_zeros(complete);
  list_runs();
  list_sheets();
  if (cells() == 0) return;
  if (sample_.levels.size() > 0) absorb_levels();
  for (Index j = 0; j < sample_.x.cols(); ++j) add_products(j);
}

void Summary::place_weights() {
  mass_ = static_cast<double>(cells());
  if (family_weights_.size() == 0) return;
  masses_.resize(static_cast<Index>(slots().size()));
  for (Index slot = 0; slot < masses_.size(); ++slot)
    masses_[slot] = family_weights_[slots()[slot]];
  roots_.resize(cells());
  for (const auto& [rotation, families, first, slot] : layout_.batches()) {
    for (Index cell = 0; cell < rotation->size(); ++cell) {
      roots_.segment(first + cell * families, families) =
          masses_.segment(slot, families).cwiseSqrt();
    }
  }
  mass_ = roots_.squaredNorm();
}

// The intercept cancels in twins' differences, as do the age and most else that they share.
void Summary::count_zeros(const Summary* const complete) {
  first_zeros_.clear();
  zeros_.clear();
  for (std::size_t k = 0; k < layout_.batches().size(); ++k) {
    const Batch& batch = layout_.batches()[k];
    const bool is_kept = complete != nullptr && k < layout_.kept();
    first_zeros_.push_back(zeros_.size());
    for (Index cell = 0; cell < batch.rotation->size(); ++cell) {
      const auto values =
          rotated_.middleRows(batch.first_value + cell * batch.families, batch.families);
      Index zeros =
          is_kept ? complete->zeros_[complete->first_zeros_[layout_.source_of(k)] + cell] : 0;
      while (!is_kept && zeros < sample_.x.cols() && (values.col(zeros).array() == 0).all())
        ++zeros;
      zeros_.push_back(zeros);
    }
  }
}

bool Summary::is_sheet(const Batch& batch) const {
  return !layout_.rotations().rotates() && batch.rotation->size() <= kLargestSheet;
}

void Summary::list_sheets() {
  sheets_.clear();
  pairs_ = products_.cols();
  for (const Batch& batch : layout_.batches()) {
    if (!is_sheet(batch)) continue;
    const Shape& shape = layout_.rotations().shape(batch.rotation->shapes.front());
    sheets_.emplace_back(*sample_.loops, shape.kernels.data(), shape.size, batch.families,
                         Sheet::Place{batch.first_value, batch.first_slot, pairs_},
                         masses(batch.first_slot));
    pairs_ += triangle_size(shape.size) * batch.families;
  }
}

void Summary::list_runs() {
  const Rotations& rotations = layout_.rotations();
  std::vector<int> pool_of(rotations.shape_count(), -1);
  pools_.clear();
  runs_.clear();
  strips_.clear();
  Index pairs = 0;
  for (std::size_t k = 0; k < layout_.batches().size(); ++k) {
    const Batch& batch = layout_.batches()[k];
    if (is_sheet(batch)) continue;
    const double mass = masses_.size() > 0 ? masses_.segment(batch.first_slot, batch.families).sum()
                                           : static_cast<double>(batch.families);
    Index first = batch.first_value;
    const Index* zeros = &zeros_[first_zeros_[k]];
    for (const int shape : batch.rotation->shapes) {
      const int size = rotations.shape(shape).size;
      if (pool_of[shape] < 0 || !rotations.rotates()) {
        pool_of[shape] = static_cast<int>(pools_.size());
        pools_.push_back({shape, size, 0, pairs, first});
        pairs += triangle_size(size);
      }
      strips_.push_back({pool_of[shape], batch.families, first, batch.first_slot});
      Pool& pool = pools_[pool_of[shape]];
      pool.count += mass;
      Index pair = pool.first_pair;
      for (Index s = 0; s < size; ++s) {
        for (Index r = 0; r <= s; ++r) {
          runs_.push_back({first + r * batch.families, first + s * batch.families, batch.families,
                           pair++, std::min(zeros[r], zeros[s])});
        }
      }
      first += size * batch.families;
      zeros += size;
    }
  }
  products_.resize(triangle_size(width()), pairs);
}

void Summary::absorb_levels() {
  std::vector<Absorbed::Entry> entries;
  for (const auto& [rotation, families, first, slot] : layout_.batches()) {
    const Index size = rotation->size();
    for (Index entry = 0; entry < size * size; ++entry) {
      const double weight = rotation->basis()[entry];
      for (Index family = 0; weight != 0 && family < families; ++family) {
        const int cell = layout_.cells()[first + entry % size * families + family];
        const Index value = first + entry / size * families + family;
        const double root = roots_.size() > 0 ? roots_[value] : 1;
        for (Index factor = 0; factor < sample_.levels.cols(); ++factor) {
          entries.push_back({value, sample_.levels(cell, factor), root * weight});
        }
      }
    }
  }
  // In a sheet, each family has pairs of its own.
  std::vector<Run> runs = runs_;
  for (const Sheet& sheet : sheets_) {
    const Index first = sheet.place().first_value;
    const Index families = sheet.families();
    for (Index s = 0, pair = sheet.place().first_pair; s < sheet.size(); ++s) {
      for (Index value = 0; value < (s + 1) * families; ++value) {
        runs.push_back({first + value, first + s * families + value % families, 1, pair++});
      }
    }
  }
  absorbed_.prepare(std::move(entries), runs, sample_.levels.maxCoeff() + 1, cells(), width());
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
                     const std::size_t first_batch, double* const out) {
  for (std::size_t k = first_batch; k < layout_.batches().size(); ++k) {
    const Batch& batch = layout_.batches()[k];
    const Index first = batch.first_value;
    const Index last = first + batch.families * batch.rotation->size();
    if (!layout_.rotations().rotates()) {
      for (Index i = first; i < last; ++i) out[i] = values[index[i]] - centre;
    } else if (batch.rotation->is_sum_and_difference) {
      const double* const next = next_ != nullptr ? next_ : out;
      rotate_pairs(batch.families, values, &index[first], centre, next + first, out + first);
    } else {
      rotate_batch(batch, values, &index[first], centre, out + first);
    }
    if (roots_.size() > 0) {
      Eigen::Map<Eigen::ArrayXd>(out + first, last - first) *=
          roots_.segment(first, last - first).array();
    }
  }
}

// The products of one column with itself and with those before it.
void Summary::add_products(const Index column) {
  const Index first = triangle_size(column);
  if (products_.size() > 0) products_.middleRows(first, column + 1).setZero();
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
  const std::vector<int>& rows = layout_.rows();
  centre_ = y[rows.front()];
  factor_ = 1;
  rotate(y, rows, centre_, 0, rotated_.col(width() - 1).data());
  add_products(width() - 1);
  if (se == nullptr) return;
  errors_.resize(cells());
  for (Index i = 0; i < cells(); ++i) errors_[i] = se[rows[i]] * se[rows[i]];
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
  for (const Sheet& sheet : sheets_) {
    const Index first = sheet.place().first_value;
    sample_.loops->combine({&rotated_(first, 0), sheet.size() * sheet.families(), cells(), width()},
                           weights_.data(), &residuals[first]);
  }
  absorbed_.adjust_residuals(residuals);
}

}  // namespace heritwin::scan
