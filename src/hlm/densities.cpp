// The families. Each has a row of `hlm_families` in R, which lists the same parameters and links.

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>

#include "hlm/normal.h"
#include "hlm/special_functions.h"

namespace heritwin::hlm {
namespace {

using Eigen::numext::digamma;
using Eigen::numext::lgamma;

// The mean, log sigma and log(nu - 2).
class Student : public KernelDensity {
 public:
  explicit Student(const Response& response) : KernelDensity(response, chosen_kernels().student) {
    statistics_[0] = to_lanes(-response.weight.array().log() / 2);
    set_trials(response.y);
  }
  std::unique_ptr<Density> clone() const override { return std::make_unique<Student>(*this); }

  double guess(const Index c, const Linked& /*at*/) override {
    Vector values = trials(c);
    double* const median = values.data() + values.size() / 2;
    std::nth_element(values.data(), median, values.data() + values.size());
    return *median;
  }
  double information(const Index c, const Linked& at) override {
    const double nu = 2 + std::exp(at[2]);
    return count(c) * response_.weight[c] * (nu + 1) / (nu + 3) * std::exp(-2 * at[1]);
  }

 private:
  static Slope log_constant(const double linked) {
    const double nu = 2 + std::exp(linked);
    return {lgamma((nu + 1) / 2) - lgamma(nu / 2) - std::log(nu * kPi) / 2,
            (nu - 2) * (digamma((nu + 1) / 2) - digamma(nu / 2) - 1 / nu) / 2};
  }

  void unbounded(CellTerms& cells) override {
    KernelDensity::unbounded(cells);
    for (Index c = 0; c < response_.cells(); ++c) {
      const Slope& constant = constant_(cells.eta[2][c]);
      cells.value[c] += count(c) * constant.value;
      cells.slope[2][c] += count(c) * constant.derivative;
    }
  }

  static double standard_cdf(const double z, const double nu) {
    const double tail = Eigen::numext::betainc(nu / 2, 0.5, nu / (nu + z * z)) / 2;
    return z > 0 ? 1 - tail : tail;
  }

  // The derivative in nu is a difference quotient. An inexact gradient costs the sampler a little
  // speed and no accuracy.
  Terms cdf(const Index c, const double bound, const Linked& at) override {
    const double nu = 2 + std::exp(at[2]);
    const double rate = std::exp(-at[1] - statistics_[0][c]);
    const double z = (bound - at[0]) * rate;
    const double pdf = std::exp(constant_(at[2]).value - (nu + 1) / 2 * std::log1p(z * z / nu));
    const double value = standard_cdf(z, nu);
    const double step = 1e-6 * nu;
    return {value, {-pdf * rate, -pdf * z, (nu - 2) * (standard_cdf(z, nu + step) - value) / step}};
  }

  Last<Slope, log_constant> constant_;
};

// The mean of the whole distribution, as in brms, log sigma and log beta.
class ExGaussian : public KernelDensity {
 public:
  explicit ExGaussian(const Response& response)
      : KernelDensity(response, chosen_kernels().exgaussian) {
    statistics_[0] = to_lanes(cell_sums(response.y));
    set_trials(response.y);
  }
  std::unique_ptr<Density> clone() const override { return std::make_unique<ExGaussian>(*this); }

  double guess(const Index c, const Linked& /*at*/) override { return trials(c).mean(); }
  double information(const Index c, const Linked& at) override {
    const double sigma = sigma_(at[1]);
    return count(c) / (sigma * std::hypot(sigma, beta_(at[2])));
  }

 private:
  // Phi(z) minus beta times the density, with z measured from the normal part's mean.
  Terms cdf(Index /*c*/, const double bound, const Linked& at) override {
    const double beta = beta_(at[2]);
    const double k = sigma_(at[1]) / beta;
    const double z = (bound - at[0] + beta) / sigma_(at[1]);
    const double tail = std::exp(log_normal_cdf(z - k) - k * z + k * k / 2);
    const double by_k = normal_pdf(z) + (z - k) * tail;
    return {normal_cdf(z) - tail, {-tail / beta, k * (by_k - z * tail), tail - k * by_k}};
  }

  LastExp sigma_, beta_;
};

// The log odds. A trial's second number is its attempts.
class Binomial : public KernelDensity {
 public:
  explicit Binomial(const Response& response) : KernelDensity(response, chosen_kernels().binomial) {
    statistics_ = {to_lanes(cell_sums(response.y)), to_lanes(cell_sums(response.second))};
  }
  std::unique_ptr<Density> clone() const override { return std::make_unique<Binomial>(*this); }

