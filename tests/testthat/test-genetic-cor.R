people <- flat_families(150, 150)
genes <- scan_traits(people, 2, a = 0.9, c = 0)
traits <- paste0("t", 1:6)
people[traits] <- genes[, c(1, 2, 1, 2, 1, 2)] %*% diag(c(1, 1, -1, 1, 1, 1)) +
  0.7 * scan_traits(people, 6, a = 0.3, c = 0.2, seed = 2)
people$t2[1:20] <- NA
pairs_of <- function(traits, ...) genetic_cor(people, traits, "fam", "zyg", ~sex, cores = 1, ...)
result <- pairs_of(traits)

test_that("each rG has the p-value at which its interval reaches zero", {
  genetic <- result[result$component == "rG", ]
  expect_true(all(is.na(result$p[result$component != "rG"])))
  expect_identical(genetic$p_fdr, p.adjust(genetic$p, "BH"))
  expect_identical(genetic$p < 0.05, genetic$lower > 0 | genetic$upper < 0)
  for (type in c("ace", "ae")) {
    classical <- function(...) pairs_of(c("t1", "t2"), robust = FALSE, type = type, ...)[1, ]
    touching <- classical(level = 1 - classical()$p)
    expect_within(min(abs(c(touching$lower, touching$upper))), 0, 0.002)
  }
  expect_true(all(is.na(pairs_of(traits[1:2], type = "ce")$p)))
  expect_identical(report_content(result)$tables[[1]]$p_fdr, genetic$p_fdr)
})

test_that("the correlations make a square matrix", {
  square <- as.matrix(result)
  expect_identical(dimnames(square), list(traits, traits))
  expect_identical(square, t(square))
  expect_identical(square[lower.tri(square)], result$estimate[result$component == "rG"])
  expect_identical(unname(diag(square)), rep(1, 6))
  expect_identical(as.matrix(result, "rE", "upper")["t2", "t1"], result$upper[3])
  expect_identical(as.matrix(result, value = "p")[1:2, 1], c(t1 = NA, t2 = result$p[1]))
  expect_refusal(as.matrix(result, "rD"), "must be one of")
  expect_refusal(as.matrix(result[c(1, 1), ]), "several rows of rG")
})

test_that("the clusters are the traits that share genes, in the order of the plot", {
  clusters <- tidy(result, "clusters")
  members <- vapply(split(clusters$trait, clusters$cluster), function(x) toString(sort(x)), "")
  expect_setequal(unname(members), c("t1, t3, t5", "t2, t4, t6"))
  expect_identical(clusters$trait, levels(plot(result, cluster = TRUE)$data$column))
  expect_identical(max(tidy(result, "clusters", k = 4)$cluster), 4L)
  expect_refusal(tidy(result, "clusters", k = 7), "from 1 to 6")
  expect_refusal(tidy(result, k = 2), "go with")
})

test_that("a correlation that the data leave open is grey, and joins no cluster", {
  result <- pairs_of(traits, type = "ace")
  of_last <- result$component == "rG" & result$trait2 == "t6"
  result[of_last, c("estimate", "lower", "upper")] <- list(1, -1, 1)
  clusters <- tidy(result, "clusters")
  expect_identical(as.list(clusters[6, ]), list(trait = "t6", cluster = NA_integer_))
  expect_identical(sort(tabulate(clusters$cluster)), 2:3)
  plot <- plot(result, cluster = TRUE)
  expect_identical(is.na(plot$data$value), plot$data$row == "t6" | plot$data$column == "t6")
  expect_equal(ggplot2::layer_data(plot, 4)$xmax[2], 5.5, ignore_attr = TRUE)
  expect_output(print(result), "anything from -1 to 1.*:\\s+t6")
})

test_that("many traits print briefly, and their figure and report have the FDR and the clusters", {
  many <- paste0("m", 1:13)
  people[many] <- genes[, rep_len(1:2, 13)] + scan_traits(people, 13, a = 0.3, c = 0, seed = 3)
  result <- genetic_cor(people, many, "fam", "zyg", type = "ae", cores = 1)
  expect_lt(length(utils::capture.output(print(result))), 20)
  expect_identical(
    nrow(ggplot2::layer_data(plot(result), 3)), 2L * sum(result$p_fdr <= 0.05, na.rm = TRUE)
  )
  members <- strsplit(report_content(result)$tables[[1]]$traits, ", ")
  expect_identical(sort(lengths(members)), 6:7)
})
