# Inputs that look ordinary and would give wrong numbers. All the data are synthetic.
twins <- sem_families(150, 150)
h2_of <- function(fit) with(fit$components, c(A / Reduce(`+`, fit$components)))
done_by <- function(fit) paste(choice_sentences(fit$census), collapse = " ")
as_wide <- function(people, columns) {
  wide <- data.frame(zygosity = people$zyg[people$member == 1])
  for (name in columns) wide[paste0(name, "_T", 1:2)] <- split(people[[name]], people$member)
  wide
}

test_that("MZ twins of two sexes are refused by every analysis, and a very few are counted", {
  twins$y2 <- rev(twins$y1)
  with_unlike <- function(families) {
    transform(twins, sex = ifelse(fam %in% families, c("female", "M")[member], sex))
  }
  wrong <- with_unlike(11:40)
  traits <- c("y1", "y2")
  calls <- list(
    function(x) twin_sem(y1 ~ 1, x, "fam", "zyg"),
    function(x) twin_sem_wide("y1", data = as_wide(x, c("y1", "sex"))),
    function(x) twin_hlm(y1 ~ (1 | fam), x, "zyg", sample_prior = "only", chains = 1, seed = 1),
    function(x) twin_scan(x[traits], x, "fam", "zyg"),
    function(x) twin_describe(x, "y1", "fam", "zyg"),
    function(x) twin_cotwin(y1 ~ y2, x, "fam", "zyg"),
    function(x) twin_falconer(x, traits, "fam", "zyg"),
    function(x) genetic_cor(x, traits, "fam", "zyg", cores = 1)
  )
  for (call in calls) {
    expect_refusal(call(wrong), 'families "11", "12".*MZ twins have different sexes')
    expect_match(census_of(call(with_unlike(1:2)))$notes, "2 MZ pairs of different", all = FALSE)
  }
  renamed <- transform(wrong, geslacht = sex, sex = NULL)
  expect_refusal(twin_classify(renamed, traits, "fam", "zyg", sex = "geslacht"), "in geslacht")
  expect_refusal(twin_scan(twins[traits], renamed, "fam", "zyg", sex = "geslacht"), "in geslacht")
  expect_refusal(calls[[1]](transform(renamed, male = geslacht == "M")), "sexes in male")
  expect_equal(nobs(twin_scan(twins[traits], wrong, "fam", "zyg", sex = FALSE)), 600)
  unknown <- transform(twins, sex = replace(sex, seq(1, 100, 2), "unknown"))
  expect_length(calls[[1]](unknown)$census$notes, 0)
})

genotypes <- withr::with_seed(1, {
  frequency <- stats::runif(1000, 0.1, 0.5)
  draw <- function(p) matrix(stats::rbinom(100 * 1000, 1, rep(p, each = 100)), 100)
  strands <- replicate(4, draw(frequency), simplify = FALSE)
  child <- function() {
    Reduce(`+`, lapply(c(1, 3), function(k) ifelse(draw(0.5) == 1, strands[[k]], strands[[k + 1]])))
  }
  first <- child()
  rbind(first, first[1:50, ], child()[51:100, ])
})
genotyped <- withr::with_seed(2, data.frame(
  key = 1:200, y = c(scale(scale(genotypes) %*% stats::rnorm(1000))) + stats::rnorm(200, sd = 0.6)
))
genomic <- function(calls) {
  z <- scale(calls)
  x <- tcrossprod(replace(z, is.na(z), 0)) / tcrossprod(!is.na(z))
  `dimnames<-`(x, list(1:200, 1:200))
}
fit_related <- function(relatedness, data = genotyped, ...) {
  twin_sem(y ~ 1, data, person = "key", relatedness = relatedness, ...)
}

test_that("a matrix gives the same shares at any scale, in a model and in a scan", {
  x <- genomic(genotypes)
  fit <- fit_related(x / mean(diag(x)))
  for (scale in c(1e-8, 0.29, 0.5, 0.65, 3000)) {
    scaled <- fit_related(x * scale)
    expect_equal(scaled$components, fit$components, tolerance = 1e-5)
    expect_match(done_by(scaled), "divided by that")
  }
  scan <- twin_scan(genotyped["y"], genotyped, person = "key", relatedness = x / 3, type = "ae")
  expect_within(scan$table$h2, h2_of(fit), 1e-3)
  gaps <- transform(genotyped, y = replace(y, 1:60, NA))
  expect_equal(fit_related(x, gaps)$components, fit_related(x, gaps[-(1:60), ])$components)
  expect_refusal(fit_related(`diag<-`(x, 0)), "positive on its diagonal")
})

