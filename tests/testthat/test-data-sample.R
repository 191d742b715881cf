pairs_frame <- function(zyg = rep(c("MZ", "DZ"), each = 4), fam = rep(1:4, each = 2), ...) {
  data.frame(fam, zyg, ...)
}

sample_of <- function(data, ...) twin_sample(data, "fam", "zyg", ...)

test_that("every row is used or counted, under one reason", {
  data <- data.frame(
    fam = c("a", "a", "b", "b", NA, " ", "c", "", NA),
    zyg = c("MZ", "MZ", "DZ", "DZ", "MZ", "DZ", "", "", NA),
    y = c(1, NA, 3, 4, NA, 6, 7, NA, NA)
  )
  sample <- sample_of(data, leave_out = missing_values(data["y"]))
  expect_setequal(sample$rows, c(1, 3, 4))
  expect_equal(sample$census$left_out, data.frame(
    reason = c("empty row", "no family id", "no zygosity", "missing y"), rows = c(2L, 2L, 1L, 1L)
  ))
  expect_output(print(sample$census), "3 people in 2 families; 6 rows left out")
  expect_refusal(sample_of(data[8:9, ]), "No row is left.*empty row \\(2\\)")
})

test_that("single twins, triplets and siblings are all used", {
  data <- pairs_frame(
    c("MZ", "DZ", "DZ", "DZ", "MZ", "MZ", "sib", "MZ", "MZ", "DZ"), rep(1:4, c(1, 3, 3, 3))
  )
  expect_setequal(
    sample_of(data)$census$families$type,
    c("MZ single twin", "DZ triplets", "MZ pair + 1 sibling", "MZ pair + DZ single twin")
  )
})

test_that("contradictory zygosity names the family, and a missing value cannot fake it", {
  expect_refusal(sample_of(pairs_frame(c("MZ", "MZ", "MZ", "DZ"), c(1, 1, 77, 77))), 'family "77"')
  trials <- pairs_frame(c("MZ", "DZ", "MZ"), "x9", subj = c(1, 1, 2))
  expect_refusal(sample_of(trials, person = "subj"), '"x9", one person has two zygosities')
  triplets <- pairs_frame(c("MZ", "MZ", "DZ"), 1)
  expect_length(sample_of(triplets, leave_out = list(gone = c(TRUE, FALSE, FALSE)))$rows, 2)
})

test_that("distinct ids stay distinct, whatever their type", {
  families <- function(ids) max(sample_of(pairs_frame(fam = rep(ids, each = 2)))$people$family)
  expect_equal(families(c("007", "7", "7.0", "07")), 4)
  expect_equal(families(factor(c("a", "b", "c", "d"))), 4)
  expect_equal(families(1234567890123450 + 1:4), 4)
  expect_refusal(families(2^53 + 2 * 1:4), "lost their last digits")
  skip_if_not_installed("bit64")
  expect_equal(families(bit64::as.integer64("9007199254740992") + 1:4), 4)
})

test_that("person ids are nested in families", {
  sample <- sample_of(pairs_frame(subj = 1:2)[rep(1:8, 3), ], person = "subj")
  expect_equal(sample$person, rep(1:8, each = 3))
})

test_that("trials without a person column, and huge families, are refused", {
  expect_refusal(sample_of(pairs_frame()[rep(1:8, 2), ]), "twin_hlm.*twin_aggregate")
  expect_refusal(sample_of(pairs_frame("sib", rep(5, 41))), '"5".*more than 40 people')
})

test_that("content orders the sample, whatever the rows' order and the ids' spelling", {
  data <- pairs_frame(y = c(5, 2, 8, 1, 7, 7, 3, 4))
  ordered <- function(data) data$y[sample_of(data, content = data["y"])$rows]
  expect_equal(ordered(transform(data[8:1, ], fam = letters[5 - fam])), ordered(data))
})

test_that("parents and households set the relatedness", {
  data <- pairs_frame(c("MZ", "MZ", "sib", "sib", "sib"), 1,
    mother = "m", father = c("f", NA, "f", "g", NA), home = c(1, 1, 1, 2, 1)
  )
  people <- sample_of(data, mother = "mother", father = "father", household = "home")$people
  matrices <- related_kernels(family_relatedness(people))[[1]]
  expect_equal(matrices$A[1, ], c(1, 1, 0.5, 0.25, 0.5))
  expect_equal(matrices$D[2, ], c(1, 1, 0.25, 0, 0.25))
  expect_equal(matrices$C[1, ], c(1, 1, 1, 0, 1))
  expect_equal(matrices$T[1, ], c(1, 1, 0, 0, 0))
  data$father[2] <- "g"
  expect_refusal(family_relatedness(sample_of(data, father = "father")$people), "different parents")
})

test_that("columns are checked by name", {
  expect_refusal(twin_sample(pairs_frame(), "family", "zyg"), "`id` names family")
  expect_refusal(twin_sample(as.matrix(pairs_frame()), "fam", "zyg"), "must be a data frame")
  expect_refusal(sample_of(cbind(pairs_frame(), zyg = "MZ")), "several columns called zyg")
})

test_that("a parent may stand on any of a person's rows, and 0 is unknown", {
  data <- pairs_frame(
    c("DZ", "DZ", "sib", "sib", "sib"), 1, subj = c(1, 2, 3, 3, 4), father = c(7, 7, NA, 8, 0)
  )
  sample <- sample_of(data, person = "subj", father = "father")
  expect_equal(sort(related_kernels(sample$related)[[1]]$A[1, ]), c(0.25, 0.5, 0.5, 1))
  expect_match(sample$census$notes, "^1 family with half")
  data$father[3] <- 9
  expect_refusal(sample_of(data, person = "subj", father = "father"), "two values of father")
})
