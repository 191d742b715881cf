# The covariates of each trait. Traits with the same right side share a "design", which is a list of
#   traits                    their names
#   terms, levels, contrasts  the recipe of its `columns` in the sample's `x`, and its `offset`
#   lacking                   the people who lack one of its covariates, and so its traits
# Columns of `x` that are no design's own belong to all.

# twin_sem()'s `formula`, as a list.
sem_formulas <- function(formula, data, columns) {
  formulas <- if (is.list(formula)) unname(formula) else list(formula)
  if (length(formulas) == 0 || !all(vapply(formulas, rlang::is_formula, NA, TRUE, TRUE))) {
    abort_heritwin(
      "{.arg formula} must be a formula with a trait on its left, such as `y ~ age`, or a list of
       such formulas."
    )
  }
  check_size(length(formulas), max_sem_traits, "formulas")
  roles <- function() c(named_columns(columns), all.vars(as.expression(lapply(formulas, `[[`, 2))))
  check_no_trait_covariates(lapply(formulas, sem_formula, data, roles()))
}

# A trait that is modelled cannot also be taken as given: its covariance with the other trait would
# stand for the same thing as its slope.
check_no_trait_covariates <- function(formulas) {
  for (k in seq_along(formulas)[length(formulas) > 1]) {
    traits <- unlist(lapply(formulas[-k], function(formula) all.vars(formula[[2]])))
    both <- intersect(all.vars(formulas[[k]][[3]]), traits)
    if (length(both) > 0) {
      abort_heritwin(c(
        "{.field {both}} cannot be a trait in one formula and a covariate in another.",
        i = "Write a path between traits in {.arg model}, as in {.code model = \"y ~ x\"}."
      ))
    }
  }
  formulas
}

sem_formula <- function(formula, data, roles) {
  if (has_group_term(formula[[3]])) {
    abort_heritwin(c(
      "{.arg formula} has a random-effect term, which this model does not take.",
      i = "Name the family column in {.arg id}, or use {.fn twin_hlm}."
    ))
  }
  if (rlang::is_call(formula[[2]], "|") && "se" %in% all.names(formula[[2]])) {
    abort_heritwin("Name the column of standard errors in {.arg se}, not in {.arg formula}.")
  }
  if ("." %in% all.vars(formula[[3]])) {
    open <- setdiff(names(data), setdiff(roles, all.vars(formula)))
    others <- as.data.frame(data)[0, open, drop = FALSE]
    formula[[3]] <- stats::terms(formula, data = others)[[3]]
  }
  formula
}

# Adds a list of `terms` to a one-sided formula.
with_terms <- function(side, terms) {
  side[[2]] <- Reduce(function(a, b) call("+", a, b), terms, side[[2]])
  side
}

# The sample's `x` and `designs`. `sides` holds each trait's one-sided formula, under its name, with
# the `constants` that a fit keeps for it.
sem_designs <- function(sides, frame) {
  first <- vapply(sides, function(side) Position(function(x) is_same_side(x, side), sides), 0L)
  designs <- lapply(unique(first), function(k) new_design(sides[[k]], frame))
  widths <- vapply(designs, function(design) ncol(design$x), 0L)
  list(
    x = Reduce(join_covariates, lapply(designs, `[[`, "x")),
    designs = Map(designs, unique(first), cumsum(widths) - widths, f = function(own, k, before) {
      c(own[-1], list(traits = names(sides)[first == k], columns = before + seq_len(ncol(own$x))))
    })
  )
}

# The attribute `assign` numbers the terms through all designs, and is 0 for a column of no term.
join_covariates <- function(x, more) {
  terms <- attr(x, "assign")
  added <- attr(more, "assign")
  structure(cbind(x, more), assign = c(terms, added + max(terms, 0L) * (added > 0)))
}

is_same_side <- function(a, b) {
  identical(a[[2]], b[[2]]) &&
    (identical(environment(a), environment(b)) || length(attr(a, "constants")) == 0)
}

new_design <- function(side, frame) {
  is_complete <- !has_gaps(frame, all.vars(side))
  covariates <- covariate_frame(`attr<-`(side, "constants", NULL), keep_rows(frame, is_complete))
  x <- design_matrix(covariates)
  terms <- `environment<-`(attr(covariates, "terms"), attr(side, "constants"))
  design <- list(
    x = x, terms = terms, contrasts = attr(x, "contrasts"),
    levels = lapply(Filter(is.factor, as.list(covariates)), levels),
    offset = stats::model.offset(covariates), lacking = which(!is_complete)
  )
  if (length(design$lacking) > 0) {
    # Typical values fill the gaps, which enter no likelihood.
    row <- ifelse(is_complete, cumsum(is_complete), nrow(x) + 1L)
    design$x <- rbind(x, apply(x, 2, stats::median))[row, , drop = FALSE]
    attr(design$x, "assign") <- attr(x, "assign")
    design["offset"] <- list(design$offset[row])
  }
  design
}

design_number <- function(data, trait) {
  Position(function(design) trait %in% design$traits, data$designs, nomatch = 1L)
}

design_columns <- function(data, k) {
  others <- unlist(lapply(data$designs[-k], `[[`, "columns"))
  if (length(others) == 0) data$x else data$x[, -others, drop = FALSE]
}

# A sample for each design, with only its own traits and covariates.
design_samples <- function(data) {
  if (length(data$designs) < 2) {
    return(list(data))
  }
  used <- unique(vapply(colnames(data$y), design_number, 0L, data = data))
  lapply(used, function(k) {
    own <- with_traits(data, data$designs[[k]]$traits)
    revise_sample(own, x = design_columns(data, k), designs = data$designs[k])
  })
}

# The columns of the data that the designs use.
covariate_names <- function(data) {
  used <- lapply(data$designs, function(design) all.vars(design$terms))
  intersect(unlist(used), names(data$frame))
}

# By design, the `x` and the `offset` of the people analysed, or of new rows that have the
# `columns`.
design_rows <- function(data, columns = NULL, fitted = NULL) {
  Map(data$designs, seq_along(data$designs), f = function(design, k) {
    x <- design_columns(data, k)
    if (is.null(columns)) {
      offset <- replace(design$offset %||% numeric(nrow(x)), design$lacking, NA)
      return(list(x = x, offset = offset))
    }
    complete <- keep_rows(fitted, !seq_len(nrow(x)) %in% design$lacking)
    own <- rethrow_as_heritwin(
      rebuild_linear_design(design, columns, complete), "Cannot apply the model to {.arg newdata}."
    )
    # Relatives' moderators are taken to be average.
    full <- matrix(0, nrow(own), ncol(x), dimnames = dimnames(x))
    full[, colnames(own)] <- own
    list(x = full, offset = attr(own, "offset") %||% 0)
  })
}

has_intercepts <- function(data) {
  all(vapply(data$designs, function(design) attr(design$terms, "intercept") == 1, NA))
}

# By row, or a single FALSE if none of these columns has a missing value.
has_gaps <- function(frame, names) {
  columns <- .subset(frame, names(frame) %in% names)
  if (anyNA(columns, recursive = TRUE)) any_reason(missing_values(columns)) else FALSE
}
