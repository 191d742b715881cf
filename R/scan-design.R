# A scan's covariates. Factors with many levels never become columns: the engine absorbs them.

# covariate_design(), with the `levels` of the absorbed factors as a matrix, the `count` of all
# coefficients, the `log_scale` of the conditioning, and `notes`. `family` is by row. `added` is a
# matrix of further columns, whose coefficients nobody sees. The result names those that it kept.
scan_design <- function(covariates, columns, family, added = NULL) {
  frame <- covariate_frame(covariates %||% ~1, columns)
  terms <- attr(frame, "terms")
  if (!is.null(attr(terms, "offset"))) abort_heritwin("{.arg covariates} cannot hold an offset.")
  attr(terms, "intercept") <- 1L
  absorbed <- as.list(frame)[is_absorbed(frame, terms)]
  counts <- vapply(absorbed, nlevels, 0L)
  check_absorbed(absorbed, family)
  frame[names(absorbed)] <- 1
  width <- ncol(design_matrix(frame[1, , drop = FALSE], terms)) - 1 - length(absorbed)
  check_size(
    width, max_scan_covariates, "columns of covariates", "Keep large factors out of interactions."
  )
  x <- design_matrix(frame, terms)
  whole <- cbind(x, added)
  design <- if (length(absorbed) == 0) condition_design(whole) else design_within(whole, absorbed)
  design$log_scale <- sum(log(abs(diag(design$to_user))))
  design$count <- ncol(design$x) + sum(counts - 1) + (length(counts) > 0)
  design$added <- as.character(intersect(colnames(added), rownames(design$to_user)))
  design$to_user <- design$to_user[!rownames(design$to_user) %in% design$added, , drop = FALSE]
  offsets <- cumsum(counts) - counts
  design$levels <- matrix(as.integer(unlist(Map(function(factor, offset) {
    as.integer(factor) + offset
  }, absorbed, offsets))), nrow(x))
  design$notes <- c(
    aliased_note(aliased_terms(x, terms, design$aliased, names(absorbed))),
    absorbed_note(counts)
  )
  design
}

# A term's constants and levels could be ids, so all that a scan prints of it is its columns.
term_columns <- function(labels) {
  vapply(labels, USE.NAMES = FALSE, FUN.VALUE = "", function(label) {
    columns <- tryCatch(all.vars(str2lang(label)), error = function(error) character())
    if (grepl("(", label, fixed = TRUE) && length(columns) > 0) {
      paste("a function of", paste(columns, collapse = " and "))
    } else {
      label
    }
  })
}

aliased_terms <- function(x, terms, aliased, absorbed) {
  labels <- c("(Intercept)", attr(terms, "term.labels"))[attr(x, "assign") + 1]
  is_dropped <- colnames(x) %in% aliased & !labels %in% c(absorbed, sprintf("`%s`", absorbed))
  is_partly <- labels %in% labels[!is_dropped]
  unique(paste0(ifelse(is_partly, "part of ", ""), term_columns(labels))[is_dropped])
}

# Only a factor that takes part in no interaction.
is_absorbed <- function(frame, terms) {
  uses <- attr(terms, "factors") > 0
  vapply(seq_along(frame), function(j) {
    nlevels(frame[[j]]) > most_plain_levels && length(uses) > 0 && sum(uses[, uses[j, ]]) == 1
  }, TRUE)
}

check_absorbed <- function(factors, family) {
  check_size(
    sum(vapply(factors, nlevels, 0L)), max_scan_levels, "levels of factors",
    "Is an id being used as a factor?"
  )
  for (name in names(factors)) {
    if (max(group_index(factors[[name]], family)) == nlevels(factors[[name]])) {
      abort_heritwin(c(
        "No two families share a level of {.code {name}}, so it would explain all that they share.",
        i = "Is an id being used as a factor?"
      ))
    }
  }
}

# The other columns, less their means within levels, which changes none of their coefficients.
design_within <- function(x, factors) {
  x[, -1] <- centre_within_each(x[, -1, drop = FALSE], lapply(factors, as.integer))
  design <- condition_design(x)
  design$x <- design$x[, -1, drop = FALSE]
  design$to_user <- design$to_user[-1, -1, drop = FALSE]
  design
}

absorbed_note <- function(counts) {
  if (length(counts) > 0) {
    paste0(
      "These factors were fitted, but have too many levels for their coefficients to be kept: ",
      toString(paste0(term_columns(names(counts)), " (", count_of(counts, "level"), ")")), "."
    )
  }
}

# A group that has its own variance also needs its own mean.
with_variance_group <- function(covariates, variance_by, data) {
  covariate_columns(covariates, data)
  if (is.null(check_optional_column(variance_by, data)) || variance_by %in% all.vars(covariates)) {
    return(covariates)
  }
  covariates <- covariates %||% rlang::new_formula(NULL, 1, baseenv())
  covariates[[2]] <- call("+", covariates[[2]], call("factor", as.name(variance_by)))
  covariates
}

min_variance_group <- 10L

variance_groups <- function(data, sample, variance_by) {
  if (is.null(variance_by)) {
    return(as.integer(sample$is_parent) + 1L)
  }
  values <- id_column(data, variance_by)[sample$rows]
  group <- group_index(values)
  small <- unique(values[tabulate(group)[group] < min_variance_group])
  if (length(small) > 0) {
    abort_heritwin(c(
      "Each value of {.field {variance_by}} needs {min_variance_group} people for a variance of its
       own, but {.val {format_id(small)}} ha{?s/ve} fewer.",
      i = "Merge the small groups."
    ))
  }
  group
}
