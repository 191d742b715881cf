#include "hlm/fit.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>

namespace heritwin::hlm {
namespace {

// Climbs over the dense coordinates. The other values follow their stand-ins, and the latent
// coordinates are held at one typical draw: at zero, they would leave the residual SD too little to
// explain.
Calibrated climb(const Model& model, Progress& progress) {
  Calibrated result{Posterior(model), {}};
  Posterior& posterior = result.posterior;
  Random random(0, 0);
  Vector x = Vector::Zero(posterior.size());
  for (Index i = model.values(); i < x.size(); ++i) x[i] = random.normal();
  const Vector typical = x;
  Vector full_gradient(x.size());
  const mcmc::Target target = [&](const Vector& dense, Vector& gradient) {
    progress.advance(0);
    x.head(model.dense) = dense;
    const double log_density = posterior.log_density(x, full_gradient);
    gradient = full_gradient.head(model.dense);
    return log_density;
  };

  Vector start;
  const auto tune_at = [&](const Vector& values) {
    auto latent = x.tail(posterior.latent_size());
    latent = typical.tail(latent.size());
    posterior.tune(values, latent);
    start = posterior.coordinates(values).head(model.dense);
    Vector gradient;
    for (int attempt = 0; attempt < 8; ++attempt, latent /= 2) {
      if (std::isfinite(target(start, gradient))) return true;
    }
    return false;
  };

  const int rounds = model.conjugate ? (model.crossed.empty() ? 2 : 4) : 5;
  Vector values = posterior.start();
  Vector last_tuned = values;
  for (int round = 0; round < rounds; ++round) {
    // After a long climb, the search for the latent effects' mode can go astray.
    for (int attempt = 0; !tune_at(values) && attempt < 4; ++attempt) {
      values = (values + last_tuned) / 2;
    }
    last_tuned = values;
    result.mode = mcmc::find_mode(target, start, model.conjugate ? 30 : 4);
    x.head(model.dense) = result.mode.position;
    values = posterior.values(x);
  }
  return result;
}

// Draws back toward the centre for as long as the posterior is zero, or hundreds of times further
// down than a normal one would be: warm-up would be spent in climbing out.
Vector starting_point(Posterior& posterior, const mcmc::Mode& mode, const Sampling& sampling,
                      const Index chain, Random& random) {
  const Index count = mode.position.size();
  Vector centre = Vector::Zero(posterior.size());
  Vector offset(centre.size());
  for (Index i = 0; i < offset.size(); ++i) {
    offset[i] = i < count ? sampling.start_spread * (2 * random.uniform() - 1) : random.normal();
  }
  offset.head(count) = Vector(mode.spread.lazyProduct(offset.head(count)));
  centre.head(count) = mode.position;
  if (sampling.starts.cols() > 0) {
    centre.head(sampling.starts.rows()) = posterior.coordinates(sampling.starts.col(chain));
  }
  Vector gradient(centre.size());
  const double spread = std::max(sampling.start_spread, 1.0);
  const double least = posterior.log_density(centre, gradient) -
                       100 * spread * spread * static_cast<double>(centre.size());
  for (int attempt = 0; attempt < 30; ++attempt, offset /= 2) {
    const double log_density = posterior.log_density(centre + offset, gradient);
    if (std::isfinite(log_density) && !(log_density < least)) break;
  }
  return centre + offset;
}

}  // namespace

Calibrated calibrate(const Model& model, const Workers& workers) {
  std::optional<Calibrated> result;
  run_tasks(1, workers,
            [&](std::size_t, Progress& progress) { result.emplace(climb(model, progress)); });
  return *result;
}

void sample(const Calibrated& calibrated, const Sampling& sampling, const Workers& workers,
            Draws& draws) {
  run_tasks(sampling.chains, workers, [&](const std::size_t task, Progress& progress) {
    const auto chain = static_cast<Index>(task);
    Posterior posterior = calibrated.posterior;
    Random random(sampling.seed, task);
    const mcmc::Target target = [&posterior](const Vector& x, Vector& gradient) {
      return posterior.log_density(x, gradient);
    };
    const mcmc::DrawWriter write = [&](const int index, const mcmc::Draw& draw) {
      const Index column = chain * sampling.settings.draws + index;
      const mcmc::Transition& step = draw.transition;
      draws.values.col(column) = posterior.values(draw.position);
      draws.diagnostics.col(column) << draw.log_density, step.acceptance, draw.step_size,
          step.depth, step.leapfrogs, step.divergent, step.energy;
      if (draws.effects.rows() > 0) draws.effects.col(column) = posterior.effects(draw.position);
      if (draws.offsets.rows() == 0) return;
      draws.offsets.col(column) = draw.position.head(draws.offsets.rows());
      draws.offsets.col(column).head(calibrated.mode.position.size()) -= calibrated.mode.position;
    };
    const Vector start = starting_point(posterior, calibrated.mode, sampling, chain, random);
    const Matrix& spread = calibrated.mode.spread;
    const mcmc::Metric metric{spread, Vector::Ones(posterior.size() - spread.rows())};
    mcmc::run_chain(target, start, metric, sampling.settings, random, progress, write);
  });
}

Probed probe(Calibrated calibrated, const Matrix& offsets, const Index values,
             const Workers& workers) {
  Posterior& posterior = calibrated.posterior;
  const bool is_whole = offsets.rows() == posterior.size();
  if (!is_whole && offsets.rows() != values) throw std::invalid_argument("Wrong coordinates.");
  const Vector none = Vector::Zero(offsets.cols());
  Probed probed{none, none, none, Matrix::Zero(offsets.rows(), none.size()),
                Matrix(values, none.size())};
  run_tasks(1, workers, [&](std::size_t, Progress& progress) {
    Vector gradient(offsets.rows());
    for (Index j = 0; j < offsets.cols(); ++j) {
      progress.advance(0);
      Vector x = offsets.col(j);
      x.head(calibrated.mode.position.size()) += calibrated.mode.position;
      probed.log_prior[j] = posterior.log_prior(x);
      probed.values.col(j) = posterior.values(x);
      if (!is_whole) continue;
      probed.log_density[j] = posterior.log_density(x, gradient);
      probed.log_likelihood[j] = posterior.log_likelihood();
      probed.gradients.col(j) = gradient;
    }
  });
  return probed;
}

}  // namespace heritwin::hlm
