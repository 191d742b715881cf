# The named models. Each is a short function that writes rows of a parameter table, as a user would
# write lines of lavaan's syntax.

component_types <- c("ace", "acte", "ade", "ae", "ce", "de", "e")
correlation_types <- c(u = "none", flex = "zygosity", sat = "order")

# `form` names the structure among traits, and `...` holds what it needs, such as `factors`. `means`
# and `variances` say what they differ by, and `equal` what groups have in common.
sem_model <- function(type, bounded = TRUE, robust = FALSE, form = "cholesky", means = NULL,
                      equal = "none", ...) {
  has_components <- !type %in% names(correlation_types)
  by <- if (has_components) "none" else correlation_types[[type]]
  list(
    type = type, components = if (has_components) strsplit(toupper(type), "")[[1]],
    bounded = bounded && has_components, robust = robust, form = form, means = means %||% by,
    variances = by, equal = applicable_equality(equal, bounded && has_components), ...
  )
}

# The same structure among traits, with other components.
with_type <- function(model, type) {
  typed <- sem_model(type, model$bounded, model$robust, model$form, equal = model$equal)
  replace(model, names(typed), typed)
}

# Rows of a parameter table, in the traits' own units.
#   lhs, op, rhs  as in lavaan. "~*~" is a scale, which multiplies a variable in one group
#   component     the one that the row belongs to. With "", a path is common to all components and a
#                 variance or covariance is split among them
#   value         NA if it is free
#   total         for a split row, what its parts must add up to, or NA
#   label         equal labels make equal parameters
#   by            for a path into a trait, a personal value that multiplies it, such as a time
#   positive      whether a path may not be negative
model_rows <- function(lhs, op, rhs, component = "", value = NA_real_, total = NA_real_,
                           label = "", by = "", positive = FALSE) {
  columns <- mget(names(formals(model_rows)))
  vctrs::new_data_frame(lapply(columns, rep_len, min(length(lhs), 1) * max(lengths(columns))))
}

is_path <- function(rows) rows$op %in% c("=~", "~")

variance_rows <- function(names, ...) model_rows(names, "~~", names, ...)

covariance_rows <- function(names, ...) {
  lower <- true_cells(lower.tri(diag(length(names)), diag = TRUE))
  model_rows(names[lower[, 2]], "~~", names[lower[, 1]], ...)
}

loading_rows <- function(factors, traits, ...) {
  model_rows(rep(factors, each = length(traits)), "=~", traits, ...)
}

# Factors of variance 1 in one component. Each leaves out one more trait, which stops them rotating.
triangular_factors <- function(component, count, traits) {
  factors <- factor_names(paste0(component, seq_len(count)), traits)
  loadings <- loading_rows(factors, traits, component)
  loadings <- loadings[match(loadings$rhs, traits) >= match(loadings$lhs, factors), ]
  vctrs::vec_rbind(loadings, variance_rows(factors, component, value = 1))
}

# A trait may already have the name that a factor would take.
factor_names <- function(names, traits) utils::tail(make.unique(c(traits, names)), length(names))

unrestricted_model <- function(traits, ...) covariance_rows(traits)

uncorrelated_model <- function(traits, ...) variance_rows(traits)

common_pathway_model <- function(traits, model, ...) {
  factors <- factor_names(paste0("F", seq_len(model$factors)), traits)
  vctrs::vec_rbind(
    loading_rows(factors, traits), variance_rows(factors, total = 1), variance_rows(traits)
  )
}

independent_pathway_model <- function(traits, model, components) {
  vctrs::vec_rbind(
    !!!lapply(components, triangular_factors, model$factors, traits), variance_rows(traits)
  )
}

simplex_model <- function(traits, model, components) {
  states <- factor_names(paste0("latent_", traits), traits)
  carried <- function(component) model_rows(states[-1], "~", states[-length(states)], component)
  vctrs::vec_rbind(
    model_rows(states, "=~", traits, value = 1), !!!lapply(components, carried),
    variance_rows(states), variance_rows(traits, label = "specific")
  )
}

