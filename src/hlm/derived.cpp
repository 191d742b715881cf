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
      set_parameters(model, draws.values.col(on.draw), on.frames, on.at);
      on.stream = (static_cast<std::uint64_t>(purpose) << 32U) + draws.ids[on.draw];
      result.col(on.draw) = task(on);
      progress.advance();
    }
  });
}

// By component, the covariance of a family's sources.
std::vector<Matrix> covariances_apart(const Kinship& kinship, const std::vector<Matrix>& all) {
  std::vector<Matrix> apart(all.size());
  std::vector<Matrix> one(all.size(), 0 * all.front());
  for (std::size_t k = 0; k < all.size(); ++k) {
    one[k] = all[k];
    kinship.covariance(one, apart[k]);
    one[k].setZero();
  }
  return apart;
}

// From the covariance of a family's sources to that of its effects. `weights` are its members'.
Matrix weigh_sources(const Matrix& covariance, const MatrixView& weights) {
  const Index terms = weights.rows();
  const Index size = covariance.rows() / terms;
  const Index effects = size / weights.cols();
  Matrix result = Matrix::Zero(size, size);
  for (Index j = 0; j < covariance.cols(); ++j) {
    const double right = weights(j % terms, j / terms / effects);
    for (Index i = 0; i < size; ++i) {
      result(i, j / terms) +=
          right * weights.col(i / effects).dot(covariance.col(j).segment(i * terms, terms));
    }
  }
  return result;
}

// Matheron's rule: draw the wanted part and the rest from their priors, then give the wanted part
// its regression on whatever the total still lacks.
struct Splitter {
  // `sources` come from covariances_apart(), and `wanted` is 1 or 0 for each.
  Splitter(std::vector<Matrix> sources, const MatrixView& members, const Vector& wanted)
      : weights(members) {
    for (Matrix& covariance : sources) covariance = weigh_sources(covariance, weights);
    Matrix total = 0 * sources.front();
    Matrix part = total;
    for (Index k = 0; k < wanted.size(); ++k) {
      total += sources[k];
      part += wanted[k] * sources[k];
    }
    // A unit's effects can be determined by other units', so the total may be singular.
    total.diagonal().array() *= 1 + 1e-11;
    gain = total.ldlt().solve(part).transpose();
    for (Index k = 0; k < wanted.size(); ++k) {
      Matrix& factor = sources[k];
      semidefinite_cholesky(factor);
      for (Index j = 0; j < factor.cols(); ++j) {
        if (factor(j, j) > 0) noise.emplace_back(wanted[k] * factor.col(j) - gain * factor.col(j));
      }
    }
  }

  Matrix weights, gain;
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
      Conditional without_evidence(on.model);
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
  const std::vector<Kinship> kinships = kinships_of(model);
  Vector wanted = Vector::Zero(families.components());
  for (const int k : components) wanted[k] = 1;
  for_each_draw(model, draws, Purpose::kSplit, workers, result, [&](DrawContext& on) {
    std::vector<std::vector<Matrix>> sources(kinships.size());
    std::vector<std::optional<Splitter>> splitters(kinships.size());
    Vector whole = effects.col(on.draw);
    on.frames.scale_effects(-1, whole);
    Vector parts(whole.size());
    for (std::size_t f = 0; f < families.size(); ++f) {
      const int pattern = families.pattern[f];
      const auto weights =
          model.sources.weights.middleCols(families.first_row[f], families.members(f));
      std::optional<Splitter>& splitter = splitters[pattern];
      if (!splitter) sources[pattern] = covariances_apart(kinships[pattern], on.at.covariance);
      if (!splitter || splitter->weights != weights) {
        splitter.emplace(sources[pattern], weights, wanted);
      }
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
