#include "learn/sweep.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

namespace heritwin::learn {
namespace {

constexpr int kMostDepth = 6;
// The product of two classes' weights is then exact in single precision.
constexpr int kMostWeight = 8192;
// A pair with this many copies is drawn over 255 times once in 1e38 trees.
constexpr int kMostCopies = 100;
constexpr std::size_t kRowStep = 16;
constexpr std::size_t kLineBytes = sizeof(std::uint32_t) * kSweepLanes;

// The first whole cache line of a buffer that has one to spare.
template <typename Word>
Word* aligned(std::vector<Word>& buffer) {
  void* start = buffer.data();
  std::size_t space = buffer.size() * sizeof(Word);
  return static_cast<Word*>(std::align(kLineBytes, space - kLineBytes, start, space));
}

// The lanes' words start one line into their buffer, so that a step may read from before them.
SweepStep step_for(const std::size_t place, const unsigned is_mz, const std::uint32_t cut) {
  const unsigned byte = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 2 * is_mz : 3 - 2 * is_mz;
  const std::size_t offset = (1 + place / 4) * kLineBytes + place % 4 - byte;
  return {static_cast<std::uint32_t>(offset), 0xFFU << (16U * is_mz), cut};
}

// The earliest of the best. Scores are not negative, so their bits sort as they do, and integers
// compare without a branch.
template <typename Trial>
const Trial& best_of(const Trial* const trials, const int count) {
  std::uint64_t winner = 0;
  for (int i = 0; i < count; ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &trials[i].score, sizeof bits);
    winner = std::max(winner, std::uint64_t{bits} << 32U | ~static_cast<std::uint32_t>(i));
  }
  return trials[~static_cast<std::uint32_t>(winner)];
}

}  // namespace

// With too few nodes per feature, most lanes would be idle.
bool SweepGrower::suits(const Part& train, const int features, const int trees,
                        const TreeSettings& settings) {
  return settings.depth <= kMostDepth &&
         std::min(trees, kMostTrees) * settings.candidates >= 4 * features &&
         std::accumulate(train.copies.begin(), train.copies.end(), 0) <= kMostWeight &&
         *std::max_element(train.copies.begin(), train.copies.end()) <= kMostCopies;
}

SweepGrower::SweepGrower(const SortedFeatures& features, const std::vector<int>& train,
                         const Labels& labels, const TreeSettings& settings)
    : features_(features),
      train_(train),
      labels_(labels),
      settings_(settings),
      kernels_(kernels()),
      width_((train.size() + kRowStep - 1) / kRowStep * kRowStep),
      feature_order_(features.features()),
      // Most rows are never used, so none is cleared here.
      rows_(new std::uint8_t[width_ * (1 + (kMostTrees << (settings.depth - 1)))]),
      words_((width_ / 4 + 3) * kSweepLanes),
      lefts_((train.size() + 1) * kSweepLanes) {
  std::iota(feature_order_.begin(), feature_order_.end(), 0);
  std::vector<int> member(features.pairs(), -1);
  for (int i = 0; i < static_cast<int>(train.size()); ++i)
    member[train[i]] = 2 * i + labels[train[i]];
  std::vector<int> sorted(train.size() + 1);
  orders_.reserve(feature_order_.size());
  for (const int feature : feature_order_) orders_.push_back(order_by(feature, member, sorted));
}

// A best cut never parts two untied neighbours of one class, in any node, so none is tried there.
// `member` has each pair's place in a row, doubled and with its label added, or else -1.
SweepGrower::Order SweepGrower::order_by(const int feature, const std::vector<int>& member,
                                         std::vector<int>& sorted) const {
  const int size = static_cast<int>(train_.size());
  Order order{std::vector<double>(size + 2), std::vector<SweepStep>(size),
              std::vector<std::int16_t>(width_), std::vector<std::int16_t>(size)};
  double* const values = order.values.data();
  const int* const pairs = features_.order(feature);
  for (int i = 0, rank = 0, count = features_.pairs(); i < count; ++i) {
    values[rank] = features_.values(feature)[pairs[i]];
    sorted[rank] = member[pairs[i]];
    rank += static_cast<int>(sorted[rank] >= 0);
  }
  values[size] = values[size + 1] = values[size - 1];
  const auto rises = [values](const int rank) {
    return static_cast<unsigned>(values[rank + 1] > values[rank] + kTiedValues);
  };
  std::uint32_t cut = 0;
  unsigned before = 1;
  unsigned here = rises(0);
  for (int rank = 0; rank < size; ++rank) {
    const auto own = static_cast<unsigned>(sorted[rank]);
    order.steps[rank] = step_for(own / 2, own % 2, cut);
    order.rank_of[own / 2] = order.last_left[cut] = static_cast<std::int16_t>(rank);
    const unsigned after = rises(rank + 1);
    cut += here & (~(before & after) | (own ^ static_cast<unsigned>(sorted[rank + 1])));
    before = std::exchange(here, after);
  }
  return order;
}

