# The path diagram of a maximum-likelihood fit: which variables and arrows each panel has.

# With more than these, the components share a panel no longer.
crowded <- c(paths = 18, factors = 6, covariances = 9)

# With more arrows than these, in one panel or in all, intervals would make the text too small.
most_with_intervals <- c(panel = 15, all = 36)

plot_sem_paths <- function(fit, standardized, labels, level) {
  if (is.null(fit$model$components)) {
    abort_heritwin("A path diagram needs a model with components, such as ACE.")
  }
  traits <- colnames(fit$data$y)
  components <- fit$model$components
  diagram <- structure_of(fit$model)$diagram(fit)
  rows <- diagram_rows(diagram$fit, standardized)
  labels <- fitting_labels(diagram_panels(rows, traits, components), labels)
  if (!diagram$fit$converged) labels <- "estimates"
  if (labels != "estimates") rows <- diagram_rows(diagram$fit, standardized, labels, level)
  draw_paths(rows, traits, components, diagram$graph, c(
    diagram_caption(rows, standardized, diagram$pair_trait), limits_caption(rows, labels, level),
    spouses_caption(fit), correlations_across_groups(fit), cholesky_note(fit, diagram$fit),
    correlated_factors_caption(fit, rows)
  ))
}

# The user's `labels`, or else intervals if the `panels` have room for them.
fitting_labels <- function(panels, labels = NULL) {
  arrows <- vapply(panels, nrow, 0L)
  has_room <- all(c(max(arrows), sum(arrows)) <= most_with_intervals)
  labels <- labels %||% if (has_room) "intervals" else "stars"
  check_choice(labels, arrow_labels)
}

# `rows` come from arrow_rows(), and `graph` makes a panel of them.
draw_paths <- function(rows, traits, components, graph, captions) {
  panels <- diagram_panels(rows, traits, components)
  draw_diagram(lapply(lapply(panels, graph, traits), lay_out_diagram)) +
    ggplot2::labs(caption = paste(captions, collapse = "\n"))
}

cholesky_diagram <- function(fit) {
  if (ncol(fit$data$y) == 1 && is_classical(fit$data)) {
    return(list(fit = fit, graph = twin_pair_graph, pair_trait = colnames(fit$data$y)))
  }
  list(fit = with_cholesky_paths(fit), graph = model_graph)
}

# Whether twins share what the classical design supposes.
is_classical <- function(data) !has_kin(data) && is.null(mating_title(data))

# The factors that exist in one component only, as that component named by them.
own_factors <- function(rows, traits) {
  homes <- unique(data.frame(name = c(rows$from, rows$to), component = rows$component))
  shared <- c(traits, homes$name[duplicated(homes$name) | homes$component == "all"])
  homes <- homes[!homes$name %in% shared, ]
  stats::setNames(homes$component, homes$name)
}

# The rows of each panel, named by its title.
diagram_panels <- function(rows, traits, components) {
  panels <- split(rows, in_given_order(rows$group))
  if (!fits_one_panel(panels[[1]], traits)) {
    panels <- unlist(recursive = FALSE, unname(Map(panels, names(panels), f = function(own, group) {
      parts <- lapply(components, function(name) own[own$component %in% c("all", name), ])
      stats::setNames(parts, paste0(group, if (nzchar(group)) ": ", component_titles[components]))
    })))
  }
  check_size(max(vapply(panels, nrow, 0L)), max_diagram_paths, "paths in one panel of a diagram")
  panels
}

# Whether all components can be drawn together. In a grid of waves, the correlations between two
# variables share one arrow, so they do not crowd it.
fits_one_panel <- function(rows, traits) {
  factors <- names(own_factors(rows, traits))
  own_paths <- rows$from[rows$op != "~~" & rows$component != "all"]
  grid <- wave_grid(unique(c(traits, rows$from, rows$to)), rows[rows$op == "~", ])
  counts <- c(length(own_paths), length(factors), is.null(grid) * sum(is_covariance(rows)))
  all(counts <= crowded) && all(own_paths %in% factors)
}

component_titles <- c(
  A = "Additive genetic", C = "Shared environment", D = "Dominance", T = "Twin environment",
  F = "Cultural transmission", E = "Unique environment"
)

# What lay_out_diagram() takes.
model_graph <- function(rows, traits) {
  paths <- rows[rows$op != "~~", ]
  name <- unique(c(paths$to[paths$op == "=~"], traits, rows$from, rows$to))
  list(
    variables = data.frame(
      name, is_observed = name %in% traits, component = unname(own_factors(rows, traits)[name])
    ),
    paths = paths, sources = rows[rows$op == "~~" & !is_covariance(rows), ],
    links = rows[is_covariance(rows), ]
  )
}

# One trait is shown in both twins, with what they share of each component.
twin_pair_graph <- function(rows, traits) {
  twins <- c("Twin 1", "Twin 2")
  both <- vctrs::vec_rep(rows, 2)
  both$from <- both$to <- rep(twins, each = nrow(rows))
  shared <- relation_weights[c("MZ", "DZ"), setdiff(rows$component, "E"), drop = FALSE]
  graph <- model_graph(both, twins)
  graph$links <- vctrs::data_frame(
    from = twins[1], to = twins[2], component = as.character(colnames(shared)), is_dashed = FALSE,
    text = as.character(ifelse(shared["DZ", ] == 1, "1", paste("MZ 1, DZ", shared["DZ", ])))
  )
  graph
}

diagram_caption <- function(rows, standardized, pair_trait) {
  names <- unique(c(rows$from, rows$to))
  grid <- wave_grid(names, rows[rows$op == "~", ])
  is_drawn <- !are_listed_links(rows[is_covariance(rows), ], names, grid)
  paste(c(
    if (standardized) "Standardised paths" else "Paths in the traits' units",
    if (is.null(pair_trait)) ", for one person." else paste0(" to ", pair_trait, "."),
    if (any(is_drawn)) " Two-headed arrows are correlations."
  ), collapse = "")
}

# Groups that share families or parameters have no Cholesky paths, which their users may expect.
correlated_factors_caption <- function(fit, rows) {
  is_expected <- structure_of(fit$model)$is_unrestricted && has_cholesky_paths(fit)
  if (is_expected && nlevels(fit$data$people$group) > 1 && any(is_covariance(rows))) {
    "These are correlated factors. For Cholesky paths, fit each group by itself."
  }
}

# The diagram is of one person, so no arrow can reach a spouse.
spouses_caption <- function(fit) {
  assortment <- fit$data$assortment
  if (anyNA(assortment)) {
    built <- rebuild_model(fit)
    shares <- estimate_quantities(built, share_quantities(built))
    estimate <- shares$estimate[shares$component == "rspouses"]
    paste0("Spouses correlate ", format_fixed(estimate, 2), ".")
  } else if (isTRUE(assortment != 0)) {
    paste0("The spouses' correlation is fixed at ", format_fixed(assortment, 2), ".")
  }
}

# No arrow joins two panels.
correlations_across_groups <- function(fit) {
  built <- rebuild_model(fit)
  shares <- estimate_quantities(built, share_quantities(built))
  across_groups_caption(shares[shares$component %in% correlation_names, ])
}

across_groups_caption <- function(across) {
  if (nrow(across) > 0) {
    values <- sprintf(
      "%s of %s (%s) is %s", across$component, effect_labels(across[names(across) != "group"]),
      across$group, format_fixed(across$estimate, 2)
    )
    strwrap(paste0("Between the groups, ", toString(values), "."), 90)
  }
}
