#ifndef HERITWIN_SCAN_GROUPS_H
#define HERITWIN_SCAN_GROUPS_H

#include <vector>

#include "scan/columns.h"
#include "scan/fit.h"

namespace heritwin::scan {

// Brings the residuals of groups that differ in variance, such as sites, to one SD.
class GroupScales {
 public:
  GroupScales(const Job& job, Likelihood& likelihood);

  // The likelihood must have just loaded the trait without weights, and is left at another. The
  // trait's new values are valid until the next call. Returns the logarithm of the Jacobian.
  double equalise(Trait& trait, Components free);

 private:
  void find_residuals(const Trait& trait);
  void stretch_values(const Trait& trait);
  bool find_variances(Components free);
  void shrink_variances();
  bool has_own_spread(Index group) const;
  template <typename Visit>
  void for_observed(std::size_t family, const Visit& visit) const;

  const Job& job_;
  Likelihood& likelihood_;
  Fit fit_;
  Point point_;
  Vector residuals_;  // by cell, from least squares
  // By group. `noise_` is the sampling variance of `log_variances_`.
  Vector squares_, counts_, stretch_, log_variances_, noise_;
  std::vector<double> equalised_;
};

}  // namespace heritwin::scan

#endif
