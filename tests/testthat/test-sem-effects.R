studies <- design_studies()
peers <- read_fixture("designs")
rated <- studies$rated
contrast <- "y ~ b * sibling.y"
estimate_of <- function(fit, label) fit$parameters$estimate[fit$parameters$label == label]

test_that("a sibling's effect has the direct likelihood, with siblings and missing values", {
  fit <- fit_twins(y ~ 1, rated, type = "ace", model = contrast)
  expect_within(fit$parameters$estimate, peers$sibling[c("b", "a", "c", "e")], 0.002)
  expect_within(fit$loglik, peers$sibling[["loglik"]], 0.001)
  expect_equal(share_estimates(fit), proportions(unlist(fit$components))[1:2], ignore_attr = TRUE)
  expect_equal(logLik(update(fit, model = twin_syntax(fit))), logLik(fit))
  moved <- transform(rated, y = 100 + 30 * y)[withr::with_seed(1, sample(nrow(rated))), ]
  expect_equal(estimate_of(update(fit, data = moved), "b"), estimate_of(fit, "b"), tolerance = 1e-5)
})

test_that("dominance is no evidence for a sibling's effect, however the test is asked for", {
  usual <- fit_twins(y ~ 1, twin_simulate(2000, 2000, 0.2, 0, 0.5, seed = 1))
  fit <- update(usual, model = contrast)
  expect_equal(anova(usual, fit)$chisq[1], anova(fit)$chisq[2], tolerance = 1e-4)
  expect_gt(anova(fit)$p.value[2], 0.01)
  expect_lt(anova(update(fit, type = "ace"))$p.value[2], 0.01)
})

test_that("a twin without a row still has an effect", {
  twins <- twin_simulate(300, 300, relatives = list(sibling = -0.3), seed = 1)
  twins$y[seq(2, nrow(twins), 6)] <- NA
  fit <- fit_twins(y ~ 1, twins, type = "ae", model = contrast)
  expect_equal(update(fit, data = twins[!is.na(twins$y), ])$loglik, fit$loglik)
  parts <- as.list(stats::setNames(fit$parameters$estimate, c("b", "a", "e")))
  effects <- solve(matrix(c(1, -parts$b, -parts$b, 1), 2))
  implied <- vapply(c(1, 0.5), function(genes) {
    own <- genes * parts$a + diag((1 - genes) * parts$a + parts$e, 2)
    cov2cor(effects %*% own %*% t(effects))[2]
  }, 0)
  expect_equal(share_estimates(fit, c("rMZ", "rDZ")), implied)
  complete <- twins$subj[twins$fam %% 3 != 1 & twins$zyg == "DZ"]
  drawn <- simulate(fit, 60, seed = 1)[as.character(complete), ]
  expect_within(
    cor(c(as.matrix(drawn[c(TRUE, FALSE), ])), c(as.matrix(drawn[c(FALSE, TRUE), ]))), implied[2],
    0.03
  )
})

test_that("each sex can have its own path, in pairs of opposite sex too", {
  people <- twin_simulate(400, 600, sex = TRUE, seed = 1)
  paths <- c(F = -0.3, M = 0.1)
  mixed <- function(y, sex, b) solve(diag(2) - b[sex] * (1 - diag(2)), y)
  people$y <- unlist(lapply(split(people, people$fam), function(x) mixed(x$y, x$sex, paths)))
  fit <- fit_twins(
    y ~ 1, people, type = "ae", group = "sex", equal = "genes", model = "y ~ sibling.y"
  )
  b <- stats::setNames(fit$parameters$estimate[fit$parameters$op == "~"], c("F", "M"))
  sds <- sqrt(unlist(fit$components))
  people$rest <- residuals(fit)
  direct <- vapply(split(people, people$fam), function(x) {
    own <- tcrossprod(sds[paste0(x$sex, ":A")]) * if (x$zyg[1] == "MZ") 1 else (1 + diag(2)) / 2
    effects <- mixed(diag(2), x$sex, b)
    covariance <- effects %*% (own + diag(sds[paste0(x$sex, ":E")]^2)) %*% t(effects)
    -(log(det(2 * pi * covariance)) + sum(x$rest * solve(covariance, x$rest))) / 2
  }, 0)
  expect_equal(fit$loglik, sum(direct))
})

