#include "sem/rectangle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "sem/dependence.h"
#include "sem/normal.h"

namespace heritwin::sem {
namespace {

// Enough for a block and a step in each of its covariances, or for the pairs of a small family.
constexpr std::size_t kMostRules = 32;
const std::vector<QuadratureNode> kTail = gauss_legendre(48);

struct Limits {
  Rectangle::Values lower, upper;
};

// One number that tells nearly all correlation matrices apart.
double key_of(const Rectangle& rectangle) {
  double key = rectangle.size;
  for (int i = 0; i < rectangle.size; ++i) {
    for (int j = 0; j < i; ++j) key = 1.3 * key + rectangle.correlation[i][j];
  }
  return key;
}

}  // namespace

// How to integrate under one correlation matrix. Its parts are worked out when first needed.
// `relative` asks for relative accuracy, however small the result.
class Integrator::Rule {
 public:
  void reset(const Rectangle::Square& correlation, const int size, const PathSum sum) {
    correlation_ = correlation;
    size_ = size;
    sum_ = sum;
    is_split_ = false;
    is_conditioned_ = {};
  }

  bool suits(const Rectangle& box) const {
    return size_ == box.size && correlation_ == box.correlation;
  }

  double probability(const Limits& box, const bool relative) {
    if (size_ == 0) return 1;
    if (size_ == 1) return normal::interval(box.lower[0], box.upper[0]);
    if (!is_split_) split();
    const double apart = probability_apart(box, relative);
    const double together = apart + dependence_.of(box.lower, box.upper, sum_);
    return relative && together < kMostCancelled * apart ? integrate_first(box) : together;
  }

  double limit_slope(const Limits& box, const int i, const double limit, const bool relative) {
    return std::isinf(limit) ? 0 : normal::density(limit) * rest_given(box, i, limit, relative);
  }

  // Plackett's identity, for i < j: a signed sum over the corners in those two variables.
  double correlation_slope(const Limits& box, const int i, const int j, const bool relative) {
    double sum = 0;
    for (const bool high_i : {false, true}) {
      const double x = high_i ? box.upper[i] : box.lower[i];
      if (std::isinf(x)) continue;
      const Limits rest = given(box, i, x);
      for (const bool high_j : {false, true}) {
        const double y = high_j ? rest.upper[j - 1] : rest.lower[j - 1];
        if (std::isinf(y)) continue;
        double corner = std::exp(-0.5 * (x * x + y * y)) * scale_[i][j];
        if (size_ > 2) corner *= rests_[i].rest_given(rest, j - 1, y, relative);
        sum += high_i == high_j ? corner : -corner;
      }
    }
    return sum / (2 * kPi);
  }

 private:
  // The first two variables are set apart from any others, or else from each other.
  void split() {
    is_split_ = true;
    dependence_.prepare(correlation_, size_, size_ == 2 ? 1 : 2);
    if (size_ == 2) return;
    halves_.resize(2);
    halves_[0].reset(correlation_, 2, sum_);
    halves_[1].reset({{{1, correlation_[2][3]}, {correlation_[2][3], 1}}}, size_ - 2, sum_);
  }

  double probability_apart(const Limits& box, const bool relative) {
    if (size_ == 2) {
      return normal::interval(box.lower[0], box.upper[0]) *
             normal::interval(box.lower[1], box.upper[1]);
    }
    const Limits later{{box.lower[2], box.lower[3]}, {box.upper[2], box.upper[3]}};
    return halves_[0].probability(box, relative) * halves_[1].probability(later, relative);
  }

  // Finds the other variables' residual SDs and correlations, given one.
  void condition(const int known) {
    is_conditioned_[known] = true;
    const Rectangle::Values& with_known = correlation_[known];
    Rectangle::Values& scale = scale_[known];
    for (int i = 0; i < size_; ++i) {
      if (i != known) scale[i] = 1 / std::sqrt(1 - with_known[i] * with_known[i]);
    }
    if (size_ == 2) return;
    Rectangle::Square rest{};
    for (int a = 0; a + 1 < size_; ++a) {
      const int i = a < known ? a : a + 1;
      for (int b = 0; b + 1 < size_; ++b) {
        const int j = b < known ? b : b + 1;
        rest[a][b] = (correlation_[i][j] - with_known[i] * with_known[j]) * (scale[i] * scale[j]);
      }
    }
    rests_.resize(kMaxRectangle);
    rests_[known].reset(rest, size_ - 1, sum_);
  }

