#include "learn/split.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace heritwin::learn {
namespace {

using Classes = std::array<std::vector<int>, 2>;

Labels family_labels(const Labels& labels, const std::vector<int>& family) {
  Labels result(family.back() + 1);
  for (std::size_t pair = 0; pair < labels.size(); ++pair) result[family[pair]] = labels[pair];
  return result;
}

Classes by_class(const Labels& labels) {
  Classes classes;
  for (std::size_t i = 0; i < labels.size(); ++i) classes[labels[i]].push_back(i);
  return classes;
}

std::vector<bool> draw_test_families(const Labels& labels, const double test_share,
                                     Random& random) {
  std::vector<bool> held_out(labels.size());
  for (std::vector<int>& families : by_class(labels)) {
    random.shuffle(families);
    const long size = static_cast<long>(families.size());
    const long count = std::clamp(std::lround(test_share * size), 1L, size - 2);
    for (long i = 0; i < count; ++i) held_out[families[i]] = true;
  }
  return held_out;
}

// Every training pair stays, and random pairs of the smaller class are copied until both match.
Split split_then_oversample(const Labels& labels, const std::vector<int>& family,
                            const double test_share, Random& random) {
  const std::vector<bool> held_out =
      draw_test_families(family_labels(labels, family), test_share, random);
  std::vector<int> train(labels.size());
  std::vector<int> test(labels.size());
  Classes training;
  for (std::size_t pair = 0; pair < labels.size(); ++pair) {
    (held_out[family[pair]] ? test : train)[pair] = 1;
    if (train[pair] > 0) training[labels[pair]].push_back(pair);
  }
  if (training[0].size() > training[1].size()) training[0].swap(training[1]);
  const std::vector<int>& smaller = training[0];
  for (std::size_t size = smaller.size(); size < training[1].size(); ++size) {
    ++train[smaller[random.below(smaller.size())]];
  }
  return {Part::from_copies(train), Part::from_copies(test)};
}

// The smaller class is redrawn with replacement, and the split ignores class and family. Only a
// split that leaves a side with one class is drawn again.
Split oversample_then_split(const Labels& labels, const double test_share, Random& random) {
  Classes classes = by_class(labels);
  if (classes[0].size() > classes[1].size()) classes[0].swap(classes[1]);
  const long half = static_cast<long>(classes[1].size());
  std::vector<int> rows = classes[1];
  for (long i = 0; i < half; ++i) rows.push_back(classes[0][random.below(classes[0].size())]);

  const long count = std::clamp(std::lround(std::ceil(test_share * 2 * half)), 2L, 2 * half - 4);
  const auto mixed = [&](const auto first, const auto last) {
    return std::any_of(first, last, [&](const int pair) { return labels[pair] != labels[*first]; });
  };
  do {
    random.shuffle(rows);
  } while (!mixed(rows.begin(), rows.begin() + count) || !mixed(rows.begin() + count, rows.end()));

  std::vector<int> train(labels.size());
  std::vector<int> test(labels.size());
  for (long i = 0; i < 2 * half; ++i) ++(i < count ? test : train)[rows[i]];
  return {Part::from_copies(train), Part::from_copies(test)};
}

}  // namespace

Part Part::from_copies(const std::vector<int>& copies_per_pair) {
  Part part;
  for (std::size_t pair = 0; pair < copies_per_pair.size(); ++pair) {
    if (copies_per_pair[pair] == 0) continue;
    part.pairs.push_back(pair);
    part.copies.push_back(copies_per_pair[pair]);
  }
  return part;
}

std::vector<int> Part::expanded() const {
  std::vector<int> rows;
  for (std::size_t i = 0; i < pairs.size(); ++i) rows.insert(rows.end(), copies[i], pairs[i]);
  return rows;
}

Split draw_split(const Labels& labels, const std::vector<int>& family, const Protocol protocol,
                 const double test_share, Random& random) {
  return protocol == Protocol::holdout ? split_then_oversample(labels, family, test_share, random)
                                       : oversample_then_split(labels, test_share, random);
}

Labels permute_across_families(const Labels& labels, const std::vector<int>& family,
                               const std::vector<int>& stratum, Random& random) {
  const Labels original = family_labels(labels, family);
  std::vector<Labels> pools(*std::max_element(stratum.begin(), stratum.end()) + 1);
  for (std::size_t i = 0; i < original.size(); ++i) pools[stratum[i]].push_back(original[i]);
  for (Labels& pool : pools) random.shuffle(pool);

  Labels shuffled(original.size());
  std::vector<std::size_t> dealt(pools.size());
  for (std::size_t i = 0; i < shuffled.size(); ++i) {
    shuffled[i] = pools[stratum[i]][dealt[stratum[i]]++];
  }
  Labels result(labels.size());
  for (std::size_t pair = 0; pair < labels.size(); ++pair) result[pair] = shuffled[family[pair]];
  return result;
}

}  // namespace heritwin::learn
