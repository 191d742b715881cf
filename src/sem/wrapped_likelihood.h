#ifndef HERITWIN_SEM_WRAPPED_LIKELIHOOD_H
#define HERITWIN_SEM_WRAPPED_LIKELIHOOD_H

#include <memory>
#include <utility>
#include <vector>

#include "sem/likelihood.h"

namespace heritwin::sem {

// Another likelihood, of which a derived class changes only some parts.
class WrappedLikelihood : public SampleLikelihood {
 public:
  explicit WrappedLikelihood(std::unique_ptr<SampleLikelihood> inner) : inner_(std::move(inner)) {}

  Evaluation evaluate(const Vector& moments, const Curvature curvature) override {
    return inner_->evaluate(moments, curvature);
  }
  double cost() const override { return inner_->cost(); }
  Vector coefficients() const override { return inner_->coefficients(); }
  Matrix coefficient_covariance() const override { return inner_->coefficient_covariance(); }
  Matrix variability(const Vector& moments, const std::vector<double>& copies) override {
    return inner_->variability(moments, copies);
  }

 private:
  std::unique_ptr<SampleLikelihood> inner_;
};

}  // namespace heritwin::sem

#endif
