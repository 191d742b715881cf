#ifndef HERITWIN_SEM_BOOTSTRAP_H
#define HERITWIN_SEM_BOOTSTRAP_H

#include <cstdint>
#include <vector>

#include "core/families.h"

namespace heritwin::sem {

// Draws clusters with replacement, each from its own kind. A cluster stands for its `copies`.
class Resampler {
 public:
  Resampler(const std::vector<int>& kinds, std::vector<double> copies, std::uint64_t seed);

  // By cluster, how often it is drawn in this replicate.
  std::vector<double> counts(std::uint64_t replicate) const;
  // The families' weights in this replicate.
  std::vector<double> weights(const Families& families, std::uint64_t replicate) const;

 private:
  struct Kind {
    std::vector<int> clusters;
    std::vector<double> running_copies;
    bool has_single_copies = true;
  };

  const std::vector<double> copies_;
  const std::uint64_t seed_;
  std::vector<Kind> kinds_;
};

}  // namespace heritwin::sem

#endif
