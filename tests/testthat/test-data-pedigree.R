peer <- readRDS(test_path("fixtures", "kinship.rds"))
small <- random_pedigrees(12, generations = 3, couples = 2)
sample_of <- function(data, id = "fam", zyg = "zyg", ...) {
  twin_sample(data, id, zyg, person = "id", mother = "ma", father = "pa", one_row = TRUE, ...)
}
# Everyone's kernel, in the order of the rows.
kernel_of <- function(data, name = "A", ...) {
  sample <- sample_of(data, ...)
  related <- sample$related
  blocks <- lapply(related_kernels(related)[related$pattern], `[[`, name)
  as.matrix(Matrix::bdiag(blocks))[order(sample$rows), order(sample$rows)]
}
family <- data.frame(
  fam = 1, id = 1:12, ma = c(0, 0, 1, 1, 1, 0, 0, 3, 4, 3, 0, 5),
  pa = c(0, 0, 2, 2, 2, 0, 0, 6, 7, 11, 0, 0), zyg = replace(rep(NA, 12), 3:4, "MZ")
)

test_that("relatedness is kinship2's, with twins and inbreeding, in any order of the rows", {
  expected <- 2 * as.matrix(Matrix::bdiag(peer$kinship))
  expect_gt(max(diag(expected)), 1.2)
  shuffled <- withr::with_seed(1, sample(nrow(expected)))
  expect_equal(kernel_of(peer$people[shuffled, ]), expected[shuffled, shuffled], ignore_attr = TRUE)
})

test_that("relatives have their names, and their shares of C and D", {
  pairs <- kin_pairs((sample <- sample_of(family))$people$kin)
  ends <- cbind(sample$rows[pairs$first], sample$rows[pairs$second])
  named <- stats::setNames(pairs$relation, paste(apply(ends, 1, min), apply(ends, 1, max)))
  expect_equal(unname(
    named[c("1 2", "1 3", "3 4", "3 5", "1 8", "4 8", "5 8", "8 9", "8 10", "8 12")]
  ), c(
    "spouses", "parent-child", "MZ", "sibling", "grandparent", "avuncular via MZ", "avuncular",
    "cousins via MZ", "half sibling", "cousins"
  ))
  expect_equal(kernel_of(family)[8, c(4, 9, 10, 12)], c(0.5, 0.25, 0.25, 0.125))
  expect_equal(kernel_of(family, "C")[8, c(3, 9, 10)], c(0, 0, 1))
  expect_equal(kernel_of(family, "D")[3, c(1, 3:5)], c(0, 1, 1, 0.25))
  family$home <- c(1, 1, 2, 3, 4, 2, 3, 3, 3, 2, NA, NA)
  expect_equal(kernel_of(family, "C", household = "home")[8, c(3, 7, 9, 12)], c(0, 1, 1, 0))
  expect_match(sample_of(family, household = "home")$census$notes, "adoptive or step \\(2\\)")
})

test_that("the layouts of SOLAR, kinship2 and PLINK give one pedigree", {
  expected <- kernel_of(small)
  global <- function(x) ifelse(x == 0, "", paste0("P", small$fam, "-", x))
  solar <- with(
    small, data.frame(id = global(id), ma = global(ma), pa = global(pa), MZTWIN = global(set))
  )
  expect_equal(kernel_of(solar, id = NULL, zyg = "MZTWIN"), expected)
  numbered <- transform(small, mztwin = set, ma = replace(ma, ma == 0, NA), pa = as.character(pa))
  # Numbers that restart could be codes for zygosity, whatever the column is called.
  expect_refusal(sample_of(numbered, zyg = "mztwin"), "unknown meaning")
  expect_equal(kernel_of(numbered, zyg = "mztwin", MZ = setdiff(small$set, 0)), expected)
  expect_equal(kernel_of(transform(solar, set = MZTWIN), id = NULL, zyg = "set"), expected)
  coded <- transform(small, zyg = match(zyg, c("MZ", "DZ"), 0))
  expect_refusal(sample_of(coded), "unknown meaning")
  expect_equal(kernel_of(coded, MZ = 1), expected)
  expect_equal(kernel_of(small, zyg = NULL), kernel_of(transform(small, zyg = "")))
  from_zero <- transform(
    family, id = id - 1, ma = ifelse(ma > 0, ma - 1, NA), pa = ifelse(pa > 0, pa - 1, NA)
  )
  expect_equal(kernel_of(from_zero), kernel_of(family))
})

test_that("parents without a row, or without a value, still link their children", {
  expected <- kernel_of(family)
  expect_equal(kernel_of(family[-(1:2), ]), expected[-(1:2), -(1:2)])
  expect_equal(kernel_of(family, leave_out = list(gone = 1:12 <= 5)), expected[-(1:5), -(1:5)])
  family$fam <- c(1, 1, 1, 1, 1, 2, 3, 2, 3, 2, 2, 4)
  expect_equal(kernel_of(family), expected)
  family$zyg[8] <- "sib"
  family$id[12] <- NA
  expect_equal(sample_of(family)$census$left_out$rows, c(1, 3))
})

test_that("a faulty pedigree names its people", {
  with_fault <- function(column, row, value) {
    sample_of(`[<-`(family, row, column, value), shares_ids = TRUE)
  }
  expect_refusal(with_fault("ma", 1, 9), '"1", "4", and "9" have a place among their own ancestors')
  expect_refusal(with_fault("pa", 6, 6), 'Person "6" has a place')
  expect_refusal(with_fault("id", 12, 9), '"9" has more than one row')
  expect_refusal(with_fault("pa", 9, 5), '"5" has children as a mother and as a father')
  expect_refusal(with_fault("pa", 4, 6), '"3" and "4" have different parents')
  expect_refusal(with_fault("ma", 4, 20), '"3" and "4" have different parents')
  expect_refusal(with_fault("zyg", 4, "DZ"), "one is MZ and the other DZ")
  twinned <- transform(family, mztwin = as.integer(zyg == "MZ"), sex = 1:2)
  expect_refusal(sample_of(twinned, zyg = "mztwin"), "different sexes")
})

test_that("where the ids restart in each family, a fault names the family", {
  three <- rbind(family, transform(family, fam = 2), transform(family, fam = 3))
  with_fault <- function(column, rows, value) {
    sample_of(`[<-`(three, rows, column, value), shares_ids = TRUE)
  }
  expect_refusal(with_fault("pa", 18, 6), 'Person "6" of family "2" has a place')
  expect_refusal(with_fault("pa", 21, 5), '"5" of family "2" has children as a mother')
  expect_refusal(with_fault("pa", 16, 6), '"3" and "4" of family "2" have different parents')
  expect_refusal(with_fault("zyg", c(16, 28), "DZ"), 'of family "2" have one .* in family "3"')
  expect_refusal(with_fault("id", 24, 9), '"9" of family "2" has more .* one row per person.$')
  expect_refusal(sample_of(three, id = NULL), "name the families in `id`")
})

test_that("parents who are numbered apart from the people make no pedigree", {
  people <- twin_simulate(20, 20, seed = 1)
  for (id in list(people$subj, 1:2)) {
    expect_null(sample_of(cbind(people, id = id, ma = people$fam, pa = 1))$people[["kin"]])
  }
})

test_that("links join into sets", {
  withr::local_seed(1)
  chain <- sample(500)
  sets <- linked_groups(chain[-c(200, 500)], chain[-c(1, 201)], 501)
  expect_equal(group_index(sets[c(chain, 501)]), rep(1:3, c(200, 300, 1)))
})
