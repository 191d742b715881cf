#ifndef HERITWIN_SCAN_SCAN_H
#define HERITWIN_SCAN_SCAN_H

#include "core/parallel.h"
#include "scan/job.h"

namespace heritwin::scan {

// The columns of Results::fits.
enum Field {
  kStatus,
  kValues,
  kCoded,
  kEndsInCode,
  kLogLik,
  kStatistic,
  kStratifiedP,
  kWeighted,
  kFields
};

// Views of the caller's memory. What is not found is left as it was.
struct Results {
  // These have a row per trait.
  Eigen::Map<Matrix> fits;
  Eigen::Map<Matrix> moments;
  Eigen::Map<Matrix> limits;        // lower and upper, of each share and of a genetic correlation
  Eigen::Map<Matrix> coefficients;  // and then their standard errors
  // These have a column per trait and a row per family, or no rows if they are not wanted.
  Eigen::Map<Eigen::MatrixXf> scores;
  // On the additive variance and, in as many rows again, on the total. Both are over the total.
  Eigen::Map<Eigen::MatrixXf> influence;
};

void scan_traits(const Job& job, const Workers& workers, Results& results);

}  // namespace heritwin::scan

#endif
