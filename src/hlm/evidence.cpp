#include "hlm/evidence.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace heritwin::hlm {

constexpr double kLowest = std::numeric_limits<double>::lowest();

Evidence::Evidence(const Response& response, const Index effects)
    : response_(response),
      effects_(effects),
      density_(make_density(response)),
      work_(zero_slots(slots_for(response.cells()))) {
  const std::vector<Lanes> per_predictor(response.predictors.size(), work_);
  cells_ = {per_predictor, per_predictor, work_};
  for (const Predictor& predictor : response.predictors) {
    const bool is_latent = predictor.z.cols() > 0;
    latent_of_.push_back(is_latent ? static_cast<int>(latents_.size()) : -1);
    const auto index = static_cast<int>(designs_.size());
    if (is_latent) latents_.push_back({index, work_, work_, work_, work_, per_predictor});
    designs_.emplace_back(predictor.fixed);
    flat(cells_.eta[index]).setConstant(predictor.held);
  }
}

const Lanes& Evidence::without_effects(const std::size_t predictor) const {
  return latent_of_[predictor] < 0 ? cells_.eta[predictor] : latents_[latent_of_[predictor]].fixed;
}

// A unit's cells are adjacent, so its sum stays in a register.
void Evidence::add_to_units(const Latent& latent, const Lanes& per_cell, Vector& per_unit) const {
  const Predictor& predictor = response_.predictors[latent.predictor];
  const int* const unit = response_.unit.data();
  const Index cells = response_.cells();
  for (Index a = 0; a < predictor.z.cols(); ++a) {
    const double* const z = predictor.z.col(a).data();
    double* const totals = per_unit.data() + predictor.first_effect + a;
    for (Index c = 0; c < cells;) {
      const int own = unit[c];
      double total = 0;
      for (; c < cells && unit[c] == own; ++c) total += z[c] * per_cell[c];
      totals[own * effects_] += total;
    }
  }
}

void Evidence::add_from_units(const Latent& latent, const Vector& per_unit, Lanes& per_cell) const {
  const Predictor& predictor = response_.predictors[latent.predictor];
  const int* const unit = response_.unit.data();
  const Index cells = response_.cells();
  for (Index a = 0; a < predictor.z.cols(); ++a) {
    const double* const z = predictor.z.col(a).data();
    const double* const values = per_unit.data() + predictor.first_effect + a;
    for (Index c = 0; c < cells; ++c) per_cell[c] += z[c] * values[unit[c] * effects_];
  }
}

void Evidence::set_values(const Vector& linked) {
  for (std::size_t p = 0; p < designs_.size(); ++p) {
    if (designs_[p].empty()) continue;
    designs_[p].times(linked, latent_of_[p] < 0 ? cells_.eta[p] : latents_[latent_of_[p]].fixed);
  }
}

void Evidence::add_pull(Vector& pull) {
  for (Latent& latent : latents_) {
    work_ = latent.pull;
    for (std::size_t p = 0; p < designs_.size(); ++p) {
      if (!designs_[p].empty()) flat(work_) -= flat(latent.curvature[p]) * flat(without_effects(p));
    }
    add_to_units(latent, work_, pull);
  }
}

void Evidence::set_effects(const Vector& effects) {
  for (const Latent& latent : latents_) {
    add_from_units(latent, effects, cells_.eta[latent.predictor] = latent.fixed);
  }
}

const Lanes& Evidence::log_densities() {
  density_->evaluate(cells_);
  const Index padding = static_cast<Index>(work_.size()) - response_.cells();
  for (Lanes& slope : cells_.slope) flat(slope).tail(padding).setZero();
  return cells_.value;
}

double Evidence::add_gradient(Vector& by_effect) {
  const double total = flat(log_densities()).head(response_.cells()).sum();
  for (const Latent& latent : latents_) {
    add_to_units(latent, cells_.slope[latent.predictor], by_effect);
  }
  return total;
}

void Evidence::reverse(const Vector& by_pull, Vector& by_linked) {
  for (const Latent& latent : latents_) {
    flat(work_).setZero();
    add_from_units(latent, by_pull, work_);
    for (std::size_t p = 0; p < designs_.size(); ++p) {
      if (!designs_[p].empty()) flat(cells_.slope[p]) -= flat(latent.curvature[p]) * flat(work_);
    }
  }
  for (std::size_t p = 0; p < designs_.size(); ++p) {
    if (!designs_[p].empty()) designs_[p].add_transposed(cells_.slope[p], by_linked);
  }
}

void Evidence::start_at_guesses() {
  for (Latent& latent : latents_) {
    cells_.eta[latent.predictor] = latent.point = latent.previous = latent.fixed;
  }
  for (Index c = 0; c < response_.cells(); ++c) {
    const Linked at = density_->within_range(c, cells_.at(c));
    for (Latent& latent : latents_) latent.point[c] = at[latent.predictor];
    latents_.front().point[c] = density_->guess(c, at);
  }
  at_guesses_ = true;
  least_value_.setConstant(response_.cells(), kLowest);
}

bool Evidence::step_toward_effects(const double share) {
  // At the guesses the other parameters' slopes were left out.
  bool settled = !at_guesses_ || latents_.size() == 1;
  at_guesses_ = false;
  for (Latent& latent : latents_) {
    flat(work_) = flat(cells_.eta[latent.predictor]) - flat(latent.point);
    const auto precision = flat(latent.curvature[latent.predictor]);
    settled = settled && (flat(work_).square() * precision).maxCoeff() < 0.02;
    latent.previous = latent.point;
    const double most = latent.predictor == 0 ? 2 : 0.5;
    flat(latent.point) += share * flat(work_).min(most).max(-most);
  }
  return settled;
}

