zygosity_of <- function(labels, ...) {
  as.character(read_zygosity(list(zyg = labels), "zyg", ...)$zygosity)
}

test_that("labels are recognised in any case or padding", {
  mz <- c("MZ", "mz", " Mz ", "monozygotic", "identical", "MZFF", "MZM", "MZ twin")
  dz <- c(" DZ", "DZMM", "DZFM", "DZOS", "OS", "DOS", "os", "Fraternal", "non-identical")
  siblings <- c("sib", "Sibling", "NotTwin", "non-twin")
  expect_equal(zygosity_of(mz), rep("MZ", length(mz)))
  expect_equal(zygosity_of(factor(dz)), rep("DZ", length(dz)))
  expect_equal(zygosity_of(siblings), rep("sibling", length(siblings)))
  expect_equal(zygosity_of(c("MZ", "", " ", NA)), c("MZ", NA, NA, NA))
})

test_that("opposite-sex labels are DZ, and are marked", {
  read <- read_zygosity(list(zyg = c("mz", "dz", "os", "DZFM", "DZFF")), "zyg", DZ = "dz")
  expect_equal(as.character(read$zygosity), c("MZ", "DZ", "DZ", "DZ", "DZ"))
  expect_equal(read$opposite_sex, c(FALSE, FALSE, TRUE, TRUE, FALSE))
})

test_that("codes are refused until they are named", {
  expect_refusal(zygosity_of(c(1, 2, 2)), '"1" \\(1 row\\) and "2" \\(2 rows\\)')
  expect_equal(zygosity_of(c(1, 2, 2), DZ = 2), c("MZ", "DZ", "DZ"))
  expect_equal(zygosity_of(c(1, 2, 2), MZ = "2"), c("DZ", "MZ", "MZ"))
  expect_refusal(zygosity_of(1:5, MZ = 1:2), '"3".*"4".*"5"')
  expect_equal(zygosity_of(1:5, MZ = 1:2, DZ = 3:5), rep(c("MZ", "DZ"), 2:3))
  expect_refusal(zygosity_of(1:2, DZ = 3), '"1".*"2"')
  expect_refusal(zygosity_of(1:2, MZ = 1, DZ = 1:2), "cannot be both")
  expect_equal(zygosity_of(c("DZ", "sib"), DZ = "DZ"), c("DZ", "sibling"))
})

test_that("an unknown label is named with its rows, and is never evaluated", {
  expect_refusal(zygosity_of(c("MZ", "DZ", "UZ", "UZ")), '"UZ" \\(2 rows\\)')
  expect_refusal(zygosity_of(c("MZ", "DZ", "{stop('run')}")), "\\{stop\\('run'\\)\\}")
})

test_that("haven's value labels and codes both serve", {
  skip_if_not_installed("haven")
  zyg <- haven::labelled_spss(c(1, 2, 9), c(MZ = 1, DZ = 2, unknown = 9), na_values = 9)
  expect_equal(zygosity_of(zyg), c("MZ", "DZ", NA))
  expect_equal(zygosity_of(zyg, MZ = 1), c("MZ", "DZ", NA))
})

test_that("labels may carry a code or the twins' sex", {
  expect_equal(
    recognise_zygosity(c(
      "1: monozygotic", "[1] MZ twins", "MZ same sex", "female MZ", "MZ (identical)",
      "(2) DIZYGOTIC", "same-sex DZ", "DZ twin, same sex", "Dizygotic (2)",
      "dizygotic, opposite sex", "DIZYGOTIC - DIFFERENT SEX", "opposite-sex DZ twins",
      "0 = not a twin", "non-twin sibling", "MZFM", "MZ or DZ", "twin", "12", "MZ?"
    )),
    rep(c("MZ", "DZ", "opposite_sex", "sibling", NA), c(5, 4, 3, 2, 5))
  )
  zyg <- structure(c(1, 2, 3), labels = c(MZ = 1, DZ = 2, undecided = 3))
  expect_refusal(zygosity_of(zyg), '"3 = undecided" \\(1 row\\)')
})

test_that("other relatives never become DZ twins by default", {
  expect_refusal(zygosity_of(c(1, 0.25), MZ = 1), 'relatedness: "0.25"')
  expect_refusal(zygosity_of(c("MZ", "cousin"), MZ = "MZ"), "`mother` and `father`")
  expect_equal(zygosity_of(c(1, 0.5), MZ = 1), c("MZ", "DZ"))
})
