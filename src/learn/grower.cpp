#include "learn/grower.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "learn/bootstrap.h"

namespace heritwin::learn {

TreeGrower::TreeGrower(const SortedFeatures& features, const std::vector<int>& train,
                       const Labels& labels)
    : features_(features),
      levels_(features, train),
      small_search_(levels_, features.pairs()),
      medium_search_(levels_, features.pairs()),
      large_search_(levels_, features.pairs()),
      tree_(features),
      members_(train.size()),
      right_members_(train.size()),
      feature_order_(features.features()) {
  for (const int pair : train) pairs_of_class_[labels[pair]].push_back(pair);
  std::iota(feature_order_.begin(), feature_order_.end(), 0);
}

const Tree& TreeGrower::grow(const std::vector<int>& weights, const TreeSettings& settings,
                             Random& random) {
  int size = 0;
  const auto enrol = [&](const std::vector<std::uint32_t>& pairs) {
    int total = 0;
    int end = size;
    for (const std::uint32_t pair : pairs) {
      const int weight = weights[pair];
      members_[end] = {pair, static_cast<std::uint32_t>(weight)};
      end += static_cast<int>(weight > 0);
      total += weight;
    }
    size = end;
    return total;
  };
  const int dz_weight = enrol(pairs_of_class_[0]);
  const int first_mz = size;
  const int mz_weight = enrol(pairs_of_class_[1]);
  tree_.plant({dz_weight + mz_weight, mz_weight});
  spans_.assign(1, {0, first_mz, size, dz_weight + mz_weight, mz_weight});

  for (int node = 0; node < tree_.size() && tree_.depth(node) < settings.depth; ++node) {
    if (!tree_.weights(node).is_mixed()) continue;
    const Cut cut = best_cut(spans_[node], settings.candidates, random);
    if (cut.score > 0) divide(node, cut);
  }
  return tree_;
}

// As in scikit-learn, the search goes past the candidates until some feature can be cut.
Cut TreeGrower::best_cut(const Span& span, const int candidates, Random& random) {
  const int features = features_.features();
  Cut best;
  for (int tried = 0; tried < features && (tried < candidates || best.score == 0);) {
    const int count = std::clamp(candidates - tried, 1, kLanes);
    int* const drawn = &feature_order_[tried];
    for (int i = 0; i < count; ++i, ++tried) {
      std::swap(drawn[i], drawn[i + small_index(random, features - tried)]);
    }
    if (small_search_.holds(span)) {
      small_search_.improve(members_.data(), span, drawn, count, best);
    } else if (medium_search_.holds(span)) {
      medium_search_.improve(members_.data(), span, drawn, count, best);
    } else {
      large_search_.improve(members_.data(), span, drawn, count, best);
    }
  }
  return best;
}

void TreeGrower::divide(const int node, const Cut& cut) {
  const Span span = spans_[node];
  const std::uint32_t* const levels = levels_.by_pair(cut.feature);
  const std::uint32_t last = cut.level;
  Member* const members = members_.data();
  Member* left = members + span.begin;
  Member* right = right_members_.data();
  int left_dz = 0;
  // The distances from the cut to the nearest level on each side. On the other side they wrap
  // round to large numbers.
  std::uint32_t below = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t above = below;
  for (int i = span.begin; i < span.end; ++i) {
    const Member member = members[i];
    const std::uint32_t gap = last - levels[member.pair];
    const std::uint32_t goes_right = gap >> 31U;
    *left = *right = member;
    left += 1 - goes_right;
    right += goes_right;
    left_dz += static_cast<int>((1 - goes_right) & static_cast<std::uint32_t>(i < span.first_mz));
    below = std::min(below, gap);
    above = std::min(above, ~gap);
  }
  std::copy(right_members_.data(), right, left);

  tree_.split(node, cut.feature, levels_.value(cut.feature, last - below),
              levels_.value(cut.feature, last + 1 + above), cut.score,
              {cut.left_weight, cut.left_mz_weight});
  const int middle = static_cast<int>(left - members);
  spans_.push_back({span.begin, span.begin + left_dz, middle, cut.left_weight, cut.left_mz_weight});
  spans_.push_back({middle, middle + span.first_mz - span.begin - left_dz, span.end,
                    span.weight - cut.left_weight, span.mz_weight - cut.left_mz_weight});
}

}  // namespace heritwin::learn
