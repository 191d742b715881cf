# The structures among traits. Each is one function, which writes rows of a parameter table as a
# user would write lines of lavaan's syntax.

component_types <- c("ace", "acte", "ade", "ae", "ce", "de", "e")
correlation_types <- c(u = "none", flex = "zygosity", sat = "order")

# `form` names the structure among traits, and `...` holds what it needs, such as `factors`. `means`
# and `variances` say what they differ by, and `equal` what groups have in common. A model that is
# `bounded` has no variance below 0, and one that is `definite` has no matrix with a negative root.
sem_model <- function(type, bounded = TRUE, robust = FALSE, form = "cholesky", means = NULL,
                      equal = "none", definite = identical(bounded, "matrices"), ...) {
  has_components <- !type %in% names(correlation_types)
  by <- if (has_components) "none" else correlation_types[[type]]
  is_bounded <- !isFALSE(bounded) && has_components
  list(
    type = type, components = if (has_components) strsplit(toupper(type), "")[[1]],
    bounded = is_bounded, definite = definite, robust = robust, form = form, means = means %||% by,
    variances = by, equal = applicable_equality(equal, is_bounded), ...
  )
}

# The same structure among traits, with other components.
with_type <- function(model, type) {
  typed <- sem_model(
    type, model$bounded, model$robust, model$form, equal = model$equal, definite = model$definite
  )
  replace(model, names(typed), typed)
}

# Rows of a parameter table, in the traits' own units.
#   lhs, op, rhs  as in lavaan. "~*~" is a scale, which multiplies a variable in one group
#   component     the one that the row belongs to. With "", a path is common to all components and a
#                 variance or covariance is split among them
#   value         NA if it is free
#   total         for a split row, what its parts must add up to, or NA
#   label         its name in tables and formulas
#   by            for a path, a personal value that multiplies it, such as a time
#   positive      whether a path may not be negative
#   tie           rows of one group that have the same tie share a parameter
#   mark          for a row that the user wrote, its number among the marks of read_syntax()
model_rows <- function(lhs, op, rhs, component = "", value = NA_real_, total = NA_real_,
                       label = "", by = "", positive = FALSE, tie = label, mark = NA_integer_) {
  columns <- mget(names(formals(model_rows)))
  vctrs::new_data_frame(lapply(columns, rep_len, min(length(lhs), 1) * max(lengths(columns))))
}

in_component <- function(rows, name) replace(rows, "component", list(rep(name, nrow(rows))))

is_path <- function(rows) rows$op %in% c("=~", "~", "~1")

# An intercept is a path from a variable that has no name.
is_regression <- function(rows) rows$op %in% c("~", "~1")

# The variables that each row runs `from` and `to`.
path_ends <- function(rows) {
  reversed <- is_regression(rows)
  list(from = ifelse(reversed, rows$rhs, rows$lhs), to = ifelse(reversed, rows$lhs, rows$rhs))
}

at_zero <- function(rows) replace(rows, "value", list(numeric(nrow(rows))))

variance_rows <- function(names, ...) model_rows(names, "~~", names, ...)

covariance_rows <- function(names, ...) {
  lower <- true_cells(lower.tri(diag(length(names)), diag = TRUE))
  model_rows(names[lower[, 2]], "~~", names[lower[, 1]], ...)
}

loading_rows <- function(factors, traits, ...) {
  model_rows(rep(factors, each = length(traits)), "=~", traits, ...)
}

# Factors of variance 1 in one component. Each leaves out one more trait, which stops them rotating.
triangular_factors <- function(component, count, traits,
                               names = sprintf("%s%d", component, seq_len(count))) {
  factors <- factor_names(names, traits)
  loadings <- loading_rows(factors, traits, component)
  loadings <- loadings[match(loadings$rhs, traits) >= match(loadings$lhs, factors), ]
  vctrs::vec_rbind(loadings, variance_rows(factors, component, value = 1))
}

# A trait may already have the name that a factor would take.
factor_names <- function(names, traits) utils::tail(make.unique(c(traits, names)), length(names))

# A structure is what a function named `structure_<form>` returns for a model of sem_model(). A fit
# keeps only that name and the model's plain settings.
structure_of <- function(model, form = model$form) get(paste0("structure_", form))(model)

# Those that `model =` can name.
named_structures <- c("cholesky", "common", "independent", "simplex", "growth")

