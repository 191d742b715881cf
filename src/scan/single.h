#ifndef HERITWIN_SCAN_SINGLE_H
#define HERITWIN_SCAN_SINGLE_H

#include <optional>

#include "scan/groups.h"

namespace heritwin::scan {

enum class Status {
  ok,
  empty,
  constant,
  infinite,
  invalid_se,
  not_identified,
  not_converged,
  binary,
  ordinal
};

// A model's estimate, and that without the moment that is tested.
struct Estimate {
  explicit Estimate(const Index moments) : full(moments), null(moments), units(moments) {}

  Point full, null;
  Components free = 0;
  Vector units;             // from the moments to the user's scale
  double log_jacobian = 0;  // from the unweighted log-likelihood to the user's scale
};

// Fits one trait after another. Nothing carries over from trait to trait, so that results cannot
// depend on how the traits were divided.
class SingleFit {
 public:
  SingleFit(const Job& job, bool has_errors, const Progress& progress);

  // Leaves the likelihood at the estimate. `trait` may be changed to give groups one variance.
  Status fit(Trait& trait);

  Likelihood& likelihood() { return likelihood_; }
  Estimate& estimate() { return estimate_; }
  // What the trait was divided by.
  double scale() const { return scale_; }
  bool may_have_rival() const { return fit_.may_have_rival(); }
  // Whether the residuals at the point last evaluated pass Jarque and Bera's test at 1%.
  bool looks_normal(const Trait& trait) const;

 private:
  bool weights_matter();
  bool fit_without_genes();

  const Job& job_;
  Likelihood likelihood_;
  std::optional<GroupScales> groups_;
  Fit fit_;
  Estimate estimate_;
  double scale_ = 1;
  Vector gradient_, steps_;
};

}  // namespace heritwin::scan

#endif
