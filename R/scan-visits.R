# Rescans often differ from first scans in their mean, as after a scanner's upgrade. That is no
# error of measurement, so each visit has a mean of its own.

visit_column_pattern <- paste0(
  "^(visit|session|ses|wave|occasion|time.?point|event|scan.?(date|number|no))",
  "(.?(id|no|number|name|date))?$"
)

# A visit with fewer rows shares the mean of the one before.
min_visit_rows <- 5L

# Each analysed row's visit, as 1, 2, ..., with the attribute "column" if one gave it. NULL without
# rescans. `ids` say whose each row of `data` is, so that a first scan that is left out counts.
scan_visits <- function(data, sample, ids, visit) {
  if (!isFALSE(visit)) check_optional_column(visit, data)
  if (isFALSE(visit) || !anyDuplicated(sample$person)) {
    if (is_string(visit)) abort_heritwin("{.arg visit} needs rescans, but nobody has several rows.")
    return(NULL)
  }
  person <- do.call(group_index, unname(ids))
  differs_in_people <- function(name) {
    is.atomic(data[[name]]) && NCOL(data[[name]]) == 1 &&
      any(varies_in_set(data[[name]], person))
  }
  usual <- grep(visit_column_pattern, names(data), TRUE, value = TRUE, useBytes = TRUE)
  column <- visit %||% Find(differs_in_people, usual)
  if (!is.null(visit) && !differs_in_people(visit)) {
    abort_heritwin("{.field {visit}} must tell a person's rows apart, to be {.arg visit}.")
  }
  number <- visit_numbers(if (!is.null(column)) data[[column]], person)[sample$rows]
  is_common <- tabulate(number) >= min_visit_rows
  structure(pmin(pmax(cumsum(is_common), 1L), most_plain_levels)[number], column = column)
}

# A few `values` name the visits. Dates and ids only put a person's rows in order.
visit_numbers <- function(values, person) {
  rank <- if (is.null(values)) seq_along(person) else vctrs::vec_rank(values, ties = "dense")
  if (!is.null(values) && max(rank) <= most_plain_levels) {
    return(rank)
  }
  replace(rank, order(person, rank), sequence(tabulate(person)))
}

visit_indicators <- function(visits) {
  later <- seq_len(max(visits))[-1]
  `colnames<-`(outer(c(visits), later, `==`), sprintf(".visit%d", later))
}

visit_choice <- function(visits) {
  column <- attr(visits, "column")
  new_choice(
    "Rescans may differ from first scans in their mean.",
    paste0(
      "Each visit has its own mean, by ",
      if (is.null(column)) "the order of a person's rows" else paste("the column", column), "."
    ),
    "visit = FALSE"
  )
}