#   title         its name in print
#   rows          function(traits, components): its model_rows()
#   fewest        traits that identify it
#   settings      the arguments of twin_sem() that it takes
#   starts        function(built, starts): improves on sem_starts()
#   derived       function(built, standardized): further quantities for twin_paths()
#   submodels     function(traits): the smaller models that anova() tests, by name
#   as_paths      function(fit): the same fit, written as twin_paths() lists it
#   diagram       function(fit): the `fit` to draw, and the function that makes a panel's `graph`
#   written       the labels and statements of read_syntax()
#   relatives     the relatives' traits that its rows regress on; see named_relatives()
#   is_unrestricted, is_moderated
#   is_identified   whether it is so wherever the data have enough kinds of relatives
#   is_longitudinal whether its traits are waves
new_structure <- function(title, rows, fewest = 1, settings = character(),
                          starts = function(built, starts) starts, derived = function(...) NULL,
                          submodels = function(traits) NULL, as_paths = identity,
                          diagram = function(fit) list(fit = as_paths(fit), graph = model_graph),
                          written = NULL, is_unrestricted = FALSE, is_moderated = FALSE,
                          is_identified = FALSE, is_longitudinal = FALSE, relatives = NULL) {
  as.list(environment())
}

structure_cholesky <- function(model) {
  new_structure(
    NULL, function(traits, components) covariance_rows(traits),
    as_paths = with_cholesky_paths, diagram = cholesky_diagram, is_unrestricted = TRUE,
    is_identified = TRUE
  )
}

# The same as paths, for lines that change those.
structure_triangular <- function(model) {
  new_structure("Cholesky", function(traits, components) {
    vctrs::vec_rbind(!!!lapply(components, triangular_factors, length(traits), traits))
  })
}

structure_uncorrelated <- function(model) {
  rows <- function(traits, components) variance_rows(traits)
  new_structure("uncorrelated", rows, is_identified = TRUE)
}

structure_common <- function(model) {
  rows <- function(traits, components) {
    factors <- factor_names(paste0("F", seq_len(model$factors)), traits)
    vctrs::vec_rbind(
      loading_rows(factors, traits), variance_rows(factors, total = 1), variance_rows(traits)
    )
  }
  new_structure("common-pathway", rows, fewest = 2, settings = "factors")
}

# A component that `factors` does not name has one.
structure_independent <- function(model) {
  rows <- function(traits, components) {
    counts <- if (is.null(names(model$factors))) model$factors else model$factors[components]
    factors <- Map(triangular_factors, components, replace(counts, is.na(counts), 1), list(traits))
    vctrs::vec_rbind(!!!unname(factors), variance_rows(traits))
  }
  new_structure("independent-pathway", rows, fewest = 3, settings = c("factors", "by component"))
}

structure_simplex <- function(model) {
  states <- function(traits) factor_names(paste0("latent_", traits), traits)
  rows <- function(traits, components) {
    own <- states(traits)
    carried <- function(component) model_rows(own[-1], "~", own[-length(own)], component)
    vctrs::vec_rbind(
      model_rows(own, "=~", traits, value = 1), !!!lapply(components, carried),
      variance_rows(own), variance_rows(traits, label = "specific")
    )
  }
  derived <- function(built, standardized) {
    novelty_quantities(built, standardized, states(colnames(built$data$y)))
  }
  new_structure("simplex", rows, fewest = 3, derived = derived, is_longitudinal = TRUE)
}

# Liabilities have no common unit. As in a probit mixed model, equal residual variances give one.
structure_growth <- function(model) {
  rows <- function(traits, components) {
    factors <- factor_names(c("level", "slope"), traits)
    slopes <- if (is.character(model$times)) {
      loading_rows(factors[2], traits, value = 1, by = model$times)
    } else {
      loading_rows(factors[2], traits, value = model$times %||% (seq_along(traits) - 1))
    }
    vctrs::vec_rbind(
      loading_rows(factors[1], traits, value = 1), slopes, covariance_rows(factors),
      variance_rows(traits, total = ifelse(traits %in% model$liabilities, 1, NA)),
      growth_mean_rows(factors, traits, model$growth_means)
    )
  }
  new_structure(
    "growth", rows, fewest = 3, settings = "times", derived = novelty_quantities,
    is_longitudinal = TRUE
  )
}

