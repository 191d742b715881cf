test_that("expect_within() fails when there is nothing, or too little, to compare", {
  expect_success(expect_within(c(1, 2, 1, 2), 1:2, 0.1))
  expect_failure(expect_within(1, 1.2, 0.1))
  expect_failure(expect_within(1, NULL, 0.1))
  expect_failure(expect_within(NULL, 1, 0.1))
  expect_failure(expect_within(1, c(1, 1), 0.1))
})

test_that("a rate is not tested on studies too few to contradict it", {
  expect_success(expect_rate_at_most(1:100 <= 12, 0.05))
  expect_failure(expect_rate_at_most(1:100 <= 13, 0.05))
  expect_success(expect_rate_above(1:100 <= 13, 0.05))
  expect_error(expect_rate_at_most(rep(TRUE, 200), 0.98), "cannot show")
  expect_error(expect_rate_at_most(logical(), 0.05), "cannot show")
})
