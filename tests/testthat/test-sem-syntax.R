people <- structured_twins("common")
written <- function(..., formula = four_traits, group = NULL) {
  fit_classic(formula, people, model = c(...), type = "ae", group = group)
}
estimates <- function(fit, label) {
  built <- rebuild_model(fit)
  paths <- estimate_quantities(built, path_quantities(built, FALSE))
  paths$estimate[paths$label == label]
}

# Factors, regressions and covariances among seven traits, all of which it names.
random_syntax <- function(groups) {
  traits <- sample(paste0("v", 1:7))
  modified <- function(names, choices) paste0(sample(choices, length(names), TRUE), names)
  labels <- c("", "", "", "", "a*", "b*", "0.5*", if (groups > 1) c("c(a, d)*", "c(0.3, NA)*"))
  factors <- paste0("f", seq_len(sample(0:2, 1)), recycle0 = TRUE)
  loadings <- vapply(factors, function(name) {
    own <- sample(traits[1:5], sample(3, 1))
    own <- c(modified(own[1], c("", "", "NA*")), modified(own[-1], labels))
    paste(name, "=~", paste(own, collapse = " + "))
  }, "")
  variables <- c(sample(c(factors, traits[6:7])), traits[1:5])
  pairs <- utils::combn(variables, 2)[, sample(choose(length(variables), 2), 6)]
  pairs <- pairs[, !(pairs[1, ] %in% factors & pairs[2, ] %in% traits[1:5]), drop = FALSE]
  is_path <- stats::runif(ncol(pairs)) < 0.7
  lines <- c(loadings, ifelse(
    is_path, paste(pairs[2, ], "~", modified(pairs[1, ], labels)),
    paste(pairs[1, ], "~~", modified(pairs[2, ], c("", "", "0*", "w*")))
  ))
  unnamed <- traits[!vapply(traits, function(name) any(grepl(name, lines)), NA)]
  variances <- sprintf("%s ~~ %s%s", unnamed, ifelse(unnamed == "v1", "w*", ""), unnamed)
  paste(c(lines, variances), collapse = "\n")
}

test_that("random models have the free parameters that lavaan::sem() gives them", {
  skip_if_not_installed("lavaan")
  withr::local_seed(1)
  twins <- sem_families(30, 30, e = diag(7), a = diag(7), c = 0)
  names(twins) <- sub("^y", "v", names(twins))
  twins$half <- twins$fam %% 2
  samples <- lapply(list(NULL, "half"), function(group) {
    fit_sem(cbind(v1, v2, v3, v4, v5, v6, v7) ~ 1, twins, type = "e", group = group)$data
  })
  key <- function(table, group) {
    swap <- table$op == "~~" & table$lhs > table$rhs
    ends <- ifelse(swap, paste(table$rhs, table$lhs), paste(table$lhs, table$rhs))
    sort(paste(ends, table$op, group))
  }
  for (groups in rep(1:2, if (is_slow_run()) 300 else 25)) {
    syntax <- random_syntax(groups)
    data <- samples[[groups]]
    model <- rlang::exec(sem_model, "e", !!!read_form(data, syntax, 1, NULL, "none"))
    structure <- build_model(data, model)$structure
    ours <- structure$table[!is.na(structure$table$tie), ]
    # These are the defaults of sem(), which could not go on to fit every such model.
    theirs <- suppressWarnings(lavaan::lavaanify(syntax, auto = TRUE, ngroups = groups))
    theirs <- theirs[theirs$free > 0 & theirs$op != "~1", ]
    expect_identical(
      key(ours, match(ours$group, levels(data$people$group))), key(theirs, theirs$group),
      label = syntax
    )
    distinct <- sum(!duplicated(theirs$label, incomparables = ""))
    expect_identical(count_free_parameters(structure), distinct, label = syntax)
  }
})

test_that("a block constrains its own component, and leaves the others free", {
  genes <- written("block: A", "g =~ y1 + y2 + y3 + y4")
  expect_equal(genes$df, written("cholesky")$df - 2)
  expect_within(genes$components$E, written("cholesky")$components$E, 0.02)
  expect_equal(written("block: E", "y1 ~~ 0 * y2")$df, written("cholesky")$df - 1)
  expect_equal(written("block: A", "y2 ~ y1")$df, written("cholesky")$df - 2)
  expect_equal(written("f =~ y1 + y2 + y3", "y4 ~~ y4", "block: A", "f =~ y4")$df, 8 + 13)
})

test_that("equal labels are equal across groups, blocks and kinds of row", {
  expect_equal(diff(estimates(written("y2 ~ a * y1", group = "sex"), "a")), 0)
  by_group <- estimates(written("f =~ y1 + y2 + y3 + y4", "y1 ~~ v * y1", group = "sex"), "v")
  expect_equal(by_group[1:2], by_group[3:4], tolerance = 1e-5)
  free <- written("f =~ y1 + y2 + y3 + y4")
  blocked <- written("f =~ y1 + y2 + y3 + y4", "y1 ~~ v * y1", "block: A", "y2 ~~ v * y2")
  expect_equal(blocked$df, free$df - 1)
  expect_equal(diff(estimates(blocked, "v")[1:2]), 0, tolerance = 1e-5)
  mixed <- written("f =~ y1 + v * y2 + y3 + y4", "y1 ~~ v * y1")
  expect_equal(mixed$df, free$df - 1)
  expect_equal(estimates(mixed, "v")[1], sum(estimates(mixed, "v")[-1]), tolerance = 1e-5)
})

