#ifndef HERITWIN_SEM_MAXIMUM_H
#define HERITWIN_SEM_MAXIMUM_H

#include <vector>

#include "sem/objective.h"
#include "sem/sample.h"

namespace heritwin::sem {

// Parameters x starts.
struct Starts {
  // Each of these is searched from in full.
  Matrix chosen;
  // These are first screened on a quadratic approximation, whose cost does not depend on the data.
  Matrix scattered;
  // A point with nothing special about it.
  Vector generic;
};

// The best of the searches from all starts.
Point maximise_likelihood(const Problem& problem, const Starts& starts);

struct Nearest {
  Vector parameters;
  double distance = 0;
};

// Where a structure's moments miss these by the least sum of squares.
Nearest nearest_to(const Vector& moments, const Structure& structure, const Starts& starts,
                   Progress& progress);

// The parameters of the covariances that the sample cannot tell apart.
std::vector<int> unidentified_parameters(const Sample& sample, const Structure& structure,
                                         const Vector& generic);

}  // namespace heritwin::sem

#endif
