#ifndef HERITWIN_SEM_RECTANGLE_H
#define HERITWIN_SEM_RECTANGLE_H

#include <array>
#include <memory>
#include <vector>

#include "sem/kernels/table.h"

namespace heritwin::sem {

inline constexpr int kMaxRectangle = 4;

// Limits, which may be infinite, on up to four correlated standard normal variables.
struct Rectangle {
  using Values = std::array<double, kMaxRectangle>;
  using Square = std::array<Values, kMaxRectangle>;

  int size = 0;
  Values lower{};
  Values upper{};
  Square correlation{};
};

// Successive rectangles mostly cycle through a few correlation matrices, so this keeps what it has
// worked out for the last few.
class Integrator {
 public:
  Integrator();
  Integrator(Integrator&&) noexcept;
  Integrator& operator=(Integrator&&) noexcept;
  ~Integrator();

  // Returns the probability, and puts its derivatives in the matching fields of `slopes`. The
  // correlation matrix must be positive definite.
  double probability(const Rectangle& rectangle, Rectangle& slopes);

 private:
  class Rule;

  Rule& rule_for(const Rectangle& rectangle);

  // The last used comes first.
  std::vector<double> keys_;
  std::vector<std::unique_ptr<Rule>> rules_;
  PathSum sum_ = nullptr;
};

}  // namespace heritwin::sem

#endif
