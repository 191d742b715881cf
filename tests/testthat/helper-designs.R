# Synthetic studies with scores, probands and relatives' effects, which tools/fixtures-designs.R
# gives to the peers too.

mr_doc <- "x ~ pgs_x; y ~ cause * x + direct * pgs_x; x ~~ y; block: E; x ~~ 0 * y"
mr_doc2 <- "x ~ pgs_x + reverse * y; y ~ pgs_y + cause * x; x ~~ y"

fit_twins <- function(formula, people, ...) twin_sem(formula, people, "fam", "zyg", ...)

fit_children <- function(people, model = "y ~ p * parent.x", formula = cbind(x, y) ~ 1, ...) {
  fit_twins(
    formula, people, person = "subj", mother = "mother", father = "father", model = model, ...
  )
}

# The row of twin_paths() for one label, without the cost of the others' intervals.
labelled_path <- function(fit, label) {
  built <- rebuild_model(fit)
  quantities <- path_quantities(built, FALSE)
  profile_quantities(built, quantities[match(label, quantities$label), ], 0.95, 1)
}

share_estimates <- function(fit, components = c("h2", "c2")) {
  built <- rebuild_model(fit)
  shares <- estimate_quantities(built, share_quantities(built))
  shares$estimate[shares$component %in% components]
}

# A liability that sex moves by `slope`. Of its families, those with a proband are kept.
recruited_study <- function(families, chance = 1, siblings = 0, slope = 0, cuts = 1.8, h2 = 0.5) {
  people <- twin_simulate(families, families, h2, 0.2, siblings = siblings)
  people$male <- ifelse(people$zyg == "MZ", people$fam %% 2, stats::rbinom(nrow(people), 1, 0.5))
  people$y <- people$y + slope * people$male
  people$grade <- ordered(findInterval(people$y, cuts))
  people$ill <- people$y > max(cuts)
  people$proband <- people$ill & stats::runif(nrow(people)) < chance
  prevalence <- mean(stats::pnorm(c(0, slope) - max(cuts)))
  structure(people[people$fam %in% people$fam[people$proband], ], prevalence = prevalence)
}

design_studies <- function() {
  withr::local_seed(1)
  rated <- twin_simulate(
    400, 400, 0.5, 0.2, siblings = c(0, 0, 1, 2), relatives = list(sibling = -0.15)
  )
  rated$y[seq(3, nrow(rated), 11)] <- NA
  list(
    one_way = twin_simulate(600, 600, instruments = list(direct = 0.1, rG = 0.3, rC = 0.3)),
    two_way = twin_simulate(600, 600, instruments = list(reverse = 0.2, rG = 0.3, rE = 0.2)),
    rated = rated,
    children = twin_simulate(300, 300, relatives = list(parent = 0.2, rG = 0.4)),
    assorted = twin_simulate(300, 300, relatives = list(parent = 0.2, rG = 0.4, assortment = 0.3)),
    register = recruited_study(1500, siblings = c(0, 1), slope = 0.4, cuts = c(1, 1.8)),
    clinic = recruited_study(3000, 0.5, siblings = c(0, 1), slope = 0.4, cuts = c(1, 1.8))
  )
}