with_liabilities <- function(model, data) {
  replace(model, "liabilities", list(names(which(is_liability(data)))))
}

# From twin_sem()'s arguments to the fields of sem_model() that describe the structure among traits.
read_form <- function(data, model, factors, times, equal) {
  traits <- colnames(data$y)
  model <- model %||% "cholesky"
  if (!is_text(model)) check_choice(model, named_structures)
  parsed <- parse_model(model)
  form <- list(form = parsed$named %||% "syntax", times = check_times(times, traits))
  structure <- structure_of(form)
  check_settings(structure$settings, factors, times, parsed$terms)
  check_enough_traits(length(traits), structure$fewest, form$form)
  form$growth_means <- growth_means(data, parsed$terms, structure$settings)
  form$factors <- check_factors(factors, max(length(traits) - 1, 1))
  if (nrow(parsed$terms) + nrow(parsed$statements) == 0) {
    return(form)
  }
  form$named <- parsed$named
  if (structure$is_unrestricted) form$named <- paths_or_covariances(parsed, traits)
  form <- read_syntax(parsed, with_liabilities(form, data), data)
  check_group_lines(form$written$marks, equal)
  # One trait's free variance is the default model, which alone can have spouses who correlate.
  is_default <- identical(form$rows, variance_rows(traits, mark = 1L))
  form$form <- if (is_default && length(traits) == 1) "cholesky" else "syntax"
  c(form, syntax = paste(model, collapse = "\n"))
}

check_enough_traits <- function(count, fewest, name) {
  if (count < fewest) {
    abort_heritwin("The {.val {name}} model needs {fewest} or more traits in {.fn cbind}.")
  }
}

# Lines change the unrestricted model either as its Cholesky paths or as its covariances.
paths_or_covariances <- function(parsed, traits) {
  terms <- parsed$terms
  if (!"=~" %in% terms$op) {
    return(parsed$named)
  }
  for (line in terms$line[terms$op == "~~" & terms$lhs %in% traits]) {
    abort_line(
      line, "names a covariance, and other lines name Cholesky paths.",
      "Change the model by one or the other. The path for E would be written {.code E1 =~ 0 * y}."
    )
  }
  "triangular"
}

# Lines can take each person's own times too.
check_settings <- function(settings, factors, times, terms) {
  is_one <- identical(factors, 1) || identical(factors, 1L)
  if (!is_one && !"factors" %in% settings) {
    abort_heritwin("{.arg factors} applies to the {.val common} and {.val independent} models.")
  }
  if (!is.null(names(factors)) && !"by component" %in% settings) {
    abort_heritwin("{.arg factors} can differ by component only in the {.val independent} model.")
  }
  if (!is.null(times) && !"times" %in% settings && !uses_times(terms, times)) {
    abort_heritwin("{.arg times} applies to {.code model = \"growth\"}.")
  }
}

uses_times <- function(terms, times) any(paste0("data.", times) %in% unlist(terms$modifiers))

# What update() keeps of the old model's `factors` and `times`: those that the new `model` takes.
settings_for <- function(fit, model, arguments) {
  parsed <- if (is_text(model)) parse_model(model)
  settings <- structure_of(list(form = parsed$named %||% "cholesky"))$settings
  wanted <- if (is.null(names(arguments$factors))) "factors" else "by component"
  if (!wanted %in% settings) arguments$factors <- 1
  keeps_times <- "times" %in% settings || uses_times(parsed$terms, arguments$times)
  if (!is.null(fit$model$times) && !keeps_times) arguments$times <- NULL
  arguments
}

check_factors <- function(factors, most) {
  if (is.null(names(factors))) {
    return(check_count(factors, max = most))
  }
  names <- toupper(names(factors))
  if (!all(names %in% names(correlation_names)) || anyDuplicated(names)) {
    abort_heritwin("{.arg factors} must name each component once, as in {.code c(A = 2, E = 1)}.")
  }
  stats::setNames(vapply(factors, check_count, 0L, 0, most, "factors"), names)
}

factors_phrase <- function(model) {
  if (!is.null(names(model$factors))) {
    paste(", with factors by component:", toString(paste(names(model$factors), model$factors)))
  } else if (isTRUE(model$factors > 1)) {
    paste(", with", model$factors, "factors")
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
      i = "Leave out {.fn I}, or subtract the time at which you want the level."
    ))
  }
}
