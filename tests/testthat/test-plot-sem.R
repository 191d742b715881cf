# What the plots of a maximum-likelihood fit draw, read from their layers.

six <- sem_families(
  300, 300, a = exchangeable(0.5, 0.6, 6), c = exchangeable(0.2, 0.5, 6),
  e = exchangeable(0.3, 0.3, 6)
)
fit_traits <- function(count, ...) {
  formula <- stats::reformulate("1", sprintf("cbind(%s)", toString(paste0("y", seq_len(count)))))
  suppressWarnings(fit_sem(formula, six, ...), "heritwin_warning")
}

test_that("a diagram has every path of twin_paths() between its variables, and no text overlaps", {
  fits <- list(
    fit_traits(2), fit_traits(6), fit_traits(6, model = "common", factors = 3),
    fit_traits(6, model = "independent"), fit_traits(6, model = "independent", factors = 3),
    fit_traits(4, model = "simplex"), fit_traits(4, model = "growth"),
    fit_traits(3, model = "y2 ~ y1; y3 ~ y2 + y1"),
    fit_traits(4, model = "y3 ~ y1 + y2; y4 ~ y1 + y2"),
    fit_traits(6, model = "f =~ y1 + y2 + y3; g =~ y4 + y5; g ~ f; y6 ~ g + f"),
    fit_traits(4, bounded = FALSE), fit_traits(3, model = "common", type = "ae", group = "sex")
  )
  for (fit in fits) {
    plot <- plot(fit, "paths", labels = "estimates")
    expect_equal(overlapping_texts(plot), 0, label = model_title(fit)[1])
    # Without limits to find, the paths come at once.
    paths <- suppressWarnings(twin_paths(replace(fit, "converged", FALSE), standardized = TRUE))
    paths <- paths[
      paths$op != ":=" & !grepl("-", paths[["group"]] %||% "") & !is.na(paths$estimate),
    ]
    is_variance <- paths$op == "~~" & paths$lhs == paths$rhs & paths$estimate >= 0
    wanted <- c(
      with(paths[paths$op == "=~", ], paste(lhs, rhs, format_fixed(estimate, 2))),
      with(paths[paths$op == "~", ], paste(rhs, lhs, format_fixed(estimate, 2))),
      with(paths[is_variance, ], paste(component, lhs, format_fixed(sqrt(estimate), 2)))
    )
    drawn <- with(drawn_arrows(plot), paste(from, to, text))
    expect_equal(setdiff(wanted, drawn), character(), label = model_title(fit)[1])
  }
})

test_that("one trait is drawn in both twins, with the roots of its shares", {
  fit <- fit_sem(y1 ~ age, six, type = "ade", bounded = FALSE)
  arrows <- drawn_arrows(plot(fit, "paths", labels = "estimates"))
  shares <- share_of(heritability(fit), c("h2", "d2", "e2"))
  expect_lt(shares[2], 0)
  wanted <- sprintf(c("%.2f", "var %.2f", "%.2f"), c(sqrt(shares[1]), shares[2], sqrt(shares[3])))
  expect_equal(arrows$text[arrows$to == "Twin 1"], wanted)
  expect_setequal(arrows$text[arrows$to == "Twin 2"], wanted)
  expect_equal(arrows$text[arrows$from == arrows$to], c("MZ 1, DZ 0.5", "MZ 1, DZ 0.25"))
  expect_equal(nrow(drawn_arrows(plot(fit_sem(y1 ~ 1, six, type = "e"), "paths"))), 2)
  expect_refusal(plot(fit_sem(y1 ~ 1, six, type = "u"), "paths"), "components")
})

test_that("two-headed arrows are correlations, and raw paths are in the traits' units", {
  fit <- fit_traits(3, model = "growth", type = "ae", times = c(0, 2, 5))
  arrows <- drawn_arrows(plot(fit, "paths", standardized = FALSE))
  expect_equal(as.numeric(arrows$text[arrows$from == "slope"]), c(2, 5))
  fit <- fit_traits(2, bounded = FALSE, type = "ae")
  arrows <- drawn_arrows(plot(fit, "paths", standardized = FALSE, labels = "estimates"))
  expect_equal(
    arrows$text[arrows$from == arrows$to], format_fixed(genetic_cor(fit)$estimate[1:2], 2)
  )
})

test_that("a diagram's text shrinks with the figure, and fits the room that it was given", {
  plot <- plot(fit_traits(6, model = "common"), "paths")
  labels <- layers_of(plot, "GeomScaledText")[[1]]
  sizes <- vapply(c(3, 6), function(inches) {
    withr::local_pdf(NULL, inches, inches)
    print(plot)
    grid::pushViewport(grid::viewport(width = 1, height = 1))
    text <- sized_text(data.frame(label = labels$text, x = 0, y = 0), 60)
    widths <- grid::convertWidth(grid::stringWidth(labels$text), "pt", TRUE) / 12
    expect_true(all(widths <= 2 * labels$w))
    text$gp$fontsize
  }, 0)
  expect_equal(sizes, c(3, 6) * 72.27 / 60)
})

