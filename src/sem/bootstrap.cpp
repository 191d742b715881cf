#include "sem/bootstrap.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>

#include "core/random.h"

namespace heritwin::sem {

Resampler::Resampler(const std::vector<int>& kinds, std::vector<double> copies,
                     const std::uint64_t seed)
    : copies_(std::move(copies)),
      seed_(seed),
      kinds_(*std::max_element(kinds.begin(), kinds.end()) + 1) {
  for (int cluster = 0; cluster < static_cast<int>(kinds.size()); ++cluster) {
    Kind& kind = kinds_[kinds[cluster]];
    const double before = kind.clusters.empty() ? 0 : kind.running_copies.back();
    kind.clusters.push_back(cluster);
    kind.running_copies.push_back(before + copies_.at(cluster));
    if (copies_[cluster] != 1) kind.has_single_copies = false;
  }
}

std::vector<double> Resampler::counts(const std::uint64_t replicate) const {
  Random random(seed_, replicate);
  std::vector<double> result(copies_.size());
  for (const Kind& kind : kinds_) {
    const std::vector<double>& running = kind.running_copies;
    for (auto left = std::llround(running.back()); left > 0; --left) {
      const double at = random.uniform() * running.back();
      const auto place =
          kind.has_single_copies
              ? static_cast<std::ptrdiff_t>(at)
              : std::lower_bound(running.begin(), running.end(), at) - running.begin();
      ++result[kind.clusters.at(place)];
    }
  }
  return result;
}

std::vector<double> Resampler::weights(const Families& families,
                                       const std::uint64_t replicate) const {
  const std::vector<double> drawn = counts(replicate);
  std::vector<double> result = families.weight;
  for (std::size_t family = 0; family < result.size(); ++family) {
    const int cluster = families.cluster[family];
    result[family] *= drawn.at(cluster) / copies_[cluster];
  }
  return result;
}

}  // namespace heritwin::sem
