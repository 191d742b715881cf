# The path diagram of a maximum-likelihood fit: which variables and arrows each panel has.

# With more than these, the components share a panel no longer.
crowded <- c(paths = 18, factors = 6, covariances = 9)

plot_sem_paths <- function(fit, standardized) {
  if (is.null(fit$model$components)) {
    abort_heritwin("A path diagram needs a model with components, such as ACE.")
  }
  diagram <- structure_of(fit$model)$diagram(fit)
  rows <- diagram_rows(diagram$fit, standardized)
  draw_paths(rows, colnames(fit$data$y), fit$model$components, diagram$graph, c(
    diagram_caption(rows, standardized, diagram$pair_trait), spouses_caption(fit),
    correlations_across_groups(fit), cholesky_note(fit, diagram$fit)
  ))
}

# `rows` come from arrow_rows(), and `graph` makes a panel of them.
draw_paths <- function(rows, traits, components, graph, captions) {
  panels <- diagram_panels(rows, traits, components)
  check_size(max(vapply(panels, nrow, 0L)), max_diagram_paths, "paths in one panel of a diagram")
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

diagram_rows <- function(fit, standardized) {
  built <- rebuild_model(fit)
  rows <- estimate_quantities(built, path_quantities(built, standardized))
  if (!is.null(fit$data$moderators)) rows$moderator <- masked(fit, names = rows$moderator)$names
  arrow_rows(rows, built, standardized)
}

# The `rows` of twin_paths() within groups, each running `from` one variable `to` another.
arrow_rows <- function(rows, built, standardized) {
  rows$group <- rows[["group"]] %||% ""
  rows <- rows[
    rows$op != ":=" & !is_mean_row(rows, built$data) & rows$group %in% built$data$people$group &
      rows$component %in% c("all", built$model$components),
  ]
  rows <- rows[order(match(rows$component, built$model$components, 0)), ]
  rows[c("from", "to")] <- path_ends(rows)
  is_spread <- rows$op == "~~" & rows$from == rows$to
  # A variance is drawn as a source of variance 1, whose path is its root. A negative one has none.
  has_root <- is_spread & !(rows$estimate < 0) %in% TRUE
  rows$text <- path_text(ifelse(has_root, sqrt(abs(rows$estimate)), rows$estimate), standardized)
  rows$text[is_spread & !has_root] <- paste("var", rows$text[is_spread & !has_root])
  if (is.null(built$data$moderators)) {
    return(with_personal_times(rows, built$structure$table))
  }
  with_slopes(rows)
}

# A loading that is each person's own time has that column's name.
with_personal_times <- function(rows, parameters) {
  personal <- parameters[nzchar(parameters$by), ]
  own <- vctrs::vec_match(rows[c("lhs", "op", "rhs")], personal[c("lhs", "op", "rhs")])
  rows$text[!is.na(own)] <- personal$by[own[!is.na(own)]]
  rows
}

# A moderated path is one arrow, with a line of its label for each moderator.
with_slopes <- function(rows) {
  rows <- rows[order(nzchar(rows$moderator)), ]
  sign <- ifelse(nzchar(rows$moderator) & !startsWith(rows$text, "-"), "+", "")
  path <- group_index(rows[c("group", "component", "lhs", "op", "rhs")])
  lines <- split(trimws(paste0(sign, rows$text, " ", rows$moderator)), path)
  rows$text <- unname(vapply(lines, paste, "", collapse = "\n"))[path]
  rows[!duplicated(path), ]
}

# Paths in the traits' units can have any size, and keep two digits or more.
path_text <- function(x, standardized = TRUE) {
  if (standardized) {
    return(format_fixed(x, 2))
  }
  size <- floor(log10(abs(x)))
  digits <- pmin(pmax(1 - size + (size >= 0), 0), 8)
  format_fixed(x, ifelse((abs(x - round(x)) > 1e-9) %in% TRUE, digits, 0))
}

# The factors that exist in one component only, as that component named by them.
own_factors <- function(rows, traits) {
  homes <- unique(data.frame(name = c(rows$from, rows$to), component = rows$component))
  shared <- c(traits, homes$name[duplicated(homes$name) | homes$component == "all"])
  homes <- homes[!homes$name %in% shared, ]
  stats::setNames(homes$component, homes$name)
}

# The rows of each panel, named by its title.
diagram_panels <- function(rows, traits, components) {
  groups <- split(rows, in_given_order(rows$group))
  first <- groups[[1]]
  factors <- names(own_factors(first, traits))
  own_paths <- first$from[first$op != "~~" & first$component != "all"]
  counts <- c(length(own_paths), length(factors), sum(first$op == "~~" & first$from != first$to))
  if (all(counts <= crowded) && all(own_paths %in% factors)) {
    return(groups)
  }
  unlist(recursive = FALSE, unname(Map(groups, names(groups), f = function(own, group) {
    panels <- lapply(components, function(name) own[own$component %in% c("all", name), ])
    stats::setNames(panels, paste0(group, if (nzchar(group)) ": ", component_titles[components]))
  })))
}

component_titles <- c(
  A = "Additive genetic", C = "Shared environment", D = "Dominance", T = "Twin environment",
  F = "Cultural transmission", E = "Unique environment"
)

# What lay_out_diagram() takes. Covariances become the correlations of the sources.
model_graph <- function(rows, traits) {
  is_variance <- rows$op == "~~" & rows$from == rows$to
  sources <- rows[is_variance, ]
  links <- rows[rows$op == "~~" & !is_variance, ]
  variance_of <- function(name) {
    keys <- data.frame(to = name, component = links$component)
    found <- vctrs::vec_match(keys, sources[names(keys)])
    ifelse(is.na(found), 1, sources$estimate[found])
  }
  product <- pmax(variance_of(links$from), 0) * pmax(variance_of(links$to), 0)
  links$text <- path_text(pmin(pmax(links$estimate / sqrt(product), -1), 1))
  paths <- rows[rows$op != "~~", ]
  name <- unique(c(paths$to[paths$op == "=~"], traits, rows$from, rows$to))
  list(
    variables = data.frame(
      name, is_observed = name %in% traits, component = unname(own_factors(rows, traits)[name])
    ),
    paths = paths, sources = sources, links = links[which(product > 0), ]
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
    from = twins[1], to = twins[2], component = as.character(colnames(shared)),
    text = as.character(ifelse(shared["DZ", ] == 1, "1", paste("MZ 1, DZ", shared["DZ", ])))
  )
  graph
}

diagram_caption <- function(rows, standardized, pair_trait) {
  paste(c(
    if (standardized) "Standardised paths" else "Paths in the traits' units",
    if (is.null(pair_trait)) ", for one person." else paste0(" to ", pair_trait, "."),
    if (any(rows$op == "~~" & rows$from != rows$to)) " Two-headed arrows are correlations."
  ), collapse = "")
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
    values <- paste(across$component, effect_labels(across), format_fixed(across$estimate, 2))
    strwrap(paste0("Across groups: ", toString(values), "."), 90)
  }
}
