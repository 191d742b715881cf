#include "core/pedigree.h"

#include <algorithm>
#include <utility>

namespace heritwin {

Pedigree::Pedigree(std::vector<int> mother, std::vector<int> father, const std::vector<int>& family,
                   Progress& progress)
    : mother_(std::move(mother)),
      father_(std::move(father)),
      start_(family.size()),
      segregation_(family.size(), 1),
      column_(family.size()) {
  std::vector<double> own(family.size(), 1);
  for (int i = 0; i < static_cast<int>(family.size()); ++i) {
    start_[i] = i > 0 && family[i] == family[i - 1] ? start_[i - 1] : i;
    if (mother_[i] < 0) continue;
    progress.advance(0);
    segregation_[i] = 1 - (own[mother_[i]] + own[father_[i]]) / 4;
    if (mother_[i] != mother_[i - 1] || father_[i] != father_[i - 1]) {
      relate_to(father_[i], mother_[i]);
    }
    own[i] = 1 + column_[mother_[i]] / 2;
  }
}

// Fills `column_` up to `last` without storing the matrix (Colleau 2002): one sweep finds each
// ancestor's part in the person, and a second passes those parts down.
void Pedigree::relate_to(const int person, const int last) {
  std::fill(column_.begin() + start_[person], column_.begin() + std::max(person, last) + 1, 0.0);
  column_[person] = 1;
  for (int i = person; i >= start_[person]; --i) {
    if (mother_[i] < 0) continue;
    column_[mother_[i]] += column_[i] / 2;
    column_[father_[i]] += column_[i] / 2;
  }
  for (int i = start_[person]; i <= last; ++i) {
    column_[i] *= segregation_[i];
    if (mother_[i] >= 0) column_[i] += (column_[mother_[i]] + column_[father_[i]]) / 2;
  }
}

std::vector<double> Pedigree::relatedness(const std::vector<int>& first,
                                          const std::vector<int>& second, Progress& progress) {
  std::vector<std::vector<std::size_t>> by_later(start_.size());
  for (std::size_t k = 0; k < first.size(); ++k) {
    by_later[std::max(first[k], second[k])].push_back(k);
  }
  std::vector<double> result(first.size());
  for (int person = 0; person < static_cast<int>(by_later.size()); ++person) {
    if (by_later[person].empty()) continue;
    progress.advance(0);
    relate_to(person, person);
    for (const std::size_t k : by_later[person]) result[k] = column_[std::min(first[k], second[k])];
  }
  return result;
}

}  // namespace heritwin
