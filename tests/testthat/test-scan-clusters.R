people <- flat_families(100, 100)
edges <- square_edges(8)
in_patch <- 1:64 %in% outer(1:4, 8 * 0:3, `+`)
y <- scan_traits(people, 64, a = 0.7 * in_patch, c = 0.1) %*% grid_smoother(8, 0.6)
clustered <- function(y, cluster, ...) {
  quick_scan(y, people, permutations = 199, seed = 1, cluster = cluster, neighbours = edges, ...)
}

test_that("TFCE and cluster mass are those of a direct computation", {
  y[, 10] <- 1
  scan <- clustered(y, "tfce")$table
  z <- replace(scan$z, 10, 0)
  expect_equal(scan$tfce, replace(direct_tfce(z, edges, 1), 10, NA), tolerance = 1e-5)

  scan <- clustered(y, "mass")
  label <- direct_clusters(z > sqrt(2.71), edges)
  mass <- ave(z^2 * !is.na(label), addNA(label), FUN = sum)
  expect_equal(scan$table$mass[-10], mass[-10], tolerance = 1e-5)
  expect_identical(group_index(scan$table$cluster), group_index(label))
  first <- scan$table[scan$table$cluster %in% 1, ]
  peak <- first$trait[which.max(first$z)]
  expect_equal(
    as.list(tidy(scan, "clusters")[1, c("size", "peak", "h2", "p_cluster")]),
    list(size = nrow(first), peak = peak, h2 = mean(first$h2), p_cluster = 0.005)
  )
  expect_gt(mean(in_patch[as.integer(first$trait)]), 0.8)
  expect_output(print(summary(scan)), "Leading clusters.*in\\s+clusters")
})

test_that("without any edge, a cluster's p-value is the trait's own", {
  edges <- edges[0, ]
  scan <- quick_scan(y, people, NULL, 199, 1, cluster = "tfce", neighbours = edges)$table
  expect_equal(scan$p_cluster[scan$z > 0], scan$p_fwe[scan$z > 0])
})

test_that("two kinds of cluster are corrected together", {
  maxima <- cbind(c(10, 1:9), c(100, 9:1 * 1000))
  # The best of its kind ties with the other kind's best.
  expect_equal(cluster_p(c(10, 100), c(FALSE, TRUE), maxima), c(0.2, 1))
})

test_that("blocks, threads and kernels change no cluster", {
  scan <- clustered(y, "tfce")
  load <- function(columns) y[, columns, drop = FALSE]
  expect_identical(clustered(load, "tfce", traits = 64, block_size = 9)$table, scan$table)
  threaded <- twin_scan(y, people, "fam", "zyg", NULL, 199, 1, cluster = "tfce", neighbours = edges)
  expect_identical(threaded$table, scan$table)
  for (kernels in c("portable", "avx2")) {
    withr::local_envvar(HERITWIN_KERNELS = kernels)
    expect_equal(clustered(y, "tfce")$table, scan$table, tolerance = 1e-6)
  }
})

test_that("clusters need permutations and neighbours", {
  expect_refusal(quick_scan(y, people, cluster = "tfce"), "needs .permutations")
  expect_refusal(quick_scan(y, people, NULL, 9, cluster = "tfce"), "image files or .neighbours")
  expect_refusal(quick_scan(y, people, neighbours = edges), "needs .cluster")
  expect_refusal(clustered(y[, -1], "mass"), "trait numbers from 1 to 63")
  expect_refusal(tidy(quick_scan(y, people), "clusters"), "Scan again")
  expect_identical(nrow(tidy(clustered(y, "mass", cluster_threshold = 500), "clusters")), 0L)
})

