#ifndef HERITWIN_GLUE_SEM_H
#define HERITWIN_GLUE_SEM_H

// The maximum-likelihood engine's view of what R/sem-engine.R builds.

#include <vector>

#include "glue_tape.h"
#include "sem/maximum.h"
#include "sem/profile.h"

namespace heritwin::glue {

inline sem::IntMatrix to_int_matrix(SEXP x, const int shift = 0) {
  const Rcpp::IntegerMatrix given(x);
  return Eigen::Map<const sem::IntMatrix>(given.begin(), given.nrow(), given.ncol()).array() +
         shift;
}

inline std::vector<sem::Formula> to_formulas(const sem::Tape& tape, SEXP nodes) {
  std::vector<sem::Formula> result;
  for (const int node : to_indices(nodes)) result.emplace_back(tape, std::vector<int>{node});
  return result;
}

inline sem::Design to_design(const Rcpp::List& design) {
  sem::Design result;
  result.families = to_families(design["families"]);
  result.shape = to_indices(design["shape"]);
  result.basis = to_matrix(design["basis"]);
  const sem::IntMatrix entries = to_int_matrix(design["entries"], -1);
  result.entries.resize(entries.col(0).maxCoeff() + 1);
  for (Index i = 0; i < entries.rows(); ++i) {
    result.entries[entries(i, 0)].push_back({entries(i, 1), entries(i, 2)});
  }
  for (SEXP numbers : Rcpp::List(design["numbers"]))
    result.moments.push_back(to_int_matrix(numbers));
  result.moment_count = Rcpp::as<int>(design["count"]);
  return result;
}

inline std::vector<sem::Constraint> to_constraints(const sem::Tape& tape, const Rcpp::List& spec) {
  const Rcpp::LogicalVector is_equality = spec["is_equality"];
  std::vector<sem::Constraint> result;
  for (const sem::Formula& value : to_formulas(tape, spec["constraints"])) {
    result.push_back({value, is_equality[static_cast<int>(result.size())] == TRUE});
  }
  return result;
}

inline sem::Structure to_structure(const sem::Tape& tape, const Rcpp::List& spec) {
  std::vector<sem::IntMatrix> sets;
  for (SEXP set : Rcpp::List(spec["bounded"])) sets.push_back(to_int_matrix(set, -1));
  return {{tape, to_indices(spec["moments"])},
          sem::Bounds(sets),
          to_formulas(tape, spec["scales"]),
          to_constraints(tape, spec),
          Rcpp::as<double>(spec["stiffness"])};
}

inline sem::Starts to_starts(const Rcpp::List& starts) {
  return {to_matrix(starts["chosen"]), to_matrix(starts["scattered"]),
          to_vector(starts["generic"])};
}

inline std::vector<sem::Quantity> to_quantities(const sem::Tape& tape, const Rcpp::List& table) {
  const std::vector<sem::Formula> values = to_formulas(tape, table["node"]);
  const Vector minimum = to_vector(table["minimum"]);
  const Vector maximum = to_vector(table["maximum"]);
  const Rcpp::List divisors = table["divisors"];
  const Rcpp::LogicalVector may_vanish = table["may_vanish"];
  std::vector<sem::Quantity> result;
  result.reserve(values.size());
  for (int i = 0; i < minimum.size(); ++i) {
    result.push_back(
        {values[i], minimum[i], maximum[i], to_formulas(tape, divisors[i]), may_vanish[i] == TRUE});
  }
  return result;
}

inline Rcpp::NumericMatrix from_intervals(const std::vector<sem::Interval>& intervals) {
  Rcpp::NumericMatrix result(static_cast<int>(intervals.size()), 3);
  for (int i = 0; i < result.nrow(); ++i) {
    result(i, 0) = intervals[i].estimate;
    result(i, 1) = intervals[i].lower;
    result(i, 2) = intervals[i].upper;
  }
  return result;
}

}  // namespace heritwin::glue

#endif
