# The twin model written for brms, with heritwin's default priors. The
# benchmarks time it and the test fixtures hold its posteriors. Nothing here
# calls heritwin, so that it stays an independent check.

# Debian's BH package ships without headers and relies on the system's Boost.
if (!nzchar(system.file("include", package = "BH"))) {
  rstan::rstan_options(boost_lib = "/usr/include")
}

brms_family <- function(name) {
  link <- switch(name,
    Gamma = ,
    inverse.gaussian = ,
    poisson = "log",
    bernoulli = ,
    binomial = "logit",
    "identity"
  )
  brms::brmsfamily(name, link = link)
}

# The centre and SD of the response on the link scale.
link_moments <- function(data, family) {
  y <- data$y
  switch(family,
    bernoulli = c(stats::qlogis(mean(y)), 1),
    binomial = c(stats::qlogis(sum(y) / sum(data$n)), 1),
    poisson = c(log(mean(y)), 1),
    wiener = c(0, 1),
    gaussian = ,
    student = ,
    exgaussian = c(stats::median(y), stats::sd(y)),
    c(stats::median(log(y)), stats::sd(log(y)))
  )
}

# Priors refer to `centre` and `width` as data, so that one compiled program
# serves every data set.
brms_priors <- function(formula, data, family) {
  classes <- brms::get_prior(formula, data, brms_family(family))$class
  half_t <- intersect(c("sd", "sds", "sigma", "beta"), classes)
  priors <- brms::set_prior("student_t(3, centre, width)", class = "Intercept") +
    brms::set_prior("student_t(3, 0, width)", class = half_t)
  switch(family,
    student = priors + brms::set_prior("gamma(2, 0.1)", class = "nu", lb = 2),
    inverse.gaussian = priors +
      brms::set_prior("gamma(0.01, 0.01 / exp(centre))", class = "shape"),
    priors
  )
}

# Returns a function that samples the compiled model on a data set.
brms_sampler <- function(formula, data, family) {
  build <- function(make, data) {
    moments <- link_moments(data, family)
    make(formula, data, brms_family(family),
      prior = brms_priors(formula, data, family),
      stanvars = brms::stanvar(moments[1], "centre") +
        brms::stanvar(2.5 * moments[2], "width")
    )
  }
  program <- rstan::stan_model(model_code = build(brms::make_stancode, data))
  function(data, ...) {
    fit <- build(function(...) brms::brm(..., empty = TRUE), data)
    fit$fit <- rstan::sampling(program, brms::standata(fit),
      pars = fit$exclude, include = FALSE, refresh = 0, init_r = 0.3, ...
    )
    brms::rename_pars(fit)
  }
}

# `x` is the contrast code (-1/2, 1/2) or a standardised slope variable.
two_effect_terms <- paste(
  "(0 + MZ + MZ:x | fam) + (0 + DZ + DZ:x | fam) +",
  "(0 + MZ + MZ:x | fam:subj) + (0 + DZ + DZ:x | fam:subj)"
)
one_effect_terms <-
  "(0 + MZ | fam) + (0 + DZ | fam) + (0 + MZ | fam:subj) + (0 + DZ | fam:subj)"

condition_weights <- list(con = c(1, -0.5), inc = c(1, 0.5), "inc - con" = c(0, 1))

with_brms_columns <- function(data) {
  data$MZ <- as.numeric(data$zyg == "MZ")
  data$DZ <- 1 - data$MZ
  if (!is.null(data$cond)) data$x <- (data$cond == "inc") - 0.5
  data
}

# Draws of rMZ, rDZ and h2, as iterations x chains matrices, for the effect
# whose weights on the level and on `x` are `w`.
brms_shares <- function(fit, w) {
  draws <- posterior::as_draws_array(fit, variable = "^(sd|cor)_", regex = TRUE)
  pull <- function(...) posterior::extract_variable_matrix(draws, paste0(...))
  variance <- function(group, zyg) {
    level <- w[1] * pull("sd_", group, "__", zyg)
    if (length(w) == 1) {
      return(level^2)
    }
    slope <- w[2] * pull("sd_", group, "__", zyg, ":x")
    level^2 + slope^2 + 2 * level * slope * pull("cor_", group, "__", zyg, "__", zyg, ":x")
  }
  r <- lapply(c(rMZ = "MZ", rDZ = "DZ"), function(zyg) {
    variance("fam", zyg) / (variance("fam", zyg) + variance("fam:subj", zyg))
  })
  c(r, list(h2 = 2 * (r$rMZ - r$rDZ)))
}

# Quantiles and their Monte Carlo errors, for a list of iterations x chains matrices.
summarise_peer <- function(draws) {
  probs <- c(0.1, 0.5, 0.9)
  rows <- lapply(names(draws), function(name) {
    data.frame(
      variable = name, prob = probs,
      quantile = unname(quantile(draws[[name]], probs)),
      mcse = unname(posterior::mcse_quantile(draws[[name]], probs)),
      rhat = posterior::rhat(draws[[name]])
    )
  })
  do.call(rbind, rows)
}
