# DZ twins of opposite sex are often less alike for reasons that are not genes. Under the zygosity
# structure they are a third side, with matrices of their own.

# Whether each person of the sample is such a twin, or NULL if there are too few to set apart.
twins_set_apart <- function(input, parts) {
  people <- input$sample$people
  person <- input$sample$person
  covariates <- all.vars(as.expression(unlist(lapply(parts$responses, covariate_terms))))
  columns <- Filter(function(x) NCOL(x) == 1, input$rows[intersect(covariates, names(input$rows))])
  first <- first_rows(person)
  two_valued <- Filter(function(x) vctrs::vec_unique_count(x[first]) == 2, columns)
  personal <- Filter(function(x) identical(x[first][person], x), two_valued)
  set <- group_index(people$family, people$zygosity)
  twins <- list(
    set = set, is_mz = people$zygosity == "MZ", opposite_sex = people$opposite_sex,
    columns = lapply(personal, `[`, first)
  )
  is_paired <- people$zygosity == "DZ" & tabulate(set)[set] > 1
  apart <- is_opposite_sex(twins, NULL) & people$zygosity == "DZ"
  pairs <- function(chosen) vctrs::vec_unique_count(set[is_paired & chosen])
  if (pairs(apart) >= min_opposite_sex_pairs && pairs(!apart) >= min_correlated_pairs) apart
}

# Each person's zygosity, or "OS".
sides_of <- function(people) {
  side <- factor(people$zygosity, c(levels(people$zygosity), "OS"))
  replace(side, people[["apart"]], "OS")[, drop = TRUE]
}

opposite_sex_pair_choice <- function(people) {
  if (any(people[["apart"]])) {
    sets <- group_index(people$family[people$apart])
    replace(opposite_sex_choice(list(set = sets)), "undo", "robust = FALSE")
  }
}
