#ifndef HERITWIN_SEM_GAPS_H
#define HERITWIN_SEM_GAPS_H

#include <memory>
#include <vector>

#include "core/parallel.h"
#include "sem/sample.h"

namespace heritwin::sem {

// Missing values that are scattered over several traits give nearly every family a block of its
// own. This is such a sample with its gaps filled by zeros, which has a few large blocks, and the
// list of those gaps.
struct Gaps {
  // Families that lack the same cells.
  struct Pattern {
    std::vector<int> cells;
    Index families;
    double weight;
  };
  // Those of one block of the filled sample. The matrices have a column for each of their
  // families, times the root of its weight.
  struct Group {
    std::vector<Pattern> patterns;
    std::vector<int> covariates;  // those that are not zero throughout
    Matrix x;                     // by those within members
    Matrix y;                     // by cell
  };

  explicit Gaps(const Sample& sample);
  Gaps(const Gaps&) = delete;
  Gaps& operator=(const Gaps&) = delete;

  const Matrix y;
  const Sample filled;
  std::vector<Group> groups;
};

// Null unless the filled sample and its gaps are quicker to sum than the sample's own blocks.
std::unique_ptr<const Gaps> find_gaps(const Sample& sample);

// The same likelihood of exact cells, whose value and slopes now come by way of the `gaps`.
std::unique_ptr<SampleLikelihood> through_gaps(std::unique_ptr<SampleLikelihood> likelihood,
                                               const Gaps& gaps, Progress& progress);

}  // namespace heritwin::sem

#endif