test_that("missing genotypes leave the estimate where it was", {
  complete <- fit_related(genomic(genotypes))
  lost <- withr::with_seed(3, stats::runif(length(genotypes)) < 0.05)
  x <- genomic(replace(genotypes, lost, NA))
  expect_lt(min(eigen(x)$values), -0.02)
  fit <- fit_related(x)
  expect_within(h2_of(fit), h2_of(complete), 0.02)
  expect_match(done_by(fit), "Negative eigenvalues were set to 0")
  expect_within(h2_of(fit_related(x * (x > 0.2))), h2_of(complete), 0.05)
})

test_that("a table of kinship is read as the same numbers in a matrix are", {
  people <- transform(twins, key = seq_along(fam), y = y1)
  pairs <- data.frame(matrix(people$key, ncol = 2, byrow = TRUE), R = rep(c(1, 0.5), each = 150))
  own <- data.frame(X1 = people$key, X2 = people$key, R = 1)
  halved <- function(table) transform(table, R = R / 2)
  named <- function(table) stats::setNames(table, c("IID1", "IID2", "KINSHIP"))
  people$kinship <- rep(pairs$R / 2, each = 2)
  doubled <- list(
    fit_related(halved(rbind(pairs, own)), people, "fam"),
    fit_related(named(halved(pairs)), people, "fam"),
    fit_related(halved(rbind(pairs, own[1:5, ])), people, "fam"),
    fit_related(halved(pairs), people, "fam", "zyg"), fit_related("kinship", people, "fam")
  )
  as_given <- list(fit_related(pairs, people, "fam"), fit_related(named(pairs), people, "fam"))
  expected <- twin_sem(y ~ 1, people, "fam", "zyg")$components
  for (fit in c(doubled, as_given)) expect_equal(fit$components, expected, tolerance = 1e-4)
  for (fit in doubled) expect_match(done_by(fit), "kinship, and doubled")
  for (fit in as_given) expect_no_match(done_by(fit), "kinship")
})

test_that("a father is one person, however many families list him", {
  flock <- data.frame(fam = rep(1:40, each = 4), role = 1:4)
  flock <- transform(flock,
    id = ifelse(role == 1, (fam + 3) %/% 4, 100 * fam + role),
    ma = (role > 2) * (100 * fam + 2), pa = (role > 2) * ((fam + 3) %/% 4)
  )
  flock$y <- withr::with_seed(1, stats::rnorm(5000))[flock$id]
  fit <- function(data, ...) fit_pedigree(y ~ 1, data, zyg = NULL, type = "ae", ...)
  for (data in list(flock, transform(flock, y = replace(y, role == 1, NA)))) {
    expect_refusal(fit(data), 'People "1", "2".* a row in each of several families')
  }
  expect_refusal(
    twin_scan(flock["y"], flock, "fam", person = "id", mother = "ma", father = "pa"),
    "a row in each"
  )
  expect_match(fit(flock[!duplicated(flock$id), ])$census$notes, "half sibling .240", all = FALSE)
  children <- flock[flock$role > 2, ]
  expect_match(done_by(fit(children)), "same parent, for 10 ids")
  expect_match(fit(children, id = NULL)$census$notes, "half sibling .240", all = FALSE)
  roles <- transform(flock, id = ifelse(role > 2, id, role), ma = 2 * (ma > 0), pa = 1 * (pa > 0))
  expect_equal(nobs(fit(roles)), 160)
  expect_refusal(fit(transform(children, ma = 0, pa = 0)), "Nobody has a known parent in ma and pa")
})

