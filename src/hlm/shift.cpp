#include "hlm/shift.h"

#include "hlm/chebyshev.h"

namespace heritwin::hlm {

Frame ShiftFrame::at(const double logit) const {
  const double gap = shift_gap(logit);
  Eigen::ArrayXd logs = (anchors + gap).log();
  const Eigen::ArrayXd slopes = -gap * (1 - gap) / (anchors + gap);
  const double centre = logs.mean();
  logs -= centre;
  const double scale = std::sqrt(logs.square().mean());
  return {{centre, slopes.mean()}, {scale, (logs * slopes).mean() / scale}};
}

Lanes ShiftTable::interpolate(const double middle) const {
  const Matrix to_powers = nodes_to_powers(kNodes);
  Lanes coefficients;
  for (int node = 0; node < kNodes; ++node) {
    const Vector values = statistics_(middle + chebyshev_node(node, kNodes) / (2 * kPiecesPerUnit));
    coefficients.resize(Index{slots_for(values.size())} * kLanes * kNodes, 0.0);
    for (Index i = 0; i < values.size(); ++i) {
      double* const lane = &coefficients[i / kLanes * kLanes * kNodes + i % kLanes];
      for (int k = 0; k < kNodes; ++k) lane[k * kLanes] += values[i] * to_powers(node, k);
    }
  }
  return coefficients;
}

void ShiftTable::evaluate(const double logit, Lanes& values, Lanes& derivatives) {
  const double nearest = std::round(logit * kPiecesPerUnit);
  Piece& piece = pieces_[static_cast<int>(nearest) + kReach * kPiecesPerUnit];
  std::call_once(piece.built, [&] { piece.coefficients = interpolate(nearest / kPiecesPerUnit); });
  values.resize(piece.coefficients.size() / kNodes);
  derivatives.resize(values.size());
  kernels_.polynomials(static_cast<int>(values.size() / kLanes), piece.coefficients.data(),
                       2 * (logit * kPiecesPerUnit - nearest), 2 * kPiecesPerUnit, values.data(),
                       derivatives.data());
}

}  // namespace heritwin::hlm
