#ifndef HERITWIN_HLM_PRIOR_H
#define HERITWIN_HLM_PRIOR_H

#include <array>
#include <cmath>

namespace heritwin::hlm {

// A function's value and derivative at one point.
struct Slope {
  double value = 0;
  double derivative = 0;
};

// In the order of `engine_links` in R.
enum class Link { kIdentity, kLog, kLogit };

// A prior, with Stan's arguments, on offset + multiplier * x: the parameter in the user's units.
struct Prior {
  // In the order of `prior_distributions` in R.
  enum class Kind {
    kFlat,
    kNormal,
    kStudent,
    kCauchy,
    kLogistic,
    kExponential,
    kGamma,
    kInverseGamma,
    kLognormal,
    kBeta,
    kLkj
  };
  Kind kind = Kind::kFlat;
  std::array<double, 3> arguments{};
  double offset = 0;
  double multiplier = 1;
  Link link = Link::kIdentity;  // The scale on which the parameter has that distribution.

  // Up to a constant.
  Slope log_density(const double x) const {
    const double value = offset + multiplier * x;
    if (link == Link::kIdentity) {
      const Slope result = in_user_units(value);
      return {result.value, result.derivative * multiplier};
    }
    const double rest = link == Link::kLogit ? 1 - value : 1;
    const double bend = link == Link::kLogit ? 1 - 2 * value : 1;
    const Slope result = in_user_units(std::log(value / rest));
    return {result.value - std::log(value * rest),
            (result.derivative - bend) * multiplier / (value * rest)};
  }

 private:
  static Slope student(const double nu, const double centre, const double scale, const double x) {
    const double z = (x - centre) / scale;
    return {-(nu + 1) / 2 * std::log1p(z * z / nu), -(nu + 1) * z / (nu + z * z) / scale};
  }

  Slope in_user_units(const double x) const {
    const auto [a, b, c] = arguments;
    switch (kind) {
      case Kind::kNormal:
        return {-(x - a) * (x - a) / (2 * b * b), -(x - a) / (b * b)};
      case Kind::kStudent:
        return student(a, b, c, x);
      case Kind::kCauchy:
        return student(1, a, b, x);
      case Kind::kLogistic: {
        const double z = std::abs(x - a) / b;
        return {-z - 2 * std::log1p(std::exp(-z)), -std::tanh((x - a) / (2 * b)) / b};
      }
      case Kind::kExponential:
        return {-a * x, -a};
      case Kind::kGamma:
        return {(a - 1) * std::log(x) - b * x, (a - 1) / x - b};
      case Kind::kInverseGamma:
        return {-(a + 1) * std::log(x) - b / x, (b / x - a - 1) / x};
      case Kind::kLognormal: {
        const double z = (std::log(x) - a) / b;
        return {-z * z / 2 - std::log(x), -(z / b + 1) / x};
      }
      case Kind::kBeta:
        return {(a - 1) * std::log(x) + (b - 1) * std::log1p(-x), (a - 1) / x - (b - 1) / (1 - x)};
      default:
        return {};
    }
  }
};

}  // namespace heritwin::hlm

#endif