test_that("lavaan's other spellings give the same model", {
  plain <- written("f =~ y1 + k * y2 + -0.5 * y3 + k * y4")
  spellings <- c(
    "f =~ y1 + start(0.5) * y2 + # a note; more \r\n (-1 / 2) * y3 \n + equal('f=~y2') * y4",
    "f = ~ 1 * y1 + label(\"k\") * y2; f =~ -0.5 * y3 + NA * y4 + m * y4 ! a comment \n k == m",
    "f =~ y1 + 0.5 ? y2 + k * y2 + -0.5 * `y3` + 'k' * y4"
  )
  for (syntax in spellings) expect_equal(logLik(written(syntax)), logLik(plain))
  expect_equal(written("y3 + y4 ~ y1 + y2")$loglik, written("y3 ~ y1 + y2; y4 ~ y2 + y1")$loglik)
})

test_that("what could be read in two ways is refused by its line", {
  expect_refusal(written("f =~ a * y1 + 2 * y2 + b * y2 + y3", "a == b"), "a == b.*at 1 and 2")
  expect_refusal(written("y2 ~ b * y1", "k := b", "k := 2 * b"), "k := 2 . b.*a second time")
  expect_refusal(written("y2 ~ b * y1", "b := 2 * b"), "b := 2 . b.*a second time")
  expect_refusal(written("y2 ~ 2 * k * y1"), "2 . k . y1.*cannot be read")
  expect_refusal(written("y2 ~ a * y1", "y2 ~ b * y1"), "b . y1.*contradicts")
  expect_refusal(written("y1 ~~ y2", "y2 ~~ y1"), "y2 ~~ y1.*changes nothing")
  expect_refusal(written("y2 ~ b * y1", "k := log(b, 2)"), "log.b, 2.*cannot be read")
  expect_refusal(written("y2 ~ b * y1", "k := b + 'x'"), "k := b.*cannot be read")
  expect_refusal(written("y2 ~ equal('y3~y1') * y1"), "refers to .y3~y1")
  expect_refusal(written("y2 ~ y1", "y3"), "y3. of .model. cannot be read")
  expect_refusal(written("y2 ~ {x} * y1"), "cannot be read")
})

test_that("a marker of ordered items is fixed, and the others' limits are those of its scale", {
  items <- people
  items[paste0("y", 1:3)] <- lapply(people[paste0("y", 1:3)], function(y) y > 0)
  fit <- fit_classic(
    cbind(y1, y2, y3) ~ 1, items, type = "ae",
    model = "f =~ NA * y1 + a * y1 + b * y2 + y3 \n f ~~ 1 * f \n ratio := b / a"
  )
  limits <- function(paths, row) unlist(paths[row, c("lower", "estimate", "upper")])
  marked <- expect_no_warning(twin_paths(update(fit, model = "f =~ y1 + y2 + y3")))
  expect_within(limits(marked, 1), 1, 1e-5)
  paths <- twin_paths(fit)
  expect_within(limits(marked, 2), limits(paths, nrow(paths)), 2e-3)
})

test_that("factors have the same sign and order in every group", {
  # The second factor is bipolar, so that the sum of its loadings says nothing of its sign.
  loadings <- cbind(c(0.7, 0.7, 0.6, 0.6), c(0.6, -0.6, 0.6, -0.6))
  parts <- lapply(list(a = c(0.8, 0.1), c = c(0.02, 0.02), e = c(0.2, 0.9)), function(shares) {
    loadings %*% diag(shares) %*% t(loadings) + diag(0.1, 4)
  })
  for (seed in 1:3) {
    twins <- rlang::exec(sem_families, 300, 600, !!!parts, seed = seed)
    twins$half <- twins$fam %% 2
    for (setting in list(c("sex", "ae"), c("sex", "ace"), c("half", "ae"))) {
      fit <- fit_sem(
        four_traits, twins, model = "common", factors = 2, group = setting[1], type = setting[2]
      )
      own <- subset(fit$parameters, op == "=~")
      by_group <- split(own$estimate, own$group)
      expect_within(by_group[[1]], by_group[[2]], 0.4)
      rebuilt <- rebuild_model(fit)
      deviance <- sem_evaluate_cpp(sem_spec(rebuilt), rebuilt$estimates)$deviance
      expect_equal(rebuilt$location$log_jacobian - deviance / 2, fit$loglik)
    }
  }
})

test_that("a limit is found beyond where a variance would stall it", {
  # A share of a covariance is a path times a variance, and can turn negative only by the path.
  lost <- vapply(1:2, function(seed) {
    fit <- fit_structure("simplex", structured_twins("simplex", 120, seed = seed), robust = FALSE)
    shares <- expect_no_warning(genetic_cor(fit, share = TRUE))
    sum(!is.finite(shares$lower + shares$upper))
  }, 0)
  expect_equal(lost, c(0, 0))
})
