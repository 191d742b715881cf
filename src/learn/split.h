#ifndef HERITWIN_LEARN_SPLIT_H
#define HERITWIN_LEARN_SPLIT_H

#include <cstdint>
#include <vector>

#include "core/random.h"

namespace heritwin::learn {

// Per pair, 1 for MZ and 0 for DZ.
using Labels = std::vector<int>;

// The pairs on one side of a split, and how many copies of each oversampling left there.
struct Part {
  std::vector<int> pairs;
  std::vector<int> copies;

  static Part from_copies(const std::vector<int>& copies_per_pair);
  // Each pair as many times as it has copies.
  std::vector<int> expanded() const;
};

struct Split {
  Part train;
  Part test;
};

enum class Protocol : std::uint8_t {
  // Whole families are split first. Copies stay in the training part and are left out together.
  holdout,
  // Oversampling comes first, and every copy then counts as a pair of its own.
  han2020
};

// `family` numbers each pair's family from 0, in order. A family's pairs share one label.
Split draw_split(const Labels& labels, const std::vector<int>& family, Protocol protocol,
                 double test_share, Random& random);

// Families swap labels only within a stratum. `stratum` numbers each family's from 0.
Labels permute_across_families(const Labels& labels, const std::vector<int>& family,
                               const std::vector<int>& stratum, Random& random);

}  // namespace heritwin::learn

#endif
