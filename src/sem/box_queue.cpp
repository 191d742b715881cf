#include "sem/box_queue.h"

#include <cmath>

#include "sem/dependence.h"
#include "sem/likelihood.h"

namespace heritwin::sem {
namespace {

const std::vector<QuadratureNode> kPanel = gauss_legendre(kPanelNodes);
constexpr double kFarthestLimit = 20;
constexpr double kLeastProbability = 1e-30;

// A variable is turned round if its box lies mostly above zero. Its upper limit is then finite, and
// its probability is a difference of lower tails, which keeps it accurate.
double side_of(const BoxQueue::Box& box, const int v) {
  return box.lower[v] + box.upper[v] > 0 ? -1 : 1;
}

// Returns false, and leaves a harmless box in the lane, if this one is too extreme.
bool put_in_lane(const BoxQueue::Box& box, BoxLanes& lanes, const std::size_t lane) {
  bool is_mild = std::abs(box.correlation) < BoxLanes::kMostCorrelation;
  lanes.correlation[lane] = is_mild ? side_of(box, 0) * side_of(box, 1) * box.correlation : 0;
  for (int v = 0; v < 2; ++v) {
    const bool is_turned = side_of(box, v) < 0;
    const BoxQueue::Two limits{is_turned ? -box.upper[v] : box.lower[v],
                               is_turned ? -box.lower[v] : box.upper[v]};
    for (int side = 0; side < 2; ++side) {
      const bool is_near = std::abs(limits[side]) < kFarthestLimit;
      lanes.limit[v][side][lane] = is_near ? limits[side] : 0;
      lanes.is_finite[v][side][lane] = is_near ? 1 : 0;
      is_mild = is_mild && (is_near || (side == 0 && limits[side] == -kInfinity));
    }
  }
  return is_mild;
}

}  // namespace

void BoxQueue::add(const Box& box) {
  if (taken_ > 0) boxes_.clear();
  taken_ = 0;
  boxes_.push_back(box);
}

void BoxQueue::integrate() {
  if (sum_ == nullptr) sum_ = chosen_loops().box_sum;
  lanes_.resize((boxes_.size() + BoxLanes::kCount - 1) / BoxLanes::kCount);
  for (std::size_t i = 0; i < lanes_.size() * BoxLanes::kCount; ++i) {
    Box& box = i < boxes_.size() ? boxes_[i] : boxes_.back();
    const bool is_mild = put_in_lane(box, lanes_[i / BoxLanes::kCount], i % BoxLanes::kCount);
    if (!is_mild) box.correlation = kNotANumber;
  }
  sum_(lanes_.data(), static_cast<long long>(lanes_.size()), kPanel.data());
}

double BoxQueue::take(const Box& box, Box& slopes) {
  if (taken_ == boxes_.size()) return kNotANumber;
  if (taken_ == 0) integrate();
  const BoxLanes& lanes = lanes_[taken_ / BoxLanes::kCount];
  const std::size_t lane = taken_ % BoxLanes::kCount;
  const Box& next = boxes_[taken_++];
  const double probability = lanes.probability[lane];
  if (next.correlation != box.correlation || next.lower != box.lower || next.upper != box.upper ||
      !(probability > kMostCancelled * lanes.apart[lane] + kLeastProbability)) {
    return kNotANumber;
  }
  slopes.correlation = side_of(box, 0) * side_of(box, 1) * lanes.by_correlation[lane];
  for (int v = 0; v < 2; ++v) {
    const double side = side_of(box, v);
    slopes.lower[v] = side * lanes.by_limit[v][side < 0 ? 1 : 0][lane];
    slopes.upper[v] = side * lanes.by_limit[v][side < 0 ? 0 : 1][lane];
  }
  return probability;
}

}  // namespace heritwin::sem
