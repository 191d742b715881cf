# The regressions of the co-twin control design, and their errors.

# By kind of outcome. `population` takes y and x, and `within` the sets as well. Both return the
# `coefficients`, their model `variance`, its `df`, and the `scores` of `rows` of x, scaled so that
# the variance turns them into influences. `tells` is whether a pair's outcomes can be ordered.
cotwin_models <- function() {
  list(
    continuous = list(
      measure = "slope", method = "least squares", population = linear_fit, within = linear_fit,
      tells = function(first, second) TRUE
    ),
    binary = list(
      measure = "odds ratio", method = "logistic and conditional logistic regression",
      population = logistic_fit, within = conditional_logistic_fit, tells = `!=`
    ),
    timed = list(
      measure = "hazard ratio", method = "Cox regression, stratified within pairs",
      population = cox_fit, within = cox_fit,
      tells = function(first, second) fails_first(first, second) | fails_first(second, first)
    )
  )
}

# Whether `one` has an event while the `other` is at risk.
fails_first <- function(one, other) {
  exit <- ncol(one) - 1
  entered <- if (exit == 2) other[, 1] < one[, exit] else TRUE
  one[, "status"] == 1 & entered & one[, exit] <= other[, exit]
}

linear_fit <- function(y, x, set = rep(1L, length(y))) {
  fit <- stats::lm.fit(x, drop(centre_within(cbind(y), set)))
  df <- length(y) - max(set) - ncol(x)
  noise <- max(sum(fit$residuals^2) / max(df, 1), 1e-300)
  list(
    coefficients = fit$coefficients, variance = noise * chol2inv(qr.R(fit$qr)), df = df,
    scores = x * fit$residuals / noise, rows = seq_along(y)
  )
}

logistic_fit <- function(y, x) {
  x <- cbind(1, x)
  fit <- stats::glm.fit(
    x, y,
    family = stats::binomial(), control = list(epsilon = 1e-12, maxit = 100)
  )
  columns <- order(fit$qr$pivot)
  list(
    coefficients = fit$coefficients, variance = chol2inv(qr.R(fit$qr))[columns, columns], df = Inf,
    scores = x * (y - fit$fitted.values), rows = seq_along(y)
  )
}

cox_fit <- function(y, x, set = NULL) {
  strata <- survival::strata # nolint: object_usage_linter.
  formula <- if (is.null(set)) y ~ x else y ~ x + strata(set)
  fit <- survival::coxph(formula, x = TRUE, iter.max = 100)
  scores <- if (is.null(set)) cox_scores(fit) else as.matrix(stats::residuals(fit, "score"))
  list(
    coefficients = fit$coefficients, variance = fit$var, df = Inf, scores = scores,
    rows = seq_len(nrow(x))
  )
}

# The score residuals of one stratum, with Efron's ties. survival 3.5 takes time in the square of a
# stratum's size for them, and these cumulative sums are linear.
cox_scores <- function(fit) {
  y <- unclass(fit$y)
  died <- y[, "status"] == 1
  times <- sort(unique(y[died, ncol(y) - 1]))
  # A person is at risk at the times after the `first` and up to the `last`.
  last <- findInterval(y[, ncol(y) - 1], times)
  first <- if (ncol(y) == 3) findInterval(y[, 1], times) else integer(nrow(y))
  cumulate <- function(m) rbind(0, apply(m, 2, cumsum))
  risk <- exp(fit$linear.predictors) * cbind(1, fit$x)
  reaching <- function(index) {
    counts <- length(index) - findInterval(seq_along(times) - 1, sort(index))
    cumulate(risk[order(-index), , drop = FALSE])[counts + 1, , drop = FALSE]
  }
  # A row per death. Each of a tie takes a further share of the tied out of the risk set.
  ties <- tabulate(last[died])
  time <- rep(seq_along(ties), ties)
  gone <- (sequence(ties) - 1) / ties[time]
  sums <- (reaching(last) - reaching(first))[time, , drop = FALSE] -
    gone * rowsum(risk[died, , drop = FALSE], last[died])[time, , drop = FALSE]
  hazard <- sums / sums[, 1]^2
  total <- cumulate(rowsum(hazard, time))
  met <- total[last + 1, , drop = FALSE] - total[first + 1, , drop = FALSE]
  met[died, ] <- met[died, ] - rowsum(gone * hazard, time)[last[died], ]
  means <- rowsum(sums[, -1, drop = FALSE] / sums[, 1], time) / ties
  scores <- -risk[, 1] * (fit$x * met[, 1] - met[, -1])
  scores[died, ] <- scores[died, ] + fit$x[died, ] - means[last[died], ]
  scores
}

