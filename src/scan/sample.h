#ifndef HERITWIN_SCAN_SAMPLE_H
#define HERITWIN_SCAN_SAMPLE_H

#include <vector>

#include "core/families.h"
#include "matrix/kernels/table.h"
#include "scan/kernels/table.h"
#include "scan/point.h"

namespace heritwin::scan {

// A view of the eigenvectors and eigenvalues of a pedigree's A, or nulls.
struct Eigenbasis {
  const double* vectors = nullptr;
  const double* values = nullptr;
};

// The people of a scan. Each has a cell per trait that is fitted at once, and those are adjacent.
struct Sample {
  const Families* families;
  const KernelTable* loops;
  matrix::PassKernel pass;
  std::vector<Eigenbasis> eigenbases;  // by pattern. It may be empty
  int traits = 1;
  // The rest are by cell.
  std::vector<int> rows;  // among the traits' values
  Matrix x;               // It spans a constant, unless there are levels
  // A column per absorbed factor. Their levels are numbered through, from 0.
  Eigen::MatrixXi levels;
  // The moments of the components that only shift some relatives' covariance. They have no bound,
  // and are no part of anyone's variance.
  Components shifts = 0;

  // Each component has the lower triangle of its traits x traits covariance.
  Index moments() const { return families->components() * traits * (traits + 1) / 2; }
};

}  // namespace heritwin::scan

#endif
