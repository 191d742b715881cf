# The structures of twin_sem(), over people's latent effects.

tasks <- withr::with_seed(1, factor_study(90))
tasks <- transform(tasks, rt = 1 + exp(y / 3), answer = findInterval(y, c(-0.5, 0.5)))
two <- tasks[tasks$task %in% c("a", "b"), ]
once <- tasks[tasks$trial == 1, ]
by_item <- answer | thres(gr = task) ~ (0 + task | fam / subj)

test_that("the gradient is right with groups, moderators and models, on both paths", {
  shifted <- rt ~ task + (0 + task | fam / subj)
  lines <- "f =~ a + k * b + k * c \n d ~ f \n a ~~ b \n b ~~ c"
  fits <- alist(
    quick_hlm(shifted, two, family = "shifted_lognormal", group = "sex", moderator = ~age),
    quick_hlm(by_task, two, family = "student", group = "sex", equal = "genes", moderator = ~age),
    quick_hlm(by_task, two, group = "sex", equal = "shares"),
    quick_hlm(y ~ (1 | fam / subj / task), two, group = "sex", moderator = ~age),
    quick_hlm(shifted, tasks, family = "shifted_lognormal", model = lines, structure = "ae"),
    quick_hlm(by_task, tasks, model = "simplex"), quick_hlm(by_item, once, model = "common")
  )
  for (call in fits) expect_right_gradient(eval(call))
})

test_that("a moderated likelihood in groups is the dense one, however it is integrated", {
  data <- withr::with_seed(2, transform(two[two$task == "a", ], ses = normal_per(fam, subj)))
  fit <- quick_hlm(y ~ (1 | fam / subj), data, group = "sex", moderator = ~ses)
  p <- fit$draws[1, 1, ]
  ses <- data$ses - mean(data$ses)
  path <- function(k) {
    p[sprintf("sd_%s__%s:Intercept", k, data$sex)] *
      (1 + ses * p[sprintf("moderation_%1$s__%2$s:%1$s1__Intercept__ses", k, data$sex)])
  }
  noise <- p[sprintf("sigma_%s_%s", data$zyg, data$sex)] * exp(p[["b_sigma_ses"]] * ses)
  residual <- data$y - posterior_linpred(fit, re_formula = NA)[1, ]
  dense <- vapply(split(seq_len(nrow(data)), data$fam), FUN.VALUE = 0, function(i) {
    same <- function(x) outer(x[i], x[i], `==`)
    genes <- ifelse(same(data$subj), 1, if (data$zyg[i[1]] == "MZ") 1 else 0.5) *
      ifelse(same(data$sex), 1, p[[grep("^cor_A", names(p))]])
    root <- chol(tcrossprod(path("A")[i]) * genes + tcrossprod(path("C")[i]) +
      tcrossprod(path("E")[i]) * same(data$subj) + diag(noise[i]^2))
    sum(dnorm(backsolve(root, residual[i], transpose = TRUE), log = TRUE) - log(diag(root)))
  })
  expect_within(log_lik(fit)[1, ], dense, 1e-7)
  offsets <- withr::with_seed(1, replicate(3, rnorm(coordinate_count(fit$model), 0, 0.3)))
  probe <- probe_posterior(fit$model, offsets)
  sampled <- family_log_lik(fit$model, list(values = probe$values, ids = 1:3, seed = 1), 2, 1)
  expect_within(diff(probe$log_likelihood), diff(colSums(sampled)), 1e-6)
  parts <- ranef(fit, summary = FALSE, ndraws = 2)
  whole <- posterior_linpred(fit, ndraws = 2) - posterior_linpred(fit, re_formula = NA, ndraws = 2)
  expect_within(parts$A$draws + parts$C$draws + parts$E$draws, t(whole)[data$trial == 1, ], 1e-6)
})

# Each twin_sem() estimate lies within part of the posterior's interval, and the widths are alike.
expect_agreement <- function(ours, theirs, keys) {
  both <- merge(as.data.frame(ours), as.data.frame(theirs), keys)
  both <- both[both$upper.x > both$lower.x, ]
  expect_gt(nrow(both), 5)
  width <- both$upper.x - both$lower.x
  expect_within((both$estimate.x - both$estimate.y) / width, 0, 0.3)
  expect_within(median(width / (both$upper.y - both$lower.y)), 1, 0.15)
}

