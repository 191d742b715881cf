#include "learn/resample.h"

#include "learn/metrics.h"
#include "learn/ridge.h"

namespace heritwin::learn {
namespace {

enum class Job : std::uint8_t { estimate, permute, tune };

Random stream(const Study& study, const Job job, const std::size_t task) {
  return {study.seed, (static_cast<std::uint64_t>(job) << 32U) + task};
}

SortedFeatures sort_features(const Study& study) {
  return {study.x.data(), static_cast<int>(study.x.rows()), static_cast<int>(study.x.cols())};
}

Split next_split(const Study& study, const Labels& labels, Random& random) {
  return draw_split(labels, study.family, study.protocol, study.test_share, random);
}

RidgeFit ridge_on(const Study& study, const Labels& labels, const Part& train, Progress& progress) {
  const Matrix& x = study.basis.size() > 0 ? study.reduced : study.x;
  return fit_ridge(x, labels, train, study.alphas, study.protocol, progress);
}

std::vector<double> scores_of(const Part& part, const Vector& scores) {
  std::vector<double> result(part.pairs.size());
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = scores[part.pairs[i]];
  return result;
}

double accuracy(const Study& study, const std::vector<double>& scores, const Part& test,
                const Labels& labels) {
  return study.protocol == Protocol::holdout ? balanced_accuracy(scores, test, labels)
                                             : plain_accuracy(scores, test, labels);
}

Eigen::Map<const Vector> as_vector(const std::vector<double>& values) {
  return {values.data(), static_cast<Index>(values.size())};
}

void record(const Study& study, const std::vector<double>& scores, const Part& test,
            const Index column, ModelResults& results) {
  const Roc roc = roc_curve(scores, test, study.labels);
  results.accuracy[column] = accuracy(study, scores, test, study.labels);
  results.auc[column] = roc.area;
  results.roc.col(column) = as_vector(roc.sensitivity);
}

}  // namespace

Resampled resample(const Study& study, const int iterations, const Split* const fixed,
                   const Workers& workers) {
  const SortedFeatures features = sort_features(study);
  const Matrix weights = Matrix::Zero(study.x.cols(), iterations);
  const ModelResults blank{Vector::Zero(iterations), Vector::Zero(iterations),
                           Matrix::Zero(kRocPoints, iterations), weights};
  Resampled results{blank, blank, weights, weights, std::vector<int>(iterations)};
  run_tasks(iterations, workers, [&](const std::size_t task, Progress& progress) {
    const Index column = static_cast<Index>(task);
    Random random = stream(study, Job::estimate, task);
    const Split split = fixed != nullptr ? *fixed : next_split(study, study.labels, random);

    RidgeFit ridge = ridge_on(study, study.labels, split.train, progress);
    if (study.basis.size() > 0) ridge.weights = study.basis * ridge.weights;
    record(study, scores_of(split.test, ridge.scores), split.test, column, results.ridge);
    results.ridge.weights.col(column) = ridge.weights;
    results.penalty_choice[task] = ridge.choice;
    results.patterns.col(column) = activation_pattern(study.x, ridge.scores, split.train);
    results.univariate.col(column) = univariate_slopes(study.x, study.labels, split.train);

    const ForestFit forest =
        fit_forest(features, study.labels, split, study.forest, random, progress);
    record(study, forest.scores, split.test, column, results.forest);
    results.forest.weights.col(column) = as_vector(forest.importance);
    progress.advance();
  });
  return results;
}

std::vector<int> choose_penalties(const Study& study, const int iterations,
                                  const Workers& workers) {
  std::vector<int> choices(iterations);
  run_tasks(iterations, workers, [&](const std::size_t task, Progress& progress) {
    Random random = stream(study, Job::estimate, task);
    const Split split = next_split(study, study.labels, random);
    choices[task] = ridge_on(study, study.labels, split.train, progress).choice;
    progress.advance();
  });
  return choices;
}

Matrix permuted_accuracy(const Study& study, const std::vector<int>& stratum,
                         const int permutations, const int splits, const Workers& workers) {
  const SortedFeatures features = sort_features(study);
  Matrix means = Matrix::Zero(2, permutations + 1);
  run_tasks(permutations + 1, workers, [&](const std::size_t task, Progress& progress) {
    const Index column = static_cast<Index>(task);
    Random random = stream(study, Job::permute, task);
    const Labels labels =
        task == 0 ? study.labels
                  : permute_across_families(study.labels, study.family, stratum, random);
    for (int i = 0; i < splits; ++i) {
      const Split split = next_split(study, labels, random);
      const RidgeFit ridge = ridge_on(study, labels, split.train, progress);
      const ForestFit forest = fit_forest(features, labels, split, study.forest, random, progress);
      means(0, column) += accuracy(study, scores_of(split.test, ridge.scores), split.test, labels);
      means(1, column) += accuracy(study, forest.scores, split.test, labels);
    }
    progress.advance();
  });
  return means / splits;
}

Matrix tuning_curves(const Study& study, const TuningGrid& grid, const std::vector<int>& candidates,
                     const int iterations, const Workers& workers) {
  const SortedFeatures features = sort_features(study);
  const Index points = static_cast<Index>(grid.trees.size() + grid.depths.size());
  Matrix curves(points * static_cast<Index>(candidates.size()), iterations);
  run_tasks(iterations, workers, [&](const std::size_t task, Progress& progress) {
    Random random = stream(study, Job::tune, task);
    const Split split = next_split(study, study.labels, random);
    Index start = 0;
    for (const int count : candidates) {
      const ForestSettings settings{study.forest.trees, {study.forest.tree.depth, count}};
      const std::vector<double> curve = tune_forest(
          features, study.labels, split.train, study.protocol, settings, grid, random, progress);
      curves.col(static_cast<Index>(task)).segment(start, points) = as_vector(curve);
      start += points;
    }
    progress.advance();
  });
  return curves;
}

}  // namespace heritwin::learn
