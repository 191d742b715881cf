#include "hlm/derived.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "hlm/sampled.h"

namespace heritwin::hlm {
namespace {

// Keeps each purpose's streams apart from the others' and from the chains'.
enum class Purpose : std::uint64_t { kIntegrate = 1, kGibbs, kSplit };

// What one draw's work has at hand.
struct DrawContext {
  const Model& model;
  Progress& progress;
  std::uint64_t seed;
  Frames frames{model};
  Parameters at{};
  Index draw = 0;
  std::uint64_t stream = 0;
  std::optional<SampledLikelihood> built{};

  SampledLikelihood& likelihood() { return built ? *built : built.emplace(model); }
  Random random_for(const std::size_t family) const {
    return {seed + (static_cast<std::uint64_t>(model.families.cluster[family]) << 33U), stream};
  }
  auto of_family(Vector& effects, const std::size_t family) const {
    return effects.segment(model.families.first_row[family] * model.effects,
                           model.families.members(family) * model.effects);
  }
};
using DrawTask = std::function<Vector(DrawContext&)>;

void for_each_draw(const Model& model, const FitDraws& draws, const Purpose purpose,
                   const Workers& workers, MatrixSlot& result, const DrawTask& task) {
  run_tasks(workers.threads, workers, [&](const std::size_t thread, Progress& progress) {
    DrawContext on{model, progress, draws.seed};
    for (on.draw = static_cast<Index>(thread); on.draw < result.cols();
         on.draw += workers.threads) {
      const Vector values = draws.values.col(on.draw);
      on.frames.move_to(values);
      link_values(model, on.frames.to_relative(values), on.at);
      on.stream = (static_cast<std::uint64_t>(purpose) << 32U) + draws.ids[on.draw];
      result.col(on.draw) = task(on);
      progress.advance();
    }
  });
}

// The covariance of a family's effects under some of the components.
Matrix covariance_under(const Kinship& kinship, std::vector<Matrix> covariances,
                        const std::vector<int>& components) {
  for (int k = 0; k < static_cast<int>(covariances.size()); ++k) {
    if (std::count(components.begin(), components.end(), k) == 0) covariances[k].setZero();
  }
  Matrix covariance;
  kinship.covariance(covariances, covariance);
  return covariance;
}

// Matheron's rule: draw the wanted part and the rest from their priors, then give the wanted part
// its regression on whatever the total still lacks.
struct Splitter {
  Splitter(const Kinship& kinship, const std::vector<Matrix>& covariances,
           const std::vector<int>& components) {
    // A unit's effects can be determined by other units', so the total may be singular.
    Matrix total;
    kinship.covariance(covariances, total);
    total.diagonal().array() *= 1 + 1e-11;
    gain = total.ldlt().solve(covariance_under(kinship, covariances, components)).transpose();
    for (int k = 0; k < static_cast<int>(covariances.size()); ++k) {
      Matrix factor = covariance_under(kinship, covariances, {k});
      semidefinite_cholesky(factor);
      const double wanted = std::count(components.begin(), components.end(), k) > 0 ? 1 : 0;
      for (Index j = 0; j < factor.cols(); ++j) {
        if (factor(j, j) > 0) noise.emplace_back(wanted * factor.col(j) - gain * factor.col(j));
      }
    }
  }

  Matrix gain;
  std::vector<Vector> noise;
};

}  // namespace

void family_log_likelihoods(const Model& model, const FitDraws& draws, const int pairs,
                            const Workers& workers, MatrixSlot result) {
  for_each_draw(model, draws, Purpose::kIntegrate, workers, result, [pairs](DrawContext& on) {
    Random random = on.random_for(0);
    return on.likelihood().integrate(on.at, pairs, random, on.progress);
  });
}

void draw_effects(const Model& model, const FitDraws& draws, const bool from_prior,
                  const Workers& workers, MatrixSlot result) {
  for_each_draw(model, draws, Purpose::kGibbs, workers, result, [from_prior](DrawContext& on) {
    const Families& families = on.model.families;
    Vector normals(on.model.units() * on.model.effects);
    for (std::size_t f = 0; f < families.size(); ++f) {
      Random random = on.random_for(f);
      auto own = on.of_family(normals, f);
      for (Index i = 0; i < own.size(); ++i) own[i] = random.normal();
    }
    Vector effects = Vector::Zero(normals.size());
    if (from_prior) {
      Conditional without_evidence(families, on.model.effects);
      Vector densities(families.size());
      without_evidence.condition(on.at.covariance, effects);
      without_evidence.place(normals, effects, densities);
    } else {
      effects = on.likelihood().draw(on.at, normals);
    }
    on.frames.scale_effects(1, effects);
    return effects;
  });
}

void split_effects(const Model& model, const FitDraws& draws, const MatrixView& effects,
                   const std::vector<int>& components, const Workers& workers, MatrixSlot result) {
  const Families& families = model.families;
  const std::vector<Kinship> kinships(families.kernels.begin(), families.kernels.end());
  for_each_draw(model, draws, Purpose::kSplit, workers, result, [&](DrawContext& on) {
    std::vector<std::optional<Splitter>> splitters(kinships.size());
    Vector whole = effects.col(on.draw);
    on.frames.scale_effects(-1, whole);
    Vector parts(whole.size());
    for (std::size_t f = 0; f < families.size(); ++f) {
      std::optional<Splitter>& splitter = splitters[families.pattern[f]];
      if (!splitter) splitter.emplace(kinships[families.pattern[f]], on.at.covariance, components);
      auto part = on.of_family(parts, f);
      part = splitter->gain.lazyProduct(on.of_family(whole, f));
      Random random = on.random_for(f);
      for (const Vector& direction : splitter->noise) part += random.normal() * direction;
    }
    on.frames.scale_effects(1, parts);
    return parts;
  });
}

Matrix summarise_rows(const MatrixView& draws, const Vector& probabilities) {
  Matrix summaries(draws.rows(), 1 + probabilities.size());
  const auto last = static_cast<double>(draws.cols() - 1);
  const Matrix by_column = draws.transpose();
  for (Index i = 0; i < draws.rows(); ++i) {
    Vector x = by_column.col(i);
    summaries(i, 0) = std::sqrt((x.array() - x.mean()).square().sum() / last);
    double* const end = x.data() + x.size();
    double* from = x.data();
    for (Index k = 0; k < probabilities.size(); ++k) {
      const double position = probabilities[k] * last;
      double* const below = x.data() + static_cast<Index>(position);
      std::nth_element(from, below, end);
      const double above = below + 1 < end ? *std::min_element(below + 1, end) : *below;
      summaries(i, 1 + k) = *below + (position - std::floor(position)) * (above - *below);
      from = below;
    }
  }
  return summaries;
}

}  // namespace heritwin::hlm
