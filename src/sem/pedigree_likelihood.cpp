#include "sem/pedigree_likelihood.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <array>
#include <cmath>

#include "sem/sparse_factor.h"

namespace heritwin::sem {
namespace {

// The equations divide by the residual variance. Below this share, the deviance is extrapolated.
constexpr double kLeastResidual = 1e-4;
constexpr double kLeastVariance = 1e-20;
constexpr double kCostPerPlace = 200;

// The precision of the standardised effects, given the trait.
struct Precision {
  std::vector<SparseFactor::Place> places;
  // The entries of the first places, which are the inverse of the effects' correlation matrix. The
  // other places are by person and pair of components.
  std::vector<double> prior;
};

Precision precision_of(const LatentSample& sample) {
  Precision precision;
  for (int i = 0; i < sample.noise.size(); ++i) {
    const std::array<int, 3> trio{i, sample.mother[i], sample.father[i]};
    const std::array<double, 3> weight{1, -0.5, -0.5};
    for (int a = 0; a < (trio[1] < 0 ? 1 : 3); ++a) {
      for (int b = 0; b <= a; ++b) {
        precision.places.push_back({trio[a], trio[b]});
        precision.prior.push_back(weight[a] * weight[b] / sample.noise[i]);
      }
    }
  }
  for (Index i = 0; i < sample.effects.rows(); ++i) {
    for (Index k = 0; k < sample.effects.cols(); ++k) {
      for (Index l = 0; l <= k; ++l) {
        precision.places.push_back({sample.effects(i, k), sample.effects(i, l)});
      }
    }
  }
  return precision;
}

class PedigreeLikelihood final : public SampleLikelihood {
 public:
  PedigreeLikelihood(const LatentSample& sample, Progress& progress);

  Evaluation evaluate(const Vector& moments, Curvature curvature) override;
  double cost() const override {
    return kCostPerPlace * static_cast<double>(precision_.places.size());
  }
  Vector coefficients() const override { return coefficients_; }
  Matrix coefficient_covariance() const override { return covariance_; }
  Matrix variability(const Vector& moments, const std::vector<double>& copies) override;

 private:
  Index people() const { return sample_.effects.rows(); }
  Index components() const { return sample_.effects.cols(); }
  int place(const Index person, const Index k) const { return sample_.effects(person, k); }
  bool factorise(const Vector& variances);
  Matrix divide(const Matrix& values) const;
  Vector multiply(Index component, const Vector& values) const;
  void find_traces();
  double take_out_means(const Matrix& divided_x);

  const LatentSample& sample_;
  Progress& progress_;
  const Precision precision_;
  SparseFactor factor_;
  Vector loadings_, coefficients_, divided_;
  double residual_ = 1;
  // By person: `traces_` and `shifts_` have a column per moment.
  Matrix covariance_, traces_, shifts_;
};

PedigreeLikelihood::PedigreeLikelihood(const LatentSample& sample, Progress& progress)
    : sample_(sample),
      progress_(progress),
      precision_(precision_of(sample)),
      factor_(sample.noise.size(), precision_.places) {}

bool PedigreeLikelihood::factorise(const Vector& variances) {
  residual_ = variances[components()];
  loadings_ = variances.head(components()).cwiseSqrt();
  Vector entries(precision_.places.size());
  double* entry = std::copy(precision_.prior.begin(), precision_.prior.end(), entries.data());
  for (Index i = 0; i < people(); ++i) {
    for (Index k = 0; k < components(); ++k) {
      for (Index l = 0; l <= k; ++l) *entry++ = loadings_[k] * loadings_[l] / residual_;
    }
  }
  return factor_.factorise(entries);
}

// Each person's part in the trace of the inverse covariance matrix times each kernel.
void PedigreeLikelihood::find_traces() {
  const Vector inverse = factor_.invert(progress_) / residual_;
  const double* entry = inverse.data() + precision_.prior.size();
  traces_.setZero(people(), components() + 1);
  for (Index i = 0; i < people(); ++i) {
    for (Index k = 0; k < components(); ++k) {
      for (Index l = 0; l < k; ++l, ++entry) {
        traces_(i, k) += *entry * loadings_[l] / loadings_[k];
        traces_(i, l) += *entry * loadings_[k] / loadings_[l];
      }
      traces_(i, k) += *entry++;
    }
    double rest = 1;
    for (Index k = 0; k < components(); ++k) rest -= traces_(i, k) * loadings_[k] * loadings_[k];
    traces_(i, components()) = rest / residual_;
  }
}

// The inverse covariance matrix times `values`.
Matrix PedigreeLikelihood::divide(const Matrix& values) const {
  Matrix effects = Matrix::Zero(sample_.noise.size(), values.cols());
  Matrix result = values / residual_;
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index k = 0; k < components(); ++k) {
      for (Index i = 0; i < people(); ++i) effects(place(i, k), j) += loadings_[k] * result(i, j);
    }
  }
  effects = factor_.solve(effects);
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index k = 0; k < components(); ++k) {
      const double weight = loadings_[k] / residual_;
      for (Index i = 0; i < people(); ++i) result(i, j) -= weight * effects(place(i, k), j);
    }
  }
  return result;
}

