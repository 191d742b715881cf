#include "scan/clusters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

namespace heritwin::scan {

Graph::Graph(const int traits, const int* const ends, const std::size_t edges)
    : starts_(traits + 1), neighbours_(2 * edges) {
  for (std::size_t i = 0; i < 2 * edges; ++i) ++starts_[ends[i] - 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t edge = 0; edge < edges; ++edge) {
    const int from = ends[edge] - 1;
    const int to = ends[edges + edge] - 1;
    neighbours_[--starts_[from]] = to;
    neighbours_[--starts_[to]] = from;
  }
}

Graph::Graph(const int traits, const int* const hubs) : starts_(traits + 1) {
  for (int trait = 0; trait < traits; ++trait) {
    for (const int hub : {hubs[trait], hubs[traits + trait]}) {
      neighbours_.push_back(hub - 1);
      hubs_ = std::max(hubs_, hub);
    }
    starts_[trait + 1] = neighbours_.size();
  }
}

// A radix sort, from the highest down. Positive floats are in the order of their bits.
void ClusterTree::sort_nodes() {
  constexpr unsigned kBits = 11;
  spare_.resize(nodes_.size());
  for (unsigned shift = 0; shift < 32; shift += kBits) {
    const auto digit = [shift](const Node& node) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, &node.height, sizeof bits);
      return (~bits >> shift) & ((1U << kBits) - 1);
    };
    std::array<int, (1U << kBits) + 1> starts{};
    for (const Node& node : nodes_) ++starts[digit(node) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Node& node : nodes_) spare_[starts[digit(node)]++] = node;
    nodes_.swap(spare_);
  }
}

int ClusterTree::find_top(int node) {
  while (shortcut_[node] != node) node = shortcut_[node] = shortcut_[shortcut_[node]];
  return node;
}

void ClusterTree::grow(const float* const map, const float sign, const float floor) {
  nodes_.resize(graph_.size());
  int count = 0;
  for (int trait = 0; trait < graph_.size(); ++trait) {
    nodes_[count] = {sign * map[trait], trait};
    count += sign * map[trait] > floor ? 1 : 0;
  }
  nodes_.resize(count);
  sort_nodes();
  std::fill(rank_.begin(), rank_.end(), std::numeric_limits<int>::max());
  const bool has_hubs = graph_.hubs() > 0;
  for (int node = 0; node < count && !has_hubs; ++node) rank_[nodes_[node].trait] = node;

  parent_.resize(count);
  std::iota(parent_.begin(), parent_.end(), 0);
  shortcut_ = parent_;
  extent_.assign(count, 1);
  for (int node = 0; node < count; ++node) {
    const int trait = nodes_[node].trait;
    for (const int* neighbour = graph_.begin(trait); neighbour != graph_.end(trait); ++neighbour) {
      const int earlier = has_hubs ? std::exchange(rank_[*neighbour], node) : rank_[*neighbour];
      if (earlier >= node) continue;
      const int top = find_top(earlier);
      if (top == node) continue;
      parent_[top] = shortcut_[top] = node;
      extent_[node] += extent_[top];
    }
  }
}

// A node's extent holds from its own height down to its parent's.
void ClusterTree::enhance(const std::vector<bool>& in_volume, float* const out) {
  const auto integral = [&](const int node) {
    const double height = nodes_[node].height;
    return height * height * height / 3;
  };
  sums_.resize(nodes_.size());
  for (int node = static_cast<int>(nodes_.size()) - 1; node >= 0; --node) {
    const int parent = parent_[node];
    const double weight = in_volume[nodes_[node].trait] ? std::sqrt(extent_[node]) : extent_[node];
    sums_[node] = parent == node ? weight * integral(node)
                                 : weight * (integral(node) - integral(parent)) + sums_[parent];
    out[nodes_[node].trait] = static_cast<float>(sums_[node]);
  }
}

void ClusterTree::weigh(float* const out) {
  const int count = static_cast<int>(nodes_.size());
  sums_.assign(count, 0);
  for (int node = 0; node < count; ++node) {
    const double height = nodes_[node].height;
    sums_[find_top(node)] += height * height;
  }
  for (int node = 0; node < count; ++node) {
    out[nodes_[node].trait] = static_cast<float>(sums_[find_top(node)]);
  }
}

void ClusterTree::label(int* const out) {
  for (int node = 0; node < static_cast<int>(nodes_.size()); ++node) {
    out[nodes_[node].trait] = find_top(node);
  }
}

}  // namespace heritwin::scan