// A non-decision time meets a wall at a person's fastest trial. A point that is past such a wall,
// or far up its face, goes back toward the last one.
void Evidence::evaluate_at_points() {
  const Index count = response_.cells();
  for (int attempt = 0; attempt < 12; ++attempt) {
    for (const Latent& latent : latents_) cells_.eta[latent.predictor] = latent.point;
    const auto usable = flat(log_densities()).head(count) > least_value_;
    if (usable.all()) break;
    for (Latent& latent : latents_) {
      auto point = flat(latent.point).head(count);
      point = usable.select(point, (point + flat(latent.previous).head(count)) / 2);
    }
  }
  if (latents_.size() == 1 || at_guesses_) return;
  least_value_ = flat(cells_.value).head(count) - (5 + response_.count.array());
  least_value_ = least_value_.isFinite().select(least_value_, kLowest);
}

// Sets each latent predictor's curvature with this one, by a central difference.
void Evidence::differentiate(const int predictor, const Lanes& step) {
  Lanes& eta = cells_.eta[predictor];
  work_ = eta;
  flat(eta) = flat(work_) - flat(step);
  log_densities();
  for (Latent& latent : latents_) latent.curvature[predictor] = cells_.slope[latent.predictor];
  flat(eta) = flat(work_) + flat(step);
  log_densities();
  for (Latent& latent : latents_) {
    auto curvature = flat(latent.curvature[predictor]);
    curvature = (curvature - flat(cells_.slope[latent.predictor])) / (2 * flat(step));
    curvature = curvature.isFinite().select(curvature, 0.0);
  }
  eta = work_;
}

// Over about one SD. Heavy tails and response windows can flatten that curvature, so the Fisher
// information puts a floor under it.
void Evidence::fit_mean_curvature() {
  Lanes information = zero_slots(slots_for(response_.cells()));
  for (Index c = 0; c < response_.cells(); ++c) {
    information[c] = density_->information(c, cells_.at(c));
  }
  Lanes& curvature = latents_.front().curvature.front();
  Lanes step = information;
  flat(step) = (flat(step) + 4).rsqrt();
  differentiate(0, step);
  flat(curvature) = flat(curvature).max(flat(information) / 2);
}

// Makes the curvature among a cell's latent predictors symmetric and positive semidefinite.
void Evidence::tame_curvature(const Index c) {
  const auto size = static_cast<Index>(latents_.size());
  const auto entry = [&](const Index a, const Index b) -> double& {
    return latents_[a].curvature[latents_[b].predictor][c];
  };
  Eigen::Matrix<double, kMaxPredictors, kMaxPredictors> rest;
  for (Index a = 1; a < size; ++a) entry(a, a) = std::max(entry(a, a), response_.count[c] / 100);
  for (double kept = at_guesses_ ? 0 : 1;; kept = kept > 0.1 ? kept * 0.8 : 0) {
    bool definite = true;
    for (Index a = 0; a < size && definite; ++a) {
      for (Index b = 0; b <= a; ++b) {
        rest(a, b) = entry(b, a) * (a == b ? 1 + 1e-6 : kept);
        for (Index k = 0; k < b; ++k) rest(a, b) -= rest(a, k) * rest(b, k) / rest(k, k);
      }
      definite = rest(a, a) > 0;
    }
    if (!definite && kept > 0) continue;
    for (Index a = 0; a < size; ++a) {
      for (Index b = 0; b < a; ++b) entry(a, b) = entry(b, a) *= kept;
    }
    return;
  }
}

void Evidence::fit_stand_ins(const bool follows, Matrix& blocks) {
  evaluate_at_points();
  for (Latent& latent : latents_) {
    latent.pull = cells_.slope[latent.predictor];
    auto pull = flat(latent.pull);
    pull = (pull.isFinite() && flat(cells_.value).isFinite()).select(pull, 0.0);
    if (at_guesses_ && latent.predictor > 0) pull.setZero();
  }
  fit_mean_curvature();
  const Lanes small_step(work_.size(), 1e-4);
  for (int p = 1; p < static_cast<int>(designs_.size()); ++p) {
    if (latent_of_[p] >= 0 || (follows && !designs_[p].empty())) differentiate(p, small_step);
  }
  for (Index c = 0; c < response_.cells() && latents_.size() > 1; ++c) tame_curvature(c);

  for (Latent& latent : latents_) {
    for (std::size_t p = 0; p < designs_.size(); ++p) {
      flat(latent.pull) += flat(latent.curvature[p]) * flat(cells_.eta[p]);
    }
  }
  add_precision(blocks);
}

void Evidence::fit_exactly(Matrix& blocks) {
  Latent& mean = latents_.front();
  for (Index c = 0; c < response_.cells(); ++c) {
    const Linked at = cells_.at(c);
    const double information = mean.curvature.front()[c] = density_->information(c, at);
    mean.pull[c] = information * density_->guess(c, at);
  }
  add_precision(blocks);
}

void Evidence::add_precision(Matrix& blocks) const {
  const int* const unit = response_.unit.data();
  const Index cells = response_.cells();
  for (const Latent& latent : latents_) {
    const Predictor& left = response_.predictors[latent.predictor];
    for (const Latent& other : latents_) {
      const Predictor& right = response_.predictors[other.predictor];
      const double* const curvature = latent.curvature[other.predictor].data();
      for (Index b = 0; b < right.z.cols(); ++b) {
        for (Index a = 0; a < left.z.cols(); ++a) {
          double* const entries = &blocks(left.first_effect + a, right.first_effect + b);
          for (Index c = 0; c < cells; ++c) {
            entries[unit[c] * effects_ * effects_] += curvature[c] * right.z(c, b) * left.z(c, a);
          }
        }
      }
    }
  }
}

}  // namespace heritwin::hlm
