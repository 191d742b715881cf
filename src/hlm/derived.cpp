#include "hlm/derived.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "hlm/sampled.h"
#include "hlm/split.h"

namespace heritwin::hlm {
namespace {

// Keeps each purpose's streams apart from the others' and from the chains'.
enum class Purpose : std::uint64_t { kIntegrate = 1, kGibbs, kSplit };

// What one draw's work has at hand. Each thread builds the tools that its work needs, once.
struct DrawContext {
  const Model& model;
  const FitDraws& draws;
  Progress& progress;
  Frames frames{model};
  Parameters at{};
  Index draw = 0;
  std::optional<SampledLikelihood> likelihood{};
  std::optional<Conditional> without_evidence{};
  std::optional<Splitter> splitter{};
  std::vector<Vector> parts{};
  std::vector<Random> streams{};

  template <typename Tool>
  Tool& built(std::optional<Tool>& tool) const {
    return tool ? *tool : tool.emplace(model);
  }
  Random random_for(const std::size_t family, const Purpose purpose) const {
    return {draws.seed + (static_cast<std::uint64_t>(model.families.cluster[family]) << 33U),
            (static_cast<std::uint64_t>(purpose) << 32U) + draws.ids[draw]};
  }
  // Starting a stream is a long chain of steps, which overlap only if many are started together.
  std::vector<Random>& streams_for(const Purpose purpose) {
    streams.clear();
    for (std::size_t f = 0; f < model.families.size(); ++f) {
      streams.push_back(random_for(f, purpose));
    }
    return streams;
  }
};

void for_each_draw(const Model& model, const FitDraws& draws, const Workers& workers,
                   const std::function<void(DrawContext&)>& task) {
  run_tasks(workers.threads, workers, [&](const std::size_t thread, Progress& progress) {
    DrawContext on{model, draws, progress};
    for (on.draw = static_cast<Index>(thread); on.draw < draws.values.cols();
         on.draw += workers.threads) {
      set_parameters(model, draws.values.col(on.draw), on.frames, on.at);
      task(on);
      progress.advance();
    }
  });
}

// The units' effects, relative to their frames.
Vector whole_effects(DrawContext& on, const EffectOrigin& origin) {
  const Model& model = on.model;
  Vector effects = Vector::Zero(model.units() * model.effects);
  if (origin.sampled.size() > 0) {
    effects = origin.sampled.col(on.draw);
    on.frames.scale_effects(-1, effects);
    return effects;
  }
  Vector normals(effects.size());
  std::vector<Random>& streams = on.streams_for(Purpose::kGibbs);
  for (std::size_t f = 0; f < streams.size(); ++f) {
    std::generate_n(&normals[model.families.first_row[f] * model.effects],
                    model.families.members(f) * model.effects, [&] { return streams[f].normal(); });
  }
  if (!origin.is_prior) return on.built(on.likelihood).draw(on.at, normals);
  Vector densities(model.families.size());
  on.built(on.without_evidence).condition(on.at.covariance, effects);
  on.built(on.without_evidence).place(normals, effects, densities);
  return effects;
}

}  // namespace

void family_log_likelihoods(const Model& model, const FitDraws& draws, const int pairs,
                            const Workers& workers, MatrixSlot result) {
  for_each_draw(model, draws, workers, [&](DrawContext& on) {
    Random random = on.random_for(0, Purpose::kIntegrate);
    result.col(on.draw) = on.built(on.likelihood).integrate(on.at, pairs, random, on.progress);
  });
}

void sum_effects(const Model& model, const FitDraws& draws, const EffectOrigin& origin,
                 const EffectSums& sums, const Workers& workers, MatrixSlot result) {
  const bool is_split = *std::max_element(sums.set.begin(), sums.set.end()) >= 0;
  for_each_draw(model, draws, workers, [&](DrawContext& on) {
    const Vector whole = whole_effects(on, origin);
    if (is_split) {
      on.built(on.splitter)
          .split(on.at.covariance, whole, on.streams_for(Purpose::kSplit), sums.sets, on.parts);
    }
    Vector scales = Vector::Ones(model.effects);
    on.frames.scale_effects(1, scales);
    for (Index row = 0; row < result.rows(); ++row) {
      const Vector& from = sums.set[row] < 0 ? whole : on.parts[sums.set[row]];
      const double* const effects = &from[sums.unit[row] * model.effects];
      double total = 0;
      for (Index a = 0; a < model.effects; ++a) {
        total += sums.weights(a, row) * scales[a] * effects[a];
      }
      result(row, on.draw) = total;
    }
  });
}

}  // namespace heritwin::hlm
