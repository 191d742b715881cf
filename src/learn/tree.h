#ifndef HERITWIN_LEARN_TREE_H
#define HERITWIN_LEARN_TREE_H

#include <cstddef>
#include <limits>
#include <vector>

#include "learn/features.h"

namespace heritwin::learn {

struct TreeSettings {
  int depth;
  int candidates;
};

// The weight of a node's pairs, and of its MZ pairs.
struct Weights {
  int all;
  int mz;

  bool is_mixed() const { return mz > 0 && mz < all; }
};

// A classification tree. Its nodes are numbered level by level, from the root at 0.
class Tree {
 public:
  explicit Tree(const SortedFeatures& features) : features_(&features) { nodes_.reserve(64); }

  void plant(const Weights& root) {
    nodes_.clear();
    add_node(root, 0);
  }

  // Cuts between the values `below` and `above`. `score` is the node's weight times the fall in
  // Gini impurity. Returns the left child, which the right one follows.
  int split(const int node, const int feature, const double below, const double above,
            const float score, const Weights& left) {
    Node& parent = nodes_[node];
    // The nudge sends a value that lies exactly midway left, whatever its rounding error.
    parent.threshold = (below + above) / 2 + kTiedValues / 4;
    parent.values = features_->values(feature);
    parent.left = size();
    parent.feature = feature;
    parent.gain = static_cast<double>(score) / parent.weights.all;
    const Weights right{parent.weights.all - left.all, parent.weights.mz - left.mz};
    const int depth = parent.depth + 1;
    add_node(left, depth);
    add_node(right, depth);
    return size() - 2;
  }

  int size() const { return static_cast<int>(nodes_.size()); }
  int depth() const { return nodes_.back().depth; }
  int depth(const int node) const { return nodes_[node].depth; }
  const Weights& weights(const int node) const { return nodes_[node].weights; }
  double mz_share(const int node) const { return nodes_[node].mz_share; }

  // Moves each of `pairs` from its node one level down. Leaves keep theirs.
  void descend(const std::vector<int>& pairs, std::vector<int>& nodes) const {
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Node& node = nodes_[nodes[i]];
      nodes[i] = node.left + static_cast<int>(node.values[pairs[i]] > node.threshold);
    }
  }

  // Adds each feature's share of this tree's decrease in impurity.
  void add_importance(std::vector<double>& importance) const {
    double total = 0;
    for (const Node& node : nodes_) total += node.gain;
    if (total == 0) return;
    const double scale = 1 / total;
    for (const Node& node : nodes_) importance[node.feature] += node.gain * scale;
  }

 private:
  struct Node {
    const double* values;
    double threshold;
    double mz_share;
    double gain;
    int left;
    int feature;
    int depth;
    Weights weights;
  };

  void add_node(const Weights& weights, const int depth) {
    Node& node = nodes_.emplace_back();
    node.values = features_->values(0);
    node.threshold = std::numeric_limits<double>::infinity();
    node.mz_share = static_cast<double>(weights.mz) / weights.all;
    node.left = size() - 1;
    // A leaf adds no importance. Spread over the features, its additions need not wait in line.
    node.feature = node.left < features_->features() ? node.left : 0;
    node.depth = depth;
    node.weights = weights;
  }

  const SortedFeatures* features_;
  std::vector<Node> nodes_;
};

}  // namespace heritwin::learn

#endif
