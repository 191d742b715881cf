# Default priors, the user's changes to them, and the table that the engine takes.

# In the order of the engine's Prior::Kind, with which of Stan's arguments must be positive.
prior_distributions <- list(
  flat = logical(), normal = c(FALSE, TRUE), student_t = c(TRUE, FALSE, TRUE),
  cauchy = c(FALSE, TRUE), logistic = c(FALSE, TRUE), exponential = TRUE, gamma = c(TRUE, TRUE),
  inv_gamma = c(TRUE, TRUE), lognormal = c(FALSE, TRUE), beta = c(TRUE, TRUE), lkj = TRUE
)
positive_distributions <- c("exponential", "gamma", "inv_gamma", "lognormal")

# A row per prior: each mean level first, then each parameter but the intercepts and the penalised
# coefficients. Its `distribution` has arguments `a`, `b` and `c`, and is that of the parameter on
# its link scale if `logged`. An intercept that is not `centred` is a coefficient like the others.
default_priors <- function(model, centred) {
  table <- model$parameters
  levels <- which(centred & vapply(model$responses, function(x) is.null(x$categories), TRUE))
  is_intercept <- table$class == "b" & table$coef == "Intercept" & table$response %in% levels
  table$position <- seq_len(nrow(table))
  names <- if (length(centred) > 1) paste0("Intercept_", model$trait) else "Intercept"
  priors <- vctrs::vec_rbind(
    parameter_rows(names[levels], "Intercept", role = "level", response = levels),
    vctrs::vec_slice(table, table$role != "s" & !is_intercept)
  )
  defaults <- .mapply(default_prior, priors, list(model = model))
  vctrs::vec_cbind(priors, distribution_rows(defaults), logged = FALSE, source = "default")
}

default_prior <- function(class, role, response, dpar, multiplier, upper, freedom, width, model,
                          ...) {
  if (role == "cor") {
    return(list("lkj", freedom))
  }
  if (class == "scale") {
    return(list("lognormal", 0, 1))
  }
  if (!is.na(width)) {
    return(list("student_t", freedom, 0, width * multiplier))
  }
  response <- model$responses[[response]]
  scale <- response$scale
  if (role == "base") {
    prior <- other_parameters(response)[[dpar]]$prior(scale)
    is_proper <- prior[[1]] != "flat" || is.finite(upper)
    return(if (is_proper) prior else list("student_t", 3, 0, multiplier))
  }
  # A slope's SD is in other units than the response, and its multiplier knows which.
  width <- 2.5 * multiplier * if (dpar == "mu") scale$spread / scale$unit else 1
  switch(class,
    Intercept = list("student_t", 3, scale$centre, 2.5 * scale$spread),
    b = list("flat"),
    list("student_t", 3, 0, width)
  )
}

distribution_rows <- function(distributions) {
  argument <- function(i) vapply(distributions, function(x) c(x, 0, 0, 0)[[i + 1]], 0)
  vctrs::data_frame(
    distribution = vapply(distributions, `[[`, "", 1), a = argument(1), b = argument(2),
    c = argument(3)
  )
}

classes_of_sources <- "^(sd|cor|sigma|ratio|link|loading|path|moderation|scale)(_|$)"

# The more specific of two priors for a parameter wins, as in brms.
resolve_priors <- function(prior, model, is_variant = FALSE) {
  given <- user_priors(prior)
  centred <- vapply(seq_along(model$responses), FUN.VALUE = TRUE, function(r) {
    intercept <- model$parameters[parameter_positions(model, "b", r)[1], ]
    by_coef <- given$class == "b" & given$coef == "Intercept" & is_of_response(given$resp, r, model)
    model$responses[[r]]$predictors$mu$centred &&
      !any(by_coef, given$class == intercept$name & intercept$coef == "Intercept")
  })
  priors <- default_priors(model, centred)
  targets <- lapply(seq_len(NROW(given)), function(i) {
    may_lack <- is_variant && grepl(classes_of_sources, given$class[i])
    (if (may_lack) unless_refused else identity)(prior_targets(given[i, ], priors, model))
  })
  specificity <- 2 * (nzchar(given$coef) | !given$class %in% priors$class) + nzchar(given$group)
  for (i in intersect(order(specificity), which(lengths(targets) > 0))) {
    distribution <- parse_prior(given$prior[i], priors[targets[[i]][1], ], given$logged[i])
    priors$logged[targets[[i]]] <- given$logged[i]
    priors[targets[[i]], c("distribution", "a", "b", "c")] <- distribution_rows(list(distribution))
    priors$source[targets[[i]]] <- "user"
  }
  # Under `0 + cond`, proper priors on all the coefficients already imply one on their mean.
  proper <- tabulate(
    priors$response[priors$class == "b" & priors$distribution != "flat"], length(centred)
  )
  implied <- which(proper == tabulate(model$parameters$response[model$parameters$role == "b"]))
  vctrs::vec_slice(
    priors, !(priors$role == "level" & priors$response %in% implied & priors$source == "default")
  )
}

