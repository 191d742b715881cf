# Keeps small counts out of a report. Hiding a count is not enough, since it is the total less the
# others, or a percentage of the total. So every other count is rounded, percentages come from the
# rounded counts, and what would give a small cell away is left out.

# The columns that count people, their families or their values.
count_columns <- paste0(
  "^(n|n[A-Z]+|people|(.* )?pairs|singles|families|rows|both|one|discordant|informative|hits|",
  "probes|candidates)$"
)

# Those on which the rest of a row rests.
basis_columns <- "^(n|n[MD]Z|people|([MD]Z )?pairs|fewest)$"

round_count <- function(count, min_count) min_count * floor(count / min_count + 0.5)

# 0 is hidden too, so that no cell is known to hold everyone.
count_text <- function(count, min_count, below = "<") {
  small <- paste0(below, format_count(min_count))
  text <- ifelse(count < min_count, small, format_count(round_count(count, min_count)))
  replace(text, is.na(count), "")
}

read_count <- function(x) if (is.numeric(x)) x else as.double(gsub(",", "", x, fixed = TRUE))

# `content` is from report_parts(), and `x` is its result.
without_small_counts <- function(content, x, min_count) {
  if (any(content[["rests_on"]] < min_count)) {
    abort_heritwin(c(
      "{content$title}: the estimates would give away a count below {min_count}.",
      i = "Leave this result out of the report, or analyse a larger sample."
    ))
  }
  tables <- without_sparse_rows(c(content$tables, content$checks), min_count)
  if (rarest_level(x) < min_count) tables[names_levels(tables)] <- list(NULL)
  is_cut <- vapply(tables, NROW, 0) < vapply(c(content$tables, content$checks), NROW, 0)
  # A counted concordance is a ratio of exact counts, and BIC less AIC gives the exact sample size.
  tables <- lapply(tables, function(table) {
    if (!is.null(table)) hide_counts(table[!names(table) %in% c("counted", "BIC")], min_count)
  })
  is_result <- seq_along(tables) <= length(content$tables)
  content[c("tables", "checks")] <- list(tables[is_result], tables[!is_result])
  # A figure draws the main table.
  content$figures <- Filter(function(figure) !figure$has_counts && !is_cut[1], content$figures)
  content$check_figures <- NULL
  content <- hide_sample_counts(hide_written_counts(content, min_count), min_count)
  content$cautions <- c(content$cautions, left_out_sentence(names(tables)[is_cut], min_count))
  replace(content, "min_count", min_count)
}

without_sparse_rows <- function(tables, min_count) {
  lapply(tables, function(table) {
    bases <- lapply(as.list(table)[grep(basis_columns, names(table))], read_count)
    is_sparse <- do.call(pmin, c(bases, list(rep(Inf, NROW(table)), na.rm = TRUE))) < min_count
    if (any(is_sparse)) vctrs::vec_slice(table, !is_sparse) else table
  })
}

hide_counts <- function(table, min_count) {
  if (!is.null(min_count)) {
    counts <- grep(count_columns, names(table))
    table <- plain_table(table)
    table[counts] <- lapply(table[counts], function(x) count_text(read_count(x), min_count))
  }
  table
}

# The tables of coefficients. The first table is what the report is about.
names_levels <- function(tables) {
  has_terms <- function(table) all(c("term", "estimate") %in% names(table))
  is_comparison <- function(table) "comparison" %in% names(table)
  vapply(tables, has_terms, TRUE) & !vapply(tables, is_comparison, TRUE) & seq_along(tables) > 1
}

# The fewest families that have some level of a categorical variable in the model. If they are few,
# a coefficient is their own value, and a threshold gives their number. So it is with the levels of
# a trait within those of a covariate, and with the cells of an interaction. A result that does not
# keep its columns may hold this number as `rarest_level`.
rarest_level <- function(x) {
  sources <- id_sources(x)
  if (is.null(sources$columns)) {
    return(x[["rarest_level"]] %||% 0)
  }
  values <- function(parts) {
    unlist(recursive = FALSE, Map(parts, sources$formulas, f = function(part, formula) {
      terms <- Filter(function(x) !any(all.vars(x) %in% sources$declared), formula_variables(part))
      Filter(is_categorical, lapply(terms, term_values, sources$columns, environment(formula)))
    }))
  }
  groups <- as.list(sources$columns[sources[["group"]]])
  all <- c(values(sources$formulas), groups)
  has_products <- any(c(":", "*") %in% all.names(as.expression(sources$formulas)))
  traits <- values(lapply(sources$formulas, rlang::f_lhs))
  crossed <- c(list(numeric(length(sources$family))), if (has_products) all else c(traits, groups))
  fewest <- function(a, b) {
    known <- !is.na(a) & !is.na(b) & !is.na(sources$family)
    min(families_by_level(group_index(a[known], b[known]), sources$family[known]), Inf)
  }
  min(unlist(lapply(all, function(a) lapply(crossed, fewest, a))), Inf)
}

is_categorical <- function(x) {
  length(x) > 0 && NCOL(x) == 1 && (!is.numeric(x) || has_few_values(x))
}

