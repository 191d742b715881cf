#ifndef HERITWIN_HLM_DENSITY_H
#define HERITWIN_HLM_DENSITY_H

#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "hlm/chebyshev.h"
#include "hlm/model.h"

namespace heritwin::hlm {

constexpr double kLogRootTwoPi = 0.91893853320467274178;
inline double normal_pdf(const double z) { return std::exp(-z * z / 2 - kLogRootTwoPi); }
inline double normal_cdf(const double z) { return std::erfc(-z / std::sqrt(2.0)) / 2; }
double log_normal_cdf(double z);

// A cell's parameters, each on its link scale.
using Linked = std::array<double, kMaxPredictors>;

// A value, and its derivatives with respect to those.
struct Terms {
  double value = 0;
  Linked slope{};
};

// The same for every cell of a response.
struct CellTerms {
  std::vector<Lanes> eta;
  std::vector<Lanes> slope;
  Lanes value;

  Linked at(const Index c) const {
    Linked linked{};
    for (std::size_t p = 0; p < eta.size(); ++p) linked[p] = eta[p][c];
    return linked;
  }
  void set(const Index c, const Terms& terms) {
    value[c] = terms.value;
    for (std::size_t p = 0; p < slope.size(); ++p) slope[p][c] = terms.slope[p];
  }
};

// Remembers a function's last result, since most parameters are the same in neighbouring cells.
template <typename Result, Result (*Function)(double)>
class Last {
 public:
  const Result& operator()(const double x) {
    if (x != x_) result_ = Function(x_ = x);
    return result_;
  }

 private:
  double x_ = std::numeric_limits<double>::quiet_NaN();
  Result result_{};
};
// Were this inline, it could be hidden from a class that has it as a template argument.
double exponential(double x);
using LastExp = Last<double, exponential>;

// A family of distributions: the log density of each cell's trials, given its parameters. Terms
// that depend on the data alone are left to R. A value that is not finite marks a cell whose
// parameters are out of range.
class Density {
 public:
  explicit Density(const Response& response);
  virtual ~Density() = default;
  virtual std::unique_ptr<Density> clone() const = 0;

  // Sets the values and slopes, with any censoring and any response window.
  void evaluate(CellTerms& cells);

  // A mean's predictor that suits the cell alone, and roughly the Fisher information about it.
  virtual double guess(Index c, const Linked& at) = 0;
  virtual double information(Index c, const Linked& at) = 0;
  // The nearest parameters at which the cell's trials are comfortably possible.
  virtual Linked within_range(Index /*c*/, const Linked& at) const { return at; }

 protected:
  virtual void unbounded(CellTerms& cells) = 0;
  virtual Terms cdf(Index /*c*/, double /*bound*/, const Linked& /*at*/) { return {}; }

  double count(const Index c) const { return response_.count[c]; }
  auto trials(const Index c) const { return response_.of_cell(response_.y, c); }
  // Per cell, the sum of a number per trial.
  Vector cell_sums(const Vector& per_trial) const;

  const Response& response_;

 private:
  Terms log_mass(Index c, double lower, double upper, const Linked& at);
  std::vector<int> bounded_;
};

// For a family that defines `Terms cell(Index c, const Linked& at)`.
template <typename Family>
class CellwiseDensity : public Density {
 public:
  using Density::Density;
  std::unique_ptr<Density> clone() const override {
    return std::make_unique<Family>(static_cast<const Family&>(*this));
  }

 protected:
  void unbounded(CellTerms& cells) override {
    Family& family = static_cast<Family&>(*this);
    for (Index c = 0; c < response_.cells(); ++c) cells.set(c, family.cell(c, cells.at(c)));
  }
};

// For a family whose density is a kernel, which takes up to two statistics per cell and the trials.
class KernelDensity : public Density {
 protected:
  KernelDensity(const Response& response, KernelTable::Density kernel);
  void unbounded(CellTerms& cells) override;
  void set_trials(const Vector& values);

  std::array<Lanes, 2> statistics_;

 private:
  KernelTable::Density kernel_;
  Lanes count_;
  Lanes trials_;
  std::vector<int> trial_start_;
};

std::unique_ptr<Density> make_density(const Response& response);

}  // namespace heritwin::hlm

#endif