# brms names a response without its dots and underscores.
is_of_response <- function(resp, response, model) {
  bare <- function(x) gsub("[^[:alnum:]]", "", x)
  !nzchar(resp) | bare(resp) == c("", bare(model$trait))[response + 1]
}

# Named strings and brms's prior tables, in one form.
user_priors <- function(prior) {
  if (length(prior) == 0) {
    return(NULL)
  }
  if (inherits(prior, "brmsprior")) {
    return(from_brms_priors(as.data.frame(unclass(prior))))
  }
  if (is.environment(prior) || !rlang::is_named(prior) || !all(vapply(prior, is_string, TRUE))) {
    abort_heritwin(c(
      "{.arg prior} must come from {.fn brms::prior}, or be strings named by class or parameter.",
      i = "For instance, {.code c(b = \"normal(0, 1)\", sd = \"exponential(2)\")}."
    ))
  }
  data.frame(
    prior = unlist(prior), class = names(prior), coef = "", group = "", resp = "", dpar = NA,
    logged = FALSE
  )
}

from_brms_priors <- function(prior) {
  prior <- prior[nzchar(prior$prior), ]
  is_slope <- nzchar(prior$dpar) & prior$class == "b"
  class <- ifelse(is_slope, paste0("b_", prior$dpar), sub("^L$", "cor", prior$class))
  # brms lists nu as above 1. Here it stays above 2, so that trials have a variance.
  lowest <- paste(class, prior$lb) %in% c("nu 1", "nu 2", "ar -1") |
    prior$lb == "0" & !prior$class %in% c("b", "Intercept", "ar", "nu")
  highest <- paste(class, prior$ub) %in% c("ar 1", "bias 1")
  bounded <- !(prior$lb %in% c(NA, "") | lowest) | !(prior$ub %in% c(NA, "", "min_Y") | highest)
  if (any(bounded)) {
    abort_heritwin(
      "{.arg prior} sets bounds on class {.val {class[bounded]}}, which is not supported."
    )
  }
  logged <- prior$class == "Intercept" & nzchar(prior$dpar)
  data.frame(
    prior = prior$prior, class = ifelse(logged, prior$dpar, class), coef = prior$coef,
    group = prior$group, resp = prior$resp,
    dpar = ifelse(class == "sd", sub("^$", "mu", prior$dpar), NA), logged = logged
  )
}

abort_slope_prior <- function(dpar) {
  abort_heritwin(c(
    "Here each group has its own {dpar}, so log {dpar} has no slopes to take a prior.",
    i = "Set the prior on class {.val {dpar}} instead. There, {.code lognormal(m, s)} means the same
         as {.code normal(m, s)} on the logarithm."
  ))
}

prior_targets <- function(given, priors, model) {
  # brms's Intercept of a group term is the person's level.
  coefs <- c(given$coef, if (given$class == "sd" && given$coef == "Intercept") "level")
  found <- (priors$class == given$class | priors$name == given$class) &
    (!nzchar(given$coef) | priors$coef %in% coefs) &
    (!nzchar(given$group) | priors$group == given$group) &
    (is.na(given$dpar) | priors$dpar == given$dpar) &
    is_of_response(given$resp, priors$response, model)
  dpar <- sub("^b_", "", given$class)
  if (all(!found, dpar != given$class, dpar %in% priors$dpar)) abort_slope_prior(dpar)
  # disc has no intercept to take the prior that brms lists for it.
  if (all(!found, given$logged, given$class == "disc")) {
    abort_heritwin("disc is 1 on average, so it takes no prior of class {.val Intercept}.")
  }
  if (!any(found)) {
    wanted <- Filter(nzchar, unlist(given[2:5])) # nolint: object_usage_linter.
    abort_heritwin(c(
      "{.arg prior} is set for {.val {wanted}}, which matches no parameter of this model.",
      i = "Its classes are {.val {unique(priors$class)}}. {.fn prior_summary} lists the rest."
    ))
  }
  # LKJ is a prior on a whole matrix.
  is_cor <- priors$class == "cor"
  which(found | is_cor & priors$owner %in% priors$owner[found & is_cor])
}

# The distributions that suit a row of the priors.
allowed_priors <- function(target, logged) {
  is_linear <- target$class %in% c("b", "Intercept")
  is_positive <- !is_linear && !logged && target$lower >= 0
  if (target$class == "cor") {
    return("lkj")
  }
  c(
    if (is_linear || !logged && is.finite(target$upper)) "flat", "normal", "student_t", "cauchy",
    "logistic", if (is_positive) positive_distributions,
    if (is_positive && target$class == "bias") "beta"
  )
}

