# The arrows of a path diagram: their ends, and the text of their labels.

arrow_labels <- c("intervals", "stars", "estimates")

diagram_rows <- function(fit, standardized, labels = "estimates", level = 0.95) {
  built <- rebuild_model(fit)
  quantities <- drawn_rows(path_quantities(built, standardized), built)
  rows <- estimate_quantities(built, quantities)
  if (labels != "estimates") {
    quantities <- with_correlation_nodes(quantities, built)
    found <- profile_quantities(built, quantities, level, getOption("mc.cores", 2))
    rows[c("lower", "upper")] <- found[c("lower", "upper")]
  }
  if (!is.null(fit$data$moderators)) rows$moderator <- masked(fit, names = rows$moderator)$names
  arrow_rows(rows, built, standardized, labels)
}

# Those of the `rows` of twin_paths() that lie within a group.
drawn_rows <- function(rows, built) {
  rows$group <- rows[["group"]] %||% ""
  vctrs::vec_slice(
    rows, rows$op != ":=" & !is_mean_row(rows, built$data) &
      rows$group %in% built$data$people$group & rows$component %in% c("all", built$model$components)
  )
}

is_covariance <- function(rows) rows$op == "~~" & rows$lhs != rows$rhs

# For the covariances among `rows`, the rows of their two variances. One that has none is 1.
variances_behind <- function(rows) {
  keys <- rows[c("group", "component", "lhs", "op", "rhs")]
  own <- keys[is_covariance(rows), ]
  lapply(own[c("lhs", "rhs")], function(name) {
    vctrs::vec_match(replace(own, c("lhs", "rhs"), list(name, name)), keys)
  })
}

# A covariance is drawn as the correlation of two sources, so it needs that correlation's limits.
with_correlation_nodes <- function(quantities, built) {
  own <- which(is_covariance(quantities))
  if (length(own) > 0) {
    tape <- built$structure$tape
    variances <- lapply(variances_behind(quantities), function(row) {
      as_nodes(replace(quantities$node[row], is.na(row), one_node), tape)
    })
    correlations <- new_quantities(
      as_nodes(quantities$node[own], tape) / sqrt(variances[[1]] * variances[[2]]), -1, 1,
      variances, may_vanish = TRUE
    )
    quantities[own, names(correlations)] <- correlations
  }
  quantities
}

# A covariance that has no variance on one side has no correlation, and no arrow.
as_correlations <- function(rows) {
  own <- which(is_covariance(rows))
  spreads <- lapply(variances_behind(rows), function(row) {
    sqrt(pmax(replace(rows$estimate[row], is.na(row), 1), 0))
  })
  scale <- spreads[[1]] * spreads[[2]]
  rows$estimate[own] <- pmin(pmax(rows$estimate[own] / scale, -1), 1)
  rows[!seq_len(nrow(rows)) %in% own[!(scale > 0) %in% TRUE], ]
}

# The `rows` of twin_paths() as arrows. Each runs `from` one variable `to` another, has its `text`,
# and `is_dashed` if its interval includes 0. Unless the `labels` are estimates alone, the limits of
# a covariance must be those of its correlation.
arrow_rows <- function(rows, built, standardized, labels = "estimates") {
  rows <- as_correlations(drawn_rows(rows, built))
  rows <- rows[order(match(rows$component, built$model$components, 0)), ]
  rows[c("from", "to")] <- path_ends(rows)
  values <- rows[c("estimate", "lower", "upper")]
  is_spread <- rows$op == "~~" & rows$from == rows$to
  # A variance is drawn as a source of variance 1, whose path is its root. A negative one has none.
  has_root <- is_spread & !(rows$estimate < 0) %in% TRUE
  values[has_root, ] <- lapply(values[has_root, ], function(x) sqrt(pmax(x, 0)))
  rows[c("text", "is_dashed")] <- label_paths(values, standardized | is_covariance(rows), labels)
  rows$text[is_spread & !has_root] <- paste("var", rows$text[is_spread & !has_root])
  if (is.null(built$data$moderators)) {
    return(with_personal_times(rows, built$structure$table))
  }
  with_slopes(rows)
}

# A path that the model fixes has no interval and no star.
label_paths <- function(values, standardized, labels) {
  digits <- path_digits(values$estimate, standardized)
  is_tested <- labels != "estimates" & (values$upper > values$lower) %in% TRUE
  # A search ends near a bound of 0, and not on it.
  noise <- 1e-3 * pmin(abs(values$estimate), values$upper - values$lower)
  has_zero <- is_tested & values$lower <= noise & values$upper >= -noise
  ending <- if (labels == "intervals") {
    paste0("\n", format_interval(NA, values$lower, values$upper, ifelse(digits > 0, digits, 1)))
  } else {
    ifelse(has_zero, "", "*")
  }
  list(paste0(format_fixed(values$estimate, digits), ifelse(is_tested, ending, "")), has_zero)
}

# Paths in the traits' units can have any size, and keep two digits or more.
path_digits <- function(x, standardized) {
  size <- floor(log10(abs(x)))
  digits <- pmin(pmax(1 - size + (size >= 0), 0), 8)
  replace(ifelse((abs(x - round(x)) > 1e-9) %in% TRUE, digits, 0), standardized, 2)
}

# A loading that is each person's own time has that column's name.
with_personal_times <- function(rows, parameters) {
  personal <- parameters[nzchar(parameters$by), ]
  own <- vctrs::vec_match(rows[c("lhs", "op", "rhs")], personal[c("lhs", "op", "rhs")])
  rows$text[!is.na(own)] <- personal$by[own[!is.na(own)]]
  rows
}

on_one_line <- function(text) gsub("\n", " ", text, fixed = TRUE)

# A moderated path is one arrow, with a line of its label for each moderator.
with_slopes <- function(rows) {
  rows <- rows[order(nzchar(rows$moderator)), ]
  sign <- ifelse(nzchar(rows$moderator) & !startsWith(rows$text, "-"), "+", "")
  path <- group_index(rows[c("group", "component", "lhs", "op", "rhs")])
  lines <- split(trimws(paste0(sign, on_one_line(rows$text), " ", rows$moderator)), path)
  rows$text <- unname(vapply(lines, paste, "", collapse = "\n"))[path]
  rows$is_dashed <- stats::ave(rows$is_dashed, path, FUN = all)
  rows[!duplicated(path), ]
}

limits_caption <- function(rows, labels, level) {
  interval <- sprintf("%s%% interval", format(100 * level))
  if (labels != "estimates") {
    paste(collapse = " ", c(
      if (labels == "stars") sprintf("* The %s excludes 0.", interval),
      if (labels == "intervals") sprintf("Brackets hold %ss.", interval),
      if (any(rows$is_dashed)) "An arrow is dashed if its interval includes 0."
    ))
  }
}