# Each set chooses which of its members are the cases. With a row per possible choice, that is Cox's
# likelihood with one event per stratum, for which survival gives scores.
conditional_logistic_fit <- function(y, x, set) {
  size <- tabulate(set)
  cases <- group_sums(y, set)
  mixed <- which(cases > 0 & cases < size)
  first_row <- cumsum(size) - size + 1L
  choices <- lapply(split(mixed, group_index(size, cases)[mixed]), function(sets) {
    ways <- utils::combn(size[sets[1]], cases[sets[1]], simplify = FALSE)
    lapply(ways, function(members) {
      sum_of <- function(values) {
        Reduce(`+`, lapply(members - 1L, function(k) values[first_row[sets] + k, , drop = FALSE]))
      }
      vctrs::data_frame(set = sets, x = sum_of(x), made = sum_of(cbind(y))[, 1] == length(members))
    })
  })
  choices <- vctrs::vec_rbind(!!!unname(unlist(choices, recursive = FALSE)))
  fit <- cox_fit(survival::Surv(rep(1, nrow(choices)), choices$made), choices$x, choices$set)
  replace(fit, "rows", list(first_row[choices$set]))
}

# The exposure's coefficients in these `rows`, each with its `std.error` and `df`, and a families x
# terms matrix of `influence` whose squares sum to the variance. NA where there is no estimate.
estimate_comparison <- function(rows, comparison, study, robust) {
  is_within <- startsWith(comparison, "within")
  set <- if (is_within) group_index(study$set[rows]) else rep(1L, length(rows))
  x <- study$x[rows, , drop = FALSE]
  if (comparison == "between families") x <- with_family_means(x, study, rows)
  design <- centred_design(x, set)
  own <- match(ncol(x) - length(study$terms) + seq_along(study$terms), design$kept)
  if (all(is.na(own))) {
    abort_heritwin(
      "The covariates determine {.field {study$exposure}} ({comparison}), so it has no effect of
       its own to estimate."
    )
  }
  model <- cotwin_models()[[study$kind]]
  # Their warnings are of infinite coefficients, which matter only if they are the exposure's.
  fit <- suppressWarnings(
    if (is_within) {
      model$within(study$y[rows], design$x, set)
    } else {
      model$population(study$y[rows], design$x)
    }
  )
  position <- own + length(fit$coefficients) - ncol(design$x)
  influence <- family_totals(fit$scores %*% fit$variance[, position], rows[fit$rows], study)
  errors <- clustered_errors(influence, diag(fit$variance)[position], fit$df, is_within, robust)
  estimate <- unname(fit$coefficients[position])
  # A diverging logit or log hazard ends with an error of thousands per SD of the exposure.
  is_infinite <- study$kind != "continuous" & diag(fit$variance)[position] > 100^2
  estimate[is_infinite | fit$df < 1] <- NA
  spread <- design$spread[own]
  found <- list(
    estimate = estimate / spread, std.error = errors$std.error / spread, df = errors$df,
    influence = sweep(errors$influence, 2, spread, `/`)
  )
  if (is.null(study$reliability)) {
    return(found)
  }
  ratio_of(found, true_share(design, set, rows, comparison, study))
}

# Families x columns: the sums of `x`, which belongs to these `rows` of the study.
family_totals <- function(x, rows, study) {
  family <- study$people$family
  totals <- matrix(0, max(family), NCOL(x))
  totals[sort(unique(family[rows])), ] <- rowsum(x, family[rows])
  totals
}

# One estimate over another, like either. It keeps its `parts`, for Fieller's interval.
ratio_of <- function(top, bottom) {
  estimate <- top$estimate / bottom$estimate
  influence <- top$influence - sweep(bottom$influence, 2, estimate, `*`)
  influence <- sweep(influence, 2, bottom$estimate, `/`)
  list(
    estimate = estimate, std.error = sqrt(colSums(influence^2)), df = pmin(top$df, bottom$df),
    influence = influence, parts = list(top, bottom)
  )
}

