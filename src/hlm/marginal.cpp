#include "hlm/marginal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "hlm/batches.h"
#include "hlm/kinship.h"
#include "hlm/moments.h"

namespace heritwin::hlm {
namespace {

// All that the likelihood takes from the response, in one vector so that it can be interpolated in
// the shift: the observations in slot order, the log Jacobian, and the pooled statistics.
Vector flatten(const VectorView& slots, const double log_jacobian, const Matrix& within) {
  Vector all(slots.size() + 1 + within.size());
  all << slots, log_jacobian, Eigen::Map<const Vector>(within.data(), within.size());
  return all;
}

ShiftTable::Statistics shifted_statistics(const Response& response,
                                          const std::shared_ptr<const Reduction>& reduction,
                                          const std::vector<int>& source) {
  return [&response, reduction, source](const double logit) {
    const Matrix moments = normal_moments(response, logit);
    const Reduction::Reduced reduced = reduction->reduce(moments);
    Vector slots(source.size());
    for (Index i = 0; i < slots.size(); ++i) {
      slots[i] = source[i] < 0 ? 0 : reduced.observed[source[i]];
    }
    return flatten(slots, moments.col(kLogJacobian).sum(), reduced.within);
  };
}

// The design of log sigma, with a row per level.
Sparse sigma_levels(const Response& response, const Index levels) {
  const Sparse& design = response.predictors[1].fixed;
  std::vector<bool> seen(levels);
  Entries entries;
  for (Index c = 0; c < response.cells(); ++c) {
    const int level = response.level[c];
    for (Sparse::InnerIterator entry(design, c); entry && !seen[level]; ++entry) {
      entries.emplace_back(level, entry.index(), entry.value());
    }
    seen[level] = true;
  }
  return sparse_matrix(levels + 1, design.cols(), entries);
}

class MarginalLikelihood : public Likelihood {
 public:
  MarginalLikelihood(const Model& model, const std::shared_ptr<const Reduction>& reduction,
                     const Reduction::Reduced& fixed)
      : shift_(model.responses.front().shift),
        reduction_(reduction),
        batches_(model, *reduction, fixed.observed),
        observations_(static_cast<Index>(batches_.y.size())),
        sigma_(sigma_levels(model.responses.front(), reduction->pooled_count.size())),
        kinships_(kinships_of(model)),
        from_conditions_(reduction->to_conditions.transpose()),
        by_component_(model.families.components(),
                      Matrix(model.sources.rows(), model.sources.rows())) {
    if (shift_ < 0) {
      response_ = to_lanes(flatten(flat(batches_.y), 0, fixed.within));
    } else {
      table_ = std::make_shared<ShiftTable>(
          shifted_statistics(model.responses.front(), reduction, batches_.source));
    }
    residual_ = noise_ = moved_ = precision_ = batches_.y;
    Index widest = 0;
    for (const Batches::Group& group : batches_.groups) {
      widest = std::max(
          {widest, static_cast<Index>(group.first.size()), kinships_[group.pattern].size()});
    }
    scratch_ = zero_slots(widest * (2 * widest + 6));
  }

  std::unique_ptr<Likelihood> clone() const override {
    return std::make_unique<MarginalLikelihood>(*this);
  }

  double evaluate(const Parameters& at, const VectorView& /*latent*/, Parameters& gradient,
                  VectorSlot /*latent_gradient*/) override {
    if (table_) {
      if (!ShiftTable::covers(at.linked[shift_])) return -std::numeric_limits<double>::infinity();
      table_->evaluate(at.linked[shift_], response_, response_slope_);
    }
    log_sigma_.noalias() = sigma_ * at.linked;
    variance_ = (2 * log_sigma_).array().exp();
    by_variance_.setZero(variance_.size());
    const bool varies = !batches_.varying_x.empty();

    batches_.level.times(variance_, noise_);
    batches_.steady_x.times(at.linked, residual_);
    flat(residual_) = flat(response_).head(observations_) - flat(residual_);
    if (varies) {
      batches_.varying_x.times(at.linked, moved_);
      flat(residual_) -= flat(moved_);
    }
    double log_density = response_[observations_] + add_families(at, gradient);
    log_density += add_pooled(at, gradient);
    if (table_) {
      gradient.linked[shift_] +=
          response_slope_[observations_] -
          (flat(residual_) * flat(response_slope_).head(observations_)).sum();
    }
    batches_.steady_x.add_transposed(residual_, gradient.linked);
    if (varies) log_density += add_reached(gradient);
    batches_.level.add_transposed(noise_, by_variance_);
    by_variance_.array() *= variance_.array();
    gradient.linked.noalias() += sigma_.transpose() * by_variance_;
    return log_density;
  }

