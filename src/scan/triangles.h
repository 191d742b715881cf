#ifndef HERITWIN_SCAN_TRIANGLES_H
#define HERITWIN_SCAN_TRIANGLES_H

#include <vector>

#include "scan/job.h"

namespace heritwin::scan {

// By person: the largest finite size of a value below and above the diagonal, and the largest
// difference between mirrored values. That is infinite where only one of the two is missing.
struct Triangles {
  std::vector<double> lower, upper, difference;
};

// `values` is people x nodes x nodes. The sizes are left at zero if every matrix is exactly
// symmetric.
Triangles compare_triangles(const Column& values, Index people, Index nodes);

}  // namespace heritwin::scan

#endif