# Centres within sets and divides by the `spread`. Columns that the sets or earlier columns
# determine are not `kept`.
centred_design <- function(x, set) {
  x <- sweep(x, 2, x[1, ])
  centred <- centre_within(x, set)
  varying <- which(colSums(centred^2) > 1e-20 * colSums(x^2))
  decomposition <- qr(centred[, varying, drop = FALSE])
  kept <- varying[decomposition$pivot[seq_len(decomposition$rank)]]
  spread <- unname(sqrt(colMeans(centred[, kept, drop = FALSE]^2)))
  x <- unname(sweep(centred[, kept, drop = FALSE], 2, spread, `/`))
  list(x = x, kept = kept, spread = spread)
}

clustered_errors <- function(influence, model_variance, model_df, is_within, robust) {
  families <- count_influential(influence)
  squares <- colSums(influence^2)
  clustered <- squares * families / pmax(families - 1, 1)
  variance <- if (robust) {
    pmax(clustered, model_variance)
  } else if (is_within) {
    model_variance
  } else {
    clustered
  }
  list(
    std.error = sqrt(variance),
    df = if (robust) pmin(influence_df(influence), model_df) else model_df,
    influence = sweep(influence, 2, sqrt(variance / pmax(squares, 1e-300)), `*`)
  )
}

# Families that bear on an estimate by more than rounding error.
count_influential <- function(influence) {
  colSums(sweep(influence^2, 2, 1e-20 * colSums(influence^2), `>`))
}

# Satterthwaite's degrees of freedom for the sum of each column's squares.
influence_df <- function(influence) {
  shares <- sweep(influence^2, 2, pmax(colSums(influence^2), 1e-300), `/`)
  families <- count_influential(influence)
  pmax(pmin(2 / pmax(colSums(shares^2) - 1 / families, 0), families - 1), 1)
}

t_inference <- function(estimate, error, df, level) {
  error[is.na(estimate)] <- df[is.na(estimate)] <- NA
  margin <- stats::qt((1 + level) / 2, df) * error
  data.frame(
    estimate, std.error = error, df, lower = estimate - margin, upper = estimate + margin,
    p.value = 2 * stats::pt(-abs(estimate / error), df), row.names = NULL
  )
}

# The same for a ratio_of(). Its interval holds the ratios r for which top - r * bottom could be 0,
# and has no ends where the bottom could be. The test is that the ratio is `null`.
ratio_inference <- function(ratio, level, null = 0) {
  table <- t_inference(ratio$estimate, ratio$std.error, ratio$df, level)
  top <- ratio$parts[[1]]
  bottom <- ratio$parts[[2]]
  critical <- stats::qt((1 + level) / 2, table$df)^2
  excess <- function(a, b) a$estimate * b$estimate - critical * colSums(a$influence * b$influence)
  leading <- excess(bottom, bottom)
  middle <- excess(top, bottom)
  reach <- sqrt(pmax(middle^2 - leading * excess(top, top), 0))
  table$lower <- ifelse(leading > 0, (middle - reach) / leading, -Inf)
  table$upper <- ifelse(leading > 0, (middle + reach) / leading, Inf)
  gap <- top$estimate - null * bottom$estimate
  error <- sqrt(colSums((top$influence - null * bottom$influence)^2))
  replace(table, "p.value", t_inference(gap, error, ratio$df, level)["p.value"])
}

# `rows` is a list of tables with a row per term, named by comparison.
stack_by_term <- function(rows, terms) {
  table <- data.frame(
    term = terms, vctrs::vec_rbind(!!!rows, .names_to = "comparison"), row.names = NULL
  )
  vctrs::vec_slice(table, order(rep(seq_along(terms), length(rows))))
}

cotwin_table <- function(estimates, counts, terms, level) {
  rows <- Map(estimates, vctrs::vec_chop(counts), f = function(found, count) {
    found$df <- rep_len(found$df, length(terms))
    table <- if (is.null(found[["parts"]])) {
      t_inference(found$estimate, found$std.error, found$df, level)
    } else {
      ratio_inference(found, level)
    }
    vctrs::vec_cbind(table, count)
  })
  stack_by_term(rows, terms)
}

cotwin_differences <- function(estimates, terms, fit) {
  pairs <- utils::combn(names(estimates), 2, simplify = FALSE)
  rows <- lapply(pairs, function(names) {
    first <- estimates[[names[1]]]
    second <- estimates[[names[2]]]
    influence <- first$influence - second$influence
    df <- if (fit$robust) influence_df(influence) else rep(Inf, length(terms))
    t_inference(first$estimate - second$estimate, sqrt(colSums(influence^2)), df, fit$level)
  })
  stack_by_term(stats::setNames(rows, vapply(pairs, paste, "", collapse = " - ")), terms)
}