test_that("the plot of twins has a panel per zygosity and group, with its own correlation", {
  fit <- fit_sem(y1 ~ 1, six, group = "sex")
  plot <- plot(fit, "twins")
  expect_equal(levels(plot$data$panel), c("MZ F", "MZ M", "DZ F", "DZ M", "DZ F-M"))
  wide <- merge(six[six$member == 1, ], six[six$member == 2, ], by = c("fam", "zyg"))
  women <- wide[wide$zyg == "MZ" & wide$sex.x == "F", ]
  expect_equal(sum(plot$data$panel == "MZ F"), 2 * nrow(women))
  lines <- layers_of(plot, "GeomAbline")[[1]]
  expect_equal(lines$r[lines$panel == "MZ F"], with(women, cor(c(y1.x, y1.y), c(y1.y, y1.x))))
  mixed <- wide[wide$sex.x != wide$sex.y, ]
  sisters <- sort(ifelse(mixed$sex.x == "F", mixed$y1.x, mixed$y1.y))
  expect_equal(cor(plot$data$twin[plot$data$panel == "DZ F-M"], sisters), 1)

  counts <- plot(fit_sem(y1 > 0 ~ 1, six, group = "sex"), "twins")$data
  expect_equal(sum(counts$pairs), nrow(wide))
  both <- counts$panel == "MZ F" & counts$twin == "TRUE" & counts$other == "TRUE"
  expect_equal(counts$pairs[both], sum(women$y1.x > 0 & women$y1.y > 0))
})

test_that("several categorical traits have their counts, and beside a score only that is drawn", {
  six$ill <- six$y1 > 0.5
  six$grade <- cut(six$y2, c(-Inf, -1, 1, Inf), c("low", "mid", "high"), ordered_result = TRUE)
  counts <- plot(fit_sem(cbind(ill, grade) ~ 1, six, type = "e"), "twins")$data
  expect_equal(c(table(counts$trait)), c(grade = 18, ill = 8))
  expect_equal(c(tapply(counts$pairs, counts$panel, sum)), rep(300, 4), ignore_attr = TRUE)
  mixed <- plot(fit_sem(cbind(ill, y3) ~ 1, six, type = "e"), "twins")$data
  expect_equal(levels(mixed$trait), "y3")
})

test_that("a moderated fit draws its variances and shares, and its paths with their slopes", {
  fit <- fit_sem(y1 ~ 1, six, type = "ae", moderator = ~ age + sex)
  plot <- plot(fit, level = 0.9)
  ages <- unique(plot$data$x)
  expect_equal(range(ages), unname(quantile(six$age, c(0.025, 0.975), type = 1)))
  shares <- subset(heritability(fit, 0.9, at = list(age = ages)), component == "h2")
  bands <- ggplot2::layer_data(plot, 1)
  bands <- bands[bands$PANEL == 2 & bands$fill == plot_colours[["blue"]], c("ymin", "ymax")]
  expect_equal(bands, shares[c("lower", "upper")], ignore_attr = TRUE, tolerance = 1e-4)
  variance <- with(plot$data[plot$data$measure == "Variance", ], split(estimate, component))
  expect_equal(variance$h2 / variance$total, shares$estimate)
  by_sex <- ggplot2::layer_data(plot(fit, moderator = "sex"), 1)
  expect_equal(nrow(by_sex), 2 * (3 + 2))

  diagram <- plot(fit, "paths", labels = "estimates")
  paths <- subset(twin_paths(fit, TRUE), component == "A")
  text <- do.call(sprintf, c("%.2f\n%+.2f age\n%+.2f sexM", as.list(paths$estimate)))
  expect_equal(drawn_arrows(diagram)$text[1], text)
  expect_equal(overlapping_texts(diagram), 0)
  expect_refusal(plot(fit, moderator = "y2"), "age.*sex")
  expect_refusal(plot(fit_sem(y1 ~ 1, six), "moderation"), "moderator")
})

test_that("the plots of shares and of correlations draw their tables", {
  fit <- fit_traits(2, type = "ae")
  shares <- subset(heritability(fit, 0.8), component %in% share_names)
  shares <- shares[order(shares$component != "h2"), ]
  ranges <- ggplot2::layer_data(plot(fit, level = 0.8), 2)
  ranges <- ranges[order(ranges$PANEL, ranges$x), ]
  expect_equal(
    ranges[c("y", "ymin", "ymax")], shares[c("estimate", "lower", "upper")], ignore_attr = TRUE
  )
  correlations <- genetic_cor(fit)
  cells <- ggplot2::layer_data(plot(correlations, c("rG", "rE")), 2)
  expect_equal(
    cells$label[order(cells$PANEL)], rep(sprintf("%.2f", correlations$estimate[1:2]), each = 2)
  )
})

test_that("no label covers another arrow where one trait has four or five sources", {
  people <- twin_simulate(100, 100, siblings = 1, pedigree = list(), seed = 1)
  for (type in c("acde", "acdte")) {
    fit <- fit_sem(
      y ~ 1, people, person = "subj", mother = "mother", father = "father", type = type
    )
    plot <- plot(fit, "paths")
    lines <- layers_of(plot, "GeomPath")[[1]]
    covered <- which(overlaps(layers_of(plot, "GeomTile")[[1]], lines), arr.ind = TRUE)
    expect_equal(lines$shape[covered[, 2]], unname(covered[, 1]))
  }
})

test_that("a diagram states the spouses' correlation, estimated or fixed", {
  people <- twin_simulate(100, 100, pedigree = list(assortment = 0.4), seed = 1)
  fit <- fit_sem(y ~ 1, people, person = "subj", mother = "mother", father = "father")
  caption <- function(fit) plot(fit, "paths")$labels$caption
  shares <- heritability(fit)
  spouses <- shares$estimate[shares$component == "rspouses"]
  expect_match(caption(fit), sprintf("Spouses correlate %.2f.", spouses), fixed = TRUE)
  expect_match(caption(update(fit, assortment = 0.3)), "fixed at 0.30")
  expect_no_match(caption(update(fit, assortment = FALSE)), "pouses")
})
