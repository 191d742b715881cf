#ifndef HERITWIN_SCAN_LOG_PRODUCT_H
#define HERITWIN_SCAN_LOG_PRODUCT_H

#include <cmath>
#include <utility>

namespace heritwin::scan {

// The logarithm of a product of many positive numbers, which seldom has to take one.
class LogProduct {
 public:
  void multiply(const double factor) {
    product_ *= factor;
    if (product_ < 1e-200 || product_ > 1e200) logarithm_ += std::log(std::exchange(product_, 1));
  }
  double logarithm() const { return product_ == 1 ? logarithm_ : logarithm_ + std::log(product_); }

 private:
  double product_ = 1, logarithm_ = 0;
};

}  // namespace heritwin::scan

#endif
