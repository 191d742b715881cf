# The response distributions, parameterised as in brms. Each is one row here and one class in
# the engine's file of densities.

# A parameter beside the mean. Its range, and its `start` given a trial's variance, are in the
# engine's units. Given the response's scale, `size` is that unit and `prior` the default. Without a
# formula or a prior it takes any `default` predictor, and the record takes that `choice`. One
# that `is_noise` varies by default with groups and moderators.
other_parameter <- function(prior, start, size = function(scale) 1, link = "log", lower = 0,
                            upper = function(scale) Inf, may_vary = TRUE,
                            may_be_held = may_vary, default = NULL,
                            choice = NULL, is_noise = FALSE) {
  mget(names(formals(other_parameter)))
}

spread_parameter <- function(share = 1, may_be_held = FALSE) {
  other_parameter(
    function(scale) list("student_t", 3, 0, 2.5 * scale$spread),
    function(trial, scale) sqrt(share * trial), function(scale) scale$unit,
    may_be_held = may_be_held, is_noise = TRUE
  )
}

shape_parameter <- function(size = function(scale) 1, start = function(trial, scale) 1 / trial) {
  prior <- function(scale) list("gamma", 0.01, 0.01 / size(scale))
  other_parameter(prior, start, size, is_noise = TRUE)
}

share_parameter <- function(start = 0.5, link = "logit", ...) {
  other_parameter(
    function(scale) list("flat"), function(trial, scale) start, link = link,
    upper = function(scale) 1, ...
  )
}

autocorrelation <- share_parameter(0, "identity", lower = -1, may_vary = FALSE)

#   scale           where the mean's predictor lives, which `effects_on` puts in words
#   parameters      the others, in the engine's order; `spread` names the one for trials' spread
#   additions       what the formula may have after the response, or as an ar() term
#   needs           per addition that it must have, how to write it
#   draw, typical   a trial and a typical one, from the predictor and a list `p` of the rest
#   typical_needs   the parameters that typical() reads
#   trial_variance  on that scale; NULL without a residual SD
#   scale_of        the response's `centre` and `spread` on that scale, which the priors follow, and
#                   the engine's units: a predictor is `offset` + `unit` times the engine's
#   read            the response as numbers, from the user's column and its name
#   to_engine       a response, or a bound on it, as the engine takes it
#   second          the second number that the engine takes for a trial
#   log_constant    what the engine leaves out of a trial's log density
#   linearise       the engine's trials as if they were normal: `y` and any known precision `weight`
#   for_one_value   what to do with one value per person
#   is              any of "binary" (one attempt a trial), "exact" (a value can be free of noise),
#                   "shifted", "signed" (a draw's sign is its decision) and "noise known"
hlm_family <- function(name, draw, scale = "identity", support = "real", density = name,
                       link = scale, effects_on = paste(scale, "scale"), parameters = list(),
                       spread = "sigma", additions = c("trunc", "cens"), needs = NULL,
                       typical = function(eta, p) inverse_links[[scale]](eta), typical_needs = NULL,
                       trial_variance = NULL, scale_of = function(v) continuous_scale(v$y, v),
                       read = function(y, name) y,
                       to_engine = function(y, scale) (y - scale$offset) / scale$unit,
                       second = function(v) numeric(),
                       log_constant = function(v, scale) -log(scale$unit),
                       linearise = function(y, response) list(y = y),
                       for_one_value = "use `(1 | fam)`, or for means `y | se(s)`", is = NULL) {
  c(mget(names(formals(hlm_family))), mean_needs_sigma = density == "normal" && scale == "log")
}

family_is <- function(name, kind) kind %in% hlm_families[[name]]$is

by_liability <- "use the liability model of `twin_sem()`"

links <- list(identity = identity, log = log, logit = stats::qlogis)
inverse_links <- list(identity = identity, log = exp, logit = stats::plogis)

normal_family <- function(name, ..., parameters = NULL, additions = NULL) {
  hlm_family(name, ...,
    density = "normal", link = "identity",
    parameters = c(list(sigma = spread_parameter()), parameters),
    additions = c("trunc", "cens", "ar", additions), trial_variance = function(p) p$sigma^2
  )
}

