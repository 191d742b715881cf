#ifndef HERITWIN_SEM_PAIR_CORRECTION_H
#define HERITWIN_SEM_PAIR_CORRECTION_H

#include <array>
#include <vector>

#include "sem/box.h"

namespace heritwin::sem {

// One variable after expectation propagation, in units in which it has mean 0 and variance 1.
struct Margin {
  double precision, shift;  // of its site
  double lower, upper;
  double by_lower, by_upper;  // the slopes of its own log-probability, given the other sites
  double log_ratio;           // the log of the mean of its limits' indicator over its site
  double skewness, kurtosis;  // within its limits
};

// Expectation propagation misses that variables which are cut off on one side are skewed together,
// which would take a heritability of 0.5 to 0.45. This adds what each two variables gain when both
// have their true limits in the place of their sites (Opper, Paquet and Winther 2013).
class PairCorrection {
 public:
  // Returns false if a pair is impossible.
  bool evaluate(const std::vector<Margin>& margins, const Matrix& correlation);

  // The gain in log-probability. Its slopes by the limits, and by the variables' means and
  // covariances as the sites leave them, include the sites' response.
  double gain = 0;
  Vector by_lower, by_upper, by_mean;
  Matrix by_covariance;

 private:
  using Square = Eigen::Matrix<double, 2, 2, Eigen::DontAlign>;
  using Column = Eigen::Matrix<double, 2, 1, Eigen::DontAlign>;
  // Two variables. Their distribution without their own sites has a `centre` and is `open`.
  struct Pair {
    std::array<Index, 2> at;
    Square own, inverse, open;
    Column shift, centre, lower, upper;
    Quadrature quadrature;
  };

  static void open_pair(const std::vector<Margin>& margins, const Matrix& correlation, Pair& pair);
  bool add_pair(const std::vector<Margin>& margins, const Pair& pair);
  void add_response(const std::vector<Margin>& margins, const Matrix& correlation);

  // The slopes by each site's coefficients of z and of z^2.
  Vector by_linear_, by_square_;
  Vector pull_on_mean_, pull_on_variance_;
  Matrix scratch_;
  std::vector<Pair> pairs_;
  BoxSlopes pair_;
};

}  // namespace heritwin::sem

#endif
