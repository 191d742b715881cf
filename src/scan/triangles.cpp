#include "scan/triangles.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace heritwin::scan {
namespace {

double as_real(const double value) { return value; }
double as_real(const int value) {
  return value == std::numeric_limits<int>::min() ? kNotANumber : value;
}

// Visits the people's values of each cell below the diagonal, and of its mirror image, for as long
// as `visit` returns true.
template <typename Value, typename Visitor>
bool all_mirrored(const Value* const values, const Index people, const Index nodes,
                  const Visitor& visit) {
  for (Index column = 0; column < nodes; ++column) {
    for (Index row = column + 1; row < nodes; ++row) {
      if (!visit(values + (column * nodes + row) * people,
                 values + (row * nodes + column) * people)) {
        return false;
      }
    }
  }
  return true;
}

template <typename Value>
Triangles compare(const Value* const values, const Index people, const Index nodes) {
  const std::vector<double> zeros(people);
  Triangles found{zeros, zeros, zeros};
  const auto are_copies = [people](const Value* const lower, const Value* const upper) {
    return std::memcmp(lower, upper, people * sizeof(Value)) == 0;
  };
  if (all_mirrored(values, people, nodes, are_copies)) return found;
  all_mirrored(values, people, nodes, [&](const Value* const lower, const Value* const upper) {
    for (Index i = 0; i < people; ++i) {
      const double below = as_real(lower[i]);
      const double above = as_real(upper[i]);
      if (std::isfinite(below)) found.lower[i] = std::max(found.lower[i], std::abs(below));
      if (std::isfinite(above)) found.upper[i] = std::max(found.upper[i], std::abs(above));
      const double gap =
          std::isnan(below) == std::isnan(above) ? std::abs(below - above) : kInfinity;
      if (gap > found.difference[i]) found.difference[i] = gap;
    }
    return true;
  });
  return found;
}

}  // namespace

Triangles compare_triangles(const Column& values, const Index people, const Index nodes) {
  return values.real != nullptr ? compare(values.real, people, nodes)
                                : compare(values.whole, people, nodes);
}

}  // namespace heritwin::scan
