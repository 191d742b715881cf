#ifndef HERITWIN_SEM_LIKELIHOOD_H
#define HERITWIN_SEM_LIKELIHOOD_H

#include <limits>
#include <vector>

#include "core/linear_algebra.h"

namespace heritwin::sem {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kPi = 3.14159265358979323846;
inline constexpr double kLogTwoPi = 1.83787706640934548356;

// The expected curvature is never indefinite, which suits a poor start. The observed is exact.
enum class Curvature { none, expected, observed };

// Minus twice the log-likelihood and its derivatives. An impossible point has infinite deviance.
struct Evaluation {
  double deviance = kInfinity;
  Vector gradient;
  Matrix curvature;
};

// A function of the "moments": the lower triangle of each component's traits x traits covariance
// matrix, column by column, and then whatever else the model estimates.
class Likelihood {
 public:
  virtual ~Likelihood() = default;
  virtual Evaluation evaluate(const Vector& moments, Curvature curvature) = 0;
  // With any curvature that is not indefinite and will steer a search.
  virtual Evaluation sketch(const Vector& moments) {
    return evaluate(moments, Curvature::expected);
  }
  // A rough count of the operations in one gradient, which is 0 where it needs no data.
  virtual double cost() const { return 0; }
};

// The likelihood of a sample of families.
class SampleLikelihood : public Likelihood {
 public:
  // Of the profiled coefficients, at the last point evaluated.
  virtual Vector coefficients() const = 0;
  virtual Matrix coefficient_covariance() const = 0;
  // The variance of the gradient, from the clusters' scores. Profiled coefficients follow the
  // moments. A cluster stands for its number of `copies`, which are independent of each other.
  virtual Matrix variability(const Vector& moments, const std::vector<double>& copies) = 0;
};

inline Index triangle_size(const Index traits) { return traits * (traits + 1) / 2; }

// Where the entry (u, v) of a symmetric matrix lies in its lower triangle.
inline Index triangle_index(const Index u, const Index v, const Index traits) {
  return u < v ? triangle_index(v, u, traits) : v * traits - v * (v + 1) / 2 + u;
}

}  // namespace heritwin::sem

#endif
