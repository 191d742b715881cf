# Diagrams and plots of shares, as a journal's reader needs them.

over_time <- function(variance) {
  variance * kronecker(exchangeable(1, 0.4), 0.3 + 0.7 * 0.6^abs(outer(1:3, 1:3, `-`)))
}
waves <- c("dep1", "dep2", "dep3", "anx1", "anx2", "anx3")
panel <- sem_families(200, 200, a = over_time(0.5), c = over_time(0.1), e = over_time(0.4))
names(panel)[startsWith(names(panel), "y")] <- waves
fit_waves <- function(traits, ..., data = panel) {
  fit_sem(stats::reformulate("1", sprintf("cbind(%s)", toString(traits))), data, ...)
}
lags <- "dep2 ~ dep1 + anx1; anx2 ~ dep1 + anx1; dep3 ~ dep2 + anx2; anx3 ~ dep2 + anx2"

with_limits <- function(x) sprintf("%.2f\n[%.2f, %.2f]", x$estimate, x$lower, x$upper)

node_places <- function(plot, names) {
  nodes <- layers_of(plot, "GeomScaledText")[[2]]
  nodes[match(names, nodes$text), c("x", "y")]
}

test_that("arrows have the intervals of twin_paths(), and are dashed where those include 0", {
  fit <- fit_waves(waves[c(1, 2, 4)])
  paths <- suppressMessages(twin_paths(fit, TRUE, 0.9))
  plot <- plot(fit, "paths", level = 0.9)
  arrows <- drawn_arrows(plot)
  row <- match(paste(paths$lhs, paths$rhs), paste(arrows$from, arrows$to))
  expect_equal(arrows$text[row], gsub("-0.00", "0.00", with_limits(paths), fixed = TRUE))
  has_zero <- paths$lower < 1e-4 & paths$upper > -1e-4
  expect_true(any(has_zero) && !all(has_zero))
  expect_equal(arrows$is_dashed[row], has_zero)
  expect_match(plot$labels$caption, "90% intervals.*dashed.*bounded = \"matrices\"")
  starred <- drawn_arrows(plot(fit, "paths", level = 0.9, labels = "stars"))
  expect_equal(endsWith(starred$text[row], "*"), !has_zero)
  expect_refusal(plot(fit, "paths", labels = "p"), "labels.*intervals")
})

test_that("sources have the roots of their shares' limits, and links those of their correlations", {
  fit <- fit_sem(dep1 ~ 1, panel, type = "ae")
  shares <- heritability(fit)[1:2, c("estimate", "lower", "upper")]
  arrows <- drawn_arrows(plot(fit, "paths"))
  expect_equal(arrows$text[arrows$to == "Twin 1"], with_limits(sqrt(shares)))
  fit <- fit_waves(waves[1:2], type = "ae", bounded = FALSE)
  for (standardized in c(TRUE, FALSE)) {
    arrows <- drawn_arrows(plot(fit, "paths", standardized = standardized))
    expect_equal(arrows$text[arrows$from == arrows$to], with_limits(genetic_cor(fit)[1:2, ]))
  }
})

test_that("a fixed path has no interval, and a moderated one has one on each line", {
  growth <- plot(fit_waves(waves[1:3], model = "growth", type = "ae"), "paths", 0.95, FALSE)
  arrows <- drawn_arrows(growth)
  expect_equal(arrows$text[arrows$from == "level"], rep("1", 3))
  fit <- fit_sem(dep1 ~ 1, panel, type = "ae", moderator = ~age)
  paths <- subset(twin_paths(fit, TRUE), component == "A")
  limits <- sprintf("[%.2f, %.2f]", paths$lower, paths$upper)
  lines <- strsplit(drawn_arrows(plot(fit, "paths"))$text[1], "\n")[[1]]
  expect_true(all(mapply(grepl, limits, lines, fixed = TRUE)))
})

