#include "learn/forest.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "learn/bootstrap.h"
#include "learn/grower.h"
#include "learn/metrics.h"
#include "learn/sweep.h"

namespace heritwin::learn {

ForestFit fit_forest(const SortedFeatures& features, const Labels& labels, const Split& split,
                     const ForestSettings& settings, Random& random, Progress& progress) {
  const std::vector<int>& test = split.test.pairs;
  ForestFit fit{std::vector<double>(test.size()), std::vector<double>(features.features())};
  Bootstrap bootstrap(split.train, features.pairs());
  std::vector<int> nodes(test.size());
  const auto vote = [&](const Tree& tree) {
    tree.add_importance(fit.importance);
    std::fill(nodes.begin(), nodes.end(), 0);
    for (int level = 0; level < tree.depth(); ++level) tree.descend(test, nodes);
    for (std::size_t i = 0; i < test.size(); ++i) fit.scores[i] += tree.mz_share(nodes[i]) - 0.5;
  };
  if (SweepGrower::suits(split.train, features.features(), settings.trees, settings.tree)) {
    SweepGrower grower(features, split.train.pairs, labels, settings.tree);
    for (int left = settings.trees; left > 0; left -= SweepGrower::kMostTrees) {
      progress.advance(0);
      const int count = std::min(left, SweepGrower::kMostTrees);
      for (const Tree& tree : grower.grow(count, bootstrap, random)) vote(tree);
    }
  } else {
    TreeGrower grower(features, split.train.pairs, labels);
    for (int grown = 0; grown < settings.trees; ++grown) {
      progress.advance(0);
      vote(grower.grow(bootstrap.draw(random), settings.tree, random));
    }
  }
  for (double& score : fit.scores) score /= settings.trees;
  const double total = std::accumulate(fit.importance.begin(), fit.importance.end(), 0.0);
  for (double& share : fit.importance) share = total > 0 ? share / total : 0;
  return fit;
}

// A tree cut off at some depth is a tree grown to that depth, and the first trees of a forest are a
// smaller forest. So one large, deep forest gives every point of both curves.
std::vector<double> tune_forest(const SortedFeatures& features, const Labels& labels,
                                const Part& train, const Protocol protocol,
                                const ForestSettings& settings, const TuningGrid& grid,
                                Random& random, Progress& progress) {
  const std::vector<int> pair_of_row = train.expanded();
  const Part rows{pair_of_row, std::vector<int>(pair_of_row.size(), 1)};
  std::vector<double> votes_by_size(pair_of_row.size());
  std::vector<std::vector<double>> votes_by_depth(grid.depths.size(), votes_by_size);
  std::vector<double> accuracy;
  Bootstrap bootstrap(train, features.pairs());
  TreeGrower grower(features, train.pairs, labels);
  for (int size = 1; size <= std::max(settings.trees, grid.trees.back()); ++size) {
    progress.advance(0);
    const bool counts_for_depth = size <= settings.trees;
    const int limit = counts_for_depth ? std::numeric_limits<int>::max() : settings.tree.depth;
    const Tree& tree =
        grower.grow(bootstrap.draw(random), {limit, settings.tree.candidates}, random);
    const std::vector<int> unseen = bootstrap.rows_out_of_bag(protocol);
    std::vector<int> pairs(unseen.size());
    for (std::size_t i = 0; i < unseen.size(); ++i) pairs[i] = pair_of_row[unseen[i]];

    std::vector<int> nodes(unseen.size());
    int level = 0;
    const auto vote = [&](const int depth, std::vector<double>& votes) {
      if (level > depth) nodes.assign(unseen.size(), level = 0);
      for (; level < std::min(depth, tree.depth()); ++level) tree.descend(pairs, nodes);
      for (std::size_t i = 0; i < unseen.size(); ++i) {
        votes[unseen[i]] += tree.mz_share(nodes[i]) - 0.5;
      }
    };
    for (std::size_t i = 0; counts_for_depth && i < grid.depths.size(); ++i) {
      vote(grid.depths[i], votes_by_depth[i]);
    }
    vote(settings.tree.depth, votes_by_size);
    if (std::binary_search(grid.trees.begin(), grid.trees.end(), size)) {
      accuracy.push_back(balanced_accuracy(votes_by_size, rows, labels));
    }
  }
  for (const std::vector<double>& votes : votes_by_depth) {
    accuracy.push_back(balanced_accuracy(votes, rows, labels));
  }
  return accuracy;
}

}  // namespace heritwin::learn
