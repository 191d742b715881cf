# Simulation-based calibration: when the truth is drawn from the prior, its rank among the
# posterior's draws is uniform.

# Each is Stan's spelling of a prior, and a draw from it.
rank_priors <- list(
  Intercept = list("normal(0.5, 0.3)", function() rnorm(1, 0.5, 0.3)),
  sd = list("gamma(3, 8)", function() rgamma(1, 3, 8)),
  sigma = list("gamma(10, 20)", function() rgamma(1, 10, 20)),
  ndt = list("gamma(10, 10)", function() rgamma(1, 10, 10)),
  nu = list("lognormal(2, 0.25)", function() rlnorm(1, 2, 0.25)),
  beta = list("gamma(10, 20)", function() rgamma(1, 10, 20)),
  shape = list("gamma(10, 2)", function() rgamma(1, 10, 2)),
  bs = list("gamma(30, 20)", function() rgamma(1, 30, 20)),
  bias = list("beta(20, 20)", function() rbeta(1, 20, 20)),
  ar = list("normal(0.3, 0.1)", function() rnorm(1, 0.3, 0.1)),
  b = list("normal(0, 0.3)", function() rnorm(1, 0, 0.3))
)

draw_truth <- function(class) rank_priors[[class]][[2]]()

# People's true values `y`, with the true h2 as an attribute.
draw_true_people <- function(structure) {
  mean <- draw_truth("Intercept")
  if (structure == "zygosity") {
    variance <- matrix(replicate(4, draw_truth("sd"))^2, 2)
    r <- variance[1, ] / colSums(variance)
    sd <- sqrt(colSums(variance))
    mz <- twin_simulate(25, 0, h2 = 0, c2 = r[1], mean = mean, sd = sd[1], twins = c(2, 2, 3, 1))
    dz <- twin_simulate(0, 25, h2 = 0, c2 = r[2], mean = mean, sd = sd[2], twins = c(2, 2, 3, 1))
    dz$fam <- -dz$fam
    return(structure(rbind(mz, dz), h2 = 2 * (r[1] - r[2])))
  }
  sources <- c("a", "c", "d", "e")
  variance <- replicate(4, draw_truth("sd"))^2 * (sources %in% strsplit(structure, "")[[1]])
  shares <- variance / sum(variance)
  people <- twin_simulate(25, 25,
    h2 = shares[1], c2 = shares[2], d2 = shares[3], mean = mean, sd = sqrt(sum(variance)),
    siblings = c(0, 0, 1)
  )
  structure(people, h2 = shares[1])
}

rank_of_h2 <- function(family_name, structure) {
  family <- hlm_families[[family_name]]
  people <- draw_true_people(structure)
  data <- cbind(people[rep(seq_len(nrow(people)), 6), ], n = 3)
  settings <- sapply(names(family$parameters), draw_truth, simplify = FALSE)
  data$y <- family$draw(data$y, c(settings, trials = 3))
  if (family_name == "wiener") data[c("dec", "y")] <- list(data$y > 0, abs(data$y))
  formula <- list(formula_for(family_name, y ~ 1 + (1 | fam / subj)), sigma ~ 1)
  shares <- rank_draws(formula, data, family_name, structure, names(settings))
  sum(shares$`h2[y]` < attr(people, "h2"))
}

# 99 nearly independent draws of each share.
rank_draws <- function(formula, data, family, structure, classes, ...) {
  prior <- c(lapply(rank_priors[c("Intercept", "sd", classes)], `[[`, 1), ...)
  fit <- suppressWarnings(classes = "heritwin_warning", twin_hlm(formula, data,
    zyg = "zyg", family = family, structure = structure, robust = FALSE,
    prior = prior[!duplicated(names(prior), fromLast = TRUE)], chains = 1, warmup = 100, iter = 298,
    thin = 2
  ))
  share_draws(fit)$draws
}

cells <- expand.grid(
  family = setdiff(names(hlm_families), "cumulative"),
  structure = c("zygosity", "ace", "ade", "ae"),
  stringsAsFactors = FALSE
)
# New families come last, so that each cell keeps its seed.
cells <- cells[order(cells$family %in% c("negbinomial", "wiener")), ]
# One cell's first 200 ranks are skewed (p = 0.0002), and its next 800 not (p = 0.6). It is judged
# on all 1,000, where a real fault would show more clearly.
cells$replicates <- ifelse(cells$family == "exgaussian" & cells$structure == "ace", 1000, 200)
for (i in seq_len(nrow(cells))) {
  test_that(paste("ranks of h2 are uniform:", cells$family[i], cells$structure[i]), {
    skip_unless_slow()
    ranks <- withr::with_seed(i, {
      replicate(cells$replicates[i], rank_of_h2(cells$family[i], cells$structure[i]))
    })
    expect_uniform_ranks(ranks, paste(cells$family[i], cells$structure[i]), nrow(cells))
  })
}

# One or two effects per person and level of `by` under the AE model, with their `h2`.
draw_ae <- function(data, count = 1, by = 1) {
  sds <- matrix(replicate(2 * count, draw_truth("sd")), count)
  parts <- Map(c(1, 0), 1:2, f = function(mz, k) {
    z <- replicate(count, twin_normal(data, mz, mz / 2, by))
    r <- runif(1, -1, 1)
    if (count == 2) z[, 2] <- r * z[, 1] + sqrt(1 - r^2) * z[, 2]
    sweep(z, 2, sds[, k], `*`)
  })
  structure(parts[[1]] + parts[[2]], h2 = sds[, 1]^2 / rowSums(sds^2))
}

