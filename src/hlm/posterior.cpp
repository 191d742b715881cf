#include "hlm/posterior.h"

#include <cmath>

#include "hlm/marginal.h"
#include "hlm/mean_shares.h"
#include "hlm/sampled.h"

namespace heritwin::hlm {
namespace {

constexpr double kStep = 1e-4;

std::unique_ptr<Likelihood> make_likelihood(const Model& model) {
  if (model.conjugate) return make_marginal_likelihood(model);
  return std::make_unique<SampledLikelihood>(model);
}

// Adds to the diagonal until the matrix is safely positive definite, as a stand-in must be.
Matrix made_definite(Matrix matrix) {
  matrix = Matrix((matrix + matrix.transpose()) / 2);
  matrix = matrix.array().isFinite().select(matrix, 0.0);
  for (int attempt = 0; attempt < 40; ++attempt) {
    const bool definite = matrix.llt().info() == Eigen::Success;
    matrix.diagonal().array() += 0.1 * std::pow(4.0, attempt);
    if (definite) break;
  }
  return matrix;
}

}  // namespace

Posterior::Posterior(const Model& model)
    : model_(model),
      start_(Vector::Zero(model.values())),
      frames_(model),
      likelihood_(make_likelihood(model)),
      crossed_(model.crossed.begin(), model.crossed.end()),
      coefficients_(model) {
  for (Index i = 0; i < model.parameter_count(); ++i) start_[i] = model.parameters[i].start;
  set_parameters(model, start_, frames_, at_);
  free_ = by_free_ = by_natural_ = by_relative_ = relative_ = frames_.to_relative(start_);
  by_log_scale_.setZero(static_cast<Index>(model.responses.size()));
  by_at_ = at_;

  std::vector<bool> taken(model.parameters.size());
  std::fill_n(taken.begin() + model.first_coefficient, model.coefficients, true);
  const auto add_correlations = [&](const Covariance& covariance) {
    for (const int i : covariance.correlations) taken[i] = true;
    if (!covariance.correlations.empty()) correlations_.emplace_back(covariance);
  };
  for (const Covariance& covariance : model.sources.correlated) add_correlations(covariance);
  for (const CrossedTerm& term : model.crossed) add_correlations(term.covariance);
  for (Index i = 0; i < model.parameter_count(); ++i) {
    const Parameter& parameter = model.parameters[i];
    if (!taken[i]) scalars_.emplace_back(i, parameter, frames_.scale_of(parameter.response));
  }
}

void Posterior::tune(const Vector& values, VectorSlot latent) {
  set_parameters(model_, values, frames_, at_);
  likelihood_->tune(at_);
  const Vector here = at_.linked;
  Vector by_latent(latent.size());
  const auto slope_after = [&](const Vector& change) -> Vector {
    at_.linked = here + kStep * change;
    add_likelihood(latent, by_latent);
    return by_at_.linked;
  };
  Vector slope = slope_after(0 * here);
  for (int attempt = 0; attempt < 8 && !std::isfinite(log_likelihood_); ++attempt) {
    latent /= 2;
    slope = slope_after(0 * here);
  }

  const Index first = model_.first_coefficient;
  const Index count = model_.coefficients;
  const Index crossed = here.size() - model_.parameter_count();
  Matrix curvature(count, count);
  Matrix coupling(count, crossed);
  for (Index j = 0; j < count; ++j) {
    const Vector fall = (slope - slope_after(Vector::Unit(here.size(), first + j))) / kStep;
    curvature.col(j) = fall.segment(first, count);
    if (crossed > 0) coupling.row(j) = fall.tail(crossed);
  }
  curvature = made_definite(curvature);
  coefficients_.set_stand_in(curvature, coupling,
                             slope.segment(first, count) + curvature * here.segment(first, count) +
                                 coupling * here.tail(crossed));

  // The coefficients follow the crossed effects, whose stand-ins must allow for that.
  const Eigen::LLT<Matrix> solver(curvature);
  for (CrossedBlock& block : crossed_) {
    const Matrix own = coupling.middleCols(block.first() - model_.parameter_count(), block.size());
    const auto net = [&](const Vector& gradient) -> Vector {
      const Vector absorbed = solver.solve(Vector(gradient.segment(first, count)));
      return gradient.segment(block.first(), block.size()) - own.transpose() * absorbed;
    };
    block.set_stand_in(here, net(slope), [&](const Vector& change) {
      Vector whole = Vector::Zero(here.size());
      whole.segment(block.first(), block.size()) = change;
      return net((slope - slope_after(whole)) / kStep);
    });
  }
}

// Sets the state. Returns the blocks' log density, with the frames' Jacobian.
double Posterior::constrain(const Vector& x) {
  for (Index i = 0; i < free_.size(); ++i) free_[model_.order[i]] = x[i];
  double total = 0;
  for (ScalarBlock& block : scalars_) total += block.constrain(free_, relative_);
  for (CorrelationBlock& block : correlations_) total += block.constrain(free_, relative_);
  for (CrossedBlock& block : crossed_) total += block.constrain(free_, relative_);
  total += coefficients_.constrain(free_, relative_);
  link_values(model_, relative_, at_);
  frames_.move_to(relative_);
  total += frames_.to_natural(relative_, natural_);
  fill_components(model_, frames_, natural_, at_);
  return total;
}

double Posterior::log_density(const Vector& x, Vector& gradient) {
  double total = constrain(x);
  total += add_likelihood(x.tail(latent_size()), gradient.tail(latent_size()));
  reverse_links(model_, relative_, by_at_, by_relative_);
  total += set_priors();
  by_log_scale_.setZero();
  reverse_components(model_, frames_, natural_, at_, by_at_, by_natural_, by_log_scale_);
  frames_.reverse(relative_, by_natural_, by_log_scale_, by_relative_);

  coefficients_.reverse(free_, relative_, by_relative_, by_free_);
  for (CrossedBlock& block : crossed_) block.reverse(free_, relative_, by_relative_, by_free_);
  for (CorrelationBlock& block : correlations_) {
    block.reverse(free_, relative_, by_relative_, by_free_);
  }
  for (const ScalarBlock& block : scalars_) block.reverse(free_, relative_, by_relative_, by_free_);
  for (Index i = 0; i < free_.size(); ++i) gradient[i] = by_free_[model_.order[i]];
  return total;
}

double Posterior::log_prior(const Vector& x) {
  const double blocks = constrain(x);
  return blocks + set_priors();
}

double Posterior::add_likelihood(const VectorView& latent, const VectorSlot& by_latent) {
  by_at_.set_zero();
  log_likelihood_ = likelihood_->evaluate(at_, latent, by_at_, by_latent);
  if (model_.tempering == 1) return log_likelihood_;
  by_at_.linked /= model_.tempering;
  for (Matrix& component : by_at_.covariance) component /= model_.tempering;
  return log_likelihood_ /= model_.tempering;
}

// Returns the log density of the priors on the natural values, and sets their gradient.
double Posterior::set_priors() {
  by_natural_.setZero();
  double total = add_mean_shares(model_.pooled, natural_, by_natural_);
  for (Index row = 0; row < model_.prior_map.rows(); ++row) {
    double value = 0;
    for (Sparse::InnerIterator entry(model_.prior_map, row); entry; ++entry) {
      value += entry.value() * natural_[entry.col()];
    }
    const Slope term = model_.priors[row].log_density(value);
    total += term.value;
    for (Sparse::InnerIterator entry(model_.prior_map, row); entry; ++entry) {
      by_natural_[entry.col()] += term.derivative * entry.value();
    }
  }
  return total;
}

Vector Posterior::values(const Vector& x) {
  constrain(x);
  return natural_;
}

Vector Posterior::effects(const Vector& x) {
  constrain(x);
  Vector result = likelihood_->effects(at_, x.tail(latent_size()));
  frames_.scale_effects(1, result);
  return result;
}

Vector Posterior::coordinates(const Vector& values) {
  frames_.move_to(values);
  relative_ = frames_.to_relative(values);
  free_.setZero();
  for (const ScalarBlock& block : scalars_) block.unconstrain(relative_, free_);
  for (const CorrelationBlock& block : correlations_) block.unconstrain(relative_, free_);
  for (CrossedBlock& block : crossed_) block.constrain(free_, relative_);
  coefficients_.unconstrain(relative_, free_);
  Vector x(free_.size());
  for (Index i = 0; i < x.size(); ++i) x[i] = free_[model_.order[i]];
  return x;
}

}  // namespace heritwin::hlm
