#include "core/pedigree.h"
#include "glue.h"

using namespace heritwin;

// [[Rcpp::export(rng = false)]]
Rcpp::List pedigree_relatedness_cpp(const Rcpp::List& pedigree, SEXP first, SEXP second,
                                    const Rcpp::List& job) {
  const std::vector<int> mother = glue::to_indices(pedigree["mother"]);
  const std::vector<int> father = glue::to_indices(pedigree["father"]);
  const std::vector<int> family = glue::to_indices(pedigree["family"]);
  const std::vector<int> left = glue::to_indices(first);
  const std::vector<int> right = glue::to_indices(second);
  std::vector<double> shared, segregation;
  run_tasks(1, glue::to_workers(job), [&](std::size_t /*task*/, Progress& progress) {
    Pedigree people(mother, father, family, progress);
    shared = people.relatedness(left, right, progress);
    segregation = people.segregation();
  });
  return Rcpp::List::create(Rcpp::Named("shared") = shared,
                            Rcpp::Named("segregation") = segregation);
}
