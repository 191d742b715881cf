#ifndef HERITWIN_SCAN_STRUCTURE_H
#define HERITWIN_SCAN_STRUCTURE_H

#include <vector>

#include "scan/job.h"
#include "sem/profile.h"

namespace heritwin::scan {

// A scan's model as the general optimiser and profile take it. Its parameters are the `free`
// moments, and the others are zero. Variances are bounded and, if `is_definite`, so are matrices.
class GeneralModel : private sem::Likelihood {
 public:
  GeneralModel(scan::Likelihood& likelihood, Components free, bool is_definite, Progress& progress);
  GeneralModel(const GeneralModel&) = delete;
  GeneralModel& operator=(const GeneralModel&) = delete;

  Components free() const { return free_; }
  // The nearest minimum to these moments.
  sem::Point minimise(const Vector& moments);

  // A share of the first trait's variance. With `may_vanish`, known errors can account for it all.
  sem::Quantity share(const Share& share, bool may_vanish) const;
  sem::Quantity genetic_correlation() const;
  // The profile-likelihood limits of each quantity in turn, or NaN. `optimum` is the point that was
  // last evaluated, and `critical` is the rise in deviance before any robust scaling.
  Vector limits(const Point& optimum, const std::vector<sem::Quantity>& quantities, double critical,
                bool robust);

 private:
  sem::Evaluation evaluate(const Vector& moments, sem::Curvature curvature) override;
  sem::Structure make_structure();
  Vector parameters_of(const Vector& moments) const;
  int add_sum(sem::Tape& tape, Components components) const;

  scan::Likelihood& likelihood_;
  const int traits_;
  const Components free_;
  const bool is_definite_;
  Point point_;
  sem::Tape tape_;
  std::vector<int> nodes_;      // by moment
  std::vector<Index> moments_;  // by parameter
  const sem::Structure structure_;
  const sem::Problem problem_;
};

}  // namespace heritwin::scan

#endif
