#ifndef HERITWIN_SEM_TERMS_H
#define HERITWIN_SEM_TERMS_H

#include <deque>
#include <memory>
#include <vector>

#include "sem/gaps.h"
#include "sem/rectangle.h"
#include "sem/sample.h"

namespace heritwin::sem {

// A family enters the likelihood whole, or else through weighted pairs of its cells.
struct Division {
  std::vector<int> whole;  // by family; empty if all are
  // The pairs, in the order of their families. Cells are numbered over traits within people, and
  // the second is negative for a cell that enters alone.
  std::vector<int> first, second;
  std::vector<double> weight;
  // The probability of more interval cells than this is approximated.
  int most_integrated = kMaxRectangle;
};

// The deviance of one family's values in one block of cells, times a weight.
struct Term {
  int block, family;
  double weight = 0;
  int merged_into = -1;  // its place among the distinct terms, if there are such
};

// What a likelihood sums. It keeps a reference to the sample.
class Terms {
 public:
  Terms(const Sample& sample_given, const Division& division, Progress& progress);
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  // Takes up the sample's weights, which may have changed. The `division` is the same as before.
  void weigh(const Division& division);
  // Whether any has more interval cells than are integrated.
  bool are_approximate() const;

  const Sample& sample;
  const int most_integrated;
  std::unique_ptr<const Gaps> gaps;  // null unless they are quicker to sum than the blocks
  std::vector<const Block*> blocks;
  std::vector<Term> by_family;
  // With interval cells, the same in the order of their blocks. Terms with equal values are merged,
  // which makes a table of counts out of data without covariates.
  std::vector<Term> distinct;

 private:
  void list_terms(const Division& division, Progress& progress);
  void merge_equal_terms(Progress& progress);

  int whole_blocks_ = 0;  // which come first
  std::deque<Block> pairs_;
};

}  // namespace heritwin::sem

#endif
