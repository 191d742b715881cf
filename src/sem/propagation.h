#ifndef HERITWIN_SEM_PROPAGATION_H
#define HERITWIN_SEM_PROPAGATION_H

#include <vector>

#include "sem/pair_correction.h"

namespace heritwin::sem {

// BoxSlopes in any number of dimensions, by expectation propagation (Cunningham, Hennig and
// Lacoste-Julien 2011) and its PairCorrection. Each variable's limits are replaced by a Gaussian
// "site", which is tuned until it gives the variable the mean and variance that its limits would,
// given the other sites. The result is smooth, and does not depend on the variables' order.
class Propagation {
 public:
  // Returns false if the probability is 0.
  bool integrate(const Matrix& covariance, const Vector& lower, const Vector& upper,
                 BoxSlopes& slopes);

 private:
  // One variable given the other sites, and what its own limits then make of it.
  struct Tilted {
    double mean, variance, probability;
    double by_lower, by_upper;  // the slopes of the log-probability
    double cut_mean, cut_variance;
  };

  Tilted tilt(Index i, double lower, double upper) const;
  double tune_site(Index i, const Tilted& tilted);
  bool tune_sites(const Vector& lower, const Vector& upper);
  Margin margin(Index i, double lower, double upper) const;
  void find_slopes(BoxSlopes& slopes);

  // A site is exp(shift * x - precision * x^2 / 2).
  Vector precision_, shift_;
  // The distribution given all sites, and how much they have shrunk its log-determinant.
  Vector mean_, column_;
  Matrix covariance_;
  double log_shrinkage_ = 0;
  double kept_ = 1;  // a factor of the determinant whose logarithm is yet to be taken
  // The same in standard units.
  Vector scale_;
  Matrix correlation_;
  std::vector<Margin> margins_;
  PairCorrection correction_;
  Matrix passage_, scratch_;
};

}  // namespace heritwin::sem

#endif
