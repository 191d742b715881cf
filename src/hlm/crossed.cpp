#include "hlm/crossed.h"

#include <algorithm>
#include <numeric>

#include "core/random.h"
#include "mcmc/metric.h"

namespace heritwin::hlm {
namespace {

// The levels, as units that are related to no other.
Model unrelated(const int count, const Index effects) {
  Model model;
  model.families.first_row.resize(count);
  std::iota(model.families.first_row.begin(), model.families.first_row.end(), 0);
  model.families.pattern = model.sources.group = std::vector<int>(count, 0);
  model.families.kernels = {{Matrix::Ones(1, 1)}};
  model.sources.weights.setOnes(1, count);
  model.effects = effects;
  return model;
}

}  // namespace

CrossedBlock::CrossedBlock(const CrossedTerm& term)
    : term_(&term),
      effects_(static_cast<Index>(term.covariance.sds.size())),
      positions_(effects_),
      conditional_(unrelated(term.levels, effects_)),
      covariance_(1, Matrix(effects_, effects_)),
      by_covariance_(covariance_),
      pull_(Vector::Zero(size())),
      by_pull_(size()),
      log_density_(term.levels) {
  std::iota(positions_.begin(), positions_.end(), 0);
}

void CrossedBlock::reflect(const Index which, VectorSlot effects) const {
  const auto normal = term_->reflections.col(which);
  for (Index a = 0; a < effects_; ++a) {
    Eigen::Map<Vector, 0, Eigen::InnerStride<>> by_level(effects.data() + a, term_->levels,
                                                         Eigen::InnerStride<>(effects_));
    by_level -= 2 * normal.dot(by_level) * normal;
  }
}

void CrossedBlock::to_levels(const VectorSlot& effects) const {
  for (Index k = term_->reflections.cols() - 1; k >= 0; --k) reflect(k, effects);
}

void CrossedBlock::from_levels(const VectorSlot& effects) const {
  for (Index k = 0; k < term_->reflections.cols(); ++k) reflect(k, effects);
}

// Levels hardly inform each other, so many are probed at once, each with a random sign.
void CrossedBlock::set_stand_in(const Vector& values, Vector slope, const Curvature& curvature) {
  constexpr Index kShared = 16;
  const Index alone = term_->reflections.cols();
  Random random(0, 0);
  Matrix blocks(effects_, size());
  for (Index probe = 0; probe < std::min<Index>(alone + kShared, term_->levels); ++probe) {
    const Index stride = probe < alone ? term_->levels : kShared;
    for (Index a = 0; a < effects_; ++a) {
      Vector signs = Vector::Zero(size());
      for (Index level = probe; level < term_->levels; level += stride) {
        signs[level * effects_ + a] = random.uniform() < 0.5 ? -1 : 1;
      }
      Vector change = signs;
      to_levels(change);
      change = curvature(change);
      from_levels(change);
      for (Index level = probe; level < term_->levels; level += stride) {
        const Index own = level * effects_;
        blocks.col(own + a) = signs[own + a] * change.segment(own, effects_);
      }
    }
  }
  Vector rotated = values.segment(first(), size());
  from_levels(rotated);
  from_levels(slope);
  for (Index own = 0; own < size(); own += effects_) {
    auto block = blocks.middleCols(own, effects_);
    block = mcmc::symmetric_power((block + block.transpose()) / 2, 1, 0);
    pull_.segment(own, effects_) =
        slope.segment(own, effects_) + block.lazyProduct(rotated.segment(own, effects_));
  }
  conditional_.set_precision(blocks);
}

double CrossedBlock::constrain(const Vector& x, Vector& values) {
  fill_covariance(term_->covariance, values, positions_, covariance_[0]);
  conditional_.condition(covariance_, pull_);
  conditional_.place(x.segment(first(), size()), values.segment(first(), size()), log_density_);
  to_levels(values.segment(first(), size()));
  return log_density_.sum();
}

void CrossedBlock::reverse(const Vector& /*x*/, const Vector& values, Vector& by_value,
                           Vector& by_x) {
  by_effect_ = by_value.segment(first(), size());
  from_levels(by_effect_);
  by_covariance_[0].setZero();
  conditional_.reverse(by_effect_, by_covariance_, by_pull_, by_x.segment(first(), size()));
  reverse_covariance(term_->covariance, values, positions_, by_covariance_[0], by_value);
}

}  // namespace heritwin::hlm
