#ifndef HERITWIN_HLM_NORMAL_H
#define HERITWIN_HLM_NORMAL_H

#include <algorithm>
#include <memory>

#include "hlm/density.h"
#include "hlm/moments.h"

namespace heritwin::hlm {

// The parameters are the mean, log sigma and, for the shifted log-normal, the logit of the shift.
// Where a trial depends on the one before, the last two are the autocorrelation phi and the mean of
// that earlier trial, and y - mean - phi (earlier y - earlier mean) has the SD sigma.
class Normal : public Density {
 public:
  explicit Normal(const Response& response)
      : Density(response),
        phi_(!estimates_lag(response) ? 0
             : response.shift < 0     ? 2
                                      : 3) {
    const auto statistics = [&response](const double logit) -> Vector {
      const Matrix moments = normal_moments(response, logit);
      return Eigen::Map<const Vector>(moments.data(), moments.size());
    };
    if (response.shift < 0) {
      moments_ = to_lanes(statistics(0));
    } else {
      table_ = std::make_shared<ShiftTable>(statistics);
    }
    log_weight_ = response.weight.array().log();
  }

  std::unique_ptr<Density> clone() const override { return std::make_unique<Normal>(*this); }

  double guess(const Index c, const Linked& at) override {
    return move_shift(at[2]) ? moment(moments_, kMean, c) : 0;
  }
  double information(const Index c, const Linked& at) override {
    return count(c) * response_.weight[c] * exp_(-2 * at[1]);
  }

 private:
  double moment(const Lanes& moments, const Moment which, const Index c) const {
    return moments[which * response_.cells() + c];
  }

  bool move_shift(const double logit) {
    if (!table_ || logit == logit_) return true;
    if (!ShiftTable::covers(logit)) return false;
    table_->evaluate(logit_ = logit, moments_, slopes_);
    frame_ = response_.frame.at(logit);
    return true;
  }

  void unbounded(CellTerms& cells) override {
    if (table_ && !move_shift(cells.eta[2][0])) {
      flat(cells.value).setConstant(-std::numeric_limits<double>::infinity());
    } else if (phi_ == 0) {
      for (Index c = 0; c < response_.cells(); ++c) add_cell<false>(c, cells);
    } else {
      for (Index c = 0; c < response_.cells(); ++c) add_cell<true>(c, cells);
    }
  }

  // The mean and the squared deviations of y - phi (earlier y), or their slopes in the shift.
  template <bool Lagged>
  std::pair<double, double> innovations(const Lanes& of, const Index c, const double phi) const {
    if (!Lagged) return {moment(of, kMean, c), moment(of, kSquares, c)};
    return {moment(of, kMean, c) - phi * moment(of, kLagMean, c),
            moment(of, kSquares, c) +
                phi * (phi * moment(of, kLagSquares, c) - 2 * moment(of, kProducts, c))};
  }

  template <bool Lagged>
  void add_cell(const Index c, CellTerms& cells) {
    const double n = count(c);
    const double log_sigma = cells.eta[1][c];
    const double precision = response_.weight[c] * exp_(-2 * log_sigma);
    const double phi = Lagged ? cells.eta[phi_][c] : 0;
    const double earlier = Lagged ? cells.eta[phi_ + 1][c] : 0;
    const auto [mean, squares] = innovations<Lagged>(moments_, c, phi);
    const double miss = mean - cells.eta[0][c] + phi * earlier;
    const double pull = cells.slope[0][c] = n * miss * precision;
    const double spread = squares * precision + pull * miss;
    cells.value[c] = n * (log_weight_[c] / 2 - log_sigma - kLogRootTwoPi) - spread / 2 +
                     moment(moments_, kLogJacobian, c);
    cells.slope[1][c] = spread - n;
    if (table_) {
      const auto [by_mean, by_squares] = innovations<Lagged>(slopes_, c, phi);
      cells.slope[2][c] =
          moment(slopes_, kLogJacobian, c) - pull * by_mean - precision * by_squares / 2;
    }
    if (!Lagged) return;
    cells.slope[phi_][c] =
        pull * (moment(moments_, kLagMean, c) - earlier) +
        precision * (moment(moments_, kProducts, c) - phi * moment(moments_, kLagSquares, c));
    cells.slope[phi_ + 1][c] = -phi * pull;
  }

  Terms cdf(const Index c, const double bound, const Linked& at) override {
    Slope end{bound, 0};
    if (table_) {
      const double gap = shift_gap(at[2]);
      if (bound + gap <= 0) return {};
      const auto [centre, scale] = frame_;
      end.value = (std::log(bound + gap) - centre.value) / scale.value;
      end.derivative =
          (-gap * (1 - gap) / (bound + gap) - centre.derivative - end.value * scale.derivative) /
          scale.value;
    }
    const double root = std::sqrt(response_.weight[c] * exp_(-2 * at[1]));
    const double z = (end.value - at[0]) * root;
    const double pdf = normal_pdf(z);
    return {normal_cdf(z), {-pdf * root, -pdf * z, pdf * root * end.derivative}};
  }

  int phi_;  // Its predictor, or 0 for none.
  std::shared_ptr<ShiftTable> table_;
  double logit_ = std::numeric_limits<double>::quiet_NaN();
  Frame frame_;
  Lanes moments_, slopes_;
  Vector log_weight_;
  LastExp exp_;
};

}  // namespace heritwin::hlm

#endif
