#include "scan/permute.h"

#include <algorithm>
#include <array>

#include "core/random.h"

namespace heritwin::scan {
namespace {

// The statistics are the product of the scores with a matrix of labels. Those are 0 or 1, so it
// takes only additions, made for several traits at once. Each trait's sum runs in the order of the
// families, wherever the trait lies in its block.
using Tile = Eigen::Array<float, kTileWidth, Eigen::Dynamic>;
using Sums = Eigen::Array<float, kTileWidth, 1>;

// The labellings that share one pass over the scores: as many as fit in about 50 MB.
int group_size(const Index traits) {
  return static_cast<int>(std::clamp<Index>(12'000'000 / traits, 32, 128));
}

// The families that are called MZ, or that keep their sign, in order.
std::vector<int> choose_families(const Permutations& job, const int labelling) {
  Random random(job.seed, labelling);
  std::vector<int> chosen;
  if (!job.strata) {
    for (int family = 0; family < job.scores.front().rows(); ++family) {
      if (labelling == 0 || random.uniform() < 0.5) chosen.push_back(family);
    }
    return chosen;
  }
  std::vector<char> labels;
  int first = 0;
  for (const int size : job.strata->sizes) {
    labels.assign(job.strata->is_mz.begin() + first, job.strata->is_mz.begin() + first + size);
    if (labelling > 0) random.shuffle(labels);
    for (int i = 0; i < size; ++i) {
      if (labels[i] != 0) chosen.push_back(first + i);
    }
    first += size;
  }
  return chosen;
}

// A column per labelling.
Eigen::MatrixXf statistic_maps(const Permutations& job, const int first, const int labellings,
                               Progress& progress) {
  std::vector<std::vector<int>> chosen(labellings);
  for (int i = 0; i < labellings; ++i) chosen[i] = choose_families(job, first + i);
  const std::vector<int> observed = choose_families(job, 0);
  Eigen::MatrixXf maps(job.caps.size(), labellings);
  Tile tile = Tile::Zero(kTileWidth, job.scores.front().rows());
  const auto sum = [&](const std::vector<int>& families) {
    Sums sums;
    job.loops->sum_rows(tile.data(), families.data(), static_cast<Index>(families.size()),
                        sums.data());
    return sums;
  };
  Index done = 0;
  for (const auto& block : job.scores) {
    for (Index start = 0; start < block.cols(); start += kTileWidth) {
      const Index width = std::min<Index>(kTileWidth, block.cols() - start);
      for (Index lane = 0; lane < width; ++lane) {
        tile.row(lane) = block.col(start + lane).transpose();
        if (job.caps[done + lane] < 0) tile.row(lane).setZero();
      }
      const Sums total = sum(observed);
      for (int i = 0; i < labellings; ++i) {
        Sums sums = sum(chosen[i]);
        if (!job.strata) sums = 2 * sums - total;
        maps.col(i).segment(done, width) = sums.head(width).matrix();
      }
      done += width;
      progress.advance(0);
    }
  }
  return maps;
}

// Positive and negative values form separate clusters.
void cluster_map(const Clustering& clustering, const bool is_two_sided, ClusterTree& tree,
                 const float* const map, Eigen::VectorXf& out) {
  out.setZero(clustering.graph.size());
  for (const float sign : {1.0F, -1.0F}) {
    if (sign < 0 && !is_two_sided) return;
    tree.grow(map, sign, clustering.threshold.value_or(0));
    if (clustering.threshold) {
      tree.weigh(out.data());
    } else {
      tree.enhance(clustering.in_volume, out.data());
    }
  }
}

void add_cluster_maxima(const Permutations& job, const Clustering& clustering,
                        const Eigen::MatrixXf& maps, const int first, Permuted& result,
                        Progress& progress) {
  ClusterTree tree(clustering.graph);
  Eigen::VectorXf clusters;
  for (int i = 0; i < maps.cols(); ++i, progress.advance()) {
    cluster_map(clustering, job.is_two_sided, tree, maps.col(i).data(), clusters);
    if (first + i == 0) result.observed.col(kClusterMap) = clusters;
    std::array<float, 2> largest{};
    for (Index trait = 0; trait < clusters.size(); ++trait) {
      float& own = largest[clustering.in_volume[trait] ? 1 : 0];
      if (clusters[trait] > own) own = clusters[trait];
    }
    result.maxima(first + i, kSurfaceMaximum) = largest[0];
    result.maxima(first + i, kVolumeMaximum) = largest[1];
  }
}

}  // namespace

Permuted permute(const Permutations& job, const Workers& workers) {
  const auto traits = static_cast<Index>(job.caps.size());
  const int labellings = job.count + 1;
  const int group = group_size(traits);
  Permuted result{Eigen::MatrixXf::Zero(traits, kMapFields),
                  Matrix::Zero(labellings, kMaximumFields),
                  Eigen::MatrixXf(traits, job.keeps_maps ? labellings : 0)};
  const auto run_group = [&](const std::size_t task, Progress& progress) {
    const int first = static_cast<int>(task) * group;
    const int count = std::min(group, labellings - first);
    Eigen::MatrixXf maps = statistic_maps(job, first, count, progress);
    for (Index trait = 0; first == 0 && trait < traits; ++trait) {
      const float cap = std::max(job.caps[trait], 0.0F);
      maps(trait, 0) = std::clamp(maps(trait, 0), -cap, cap);
    }
    if (first == 0) result.observed.col(kTraitMap) = maps.col(0);
    if (job.keeps_maps) result.maps.middleCols(first, count) = maps;
    for (int i = 0; i < count; ++i) {
      const float negative = job.is_two_sided ? -maps.col(i).minCoeff() : 0;
      result.maxima(first + i, kTraitMaximum) = std::max({maps.col(i).maxCoeff(), negative, 0.0F});
    }
    if (job.clustering) {
      add_cluster_maxima(job, *job.clustering, maps, first, result, progress);
    } else {
      progress.advance(count);
    }
  };
  run_tasks((labellings + group - 1) / group, workers, run_group);
  return result;
}

}  // namespace heritwin::scan
