test_that("group_index() numbers rows as vctrs does, whatever the columns hold", {
  columns <- list(
    narrow = rep_len(c(3L, 1L, 2L, 2L), 500), wide = rep_len((1:70) * 30000000L, 500),
    extreme = rep_len(c(NA, .Machine$integer.max, -.Machine$integer.max), 500),
    text = rep_len(c("a", NA, "b", "", "a"), 500), number = rep_len(c(0.5, NA, NaN, 0, -0), 500),
    flag = rep_len(c(TRUE, NA, FALSE), 500), level = factor(rep_len(c("y", NA, "x", "x"), 500)),
    matrix = matrix(rep_len(1:7, 1000), 500), distinct = 500:1
  )
  for (first in columns) {
    for (second in columns) {
      expected <- vctrs::vec_group_id(vctrs::data_frame(first = first, second = second))
      expect_identical(group_index(first, second), as.vector(expected))
    }
  }
  expect_identical(group_index(0L, NULL, c(5L, 4L, 5L)), c(1L, 2L, 1L))
  expect_identical(group_index(0L, integer()), integer())
  expect_error(group_index(1:2, 1:3), "differ in length")
})

test_that("groups have their first rows, sums, ranks and sequences", {
  group <- c(2L, 1L, 2L, 3L, 1L)
  expect_identical(first_rows(group), c(2L, 1L, 4L))
  expect_identical(group_sums(1:5, group), c(7, 4, 4))
  expect_identical(group_sums(1:3, c(4L, 2L, 4L)), c(2, 4))
  expect_identical(rank_groups(c(1L, 9L, 3L, 2L, 9L), group), c(3L, 2L, 1L))
  expect_identical(
    family_sequences(c(1L, 2L, 1L, 2L, 1L, 1L, 2L), c(1L, 1L, 2L, 3L, 3L, 4L, 4L)),
    c(1L, 2L, 3L, 1L)
  )
  expect_error(first_rows(c(1L, NA)), "numbered from 1")
})
