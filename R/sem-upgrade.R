# Fits saved in earlier formats.

# Format 1 held the engine's input and its optimum.
#' @export
from_format_1.twin_sem <- function(x) { # nolint: object_name_linter.
  x$data$related <- upgrade_relatedness(x$data$related, x$data$people)
  if (!is.null(x$data$levels)) {
    x$data$levels <- stats::setNames(list(x$data$levels), colnames(x$data$y))
    x$thresholds$trait <- colnames(x$data$y)
  }
  x[c("spec", "optimum", "scale", "aliased", "vcov", "to_user", "parts", "twins_apart")] <- NULL
  x$arguments$robust <- FALSE
  x
}

# Format 2 told the kinds of trait, and the likelihood, by the fields that a sample had.
#' @export
from_format_2.twin_sem <- function(x) { # nolint: object_name_linter.
  x <- sem_model_from_format_2(x)
  x$model$definite <- x$model$bounded
  if (isTRUE(x$arguments$bounded)) x$arguments$bounded <- "matrices"
  old <- x$data
  follow_up <- old[["follow_up"]]
  x$data[c("levels", "censoring", "spells", "follow_up", "exact_cells")] <- NULL
  x$data[c("terms", "xlevels", "offset")] <- NULL
  x$data$designs <- list(list(
    terms = old$terms, levels = old$xlevels, contrasts = attr(old$x, "contrasts"),
    offset = old[["offset"]]
  ))
  x$data$traits <- lapply(stats::setNames(nm = colnames(old$y)), function(name) {
    levels <- old[["levels"]][[name]]
    if (!is.null(follow_up)) {
      list(
        kind = "timed", cells = `attr<-`(old$spells, "labels", NULL), labels = follow_up$labels,
        levels = levels, time = follow_up$times[[name]]
      )
    } else if (name %in% colnames(old[["censoring"]])) {
      list(kind = "censored", cells = old$censoring[, name])
    } else {
      if (is.null(levels)) list(kind = "continuous") else list(kind = "ordinal", levels = levels)
    }
  })
  x$data$related <- do.call(new_relatedness, c(
    list(family = old$people$family), unclass(old$related)[setdiff(names(old$related), "family")],
    if (inherits(old$related, "kin_relatedness")) list(owner = new.env(parent = emptyenv()))
  ))
  x$data$estimator <- list(exact_cells = old[["exact_cells"]], follow_up = follow_up)
  x
}

#' @export
complete_upgrade.twin_sem <- function(x, format) { # nolint: object_name_linter.
  x$data <- revise_sample(x$data)
  if (format == 1) with_parameter_table(x) else x
}

with_parameter_table <- function(x) {
  data <- x$data
  model <- rlang::exec(sem_model, !!!x$model[c("type", "bounded", "means", "definite")])
  if (nlevels(data$people$group) > 1) model$equal <- "free"
  table <- sem_table(data, model, sem_kernels(data, model))
  table$estimate <- unlist(Map(
    function(name, u, v) x$components[[name]][u, v], join_names(row_groups(table), table$component),
    table$lhs, table$rhs
  ), use.names = FALSE)
  x[c("model", "parameters")] <- list(model, table)
  # Format 1 split large families in another way, whose estimates are no optimum of our likelihood.
  if (is_divided(data)) {
    data$census$notes <- c(data$census$notes, "Fitted again, by pairwise likelihood, on opening.")
    x <- with_data(x, data)
  }
  x
}

# Format 1 did not record who were twins of one birth, and told relations from the additive kernel.
upgrade_relatedness <- function(related, people) {
  is_twin <- people$zygosity != "sibling"
  pattern <- group_index(related$pattern, family_sequences(is_twin + 1L, people$family))
  examples <- lapply(which(!duplicated(pattern)), function(family) {
    old <- related$matrices[[related$pattern[family]]]
    self <- diag(nrow(old$a))
    twins <- tcrossprod(is_twin[people$family == family]) * (old$a >= 0.5)
    closeness <- 1 + (old$a >= 0.5) + pmax(twins, self) + (old$a == 1) + self
    list(
      kernels = list(A = old$a, C = old$c, D = old$d, T = pmax(twins, self), E = self),
      relations = matrix(c("other", "sibling", "DZ", "MZ", "self")[closeness], nrow(self))
    )
  })
  list(
    pattern = pattern, kernels = lapply(examples, `[[`, "kernels"),
    relations = lapply(examples, `[[`, "relations")
  )
}