test_that("with precise trials, each model agrees with twin_sem() on the true values", {
  data <- withr::with_seed(3, factor_study(1200, trials = 2, noise = 0.02))
  people <- data[data$trial == 1 & data$task == "a", c("fam", "zyg", "sex", "age")]
  people[letters[1:4]] <- split(data$true[data$trial == 1], data$task[data$trial == 1])
  sem <- function(formula, ...) {
    twin_sem(formula, people, "fam", "zyg", bounded = "matrices", robust = FALSE, ...)
  }
  for (model in list("common", "f =~ a + b + c \n d ~ f")) {
    ours <- short_hlm(by_task, data, model = model, seed = 1)
    theirs <- sem(cbind(a, b, c, d) ~ 1, model = model)
    expect_agreement(heritability(ours), heritability(theirs), c("effect", "component"))
    expect_agreement(twin_paths(ours), twin_paths(theirs), c("component", "lhs", "op", "rhs"))
  }
  first <- transform(data[data$task == "a", ], a = y)
  ours <- short_hlm(a ~ (1 | fam / subj), first, group = "sex", equal = "genes", seed = 1)
  theirs <- sem(a ~ 1, group = "sex", equal = "genes")
  expect_agreement(heritability(ours), heritability(theirs), c("group", "component"))
  at <- list(age = c(10, 14))
  ours <- short_hlm(a ~ (1 | fam / subj), first, moderator = ~age, seed = 1)
  theirs <- sem(a ~ 1, moderator = ~age)
  keys <- c("age", "component")
  expect_agreement(heritability(ours, at = at), heritability(theirs, at = at), keys)
})

test_that("the noise follows groups and moderators, and only a formula stops it", {
  data <- withr::with_seed(4, {
    data <- with_sex_and_age(twin_grid(600, trial = 1:4))
    noise <- exp(-0.15 * (data$age - 12)) * ifelse(data$sex == "M", 2, 1)
    cbind(data, y = ace_value(data, sqrt(0.7), 0, sqrt(0.3)) + rnorm(nrow(data), 0, noise))
  })
  fit <- short_hlm(y ~ (1 | fam / subj), data, group = "sex", moderator = ~age, structure = "ae")
  table <- heritability(fit, at = list(age = c(10, 14)))
  expect_equal(names(table)[1:4], c("effect", "group", "age", "component"))
  expect_within(share(table, "h2")$estimate, 0.7, 0.2)
  ratios <- exp(c(0.3, -0.3)) * rep(1:2, each = 2)
  expect_within(log(share(table, "Rv")$estimate / ratios), 0, 0.2)
  reliability <- twin_reliability(fit, at = list(age = c(10, 14)))
  expect_within(reliability$estimate, 1 / (1 + ratios^2 / 4), 0.07)
  expect_output(print(fit), "noise\\s+of\\s+y\\s+could\\s+vary\\s+with\\s+sex,\\s+age")
  new <- data.frame(sex = "F", age = c(7.77, 16.16), zyg = "MZ")
  spread <- apply(posterior_predict(fit, new, re_formula = NA, seed = 1), 2, sd)
  expect_within(log(spread), -0.15 * (new$age - 12), 0.2)
  alike <- short_hlm(list(y ~ (1 | fam / subj), sigma ~ zyg), data, group = "sex", structure = "ae")
  expect_gt(-diff(share(heritability(alike), "h2")$estimate), 0.3)
})

