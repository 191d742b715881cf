people <- mean_twins()
fits <- lapply(mean_calls, eval, environment())
peer <- read_fixture("sem-means")

test_that("models with means and covariates have OpenMx's likelihood and parameters", {
  for (name in names(fits)) {
    expect_within(fits[[name]]$loglik, peer[[name]]$loglik, 0.01)
    expect_equal(fits[[name]]$df, peer[[name]]$df, label = name)
  }
  ages <- update(fits$ages, robust = FALSE)
  theirs <- c("slope_one", "slope_male", "level_pgs")
  ours <- c("slope:(Intercept)", "slope:sexM", "level:pgs")
  expect_within(coef(ages)[ours], peer$ages$estimates[theirs], 1e-3)
  expect_within(sqrt(diag(vcov(ages)))[ours] / peer$ages$errors[theirs], 1, 0.03)
  expect_within(coef(fits$own)[["w2:a2"]], peer$own$estimates[["t2"]], 1e-3)
})

test_that("their derivatives are true, whether families are pooled or not", {
  for (fit in fits[c("own", "mediated", "ages", "change")]) expect_true_derivatives(fit)
})

test_that("a missing covariate costs only its own trait's value, and is counted", {
  expect_equal(nobs(fits$own), nrow(people))
  gaps <- replace(people, "a1", list(replace(people$a1, 1:40, NA)))
  fit <- update(fits$own, data = gaps)
  lost <- sum(is.na(gaps$a1 + 0) & is.na(gaps$a2) & is.na(gaps$a3))
  expect_equal(sum(fit$census$left_out$rows), lost)
  expect_match(fit$census$notes, paste0("missing covariate: ", 40 - lost), all = FALSE)
  blanked <- replace(people, "w1", list(replace(people$w1, 1:40, NA)))
  expect_equal(fit$loglik, update(fits$own, data = blanked)$loglik)
  expect_equal(is.na(predict(fits$own)[, "w2"]), is.na(people$a2), ignore_attr = TRUE)
  expect_equal(predict(fits$own, people[1:20, ]), predict(fits$own)[1:20, ])
})

test_that("a list of equal formulas is the model of cbind(), and update() changes each", {
  together <- fit_sem(cbind(x, y) ~ sex, people)
  apart <- fit_sem(list(x ~ sex, y ~ sex), people)
  expect_equal(coef(apart), coef(together))
  larger <- lapply(list(apart, together), update, . ~ . + pgs, data = people)
  expect_equal(larger[[1]]$loglik, larger[[2]]$loglik)
  one <- fit_sem(list(x ~ sex, y ~ sex + pgs), people)
  expect_equal(anova(together, one)$against, c("one", NA))
  other <- fit_sem(list(x ~ pgs + I(pgs^2) + sex, y ~ sex), people)
  expect_equal(anova(one, other)$against, c(NA_character_, NA))
})

