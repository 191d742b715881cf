#ifndef HERITWIN_SEM_BOX_QUEUE_H
#define HERITWIN_SEM_BOX_QUEUE_H

#include <array>
#include <cstddef>
#include <vector>

#include "sem/kernels/table.h"

namespace heritwin::sem {

// Boxes around two correlated standard normal variables. Those that wait in the queue are
// integrated together, eight at a time, which is several times quicker than one by one.
class BoxQueue {
 public:
  using Two = std::array<double, 2>;
  struct Box {
    Two lower, upper;
    double correlation;
  };

  void add(const Box& box);
  // The probability of the next box, with its derivatives in the matching fields of `slopes`. It is
  // NaN if the next is not this `box`, or if it is too extreme for the queue to be accurate.
  double take(const Box& box, Box& slopes);

 private:
  void integrate();

  std::vector<Box> boxes_;
  std::vector<BoxLanes> lanes_;
  std::size_t taken_ = 0;
  BoxSum sum_ = nullptr;
};

}  // namespace heritwin::sem

#endif
