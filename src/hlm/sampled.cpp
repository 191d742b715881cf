#include "hlm/sampled.h"

#include <cmath>

namespace heritwin::hlm {

SampledLikelihood::SampledLikelihood(const Model& model) : model_(model), conditional_(model) {
  for (const Response& response : model.responses) {
    if (response.cells() > 0) responses_.emplace_back(response, model.effects);
  }
  for (std::size_t f = 0; f < model.families.size(); ++f) {
    family_of_.insert(family_of_.end(), model.families.members(f), static_cast<int>(f));
  }
  effects_ = pull_ = by_effect_ = by_pull_ = Vector::Zero(model.units() * model.effects);
  family_density_ = Vector::Zero(static_cast<Index>(model.families.size()));
}

std::unique_ptr<Likelihood> SampledLikelihood::clone() const {
  return std::make_unique<SampledLikelihood>(*this);
}

void SampledLikelihood::condition(const Parameters& at) {
  pull_.setZero();
  for (Evidence& response : responses_) response.add_pull(pull_);
  conditional_.condition(at.covariance, pull_);
}

void SampledLikelihood::place(const VectorView& latent) {
  conditional_.place(latent, effects_, family_density_);
  for (Evidence& response : responses_) response.set_effects(effects_);
}

double SampledLikelihood::evaluate(const Parameters& at, const VectorView& latent,
                                   Parameters& gradient, VectorSlot latent_gradient) {
  for (Evidence& response : responses_) response.set_values(at.linked);
  condition(at);
  place(latent);
  double log_density = family_density_.sum();
  by_effect_.setZero();
  for (Evidence& response : responses_) log_density += response.add_gradient(by_effect_);
  conditional_.reverse(by_effect_, gradient.covariance, by_pull_, latent_gradient);
  for (Evidence& response : responses_) response.reverse(by_pull_, gradient.linked);
  return log_density;
}

Vector SampledLikelihood::effects(const Parameters& at, const VectorView& latent) {
  for (Evidence& response : responses_) response.set_values(at.linked);
  condition(at);
  conditional_.place(latent, effects_, family_density_);
  return effects_;
}

Vector SampledLikelihood::draw(const Parameters& at, const VectorView& normals) {
  find_mode(at, false);
  conditional_.place(normals, effects_, family_density_);
  return effects_;
}

// Damped Newton steps toward the conditional mode of the latent effects.
void SampledLikelihood::find_mode(const Parameters& at, const bool follows) {
  for (Evidence& response : responses_) response.set_values(at.linked);
  const auto condition_after = [&](const auto& fit) {
    blocks_.setZero(model_.effects, latent_size());
    for (Evidence& response : responses_) fit(response);
    conditional_.set_precision(blocks_);
    condition(at);
  };
  if (model_.conjugate) {
    condition_after([this](Evidence& response) { response.fit_exactly(blocks_); });
    return;
  }
  for (Evidence& response : responses_) response.start_at_guesses();
  const Vector centre = Vector::Zero(latent_size());
  for (int step = 0; step < 25; ++step) {
    condition_after([&](Evidence& response) { response.fit_stand_ins(follows, blocks_); });
    place(centre);
    bool settled = true;
    for (Evidence& response : responses_) {
      settled = response.step_toward_effects(step < 3 ? 1 : 0.5) && settled;
    }
    if (settled) return;
  }
}

// Per family, the joint density of the data and the coordinates, without the coordinates' 2 pi.
Vector SampledLikelihood::log_joint(const Vector& latent) {
  constexpr double kImpossible = -1e100;
  place(latent);
  for (Evidence& response : responses_) {
    const Lanes& densities = response.log_densities();
    const std::vector<int>& unit = response.unit_of_cells();
    for (std::size_t c = 0; c < unit.size(); ++c) {
      family_density_[family_of_[unit[c]]] +=
          std::isfinite(densities[c]) ? densities[c] : kImpossible;
    }
  }
  return family_density_;
}

// Every fourth pair is drawn wider, for the tails that a response window or a run of correct
// answers leaves. Dividing by the weights' own sum keeps the result exact in the Gaussian limit.
Vector SampledLikelihood::integrate(const Parameters& at, const int pairs, Random& random,
                                    Progress& progress) {
  constexpr double kWider = 2.5;
  find_mode(at, false);
  Vector latent = Vector::Zero(latent_size());
  Vector at_centre = log_joint(latent);
  if (model_.conjugate) return at_centre;

  const Families& families = model_.families;
  const int wide_pairs = pairs / 4;
  Eigen::ArrayXd total = Eigen::ArrayXd::Zero(at_centre.size());
  Eigen::ArrayXd normaliser = total;
  for (int pair = 0; pair < pairs; ++pair) {
    progress.advance(0);
    const double width = pair < wide_pairs ? kWider : 1;
    for (Index i = 0; i < latent.size(); ++i) latent[i] = width * random.normal();
    const Vector forward = log_joint(latent) - at_centre;
    const Vector backward = log_joint(-latent) - at_centre;
    for (int f = 0; f < total.size(); ++f) {
      const auto own = latent.segment(families.first_row[f] * model_.effects,
                                      families.members(f) * model_.effects);
      const double narrow = -own.squaredNorm() / 2;
      const double wide =
          narrow / (kWider * kWider) - static_cast<double>(own.size()) * std::log(kWider);
      const double proposal =
          wide + std::log(wide_pairs + (pairs - wide_pairs) * std::exp(narrow - wide));
      total[f] += std::exp(forward[f] - proposal) + std::exp(backward[f] - proposal);
      normaliser[f] += 2 * std::exp(narrow - proposal);
    }
  }
  return at_centre.array() + (total / normaliser).log();
}

}  // namespace heritwin::hlm
