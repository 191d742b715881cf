trials <- twin_simulate(400, 400, trials = 10, conditions = c("con", "inc"), seed = 1)
people <- twin_aggregate(trials, "y", "fam", "subj", "cond", pooled = TRUE)
hlm <- suppressWarnings(
  twin_hlm(y ~ cond + (0 + cond | fam / subj), trials, "zyg", chains = 2, iter = 100, seed = 1)
)
con <- twin_sem(mean_y_con ~ 1, people, "fam", "zyg")
inc <- twin_sem(mean_y_inc ~ 1, people, "fam", "zyg")

test_that("each method's own results appear under the shared effects", {
  adjusted <- heritability(inc, adjust = people$se_y_inc)
  fits <- twin_side_by_side(
    HLM = hlm, SEM = list(inc = inc, con = con), "SEM 1" = list(inc = adjusted),
    level = 0.9, point = "mode", interval = "hdi"
  )
  limits <- c("estimate", "lower", "upper")
  own <- function(method, effect) fits[fits$method == method & fits$effect %in% effect, limits]
  expect_equal(
    own("HLM", fits$effect), heritability(hlm, 0.9, "mode", "hdi")[limits], ignore_attr = TRUE
  )
  expect_equal(own("SEM", "con"), heritability(con, 0.9)[limits], ignore_attr = TRUE)
  table <- format(fits)
  expect_named(table, c("effect", "component", "HLM", "SEM", "SEM 1"))
  expect_equal(table$effect, rep(c("con", "inc", "inc - con"), each = 3))
  cell <- do.call(sprintf, c("%.2f [%.2f, %.2f]", unname(adjusted[1, limits])))
  expect_equal(table$`SEM 1`[c(1, 4)], c("", cell))
  expect_output(print(fits), "Not converged: HLM")
})

# The data of each layer that has this geom.
drawn_by <- function(plot, geom) {
  layers <- which(vapply(plot$layers, function(layer) inherits(layer$geom, geom), TRUE))
  lapply(layers, ggplot2::layer_data, plot = plot)
}

test_that("the plot draws the estimates, their intervals, the densities and the truth", {
  truth <- attr(trials, "truth")
  fits <- twin_side_by_side(
    Truth = truth, HLM = hlm, SEM = list(con = con), point = "mode", interval = "hdi"
  )
  plot <- plot(fits, "h2")
  shown <- fits[fits$component == "h2" & fits$method != "Truth", ]
  resolved <- shown$status == "ok"
  expect_equal(resolved, c(TRUE, TRUE, FALSE, TRUE))
  expect_equal(drawn_by(plot, "GeomPoint")[[1]]$x, replace(shown$estimate, !resolved, NA))
  ranges <- drawn_by(plot, "GeomLinerange")
  expect_equal(ranges[[1]]$x, shown$estimate[1:2])
  expect_equal(ranges[[2]][c("xmin", "xmax")], shown[c("lower", "upper")], ignore_attr = TRUE)
  shading <- drawn_by(plot, "GeomRibbon")[[1]]
  expect_equal(range(shading$x[shading$PANEL == 1]), c(shown$lower[1], shown$upper[1]))
  expect_equal(drawn_by(plot, "GeomVline")[[2]]$xintercept, truth$value[truth$component == "h2"])
  ratios <- fits[fits$component == "Rv" & fits$method == "HLM", ]
  expect_equal(
    levels(plot$data$effect), paste0(ratios$effect, " (Rv ", signif(ratios$estimate, 2), ")")
  )
  expect_draws(plot(fits, c("rMZ", "Rv")))
  expect_equal(format(fits, "h2")$Truth, rep("0.50", 3))
  expect_match(format(fits, "h2")$HLM[3], "^unresolved \\[")
})

test_that("single effects are aligned whatever their names, and arguments name themselves", {
  fits <- twin_side_by_side(con, inc)
  expect_equal(unique(fits$effect), "mean_y_con")
  expect_equal(unique(fits$method), c("con", "inc"))
  expect_equal(
    drawn_by(plot(fits, "e2"), "GeomPoint")[[1]]$x, fits$estimate[fits$component == "e2"]
  )
})

test_that("what cannot be set side by side is refused", {
  expect_refusal(twin_side_by_side(), "one or more")
  expect_refusal(twin_side_by_side(a = con, levle = 0.9), "levle")
  expect_refusal(twin_side_by_side(a = list(con, inc)), "named by effect")
  expect_refusal(twin_side_by_side(a = list(x = hlm)), "one effect each")
  expect_refusal(plot(twin_side_by_side(con), "d2"), "components")
})
