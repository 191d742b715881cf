#ifndef HERITWIN_LEARN_BOOTSTRAP_H
#define HERITWIN_LEARN_BOOTSTRAP_H

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/random.h"
#include "learn/split.h"

namespace heritwin::learn {

// An integer in [0, count), for counts below 2^20. It is quicker than Random::below().
inline std::size_t small_index(Random& random, const std::uint64_t count) {
  return ((random.bits() >> 20U) * count) >> 44U;
}

// Draws rows with replacement from a training part in which every copy is a row.
class Bootstrap {
 public:
  Bootstrap(const Part& train, const int pairs)
      : owner_(train.expanded()), draws_(owner_.size()), weights_(pairs) {}

  // Returns the weight of each pair of the whole table.
  const std::vector<int>& draw(Random& random) {
    const std::size_t rows = owner_.size();
    std::fill(draws_.begin(), draws_.end(), 0);
    std::fill(weights_.begin(), weights_.end(), 0);
    for (std::size_t i = 0; i < rows; ++i) {
      const std::size_t row = small_index(random, rows);
      draws_[row] = 1;
      ++weights_[owner_[row]];
    }
    return weights_;
  }

  std::vector<int> rows_out_of_bag(const Protocol protocol) const {
    std::vector<int> rows;
    for (std::size_t row = 0; row < owner_.size(); ++row) {
      const int seen = protocol == Protocol::holdout ? weights_[owner_[row]] : draws_[row];
      if (seen == 0) rows.push_back(static_cast<int>(row));
    }
    return rows;
  }

 private:
  std::vector<int> owner_;
  std::vector<int> draws_;
  std::vector<int> weights_;
};

}  // namespace heritwin::learn

#endif
