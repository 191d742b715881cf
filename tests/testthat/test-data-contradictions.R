# Samples and columns that contradict what a model takes them for. All the data are synthetic.
twins <- sem_families(150, 150)
fit_twins <- function(data, formula = y1 ~ 1, ...) twin_sem(formula, data, "fam", "zyg", ...)
one_row_each <- function(people, personal, shared = NULL) {
  wide <- data.frame(zygosity = people$zyg, people[shared])[people$member == 1, , drop = FALSE]
  for (name in personal) wide[paste0(name, "_T", 1:2)] <- split(people[[name]], people$member)
  wide
}
by_sex <- local({
  is_mixed <- tapply(twins$sex, twins$fam, anyDuplicated)[twins$fam] == 0
  transform(twins, zyg = paste0(zyg, ifelse(is_mixed, "OS", sex)))
})

test_that("recruitment is found beside controls, in a group, at a floor and in 30 pairs", {
  people <- transform(sem_families(2000, 2000, 0.7, 0), ill = y1 > 1.3)
  has_case <- people$fam %in% people$fam[people$ill]
  cases <- people[has_case, ]
  pattern <- "recruited through an affected member"
  expect_refusal(fit_twins(rbind(cases, people[!has_case, ][1:40, ]), ill ~ 1), pattern)
  both <- rbind(cbind(cases, from = "clinic"), transform(people, fam = -fam, from = "register"))
  expect_refusal(fit_twins(both, ill ~ 1, group = "from"), "group clinic seem to be recruited")
  expect_refusal(twin_describe(both, "ill", "fam", "zyg", group = "from"), "group clinic")
  floored <- function(x) transform(x, score = pmax(y1, 1.3), side = -!ill)
  expect_refusal(fit_twins(floored(cases), score | cens(side) ~ 1), pattern)
  population <- floored(people[people$fam %% 8 == 0, ])
  expect_equal(nobs(fit_twins(population, score | cens(side) ~ 1)), 1000)
  withr::local_seed(1)
  found <- replicate(100, {
    few <- cases[cases$fam %in% sample(unique(cases$fam), 30), ]
    seems_recruited(few$ill, group_index(few$fam))
  })
  expect_gt(mean(found), 0.8)
  # Of the 15 ways to place two people in three pairs, 12 part them.
  expect_equal(c(chance_of_so_few(0, 2, 3), chance_of_so_few(1, 2, 3)), c(12 / 15, 1))
})

test_that("labels that the model's sexes contradict are refused, and a very few are counted", {
  pattern <- "labels and the sexes in sex disagree"
  expect_length(fit_twins(by_sex, y1 ~ sex)$census$notes, 0)
  expect_length(fit_twins(transform(by_sex, sex = 1 + (sex == "F")), y1 ~ sex)$census$notes, 0)
  first <- transform(by_sex, sex = rep(sex[member == 1], each = 2))
  expect_refusal(fit_twins(first, y1 ~ sex), pattern)
  expect_refusal(fit_twins(transform(first, sex = 1 + (sex == "F")), group = "sex"), pattern)
  expect_refusal(twin_falconer(first, "y1", "fam", "zyg", ~sex), pattern)
  expect_refusal(twin_sem_wide("y1", "sex", data = one_row_each(by_sex, "y1", "sex")), pattern)
  expect_equal(nobs(twin_sem_wide("y1", "sex", data = one_row_each(by_sex, c("y1", "sex")))), 600)
  expect_equal(nobs(fit_twins(first)), 600)
  of_pair <- transform(by_sex, sex = substring(zyg, 3))
  expect_equal(nobs(fit_twins(of_pair, y1 ~ sex)), 600)
  swapped <- function(ids) {
    transform(by_sex, sex = ifelse(fam %in% ids, chartr("FM", "MF", sex), sex))
  }
  expect_refusal(fit_twins(swapped(1:300), y1 ~ sex), pattern)
  expect_match(fit_twins(swapped(1:2), y1 ~ sex)$census$notes, "2 pairs whose label disagrees")
  expect_equal(
    sex_of_labels(c("MZ", "MZM", "dzff", "DZFM", "female MZ", "identical men", "sister", NA)),
    c(NA, "m", "f", "opposite", "f", "m", NA, NA)
  )
})

test_that("MZ twins' sexes are checked in the column that the model uses", {
  unlike <- ifelse(twins$fam <= 30, c("F", "M")[twins$member], twins$sex)
  with_column <- function(name) {
    fit_twins(`[[<-`(twins, name, value = unlike), stats::reformulate(name, "y1"))
  }
  for (name in c("sex_at_birth", "demo_sex_v2", "BiologicalSex")) {
    expect_refusal(with_column(name), paste("MZ twins have different sexes in", name))
  }
  for (name in c("had_sex", "teacher_gender")) expect_equal(nobs(with_column(name)), 600)
})

