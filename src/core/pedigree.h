#ifndef HERITWIN_CORE_PEDIGREE_H
#define HERITWIN_CORE_PEDIGREE_H

#include <vector>

#include "core/parallel.h"

namespace heritwin {

// People who have both parents or, with -1, neither. Parents come before their children, each
// family's people are adjacent, and one MZ twin stands for the whole set.
class Pedigree {
 public:
  Pedigree(std::vector<int> mother, std::vector<int> father, const std::vector<int>& family,
           Progress& progress);

  // Twice the kinship of each `first` and `second`, who are of one family.
  std::vector<double> relatedness(const std::vector<int>& first, const std::vector<int>& second,
                                  Progress& progress);
  // The variance of each person's genes about the parents' mean, which inbred parents lower.
  const std::vector<double>& segregation() const { return segregation_; }

 private:
  void relate_to(int person, int last);

  const std::vector<int> mother_, father_;
  std::vector<int> start_;  // of each person's family
  std::vector<double> segregation_, column_;
};

}  // namespace heritwin

#endif
