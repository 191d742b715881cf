# Every formula and term either shapes the model or is refused.

people_vary <- y ~ (1 | fam / subj)

test_that("bias ~ 0 holds the starting point midway, in the likelihood and in replicates", {
  data <- small_study("wiener")
  main <- y | dec(dec) ~ (1 | fam / subj)
  held <- quick_hlm(list(main, bias ~ 0), data)
  expect_false("bias" %in% held$model$parameters$name)
  expect_right_gradient(held)
  midway <- quick_hlm(list(main, bias ~ 1), data)
  midway$draws[, , dimnames(held$draws)[[3]]] <- held$draws
  midway$draws[, , "bias"] <- 0.5
  midway$effects <- held$effects
  expect_within(log_lik(held, 3, samples = 2000), log_lik(midway, 3, samples = 2000), 0.01)
  expect_equal(simulate(held, seed = 1), simulate(midway, seed = 1))
  around <- quick_hlm(list(main, bias ~ 0 + (1 | fam / subj)), data)
  expect_false("bias" %in% around$model$parameters$name)
  expect_true("bias" %in% heritability(around)$effect)
})

test_that("no parameter ignores a formula of 0", {
  for (family in hlm_families) {
    data <- small_study(family$name, families = 8)
    formula <- formula_for(family$name, people_vary)
    for (dpar in union(names(family$parameters), "sigma")) {
      fit <- unless_refused(quick_hlm(
        list(formula, stats::reformulate("0", dpar)), data, family = family$name
      ))
      is_honoured <- dpar %in% names(family$parameters) && !dpar %in% fit$model$parameters$class
      expect_true(is.null(fit) || is_honoured, label = paste(family$name, dpar))
    }
  }
})

test_that("terms that would be lost are refused", {
  data <- transform(small_study(), block = trial %% 2, place = seq_along(y))
  refused <- function(formula, pattern, ...) expect_refusal(quick_hlm(formula, data, ...), pattern)
  refused(y ~ seq_along(cond) + (1 | fam / subj), "order of the rows")
  refused(list(people_vary, sigma ~ cumsum(time)), "order of the rows")
  refused(y ~ ar(place, block > 1) + (1 | fam / subj), "Write one")
  refused(y ~ ar(place, "block") + (1 | fam / subj), "Write one")
  refused(y ~ s(age, sp = 1) + (1 | fam / subj), "cannot take `sp`")
  refused(bf_stand_in(people_vary, family = "student"), "different families", family = "gaussian")
  fit <- quick_hlm(bf_stand_in(people_vary, family = "student"), data, family = NULL)
  expect_equal(glance(fit)$family, "student")
})

test_that("what is dropped from another parameter's formula, or added to it, is said", {
  data <- transform(small_study(), months = 12 * age)
  fit <- quick_hlm(list(people_vary, sigma ~ age + months + (cond | fam / subj)), data)
  expect_output(print(summary(fit)), "sigma_cond.*sigma_months")
})
