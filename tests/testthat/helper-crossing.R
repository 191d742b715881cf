# The features of twin_sem(), crossed with each other and with every method. A cell takes one choice
# of each feature, and adds their arguments up. A new feature is one more choice here.

crossed_features <- list(
  trait = list(
    continuous = alist(formula = a ~ age),
    binary = alist(formula = ill ~ age),
    ordered = alist(formula = grade ~ 1),
    censored = alist(formula = pmax(a, -1) | cens(-(a < -1)) ~ 1),
    timed = alist(formula = Surv(time, status) ~ 1, cause = 1, times = 1),
    mixed = alist(formula = cbind(ill, b) ~ 1),
    several = alist(formula = cbind(a, b, c) ~ age),
    sexes = alist(formula = cbind(a, b) ~ unlike),
    restricted = alist(formula = cbind(a, b) ~ age + t1, reml = TRUE),
    dropout = alist(formula = cbind(ill, late = ifelse(ill & c > 1, NA, b > 0), high = c > 0) ~ 1),
    errors = alist(formula = a ~ 1, se = "se"),
    common = alist(formula = cbind(a, b, c) ~ 1, model = "common"),
    independent = alist(formula = cbind(a, b, c) ~ 1, model = "independent"),
    simplex = alist(formula = cbind(a, b, c) ~ 1, model = "simplex"),
    growth = alist(formula = cbind(a, b, c) ~ 1, model = "growth"),
    own_times = alist(formula = cbind(a, b, c) ~ 1, model = "growth", times = c("t1", "t2", "t3")),
    syntax = alist(formula = cbind(ill, b) ~ 1, model = "b ~ k * ill \n twice := 2 * k"),
    own_covariates = alist(formula = list(a ~ t1, ill ~ t2)),
    direct = alist(formula = cbind(a, b) ~ 1, model = "a ~ t1; b ~ a + k * t1"),
    means = alist(formula = cbind(a, b, c) ~ 1, model = c("growth", "slope ~ 1 + age")),
    changed = alist(formula = cbind(a, b, c) ~ 1, model = "common; block: A; a ~~ 0 * a"),
    constrained = alist(formula = cbind(a, b) ~ 1, model = "b ~ k*a; b ~~ v*b; v == 2*k; k > 0"),
    score = alist(formula = cbind(pgs, a) ~ 1),
    sibling = alist(formula = a ~ age, model = "a ~ k * sibling.a"),
    parent = alist(formula = cbind(a, b) ~ 1, model = "b ~ k * parent.a"),
    probands = alist(formula = cbind(found, b) ~ 1, prevalence = 0.3, proband = "first"),
    by_component = alist(formula = cbind(a, b, c) ~ 1, model = "independent", factors = c(A = 0))
  ),
  type = list(
    default = NULL, ae = list(type = "ae"), ade = list(type = "ade"), u = list(type = "u"),
    sat = list(type = "sat"), unbounded = list(type = "ace", bounded = FALSE),
    matrices = list(bounded = "matrices")
  ),
  differences = list(
    none = NULL, group = list(group = "sex"), shares = list(group = "sex", equal = "shares"),
    moderator = alist(moderator = ~age), both = alist(group = "sex", moderator = ~age)
  ),
  weights = list(
    none = NULL, sampling = list(weights = "w"),
    frequency = list(weights = "w", weight_type = "frequency")
  ),
  relatives = list(
    twins = alist(data = children, id = "fam", zyg = "zyg"),
    pedigree = alist(
      data = everyone, id = "fam", zyg = "zyg", person = "subj", mother = "mother",
      father = "father"
    ),
    bare_pedigree = alist(data = everyone, person = "subj", mother = "mother", father = "father"),
    matrix = alist(data = children, id = "fam", person = "subj", relatedness = additive),
    bare_matrix = alist(data = children, person = "subj", relatedness = additive),
    coefficient = alist(data = twins, id = "fam", relatedness = "R")
  )
)

crossed_methods <- alist(
  x, summary(x), heritability(x), genetic_cor(x), genetic_cor(x, share = TRUE), twin_paths(x),
  update(x, model = twin_syntax(x)), twin_compare(x), tidy(x), glance(x), confint(x),
  predict(x, children[1:3, ]), residuals(x),
  simulate(x), update(x), twin_describe(x), twin_side_by_side(fit = x), twin_plan(pilot = x),
  predict(x, type = "factors"), twin_bootstrap(x, replicates = 3), twin_pool(list(x, x)),
  plot(x), plot(x, "twins"), plot(x, "paths"), plot(x, "risk"), report_text(x), twin_openmx(x)
)

