# Writes tests/testthat/fixtures/brms-design-*.rds: small synthetic experiments, each with the
# quantiles of brms's posterior and their Monte Carlo errors.
#
#   Rscript tools/fixtures-hlm-designs.R [case ...]
#
# Compiling a case takes a minute or two, so each combines several features. Nothing here calls
# heritwin. test-hlm-brms.R has the same models and priors in our spelling.

suppressMessages(library(brms))
source("inst/bench/peer-brms.R")

twin_rows <- function(families, ...) {
  data <- expand.grid(..., subj = 1:2, fam = seq_len(families), stringsAsFactors = FALSE)
  cbind(data, zyg = ifelse(data$fam %% 2 == 0, "MZ", "DZ"), age = round(sin(data$fam), 2))
}

per <- function(...) {
  key <- interaction(..., drop = TRUE)
  rnorm(nlevels(key))[key]
}

# A value per person and level of `by`, with rMZ 0.7 and rDZ 0.4.
heritable <- function(data, by = 1) {
  r <- ifelse(data$zyg == "MZ", 0.7, 0.4)
  sqrt(r) * per(data$fam, by) + sqrt(1 - r) * per(data$fam, data$subj, by)
}

# brms correlates the terms of different formulas that have the same label between the bars.
twin_terms <- "(0 + MZ | a | fam) + (0 + DZ | b | fam) + (0 + MZ | c | fam:subj) +
  (0 + DZ | d | fam:subj)"
with_twins <- function(text) as.formula(paste(text, "+", twin_terms))

twin_shares <- function(pull, effect, prefix = "") {
  r <- lapply(c(rMZ = "MZ", rDZ = "DZ"), function(zyg) {
    family <- pull("sd_fam__", prefix, zyg)^2
    family / (family + pull("sd_fam:subj__", prefix, zyg)^2)
  })
  setNames(c(r, list(2 * (r$rMZ - r$rDZ))), sprintf("%s[%s]", c(names(r), "h2"), effect))
}

same_names <- function(pull, ...) sapply(c(...), pull, simplify = FALSE)

sd_prior <- function(...) set_prior("gamma(2, 4)", class = "sd", ...)
mean_prior <- function(...) set_prior("normal(0, 3)", class = "Intercept", ...)
log_prior <- function(dpar) set_prior("normal(0, 1)", class = "Intercept", dpar = dpar)

