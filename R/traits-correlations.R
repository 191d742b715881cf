# Correlations within sets of twins or between visits, and their intervals.
#
# A twin correlation is a function of a few sums over sets of twins. Each set's part of each sum is
# kept, as a sets x traits matrix, so that sets can be weighted and left out at no further cost.

# One-way analysis of variance per trait, on the sets with two or more values.
intraclass_in_sets <- function(z, set, weight) {
  sizes <- rowsum(1 * !is.na(z), set)
  z[sizes[set, , drop = FALSE] < 2] <- NA
  sizes[sizes < 2] <- 0
  z <- z - down_columns(column_moments(z)$mean, z)
  means <- rowsum(z, set, na.rm = TRUE) / pmax(sizes, 1)
  parts <- weigh_parts(weight, list(
    sets = sizes > 0, people = sizes, sizes_squared = sizes^2, sum = sizes * means,
    between = sizes * means^2,
    within = rowsum((z - means[set, , drop = FALSE])^2, set, na.rm = TRUE)
  ))
  sums <- lapply(parts, colSums)
  size <- (sums$people - sums$sizes_squared / sums$people) / (sums$sets - 1)
  ratio <- variance_ratio(sums)
  data.frame(
    pairs = colSums(parts$sets > 0), r = ratio_to_intraclass(ratio, size),
    people = colSums(sizes * (weight > 0)), size, ratio,
    jackknife(parts, function(sums) log(variance_ratio(sums))), row.names = NULL
  )
}

variance_ratio <- function(sums) {
  between <- pmax(sums$between - sums$sum^2 / sums$people, 0) / pmax(sums$sets - 1, 0)
  within <- pmax(sums$within, 0) / pmax(sums$people - sums$sets, 0)
  replace(between / within, which(between + within <= 1e-20), NaN)
}

ratio_to_intraclass <- function(ratio, size) 1 - size / (ratio + size - 1)

pearson_in_sets <- function(z, set, weight) {
  pairs <- pairs_in_sets(set)
  pearson_of_pairs(z, pairs, set[pairs[, 1]], weight)
}

# `pairs` has two columns of rows of `z`. Those of one `cluster` need not be independent.
pearson_of_pairs <- function(z, pairs, cluster, weight = 1) {
  gap <- is.na(z[pairs[, 1], , drop = FALSE] + z[pairs[, 2], , drop = FALSE])
  centred <- function(rows) {
    values <- replace(z[rows, , drop = FALSE], gap, NA)
    replace(values - down_columns(column_moments(values)$mean, values), gap, 0)
  }
  x <- centred(pairs[, 1])
  y <- centred(pairs[, 2])
  products <- list(n = 1 - gap, x = x, y = y, xx = x^2, yy = y^2, xy = x * y)
  parts <- weigh_parts(weight, lapply(products, rowsum, cluster))
  data.frame(
    pairs = colSums(parts$n > 0), r = pearson_of_sums(lapply(parts, colSums)),
    jackknife(parts, function(sums) atanh(pearson_of_sums(sums))), row.names = NULL
  )
}

pearson_of_sums <- function(sums) {
  xx <- pmax(sums$xx - sums$x^2 / sums$n, 0)
  yy <- pmax(sums$yy - sums$y^2 / sums$n, 0)
  r <- (sums$xy - sums$x * sums$y / sums$n) / sqrt(xx * yy)
  replace(pmin(pmax(r, -1), 1), which(xx <= 1e-20 | yy <= 1e-20), NaN)
}

weigh_parts <- function(weight, parts) lapply(parts, `*`, weight)

# The variance of `statistic` by leaving out each set in turn, with Satterthwaite's degrees of
# freedom. Those are few where a few sets carry the variance, which is when it is least certain.
jackknife <- function(parts, statistic) {
  used <- parts[[1]] > 0
  sets <- colSums(used)
  without <- statistic(lapply(parts, function(part) down_columns(colSums(part), part) - part))
  shift <- replace(without, !used, 0)
  shift <- used * (shift - down_columns(colSums(shift) / sets, shift))
  squares <- colSums(shift^2)
  unevenness <- pmax(colSums((shift^2)^2) / pmax(squares^2, 1e-300) - 1 / sets, 0)
  # Where one set holds all of a sum of squares, the rest say nothing about the statistic.
  known <- is.finite(squares)
  data.frame(
    variance = ifelse(known, squares * (sets - 1) / sets, Inf),
    df = ifelse(known, pmin(2 / unevenness, sets - 1), 1)
  )
}

# Pearson's r between matching columns, on the rows that have both. NA where either is constant.
paired_correlations <- function(x, y) {
  gap <- is.na(x + y)
  x[gap] <- y[gap] <- NA
  r <- colSums(z_scores(x) * z_scores(y), na.rm = TRUE) / (colSums(!gap) - 1)
  ifelse(columns_vary(x) & columns_vary(y), pmin(pmax(r, -1), 1), NA_real_)
}

fisher_interval <- function(r, n, level, stretch = 1) {
  margin <- stretch * stats::qnorm((1 + level) / 2) / sqrt(n - 3)
  data.frame(estimate = r, lower = tanh(atanh(r) - margin), upper = tanh(atanh(r) + margin))
}

# The interval for normal data. With `robust`, it is stretched on the scale of the jackknife's
# statistic until it is as wide as the jackknife's t interval. That costs a small study up to ten
# points of power, so a `normal` trait is spared unless the jackknife itself is clearly larger.
correlation_interval <- function(group, level, robust) {
  tail <- (1 + level) / 2
  stretch <- function(normal_variance) {
    if (!robust) {
      return(1)
    }
    margin <- stats::qt(tail, group$df) * sqrt(group$variance)
    spared <- group$normal & sqrt(group$variance / normal_variance) < 1 + 3 / sqrt(group$pairs)
    wider <- pmax(margin / (stats::qnorm(tail) * sqrt(normal_variance)), 1)
    ifelse(abs(group$r) < 1 & !spared, wider, 1)
  }
  lost <- list(between = group$lost_between %||% 0, within = group$lost_within %||% 0)
  if (is.null(group$ratio)) {
    pairs <- 2 / (1 / (group$pairs - lost$between) + 1 / (group$pairs - lost$within))
    pairs <- pmax(pairs, pmin(group$pairs, 4))
    return(fisher_interval(group$r, pairs, level, stretch(1 / (pairs - 3))))
  }
  df <- Map(`-`, list(between = group$pairs - 1, within = group$people - group$pairs), lost)
  power <- stretch(2 / df$between + 2 / df$within)
  limit <- function(p) {
    ratio_to_intraclass(group$ratio / stats::qf(p, df$between, df$within)^power, group$size)
  }
  data.frame(estimate = group$r, lower = limit(tail), upper = limit(1 - tail))
}

# The interval of a - b, from the intervals of independent a and b.
difference_interval <- function(a, b) {
  estimate <- a$estimate - b$estimate
  data.frame(
    estimate,
    lower = estimate - sqrt((a$estimate - a$lower)^2 + (b$upper - b$estimate)^2),
    upper = estimate + sqrt((a$upper - a$estimate)^2 + (b$estimate - b$lower)^2)
  )
}
