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