  double guess(const Index c, const Linked& /*at*/) override {
    return std::log((statistics_[0][c] + 0.5) / (statistics_[1][c] - statistics_[0][c] + 0.5));
  }
  double information(const Index c, const Linked& at) override {
    return statistics_[1][c] / (2 + 2 * std::cosh(at[0]));
  }
};

// The latent mean, log disc, and the thresholds below and above the category of the cell's trials.
// A trial's second number is the highest category.
class Cumulative : public KernelDensity {
 public:
  explicit Cumulative(const Response& response)
      : KernelDensity(response, chosen_kernels().cumulative) {
    statistics_.fill(zero_slots(slots_for(response.cells())));
    for (Index c = 0; c < response.cells(); ++c) {
      const int trial = response.trial_start[c];
      statistics_[0][c] = response.y[trial] > 1 ? 1 : 0;
      statistics_[1][c] = response.y[trial] < response.second[trial] ? 1 : 0;
    }
  }
  std::unique_ptr<Density> clone() const override { return std::make_unique<Cumulative>(*this); }

  double guess(Index /*c*/, const Linked& at) override { return at[0]; }
  double information(const Index c, const Linked& at) override {
    return count(c) * std::exp(2 * at[1]) / 10;
  }
};

// The drift, log bs, log ndt and the logit of the bias. A trial's second number is its decision.
class Wiener : public KernelDensity {
 public:
  explicit Wiener(const Response& response) : KernelDensity(response, chosen_kernels().wiener) {
    statistics_ = {to_lanes(cell_sums(response.y)), to_lanes(cell_sums(response.second))};
    set_trials(response.y.array() * (2 * response.second.array() - 1));
  }
  std::unique_ptr<Density> clone() const override { return std::make_unique<Wiener>(*this); }

  double guess(Index /*c*/, const Linked& at) override { return at[0]; }
  double information(const Index c, const Linked& at) override {
    return std::max(statistics_[0][c] - count(c) * std::exp(at[2]), 0.0);
  }
  Linked within_range(const Index c, const Linked& at) const override {
    return {at[0], at[1], std::min(at[2], std::log(0.8 * trials(c).minCoeff())), at[3]};
  }
};

// The log mean.
class Poisson : public CellwiseDensity<Poisson> {
 public:
  using CellwiseDensity::CellwiseDensity;
  double guess(const Index c, const Linked& /*at*/) override {
    return std::log((total_[c] + 0.5) / count(c));
  }
  double information(const Index c, const Linked& at) override {
    return count(c) * std::exp(at[0]);
  }
  Terms cell(const Index c, const Linked& at) const {
    const double expected = count(c) * std::exp(at[0]);
    return {total_[c] * at[0] - expected, {total_[c] - expected}};
  }

 private:
  Vector total_ = cell_sums(response_.y);
};

// The log mean and the log shape.
class NegativeBinomial : public CellwiseDensity<NegativeBinomial> {
 public:
  using CellwiseDensity::CellwiseDensity;
  double guess(const Index c, const Linked& /*at*/) override {
    return std::log((total_[c] + 0.5) / count(c));
  }
  double information(const Index c, const Linked& at) override {
    return count(c) / (std::exp(-at[0]) + std::exp(-at[1]));
  }
  Terms cell(const Index c, const Linked& at) {
    const double shape = shape_(at[1]);
    const double odds = std::exp(at[0] - at[1]);
    const double log_total = std::log1p(odds);
    const double both = total_[c] + count(c) * shape;
    const double by_odds = total_[c] - both * odds / (1 + odds);
    Terms terms{total_[c] * (at[0] - at[1]) - both * log_total,
                {by_odds, -by_odds - count(c) * shape * log_total}};
    for (Index t = 0; t < trials(c).size(); ++t) {
      const Slope rising = log_rising(shape, trials(c)[t]);
      terms.value += rising.value;
      terms.slope[1] += shape * rising.derivative;
    }
    return terms;
  }

 private:
  // The logarithm of shape (shape + 1) ... (shape + y - 1). Small counts are tabulated as they
  // come, for as long as the shape stays the same.
  Slope log_rising(const double shape, const double y) {
    if (y > 200) return {lgamma(shape + y) - lgamma(shape), digamma(shape + y) - digamma(shape)};
    if (shape != tabulated_) table_.resize(1);
    tabulated_ = shape;
    while (static_cast<double>(table_.size()) <= y) {
      const double next = shape + static_cast<double>(table_.size() - 1);
      table_.push_back({table_.back().value + std::log(next), table_.back().derivative + 1 / next});
    }
    return table_[static_cast<std::size_t>(y)];
  }