binomial_family <- function(name, ...) {
  hlm_family(name, ...,
    scale = "logit", support = "count", density = "binomial", second = function(v) v$trials,
    scale_of = function(v) unit_free_scale(stats::qlogis(sum(v$y) / sum(v$trials))),
    log_constant = function(v, scale) lchoose(v$trials, v$y), for_one_value = by_liability,
    linearise = function(y, response) {
      size <- response$values$trials
      rate <- stats::plogis(response$scale$centre)
      weight <- rate * (1 - rate)
      list(y = response$scale$centre + (y / size - rate) / weight, weight = weight * size)
    }
  )
}

count_family <- function(name, ..., excess = 0) {
  hlm_family(name, ...,
    scale = "log", support = "count", additions = NULL,
    scale_of = function(v) unit_free_scale(log(mean(v$y))),
    log_constant = function(v, scale) -lgamma(v$y + 1),
    linearise = function(y, response) {
      row <- response$predictors$mu$level[response$cell]
      rate <- (group_sums(y, row) + 1) / (tabulate(row) + 1 / mean(y))
      list(y = log(rate)[row], weight = 1 / (1 / mean(y) + excess))
    }
  )
}

positive_family <- function(name, ...) {
  hlm_family(name, ...,
    scale = "log", support = "positive", spread = "shape",
    for_one_value = "use lognormal with `(1 | fam)`",
    scale_of = function(v) continuous_scale(log(v$y), unit = 1),
    to_engine = function(y, scale) y / exp(scale$offset),
    linearise = function(y, response) list(y = log(y))
  )
}

