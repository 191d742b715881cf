# Whether covariates predict both zygosity and a trait's spread, which sem-balance.R then mends.

# About how many standard errors the confounding moves a share by: the z of the spread on the chance
# of being MZ, times the correlation of that chance with zygosity. It is 0 without a sign of both.
confounding_bias <- function(data, terms, traits, pairs, noise) {
  is_mz <- pairs$relation == "MZ"
  if (min(sum(is_mz), sum(!is_mz)) < min_free_pairs) {
    return(0)
  }
  cell <- group_index(pairs$group)
  zygosity <- zygosity_from_covariates(data$x, terms, pairs, cell)
  if (!predicts_zygosity(zygosity, is_mz, cell)) {
    return(0)
  }
  before <- sum(centre_within(cbind(as.double(is_mz)), cell)^2) / (length(cell) - max(cell))
  after <- zygosity$residual / (length(cell) - zygosity$parameters)
  spread_on_chance(data, traits, pairs, zygosity$prediction, noise) * sqrt(1 - after / before)
}

# One twin pair per family, in the groups that have both kinds.
comparable_pairs <- function(data) {
  pairs <- relative_pairs(data)
  pairs <- keep_rows(pairs, pairs$relation == "MZ" | pairs$relation == "DZ")
  pairs <- keep_rows(pairs, !duplicated(data$people$family[pairs$first]))
  cell <- group_index(pairs$group)
  has <- function(relation) tabulate(cell[pairs$relation == relation], max(cell, 0)) > 0
  keep_rows(pairs, (has("MZ") & has("DZ"))[cell])
}

# The columns of `data$x`, by term. Terms of zygosity itself, as in `~ zyg * age`, would predict it
# perfectly, and so hide what the others do.
confounding_terms <- function(data, pairs) {
  is_mz <- pairs$relation == "MZ"
  tells_zygosity <- function(name) {
    x <- data$frame[[name]]
    code <- if (may_be_category(x)) group_index(x[data$rows[pairs$first]])
    length(code) > 0 && max(group_index(code, is_mz)) == max(code)
  }
  telling <- Filter(tells_zygosity, covariate_names(data))
  labels <- unlist(lapply(data$designs, function(design) attr(design$terms, "term.labels")))
  is_telling <- function(label) any(telling %in% all.vars(str2lang(label)))
  dropped <- c(0, if (length(telling) > 0) which(vapply(labels, is_telling, NA)))
  term <- attr(data$x, "assign") %||% seq_len(ncol(data$x))
  unname(split(seq_along(term), replace(term, term %in% dropped, NA)))
}

# Pairs of opposite sex are all DZ, which is no sign of confounding.
of_one_sex <- function(pairs, x, terms) {
  differs <- lapply(unlist(terms[lengths(terms) <= 2]), function(j) like_sex(x[, j], pairs)$differs)
  keep_rows(pairs, !any_reason(differs))
}

# A factor of many levels enters by its first twin's level, which is far quicker than by columns.
zygosity_from_covariates <- function(x, terms, pairs, cell) {
  categories <- lapply(terms, function(own) {
    if (length(own) > most_plain_levels) indicated_levels(x[pairs$first, own, drop = FALSE])
  })
  is_factor <- lengths(categories) > 0
  features <- lapply(unlist(terms[!is_factor]), function(j) {
    mean_and_squares(x[pairs$first, j], x[pairs$second, j], cell)
  })
  features <- do.call(cbind, c(list(matrix(0, length(cell), 0)), features))
  predict_zygosity(pairs$relation == "MZ", cell, features, categories[is_factor])
}

# Each row's level, if the columns are a factor's indicators.
indicated_levels <- function(x) {
  sums <- rowSums(x)
  if (all(rowSums(x != 0) == sums & sums <= 1)) group_index(drop(x %*% seq_len(ncol(x))))
}

# The twins' mean and their own squares, since any heritable covariate gives MZ pairs a larger
# squared mean.
mean_and_squares <- function(first, second, cell) {
  means <- cbind((first + second) / 2)
  if (is_two_valued(first)) {
    return(means)
  }
  cbind(means, centre_within(means, cell)^2 + (first - second)^2 / 4)
}

# Lenient: confounding that is missed costs false positives, and needless weights cost little.
spread_level <- 0.5

# How the size of a pair's sum or difference goes with its chance of being MZ, within zygosity: the
# largest z, or 0 if none is notable.
spread_on_chance <- function(data, traits, pairs, chance, noise) {
  residuals <- location_of(data)$y[, match(traits, colnames(data$y)), drop = FALSE]
  first <- residuals[pairs$first, , drop = FALSE]
  second <- residuals[pairs$second, , drop = FALSE]
  cell <- group_index(pairs$group, pairs$relation)
  sizes <- abs(cbind(first + second, first - second))
  if (!is.null(noise)) {
    sizes <- sizes^2 - (noise[pairs$first] + noise[pairs$second]) / location_of(data)$scale^2
  }
  for (k in which(is_liability(data)[traits])) {
    sizes[, c(k, ncol(first) + k)] <- relative_discordance(first[, k], second[, k], chance, cell)
  }
  z <- apply(sizes, 2, function(size) {
    seen <- !is.na(size)
    centred <- centre_within(cbind(size, chance)[seen, , drop = FALSE], group_index(cell[seen]))
    products <- centred[, 1] * centred[, 2]
    sum(products) / sqrt(sum(products^2))
  })
  z <- max(abs(z), 0, na.rm = TRUE)
  z * (z > stats::qnorm(1 - spread_level / 2 / ncol(residuals)))
}

# A liability has no spread of its own, and its scores spread with its mean. Noise shows only in how
# far twins differ, beside the variance among pairs with a like `chance`.
relative_discordance <- function(first, second, chance, cell) {
  slice <- group_index(cell, slices_by_rank(chance, cell, length(cell) / 10))
  average <- function(x) stats::ave(x, slice, FUN = function(own) mean(own, na.rm = TRUE))
  centre <- average((first + second) / 2)
  variance <- average(((first - centre)^2 + (second - centre)^2) / 2)
  (first - second)^2 / pmax(variance, 1e-12)
}
