#ifndef HERITWIN_SEM_TRAIT_PAIRS_H
#define HERITWIN_SEM_TRAIT_PAIRS_H

#include <optional>
#include <vector>

#include "sem/maximum.h"
#include "sem/profile.h"
#include "sem/restriction.h"

namespace heritwin::sem {

// One model of two traits, to be fitted to many pairs of the columns of `y`.
struct PairJob {
  const Design& design;
  const Structure& structure;
  const Starts& starts;
  MatrixView y, x;
  const std::vector<double>& copies;
  const std::vector<Quantity>& quantities;
  double critical;
  const std::optional<Restriction>& restriction;
};

enum class PairStatus { ok, not_identified, not_converged };

struct PairFit {
  PairStatus status = PairStatus::not_identified;
  std::vector<Interval> intervals;  // by quantity
};

PairFit fit_trait_pair(const PairJob& job, Index first, Index second, Progress& progress);

}  // namespace heritwin::sem

#endif
