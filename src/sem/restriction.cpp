#include "sem/restriction.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "sem/curvature.h"
#include "sem/factor.h"
#include "sem/outline.h"
#include "sem/regression.h"
#include "sem/wrapped_likelihood.h"

namespace heritwin::sem {
namespace {

// The sample with every cell exact, which has fewer blocks and can pool them.
std::optional<Sample> without_intervals(const Sample& sample) {
  const Observations& data = sample.data;
  if (!data.has_intervals()) return std::nullopt;
  return Sample(sample.design, {data.y, data.x, data.errors, {}, {}, data.aliased});
}

// Below, C is the coefficients' covariance, and Q a block's weighted sum of P X C X' P: what the
// fitted means take from the variance of P r. V_a is the derivative of its covariance by moment a,
// and T the sum of tr(P V_a Q V_b). The added term has the slopes -tr(Q V_a).
//
// Its curvature is 2T less a term of between 0 and T, which would cost a product of matrices of all
// coefficients for each moment. The observed curvature leaves that term out, so that no search
// overshoots. The expected one takes it as T, as it is in a balanced design.
class RestrictedLikelihood final : public WrappedLikelihood {
 public:
  RestrictedLikelihood(std::unique_ptr<SampleLikelihood> inner, const Sample& sample,
                       const Restriction& restriction, Progress& progress);

  Evaluation evaluate(const Vector& moments, Curvature curvature) override;
  Matrix variability(const Vector& moments, const std::vector<double>& copies) override;

 private:
  double prepare(const Vector& moments);

  const std::optional<Sample> stand_in_;
  const Sample& sample_;
  const Vector noise_;
  Progress& progress_;
  std::vector<int> order_;
  Regression regression_;
  std::vector<Matrix> precisions_, losses_;  // P and Q, by block
};

RestrictedLikelihood::RestrictedLikelihood(std::unique_ptr<SampleLikelihood> inner,
                                           const Sample& sample, const Restriction& restriction,
                                           Progress& progress)
    : WrappedLikelihood(std::move(inner)),
      stand_in_(without_intervals(sample)),
      sample_(stand_in_ ? *stand_in_ : sample),
      noise_(restriction.noise),
      progress_(progress),
      regression_(sample_),
      precisions_(sample_.blocks.size()),
      losses_(sample_.blocks.size()) {
  const std::vector<int>& implied = restriction.implied;
  std::copy_if(sample_.elimination_order.begin(), sample_.elimination_order.end(),
               std::back_inserter(order_),
               [&](const int k) { return !std::binary_search(implied.begin(), implied.end(), k); });
}

// Finds P and Q. Returns the added term, or NaN at an impossible point.
double RestrictedLikelihood::prepare(const Vector& moments) {
  regression_.reset();
  BlockCovariances covariances(sample_, moments);
  for (std::size_t i = 0; i < precisions_.size(); ++i) {
    const Block& block = sample_.blocks[i];
    Matrix& precision = precisions_[i];
    progress_.advance(0);
    covariances.fill(block, precision);
    for (Index r = 0; r < block.size(); ++r) precision(r, r) += noise_[block.cells[r].trait];
    if (std::isnan(invert_in_place(precision))) return kNotANumber;
    regression_.add(block, precision);
  }
  const double log_determinant = regression_.factorise(order_);
  const Matrix covariance = regression_.covariance();
  Matrix half;
  for (std::size_t i = 0; i < precisions_.size(); ++i) {
    progress_.advance(0);
    half.noalias() = precisions_[i] * regression_.fitted_covariance(sample_.blocks[i], covariance);
    losses_[i].noalias() = half * precisions_[i];
  }
  return log_determinant - static_cast<double>(order_.size()) * kLogTwoPi;
}

Evaluation RestrictedLikelihood::evaluate(const Vector& moments, const Curvature curvature) {
  Evaluation result = WrappedLikelihood::evaluate(moments, curvature);
  if (std::isinf(result.deviance)) return result;
  result.deviance += prepare(moments);
  if (!std::isfinite(result.deviance)) return {};
  Vector slopes = Vector::Zero(moments.size());
  BlockSlopes by_block(sample_, slopes);
  for (std::size_t i = 0; i < losses_.size(); ++i) by_block.add(sample_.blocks[i], losses_[i]);
  by_block.finish();
  result.gradient -= slopes;
  // The expected curvature of intervals comes from their scores, which have had their loss.
  if (curvature == Curvature::none || (stand_in_ && curvature == Curvature::expected))
    return result;
  CurvatureSum sum(sample_);
  for (std::size_t i = 0; i < losses_.size(); ++i) {
    sum.add(sample_.blocks[i], precisions_[i], losses_[i]);
  }
  const Index count = sample_.design.moment_count;
  result.curvature.topLeftCorner(count, count) +=
      (curvature == Curvature::observed ? 2 : -1) * sum.finish();
  return result;
}

// Residuals vary less than errors do, and those of different families covary. This adds what the
// families' scores thereby miss for a normal trait, whose sandwich then equals the model's
// variance.
Matrix RestrictedLikelihood::variability(const Vector& moments, const std::vector<double>& copies) {
  Matrix result = WrappedLikelihood::variability(moments, copies);
  if (stand_in_ || result.size() == 0 || std::isnan(prepare(moments))) return result;
  CurvatureSum by_moments(sample_);
  Regression by_coefficients(sample_);
  by_coefficients.reset();
  for (std::size_t i = 0; i < losses_.size(); ++i) {
    const Block& block = sample_.blocks[i];
    const Matrix mean_loss = losses_[i] / block.weight;
    by_moments.add(block, mean_loss, block.weight * precisions_[i] - losses_[i]);
    by_coefficients.add(block, mean_loss);
  }
  const Index count = sample_.design.moment_count;
  const Index coefficients = sample_.data.coefficient_count();
  result.topLeftCorner(count, count) += 2 * by_moments.finish();
  result.bottomRightCorner(coefficients, coefficients) += 4 * by_coefficients.information();
  return result;
}

}  // namespace

std::unique_ptr<SampleLikelihood> restricted(std::unique_ptr<SampleLikelihood> likelihood,
                                             const Sample& sample, const Restriction& restriction,
                                             Progress& progress) {
  return std::make_unique<RestrictedLikelihood>(std::move(likelihood), sample, restriction,
                                                progress);
}

}  // namespace heritwin::sem
