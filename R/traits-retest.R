#' Test-retest reliability of many traits
#'
#' Correlates each trait with its repeat measurement in the same people.
#'
#' The estimate is Pearson's r on the people who have both values, with Fisher's interval. The
#' interval takes people as independent, so it is somewhat too narrow where co-twins were both
#' retested. Traits with fewer than four such people, or no variation among them, are set aside.
#'
#' @inheritParams twin_falconer
#' @param retest Data frame of the second visit, with one row per person retested.
#' @param person String: the column that identifies a person in `data` and `retest`.
#' @param object A result of `twin_reliability()`.
#' @param ... Must be empty.
#' @return A `twin_reliability` object. `as.data.frame()` and `tidy()` give a row per `trait`, with
#'   the number of people `n`, the `estimate` and its `lower` and `upper` limits.
#' @seealso [twin_agreement()] divides estimates by these. [plot.twin_reliability()].
#'   [twin_reliability.twin_hlm()] gives the reliability of a Bayesian fit's effects.
#' @examples
#' retest <- attr(hcp_synthetic, "retest")
#' twin_reliability(hcp_synthetic, hcp_measures$trait[1:5], retest, person = "subj")
#' @export
twin_reliability <- function(data, ...) {
  UseMethod("twin_reliability", if (!missing(data)) check_given(data))
}

#' @rdname twin_reliability
#' @export
twin_reliability.default <- function(data, traits, retest, person, level = 0.95, na_codes = NULL,
                                     ...) {
  check_no_dots(...)
  local_wait("Correlating visits")
  data <- recode_columns(data, traits, NULL, na_codes)
  check_probability(level)
  visits <- match_visits(data, traits, retest, person, na_codes)
  used <- !Reduce(`|`, visits$reasons)
  census <- people_census(visits$reasons)
  first <- visits$first[visits$row[used], , drop = FALSE]
  second <- visits$second[used, , drop = FALSE]
  n <- as.integer(colSums(!is.na(first + second)))
  r <- unname(paired_correlations(first, second))
  usable <- n >= 4 & !is.na(r)
  census$notes <- c(
    visits$notes, set_aside_note(traits, traits[usable], "too few retests that vary")
  )
  table <- data.frame(
    trait = traits[usable], n = n[usable], fisher_interval(r[usable], n[usable], level)
  )
  new_result(list(census = census, level = level, table = table), "twin_reliability")
}

# The traits at both visits, each retest's `row` at the first, and reasons to leave a retest out.
# `data` comes from recode_columns(), and the `notes` count the codes at both visits.
match_visits <- function(data, traits, retest, person, na_codes) {
  first <- trait_matrix(check_data(data), traits)
  retest <- recode_columns(check_data(retest), traits, NULL, na_codes)
  second <- trait_matrix(retest, traits, "traits (in retest)")
  known <- person_ids(data, check_column(person, data), "data")
  ids <- person_ids(retest, check_column(person, retest, "person (in retest)"), "retest")
  row <- match(ids, known, incomparables = NA)
  if (all(is.na(row))) {
    abort_heritwin(c(
      "No {.field {person}} in {.arg retest} is also in {.arg data}.",
      i = "They look like {.val {ids[!is.na(ids)][1]}} and {.val {known[!is.na(known)][1]}}."
    ))
  }
  shared <- rowSums(!is.na(second + first[row, , drop = FALSE]))
  reasons <- list(
    "retest with no person id" = is.na(ids), "retest with no first visit" = is.na(row),
    "no trait measured at both visits" = shared == 0
  )
  notes <- c(codes_note(data), sprintf("At retest, %s", codes_note(retest)))
  list(first = first, second = second, row = row, reasons = reasons, notes = notes)
}

person_ids <- function(data, person, arg) {
  ids <- id_key(person, data)
  repeated <- unique(ids[duplicated(ids, incomparables = NA)])
  if (length(repeated) > 0) {
    abort_heritwin(c(
      "{.arg {arg}} has several rows with {.field {person}} {.val {repeated}}.",
      i = "Give one row per person, under an id that no one else in the study has."
    ))
  }
  ids
}

#' @rdname twin_reliability
#' @export
summary.twin_reliability <- function(object, ...) {
  check_method(object, ...)
  title <- sprintf("Test-retest correlations, with %s%% intervals", 100 * object$level)
  new_summary(object, !!title := object$table)
}