# Liabilities have no common unit. As in a probit mixed model, equal residual variances give one.
growth_model <- function(traits, model, ...) {
  factors <- factor_names(c("level", "slope"), traits)
  slopes <- if (is.character(model$times)) {
    loading_rows(factors[2], traits, value = 1, by = model$times)
  } else {
    loading_rows(factors[2], traits, value = model$times %||% (seq_along(traits) - 1))
  }
  vctrs::vec_rbind(
    loading_rows(factors[1], traits, value = 1), slopes, covariance_rows(factors),
    variance_rows(traits, total = ifelse(traits %in% model$liabilities, 1, NA))
  )
}

# Lines for a component that the model lacks go with it, as when anova() drops one.
syntax_model <- function(traits, model, components) {
  model$rows[model$rows$component %in% c("", components), ]
}

# `title` names the model in print, and `traits` is the fewest that identify it.
sem_forms <- list(
  cholesky = list(rows = unrestricted_model, title = NULL, traits = 1),
  common = list(rows = common_pathway_model, title = "common-pathway", traits = 2),
  independent = list(rows = independent_pathway_model, title = "independent-pathway", traits = 3),
  simplex = list(rows = simplex_model, title = "simplex", traits = 3),
  growth = list(rows = growth_model, title = "growth", traits = 3),
  syntax = list(rows = syntax_model, title = "structural", traits = 1),
  moderated = list(rows = function(...) moderated_model(...), title = "moderation", traits = 1),
  stretched = list(rows = function(...) stretched_model(...), title = "scale", traits = 1),
  uncorrelated = list(rows = uncorrelated_model, title = "uncorrelated", traits = 1)
)

named_forms <- c("cholesky", "common", "independent", "simplex", "growth")

# From twin_sem()'s arguments to the fields of sem_model() that describe the structure among traits.
read_form <- function(model, factors, times, traits) {
  if (is_text(model) && any(grepl("~|:=", model))) {
    check_unused(factors, times, "syntax")
    return(c(list(form = "syntax"), read_syntax(model, traits)))
  }
  form <- check_choice(model %||% "cholesky", named_forms, "model")
  check_unused(factors, times, form)
  if (length(traits) < sem_forms[[form]]$traits) {
    abort_heritwin(
      "The {.val {form}} model needs {sem_forms[[form]]$traits} or more traits in {.fn cbind}."
    )
  }
  list(
    form = form, factors = check_count(factors, max = max(length(traits) - 1, 1)),
    times = check_times(times, traits)
  )
}

check_unused <- function(factors, times, form) {
  if (!(is_number(factors) && factors == 1) && !form %in% c("common", "independent")) {
    abort_heritwin("{.arg factors} applies to the {.val common} and {.val independent} models.")
  }
  if (!is.null(times) && form != "growth") {
    abort_heritwin("{.arg times} applies to {.code model = \"growth\"}.")
  }
}

check_times <- function(times, traits) {
  is_valid <- is_text(times) || is.numeric(times) && all(is.finite(times))
  if (!is.null(times) && (!is_valid || length(times) != length(traits) || anyDuplicated(times))) {
    abort_heritwin(
      "{.arg times} must hold {length(traits)} different numbers or column names, one per wave."
    )
  }
  as.vector(times)
}

# The level is the trait at time 0. Far from the waves, it cannot be told from the slope.
check_time_origin <- function(times) {
  span <- range(times, na.rm = TRUE)
  if (min(abs(span)) > 20 * diff(span)) {
    abort_heritwin(c(
      "{.arg times} runs from {signif(span[1], 5)} to {signif(span[2], 5)}, far from the time 0 at
       which the level is estimated.",
      i = "Subtract the time at which you want the level, such as that of the first wave."
    ))
  }
}
