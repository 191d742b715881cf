# Rank calibration and coverage of groups, moderators and factor models.

# The draws of one short chain, without the checks that twin_hlm() makes of them.
bare_fit <- function(formula, data, ..., robust = FALSE, iter = 298, thin = 2) {
  model <- hlm_model(parse_hlm_formula(formula), data, list(zyg = "zyg", robust = robust, ...))
  settings <- sampling_settings(1, iter, 100, thin, list(), NULL, model$structure)
  c(list(model = model, data = data, arguments = list()), run_sampler(model, settings, "random", 1))
}

# With flat priors on a location family's means, any true means give uniform ranks.
priors <- c(Intercept = "flat", sd = "gamma(3, 8)", sigma = "gamma(10, 20)")
draw_sds <- function(count) rgamma(count, 3, 8)

with_noise <- function(data, true, by = data$zyg, scale = 1, draw = rnorm) {
  set <- group_index(by)
  cbind(data, y = true + rgamma(max(set), 10, 20)[set] * scale * draw(nrow(data)))
}

ranks_of <- function(fit, truths, at = NULL) {
  draws <- share_draws(fit, views = fit_views(fit, at))$draws[names(truths)]
  mapply(function(x, truth) sum(x < truth), draws, truths)
}

moderated_ranks <- function(family, draw = rnorm, ...) {
  data <- twin_grid(40, trial = 1:3)
  data$age <- normal_per(data$fam)
  data$age <- data$age - mean(data$age)
  sds <- draw_sds(3)
  slopes <- rnorm(3, 0, 0.3)
  path <- function(k, age = data$age) sds[k] * (1 + slopes[k] * age)
  data <- with_noise(data, ace_value(data, path(1), path(2), path(3)),
    scale = exp(rnorm(1, 0, 0.3) * data$age), draw = draw
  )
  fit <- bare_fit(y ~ (1 | fam / subj), data,
    family = family, moderator = ~age,
    prior = c(priors, moderation = "normal(0, 0.3)", b_sigma = "normal(0, 0.3)", ...)
  )
  ranks_of(fit, c("h2[y, age = 1]" = proportions(path(1:3, 1)^2)[1]), list(age = 1))
}

# Three tasks, each with its own A and E of these `sds`, beside what they have in `common`.
task_values <- function(data, common, sds) {
  task <- match(data$task, letters)
  common + ace_value(data, sds[task, 1], 0, sds[task, 2], task)
}
three_tasks <- function(families, trials) twin_grid(families, trial = trials, task = letters[1:3])
by_own_means <- y ~ 0 + task + (0 + task | fam / subj)

# Each returns the ranks of some shares.
designs <- list(
  groups = function() {
    data <- with_sex_and_age(twin_grid(80, trial = 1:3))
    sds <- matrix(draw_sds(6), 2)
    r <- 2 * rbeta(1, 0.5, 0.5) - 1
    sex <- match(data$sex, c("F", "M"))
    genes <- replicate(2, twin_normal(data, 1, 0.5))
    genes <- ifelse(sex == 1, genes[, 1], r * genes[, 1] + sqrt(1 - r^2) * genes[, 2])
    true <- sds[sex, 1] * genes + ace_value(data, 0, sds[sex, 2], sds[sex, 3])
    data <- with_noise(data, true, paste(data$zyg, sex))
    fit <- bare_fit(y ~ (1 | fam / subj), data, group = "sex", prior = priors)
    ranks_of(fit, c("h2[M:y]" = proportions(sds[2, ]^2)[1], "rG[F-M:y]" = r))
  },
  "a moderator" = function() moderated_ranks("gaussian"),
  "a moderator of sampled effects" = function() {
    nu <- rlnorm(1, 2, 0.25)
    moderated_ranks("student", function(count) rt(count, nu), nu = "lognormal(2, 0.25)")
  },
  "a common factor" = function() {
    data <- three_tasks(40, 1:2)
    shares <- proportions(rchisq(2, 1))
    loadings <- rnorm(3, 0, 0.7)
    sds <- matrix(draw_sds(6), 3)
    factor <- loadings[match(data$task, letters)] * ace_value(data, shares[1]^0.5, 0, shares[2]^0.5)
    fit <- bare_fit(by_own_means, with_noise(data, task_values(data, factor, sds)),
      structure = "ae", model = "common", prior = c(priors, loading = "normal(0, 0.7)")
    )
    first <- proportions(loadings[1]^2 * shares + sds[1, ]^2)
    ranks_of(fit, c("h2[F1]" = shares[1], "h2[a]" = first[1]))
  },
  "independent pathways" = function() {
    data <- three_tasks(40, 1:2)
    loadings <- matrix(rnorm(6, 0, 0.5), 3)
    sds <- matrix(draw_sds(6), 3)
    task <- match(data$task, letters)
    true <- task_values(data, ace_value(data, loadings[task, 1], 0, loadings[task, 2]), sds)
    fit <- bare_fit(by_own_means, with_noise(data, true),
      structure = "ae", model = "independent", prior = c(priors, loading = "normal(0, 0.5)")
    )
    ranks_of(fit, c("h2[a]" = proportions(loadings[1, ]^2 + sds[1, ]^2)[1]))
  },
  "the simplex" = function() {
    data <- three_tasks(40, 1:2)
    weights <- replicate(2, simplify = FALSE, {
      carried <- rnorm(2, 0.5, 0.3)
      solve(rbind(c(1, 0, 0), c(-carried[1], 1, 0), c(0, -carried[2], 1))) %*% diag(draw_sds(3))
    })
    own <- draw_sds(2)
    wave <- match(data$task, letters)
    states <- lapply(1:3, function(k) {
      ace_value(data, weights[[1]][wave, k], 0, weights[[2]][wave, k])
    })
    true <- task_values(data, Reduce(`+`, states), rbind(own, own, own))
    fit <- bare_fit(by_own_means, with_noise(data, true),
      structure = "ae", model = "simplex", prior = c(priors, path = "normal(0.5, 0.3)")
    )
    last <- vapply(weights, function(x) sum(x[3, ]^2), 0) + own^2
    ranks_of(fit, c("h2[c]" = proportions(last)[1]))
  },
  "a factor of items" = function() {
    data <- three_tasks(40, 1)
    share <- rbeta(1, 0.5, 0.5)
    item <- match(data$task, letters)
    factor <- rnorm(3, 0, 1.5)[item] * ace_value(data, sqrt(share), 0, sqrt(1 - share))
    true <- task_values(data, rnorm(3, 0, 0.3)[item] + factor, cbind(draw_sds(3), 0))
    data$y <- rbinom(nrow(data), 1, plogis(true))
    fit <- bare_fit(by_own_means, data,
      family = "bernoulli", structure = "ae", model = "common",
      prior = c(priors["sd"], b = "normal(0, 0.3)", loading = "normal(0, 1.5)")
    )
    ranks_of(fit, c("h2[F1]" = share))
  }
)

