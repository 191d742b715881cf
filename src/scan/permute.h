#ifndef HERITWIN_SCAN_PERMUTE_H
#define HERITWIN_SCAN_PERMUTE_H

#include <cstdint>
#include <optional>
#include <vector>

#include "core/parallel.h"
#include "scan/clusters.h"
#include "scan/job.h"

namespace heritwin::scan {

struct Clustering {
  Graph graph;
  std::vector<bool> in_volume;  // by trait
  // Cluster mass above this threshold, or without one TFCE.
  std::optional<float> threshold;
};

struct Permutations {
  // Blocks of traits, each with a column of the families' scores per trait.
  std::vector<Eigen::Map<const Eigen::MatrixXf>> scores;
  // By trait: the largest size of its observed statistic. It takes no part if that is negative.
  std::vector<float> caps;
  // Zygosity is permuted within these. Without them, each family's score takes a random sign.
  std::optional<Strata> strata;
  bool is_two_sided = false;
  int count = 0;
  std::uint64_t seed = 0;
  std::optional<Clustering> clustering;
  bool keeps_maps = false;
  const KernelTable* loops = nullptr;
};

// A map of the statistic, and one of its clusters' statistic.
enum MapField { kTraitMap, kClusterMap, kMapFields };
// The largest statistic of a trait, and of a cluster off and in a volume.
enum MaximumField { kTraitMaximum, kSurfaceMaximum, kVolumeMaximum, kMaximumFields };

// The labellings are the observed one, and then one per permutation.
struct Permuted {
  Eigen::MatrixXf observed;  // a row per trait
  Matrix maxima;             // a row per labelling
  Eigen::MatrixXf maps;      // traits x labellings, if they are kept
};

Permuted permute(const Permutations& job, const Workers& workers);

}  // namespace heritwin::scan

#endif