test_that("signs and order do not switch, even from chains that start in other copies", {
  data <- withr::with_seed(5, {
    data <- twin_grid(500, trial = 1:2, task = letters[1:5])
    task <- match(data$task, letters)
    cbind(data, y = c(0.9, -0.9, 0.9, -0.8, 0)[task] * ace_value(data, 0.95, 0, 0.3) +
      c(0, 0.3, 0.5, 0.5, 0.7)[task] * ace_value(data, 0.2, 0, 1) +
      ace_value(data, 0.3, 0, 0.3, task) + rnorm(nrow(data), 0, 0.3))
  })
  loadings <- c(0.9, -0.9, 0.9, -0.8, 0, 0, 0.3, 0.5, 0.5, 0.7)
  names <- sprintf("loading__F%d__%s", rep(1:2, each = 5), letters[1:5])
  init <- list(list(loading = loadings), list(loading = -loadings[c(6:10, 1:5)]))
  fit <- suppressWarnings(classes = "heritwin_warning", twin_hlm(by_task, data, "zyg",
    structure = "ae", model = "common", factors = 2, chains = 2, warmup = 150, iter = 400,
    init = init, seed = 1
  ))
  by_chain <- apply(fit$draws[, , names], 2:3, median)
  expect_within(by_chain[1, ], by_chain[2, ], 0.05)
  expect_within(abs(by_chain[1, ]), abs(loadings), 0.15)
  signs <- apply(sign(fit$draws[, , names[c(1:4, 8:10)]]), 3, function(x) abs(mean(x)))
  expect_equal(unname(signs), rep(1, 7))
  table <- heritability(fit)
  expect_within(c(share(table, "h2", "F1")$estimate, share(table, "h2", "F2")$estimate), 1:0, 0.2)
})

test_that("items that are answered once give the factor, and their liabilities' shares", {
  data <- withr::with_seed(6, {
    data <- twin_grid(400, task = letters[1:4])
    liability <- 2 * ace_value(data, sqrt(0.6), 0, sqrt(0.4)) + rlogis(nrow(data))
    cbind(data, answer = findInterval(liability, c(-1, 1)))
  })
  fit <- suppressWarnings(classes = "heritwin_warning", twin_hlm(by_item, data, "zyg",
    structure = "ae", model = "common", chains = 1, warmup = 80, iter = 200, seed = 1
  ))
  table <- heritability(fit)
  expect_within(share(table, "h2", "F1")$estimate, 0.6, 0.15)
  expect_within(share(table, "h2", "a")$estimate, 2.4 / (4 + pi^2 / 3), 0.12)
  paths <- twin_paths(fit, TRUE)
  expect_within(paths$estimate[paths$op == "=~"], sqrt(4 / (4 + pi^2 / 3)), 0.1)
})

test_that("these fits have every method, and their plots", {
  fits <- list(
    quick_hlm(by_task, two, group = "sex", moderator = ~age),
    quick_hlm(by_task, tasks, model = c("common", "block: C", "F1 ~~ 0 * F1")),
    quick_hlm(by_task, tasks, model = "f =~ `b - a` + k * `c - a` + `d - a` \n twice := 2 * k")
  )
  for (fit in fits) {
    expect_setequal(method_outcomes(fit), "result")
    expect_s3_class(plot(fit, type = "paths"), "ggplot")
    expect_equal(unique(genetic_cor(fit)$component), c("rG", "rC", "rE", "rP"))
  }
  expect_setequal(plot(fits[[1]])$data$measure, c("Variance", "Share of variance"))
  expect_equal(share(heritability(fits[[2]]), "c2", "F1")$upper, 0)
  paths <- twin_paths(fits[[3]])
  expect_equal(paths$estimate[paths$label == "twice"], 2 * paths$estimate[paths$label == "k"])
  expect_match(report_content(fits[[2]])$method, "modified common-pathway", all = FALSE)
  single <- quick_hlm(y ~ (1 | fam), once[once$task == "a", ], structure = "ace")
  expect_equal(twin_paths(single, TRUE)$estimate, heritability(single)$estimate[1:3])
})

test_that("equal shares are equal, and the order of the rows changes nothing", {
  fit <- quick_hlm(by_task, two, group = "sex", equal = "shares")
  table <- heritability(fit)
  expect_equal(diff(share(table, "h2", "b")$estimate), 0)
  turned <- quick_hlm(by_task, two[rev(seq_len(nrow(two))), ], group = "sex", equal = "shares")
  expect_equal(heritability(turned), table, tolerance = 1e-4)
})