test_that("a table's name says whether it holds kinship, or else the user is asked", {
  people <- transform(twins[twins$zyg == "DZ", ], key = 99900 + seq_along(fam))
  pairs <- data.frame(matrix(people$key, ncol = 2, byrow = TRUE))
  fit <- function(x) twin_sem(y1 ~ 1, people, person = "key", relatedness = x)
  named <- function(name, value) `[[<-`(pairs, name, value = value)
  expected <- fit(named("value", 0.5))$components
  king <- data.frame(FID1 = 1, ID1 = pairs$X1, FID2 = 1, ID2 = pairs$X2, IBS0 = 0, Kinship = 0.25)
  x <- diag(150) %x% matrix(c(1, 0.5, 0.5, 1), 2)
  dimnames(x) <- list(people$key, people$key)
  expect_true("1e+05" %in% rownames(x))
  for (given in c(lapply(c("kin", "Phi", "coancestry"), named, 0.25), list(king, x))) {
    expect_equal(fit(given)$components, expected, tolerance = 1e-5)
  }
  expect_refusal(fit(named("value", 0.25)), "could be\\s+kinship")
  for (name in c("relatedness", "phi2", "PI_HAT")) {
    expect_no_match(toString(choice_sentences(fit(named(name, 0.25))$census)), "kinship")
  }
  expect_refusal(fit(unname(king)), "give three columns")
})

test_that("an answer that is none is no group, and a code is no sampling weight", {
  for (word in c("NA", "Don't know", "Prefer not to say", "Not reported")) {
    data <- transform(twins, g = c("F", "M", word)[1 + fam %% 3])
    expect_refusal(fit_twins(data, group = "g"), "looks\\s+like a code")
  }
  for (values in list(c("EU", "NA"), c("stable", "declined"), c("White", "Other/unknown"))) {
    expect_false(any(names_no_group(values)))
  }
  data <- transform(twins, w = ifelse(fam <= 3, 999, 0.5 + fam / 200))
  expect_refusal(fit_twins(data, weights = "w"), "w is 999 in 6 rows")
  expect_equal(nobs(fit_twins(data, weights = "w", na_codes = 999)), 594)
  expect_true(fit_twins(data, weights = "w", weight_type = "frequency")$converged)
  expect_equal(nobs(fit_twins(transform(twins, w = c(1, 2, 9)[1 + fam %% 3]), weights = "w")), 600)
})

test_that("a wide table gives sexes from its labels, and the covariates that `model` names", {
  alike <- by_sex[by_sex$zyg != "DZOS", ]
  wide <- one_row_each(alike, "y1", "age")
  fit <- twin_sem_wide("y1", data = wide, group = "sex")
  expect_equal(logLik(fit), logLik(fit_twins(alike, group = "sex")))
  expect_match(choice_sentences(fit$census), "read from the labels", all = FALSE)
  expect_equal(logLik(update(twin_sem_wide("y1", data = wide), group = "sex")), logLik(fit))
  expect_equal(
    logLik(update(fit, selCovs = "age")), logLik(fit_twins(alike, y1 ~ age, group = "sex"))
  )
  expect_refusal(twin_sem_wide("y1", data = one_row_each(by_sex, "y1"), group = "sex"), "DZOS")

  people <- sem_families(a = exchangeable(0.5, 0.7, 3), c = 0, e = exchangeable(0.5, 0.4, 3))
  traits <- c("y1", "y2", "y3")
  wide <- one_row_each(people, c(traits, "sex"), "age")
  model <- c("common", "F1 ~ sex + age")
  expected <- logLik(fit_twins(people, cbind(y1, y2, y3) ~ 1, type = "ae", model = model))
  expect_equal(logLik(twin_sem_wide(traits, data = wide, type = "ae", model = model)), expected)
  plain <- twin_sem_wide(traits, data = wide, type = "ae")
  expect_equal(logLik(update(plain, model = model)), expected)
})

test_that("a moderator that the user's function centres is drawn at fitted values", {
  assign("centred", function(x) x - mean(x), globalenv())
  withr::defer(rm("centred", envir = globalenv()))
  twins$ses <- rev(twins$age)
  drawn <- plot(fit_twins(twins, type = "ae", moderator = ~ centred(age)))$data
  expect_true(all(drawn$x %in% twins$age) && length(unique(drawn$x)) == 11)
  product <- fit_twins(twins, type = "ae", moderator = ~ I(centred(age) * ses))
  expect_true(all(is.finite(plot(product)$data$estimate)))
})

test_that("prints, summaries and diagrams show no id", {
  people <- transform(twins[twins$fam %% 5 == 0, ], mum = paste0("ZQ", fam %/% 10), x = rev(y1))
  people <- transform(people, fam = paste0("ZQ", fam), x = x + member)
  moderated <- fit_twins(people, type = "ae", moderator = ~ I(fam %in% c("ZQ5", "ZQ10") | age > 0))
  by_mother <- fit_twins(people, y1 ~ age + mum, type = "ae", mother = "mum")
  results <- list(
    moderated, by_mother, twin_cotwin(y1 ~ x + I(fam == "ZQ5"), people, "fam", "zyg"),
    twin_falconer(people, "y1", "fam", "zyg", ~ I(fam == "ZQ5") + I(fam != "ZQ5"))
  )
  for (x in results) expect_no_match(utils::capture.output(print(x), summary(x)), "ZQ")
  expect_length(grepRaw("ZQ", serialize(plot(moderated, "paths"), NULL)), 0)
  expect_equal(summary(by_mother)$coefficients$term, c("(Intercept)", "age"))
  expect_match(summary(by_mother)$model, "mum are not shown", all = FALSE)
  ordinary <- twin_cotwin(y1 ~ x + I(sex == "F"), people, "fam", "zyg")
  expect_match(summary(ordinary)$notes, 'sex == "F"', all = FALSE)
})
