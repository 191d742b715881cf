#ifndef HERITWIN_SEM_KERNELS_BOXES_H
#define HERITWIN_SEM_KERNELS_BOXES_H

// BoxSum, under the rules of core/lane.h. It is the integral of PathSum, with a box in each lane.

#include "sem/kernels/paths.h"

namespace heritwin::sem {
namespace {  // NOLINT(cert-dcl59-cpp)

// The densities that integrate from 0 to the `size` of each lane's correlation.
struct BoxRule {
  double size[BoxLanes::kCount];
  long long nodes;
  double densities[3 * BoxLanes::kMostPanels * kPanelNodes * BoxLanes::kCount];
};

// At Fisher's z, the root of 1 - r^2 is 1 / cosh(z).
HERITWIN_INLINE void lay_rule(const Lane& size, const QuadratureNode* const panel, BoxRule& rule) {
  constexpr double kOverTwoPi = 0.15915494309189535;
  const Lane end = 0.5 * log((1 + size) / (1 - size));
  int panels = 1;
  while (sum(if_less(panels * kLongestPanel, end, 1, 0)) > 0) ++panels;
  const Lane length = end * (1.0 / panels);
  *lanes(rule.size) = size;
  rule.nodes = 0;
  for (int start = 0; start < panels; ++start) {
    for (int k = 0; k < kPanelNodes; ++k) {
      const Lane fall = exp(length * -(start + panel[k].at));
      const Lane cosh = 0.5 * (fall + 1 / fall);
      const Slots node = lanes(rule.densities) + 3 * rule.nodes++;
      node[0] = length * (kOverTwoPi * panel[k].weight) / cosh;
      node[1] = 0.5 * cosh * cosh;
      node[2] = cosh * fall;
    }
  }
}

HERITWIN_INLINE Lane normal_density(const Lane& x) {
  return 0.3989422804014327 * exp(-0.5 * x * x);
}

// One limit of a variable. Its `weight` is 1 if it is the upper one, -1 if the lower, and 0 if
// open.
struct Edge {
  Lane at, weight, density, slope;
  bool is_used;
};

HERITWIN_INLINE void integrate_boxes(BoxLanes& boxes, const BoxRule& rule) {
  Edge edges[2][2];
  Lane margins[2] = {};
  for (int v = 0; v < 2; ++v) {
    for (int side = 0; side < 2; ++side) {
      Edge& edge = edges[v][side];
      edge.at = *lanes(boxes.limit[v][side]);
      edge.weight = (2.0 * side - 1) * *lanes(boxes.is_finite[v][side]);
      edge.density = edge.slope = 0;
      edge.is_used = sum(edge.weight) != 0;
      if (!edge.is_used) continue;
      edge.density = normal_density(edge.at);
      margins[v] += edge.weight * upper_tail(-edge.at);
    }
  }
  const Lane r = *lanes(boxes.correlation);
  const Lane sign = if_less(r, 0, -1, 1);
  const Lane scale = 1 / sqrt(1 - r * r);
  Lane gain = 0;
  Lane by_correlation = 0;
  for (Edge& x : edges[0]) {
    for (Edge& y : edges[1]) {
      if (!x.is_used || !y.is_used) continue;
      const Lane weight = x.weight * y.weight;
      const Lane turned = sign * y.at;
      Lane own = 0;
      for (long long k = 0; k < rule.nodes; ++k) {
        own += density(lanes(rule.densities) + 3 * k, x.at, turned);
      }
      gain += weight * own;
      const Lane y_given_x = (y.at - r * x.at) * scale;
      x.slope += weight * upper_tail(-y_given_x);
      y.slope += weight * upper_tail((r * y.at - x.at) * scale);
      by_correlation += weight * x.density * normal_density(y_given_x);
    }
  }
  *lanes(boxes.apart) = margins[0] * margins[1];
  *lanes(boxes.probability) = margins[0] * margins[1] + sign * gain;
  *lanes(boxes.by_correlation) = by_correlation * scale;
  for (int v = 0; v < 2; ++v) {
    for (int side = 0; side < 2; ++side) {
      *lanes(boxes.by_limit[v][side]) = edges[v][side].slope * edges[v][side].density;
    }
  }
}

// Successive boxes often have the same correlation, and then share a rule.
inline void box_sum(BoxLanes* const boxes, const long long count,
                    const QuadratureNode* const panel) {
  BoxRule rule;
  for (long long i = 0; i < count; ++i) {
    const Lane size = abs(*lanes(boxes[i].correlation));
    if (i == 0 || sum(abs(size - *lanes(rule.size))) != 0) lay_rule(size, panel, rule);
    integrate_boxes(boxes[i], rule);
  }
}

}  // namespace
}  // namespace heritwin::sem

#endif
