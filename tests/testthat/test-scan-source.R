people <- transform(sem_families(40, 40), subject = 99900 + 1:160)
y <- scan_traits(people, 23)
y[1:3, 5:6] <- NA
colnames(y) <- paste0("v", 1:23)
expected <- scan_of(y, people, permutations = 19, seed = 1)
rescan <- function(y, data = people, ...) scan_of(y, data, permutations = 19, seed = 1, ...)

test_that("rows are matched by person ids", {
  rownames(y) <- people$subject
  shuffled <- y[160:1, ]
  expect_identical(rescan(shuffled, person = "subject"), expected)
  expect_identical(rescan(shuffled), expected)
  expect_identical(
    rescan(data.frame(subject = rev(people$subject), shuffled), person = "subject"), expected
  )
  expect_identical(rescan(y, people[names(people) != "subject"]), expected)
  expect_refusal(rescan(shuffled[-1, ]), "1 id.* in `data` only: .100060")
  expect_refusal(rescan(shuffled, people[-1, ]), "in `y` only")
  expect_refusal(rescan(shuffled[c(1, 1:160), ]), "twice in `y`")
  expect_refusal(rescan(shuffled, transform(people, other = rev(subject))), "different orders")
  rownames(y) <- paste0("sub-", people$subject)
  expect_refusal(rescan(y), "do not match subject")
})

test_that("without ids, the rows must line up", {
  expect_refusal(rescan(t(y)), "people must be its rows")
  expect_refusal(rescan(y[-1, ]), "159 rows, but .data. has 160")
  expect_refusal(rescan(y, person = "subject"), "no row names")
})

test_that("data frames and integers are read as numbers, and text is refused", {
  expect_identical(rescan(as.data.frame(y)), expected)
  counts <- round(100 * y)
  expect_identical(rescan(`storage.mode<-`(counts, "integer")), rescan(counts))
  expect_refusal(rescan(data.frame(y, note = "n/a")), "note holds text")
  expect_refusal(rescan(format(y)), "numeric matrix")
  expect_refusal(rescan(y[, 0]), "no traits")
})

test_that("a function may load the blocks, of any size and in any row order", {
  rownames(y) <- people$subject
  widest <- 0
  load <- function(columns) {
    widest <<- max(widest, length(columns))
    y[order(y[, columns[1]]), columns, drop = FALSE]
  }
  for (size in c(1, 5)) expect_identical(rescan(load, traits = 23, block_size = size), expected)
  expect_identical(widest, 5)
  expect_identical(rescan(load, traits = letters[1:23])$trait, letters[1:23])
  expect_refusal(rescan(load), "traits")
  expect_refusal(rescan(load, traits = 30), "failed on columns 1 to 30")
  expect_refusal(rescan(function(columns) y, traits = 23), "returned 23 traits when asked for 1")
  expect_refusal(
    rescan(function(j) y[j[1]:160, j, drop = FALSE], traits = 9, block_size = 3), "same people"
  )
})

test_that("other workers give the same result", {
  skip_on_cran()
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  expect_identical(rescan(y, block_size = 5, cores = 1), expected)
  # A script's loader finds its variables in the global environment, which workers do not share.
  assign("scan_test_traits", y, globalenv())
  withr::defer(rm("scan_test_traits", envir = globalenv()))
  load <- eval(quote(function(columns) scan_test_traits[, columns, drop = FALSE]), globalenv())
  expect_identical(rescan(load, traits = 23, cores = 1), expected)
  se <- function(columns) matrix(0.3, 160, length(columns))
  expect_identical(rescan(load, se = se, traits = 23), rescan(y, se = se(1:23)))
})

test_that("a worker that dies gives an error of ours", {
  skip_on_cran()
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(suppressWarnings(future::plan(previous)))
  main <- Sys.getpid()
  load <- function(columns) if (Sys.getpid() == main) y[, columns, drop = FALSE] else quit("no")
  expect_refusal(rescan(load, traits = 23, cores = 1), "worker of the future plan failed")
})
