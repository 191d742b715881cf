#include "hlm/conditional.h"

#include <algorithm>

namespace heritwin::hlm {

Conditional::Conditional(const Model& model)
    : kernels_(&chosen_kernels()),
      effects_(static_cast<int>(model.effects)),
      terms_(static_cast<int>(model.sources.terms())) {
  const Families& families = model.families;
  const std::vector<Kinship> kinships = kinships_of(model);
  std::vector<int> group_of(families.kernels.size(), -1);
  for (std::size_t f = 0; f < families.size(); ++f) {
    int& index = group_of[families.pattern[f]];
    if (index < 0) {
      index = static_cast<int>(groups_.size());
      groups_.push_back(
          {kinships[families.pattern[f]], static_cast<int>(effects_ * families.members(f))});
    }
    groups_[index].family.push_back(static_cast<int>(f));
    groups_[index].offset.push_back(effects_ * families.first_row[f]);
  }
  Index widest = 0;
  for (Group& group : groups_) {
    const Index batches = slots_for(static_cast<Index>(group.family.size()));
    group.offset.resize(batches * kLanes, -1);
    group.precision = zero_slots(batches * group.size * effects_);
    group.state = zero_slots(batches * (group.size * (2 * group.size + 4) + 1));
    if (terms_ > 1) add_weights(model.sources.weights, group);
    widest = std::max(widest, group.kinship.size());
  }
  scratch_ = zero_slots(widest * (widest * 2 + 4));
}

void Conditional::add_weights(const Matrix& weights, Group& group) const {
  const Index batches = slots_for(static_cast<Index>(group.family.size()));
  const Index entries = Index{group.size} / effects_ * terms_;
  group.weights = zero_slots(batches * entries);
  group.factors = group.factor_gradients = zero_slots(batches * group.size * group.size);
  for (Index f = 0; f < static_cast<Index>(group.family.size()); ++f) {
    const double* const values = &weights(0, group.offset[f] / effects_);
    double* const lane = &group.weights[f / kLanes * entries * kLanes + f % kLanes];
    for (Index j = 0; j < entries; ++j) lane[j * kLanes] = values[j];
  }
}

PersonalBatches Conditional::personal_view(Group& group) {
  return {static_cast<int>(group.offset.size()) / kLanes,
          group.size,
          effects_,
          terms_,
          group.weights.data(),
          group.factors.data(),
          group.factor_gradients.data(),
          scratch_.data()};
}

ConditionalBatches Conditional::view(Group& group) {
  return {static_cast<int>(group.offset.size()) / kLanes,
          group.size,
          effects_,
          terms_ > 1,
          terms_ > 1 ? group.factors.data() : group.factor.data(),
          group.offset.data(),
          group.family.data(),
          group.precision.data(),
          group.state.data(),
          scratch_.data()};
}

void Conditional::set_precision(const Matrix& blocks) {
  for (Group& group : groups_) {
    const std::size_t entries = static_cast<std::size_t>(group.size) * effects_;
    for (std::size_t f = 0; f < group.family.size(); ++f) {
      const double* const values = &blocks(0, group.offset[f]);
      double* const lane = &group.precision[f / kLanes * entries * kLanes + f % kLanes];
      for (std::size_t j = 0; j < entries; ++j) lane[j * kLanes] = values[j];
    }
  }
}

void Conditional::condition(const std::vector<Matrix>& components, const Vector& pull) {
  for (Group& group : groups_) {
    group.kinship.covariance(components, group.factor);
    if (terms_ > 1) {
      kernels_->personal_factors(personal_view(group), group.factor.data());
    } else {
      semidefinite_cholesky(group.factor);
    }
    kernels_->condition(view(group), pull.data());
  }
}

void Conditional::place(const VectorView& z, VectorSlot effects, Vector& log_density) {
  for (Group& group : groups_) {
    kernels_->place(view(group), z.data(), effects.data(), log_density.data());
  }
}

void Conditional::reverse(const VectorView& effect_gradient,
                          std::vector<Matrix>& component_gradients, Vector& pull_gradient,
                          VectorSlot z_gradient) {
  for (Group& group : groups_) {
    factor_gradient_.resizeLike(group.factor);
    kernels_->reverse(view(group), effect_gradient.data(), z_gradient.data(), pull_gradient.data(),
                      terms_ > 1 ? group.factor_gradients.data() : factor_gradient_.data());
    if (terms_ > 1) {
      kernels_->reverse_personal_factors(personal_view(group), factor_gradient_.data());
    } else {
      reverse_cholesky(group.factor, factor_gradient_);
    }
    group.kinship.add_gradients(factor_gradient_, component_gradients);
  }
}

}  // namespace heritwin::hlm