test_that("regions get their means, and one trait's region its own test", {
  labels <- replace(ifelse(in_patch, "patch", "rest"), c(1, 64), c("corner", NA))
  scan <- quick_scan(y, people, NULL, 199, 1, regions = labels)
  regions <- tidy(scan, "regions")
  expect_identical(regions$region, c("all", "corner", "patch", "rest"))
  expect_identical(regions$size, c(64L, 1L, 15L, 47L))
  expect_equal(regions$mean_h2, c(mean(scan$table$h2), unname(tapply(scan$table$h2, labels, mean))))
  expect_identical(regions$p[2], quick_scan(y[, 1], people, NULL, 199, 1)$table$p_fwe)
  expect_true(all(regions$p_fwe >= regions$p))
  expect_lt(regions$upper[4], regions$lower[3])
  expect_refusal(quick_scan(y, people, regions = 1:3), "a label for each of the 64 traits")
})

test_that("clusters keep their error rate with skew, siblings, gaps and a confounded scanner", {
  studies <- if (is_slow_run()) 500 else 20
  families <- flat_families(80, 80, siblings = 1, with_siblings = 0.3)
  smoother <- grid_smoother(8)
  errors <- vapply(seq_len(studies), function(seed) {
    people <- with_scanners(families, seed = seed)
    plain <- scan_traits(people, 64, a = 0, c = 0.4, seed = seed) %*% smoother
    hard <- exp(plain / 2) * (1 + (people$scanner == "old"))
    hard[withr::with_seed(seed + 4e6, runif(nrow(hard)) < 0.1), 1:16] <- NA
    errs <- function(cluster, y, ...) {
      scan <- quick_scan(y, people, ..., 99, seed, cluster = cluster, neighbours = edges)
      any(scan$table$p_cluster <= 0.05)
    }
    kinds <- c(tfce = "tfce", mass = "mass")
    c(plain = sapply(kinds, errs, plain, NULL), hard = sapply(kinds, errs, hard, ~scanner))
  }, logical(4))
  show_rates(rowMeans(errors))
  allowed <- if (is_slow_run()) 0.07 * studies else qbinom(0.999, studies, 0.05)
  expect_lte(max(rowSums(errors)), allowed)
  if (is_slow_run()) expect_gte(min(rowMeans(errors)), 0.03)
})

test_that("TFCE finds far more of a broad, weak patch than p_fwe does", {
  people <- flat_families(150, 150)
  in_patch <- 1:400 %in% outer(5:16, 20 * 4:15, `+`)
  smoother <- grid_smoother(20)
  found <- vapply(seq_len(if (is_slow_run()) 30 else 3), function(seed) {
    y <- scan_traits(people, 400, a = 0.3 * in_patch, c = 0.2, seed = seed) %*% smoother
    scan <- quick_scan(y, people, NULL, 199, seed, cluster = "tfce", neighbours = square_edges(20))
    colSums(scan$table[in_patch, c("p_cluster", "p_fwe")] <= 0.05)
  }, numeric(2))
  show_rates(rowMeans(found))
  expect_gt(sum(found[1, ]), 2 * sum(found[2, ]))
})

test_that("the interval of a mean heritability covers it, also at the bounds", {
  people <- flat_families(200, 200)
  smoother <- grid_smoother(6, 1.5)
  studies <- if (is_slow_run()) 500 else 30
  truth <- c(0, 0.1, 0.6)
  region <- rep(1:3, each = 36)
  outcomes <- vapply(seq_len(studies), function(seed) {
    y <- scan_traits(people, 108, truth[region], c(0.3, 0.3, 0)[region], seed = seed)
    y <- y %*% kronecker(diag(3), smoother)
    found <- quick_scan(y, people, NULL, 99, seed, regions = region)$regions[-1, ]
    c(covers = found$lower <= truth & truth <= found$upper, rejects = found$p[1] <= 0.05)
  }, logical(4))
  show_rates(rowMeans(outcomes))
  expect_gte(min(rowSums(outcomes[1:3, ])), qbinom(0.001, studies, 0.95))
  expect_lte(sum(outcomes[4, ]), qbinom(0.999, studies, 0.05))
})
