# The default means of a growth model in which each person has their own times.

# The level and the slope have means. Unless the waves' means follow that line, the later waves keep
# intercepts too, since what the line missed would pass for variance that co-twins share.
growth_mean_rows <- function(factors, traits, means) {
  if (!is.null(means)) {
    is_free <- means == "waves" & seq_along(traits) > 1
    model_rows(c(factors, traits), "~1", "", value = c(NA, NA, ifelse(is_free, NA, 0)))
  }
}

# "line", "waves", or NULL where the lines of the model or the times leave nothing to choose.
growth_means <- function(data, terms, settings) {
  is_open <- !is.null(data$times) && "times" %in% settings && has_intercepts(data) &&
    !"~1" %in% terms$op
  if (is_open && any(columns_vary(data$times))) {
    if (departure_from_line(data) < 0.001) "waves" else "line"
  }
}

# The p-value of the waves' own intercepts beside one slope on time, with families as clusters.
departure_from_line <- function(data) {
  seen <- which(!is.na(data$y))
  person <- row(data$y)[seen]
  waves <- indicators(factor(col(data$y)[seen]))[, -1, drop = FALSE]
  x <- cbind(1, data$times[seen] - mean(data$times[seen]), waves)
  weight <- data$weight[data$people$family[person]]
  fit <- stats::lm.wfit(x, data$y[seen] - mean(data$y[seen]), weight)
  if (fit$rank < ncol(x)) {
    return(1)
  }
  scores <- rowsum(x * weight * fit$residuals, data$people$family[person])
  influence <- scores %*% chol2inv(qr.R(fit$qr))[, -(1:2), drop = FALSE]
  variance <- crossprod(influence / sqrt(family_copies(data)[as.integer(rownames(scores))]))
  departure <- fit$coefficients[-(1:2)]
  statistic <- sum(departure * qr.coef(qr(variance), departure), na.rm = TRUE)
  stats::pchisq(statistic, length(departure), lower.tail = FALSE)
}

# `lines` are the user's `model`, which the argument that undoes the choice keeps.
growth_means_choice <- function(means, traits, lines) {
  undo <- function(...) paste("model =", deparse1(c(syntax_lines(lines), "slope ~ 1", ...)))
  if (identical(means, "line")) {
    new_choice(
      "Each person has their own times.", "The means follow one line, with a mean level and slope.",
      undo(paste(syntax_names(traits[-1]), "~ 1"))
    )
  } else if (identical(means, "waves")) {
    new_choice(
      "The waves' means do not lie on one line over people's own times.",
      "Each later wave has an intercept beside the mean level and slope.", undo()
    )
  }
}

# The level of a growth model is the trait at time 0, which far from the waves is no trait of
# anyone's. So `times`, a vector or a matrix with a column per wave, count from the first wave
# unless 0 lies among them or they were `given` in I().
from_first_wave <- function(times, given = times) {
  is_open <- is.numeric(times) && !inherits(given, "AsIs") && any(is.finite(times))
  if (!is_open || prod(sign(range(times, finite = TRUE))) <= 0) {
    return(times)
  }
  means <- colMeans(rbind(times), na.rm = TRUE)
  origin <- means[!is.na(means)][[1]]
  structure(times - origin, origin = origin)
}

origin_choice <- function(times) {
  if (!is.null(attr(times, "origin"))) {
    new_choice(
      "Time 0 lies outside the waves.",
      sprintf("Times count from %s, so the level is the trait at the first wave.", format(
        attr(times, "origin"), digits = 5
      )),
      "times = I(...), which keeps them as they are"
    )
  }
}