test_that("what cannot be fitted is refused by name", {
  refused <- function(pattern, formula = by_task, data = tasks, ...) {
    expect_refusal(quick_hlm(formula, data, ...), pattern)
  }
  refused("log\\(trial\\), which varies within 180 people", moderator = ~ age + log(trial))
  refused("`group` has task, which varies within", group = "task")
  refused("y, which is a response", moderator = ~y)
  refused("moderator sexM does not vary freely", group = "sex", moderator = ~sex)
  refused("`group` acts on components", group = "sex", structure = "zygosity")
  refused("needs 2 or more effects.*only y", y ~ (1 | fam / subj), model = "common")
  refused("needs 3 or more effects.*only a and b", data = two, model = "independent")
  refused("do not identify.*loading__f__a", model = "f =~ NA * a + b + c + d")
  refused("do not identify.*loading__F2__a", model = "common", factors = 2, structure = "e")
  refused("names z, which is neither an effect", model = "f =~ a + b + z")
  refused("b - a, which is a sum", model = "f =~ a + b + `b - a`")
  refused("k > 0.*constraint", model = "f =~ a + k * b + c + d \n k > 0")
  refused("a ~~ 0.1 \\* b.*constraint", model = "f =~ a + b + c + d \n a ~~ 0.1 * b")
  refused("about a mean", model = "f =~ a + b + c + d \n f ~ 1")
  refused("answers a once", by_item, once, model = "f =~ a + b + c + d \n a ~~ b")
  refused("Items can share a factor", by_item, once)
  floored <- transform(once[once$task == "a", ], y = pmax(y, -0.5))
  refused("piles up", y ~ (1 | fam), floored, moderator = ~age)
  refused("`factors` applies", factors = 2)
  refused("in group \"M\"", data = two[two$zyg == "DZ" | two$sex == "F", ], group = "sex")
  expect_refusal(twin_paths(quick_hlm(by_task, two)), "with components")
})

# With standard errors that swamp everything, the prior must integrate to 1, over all the copies
# of a factor.
test_that("the evidence has every constant of these models' priors", {
  data <- transform(once[once$fam <= 16 & once$task != "d", ], s = 1e6)
  settings <- sampling_settings(4, 1300, 300, 1, list(), 1, "ae")
  prior <- c(b = "normal(0, 1)", loading = "normal(0, 1)", sd = "gamma(4, 4)")
  for (changes in list(list(model = "common"), list(model = "f =~ NA * a + b + c \n f ~~ 1 * f",
    group = "sex", equal = "shares"
  ))) {
    arguments <- c(list(zyg = "zyg", structure = "ae", robust = FALSE, prior = prior), changes)
    parts <- parse_hlm_formula(y | se(s) ~ 0 + task + (0 + task | fam / subj))
    model <- c(hlm_model(parts, data, arguments), tempering = 1)
    expect_length(prior_symmetries(model), 1)
    found <- withr::with_seed(1, marginal_likelihood(model, settings, 1))
    expect_within(found$log_evidence, sum(dnorm(data$y, 0, 1e6, TRUE)), 0.1)
  }
})

test_that("the evidence finds moderation, and groups that differ, only where they are", {
  data <- withr::with_seed(7, {
    data <- with_sex_and_age(twin_grid(400, trial = 1:3))
    true <- ace_value(data, 0.8 + 0.15 * (data$age - 12), 0, 0.5)
    cbind(data, y = true + rnorm(nrow(data), 0, 0.5))
  })
  found <- twin_compare(short_hlm(y ~ (1 | fam / subj), data,
    group = "sex", moderator = ~age, structure = "ae", seed = 1
  ))
  expect_equal(found$model, c("ACE", "AE", "CE", "E"))
  expect_gt(attr(found, "genes")[[1]], 3)
  expect_output(print(found), "for\\s+.No\\s+moderation")
  rivals <- summary(found)$tables[[3]]
  expect_lt(rivals$bayes_factor[rivals$model == "No moderation"], 0.01)
  expect_gt(rivals$bayes_factor[rivals$model == "Same variances"], 3)
})
