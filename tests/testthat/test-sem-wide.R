long <- sem_families(60, 60, siblings = 1)
wide <- reshape(
  long[c("fam", "member", "age", "y1")],
  direction = "wide", idvar = "fam", timevar = "member", sep = "_T"
)
wide$zygosity <- long$zyg[long$member == 1]
expected <- fit_sem(y1 ~ age, long)

test_that("twin_long() undoes the wide layout", {
  found <- twin_long(wide, siblings = 3, zyg = "zygosity")
  expect_equal(found[c("fam", "zygosity", "age", "y1")], long[c("fam", "zyg", "age", "y1")],
    ignore_attr = TRUE
  )
  expect_named(
    twin_long(data.frame(age = 1, age1 = 2, age2 = 3), sep = ""),
    c("fam", "member", "age_family", "age")
  )
  expect_refusal(twin_long(wide, sep = "_twin"), "sep")
  expect_refusal(twin_long(wide, "bmi"), "bmi_T1")
  expect_refusal(twin_long(wide, siblings = "b", zyg = "zygosity"), "_Tb")
  expect_refusal(twin_long(transform(wide, y1_T2 = "n/a")), "y1_T2 holds text")
})

test_that("ordered traits keep their levels where one twin lacks some", {
  grades <- data.frame(g_T1 = ordered(c("a", "c", "c")), g_T2 = ordered(c("a", "b", "c")))
  expect_identical(twin_long(grades)$g, ordered(c("a", "a", "c", "b", "c", "c")))
})

test_that("umxACE's ways of giving the data all give the long fit", {
  mz <- wide[wide$zygosity == "MZ", ]
  dz <- wide[wide$zygosity == "DZ", ]
  coded <- transform(wide, zygosity = ifelse(zygosity == "MZ", 1, 3))
  fits <- list(
    twin_sem_wide(selDVs = "y1", selCovs = "age", mzData = mz, dzData = dz, sep = "_T", nSib = 3),
    twin_sem_wide(c("y1_T1", "y1_T2"), "age", data = wide, siblings = 3),
    twin_sem_wide("y1", "age", data = coded, MZ = 1, nSib = 3),
    twin_sem_wide(
      "y1", "age", data = rbind(coded, replace(coded, "zygosity", 5)), mzData = 1, dzData = 3,
      nSib = 3
    )
  )
  for (fit in fits) expect_equal(fit$loglik, expected$loglik)
  expect_identical(sum(fits[[4]]$census$left_out$rows), nrow(long))
  dominant <- twin_sem_wide("y1", "age", data = wide, dzCr = 0.25, nSib = 3, bounded = FALSE)
  expect_equal(
    dominant$components, update(expected, type = "ade", bounded = FALSE)$components,
    tolerance = 1e-4
  )
})

test_that("what twin_sem_wide() does not support is refused", {
  expect_refusal(twin_sem_wide("y1", data = wide, dzAr = 2), "dzAr")
  expect_refusal(twin_sem_wide("y1", data = wide, dzCr = 0.5), "dzCr")
  expect_refusal(twin_sem_wide("y1", data = wide, tryHard = "yes"), "tryHard")
  expect_refusal(twin_sem_wide("bmi", data = wide), "bmi")
  expect_refusal(twin_sem_wide("y1", "ses", data = wide), "ses")
  expect_refusal(twin_sem_wide("y1", dzData = wide), "mzData")
})

test_that("ordered columns that each lack a level are merged, unless their order is open", {
  merged <- function(a, b) {
    levels(twin_long(data.frame(g_T1 = ordered(a, a), g_T2 = ordered(b, b)))$g)
  }
  expect_equal(merged(c(0, 9, 10), c(0, 9, 11)), c("0", "9", "10", "11"))
  expect_equal(merged(c("low", "mid"), c("mid", "high")), c("low", "mid", "high"))
  expect_refusal(merged(c("low", "mid"), c("low", "high")), "the same levels")
})

test_that("suffixes may be letters", {
  names(wide) <- sub("_T3", "s", sub("_T2", "u", sub("_T1", "t", names(wide))))
  fit <- twin_sem_wide("y1", "age", data = wide, siblings = "s", twins = c("t", "u"))
  expect_equal(fit$loglik, expected$loglik)
  expect_equal(nobs(twin_sem_wide("y1", data = wide[!endsWith(names(wide), "s")])), 240)
})

test_that("update() finds wide columns, and takes wide data", {
  fit <- twin_sem_wide("y1", data = wide, nSib = 3)
  expect_equal(update(update(fit, bounded = TRUE), . ~ age)$loglik, expected$loglik)
  adjusted <- update(fit, selCovs = "age")
  expect_equal(adjusted$loglik, expected$loglik)
  expect_equal(update(adjusted, selDVs = "y1", selCovs = NULL)$loglik, fit$loglik)
  expect_equal(nobs(update(fit, . ~ age, data = wide[-1, ])), sum(long$fam != 1))
  mz <- wide[wide$zygosity == "MZ", ]
  dz <- wide[wide$zygosity == "DZ", ]
  fit <- twin_sem_wide("y1", mzData = mz, dzData = dz, nSib = 3)
  expect_equal(update(fit, . ~ age)$loglik, expected$loglik)
  mz$y1_T1 <- rev(mz$y1_T1)
  expect_refusal(update(fit, . ~ age), "hold age")
})

test_that("a table of counts is the expanded data, and its 0/1 trait a liability", {
  counts <- expand.grid(y1 = 0:1, y2 = 0:1, zygosity = c("MZ", "DZ"))
  counts <- rbind(counts, data.frame(y1 = 1, y2 = NA, zygosity = "DZ"))
  counts$n <- c(300, 50, 50, 100, 280, 70, 70, 80, 25)
  pairs <- counts[rep(1:9, counts$n), ]
  full <- twin_sem_wide("y", data = transform(pairs, y1 = y1 > 0, y2 = y2 > 0))
  counted <- twin_sem_wide("y", data = counts, weightVar = "n")
  expect_equal(BIC(counted), BIC(full))
  parts <- c("rows", "people", "families", "left_out")
  expect_equal(counted$census[parts], full$census[parts])
  halved <- twin_sem_wide("y", data = transform(counts, n = n / 2), weightVar = "n")
  expect_equal(halved$loglik, full$loglik / 2)

  scores <- transform(counts, y1 = I(y1), y2 = I(y2))
  expect_length(trait_levels(twin_sem_wide("y", data = scores, weightVar = "n")$data), 0)
  long$ill <- as.double(long$y1 > 0)
  expect_length(trait_levels(fit_sem(as.numeric(ill) ~ 1, long)$data), 0)
  expect_named(trait_levels(fit_sem(cbind(ill, sin(1e3 * y1)) ~ 1, long)$data), "ill")
})