test_that("children of twins have OpenMx's fit, whatever is written of their genes", {
  fit <- fit_children(
    studies$children, "y ~ p * parent.x \n block: A \n x ~~ y", assortment = FALSE
  )
  expect_within(estimate_of(fit, "p"), peers$children[["p"]], 0.001)
  expect_within(fit$components$A[-2], peers$children[c("A11", "A12", "A22")], 0.002)
  expect_within(fit$loglik, peers$children[["loglik"]], 0.001)
  expect_match(fit$census$notes, "takes as 0: x ~~ y in C, x ~~ y in E", all = FALSE)
  expect_equal(update(fit, model = "y ~ p * mother.x + p * father.x")$loglik, fit$loglik)
  expect_identical(update(fit, model = "y ~ mother.x + father.x")$df, fit$df + 1L)
  expect_identical(anova(fit)$df[2], 1L)
  expect_identical(genetic_cor(fit)$status, c("ok", "not identified", "not identified", "ok"))
})

test_that("spouses' likeness is estimated, as in the likelihood with every link", {
  fit <- fit_children(studies$assorted)
  found <- c(estimate_of(fit, "p"), estimate_of(fit, "assortment"), fit$components$A[2])
  expect_within(found, peers$assortment[c("p", "r", "ag")], 0.01)
  expect_equal(logLik(update(fit, model = twin_syntax(fit))), logLik(fit))
  expect_identical(update(fit, assortment = 0.3)$df, fit$df - 1L)
})

test_that("a parent without a row, or without a value, still has an effect", {
  people <- studies$children
  is_spouse <- people$generation == 2 & people$zyg == "NotTwin"
  fit <- fit_children(people[!is_spouse, ])
  expect_equal(fit_children(transform(people, x = replace(x, is_spouse, NA)))$loglik, fit$loglik)
  expect_match(fit$census$choices$seen, "Fewer than 20 couples", all = FALSE)
  drawn <- simulate(fit, 30, seed = 1)
  spread <- mean(vapply(drawn, function(x) var(x[, "y"], na.rm = TRUE), 0))
  expect_within(spread, var(people$y, na.rm = TRUE), 0.05)
})

test_that("the summary names the model whose mark the data show", {
  cautions <- function(...) paste(summary(fit_twins(y ~ 1, ...))$cautions, collapse = " ")
  twins <- twin_simulate(1000, 1000, 0.7, 0, relatives = list(sibling = -0.2), seed = 1)
  expect_match(cautions(twins), "mark of a contrast.*y ~ b \\* sibling.y")
  expect_no_match(cautions(twins), "type = \"ade\"")
  expect_match(cautions(twins, type = "ade"), "sibling.y")
  expect_identical(cautions(twins, model = contrast), "")
  expect_no_match(cautions(twin_simulate(1000, 1000, 0.2, 0, 0.5, seed = 1)), "sibling.y")
  families <- twin_simulate(
    600, 600, 0, 0, relatives = list(parent = 0.7, h2 = 0, c2 = 0.9), seed = 1
  )
  families$y <- ifelse(is.na(families$y), families$x, families$y / sd(families$y, na.rm = TRUE))
  expect_match(
    cautions(families, person = "subj", mother = "mother", father = "father"),
    "cousins are far more alike.*parent.x"
  )
})

test_that("an effect that the design cannot identify is refused by its cause", {
  twins <- rated[rated$zyg != "sib" & rated$fam %% 4 %in% 1:2, ]
  refusal <- function(data, model, pattern, ...) {
    expect_refusal(fit_twins(y ~ 1, data, model = model, ...), pattern)
  }
  refusal(twins, contrast, "cannot identify `y ~ sibling.y`.*both kinds of pair", type = "ce")
  refusal(twins[twins$zyg == "MZ", ], contrast, "cannot identify `y ~ sibling.y`", type = "ae")
  refusal(twins[!duplicated(twins$fam), ], contrast, "needs twins or siblings")
  refusal(twins, "y ~ parent.y", "needs parents and their children")
  refusal(twins, "y ~ sibling.z", "relative's z, which is not a trait")
  refusal(twins, "block: A; y ~ sibling.y", "above the first block")
  refusal(twins, "y ~ 1.5 * sibling.y", "between -1 and 1")
  refusal(twins, contrast, "no components", type = "u")
  children <- studies$children
  expect_refusal(fit_children(children, "y ~ parent.x + sibling.y"), "combined with each other")
  expect_refusal(
    fit_children(transform(children, y = ifelse(is.na(y), x, y)), "y ~ parent.y", y ~ 1),
    "every generation"
  )
  only_spouses <- transform(children, x = replace(x, zyg != "NotTwin", NA))
  expect_refusal(fit_children(only_spouses), "cannot identify `y ~ parent.x`")
})