# The tables of families and of rows left out, and the numbers behind Table 1.
hide_sample_counts <- function(content, min_count) {
  tables <- Filter(NROW, content$analysed$tables)
  families <- tables[["Families"]]
  if (!is.null(families)) {
    # A rare kind of family is known by its name alone, and its people would count it.
    is_rare <- families$families < min_count
    other <- data.frame(type = "other", families = sum(families$families[is_rare]))[any(is_rare), ]
    tables$Families <- rbind(families[!is_rare, c("type", "families")], other)
  }
  content$analysed$tables <- lapply(tables, hide_counts, min_count)
  if (!is.null(content$description)) {
    content$description <- without_small_cells(content$description, min_count)
  }
  content
}

# Blanks the statistics that rest on small cells, in a result that has a `table` like that of
# twin_describe(). Its counts are still to be hidden.
without_small_cells <- function(x, min_count) {
  table <- x$table
  affected <- round(table$people * table$prevalence)
  is_small <- function(...) (pmin(..., na.rm = TRUE) < min_count) %in% TRUE
  table$prevalence <- round_count(affected, min_count) / round_count(table$people, min_count)
  table$prevalence[is_small(affected, table$people - affected)] <- NA
  # The mean and SD of a few levels' numbers give the count of each.
  table[is_small(table$people) | table$trait %in% names(x$levels), c("mean", "sd")] <- NA
  cells <- c("concordant", "discordant", "unaffected")
  is_sparse <- do.call(is_small, unname(table[c("pairs", cells)]))
  rounded <- lapply(table[cells], round_count, min_count)
  table$concordance <- 2 * rounded$concordant / (2 * rounded$concordant + rounded$discordant)
  statistics <- c("correlation", "lower", "upper", "concordance")
  table[is_sparse, intersect(statistics, names(table))] <- NA
  # Any empty cell would have a note of its own.
  table[cells] <- lapply(table[cells], pmax, 1L)
  x$table <- table
  x
}

counted_things <- c(
  "person", "people", "famil(?:y|ies)", "(?:pair|row|twin|sibling|trial|value|code|id|set)s?",
  "(?:anticipation|scan|rescan|couple|difference|proband|case|event|parent)s?"
)

# A count in a sentence is known by what follows it, or by what goes before.
hide_written_counts <- function(content, min_count) {
  things <- sprintf("(?:%s)\\b(?! of the table)", paste(counted_things, collapse = "|"))
  before_things <- sprintf(
    "(?= (?:[[:alpha:]-]+ )?%s| (?:MZ and|at a |with the event|competing|censored|of [0-9]))",
    things
  )
  number <- "(?<![[:alnum:]_.,-])[0-9]+(?:,[0-9]{3})*+(?![.][0-9])"
  counts <- paste0(number, before_things, "|(?<=relative: )", number)
  listed <- sprintf("%1$s|(?<= [(])%2$s(?=[)])|(?<=: )%2$s(?=[.]$)", counts, number)
  hide <- function(text, pattern) hide_matched_counts(text, pattern, min_count)
  for (part in c("method", "problems", "cautions", "diagnostics")) {
    content[[part]] <- hide(content[[part]], counts)
  }
  content$diagnostics <- sub(", BIC -?[0-9]+[.][0-9]", "", content$diagnostics)
  content$analysed$text <- hide(content$analysed$text, listed)
  for (part in intersect(c("seen", "done"), names(content$census$choices))) {
    content$census$choices[[part]] <- hide(content$census$choices[[part]], listed)
  }
  for (part in intersect(c("analysed", "left_out"), names(content$samples))) {
    content$samples[[part]] <- hide(content$samples[[part]], listed)
  }
  content
}

hide_matched_counts <- function(text, pattern, min_count) {
  if (length(text) == 0) {
    return(text)
  }
  text <- gsub("\\s+", " ", text)
  found <- gregexpr(pattern, text, perl = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(counts) {
    as.character(count_text(read_count(counts), min_count, "fewer than "))
  })
  # A singular noun would say that the count is 1.
  plurals <- c(person = "people", family = "families")
  plurals[[sprintf("(%s)", paste(counted_things[-(1:3)], collapse = "|"))]] <- "\\2s"
  for (one in names(plurals)) {
    pattern <- sprintf("(fewer than [0-9,]+ (?:[[:alpha:]-]+ )??)%s\\b(?<!s)", one)
    text <- gsub(pattern, paste0("\\1", plurals[[one]]), text, perl = TRUE)
  }
  sub("^fewer", "Fewer", text)
}

left_out_sentence <- function(titles, min_count) {
  if (length(titles) > 0) {
    sprintf(
      "Some cells of the data hold fewer than %s people or pairs. The rows that could give them
       away are left out of these tables: %s. The model's other estimates still depend on those
       cells.", format_count(min_count), paste0("\"", titles, "\"", collapse = "; ")
    )
  }
}

rounding_sentence <- function(min_count) {
  sprintf(
    "Counts below %1$s are hidden, and that includes 0. All other counts are rounded to a multiple
     of %1$s, so they need not add up. Percentages come from the rounded counts.",
    format_count(min_count)
  )
}