sessions <- function() {
  data <- twin_rows(50, item = 1:6, session = 1:2)
  data$cond <- ifelse((data$item + data$session + data$fam) %% 2 == 0, "con", "inc")
  x <- (data$cond == "inc") - 0.5
  data$y <- heritable(data) + 0.6 * heritable(data, data$session) + 0.5 * per(data$item) +
    (0.5 + 0.4 * per(data$item)) * x + rnorm(nrow(data))
  list(
    data = data[runif(nrow(data)) > 0.1, ],
    formula = with_twins("y ~ cond + (1 + x | item) + (0 + MZ + DZ || fam:session) +
                          (0 + MZ + DZ || fam:subj:session)"),
    prior = sd_prior() + mean_prior() + set_prior("lognormal(0, 1)", class = "sigma"),
    variables = function(pull) {
      c(twin_shares(pull, "y"), same_names(pull, "b_Intercept", "b_condinc", "sigma"), list(
        sd_item__level = pull("sd_item__Intercept"), "sd_item__inc - con" = pull("sd_item__x"),
        "cor_item__level__inc - con" = pull("cor_item__Intercept__x"),
        sd_family_MZ_session__Intercept = pull("sd_fam:session__MZ"),
        sd_person_DZ_session__Intercept = pull("sd_fam:subj:session__DZ")
      ))
    }
  )
}

variability <- function() {
  data <- twin_rows(50, trial = 1:12)
  data$cond <- sample(c("con", "inc"), nrow(data), TRUE)
  level <- heritable(data)
  noise <- rnorm(nrow(data), 0, exp(0.3 * heritable(data) + 0.2 * level))
  noise <- ave(noise, data$fam, data$subj, FUN = function(x) stats::filter(x, 0.3, "recursive"))
  data$y <- level + 0.5 * (data$cond == "inc") + noise
  list(
    data = data,
    formula = bf(with_twins("y ~ cond + ar(trial, fam:subj)"), with_twins("sigma ~ 1")),
    prior = sd_prior() + sd_prior(dpar = "sigma") + mean_prior() + log_prior("sigma"),
    variables = function(pull) {
      c(twin_shares(pull, "y"), twin_shares(pull, "sigma", "sigma_"), list(
        ar = pull("ar[1]"), sigma = exp(pull("b_sigma_Intercept")),
        cor_family_MZ__Intercept__sigma_Intercept = pull("cor_fam__MZ__sigma_MZ")
      ), same_names(pull, "b_Intercept", "b_condinc"))
    }
  )
}

responses <- function() {
  data <- twin_rows(50, item = letters[1:5])
  level <- heritable(data)
  ease <- c(a = -1, b = 0, c = 0.5, d = 1, e = 0)[data$item]
  latent <- 1.3 * level + 0.3 * data$age + ease + rlogis(nrow(data))
  data$score <- findInterval(latent, c(0, 1.5)) + 1
  data$count <- rnbinom(nrow(data), size = 3, mu = exp(1 + 0.3 * level + 0.5 * heritable(data)))
  list(
    data = data,
    formula = bf(with_twins("score | thres(gr = item) ~ age"), disc ~ 0 + (1 | item)) +
      cumulative() + bf(with_twins("count ~ age"), family = negbinomial()) + set_rescor(FALSE),
    prior = sd_prior(resp = c("score", "count")) + sd_prior(dpar = "disc", resp = "score") +
      mean_prior(resp = c("score", "count")) +
      set_prior("gamma(2, 0.5)", class = "shape", resp = "count"),
    variables = function(pull) {
      c(twin_shares(pull, "score", "score_"), twin_shares(pull, "count", "count_"), list(
        cor_family_MZ__score_Intercept__count_Intercept = pull("cor_fam__score_MZ__count_MZ")
      ), same_names(
        pull, "b_score_age", "b_count_Intercept", "b_count_age", "shape_count",
        "b_score_Intercept[a,1]", "b_score_Intercept[d,2]", "sd_item__disc_score_Intercept"
      ))
    }
  )
}

diffusion <- function() {
  data <- twin_rows(24, trial = 1:12)
  data$cond <- c("con", "inc")
  drift <- 1.5 + 0.6 * heritable(data) - 0.5 * (data$cond == "inc")
  bound <- 1.5 * exp(0.25 * heritable(data))
  position <- 0.45 * bound
  data$rt <- 0.3
  while (any(going <- position > 0 & position < bound)) {
    position <- position + going * rnorm(nrow(data), drift * 1e-3, sqrt(1e-3))
    data$rt <- data$rt + going * 1e-3
  }
  data$correct <- as.integer(position > 0)
  list(
    data = data, draws = 900,
    formula = bf(with_twins("rt | dec(correct) ~ cond"), with_twins("bs ~ 1"), family = wiener()),
    prior = sd_prior() + sd_prior(dpar = "bs") + mean_prior() + log_prior("bs"),
    variables = function(pull) {
      c(
        twin_shares(pull, "rt"), twin_shares(pull, "bs", "bs_"),
        same_names(pull, "b_Intercept", "b_condinc", "ndt", "bias"),
        list(bs = exp(pull("b_bs_Intercept")))
      )
    }
  )
}

waves <- function() {
  data <- twin_rows(80, time = 0:3)
  y <- heritable(data) + (0.3 + 0.3 * heritable(data)) * (data$time - 1.5) +
    0.5 * heritable(data, data$time) + rnorm(nrow(data), 0, 0.5)
  data <- transform(data, y = pmin(pmax(y, -2), 1.8), limit = (y > 1.8) - (y < -2))
  data <- data[runif(nrow(data)) > 0.1, ]
  extra <- data.frame(x = as.vector(scale(data$time)), cell = paste0(data$zyg, data$time))
  list(
    data = data, extra = extra,
    formula = bf(
      as.formula(paste("y | cens(limit) ~ time + (0 + cell || fam:time) +", two_effect_terms)),
      sigma ~ 0 + cell
    ),
    prior = sd_prior() + mean_prior() + set_prior("normal(-0.5, 0.3)", dpar = "sigma"),
    variables = function(pull) {
      c(twin_shares(function(...) pull(..., ":x"), "time"), same_names(pull, "b_time"), list(
        sd_family_MZ_time3__level = pull("sd_fam:time__cellMZ3"),
        sigma_0_DZ = exp(pull("b_sigma_cellDZ0"))
      ))
    }
  )
}

run <- function(name) {
  case <- get(name)()
  data <- `rownames<-`(as.data.frame(lapply(case$data, function(x) {
    if (is.double(x)) signif(x, 5) else x
  })), NULL)
  columns <- with_brms_columns(data)
  columns[names(case$extra)] <- case$extra
  fit <- brm(case$formula, columns, prior = case$prior, empty = TRUE)
  program <- rstan::stan_model(model_code = stancode(fit))
  seconds <- system.time(fit$fit <- rstan::sampling(program, standata(fit),
    pars = fit$exclude, include = FALSE, refresh = 0, init_r = 0.3, chains = 1, warmup = 300,
    iter = 300 + if (is.null(case$draws)) 2000 else case$draws, seed = 1,
    control = list(adapt_delta = 0.85)
  ))
  draws <- posterior::as_draws_array(rename_pars(fit))
  pull <- function(...) posterior::extract_variable_matrix(draws, paste0(...))
  variables <- case$variables(pull)
  fixture <- list(
    data = data, posterior = summarise_peer(variables), seconds = seconds[["user.self"]],
    ess_bulk = vapply(variables, posterior::ess_bulk, 0),
    divergent = rstan::get_num_divergent(fit$fit), brms = as.character(packageVersion("brms"))
  )
  saveRDS(fixture, sprintf("tests/testthat/fixtures/brms-design-%s.rds", name), compress = "xz")
}

cases <- c("sessions", "variability", "responses", "diffusion", "waves")
wanted <- commandArgs(trailingOnly = TRUE)
for (name in if (length(wanted)) wanted else cases) {
  set.seed(match(name, cases))
  message(name, ": ", round(system.time(run(name))[["elapsed"]]), " s")
}
