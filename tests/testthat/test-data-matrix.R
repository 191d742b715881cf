people <- genomic_study(523, 300)
related <- attr(people, "relatedness")
fit_matrix <- function(formula = y ~ age, data = people, matrix = related, ...) {
  twin_sem(formula, data, person = "id", relatedness = matrix, ...)
}

# The best fit, from LAPACK's eigenvectors.
spectral_fit <- function(y, x, matrix) {
  spectrum <- eigen(matrix, symmetric = TRUE)
  rotated <- crossprod(spectrum$vectors, cbind(y, x))
  optimize(maximum = TRUE, interval = c(0, 0.99), tol = 1e-9, function(h2) {
    variance <- h2 * pmax(spectrum$values, 0) + 1 - h2
    scaled <- rotated / sqrt(variance)
    squares <- mean(lm.fit(scaled[, -1], scaled[, 1])$residuals^2)
    -sum(log(2 * pi * squares * variance) + 1) / 2
  })
}

test_that("the reduction rotates data as LAPACK's eigenvectors do, under each set of kernels", {
  withr::local_seed(1)
  matrices <- c(
    lapply(c(1:9, 37), function(size) crossprod(matrix(rnorm(size^2), size))),
    list(diag(6), matrix(1, 7, 7), kronecker(diag(4), matrix(c(1, 0.5, 0.5, 1), 2)))
  )
  views <- lapply(matrices, function(x) square_view(x, nrow(x), seq_len(nrow(x))))
  for (kernels in c("portable", "avx2")) {
    withr::local_envvar(HERITWIN_KERNELS = kernels)
    reductions <- run_engine(function(job) matrix_reduce_cpp(views, job), "", 1, 1)
    identities <- lapply(matrices, function(x) diag(nrow(x)))
    found <- run_engine(function(job) matrix_rotate_cpp(reductions, identities, job), "", 1, 1)
    for (k in seq_along(matrices)) {
      own <- found[[k]]
      expect_within(sort(own$eigenvalues, TRUE), eigen(matrices[[k]])$values, 1e-11)
      expect_within(crossprod(own$values, own$eigenvalues * own$values), matrices[[k]], 1e-11)
      expect_within(crossprod(own$values), identities[[k]], 1e-12)
    }
  }
})

test_that("a genomic matrix gives the spectral fit, whatever the order of either", {
  people$y[1:9] <- NA
  seen <- -(1:9)
  expected <- spectral_fit(people$y[seen], cbind(1, people$age[seen]), related[seen, seen])
  order <- withr::with_seed(2, sample(nrow(people)))
  # Its scale is that of the people analysed.
  unit <- mean(diag(related)[seen])
  h2 <- with(expected, maximum * unit / (maximum * unit + 1 - maximum))
  for (fit in list(fit_matrix(data = people), fit_matrix(y ~ age, people[order, ], 3 * related))) {
    expect_within(c(heritability(fit)$estimate[1], fit$loglik), c(h2, expected$objective), 1e-5)
  }
  shuffled <- fit_matrix(data = people, matrix = related[order, order])
  expect_equal(heritability(shuffled), heritability(fit), tolerance = 1e-5)
})

test_that("its REML fit is that of gaston", {
  peer <- read_fixture("matrix-gaston")
  fit <- fit_matrix(reml = TRUE, robust = FALSE)
  expect_equal(unname(unlist(fit$components)), peer$variances, tolerance = 1e-4)
  expect_equal(unname(coef(fit)[1:2]), peer$coefficients, tolerance = 1e-4)
})

test_that("dense, sparse and listed coefficients give one fit, with people that one side lacks", {
  blocks <- related * outer(1:523 %/% 200, 1:523 %/% 200, `==`)
  data <- rbind(people[-(1:5), ], transform(people[1, ], id = "stranger"))
  at <- which(blocks != 0, arr.ind = TRUE)
  listed <- data.frame(people$id[at[, 1]], people$id[at[, 2]], relatedness = blocks[at])
  fits <- lapply(list(blocks, Matrix::Matrix(blocks, sparse = TRUE), listed), function(matrix) {
    fit_matrix(cbind(y, y2) ~ age, data, matrix)
  })
  expect_identical(tabulate(fits[[1]]$data$people$family), c(194L, 200L, 124L))
  for (other in fits[-1]) {
    expect_equal(other$loglik, fits[[1]]$loglik)
    expect_equal(other$census$left_out, fits[[1]]$census$left_out)
  }
})

test_that("a large matrix that is short of definite is mended, and one far from it is refused", {
  noise <- withr::with_seed(3, matrix(rnorm(523^2, sd = 0.002), 523))
  rough <- related + `diag<-`(noise + t(noise), 0)
  fit <- fit_matrix(matrix = rough)
  expected <- spectral_fit(people$y, cbind(1, people$age), rough)
  expect_within(fit$loglik, expected$objective, 1e-5)
  scan <- twin_scan(people$y, people, covariates = ~age, person = "id", relatedness = rough)
  expect_within(scan$table$loglik, expected$objective, 1e-5)
  for (result in list(fit, scan)) {
    expect_match(result$census$choices$done, "Negative eigenvalues", all = FALSE)
  }
  rough[1, 2] <- rough[2, 1] <- 3
  expect_refusal(fit_matrix(matrix = rough), "no people can have together")
})

test_that("a missing or asymmetric entry is refused with its people's names", {
  for (value in c(NA, Inf, 0.3)) {
    expect_refusal(fit_matrix(matrix = `[<-`(related, 500, 7, value)), "p7.*p500.*asymmetric")
  }
})

test_that("a fit to a large matrix has its methods, also after it is saved", {
  fit <- fit_matrix()
  again <- unserialize(serialize(fit, NULL))
  expect_equal(heritability(again), heritability(fit))
  expect_lt(anova(fit)$p.value[2], 0.01)
  expect_equal(update(fit, y2 ~ 1, data = people)$loglik, fit_matrix(y2 ~ 1)$loglik)
  expect_output(print(summary(fit)), "h2")
  expect_identical(dim(simulate(fit, 2, seed = 1)), c(523L, 2L))
})
