people <- sem_families(200, 200, siblings = 1)
sample_of <- function(data, ...) twin_sample(data, "fam", "zyg", ...)
twins <- people[people$member < 3, ]
wide <- data.frame(
  fam = 1:400, zygosity = twins$zyg[twins$member == 1], matrix(twins$y1, ncol = 2, byrow = TRUE)
)
swapped <- function(data) rbind(data, transform(data, X1 = X2, X2 = X1))

test_that("rows doubled by a merge name their family", {
  row <- which(people$fam == 77)[1]
  expect_refusal(sample_of(people[c(seq_len(nrow(people)), row), ]), '"77", the same person')
  sibling <- which(people$zyg == "sib")[1]
  expect_refusal(sample_of(people[c(seq_len(nrow(people)), sibling), ]), "same person")
  merged <- twins[c(1:800, seq(1, 800, 40)), ]
  expect_refusal(sample_of(cbind(merged, address = seq_len(820))), "same person")
  coarse <- transform(merged, y1 = y1 > 0)[c("fam", "zyg", "member", "y1")]
  expect_refusal(sample_of(coarse), "same person")
})

test_that("concordant triplets in a table of few columns are no duplicates", {
  triplets <- transform(people, zyg = zyg[match(fam, fam)], age = age[match(fam, fam)])
  for (digits in -1:3) {
    few <- data.frame(triplets[c("fam", "zyg", "age")], y = round(triplets$y1, digits))
    expect_length(sample_of(few)$rows, nrow(few))
  }
  triplets$y1[triplets$fam %% 4 == 0] <- NA
  expect_length(sample_of(triplets[c("fam", "zyg", "y1")])$rows, nrow(triplets))
})

test_that("double-entered pairs are refused, and symmetric tables are not", {
  expect_refusal(twin_sem_wide("X", data = swapped(wide)[-1]), "double-entered")
  expect_refusal(twin_long(swapped(wide)[-(1:50), -1], sep = ""), "double-entered")
  scores <- transform(wide, X1 = round(3 * X1), X2 = round(3 * X2))
  expect_refusal(twin_long(swapped(scores)[-1], sep = ""), "double-entered")
  binary <- transform(wide, X1 = X1 > 0, X2 = X2 > 0)
  expect_refusal(twin_sem_wide("X", data = swapped(binary)), "double-entered")
  grid <- expand.grid(X1 = 1:8, X2 = 1:8, zygosity = c("MZ", "DZ"))
  for (data in list(scores, binary, grid)) {
    expect_equal(nrow(twin_long(data, sep = "")), 2 * nrow(data))
  }
})

test_that("parents' rows are not taken for siblings", {
  pedigree <- data.frame(
    fam = rep(1:30, each = 4), person = 1:4, dad = c(0, 0, 1, 1), mum = c(0, 0, 2, 2),
    zyg = c("NotTwin", "NotTwin", "MZ", "MZ")
  )
  expect_refusal(sample_of(pedigree, mother = "mum", father = "dad"), "is a parent")
  expect_refusal(sample_of(pedigree), "is a parent")
  siblings <- transform(pedigree, person = person + 2, visit = 1:2)
  expect_length(sample_of(siblings, mother = "mum", father = "dad")$rows, 120)
})

test_that("covariance matrices and censored times are named", {
  covariance <- stats::cov(wide[3:4])
  for (given in list(covariance, as.data.frame(covariance))) {
    expect_refusal(
      twin_sem_wide("X", mzData = given, dzData = given), "covariance matrix.*numObsMZ"
    )
  }
  expect_refusal(fit_sem(cbind(Surv(y1, age > 0), age) ~ 1, people), "censored time")
  people$time <- structure(cbind(time = people$y1, status = 1), class = "Surv")
  expect_refusal(fit_sem(time ~ 1, people), "censored time")
  expect_refusal(twin_scan(people$time, people, "fam", "zyg"), "censored time")
})

test_that("wide rows doubled by a merge are refused", {
  some <- c(1:400, seq(1, 400, 10))
  expect_refusal(twin_sem_wide("X", data = rbind(wide, wide)), "twice.*row 401 does row 1")
  expect_refusal(twin_long(wide[some, -1], sep = ""), "in the data twice")
  expect_refusal(twin_sem_wide("X", data = cbind(wide[some, ], visit = 1:440)), "in the data twice")
  scores <- transform(wide, X1 = round(3 * X1), X2 = round(3 * X2))[-1]
  expect_refusal(twin_long(rbind(scores, scores), sep = ""), "in the data twice")
  binary <- transform(wide, X1 = X1 > 0, X2 = X2 > 0)
  expect_refusal(twin_sem_wide("X", data = binary[some, ]), "in the data twice")
})

test_that("wide rows that repeat by chance, or by visit, are kept", {
  kept <- function(data) expect_equal(nrow(twin_long(data, sep = "")), 2 * nrow(data))
  for (steps in c(0.5, 1, 3, 15, 100)) {
    coarse <- data.frame(wide[2], round(steps * wide[3:4]))
    kept(coarse)
    kept(data.frame(coarse, age1 = 1:400 %/% 3, age2 = 1:400 %/% 3 + 0.1))
  }
  withr::local_seed(1)
  kept(data.frame(round(15 * rnorm(20000) + matrix(rnorm(40000, 100, 2.5), ncol = 2))))
  visits <- transform(rbind(wide, wide), ill1 = sin(1:800) > 0.9, ill2 = cos(1:800) > 0.9)
  kept(cbind(visits, visit = rep(1:2, each = 400)))
})
