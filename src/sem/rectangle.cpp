#include "sem/rectangle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "sem/normal.h"

namespace heritwin::sem {
namespace {

using normal::density;
using normal::interval;

struct Node {
  double at;
  double weight;
};

// Gauss-Legendre quadrature on (0, 1), by Newton's method on the Legendre polynomial.
std::vector<Node> gauss_legendre(const int order) {
  std::vector<Node> nodes;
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

const std::vector<Node> kCoarse = gauss_legendre(6);
const std::vector<Node> kFine = gauss_legendre(12);
const std::vector<Node> kTail = gauss_legendre(48);
// Fisher's z is below 18 for every correlation used, which makes at most 12 panels of fine nodes.
constexpr double kLongestPanel = 1.5;
constexpr int kMostNodes = 144;

// The other variables, standardised again, given the value of one.
Rectangle given(const Rectangle& box, const int known, const double value) {
  Rectangle rest;
  Rectangle::Values scale{};
  const Rectangle::Values& with_known = box.correlation[known];
  for (int i = 0; i < box.size; ++i) {
    if (i == known) continue;
    const int at = rest.size++;
    scale[i] = 1 / std::sqrt(1 - with_known[i] * with_known[i]);
    rest.lower[at] = (box.lower[i] - with_known[i] * value) * scale[i];
    rest.upper[at] = (box.upper[i] - with_known[i] * value) * scale[i];
    for (int j = 0; j < i; ++j) {
      if (j == known) continue;
      const int other = j - (j > known ? 1 : 0);
      rest.correlation[at][other] = rest.correlation[other][at] =
          (box.correlation[i][j] - with_known[i] * with_known[j]) * scale[i] * scale[j];
    }
  }
  return rest;
}

Rectangle part(const Rectangle& box, const int from, const int to) {
  Rectangle result;
  result.size = to - from;
  for (int i = from; i < to; ++i) {
    result.lower[i - from] = box.lower[i];
    result.upper[i - from] = box.upper[i];
    for (int j = from; j < to; ++j) result.correlation[i - from][j - from] = box.correlation[i][j];
  }
  return result;
}

// `relative` asks for relative accuracy, however small the result.
double probability(const Rectangle& box, bool relative);

// Plackett's identity, for i < j: a signed sum over the corners in those two variables.
double correlation_slope(const Rectangle& box, const int i, const int j, const bool relative) {
  const double r = box.correlation[i][j];
  const double spread = std::sqrt(1 - r * r);
  double sum = 0;
  for (const bool high_i : {false, true}) {
    const double x = high_i ? box.upper[i] : box.lower[i];
    if (std::isinf(x)) continue;
    const Rectangle rest = box.size > 2 ? given(box, i, x) : Rectangle{};
    for (const bool high_j : {false, true}) {
      const double y = ((high_j ? box.upper[j] : box.lower[j]) - r * x) / spread;
      if (std::isinf(y)) continue;
      double corner = std::exp(-0.5 * (x * x + y * y));
      if (box.size > 2) corner *= probability(given(rest, j - 1, y), relative);
      sum += high_i == high_j ? corner : -corner;
    }
  }
  return sum / (2 * kPi * spread);
}

// Calls visit(r, weight) for the nodes of an integral over a correlation, from 0 to `largest`. On
// Fisher's z scale the integrand stays smooth even as the correlation nears 1.
template <typename Visit>
void for_each_correlation(const double largest, const Visit& visit) {
  const double length = std::atanh(std::min(largest, 1 - 1e-15));
  const int panels = static_cast<int>(std::ceil(length / kLongestPanel));
  for (int panel = 0; panel < panels; ++panel) {
    for (const Node& node : length < 0.6 ? kCoarse : kFine) {
      const double r = 1 - 2 / (1 + std::exp(2 * length * (panel + node.at) / panels));
      visit(r, node.weight * (1 - r * r) * length / panels);
    }
  }
}

// The bivariate density at those nodes is weight * exp(-(x - y)^2 * by_gap - x * y * by_product).
struct BivariateRule {
  struct Point {
    double weight, by_gap, by_product;
  };
  double correlation;
  int size;
  std::array<Point, kMostNodes> points;
};

// Successive calls mostly cycle through a few correlations, so the last few rules are kept.
const BivariateRule& bivariate_rule(const double correlation) {
  thread_local std::array<BivariateRule, 16> rules{};
  thread_local std::size_t newest = 0;
  for (std::size_t age = 0; age < rules.size(); ++age) {
    const BivariateRule& known = rules[(newest - age) % rules.size()];
    if (known.correlation == correlation) return known;
  }
  BivariateRule& rule = rules[++newest % rules.size()];
  rule.correlation = correlation;
  rule.size = 0;
  for_each_correlation(correlation, [&rule](const double r, const double weight) {
    const double rest = 1 - r * r;
    rule.points[rule.size++] = {weight / (2 * kPi * std::sqrt(rest)), 0.5 / rest, 1 / (1 + r)};
  });
  return rule;
}

// dependence() for two variables, which is where nearly all of the time goes.
double bivariate_dependence(const Rectangle& box) {
  if (std::isnan(box.correlation[0][1])) return kNotANumber;
  const double sign = std::copysign(1, box.correlation[0][1]);
  const BivariateRule& rule = bivariate_rule(sign * box.correlation[0][1]);
  double sum = 0;
  for (const bool high_x : {false, true}) {
    const double x = high_x ? box.upper[0] : box.lower[0];
    for (const bool high_y : {false, true}) {
      const double y = sign * (high_y ? box.upper[1] : box.lower[1]);
      if (std::isinf(x) || std::isinf(y)) continue;
      double corner = 0;
      for (int k = 0; k < rule.size; ++k) {
        const auto& [weight, by_gap, by_product] = rule.points[k];
        corner += weight * std::exp(-(x - y) * (x - y) * by_gap - x * y * by_product);
      }
      sum += high_x == high_y ? corner : -corner;
    }
  }
  return sign * sum;
}

// The change in probability as the correlations across `split` grow from zero to their values.
double dependence(const Rectangle& box, const int split) {
  if (box.size == 2) return bivariate_dependence(box);
  double largest = 0;
  for (int i = 0; i < split; ++i) {
    for (int j = split; j < box.size; ++j)
      largest = std::max(largest, std::abs(box.correlation[i][j]));
  }
  if (largest == 0) return 0;
  Rectangle partway = box;
  double sum = 0;
  for_each_correlation(largest, [&](const double r, const double weight) {
    for (int i = 0; i < split; ++i) {
      for (int j = split; j < box.size; ++j) {
        partway.correlation[i][j] = partway.correlation[j][i] = box.correlation[i][j] * r / largest;
      }
    }
    for (int i = 0; i < split; ++i) {
      for (int j = split; j < box.size; ++j) {
        sum += weight * box.correlation[i][j] * correlation_slope(partway, i, j, false);
      }
    }
  });
  return sum / largest;
}

// Slower, but it subtracts nothing, so that very discordant twins keep a positive probability.
double integrate_first(const Rectangle& box) {
  const double from = std::max(box.lower[0], std::min(box.upper[0], 0.0) - 8);
  const double to = std::min(box.upper[0], std::max(box.lower[0], 0.0) + 8);
  double sum = 0;
  for (const Node& node : kTail) {
    const double x = from + (to - from) * node.at;
    sum += node.weight * density(x) * probability(given(box, 0, x), true);
  }
  return sum * (to - from);
}

double probability(const Rectangle& box, const bool relative) {
  if (box.size == 0) return 1;
  if (box.size == 1) return interval(box.lower[0], box.upper[0]);
  const int split = (box.size + 1) / 2;
  const double apart =
      box.size == 2 ? interval(box.lower[0], box.upper[0]) * interval(box.lower[1], box.upper[1])
                    : probability(part(box, 0, split), relative) *
                          probability(part(box, split, box.size), relative);
  const double together = apart + dependence(box, split);
  return relative && together < 1e-4 * apart ? integrate_first(box) : together;
}

}  // namespace

double rectangle_probability(const Rectangle& rectangle, Rectangle& slopes) {
  const double result = probability(rectangle, true);
  const bool relative = result < 1e-6;
  const auto limit_slope = [&](const int i, const double limit) {
    if (std::isinf(limit)) return 0.0;
    if (rectangle.size != 2)
      return density(limit) * probability(given(rectangle, i, limit), relative);
    const double r = rectangle.correlation[0][1];
    const double scale = 1 / std::sqrt(1 - r * r);
    return density(limit) * interval((rectangle.lower[1 - i] - r * limit) * scale,
                                     (rectangle.upper[1 - i] - r * limit) * scale);
  };
  for (int i = 0; i < rectangle.size; ++i) {
    slopes.lower[i] = -limit_slope(i, rectangle.lower[i]);
    slopes.upper[i] = limit_slope(i, rectangle.upper[i]);
    for (int j = 0; j < i; ++j) {
      slopes.correlation[i][j] = slopes.correlation[j][i] =
          correlation_slope(rectangle, j, i, relative);
    }
  }
  return result;
}

}  // namespace heritwin::sem