test_that("each trait may be of its own kind, with its own covariates and groups", {
  people$ill <- people$x > 2
  people$grade <- cut(people$y, c(-Inf, 0, 1, Inf), ordered_result = TRUE)
  apart <- fit_sem(list(ill ~ pgs, w2 ~ a2, grade ~ 1), people, model = "ill + grade ~~ 0 * w2
    ill ~~ 0 * grade", type = "e", group = "sex", pairwise = FALSE)
  alone <- lapply(c(ill ~ pgs, w2 ~ a2, grade ~ 1), fit_sem, people, type = "e", group = "sex")
  expect_within(coef(apart), unlist(lapply(alone, coef)), 1e-3)
})

test_that("a covariate's paths are direct, and coef() says which kind it shows", {
  total <- fit_as_openmx(cbind(x, y) ~ sex + pgs, people, model = "y ~ x")
  expect_equal(fits$direct$loglik, total$loglik)
  expect_setequal(attr(coef(total), "kind"), "total")
  direct <- coef(fits$direct)
  expect_equal(attr(direct, "kind")[names(direct) %in% c("y:sexM", "y:pgs")], c("total", "direct"))
  whole <- update(fits$direct, model = c(twin_syntax(fits$direct), "whole := direct + a * b"))
  paths <- twin_paths(whole)
  expect_within(paths$estimate[paths$label == "whole"], coef(total)[["y:pgs"]], 1e-4)
  expect_within(paths$estimate[paths$label == "direct"], direct[["y:pgs"]], 1e-4)
  expect_equal(predict(whole, people[1:5, ]), predict(total, people[1:5, ]), tolerance = 1e-5)
  expect_output(print(summary(fits$direct)), "y:pgs \\(direct\\)")
  both <- fit_as_openmx(cbind(x, y) ~ sex + pgs, people, model = "y ~ x + pgs")
  expect_equal(both$loglik, total$loglik)
})

test_that("a covariate takes no covariance away, and a heritable one confounds nothing", {
  predicted <- update(fits$change, model = c(dual_change_lines, "s1 + gain ~ sex"), data = people)
  expect_equal(anova(fits$change, predicted)$df[1], 2)
  is_balanced <- vapply(1:12, function(seed) {
    people <- twin_simulate(400, 400, seed = seed)
    people$score <- twin_simulate(400, 400, h2 = 0.99, c2 = 0, seed = 100 + seed)$y
    !is.null(balanced_data(fit_sem(y ~ score, people)))
  }, NA)
  expect_rate_at_most(is_balanced, 0.05)
})

test_that("liabilities take covariates' paths and factors' means", {
  people$ill <- people$y > 1
  total <- fit_sem(cbind(x, ill) ~ pgs, people, model = "ill ~ x", type = "ae")
  direct <- update(total, cbind(x, ill) ~ 1, model = "ill ~ x + pgs \n x ~ pgs")
  expect_within(direct$loglik, total$loglik, 1e-4)
  expect_true_derivatives(direct)
  for (cuts in list(11, c(10, 12))) {
    as_levels <- function(x) ordered(findInterval(x, cuts))
    people[c("b1", "b2")] <- lapply(people[c("v1", "v2")], as_levels)
    free <- fit_sem(cbind(b1, b2) ~ 1, people, type = "ae", model = "f =~ 1 * b1 + 1 * b2")
    means <- update(free, model = "f =~ 1 * b1 + 1 * b2 \n f ~ 1 \n b2 ~ 1")
    expect_within(means$loglik, free$loglik, 1e-4)
    expect_equal(means$df, free$df)
  }
})

test_that("each group has its own means unless a label makes them equal", {
  fit <- function(...) {
    fit_sem(cbind(v1, v2, v3, v4) ~ 1, people, model = c("growth", ...), group = "sex",
      equal = "variances", type = "ae"
    )
  }
  own <- fit("slope ~ 1")
  lines <- c("growth", "level + slope ~ 1 + sex")
  predicted <- update(own, model = lines, group = NULL, equal = "none")
  expect_equal(own$loglik, predicted$loglik)
  expect_equal(anova(fit("slope ~ same * 1"), own)$df[1], 1)
})

test_that("anova() tests the means, and knows when they are not nested", {
  free <- fit_sem(cbind(v1, v2, v3, v4) ~ sex, people, model = "growth")
  none <- update(fits$growth, model = c("growth", "slope ~ 1"))
  tests <- anova(none, fits$growth, free)
  expect_equal(tests$df, c(1, 5, NA))
  expect_true(tests$p.value[1] < 1e-4 && tests$p.value[2] > 0.01)
  waves <- update(free, . ~ 1)
  predicted <- update(waves, model = c("growth", "level + slope ~ 1 + sex + pgs"), data = people)
  expect_gt(predicted$df, waves$df)
  expect_equal(anova(waves, predicted)$against, c(NA_character_, NA))
})

test_that("with people's own times the means follow one line, unless the waves' do not", {
  fit <- function(data) {
    fit_sem(cbind(w1, w2, w3, w4) ~ 1, data, model = "growth", times = paste0("a", 1:4))
  }
  line <- fit(people)
  expect_named(coef(line), c("level:(Intercept)", "slope:(Intercept)"))
  expect_match(line$census$choices$done, "follow one line", all = FALSE)
  people[c("w2", "w3", "w4")] <- people[c("w2", "w3", "w4")] + 1
  practised <- fit(people)
  expect_match(practised$census$choices$seen, "do not lie on one line", all = FALSE)
  expect_within(heritability(practised)$estimate, heritability(line)$estimate, 0.02)
  undo <- function(fit) {
    code <- grep("^model", fit$census$choices$undo, value = TRUE)
    eval(str2lang(paste0("update(fit, ", code, ")")))
  }
  expect_equal(c(undo(line)$df, undo(practised)$df), c(practised$df, line$df))
})

test_that("their syntax fits them again, and units and order change nothing", {
  for (fit in fits[-1]) {
    again <- update(fit, model = twin_syntax(fit))
    expect_equal(c(again$loglik, again$df), c(fit$loglik, fit$df), tolerance = 1e-7)
  }
  waves <- paste0("w", 1:4)
  other <- people[rev(seq_len(nrow(people))), ]
  other[waves] <- 1e6 + 1000 * other[waves]
  other$pgs <- 1990 + other$pgs / 100
  moved <- update(fits$ages, data = other)
  expect_within(heritability(moved)$estimate, heritability(fits$ages)$estimate, 1e-4)
  expect_within(coef(moved)[["slope:pgs"]] / 1e5, coef(fits$ages)[["slope:pgs"]], 1e-5)
})

test_that("means that cannot be fitted are refused with their cause", {
  people$site <- letters[people$fam %% 3 + 1]
  fit <- function(...) fit_sem(cbind(x, y) ~ 1, people, ...)
  expect_refusal(fit(model = "y ~ x + site"), "site must be a number, or have two levels")
  expect_refusal(fit(model = "y ~ x + absent"), "y ~ x \\+ absent.*names absent")
  expect_refusal(fit(model = "block: A \n y ~ pgs"), "y ~ pgs.*belongs to no component")
  expect_refusal(fit(model = "y ~ pgs", moderator = ~a1), "cannot be combined with a moderator")
  expect_refusal(fit(model = "y ~ pgs", type = "sat"), "cannot be combined with the types")
  expect_refusal(fit(model = "f =~ 1 * x + 1 * y \n f + x + y ~ 1"), "not identified.*~ 1")
  expect_refusal(fit_sem(list(x ~ 1, x ~ sex), people), "x must be listed only once")
  expect_refusal(fit_sem(list(x ~ pgs, y ~ x), people), "x cannot be a trait in one formula")
  expect_refusal(fit(model = "y ~ x + sex", group = "sex"), "sex must vary within each group")
  expect_refusal(fit(model = "y ~ x + male * pgs"), "column male where a label stands")
  expect_refusal(fit(model = c("cholesky", "x ~ 1")), "x ~ 1.*changes nothing")
  expect_refusal(fit(model = "cholesky; A1 =~ 0 * y; block: E; x ~~ 0 * y"), "names a covariance")
  expect_refusal(fit(model = "common; block: A; F1 ~~ 1.5 * F1"), "1.5 \\* F1.*past its total")
  expect_refusal(fit_sem(list(x ~ 1, "y"), people), "or a list of such formulas")
})

test_that("intervals of means and covariates' paths cover their true values", {
  skip_unless_slow()
  truths <- list(
    own = c("w1:sexM" = 0.5), direct = c("y:pgs" = 0.125),
    growth = c("slope:(Intercept)" = 1, "slope:sexM" = 0.2),
    ages = c("slope:(Intercept)" = 1, "slope:pgs" = 0.1, "level:sexM" = 0.5),
    change = c("gain:(Intercept)" = 5)
  )
  # Sex acts on every wave, so the true model has it in each formula.
  calls <- c(alist(own = fit_sem(list(w1 ~ a1 + sex, w2 ~ a2 + sex), people)), mean_calls)
  covered <- t(vapply(1:200, FUN.VALUE = logical(10), function(seed) {
    people <- mean_twins(300, seed)
    fits <- lapply(calls[names(truths)], eval, environment())
    limits <- do.call(rbind, Map(function(fit, true) confint(fit, names(true)), fits, truths))
    profiled <- function(fit, label) {
      built <- rebuild_model(fit)
      paths <- path_quantities(built, FALSE)
      unlist(profile_quantities(built, paths[paths$label == label, ], 0.95, 1)[c("lower", "upper")])
    }
    limits <- rbind(limits, profiled(fits$direct, "direct"), profiled(fits$change, "proportion"))
    true <- c(unlist(truths), direct = 0.125, proportion = -0.3)
    limits[, 1] <= true & true <= limits[, 2]
  }))
  show_rates(colMeans(covered))
  for (j in seq_len(ncol(covered))) expect_rate_at_most(!covered[, j], 0.05)
  expect_within(mean(covered), 0.95, 0.03)
})
