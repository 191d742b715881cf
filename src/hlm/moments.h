#ifndef HERITWIN_HLM_MOMENTS_H
#define HERITWIN_HLM_MOMENTS_H

// The sufficient statistics of normal trials.

#include <cmath>

#include "hlm/model.h"

namespace heritwin::hlm {

// Squares and products are of deviations from the cell's means. The last three are there only
// where the dependence on the trial before is estimated.
enum Moment { kMean, kSquares, kLogJacobian, kLagMean, kLagSquares, kProducts };

inline bool estimates_lag(const Response& response) {
  return response.second.size() > 0 && response.carried.size() == 0;
}

// A row per cell. With a shift they are those of log(y - shift), relative to its frame.
inline Matrix normal_moments(const Response& response, const double logit = 0) {
  const Frame frame = response.shift < 0 ? Frame{} : response.frame.at(logit);
  const auto linked = [&](const Vector& y) -> Vector {
    if (response.shift < 0) return y;
    return ((y.array() + shift_gap(logit)).log() - frame.centre.value) / frame.scale.value;
  };
  const Vector now = linked(response.y);
  const Vector before = linked(response.second);
  const double log_scale = std::log(frame.scale.value);
  Matrix moments = Matrix::Zero(response.cells(), estimates_lag(response) ? 6 : 3);
  for (Index c = 0; c < response.cells(); ++c) {
    const auto y = response.of_cell(now, c).array();
    const double mean = moments(c, kMean) = y.mean();
    moments(c, kSquares) = (y - mean).square().sum() + response.squares[c];
    if (response.shift >= 0) {
      moments(c, kLogJacobian) =
          -response.count[c] * (frame.centre.value + frame.scale.value * mean + log_scale);
    }
    if (before.size() == 0) continue;
    const auto lagged = response.of_cell(before, c).array();
    const double lag_mean = lagged.mean();
    if (response.carried.size() > 0) {
      const double carried = response.carried[c];
      moments(c, kMean) -= carried * lag_mean;
      moments(c, kSquares) = (y - mean - carried * (lagged - lag_mean)).square().sum();
      continue;
    }
    moments(c, kLagMean) = lag_mean;
    moments(c, kLagSquares) = (lagged - lag_mean).square().sum();
    moments(c, kProducts) = ((y - mean) * (lagged - lag_mean)).sum();
  }
  return moments;
}

}  // namespace heritwin::hlm

#endif
