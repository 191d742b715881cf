# Who was analysed, and which rows were left out.

# Whether each row has one of the `reasons` to be left out, or a single FALSE if none has.
any_reason <- function(reasons) Reduce(`|`, reasons_that_apply(reasons), FALSE)

reasons_that_apply <- function(reasons) reasons[vapply(reasons, any, TRUE, na.rm = TRUE)]

# A row counts once, under the first reason that applies.
count_left_out <- function(reasons, copies = NULL) {
  reasons <- reasons_that_apply(reasons)
  count <- if (is.null(copies)) sum else function(gone) sum(copies[gone])
  totals <- unlist(lapply(Reduce(`|`, reasons, FALSE, accumulate = TRUE), count))
  rows <- totals[-1] - totals[-length(totals)]
  list2DF(list(reason = as.character(names(reasons))[rows > 0], rows = rows[rows > 0]))
}

format_left_out <- function(left_out) {
  paste0(left_out$reason, " (", format_count(left_out$rows), ")")
}

abort_no_rows <- function(left_out) {
  abort_heritwin("No row is left to analyse. Rows were left out for: {format_left_out(left_out)}.")
}

# `sample` is twin_sample()'s. `copies` is the number of people that each stands for, if not one.
take_census <- function(sample, left_out, copies = NULL) {
  people <- sample$people
  size <- tabulate(people$family)
  by_zygosity <- are_sibships(sample$related)
  kinds <- if (by_zygosity) kinds_by_zygosity(people) else kinds_by_size(size)
  weight <- if (is.null(copies)) rep(1L, length(size)) else copies[first_rows(people$family)]
  count <- function(x) as.vector(group_sums(x, kinds), typeof(x))
  families <- list2DF(
    list(type = levels(kinds), families = count(weight), people = count(weight * size))
  )
  if (by_zygosity) families <- vctrs::vec_slice(families, order(-families$families))
  total <- sum(families$people)
  new_census(if (is.null(copies)) length(sample$rows) else total, total, left_out, families)
}

# Each family's kind, as a factor.
kinds_by_zygosity <- function(people) {
  members <- count_members(people$family, people$zygosity)
  kind <- group_index(members[, "MZ"], members[, "DZ"], members[, "sibling"])
  kinds <- members[first_rows(kind), , drop = FALSE]
  sorted <- order(kinds[, "MZ"], kinds[, "DZ"], kinds[, "sibling"], method = "radix")
  names <- vapply(sorted, function(k) describe_family(kinds[k, ]), "")
  coded_factor(order(sorted)[kind], names)
}

kinds_by_size <- function(size) {
  ends <- c(1:6, 10, 40, 200, 1000, max_pedigree_size)
  starts <- c(1, ends + 1)[seq_along(ends)]
  from <- ifelse(starts == ends, "", paste(format_count(starts), "to "))
  names <- paste0("of ", from, count_of(ends, "person", "people"))
  droplevels(coded_factor(findInterval(size - 1, ends) + 1L, names))
}

# The relatives whom the kinds of family do not show.
pairs_note <- function(sample, copies) {
  related <- sample$related
  if (!are_sibships(related)) {
    relation <- related$pairs$relation
    first <- related$pairs$first
    counts <- group_sums(copies[first] %||% first^0, group_index(relation))
    listed <- paste0(unique(relation), " (", format_count(counts), ")")
    paste0("Pairs: ", toString(listed), ".")[length(relation) > 0]
  } else if (any(c("mother", "father") %in% names(sample$people))) {
    is_mixed <- vapply(related_kernels(related), function(x) any(x$D == 0), TRUE)
    families <- count_of(sum(is_mixed[related$pattern]), "family", "families")
    paste(families, "with half or step siblings, by the parents' ids.")
  }
}

# For analyses that take no account of families.
people_census <- function(reasons, notes = character()) {
  left_out <- count_left_out(reasons)
  people <- sum(!Reduce(`|`, reasons))
  if (people == 0) abort_no_rows(left_out)
  new_census(people, people, left_out, notes = notes)
}

new_census <- function(rows, people, left_out, families = NULL, notes = character()) {
  structure(mget(c("rows", "people", "families", "left_out", "notes")), class = "twin_census")
}

describe_family <- function(members) {
  twins <- function(zygosity) {
    n <- members[[zygosity]]
    if (n > 0) paste(zygosity, c("single twin", "pair", "triplets", paste("set of", n))[min(n, 4)])
  }
  siblings <- if (members[["sibling"]] > 0) count_of(members[["sibling"]], "sibling")
  paste(c(twins("MZ"), twins("DZ"), siblings), collapse = " + ")
}

#' @export
format.twin_census <- function(x, ...) {
  analysed <- count_of(x$people, "person", "people")
  if (!is.null(x$families)) {
    analysed <- paste(analysed, "in", count_of(sum(x$families$families), "family", "families"))
  }
  if (x$rows != x$people) analysed <- paste(count_of(x$rows, "row"), "from", analysed)
  paste0(analysed, "; ", count_of(sum(x$left_out$rows), "row"), " left out")
}

#' @export
print.twin_census <- function(x, ...) {
  check_no_dots(...)
  listing <- function(counts, labels) {
    sprintf("  %s  %s", format(format_count(counts), justify = "right"), labels)
  }
  writeLines(c(
    paste("Analysed:", format(x)),
    if (!is.null(x$families)) c("Families:", listing(x$families$families, x$families$type)),
    if (nrow(x$left_out) > 0) c("Rows left out:", listing(x$left_out$rows, x$left_out$reason)),
    strwrap(x$notes, exdent = 2), format_choices(x)
  ))
  invisible(x)
}

set_aside_note <- function(traits, kept, reason) {
  dropped <- setdiff(traits, kept)
  if (length(kept) == 0) {
    abort_heritwin("No trait is left to analyse: {.field {dropped}} ha{?s/ve} {reason}.")
  }
  if (length(dropped) > 0) {
    paste0(
      count_of(length(dropped), "trait"), " set aside for ", reason, ": ", toString(dropped), "."
    )
  }
}
