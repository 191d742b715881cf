#include "sem/dependence.h"

#include <algorithm>
#include <cmath>

#include "sem/likelihood.h"

namespace heritwin::sem {
namespace {

using Order = std::array<int, kMaxRectangle>;

const std::vector<QuadratureNode> kPanel = gauss_legendre(kPanelNodes);

double fisher_z(const double r) { return std::atanh(std::min(1 - 1e-15, std::abs(r))); }

int panel_count(const double z) { return static_cast<int>(std::ceil(z / kLongestPanel)); }

// Node `k` of an integral over a correlation, from 0 to the one whose Fisher's z is given. On that
// scale the integrand stays smooth even as the correlation nears 1.
QuadratureNode correlation_node(const double z, const int panels, const int k) {
  const int panel = k / kPanelNodes;
  const auto [at, weight] = kPanel[k % kPanelNodes];
  const double r = 1 - 2 / (1 + std::exp(2 * z * (panel + at) / panels));
  return {r, weight * (1 - r * r) * z / panels};
}

// Writes one node's numbers down its lane of successive slots.
class LaneWriter {
 public:
  explicit LaneWriter(double* const first) : next_(first) {}

  void put(const double value) { next_[kPanelNodes * count_++] = value; }
  void put_density(const double weight, const double r) {
    const double rest = 1 - r * r;
    put(weight / (2 * kPi * std::sqrt(rest)));
    put(0.5 / rest);
    put(1 / (1 + std::abs(r)));
  }

 private:
  double* const next_;
  std::ptrdiff_t count_ = 0;
};

// The regression of the other variables on a pair, and their residual correlation.
struct Partial {
  std::array<double, 2> on_x{}, on_y{}, scale{};
  double correlation = 0;
};

// `across` multiplies the correlations between the two sides of `split`.
Partial partial_out(const Rectangle::Square& whole, const Order& order, const int others,
                    const int split, const double across) {
  const auto r = [&](const int i, const int j) {
    return whole[order[i]][order[j]] * ((order[i] < split) == (order[j] < split) ? 1 : across);
  };
  Partial result;
  std::array<double, 2> with_y{};
  const double spread = std::sqrt(1 - r(0, 1) * r(0, 1));
  for (int k = 0; k < others; ++k) {
    with_y[k] = (r(k + 2, 1) - r(0, 1) * r(k + 2, 0)) / spread;
    result.on_y[k] = with_y[k] / spread;
    result.on_x[k] = r(k + 2, 0) - r(0, 1) * result.on_y[k];
    result.scale[k] = 1 / std::sqrt(1 - r(k + 2, 0) * r(k + 2, 0) - with_y[k] * with_y[k]);
  }
  if (others == 2) {
    result.correlation =
        (r(2, 3) - r(2, 0) * r(3, 0) - with_y[0] * with_y[1]) * result.scale[0] * result.scale[1];
  }
  return result;
}

void put_others(const Partial& partial, const PairPath& path, LaneWriter& lane) {
  for (int k = 0; k < path.others; ++k) {
    for (const double value : {partial.on_x[k], partial.on_y[k], partial.scale[k]}) lane.put(value);
  }
  if (path.others < 2) return;
  const double sign = std::copysign(1, partial.correlation);
  const double z = fisher_z(partial.correlation);
  lane.put(sign);
  for (int k = 0; k < path.inner; ++k) {
    const auto [r, weight] = correlation_node(z, path.inner / kPanelNodes, k);
    lane.put_density(sign * weight, r);
  }
}

// The path of the pair with which `order` starts. `largest` is the correlation that sets the pace.
PairPath lay_path(const Rectangle::Square& correlation, const Order& order, const int others,
                  const int split, const double largest, std::vector<double>& slots) {
  const double own = correlation[order[0]][order[1]];
  const double z = fisher_z(largest);
  PairPath path{others, panel_count(z), 0, std::copysign(1, own)};
  const int nodes = kPanelNodes * path.panels;
  const auto partial_at = [&](const double r) {
    return partial_out(correlation, order, others, split, r / largest);
  };
  for (int k = 0; k < nodes && others == 2; ++k) {
    const double inner = fisher_z(partial_at(correlation_node(z, path.panels, k).at).correlation);
    path.inner = std::max(path.inner, kPanelNodes * panel_count(inner));
  }
  const std::size_t width = 3 + 3 * others + (others == 2 ? 1 + 3 * path.inner : 0);
  slots.resize(width * nodes);
  for (int k = 0; k < nodes; ++k) {
    const auto [r, weight] = correlation_node(z, path.panels, k);
    LaneWriter lane(&slots[width * (k - k % kPanelNodes) + k % kPanelNodes]);
    lane.put_density(weight * own / largest, r * own / largest);
    if (others > 0) put_others(partial_at(r), path, lane);
  }
  return path;
}

}  // namespace

// By Newton's method on the Legendre polynomial.
std::vector<QuadratureNode> gauss_legendre(const int order) {
  std::vector<QuadratureNode> nodes;
  for (int i = 0; i < order; ++i) {
    double x = std::cos(kPi * (i + 0.75) / (order + 0.5));
    double slope = 0;
    for (int iteration = 0; iteration < 8; ++iteration) {
      double value = 1;
      double previous = 0;
      for (int k = 1; k <= order; ++k) {
        const double next = ((2 * k - 1) * x * value - (k - 1) * previous) / k;
        previous = value;
        value = next;
      }
      slope = order * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    nodes.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return nodes;
}

void Dependence::prepare(const Rectangle::Square& correlation, const int size, const int split) {
  double largest = 0;
  for (int i = 0; i < split; ++i) {
    for (int j = split; j < size; ++j) largest = std::max(largest, std::abs(correlation[i][j]));
  }
  count_ = 0;
  for (int i = 0; i < split; ++i) {
    for (int j = split; j < size; ++j) {
      if (correlation[i][j] == 0) continue;
      Pair& pair = pairs_[count_++];
      pair.order = {i, j};
      for (int k = 0, at = 2; k < size; ++k) {
        if (k != i && k != j) pair.order[at++] = k;
      }
      pair.path = lay_path(correlation, pair.order, size - 2, split, largest, pair.slots);
    }
  }
}

double Dependence::of(const Rectangle::Values& lower, const Rectangle::Values& upper,
                      const PathSum sum) const {
  double total = 0;
  for (int k = 0; k < count_; ++k) {
    const auto& [order, path, slots] = pairs_[k];
    const Rectangle::Values from{lower[order[0]], lower[order[1]], lower[order[2]],
                                 lower[order[3]]};
    const Rectangle::Values to{upper[order[0]], upper[order[1]], upper[order[2]], upper[order[3]]};
    total += sum(path, slots.data(), from.data(), to.data());
  }
  return total;
}

}  // namespace heritwin::sem