std::vector<Tree> SweepGrower::grow(const int count, Bootstrap& bootstrap, Random& random) {
  std::vector<Tree> trees;
  trees.reserve(count);
  rows_used_ = 0;
  for (int i = 0; i < count; ++i) plant(trees.emplace_back(features_), bootstrap.draw(random));

  while (!next_.empty()) {
    const std::vector<Open> open = std::exchange(next_, {});
    next_.reserve(2 * open.size());
    const std::vector<Trial> trials = try_features(open, settings_.candidates, random);
    std::vector<Open> uncut;
    for (auto own = trials.begin(); own != trials.end(); own += settings_.candidates) {
      const Trial& best = best_of(&*own, settings_.candidates);
      if (best.score > 0) {
        divide(open[best.open], best);
      } else {
        uncut.push_back(open[best.open]);
      }
    }
    // As in scikit-learn, the search goes past the candidates until some feature can be cut.
    int divided = -1;
    for (const Trial& trial : try_features(uncut, features_.features(), random)) {
      if (trial.score > 0 && std::exchange(divided, trial.open) != trial.open) {
        divide(uncut[trial.open], trial);
      }
    }
  }
  return trees;
}

void SweepGrower::plant(Tree& tree, const std::vector<int>& weights) {
  std::uint8_t* const row = &rows_[width_ * rows_used_++];
  std::memset(row + width_ - kRowStep, 0, kRowStep);
  const int* const weight_of = weights.data();
  const int* const label_of = labels_.data();
  Weights root{0, 0};
  std::uint8_t* place = row;
  for (const int pair : train_) {
    const std::uint8_t weight = *place++ = static_cast<std::uint8_t>(weight_of[pair]);
    root = {root.all + weight, root.mz + weight * label_of[pair]};
  }
  tree.plant(root);
  keep_open(tree, 0, row);
}

void SweepGrower::keep_open(Tree& tree, const int node, std::uint8_t* const row) {
  const Weights& weights = tree.weights(node);
  if (weights.is_mixed()) {
    Open& open = next_.emplace_back();
    open.tree = &tree;
    open.node = node;
    open.row = row;
    open.total = weights.all - weights.mz + (weights.mz << 16);
  }
}

// Each node's trials are adjacent, in the order drawn.
std::vector<SweepGrower::Trial> SweepGrower::try_features(const std::vector<Open>& open,
                                                          const int candidates, Random& random) {
  const int features = features_.features();
  std::vector<Trial> trials(open.size() * candidates);
  std::vector<int> start(features + 1);
  // Local copies, which the compiler can keep in registers.
  Random stream = random;
  int* const deck = feature_order_.data();
  Trial* trial = trials.data();
  for (int node = 0; node < static_cast<int>(open.size()); ++node) {
    for (int i = 0; i < candidates; ++i, ++trial) {
      const int feature = std::exchange(deck[i + small_index(stream, features - i)], deck[i]);
      trial->open = node;
      trial->feature = deck[i] = feature;
      ++start[feature];
    }
  }
  random = stream;
  std::partial_sum(start.begin(), start.end(), start.begin());
  std::vector<Trial*> by_feature(trials.size());
  for (Trial& each : trials) by_feature[--start[each.feature]] = &each;
  for (int feature = 0; feature < features; ++feature) {
    for (int first = start[feature]; first < start[feature + 1]; first += kSweepLanes) {
      sweep(open, feature, &by_feature[first], std::min(kSweepLanes, start[feature + 1] - first));
    }
  }
  return trials;
}

void SweepGrower::sweep(const std::vector<Open>& open, const int feature,
                        Trial* const* const trials, const int count) {
  // Idle lanes repeat the last node.
  SweepLanes lanes;
  const std::uint8_t* rows[kSweepLanes];
  for (int lane = 0; lane < kSweepLanes; ++lane) {
    const Open& node = open[trials[std::min(lane, count - 1)]->open];
    rows[lane] = node.row;
    lanes.total[lane] = node.total;
  }
  std::uint32_t* const words = aligned(words_);
  kernels_.interleave(rows, static_cast<int>(width_), words + kSweepLanes);
  const std::vector<SweepStep>& steps = orders_[feature].steps;
  kernels_.sweep(steps.data(), static_cast<int>(steps.size()),
                 reinterpret_cast<const std::uint8_t*>(words), aligned(lefts_), lanes);
  for (int lane = 0; lane < count; ++lane) {
    trials[lane]->score = lanes.score[lane];
    trials[lane]->cut = lanes.cut[lane];
    trials[lane]->left = lanes.left[lane];
  }
}

void SweepGrower::divide(const Open& open, const Trial& trial) {
  const Order& order = orders_[trial.feature];
  const bool is_last = open.tree->depth(open.node) + 1 == settings_.depth;
  // The last level's rows are never read, so they all go to the next free one.
  std::uint8_t* const right = &rows_[width_ * rows_used_];
  const Flanks flanks = kernels_.divide_row(order.rank_of.data(), order.last_left[trial.cut],
                                            static_cast<int>(width_), open.row, right);
  const int left_mz = trial.left >> 16;
  const int left = open.tree->split(open.node, trial.feature, order.values[flanks.below],
                                    order.values[flanks.above], trial.score,
                                    {(trial.left & 0xFFFF) + left_mz, left_mz});
  if (is_last) return;
  ++rows_used_;
  keep_open(*open.tree, left, open.row);
  keep_open(*open.tree, left + 1, right);
}

}  // namespace heritwin::learn