test_that("a code is no group, and a coded time is no time", {
  with_code <- function(code, values = 0:1) {
    transform(twins, cohort = ifelse(fam %% 12 == 0, code, values[1 + fam %% 2]))
  }
  calls <- list(
    function(x, ...) twin_sem(y1 ~ 1, x, "fam", "zyg", group = "cohort", ...),
    function(x, ...) {
      twin_sem_wide("y1", data = as_wide(x, c("y1", "cohort")), group = "cohort", ...)
    },
    function(x, ...) twin_describe(x, "y1", "fam", "zyg", group = "cohort", ...)
  )
  coded <- list(
    with_code(999), with_code(-9), with_code("-9", c("old", "young")), with_code("n/a", 1:2),
    transform(with_code(999), cohort = factor(cohort))
  )
  for (call in calls) {
    for (data in coded) expect_refusal(call(data), "looks like a code.*na_codes")
    expect_equal(nobs(call(coded[[1]], na_codes = 999)), 550)
  }
  expect_equal(nobs(calls[[3]](coded[[3]], na_codes = -9)), 550)
  expect_equal(nobs(calls[[3]](coded[[4]], na_codes = FALSE)), 600)
  expect_equal(nobs(calls[[3]](with_code("DK", c("FI", "NO")))), 600)

  trials <- twins[rep(1:600, 5), c("fam", "member", "zyg")]
  trials$rt <- withr::with_seed(1, round(stats::rlnorm(3000, -0.5, 0.3), 3))
  trials$rt[1:100] <- c(rep(-0.099, 90), 1:10 / 300)
  expect_refusal(twin_hlm(rt ~ (1 | fam / member), trials, "zyg"), "rt is -0.099 in 90 rows")
  expect_refusal(twin_aggregate(trials, "rt", "fam", "member"), "rt is -0.099")
  floored <- withr::with_seed(1, log(stats::rpois(500, 3) + 0.5))
  expect_length(sort_codes(floored)$bare, 0)
})

test_that("siblings are no MZ twins in a second column of zygosity", {
  wide <- transform(
    as_wide(twins, "y1"),
    by_sex = paste0(zygosity, "FF"), code = 1 + (zygosity == "DZ"), y1_Tb = rev(y1_T1)
  )
  long <- twin_long(wide, siblings = "b", zyg = "zygosity")
  expect_equal(long$by_sex == "sib", long$member == "b")
  expect_equal(
    logLik(twin_sem(y1 ~ 1, long, "fam", "by_sex")),
    logLik(twin_sem(y1 ~ 1, long, "fam", "zygosity"))
  )
  expect_refusal(twin_sem(y1 ~ 1, long, "fam", "code", MZ = 1), "is a sibling by zygosity")
  expect_refusal(twin_hlm(y1 ~ (1 | fam), long, "code", MZ = 1), "is a sibling by zygosity")
})

test_that("a wide table's parents are pointed to the long layout", {
  wide <- transform(as_wide(twins, "y1"), y1_Tm = y1_T1 / 2, y1_Tf = y1_T2 / 2)
  for (parents in list(c("m", "f"), c("y1_Tm", "y1_Tf"))) {
    expect_refusal(
      twin_sem_wide("y1", data = wide, mother = parents[1], father = parents[2]),
      "`mother` must name a column of parents' ids.*one row per person"
    )
  }
  expect_refusal(twin_sem_wide("y1", data = wide, group = "sex"), "`group` names sex")
})

test_that("families that were recruited through a case are told from a population", {
  people <- transform(sem_families(2000, 2000, 0.7, 0), ill = y1 > 2, y2 = rev(y1))
  recruited <- people[people$fam %in% people$fam[people$ill], ]
  pattern <- "recruited through an affected member.*ill.*prevalence"
  expect_refusal(twin_describe(recruited, "ill", "fam", "zyg"), pattern)
  expect_refusal(twin_falconer(recruited, "ill", "fam", "zyg"), pattern)
  expect_refusal(genetic_cor(recruited, c("ill", "y2"), "fam", "zyg"), pattern)
  matched <- twin_cotwin(ill ~ y2, recruited, "fam", "zyg")
  expect_match(matched$census$notes, "recruited", all = FALSE)
  family <- group_index(recruited$fam)
  expect_true(seems_recruited(!recruited$ill, family))
  expect_true(seems_recruited(findInterval(recruited$y1, c(0, 2, 2.5)), family))
  expect_true(seems_recruited(replace(recruited$ill, 1:4, FALSE), family))
  expect_false(seems_recruited(people$ill, people$fam))
  # Unrelated people are the hardest case, since relatives are more often unaffected together.
  withr::local_seed(1)
  alarms <- replicate(2000, {
    family <- rep(seq_len(sample(10:300, 1)), each = 2)
    seems_recruited(stats::runif(length(family)) < stats::runif(1), family)
  })
  expect_lte(sum(alarms), 2)
})