  Vector total_ = cell_sums(response_.y);
  LastExp shape_;
  double tabulated_ = 0;
  std::vector<Slope> table_{Slope{}};
};

// The log mean and the log shape.
class Gamma : public CellwiseDensity<Gamma> {
 public:
  using CellwiseDensity::CellwiseDensity;
  double guess(const Index c, const Linked& /*at*/) override {
    return std::log(total_[c] / count(c));
  }
  double information(const Index c, const Linked& at) override { return count(c) * shape_(at[1]); }
  Terms cell(const Index c, const Linked& at) {
    const double shape = shape_(at[1]);
    const Slope& constant = constant_(shape);
    const double relative = total_[c] * std::exp(-at[0]);
    const double fit = logs_[c] - count(c) * at[0] - relative;
    return {count(c) * constant.value + shape * fit,
            {shape * (relative - count(c)), shape * (count(c) * constant.derivative + fit)}};
  }

 private:
  static Slope log_constant(const double shape) {
    return {shape * std::log(shape) - lgamma(shape), std::log(shape) + 1 - digamma(shape)};
  }

  // The derivative in the shape is a difference quotient, which costs the sampler no accuracy.
  Terms cdf(Index /*c*/, const double bound, const Linked& at) override {
    const double shape = shape_(at[1]);
    const double relative = bound * std::exp(-at[0]);
    // Eigen's series need not end for arguments that only a wild proposal reaches.
    if (!(relative < 1e12 && shape < 1e8)) return {1};
    const double value = Eigen::numext::igamma(shape, shape * relative);
    const double moved = shape * (1 + 1e-6);
    return {value,
            {-std::exp(constant_(shape).value + shape * (std::log(relative) - relative)),
             (Eigen::numext::igamma(moved, moved * relative) - value) * 1e6}};
  }

  Vector total_ = cell_sums(response_.y);
  Vector logs_ = cell_sums(response_.y.array().log());
  LastExp shape_;
  Last<Slope, log_constant> constant_;
};

// The log mean and the log shape.
class InverseGaussian : public CellwiseDensity<InverseGaussian> {
 public:
  using CellwiseDensity::CellwiseDensity;
  double guess(const Index c, const Linked& /*at*/) override {
    return std::log(total_[c] / count(c));
  }
  double information(const Index c, const Linked& at) override {
    return count(c) * std::exp(at[1] - at[0]);
  }
  Terms cell(const Index c, const Linked& at) {
    const double shape = shape_(at[1]);
    const double rate = std::exp(-at[0]);
    const double excess = total_[c] * rate - count(c);
    const double deviance = shape * ((excess - count(c)) * rate + inverses_[c]);
    return {count(c) * (at[1] / 2 - kLogRootTwoPi) - deviance / 2,
            {shape * rate * excess, (count(c) - deviance) / 2}};
  }

 private:
  Terms cdf(Index /*c*/, const double bound, const Linked& at) override {
    const double shape = shape_(at[1]);
    const double rate = std::exp(-at[0]);
    const double root = std::sqrt(shape / bound);
    const double z = root * (bound * rate - 1);
    const double reflected =
        std::exp(2 * shape * rate + log_normal_cdf(-root * (bound * rate + 1)));
    const double pull = 2 * shape * rate * reflected;
    return {normal_cdf(z) + reflected, {-pull, pull - normal_pdf(z) * root}};
  }

  Vector total_ = cell_sums(response_.y);
  Vector inverses_ = cell_sums(response_.y.cwiseInverse());
  LastExp shape_;
};

template <typename Family>
std::unique_ptr<Density> make(const Response& response) {
  return std::make_unique<Family>(response);
}

}  // namespace

std::unique_ptr<Density> make_density(const Response& response) {
  const std::map<std::string, std::unique_ptr<Density> (*)(const Response&)> makers{
      {"normal", make<Normal>},         {"student", make<Student>},
      {"exgaussian", make<ExGaussian>}, {"binomial", make<Binomial>},
      {"cumulative", make<Cumulative>}, {"wiener", make<Wiener>},
      {"poisson", make<Poisson>},       {"negbinomial", make<NegativeBinomial>},
      {"Gamma", make<Gamma>},           {"inverse.gaussian", make<InverseGaussian>}};
  const auto found = makers.find(response.density);
  if (found == makers.end()) throw std::invalid_argument("No density " + response.density + ".");
  return found->second(response);
}

}  // namespace heritwin::hlm