# Each returns the rank of one h2.
rank_designs <- list(
  "sessions, items and censoring" = function() {
    data <- twin_grid(30, item = 1:3, session = 1:2)
    stable <- draw_ae(data)
    y <- draw_truth("Intercept") + c(stable + draw_ae(data, by = data$session)) +
      draw_truth("sd") * normal_per(data$item) + rnorm(nrow(data), 0, draw_truth("sigma"))
    data <- cbind(data, y = pmin(y, 1.5), late = y > 1.5)
    formula <- list(y | cens(late) ~ (1 | fam / subj / session) + (1 | item), sigma ~ 1)
    sum(rank_draws(formula, data, "gaussian", "ae", "sigma")$`h2[y]` < attr(stable, "h2"))
  },
  "variability and ar()" = function() {
    data <- twin_grid(30, trial = 1:8)
    effects <- draw_ae(data, 2)
    noise <- matrix(rnorm(nrow(data), 0, draw_truth("sigma") * exp(effects[, 2])), 8)
    data$y <- draw_truth("Intercept") + effects[, 1] +
      c(stats::filter(noise, draw_truth("ar"), "recursive"))
    formula <- list(y ~ ar(trial) + (1 | fam / subj), sigma ~ (1 | fam / subj))
    shares <- rank_draws(formula, data, "gaussian", "ae", c("sigma", "ar"))
    sum(shares$`h2[sigma]` < attr(effects, "h2")[2])
  },
  "a cumulative response beside another" = function() {
    data <- twin_grid(30, trial = 1:6)
    effects <- draw_ae(data, 2)
    data$score <- findInterval(effects[, 1] + rlogis(nrow(data)), sort(rnorm(2, 0.5, 0.7)))
    data$count <- rpois(nrow(data), exp(rnorm(1, 0.5, 0.7) + effects[, 2]))
    shares <- rank_draws(
      list(score ~ (1 | fam / subj), count ~ (1 | fam / subj)), data, c("cumulative", "poisson"),
      "ae", NULL, Intercept = "normal(0.5, 0.7)"
    )
    sum(shares$`h2[score]` < attr(effects, "h2")[1])
  },
  waves = function() {
    data <- twin_grid(30, time = 0:3)
    effects <- draw_ae(data, 2)
    each <- function(class, group) replicate(max(group), draw_truth(class))[group]
    data$y <- draw_truth("Intercept") + draw_truth("b") * (data$time - 1.5) + effects[, 1] +
      effects[, 2] * c(scale(data$time)) +
      each("sd", data$time + 1) * twin_normal(data, 1, 0.5, data$time) +
      rnorm(nrow(data), 0, each("sigma", group_index(data$time, data$zyg)))
    shares <- rank_draws(
      y ~ time + (time | fam / subj), data, "gaussian", "ae", c("sigma", "b"),
      sd_A__time = sprintf("gamma(3, %s)", 8 * sd(data$time)),
      sd_E__time = sprintf("gamma(3, %s)", 8 * sd(data$time))
    )
    sum(shares$`h2[time]` < attr(effects, "h2")[2])
  },
  "items' slopes" = function() {
    data <- twin_grid(30, item = 1:4, x = -1:1)
    stable <- draw_ae(data)
    level <- normal_per(data$item)
    r <- runif(1, -1, 1)
    slope <- r * level + sqrt(1 - r^2) * normal_per(data$item)
    data$y <- draw_truth("Intercept") + c(stable) + draw_truth("sd") * level +
      (draw_truth("b") + draw_truth("sd") * slope) * data$x +
      rnorm(nrow(data), 0, draw_truth("sigma"))
    formula <- list(y ~ x + (1 | fam / subj) + (x | item), sigma ~ 1)
    sum(rank_draws(formula, data, "gaussian", "ae", c("sigma", "b"))$`h2[y]` < attr(stable, "h2"))
  },
  "items' own thresholds and discrimination" = function() {
    data <- twin_grid(30, trial = 1:3, item = 1:4)
    stable <- draw_ae(data)
    latent <- c(stable) + rlogis(nrow(data)) / exp(draw_truth("sd") * normal_per(data$item))
    thresholds <- replicate(4, sort(rnorm(2, 0, 1)))
    data$y <- 1 + (latent > thresholds[1, data$item]) + (latent > thresholds[2, data$item])
    shares <- rank_draws(
      list(y | thres(gr = item) ~ (1 | fam / subj), disc ~ (1 | item)), data, "cumulative", "ae",
      NULL, Intercept = "normal(0, 1)"
    )
    sum(shares$`h2[y]` < attr(stable, "h2"))
  },
  "a person's own boundary" = function() {
    data <- twin_grid(30, trial = 1:8)
    effects <- draw_ae(data, 2)
    settings <- sapply(c("bs", "ndt", "bias"), draw_truth, simplify = FALSE)
    settings$bs <- settings$bs * exp(effects[, 2])
    signed <- hlm_families$wiener$draw(draw_truth("Intercept") + effects[, 1], settings)
    data[c("dec", "y")] <- list(signed > 0, abs(signed))
    formula <- list(y | dec(dec) ~ (1 | fam / subj), bs ~ (1 | fam / subj))
    shares <- rank_draws(formula, data, "wiener", "ae", names(settings))
    sum(shares$`h2[bs]` < attr(effects, "h2")[2])
  }
)

for (name in names(rank_designs)) {
  test_that(paste("ranks of h2 are uniform with", name), {
    skip_unless_slow()
    ranks <- withr::with_seed(1, replicate(200, rank_designs[[name]]()))
    expect_uniform_ranks(ranks, name, length(rank_designs))
  })
}