  // The other variables' limits, standardised again, given the value of one.
  Limits given(const Limits& box, const int known, const double value) {
    if (!is_conditioned_[known]) condition(known);
    Limits rest{};
    for (int a = 0; a + 1 < size_; ++a) {
      const int i = a < known ? a : a + 1;
      const double mean = correlation_[known][i] * value;
      rest.lower[a] = (box.lower[i] - mean) * scale_[known][i];
      rest.upper[a] = (box.upper[i] - mean) * scale_[known][i];
    }
    return rest;
  }

  // The probability of those.
  double rest_given(const Limits& box, const int known, const double value, const bool relative) {
    if (size_ == 1) return 1;
    const Limits rest = given(box, known, value);
    return size_ == 2 ? normal::interval(rest.lower[0], rest.upper[0])
                      : rests_[known].probability(rest, relative);
  }

  // Slower, but it subtracts nothing, so that very discordant twins keep a positive probability.
  double integrate_first(const Limits& box) {
    const double from = std::max(box.lower[0], std::min(box.upper[0], 0.0) - 8);
    const double to = std::min(box.upper[0], std::max(box.lower[0], 0.0) + 8);
    double sum = 0;
    for (const auto& [at, weight] : kTail) {
      sum += weight * limit_slope(box, 0, from + (to - from) * at, true);
    }
    return sum * (to - from);
  }

  Rectangle::Square correlation_{}, scale_{};
  int size_ = 0;
  PathSum sum_ = nullptr;
  bool is_split_ = false;
  std::array<bool, kMaxRectangle> is_conditioned_{};
  Dependence dependence_;
  std::vector<Rule> halves_, rests_;
};

Integrator::Integrator() = default;
Integrator::Integrator(Integrator&&) noexcept = default;
Integrator& Integrator::operator=(Integrator&&) noexcept = default;
Integrator::~Integrator() = default;

Integrator::Rule& Integrator::rule_for(const Rectangle& rectangle) {
  if (rules_.empty()) sum_ = chosen_loops().path_sum;
  const double key = key_of(rectangle);
  std::size_t age = 0;
  while (age < keys_.size() && keys_[age] != key) ++age;
  const bool is_known = age < keys_.size() && rules_[age]->suits(rectangle);
  if (age == keys_.size() && age < kMostRules) {
    keys_.push_back(0);
    rules_.push_back(std::make_unique<Rule>());
  }
  const auto at = static_cast<std::ptrdiff_t>(std::min(age, kMostRules - 1));
  std::rotate(keys_.begin(), keys_.begin() + at, keys_.begin() + at + 1);
  std::rotate(rules_.begin(), rules_.begin() + at, rules_.begin() + at + 1);
  keys_.front() = key;
  if (!is_known) rules_.front()->reset(rectangle.correlation, rectangle.size, sum_);
  return *rules_.front();
}

double Integrator::probability(const Rectangle& rectangle, Rectangle& slopes) {
  Rule& rule = rule_for(rectangle);
  const Limits box{rectangle.lower, rectangle.upper};
  const double result = rule.probability(box, true);
  const bool relative = result < 1e-6;
  for (int i = 0; i < rectangle.size; ++i) {
    slopes.lower[i] = -rule.limit_slope(box, i, box.lower[i], relative);
    slopes.upper[i] = rule.limit_slope(box, i, box.upper[i], relative);
    for (int j = 0; j < i; ++j) {
      slopes.correlation[i][j] = slopes.correlation[j][i] =
          rule.correlation_slope(box, j, i, relative);
    }
  }
  return std::isnan(rectangle.correlation[0][1]) ? kNotANumber : result;
}

}  // namespace heritwin::sem