# A prior's text is parsed, and only its arithmetic is evaluated.
parse_prior <- function(text, target, logged) {
  bare <- gsub(" ", "", text)
  allowed <- allowed_priors(target, logged)
  if (bare %in% c("", "flat", "(flat)", "uniform(0,min_Y)") && "flat" %in% allowed) {
    return(list("flat"))
  }
  allowed <- setdiff(allowed, "flat")
  message <- c(
    "Cannot use {.val {text}} as the {.arg prior} of class {.val {target$class}}.",
    i = "The choices are {.fn {allowed}}, with Stan's arguments as unnamed numbers."
  )
  text_read <- sub("^std_normal\\(\\)$", "normal(0,1)", sub("^lkj_corr(_cholesky)?", "lkj", bare))
  call <- rethrow_as_heritwin(str2lang(text_read), message)
  if (!rlang::is_call(call, allowed) || !is.null(names(call))) abort_heritwin(message)
  arithmetic <- list2env(
    mget(c("+", "-", "*", "/", "^", "(", "log", "exp", "sqrt"), baseenv()), parent = emptyenv()
  )
  arguments <- rethrow_as_heritwin(vapply(as.list(call)[-1], eval, 0, arithmetic), message)
  positive <- prior_distributions[[rlang::call_name(call)]]
  if (!all(length(arguments) == length(positive), is.finite(arguments), arguments[positive] > 0)) {
    abort_heritwin(message)
  }
  c(list(rlang::call_name(call)), unname(arguments))
}

# A response's priors on its mean level, thresholds and coefficients. Those `rows` of the priors are
# on `map` times the engine's values at `positions`, plus `offset`. As in brms, a threshold has its
# prior at the covariates' means.
linear_priors <- function(model, r) {
  response <- model$responses[[r]]
  mean <- response$predictors$mu
  linear <- linear_map(model, r)
  trials <- group_sums(cell_counts(response), mean$level)
  average <- crossprod(trials, mean$x)[seq_along(mean$constant)] / max(sum(trials), 1)
  level <- c(numeric(ncol(linear$map) - length(average)), average * response$scale$unit)
  if (!is.null(response$categories)) {
    table <- threshold_table(response)
    sizes <- proportions(tabulate(response$values$item, max(table$set)))
    slopes <- level + crossprod(sizes, linear$map[which(table$position == 1), , drop = FALSE])
    thresholds <- seq_len(nrow(table))
    linear$map[thresholds, ] <- sweep(linear$map[thresholds, , drop = FALSE], 2, c(slopes))
  }
  rows <- which(model$priors$response == r & model$priors$role %in% c("level", "gap", "b"))
  row <- match(model$priors$position[rows], c(NA, linear$positions))
  list(
    rows = rows, positions = linear$positions, map = rbind(level, linear$map)[row, , drop = FALSE],
    offset = c(response$scale$offset, linear$offset)[row]
  )
}

# Flat priors would only cost time, and the engine's blocks hold those of correlations.
engine_priors <- function(model, width) {
  priors <- model$priors
  map <- matrix(0, nrow(priors), nrow(model$parameters))
  placed <- which(!is.na(priors$position))
  map[cbind(placed, priors$position[placed])] <- 1
  offset <- numeric(nrow(priors))
  for (r in seq_along(model$responses)) {
    linear <- linear_priors(model, r)
    map[linear$rows, linear$positions] <- linear$map
    offset[linear$rows] <- linear$offset
  }
  kept <- which(!priors$distribution %in% c("flat", "lkj"))
  kind <- match(priors$distribution, names(prior_distributions))
  link <- ifelse(priors$logged, match(priors$link, engine_links) - 1, 0)
  offset <- offset - ifelse(priors$logged, priors$lower, 0)
  table <- cbind(kind, priors$a, priors$b, priors$c, offset, priors$multiplier, link)
  list(
    prior_map = c(
      sparse_entries(map, seq_len(ncol(map)), kept), rows = length(kept), columns = width
    ),
    priors = table[kept, , drop = FALSE]
  )
}

#' @rdname twin_hlm_priors
#' @param object A fit from [twin_hlm()].
#' @param ... Must be empty.
#' @export
prior_summary.twin_hlm <- function(object, ...) {
  object <- check_method(object, ...)
  priors <- object$model$priors
  text <- vapply(seq_len(nrow(priors)), function(i) {
    count <- length(prior_distributions[[priors$distribution[i]]])
    arguments <- signif(c(priors$a[i], priors$b[i], priors$c[i]), 4)[seq_len(count)]
    if (count == 0) "flat" else sprintf("%s(%s)", priors$distribution[i], toString(arguments))
  }, "")
  text[priors$logged] <- paste(priors$link, "~", text)[priors$logged]
  data.frame(
    parameter = priors$name, prior = text, priors[c("class", "coef", "group", "source")],
    row.names = NULL
  )
}