// A component's kernel times `values`: up the pedigree, and down again.
Vector PedigreeLikelihood::multiply(const Index component, const Vector& values) const {
  const auto own = sample_.effects.col(component);
  const std::vector<int>& mother = sample_.mother;
  const std::vector<int>& father = sample_.father;
  Vector sums = Vector::Zero(sample_.noise.size());
  for (Index i = 0; i < people(); ++i) sums[own[i]] += values[i];
  for (Index i = sums.size() - 1; i >= 0; --i) {
    if (mother[i] < 0) continue;
    sums[mother[i]] += sums[i] / 2;
    sums[father[i]] += sums[i] / 2;
  }
  for (Index i = 0; i < sums.size(); ++i) {
    sums[i] *= sample_.noise[i];
    if (mother[i] >= 0) sums[i] += (sums[mother[i]] + sums[father[i]]) / 2;
  }
  Vector result(people());
  for (Index i = 0; i < people(); ++i) result[i] = sums[own[i]];
  return result;
}

// Takes from the traces what the fitted means use up, and returns what REML adds to the deviance.
double PedigreeLikelihood::take_out_means(const Matrix& divided_x) {
  const Eigen::LLT<Matrix> factor(covariance_);
  const Matrix root = factor.matrixL();
  for (Index j = 0; j < root.cols(); ++j) {
    const Vector along = divided_x * root.col(j);
    for (Index k = 0; k < components(); ++k)
      traces_.col(k) -= along.cwiseProduct(multiply(k, along));
    traces_.col(components()) -= along.cwiseAbs2();
  }
  return -2 * root.diagonal().array().log().sum() - static_cast<double>(root.cols()) * kLogTwoPi;
}

Evaluation PedigreeLikelihood::evaluate(const Vector& moments, const Curvature curvature) {
  progress_.advance(0);
  if (!moments.allFinite() || moments.sum() <= 0) return {};
  Vector variances = moments.cwiseMax(kLeastVariance);
  variances[components()] = std::max(variances[components()], kLeastResidual * moments.sum());
  if (!factorise(variances)) return {};
  const Matrix& x = sample_.x;
  const Matrix divided_x = divide(x);
  covariance_ =
      x.transpose().lazyProduct(divided_x).llt().solve(Matrix::Identity(x.cols(), x.cols()));
  coefficients_ = covariance_ * (divided_x.transpose() * sample_.y);
  const Vector residuals = sample_.y - x * coefficients_;
  divided_ = divide(residuals);
  find_traces();
  const double restriction = sample_.is_restricted ? take_out_means(divided_x) : 0;
  shifts_.resize(people(), components() + 1);
  for (Index k = 0; k < components(); ++k) shifts_.col(k) = multiply(k, divided_);
  shifts_.col(components()) = divided_;

  Evaluation result;
  result.gradient = traces_.colwise().sum().transpose() - shifts_.transpose() * divided_;
  result.deviance = static_cast<double>(people()) * (kLogTwoPi + std::log(residual_)) +
                    factor_.pivots().array().log().sum() + sample_.noise.array().log().sum() +
                    residuals.dot(divided_) + restriction +
                    result.gradient.dot(moments - variances);
  if (curvature != Curvature::none) {
    const Matrix along_x = divided_x.transpose().lazyProduct(shifts_);
    result.curvature = shifts_.transpose().lazyProduct(divide(shifts_));
    result.curvature -= along_x.transpose().lazyProduct(Matrix(covariance_.lazyProduct(along_x)));
  }
  return std::isfinite(result.deviance) && result.gradient.allFinite() ? result : Evaluation{};
}

Matrix PedigreeLikelihood::variability(const Vector& moments, const std::vector<double>& copies) {
  if (std::isinf(evaluate(moments, Curvature::none).deviance)) return {};
  Matrix scores =
      Matrix::Zero(static_cast<Index>(copies.size()), moments.size() + sample_.x.cols());
  for (Index i = 0; i < people(); ++i) {
    auto score = scores.row(sample_.family[i]);
    score.head(moments.size()) += traces_.row(i) - divided_[i] * shifts_.row(i);
    score.tail(sample_.x.cols()) -= 2 * divided_[i] * sample_.x.row(i);
  }
  // At a bound the scores do not average zero.
  scores.rowwise() -= Eigen::RowVectorXd(scores.colwise().mean());
  for (Index i = 0; i < scores.rows(); ++i) scores.row(i) /= std::sqrt(copies[i]);
  return scores.transpose().lazyProduct(scores);
}

}  // namespace

std::unique_ptr<SampleLikelihood> pedigree_likelihood(const LatentSample& sample,
                                                      Progress& progress) {
  return std::make_unique<PedigreeLikelihood>(sample, progress);
}

}  // namespace heritwin::sem
