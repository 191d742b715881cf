# The groups, and the values of the moderators, for which a fit's results are given.

# A view has its `group`, the `other` group of a covariance, the `point` that weighs each term, and
# a data frame of its `labels`. A fit with neither groups nor moderators has this one.
only_view <- list(group = 1L, other = 1L, point = 1, labels = vctrs::new_data_frame(n = 1L))

fit_views <- function(fit, at = NULL) {
  model <- fit$model
  built <- list(structure = list(personal = model$sources$personal))
  points <- at_moderators(built, as_moderated_fit(fit), at)$points
  groups <- levels(groups_of(model))
  count <- max(NROW(points$values), 1)
  Map(rep(seq_along(groups), each = count), seq_len(count), f = function(group, k) {
    labels <- lapply(points$values, vctrs::vec_slice, k)
    if (length(groups) > 1) labels <- c(list(group = groups[group]), labels)
    list(
      group = group, other = group, point = c(1, points$columns[k, ]),
      labels = vctrs::new_data_frame(labels, n = 1L)
    )
  })
}

# Those between each two groups that relatives span, with their `link`.
linking_views <- function(model, views) {
  groups <- levels(groups_of(model))
  unlist(recursive = FALSE, lapply(model$sources$links, function(link) {
    lapply(Filter(function(view) groups[view$group] == link$group, views), function(view) {
      view$other <- match(link$other, groups)
      view$labels$group <- paste0(link$group, "-", link$other)
      c(view, list(link = link))
    })
  }))
}

# From `weights` on the latent vector, and then on any factors, to weights on the sources.
view_weights <- function(weights, group, point, model) {
  size <- length(model$latent$names)
  is_member <- seq_len(max(nlevels(model$variation$group), 1)) == group
  factors <- model$sources$factors
  on_factors <- c(weights, 0 * factors)[size + seq_along(factors)]
  c(point %o% weights[seq_len(size)] %o% is_member, point %o% on_factors %o% is_member)
}

# The effects of latent_vector(), and then the factors.
reported_effects <- function(model) {
  latent <- model$latent
  factors <- model$sources$factors
  if (length(factors) > 0) {
    latent$weights <- stack_diagonally(list(
      latent$weights, `rownames<-`(diag(factors, length(factors)), names(factors))
    ))
    latent$effects <- vctrs::vec_rbind(latent$effects, vctrs::data_frame(
      response = 1L, dpar = "factor", is_contrast = logical(length(factors))
    ))
  }
  latent
}

# Which of a response's cells show the noise of a view. Where that depends on the moderators in a
# way that only the data know, they are those of the tenth of people nearest to its point.
view_cells <- function(model, response, view) {
  person <- model$units$person[response$unit]
  is_member <- as.integer(groups_of(model))[person] == view$group
  if (!any(is_member)) is_member[] <- TRUE
  columns <- unlist(lapply(response$predictors[-1], `[[`, "columns"))
  is_local <- any(all.vars(model$variation$moderators$formula) %in% columns, response$values$se > 0)
  if (!is_local || length(view$point) == 1) {
    return(is_member)
  }
  distance <- colSums((t(model$sources$personal) - view$point[-1])^2)[person]
  is_member & distance <= stats::quantile(distance[is_member], 0.1, type = 1)
}

# The predictor of a parameter beside the mean, as if everyone had the view's moderators.
noise_in_view <- function(predictor, view) {
  if (!is_moderated_noise(predictor)) {
    return(predictor)
  }
  count <- length(predictor$labels)
  slopes <- matrix(view$point[1 + seq_along(predictor$names)], count, length(predictor$names), TRUE)
  replace(
    predictor, c("level", "base", "slopes"),
    list(predictor$base[predictor$level], seq_len(count), slopes)
  )
}

# Calls make(view) for each, which gives a named list of draws. Returns those `draws`, and a `table`
# of the columns `first`, the views' labels, and the names as its `component`.
gather_views <- function(views, first, make) {
  draws <- lapply(views, make)
  labels <- vctrs::vec_rbind(!!!lapply(views, `[[`, "labels"))
  draws_of_all <- unlist(draws, recursive = FALSE)
  list(draws = draws_of_all, table = vctrs::data_frame(
    !!!first, vctrs::vec_slice(labels, rep(seq_along(views), lengths(draws))),
    component = as.character(names(draws_of_all))
  ))
}

bind_gathered <- function(parts) {
  list(
    table = vctrs::vec_rbind(!!!lapply(parts, `[[`, "table")),
    draws = unlist(lapply(parts, `[[`, "draws"), recursive = FALSE)
  )
}
