#ifndef HERITWIN_SEM_RESTRICTION_H
#define HERITWIN_SEM_RESTRICTION_H

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "sem/sample.h"

namespace heritwin::sem {

// Which coefficients REML integrates out, and how well the cells show them.
struct Restriction {
  // By trait: the error variance of an exact value that would tell as much as one of its intervals.
  Vector noise;
  // The coefficients that a structure implies, in rising order. They are not integrated out.
  std::vector<int> implied;
};

// The `likelihood` of the sample, with log |X'PX / 2 pi| added to its deviance, for the design X
// and the precision P. For exact cells that is REML (Patterson and Thompson 1971). For intervals it
// is Cox and Reid's (1987) adjustment, with the information of exact values that have `noise`.
std::unique_ptr<SampleLikelihood> restricted(std::unique_ptr<SampleLikelihood> likelihood,
                                             const Sample& sample, const Restriction& restriction,
                                             Progress& progress);

}  // namespace heritwin::sem

#endif