for (name in names(designs)) {
  test_that(paste("ranks are uniform with", name), {
    skip_unless_slow()
    ranks <- withr::with_seed(1, do.call(rbind, lapply(1:200, function(i) designs[[name]]())))
    for (share in colnames(ranks)) expect_uniform_ranks(ranks[, share], paste(name, share), 9)
  })
}

# Only the noise differs: h2 is 0.5 and c2 is 0.2 for everyone.
noisy_study <- function(noise) {
  data <- with_sex_and_age(twin_grid(600, trial = 1:3))
  true <- ace_value(data, sqrt(0.5), sqrt(0.2), sqrt(0.3))
  cbind(data, y = true + rnorm(nrow(data), 0, eval(noise, data)))
}

missed_shares <- function(studies, simulate, fit, shares, at = NULL, truth = 0.5) {
  withr::with_seed(1, replicate(studies, {
    found <- fit(simulate())
    draws <- share_draws(found, views = fit_views(found, at))$draws[shares]
    misses(summarise_intervals(draws, 0.95), truth)
  }))
}

guarded_fit <- function(formula, data, ...) {
  bare_fit(formula, data, robust = TRUE, ..., iter = 500, thin = 1)
}

noise_designs <- list(
  sex = list(
    noise = quote(ifelse(sex == "M", 1.4, 0.7)), arguments = list(group = "sex"),
    shares = c("h2[F:y]", "h2[M:y]")
  ),
  age = list(
    noise = quote(exp(-0.15 * (age - 12))), arguments = list(moderator = ~age),
    shares = c("h2[y, age = 10]", "h2[y, age = 14]"), at = list(age = c(10, 14))
  )
)

for (name in names(noise_designs)) {
  test_that(paste("intervals cover where only the noise differs by", name), {
    skip_unless_slow()
    design <- noise_designs[[name]]
    missed <- function(studies, formula, ...) {
      fit <- function(data) do.call(guarded_fit, c(list(formula, data), design$arguments))
      missed_shares(studies, function() noisy_study(design$noise), fit, at = design$at, ...)
    }
    default <- missed(200, y ~ (1 | fam / subj), design$shares)
    # Noise that is left out goes to the unique environment.
    unique <- sub("h2", "e2", design$shares)
    alike <- missed(40, list(y ~ (1 | fam / subj), sigma ~ zyg), unique, truth = 0.3)
    cat(name, "misses h2:", rowMeans(default), "and with one noise e2:", rowMeans(alike), "\n")
    for (k in 1:2) expect_rate_at_most(default[k, ], 0.06)
    expect_rate_above(c(alike), 0.06)
  })
}

test_that("intervals cover a common factor's h2", {
  skip_unless_slow()
  missed <- missed_shares(200, function() factor_study(600, c(0.8, 0.7, 0.6), 2, 0.7),
    function(data) guarded_fit(by_task, data, model = "common"), "h2[F1]"
  )
  cat("A common factor's h2 is missed in", mean(missed), "\n")
  expect_rate_at_most(missed, 0.06)
})
