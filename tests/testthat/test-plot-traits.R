traits <- hcp_measures$trait[13:18]
falconer <- twin_falconer(hcp_synthetic, traits, "fam", "zyg")
classifier <- quick_classify(hcp_synthetic, traits, tuning = 1)
agreement <- twin_agreement(falconer, classifier, haufe = TRUE)
reliability <- twin_reliability(hcp_synthetic, traits, attr(hcp_synthetic, "retest"), "subj")

# The estimates and limits that a plot draws, panel by panel and down the page.
drawn_ranges <- function(plot) {
  ranges <- drawn(plot, "GeomLinerange")
  ranges <- ranges[order(ranges$PANEL, -ranges$y), ]
  data.frame(estimate = ranges$x, lower = ranges$xmin, upper = ranges$xmax)
}
limits <- function(table) data.frame(table[c("estimate", "lower", "upper")], row.names = NULL)

test_that("estimates are drawn with their limits, beside their traits and coloured by domain", {
  plot <- plot(falconer, domains = hcp_measures)
  expect_equal(drawn_ranges(plot), limits(tidy(falconer)))
  expect_identical(ggplot2::layer_scales(plot)$y$get_limits(), rev(traits))
  expect_equal(group_index(drawn(plot, "GeomPoint")$colour), rep(1:2, each = 3))
  shares <- heritability(falconer)
  shares <- rbind(shares[shares$component == "rMZ", ], shares[shares$component == "rDZ", ])
  expect_equal(drawn_ranges(plot(falconer, "correlations")), limits(shares))
  expect_equal(drawn_ranges(plot(reliability)), limits(tidy(reliability)))
  expect_equal(drawn_ranges(plot(agreement, "estimates")), limits(tidy(agreement)))
  expect_equal(drawn_ranges(plot(classifier))$estimate, abs(tidy(classifier, TRUE)$weight))
})

test_that("matrices are drawn cell by cell", {
  labels <- function(plot) drawn(plot, "GeomText")$label
  expect_equal(labels(plot(agreement, "correlations")), sprintf("%.2f", agreement$correlations))
  factors <- twin_factors(hcp_synthetic, hcp_measures$trait, 3)
  loadings <- as.vector(factors$loadings)
  expect_equal(labels(plot(factors)), ifelse(abs(loadings) >= 0.3, sprintf("%.2f", loadings), ""))
  expect_equal(drawn(plot(factors, "scree"), "GeomPoint")$y, factors$eigenvalues)
  scores <- cbind(predict(factors), predict(factors, method = "bartlett"))
  expect_equal(labels(plot(factors, "scores")), sprintf("%.2f", cor(scores)))
})

test_that("observed correlations take the place of a model's", {
  modelled <- genetic_cor(hcp_synthetic, traits[1:3], "fam", "zyg", ~age)
  observed <- cor(hcp_synthetic[traits[1:3]])
  expect_identical(levels(trait_cells(modelled, NULL)$panel), c("rP", "rG"))
  cells <- trait_cells(modelled, observed)
  expect_identical(levels(cells$panel), c("Observed", "rG"))
  expect_equal(cells$value[1:6], observed[row(observed) != col(observed)])
  expect_draws(plot(reliability, correlations = modelled, observed = observed))
  expect_refusal(plot(reliability, observed = unname(observed)), "names")
})

test_that("panels are lettered as in the paper, and the rows of its Figure 1 line up", {
  expect_match(levels(plot(agreement, "estimates")$data$method)[3], "^[(]C[)].Ridge")
  plot <- plot(reliability, observed = cor(hcp_synthetic[rev(traits)]))
  parts <- lapply(plot$layers, function(layer) layer$geom_params$grob)
  expect_identical(parts[[1]]$heights, parts[[2]]$heights)
  rows <- Map(parts, c("^axis-l", "^axis-r"), f = function(part, side) {
    axis <- part$grobs[[grep(side, part$layout$name)[1]]]$children$axis
    text <- Find(function(grob) inherits(grob, "titleGrob"), axis$grobs)$children[[1]]
    list(text$label, as.double(text$y), part$layout$t[grep("^panel", part$layout$name)])
  })
  expect_equal(rows[[1]][[1]], traits)
  expect_equal(rows[[1]], rows[[2]])
})

test_that("the classifier's curves and the permutation tests are drawn from their results", {
  roc <- drawn(plot(classifier, "roc"), "GeomPath")
  expect_equal(roc$y[roc$group == 2], c(0, classifier$roc$tpr[classifier$roc$method == "forest"]))
  expect_equal(sum(drawn(plot(classifier, "accuracy"), "GeomBar")$count), 2 * 20)
  expect_setequal(drawn(plot(classifier, "tuning"), "GeomPoint")$y, classifier$tuning$accuracy)
  test <- twin_domains(agreement, hcp_measures, 99, seed = 1)
  expect_equal(drawn(plot(test), "GeomVline")$xintercept, abs(tidy(test)$difference))
  expect_equal(sum(drawn(plot(test), "GeomRect")$ymax), 5)
  found <- twin_identify(hcp_synthetic, traits, "fam", "zyg", permutations = 0)
  expect_equal(drawn(plot(found), "GeomStep")$y[1], glance(found)$accuracy)
})

test_that("the titles of an agreement's panels fit at seven inches", {
  withr::local_pdf(NULL, width = 7)
  inches <- function(width) grid::convertWidth(sum(width), "in", valueOnly = TRUE)
  layer <- plot(agreement)$layers[[1]]$geom_params
  # The panels share what the axes and margins leave.
  panel <- (7 * (layer$xmax - layer$xmin) - inches(layer$grob$widths)) / 5
  strips <- layer$grob$grobs[grep("^strip-t", layer$grob$layout$name)]
  expect_length(strips, 5)
  for (strip in strips) {
    text <- grid::getGrob(strip$grobs[[1]], "GRID.text", grep = TRUE)
    expect_lt(inches(grid::grobWidth(text)), panel)
  }
})

test_that("a plot of named traits without intervals says how to get them", {
  people <- twin_simulate(60, 60, seed = 1)
  caption <- function(...) plot(twin_scan(people["y"], people, "fam", "zyg", ...))$labels$caption
  expect_match(caption(), "intervals = TRUE")
  expect_null(caption(intervals = TRUE))
})