hlm_families <- list(
  normal_family("gaussian", function(eta, p) stats::rnorm(length(eta), eta, p$sigma),
    additions = c("se", "count", "squares"), is = "exact"
  ),
  normal_family("lognormal", function(eta, p) stats::rlnorm(length(eta), eta, p$sigma),
    scale = "log", support = "positive", scale_of = function(v) continuous_scale(log(v$y)),
    to_engine = function(y, scale) (log(y) - scale$offset) / scale$unit,
    log_constant = function(v, scale) -log(scale$unit * v$y)
  ),
  normal_family("shifted_lognormal",
    function(eta, p) p$ndt + stats::rlnorm(length(eta), eta, p$sigma),
    scale = "log", support = "positive", typical = function(eta, p) p$ndt + exp(eta),
    typical_needs = "ndt", is = "shifted",
    parameters = list(
      ndt = share_parameter(size = function(scale) exp(scale$offset), may_vary = FALSE)
    ),
    scale_of = function(v) continuous_scale(log(v$y), unit = 1, offset = log(min(v$y))),
    to_engine = function(y, scale) expm1(log(y) - scale$offset),
    log_constant = function(v, scale) -scale$offset,
    linearise = function(y, response) list(y = log(y + 0.5))
  ),
  hlm_family("student", function(eta, p) eta + p$sigma * stats::rt(length(eta), p$nu),
    parameters = list(sigma = spread_parameter(), nu = other_parameter(
      function(scale) list("gamma", 2, 0.1), function(trial, scale) 10, lower = 2
    )),
    additions = c("trunc", "cens", "se"), trial_variance = function(p) p$sigma^2 * p$nu / (p$nu - 2)
  ),
  hlm_family("exgaussian",
    function(eta, p) {
      stats::rnorm(length(eta), eta, p$sigma) + p$beta * (stats::rexp(length(eta)) - 1)
    },
    parameters = list(sigma = spread_parameter(0.5), beta = spread_parameter(0.5, TRUE)),
    trial_variance = function(p) p$sigma^2 + p$beta^2
  ),
  binomial_family("bernoulli", function(eta, p) stats::rbinom(length(eta), 1, stats::plogis(eta)),
    additions = NULL, read = function(y, name) as_binary(y, name), is = "binary"
  ),
  binomial_family("binomial",
    function(eta, p) stats::rbinom(length(eta), p$trials, stats::plogis(eta)),
    additions = "trials", needs = c(trials = "y | trials(n)")
  ),
  count_family("poisson", function(eta, p) stats::rpois(length(eta), exp(eta)),
    is = "noise known"
  ),
  positive_family("Gamma",
    function(eta, p) stats::rgamma(length(eta), p$shape, p$shape * exp(-eta)),
    parameters = list(shape = shape_parameter()), log_constant = function(v, scale) -log(v$y)
  ),
  positive_family("inverse.gaussian", function(eta, p) draw_inverse_gaussian(exp(eta), p$shape),
    parameters = list(shape = shape_parameter(function(scale) exp(scale$offset))),
    log_constant = function(v, scale) scale$offset / 2 - 1.5 * log(v$y)
  ),
  count_family("negbinomial", function(eta, p) stats::rnbinom(length(eta), p$shape, mu = exp(eta)),
    parameters = list(shape = shape_parameter(start = function(trial, scale) 3)), excess = 1 / 3,
    for_one_value = "use poisson, whose people's effects add the rest"
  ),
  hlm_family("cumulative", function(eta, p) draw_category(eta, p),
    scale = "logit", support = "ordered", additions = "thres",
    typical = function(eta, p) mean_category(eta, p), typical_needs = "disc",
    read = function(y, name) as_category_codes(y, name), for_one_value = by_liability,
    # It is 1 on average, which sets the scale of the rest.
    parameters = list(disc = other_parameter(NULL, NULL)),
    scale_of = function(v) unit_free_scale(0), second = function(v) v$highest,
    linearise = function(y, response) linearise_categories(response)
  ),
  # The engine's unit of time is the median response.
  hlm_family("wiener", function(eta, p) draw_wiener(eta, p),
    support = "positive", additions = "dec", typical = function(eta, p) mean_wiener_time(eta, p),
    typical_needs = c("bs", "ndt", "bias"), needs = c(dec = "rt | dec(correct)"),
    effects_on = "drift rate", is = "signed",
    parameters = list(
      bs = other_parameter(
        function(scale) list("gamma", 1, scale$unit), function(trial, scale) 2,
        function(scale) 1 / scale$unit, is_noise = TRUE
      ),
      ndt = other_parameter(
        function(scale) list("flat"), function(trial, scale) 0.8 * scale$fastest,
        function(scale) scale$unit^-2, upper = function(scale) scale$fastest
      ),
      bias = share_parameter(default = list(fixed = ~0), choice = list(
        seen = "Nobody can start nearer to the correct answer than to the wrong one.",
        done = "The starting point was held midway between the boundaries.",
        undo = "list(formula, bias ~ 1), if the decisions are keys and not accuracy"
      ))
    ),
    scale_of = function(v) {
      typical <- stats::median(v$y)
      c(unit_free_scale(0, typical^-0.5), fastest = min(v$y) / typical)
    },
    to_engine = function(y, scale) y * scale$unit^2, second = function(v) v$dec,
    log_constant = function(v, scale) 2 * log(scale$unit),
    linearise = function(y, response) {
      time <- mean(y) - 0.8 * min(y)
      list(y = (2 * response$values$dec - 1) / time, weight = time)
    }
  )
)
names(hlm_families) <- vapply(hlm_families, `[[`, "", "name")

unit_free_scale <- function(centre, unit = 1) {
  list(centre = centre, spread = unit, offset = 0, unit = unit)
}

# A row may summarise `count` trials, whose squared deviations sum to `squares`.
continuous_scale <- function(linked, values = NULL, unit = NULL, offset = NULL) {
  squares <- sum((values$count %||% 1) * (linked - mean(linked))^2, values$squares)
  centre <- stats::median(linked)
  spread <- sqrt(squares / (sum(values$count %||% length(linked)) - 1))
  if (!is.finite(spread) || spread == 0) {
    abort_heritwin("The response is too large or too small to compute with. Change its units.")
  }
  if (any(values$se > 1e12 * spread)) {
    abort_heritwin("Standard errors are over 1e12 times the response's SD. Check their units.")
  }
  list(centre = centre, spread = spread, offset = offset %||% centre, unit = unit %||% spread)
}

family_of <- function(response) hlm_families[[response$family]]

# The family's parameters beside the mean, and any autocorrelation.
other_parameters <- function(response) {
  c(family_of(response)$parameters, if (estimates_lag(response)) list(ar = autocorrelation))
}

estimates_lag <- function(response) !is.null(response$previous) && is.null(response$carried)
