#ifndef HERITWIN_SCAN_CLUSTERS_H
#define HERITWIN_SCAN_CLUSTERS_H

#include <cstdint>
#include <vector>

namespace heritwin::scan {

// Which traits are neighbours. Each lists either its neighbours or its hubs, and all traits that
// share a hub are neighbours, as the edges of a connectome are at a node.
class Graph {
 public:
  // `ends` has the first trait of each edge and then the second, counted from 1.
  Graph(int traits, const int* ends, std::size_t edges);
  // `hubs` has each trait's first hub and then its second, counted from 1.
  Graph(int traits, const int* hubs);

  int hubs() const { return hubs_; }
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  const int* begin(const int trait) const { return neighbours_.data() + starts_[trait]; }
  const int* end(const int trait) const { return neighbours_.data() + starts_[trait + 1]; }

 private:
  std::vector<std::size_t> starts_;
  std::vector<int> neighbours_;
  int hubs_ = 0;
};

// The clusters of a map at every threshold, as a forest. Traits enter from the highest down, and
// each becomes the parent of the clusters that it touches.
class ClusterTree {
 public:
  explicit ClusterTree(const Graph& graph)
      : graph_(graph), rank_(graph.hubs() > 0 ? graph.hubs() : graph.size()) {}

  // Of the traits at which `sign` times the map is above `floor`, which must not be negative.
  void grow(const float* map, float sign, float floor);

  // Each of these writes to the traits in the tree, and leaves the others as they are.

  // The integral of extent^E height^2 over the thresholds, with E = 1/2 in a volume and else 1.
  void enhance(const std::vector<bool>& in_volume, float* out);
  // The sum of the squared map over the trait's cluster.
  void weigh(float* out);
  // The highest-numbered node of the trait's cluster, which tells clusters apart.
  void label(int* out);

 private:
  struct Node {
    float height;
    int trait;
  };

  void sort_nodes();
  int find_top(int node);

  const Graph& graph_;
  std::vector<int> rank_;  // by trait, its node. Or by hub, the node that last came to it
  std::vector<Node> nodes_, spare_;
  // By node. `shortcut_` leads to the same top as `parent_`, in fewer steps.
  std::vector<int> parent_, shortcut_, extent_;
  std::vector<double> sums_;
};

}  // namespace heritwin::scan

#endif
