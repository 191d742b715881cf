#ifndef HERITWIN_HLM_SHIFT_H
#define HERITWIN_HLM_SHIFT_H

// The shifted log-normal. Responses arrive as excess = y / min(y) - 1, and the shift as the logit
// of shift / min(y), so that log(y - shift) is log(excess + gap) plus a constant.

#include <array>
#include <cmath>
#include <functional>
#include <mutex>
#include <utility>

#include "hlm/lanes.h"
#include "hlm/prior.h"

namespace heritwin::hlm {

inline double shift_gap(const double logit) { return 1 / (1 + std::exp(logit)); }

// The shift drags the intercept and every SD along a curved ridge. Sampling them relative to the
// centre and scale of the log responses at the current shift removes it.
struct Frame {
  Slope centre{0, 0};
  Slope scale{1, 0};
};

// Any smooth frame gives the same posterior, so a few quantiles stand in for the responses.
struct ShiftFrame {
  Eigen::ArrayXd anchors;
  Frame at(double logit) const;
};

// Statistics of the trials, as piecewise polynomials in the logit. They are analytic within pi of
// the real line, so the error is near 1e-11 and a gradient need never visit the trials. Pieces are
// built on first use, and may be shared by threads.
class ShiftTable {
 public:
  using Statistics = std::function<Vector(double logit)>;
  explicit ShiftTable(Statistics statistics) : statistics_(std::move(statistics)) {}

  static bool covers(const double logit) { return std::abs(logit) < kReach; }
  void evaluate(double logit, Lanes& values, Lanes& derivatives);

 private:
  static constexpr int kReach = 32;
  static constexpr int kPiecesPerUnit = 2;
  static constexpr int kNodes = 7;
  struct Piece {
    std::once_flag built;
    Lanes coefficients;
  };
  Lanes interpolate(double middle) const;

  const KernelTable& kernels_ = chosen_kernels();
  Statistics statistics_;
  std::array<Piece, 2 * kReach * kPiecesPerUnit + 1> pieces_;
};

}  // namespace heritwin::hlm

#endif