# Synthetic families whose every id holds "secret".
crossing_inputs <- function() {
  withr::local_seed(1)
  everyone <- twin_simulate(40, 40, siblings = c(0, 0, 1), pedigree = list(assortment = 0))
  n <- nrow(everyone)
  everyone[c("a", "b", "c")] <- everyone$y + stats::rnorm(3 * n, sd = 0.6)
  everyone[c("t1", "t2", "t3")] <- rep(0:2, each = n) + stats::runif(3 * n, -0.3, 0.3)
  everyone$ill <- everyone$y + stats::rnorm(n, sd = 0.6) > 0.2
  everyone$grade <- cut(everyone$a, c(-Inf, -0.5, 0.5, Inf), ordered_result = TRUE)
  everyone$time <- exp(-everyone$a)
  everyone$status <- sample(c(0, 1, 1, 1, 1, 2), n, TRUE)
  everyone$se <- stats::runif(n, 0.1, 0.3)
  everyone$age <- round(stats::runif(80, 20, 40))[everyone$fam]
  everyone$unlike <- everyone$zyg %in% "DZ" & everyone$fam %% 4 > 0 & everyone$subj %% 2 == 0
  everyone$w <- 1 + everyone$fam %% 3
  genotype <- group_index(everyone$fam, ifelse(everyone$zyg == "MZ", 0, everyone$subj))
  everyone$pgs <- stats::rnorm(80)[everyone$fam] + stats::rnorm(n)[genotype]
  is_twin <- everyone$zyg %in% c("MZ", "DZ")
  everyone$first <- is_twin & !duplicated(cbind(everyone$fam, is_twin))
  everyone$found <- everyone$ill | everyone$first
  for (role in c("fam", "subj", "mother", "father")) {
    everyone[[role]] <- ifelse(everyone[[role]] == 0, NA, paste0("secret", everyone[[role]]))
  }
  children <- everyone[everyone$generation == 2, ]
  is_twin <- children$zyg %in% c("MZ", "DZ")
  same <- function(x) outer(x, x, `==`)
  additive <- same(children$fam) * (1 + pmax(tcrossprod(children$zyg == "MZ"), same(children$subj)))
  list2env(parent = environment(crossing_inputs), list(
    everyone = everyone, children = children,
    twins = transform(children[is_twin, ], R = ifelse(zyg == "MZ", 1, 0.5)),
    additive = `dimnames<-`(additive / 2, list(children$subj, children$subj))
  ))
}

report_text <- function(x) {
  writeLines(report_markdown(list(report_content(x)), function(figure) {
    paste(shown_text(figure$plot), collapse = " ")
  }))
}

# All the text that a user would see of a result.
shown_text <- function(x) {
  if (!inherits(x, "ggplot")) {
    return(utils::capture.output(print(x)))
  }
  built <- ggplot2::ggplot_build(x)
  is_text <- function(column) is.character(column) || is.factor(column)
  tables <- c(built$data, list(built$layout$layout, if (is.data.frame(x$data)) x$data))
  c(unlist(lapply(tables, function(table) lapply(Filter(is_text, table), as.character))), x$labels)
}

# "result", "refusal", or else what went wrong.
crossed_outcome <- function(call, env) {
  show <- function() writeLines(as.character(shown_text(env$value <- eval(call, env))))
  tryCatch(
    {
      shown <- suppressMessages(suppressWarnings(utils::capture.output(show()), "heritwin_warning"))
      if (any(grepl("secret", shown))) "shows an id" else "result"
    },
    heritwin_error = function(error) "refusal",
    error = conditionMessage, warning = conditionMessage
  )
}

# A row for the fit of one cell, and for each method. `cell` names a choice of each feature.
run_crossed_cell <- function(cell, inputs = crossing_inputs()) {
  arguments <- unlist(unname(Map(`[[`, crossed_features, cell)), recursive = FALSE)
  env <- new.env(parent = inputs)
  outcome <- function(call) crossed_outcome(call, env)
  fitted <- outcome(as.call(c(quote(twin_sem), arguments)))
  env$x <- env$value
  methods <- if (fitted != "refusal" && inherits(env$x, "twin_sem")) crossed_methods
  data.frame(
    cell = paste(cell, collapse = " "), call = c("twin_sem", vapply(methods, deparse1, "")),
    outcome = c(fitted, vapply(methods, outcome, ""))
  )
}

# Random cells, in which each choice of a feature comes up about equally often.
crossed_cells <- function(count, seed) {
  withr::local_seed(seed)
  columns <- lapply(crossed_features, function(choices) sample(rep_len(names(choices), count)))
  lapply(seq_len(count), function(i) lapply(columns, `[[`, i))
}

# The limits of these cells take many minutes, so a quick run has them in plain twins.
quick_cell <- function(cell) {
  is_slow <- cell$trait == "dropout" || cell$trait == "sexes" && cell$differences == "both"
  if (is_slow) replace(cell, c("differences", "relatives"), list("none", "twins")) else cell
}
