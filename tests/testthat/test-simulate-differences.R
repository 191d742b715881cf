twin_correlation <- function(values) cor(t(matrix(values, 2)))[2]

test_that("the sexes have their own shares, means and SDs, and genes in part their own", {
  men <- list(h2 = 0.3, c2 = 0.4, mean = 1, sd = 2, rG = 0.5, rC = 0.8, opposite = 0.25)
  people <- twin_simulate(40000, 80000, h2 = 0.6, c2 = 0.1, sex = men, seed = 1)
  kind <- paste(people$zyg, ave(people$sex == "M", people$fam))
  expect_equal(c(table(kind)) / 2e4, c(3, 2, 3, 2, 2), ignore_attr = TRUE)
  expect_within(tapply(people$y, people$sex, mean), c(0, 1), 0.03)
  expect_within(tapply(people$y, people$sex, sd), c(1, 2), 0.02)
  z <- ave(people$y, people$sex, FUN = scale)
  across <- 0.5 * 0.5 * sqrt(0.6 * 0.3) + 0.8 * sqrt(0.1 * 0.4)
  expect_within(tapply(z, kind, twin_correlation), c(0.4, across, 0.55, 0.7, 0.7), 0.02)
  truth <- attr(people, "truth")
  expect_equal(truth$value[truth$component %in% c("rDZ", "rG")], c(0.4, 0.55, 0.5))
})

test_that("a moderator changes the paths and the mean", {
  slopes <- list(a = 0.2, e = -0.1, mean = 0.3)
  people <- twin_simulate(60000, 60000, sd = 2, moderator = slopes, seed = 1)
  expect_equal(twin_correlation(people$m), 1)
  expect_within(coef(lm(y ~ m, people)), c(0, 0.3), 0.03)
  truth <- attr(people, "truth")
  for (m in c(-1, 1)) {
    near <- people[abs(people$m - m) < 0.25, ]
    variances <- (sqrt(c(0.5, 0.2, 0.3)) + m * c(0.2, 0, -0.1))^2
    true <- with(truth[truth$m == m, ], setNames(value, component))
    expect_equal(true[c("h2", "c2", "e2")], proportions(variances), ignore_attr = TRUE)
    expect_within(var(near$y) / 4, sum(variances), 0.04)
    expect_within(tapply(near$y, near$zyg, twin_correlation), true[c("rDZ", "rMZ")], 0.03)
  }
  own <- twin_simulate(20000, 20000, moderator = list(h2 = 0.6, rE = 0.5), seed = 1)
  expect_within(tapply(own$m, own$zyg, twin_correlation), c(0.3, 0.6), 0.02)
  expect_within(cor(own$m, own$y), 0.5 * sqrt(0.4 * 0.3), 0.02)
})

test_that("an exposure's true slopes are those of strangers' and of co-twins' differences", {
  for (cut in list(NULL, list(prevalence = 0.3))) {
    exposure <- c(list(effect = 0.2, rG = 0.7, rC = -0.5, rE = 0.2), cut)
    people <- twin_simulate(60000, 60000, exposure = exposure, seed = 1)
    within <- vapply(split(people, people$zyg), function(twins) {
      coef(lm(diff(matrix(twins$y, 2))[1, ] ~ 0 + diff(matrix(twins$x, 2))[1, ]))
    }, 0)
    expect_within(c(coef(lm(y ~ x, people))[2], within), attr(people, "truth")$value, 0.02)
  }
  expect_within(mean(people$x), 0.3, 0.005)
})

test_that("features take siblings and trials, and refuse what they cannot be", {
  trials <- twin_simulate(4, 4, siblings = 1, twins = 1:3, trials = 3, sex = TRUE, seed = 1)
  expect_true(all(tapply(trials$sex, trials$subj, function(sex) length(unique(sex))) == 1))
  expect_refusal(twin_simulate(sex = list(rg = 0.5)), "`sex` must be a list.*rG")
  expect_refusal(twin_simulate(sex = list(h2 = 0.9)), "shares in `sex`")
  expect_refusal(twin_simulate(exposure = c(rG = 2)), "exposure\\$rG")
  expect_refusal(twin_simulate(sex = TRUE, moderator = TRUE), "`sex` and `moderator`")
  expect_refusal(twin_simulate(sex = TRUE, conditions = c("a", "b")), "`conditions`")
})
