# The engine's log density, against finite differences and against a dense likelihood in R.

for (family in names(hlm_families)) {
  test_that(paste("the gradient is right for", family), {
    expect_right_gradient(quick_hlm(formula_for(family), small_study(family), family = family))
  })
}

for (family in Filter(has_window, names(hlm_families))) {
  test_that(paste("the gradient is right within a window for", family), {
    data <- small_study(family)
    window <- unname(quantile(data$y, c(0.1, 0.85)))
    data <- data[data$y > window[1] & data$y < window[2], ]
    formula <- y | trunc(window[1], window[2]) ~ cond + (0 + cond | fam / subj)
    expect_right_gradient(quick_hlm(formula, data, family = family))
  })
}

test_that("the gradient is right with smooths, slopes and a formula for sigma", {
  for (family in c("shifted_lognormal", "student")) {
    expect_right_gradient(quick_hlm(
      list(
        y ~ s(time, by = cond, k = 4) + s(age, k = 5) + (cond + time | fam / subj),
        sigma ~ cond + age
      ),
      small_study(family, trials = 6),
      family = family
    ))
  }
})

test_that("the gradient is right with half siblings and with every prior", {
  priors <- c(
    Intercept = "cauchy(0, 1)", b_age = "normal(0, 0.1)", b_condinc = "logistic(0.1, 1)",
    sd = "exponential(2)", sd_A__level = "gamma(2, 3)", sd_E__level = "lognormal(-1, 1)",
    sigma = "inv_gamma(3, 2)", cor = "lkj(3)"
  )
  for (family in c("shifted_lognormal", "exgaussian")) {
    data <- with_half_siblings(small_study(family, siblings = 0:2))
    expect_right_gradient(quick_hlm(two_conditions, data,
      family = family, structure = "ade", mother = "mother", father = "father", prior = priors
    ))
  }
})

test_that("the gradient is right with one value per person", {
  people <- transform(twin_simulate(60, 60, siblings = 0:1, seed = 1), s = subj %% 3 / 4 + 0.1)
  twins <- people[people$zyg != "sib", ]
  expect_right_gradient(quick_hlm(y ~ 1 + (1 | fam), twins))
  expect_right_gradient(quick_hlm(y | se(s) ~ 1 + (1 | fam), twins, family = "student"))
  expect_right_gradient(quick_hlm(y ~ 1 + (1 | fam), people, structure = "ace"))
  expect_right_gradient(
    quick_hlm(y ~ 1 + (1 | fam), people, structure = "ace", family = "exgaussian")
  )
})

# Each family's log density of log(y - ndt), from its whole covariance matrix.
dense_log_lik <- function(values, data) {
  z <- cbind(1, (data$cond == "inc") - 0.5)
  component <- function(name) {
    sd <- values[paste0("sd_", name, c("__level", "__inc - con"))]
    r <- values[[paste0("cor_", name, "__level__inc - con")]]
    outer(sd, sd) * matrix(c(1, r, r, 1), 2)
  }
  logs <- log(data$y - sum(values[names(values) == "ndt"]))
  residual <- logs - model.matrix(~ cond + time, data) %*% values[1:3]
  vapply(split(seq_len(nrow(data)), data$fam), FUN.VALUE = 0, function(i) {
    spread <- function(name) z[i, ] %*% component(paste0(name, data$zyg[i[1]])) %*% t(z[i, ])
    root <- chol(spread("family_") + spread("person_") * outer(data$subj[i], data$subj[i], "==") +
      diag(values[paste0("sigma_", data$cond[i])]^2))
    sum(
      dnorm(backsolve(root, residual[i], transpose = TRUE), log = TRUE) - log(diag(root)) - logs[i]
    )
  })
}

test_that("the marginal likelihood and log_lik() equal the dense likelihood", {
  formula <- list(y ~ cond + time + (0 + cond | fam / subj), sigma ~ cond)
  # The last study is balanced and large enough for its families to be compressed.
  balanced <- twin_simulate(
    50, 50, trials = 3, conditions = c("con", "inc"), family = "lognormal", seed = 1
  )
  balanced$time <- sin(seq_len(nrow(balanced)))
  studies <- list(
    shifted_lognormal = small_study("shifted_lognormal"), lognormal = small_study("lognormal"),
    lognormal = balanced
  )
  for (i in seq_along(studies)) {
    fit <- quick_hlm(formula, studies[[i]], family = names(studies)[i])
    offsets <- withr::with_seed(1, replicate(4, rnorm(coordinate_count(fit$model), 0, 0.5)))
    probe <- probe_posterior(fit$model, offsets)
    values <- `rownames<-`(to_user_values(probe$values, fit$model), fit$model$parameters$name)
    dense <- colSums(apply(values, 2, dense_log_lik, studies[[i]]))
    expect_within(diff(probe$log_likelihood), diff(dense), 1e-6)
    expect_within(log_lik(fit)[1, ], dense_log_lik(fit$draws[1, 1, ], studies[[i]]), 1e-7)
  }
})
