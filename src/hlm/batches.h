#ifndef HERITWIN_HLM_BATCHES_H
#define HERITWIN_HLM_BATCHES_H

#include <vector>

#include "hlm/reduction.h"

namespace heritwin::hlm {

// Reduced observations, laid out in lanes. A slot is one observation of each family in a batch. An
// observation that a family lacks is padding: noise of its own level, with no data.
struct Batches {
  // With `observed` given, many families of one design are replaced by fewer that have the same
  // cross-products, and the cost of a gradient stops growing with the sample.
  Batches(const Model& model, const Reduction& reduction, const Vector& observed);

  // Families with the same relationships and the same observations.
  struct Group {
    int pattern = 0;
    std::vector<int> first;  // Per observation, its first source among the family's.
    int batches = 0;
  };
  std::vector<Group> groups;  // Sorted by pattern.
  Lanes weight;               // Per batch: how many families each lane stands for.

  // Per slot.
  LaneDesign steady_x;  // The columns that the pooled sum of squares does not depend on.
  LaneDesign varying_x;
  LaneDesign level;  // The padding has the one after the last.
  Lanes z;
  Lanes y;
  std::vector<int> source;  // Like y: the reduction's observation, or -1 for padding.
};

}  // namespace heritwin::hlm

#endif
