#ifndef HERITWIN_SEM_PEDIGREE_LIKELIHOOD_H
#define HERITWIN_SEM_PEDIGREE_LIKELIHOOD_H

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "sem/likelihood.h"

namespace heritwin::sem {

// One continuous trait as a sum of latent effects, one per component, and a residual. An effect is
// the mean of its two parents, which come before it, plus noise. Without parents it is only noise.
struct LatentSample {
  std::vector<int> mother, father;
  Vector noise;             // by effect, as a share of its component's variance
  Eigen::MatrixXi effects;  // people x components, without the residual
  std::vector<int> family;  // by person
  Vector y;
  Matrix x;
  bool is_restricted = false;  // REML
};

// The moments are the components' variances and then the residual's, none of them negative. The
// effects' precision matrix is sparse (Henderson 1976), so that no family's covariance is formed.
// Both curvatures are the average information (Gilmour, Thompson and Cullis 1995).
std::unique_ptr<SampleLikelihood> pedigree_likelihood(const LatentSample& sample,
                                                      Progress& progress);

}  // namespace heritwin::sem

#endif
