#ifndef HERITWIN_SCAN_ZYGOSITY_H
#define HERITWIN_SCAN_ZYGOSITY_H

#include <vector>

#include "scan/columns.h"
#include "scan/fit.h"

namespace heritwin::scan {

// The score test of genes. Without genes the fit does not depend on zygosity, and what a family
// adds to the score for A by being MZ is its score for the covariance of its twins. So one number
// per family gives the statistic under any labels: it is the sum over those that are called MZ.
class ZygosityScores {
 public:
  ZygosityScores(const Job& job, const Progress& progress);

  // In the order of the strata's families. They sum to zero within each stratum, and the statistic
  // has a variance of 1 over the permutations.
  const Vector& find(const Trait& trait);
  // The chance that permuted labels reach the statistic of the scores last found.
  double p_value();

 private:
  struct Term {
    double score, chance;
  };

  void fit_without_genes(const Trait& trait);
  void standardise();

  const ZygosityTest& test_;
  Likelihood likelihood_;
  Fit fit_;
  Point point_;
  std::vector<int> place_;  // by family: its place in the strata, or -1
  Vector scores_;
  std::vector<bool> informs_;
  std::vector<Term> terms_;
};

}  // namespace heritwin::scan

#endif
