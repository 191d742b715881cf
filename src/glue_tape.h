#ifndef HERITWIN_GLUE_TAPE_H
#define HERITWIN_GLUE_TAPE_H

// Both engines' view of what R/sem-algebra.R records.

#include <vector>

#include "glue.h"
#include "sem/algebra.h"

namespace heritwin::glue {

inline sem::Tape to_tape(const Rcpp::List& tape) {
  const std::vector<int> operation = to_indices(tape["operation"]);
  const Vector value = to_vector(tape["value"]);
  sem::Tape result;
  for (Index i = 0; i < value.size(); ++i) {
    result.add(static_cast<sem::Operation>(operation[i]), value[i]);
  }
  const std::vector<int> node = to_indices(tape["node"]);
  const std::vector<int> left = to_indices(tape["left"]);
  const std::vector<int> right = to_indices(tape["right"]);
  for (std::size_t i = 0; i < node.size(); ++i) {
    result.nodes.at(node[i]).pairs.push_back({left[i], right[i]});
  }
  return result;
}

}  // namespace heritwin::glue

#endif
