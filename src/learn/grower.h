#ifndef HERITWIN_LEARN_GROWER_H
#define HERITWIN_LEARN_GROWER_H

#include <cstdint>
#include <vector>

#include "core/random.h"
#include "learn/cut.h"
#include "learn/features.h"
#include "learn/split.h"
#include "learn/tree.h"

namespace heritwin::learn {

// Grows a tree of any depth, a node at a time, for each bootstrap sample of one training part.
class TreeGrower {
 public:
  TreeGrower(const SortedFeatures& features, const std::vector<int>& train, const Labels& labels);
  TreeGrower(const TreeGrower&) = delete;
  TreeGrower& operator=(const TreeGrower&) = delete;

  // `weights` counts each pair of the whole table in the bootstrap sample. The tree lasts until the
  // next is grown.
  const Tree& grow(const std::vector<int>& weights, const TreeSettings& settings, Random& random);

 private:
  Cut best_cut(const Span& span, int candidates, Random& random);
  void divide(int node, const Cut& cut);

  const SortedFeatures& features_;
  const Levels levels_;
  // A node takes the narrowest words that hold its weight.
  CutSearch<std::uint16_t> small_search_;
  CutSearch<std::uint32_t> medium_search_;
  CutSearch<std::uint64_t> large_search_;
  std::array<std::vector<std::uint32_t>, 2> pairs_of_class_;
  Tree tree_;
  // By node.
  std::vector<Span> spans_;
  std::vector<Member> members_;
  std::vector<Member> right_members_;
  std::vector<int> feature_order_;
};

}  // namespace heritwin::learn

#endif
