#ifndef HERITWIN_LEARN_SWEEP_H
#define HERITWIN_LEARN_SWEEP_H

#include <cstdint>
#include <memory>
#include <vector>

#include "learn/bootstrap.h"
#include "learn/kernels/table.h"
#include "learn/tree.h"

namespace heritwin::learn {

// Grows many shallow trees together, level by level. The nodes that drew a feature, in whichever
// tree, are the lanes of one pass over the training pairs in that feature's order. The pass has no
// branch, but visits every pair for every node, so deep trees are left to TreeGrower.
class SweepGrower {
 public:
  static constexpr int kMostTrees = 128;

  static bool suits(const Part& train, int features, int trees, const TreeSettings& settings);

  SweepGrower(const SortedFeatures& features, const std::vector<int>& train, const Labels& labels,
              const TreeSettings& settings);

  std::vector<Tree> grow(int count, Bootstrap& bootstrap, Random& random);

 private:
  // A node that can be cut. Its `row` has a byte for the weight of each training pair.
  struct Open {
    Tree* tree;
    int node;
    std::uint8_t* row;
    // The node's weight, as SweepLanes has it.
    std::int32_t total;
  };

  // A feature drawn for an open node, and its best cut.
  struct Trial {
    int open;
    int feature;
    float score;
    int cut;
    std::int32_t left;
  };

  // A feature's order of the training pairs, which go by their places in a row.
  struct Order {
    std::vector<double> values;
    std::vector<SweepStep> steps;
    std::vector<std::int16_t> rank_of;
    // The rank of the last pair on the left of each cut.
    std::vector<std::int16_t> last_left;
  };

  Order order_by(int feature, const std::vector<int>& member, std::vector<int>& sorted) const;
  void plant(Tree& tree, const std::vector<int>& weights);
  void keep_open(Tree& tree, int node, std::uint8_t* row);
  std::vector<Trial> try_features(const std::vector<Open>& open, int candidates, Random& random);
  void sweep(const std::vector<Open>& open, int feature, Trial* const* trials, int count);
  void divide(const Open& open, const Trial& trial);

  const SortedFeatures& features_;
  const std::vector<int>& train_;
  const Labels& labels_;
  const TreeSettings settings_;
  const KernelTable& kernels_;
  const std::size_t width_;
  std::vector<Order> orders_;
  std::vector<int> feature_order_;
  std::unique_ptr<std::uint8_t[]> rows_;
  std::size_t rows_used_ = 0;
  std::vector<Open> next_;
  // The lanes' rows, interleaved four bytes at a time, and the weights left of each cut.
  std::vector<std::uint32_t> words_;
  std::vector<std::int32_t> lefts_;
};

}  // namespace heritwin::learn

#endif