test_that("each Cholesky label lies on its own arrow and on no other, in the factors' order", {
  for (count in c(2, 4, 6)) {
    plot <- plot(fit_waves(waves[seq_len(count)], type = "ae"), "paths")
    lines <- layers_of(plot, "GeomPath")[[1]]
    labels <- layers_of(plot, "GeomTile")[[1]]
    covered <- which(overlaps(labels, lines) & outer(labels$panel, lines$panel, `==`), TRUE)
    expect_equal(lines$shape[covered[, 2]], unname(covered[, 1]))
    expect_setequal(covered[, 1], seq_len(nrow(labels)))
    arrows <- drawn_arrows(plot)
    last <- which(arrows$to == waves[count] & startsWith(arrows$from, "A"))
    expect_equal(arrows$from[last][order(labels$x[last])], paste0("A", seq_len(count)))
  }
})

test_that("a cross-lagged model is one panel of waves by constructs, whatever its names", {
  renamed <- c("mood_pre", "mood_mid", "mood_post", "fear_pre", "fear_mid", "fear_post")
  for (names in list(waves, renamed)) {
    model <- paste(lags, "; dep2 ~~ anx2; dep3 ~~ anx3")
    for (k in 1:6) model <- gsub(waves[k], names[k], model)
    data <- stats::setNames(panel, replace(names(panel), match(waves, names(panel)), names))
    plot <- plot(fit_waves(names[c(1, 4, 2, 5, 3, 6)], model = model, data = data), "paths")
    expect_equal(nlevels(drawn_arrows(plot)$panel), 1)
    places <- node_places(plot, names)
    expect_equal(rank(places$x, ties.method = "min"), rep(c(1, 3, 5), 2))
    expect_equal(rank(places$y, ties.method = "min"), rep(c(4, 1), each = 3))
    expect_equal(overlapping_texts(plot), 0)
    expect_match(plot$labels$caption, "interval excludes 0")
  }
})

test_that("random intercepts and indicators stand outside the waves", {
  model <- c(
    "top =~ 1 * dep1 + 1 * dep2 + 1 * dep3; low =~ 1 * anx1 + 1 * anx2 + 1 * anx3",
    sprintf("w%1$s =~ 1 * %1$s; %1$s ~~ 0 * %1$s", waves), gsub("(dep|anx)", "w\\1", lags),
    "top ~~ 0 * wdep1 + 0 * wanx1; low ~~ 0 * wdep1 + 0 * wanx1"
  )
  plot <- plot(fit_waves(waves, model = model, type = "ae"), "paths", labels = "estimates")
  places <- node_places(plot, c("top", "dep2", "wdep2", "wanx2", "anx2", "low"))
  expect_equal(order(-places$y), 1:6)
  expect_length(unique(places$x[2:5]), 1)
  expect_equal(overlapping_texts(plot), 0)
})

test_that("groups stand side by side, as points and as stacked bars", {
  fit <- fit_waves(waves[1:2], type = "ae", group = "sex")
  shares <- subset(heritability(fit), component == "h2")
  plot <- plot(fit)
  expect_equal(levels(plot$data$key), c("F", "M"))
  points <- subset(drawn(plot, "GeomLinerange"), PANEL == 1)
  expect_equal(points$ymin[order(points$x)], shares$lower)
  expect_length(unique(points$x), 4)
  bars <- drawn(plot(fit, "bars"), "GeomCol")
  bars <- bars[order(bars$PANEL, bars$x, bars$ymin), ]
  expect_equal(bars$ymax, c(rbind(shares$estimate, 1)))
  expect_true(all(with_limits(shares) %in% drawn(plot(fit, "bars"), "GeomText")$label))
})

test_that("shares are drawn against the waves' times, with a panel for each construct", {
  fit <- fit_waves(waves[1:3], model = "growth", times = c(5, 7, 12), type = "ae")
  shares <- subset(heritability(fit), component == "h2")
  drawn <- subset(plot(fit)$data, component == "h2")
  expect_equal(drawn$estimate, shares$estimate)
  expect_equal(diff(drawn$time[1:3]), c(2, 5))
  expect_equal(as.character(drawn$panel), rep(c("Waves", "Latent factors"), 3:2))
  expect_draws(plot(fit))
  drawn <- subset(plot(fit_waves(waves[-c(3, 6)], type = "ae"), "waves")$data, component == "h2")
  expect_equal(paste0(drawn$panel, drawn$time), waves[-c(3, 6)])
  expect_refusal(plot(fit_sem(dep1 ~ 1, panel), "waves"), "each wave")
})