 private:
  double add_families(const Parameters& at, Parameters& gradient) {
    components_ = at.covariance;
    for (Matrix& component : components_) change_basis(reduction_->to_conditions, component);
    for (Matrix& component : by_component_) component.setZero();

    const auto width = static_cast<int>(reduction_->width);
    double log_density = 0;
    Index slot = 0;
    Index batch = 0;
    for (const Batches::Group& group : batches_.groups) {
      kinships_[group.pattern].covariance(components_, covariance_);
      by_covariance_.setZero(covariance_.rows(), covariance_.cols());
      const auto count = static_cast<int>(group.first.size());
      log_density += kernels_->marginal(
          {group.batches, count, width, static_cast<int>(covariance_.rows()), group.first.data(),
           covariance_.data(), &batches_.z[slot * width * kLanes], &batches_.weight[batch * kLanes],
           &residual_[slot * kLanes], &noise_[slot * kLanes], by_covariance_.data(),
           scratch_.data()});
      kinships_[group.pattern].add_gradients(by_covariance_, by_component_);
      slot += Index{group.batches} * count;
      batch += group.batches;
    }
    for (std::size_t k = 0; k < by_component_.size(); ++k) {
      change_basis(from_conditions_, by_component_[k]);
      gradient.covariance[k] += by_component_[k];
    }
    return log_density;
  }

  // To basis * matrix * basis'.
  void change_basis(const Sparse& basis, Matrix& matrix) {
    for (int side = 0; side < 2 && basis.size() > 0; ++side) {
      half_.setZero(matrix.rows(), matrix.cols());
      for (Index row = 0; row < basis.rows(); ++row) {
        for (Sparse::InnerIterator entry(basis, row); entry; ++entry) {
          half_.col(row) += entry.value() * matrix.col(entry.col());
        }
      }
      matrix = half_.transpose();
    }
  }

  double add_pooled(const Parameters& at, Parameters& gradient) {
    const std::vector<int>& varying = reduction_->varying;
    const auto count = static_cast<Index>(varying.size());
    varying_beta_.resize(count);
    for (Index j = 0; j < count; ++j) varying_beta_[j] = at.linked[varying[j]];
    double log_density = 0;
    for (Index level = 0; level < reduction_->pooled_count.size(); ++level) {
      const Index start = observations_ + 1 + level * (1 + count);
      const auto cross = flat(response_).matrix().segment(start + 1, count);
      pull_ = cross;
      if (count > 0) pull_.noalias() -= reduction_->gram[level] * varying_beta_;
      const double freedom = reduction_->pooled_count[level];
      const double precision = 1 / variance_[level];
      const double squares = (response_[start] - varying_beta_.dot(cross + pull_)) * precision;
      log_density -= freedom * log_sigma_[level] + squares / 2;
      by_variance_[level] += (squares - freedom) * precision;
      for (Index j = 0; j < count; ++j) gradient.linked[varying[j]] += pull_[j] * precision;
      if (!table_) continue;
      const auto slopes = flat(response_slope_).matrix().segment(start, 1 + count);
      gradient.linked[shift_] +=
          (varying_beta_.dot(slopes.tail(count)) - slopes[0] / 2) * precision;
    }
    return log_density;
  }

  // The last term of the pooled sum of squares, with all of the varying columns' gradient.
  double add_reached(Parameters& gradient) {
    batches_.level.times(variance_.cwiseInverse(), precision_);
    auto pulled = flat(precision_);
    pulled *= flat(moved_);
    flat(noise_) -= pulled.square();
    flat(residual_) += pulled;
    batches_.varying_x.add_transposed(residual_, gradient.linked);
    return (pulled * flat(moved_)).sum() / 2;
  }

  const KernelTable* kernels_ = &chosen_kernels();
  int shift_;
  std::shared_ptr<const Reduction> reduction_;
  Batches batches_;
  Index observations_;
  Sparse sigma_;
  std::vector<Kinship> kinships_;
  Sparse from_conditions_;
  std::shared_ptr<ShiftTable> table_;
  Lanes response_, response_slope_;

  Lanes residual_, noise_, moved_, precision_, scratch_;
  Vector log_sigma_, variance_, varying_beta_, pull_;
  Vector by_variance_;  // Twice the gradient, as the kernel leaves it in noise_.
  std::vector<Matrix> components_, by_component_;
  Matrix covariance_, by_covariance_, half_;
};

}  // namespace

std::unique_ptr<Likelihood> make_marginal_likelihood(const Model& model) {
  const Response& response = model.responses.front();
  const auto reduction = std::make_shared<const Reduction>(model);
  return std::make_unique<MarginalLikelihood>(
      model, reduction,
      response.shift < 0 ? reduction->reduce(normal_moments(response)) : Reduction::Reduced{});
}

}  // namespace heritwin::hlm
