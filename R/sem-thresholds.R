# The thresholds and coefficients of liabilities: their part of sem_location().

# The effects are all of the traits' thresholds, and then the coefficients trait by trait. `y` holds
# scores that only start the search.
liability_location <- function(data, traits, model) {
  if (!is.null(data$designs[[1]]$offset)) {
    abort_heritwin("An offset applies to continuous traits only.")
  }
  data <- with_traits(data, traits)
  stratum <- sem_strata(data, model$means)
  cuts <- lapply(traits, liability_thresholds, data = data, stratum = stratum)
  table <- vctrs::vec_rbind(!!!lapply(cuts, `[[`, "table"))
  for_people <- function(f) do.call(cbind, lapply(cuts, function(own) f(own)[own$cell]))
  limits <- function(side) {
    for_people(function(own) {
      before <- match(own$table$trait[1], table$trait) - 1L
      c(own[[side]] + (own[[side]] != open_limit) * before, open_limit)
    })
  }
  design <- liability_design(data, stratum, table)
  c(design, list(
    y = for_people(function(own) own$scores), scale = rep(1, length(traits)),
    lower = limits("lower"), upper = limits("upper"), thresholds = table, traits = traits,
    start = c(table$start, numeric(ncol(design$x) * length(traits))), log_jacobian = 0,
    df = sum(!design$effects$aliased, vapply(cuts, `[[`, 0, "merged"))
  ))
}

# Each group, within each stratum, has a threshold between each two levels that occur in it. Returns
# their `table`, each person's `cell`, which is past the last if the trait is missing, and each
# cell's `lower` and `upper` row of the table, which is 0 if infinite. A level that is empty has its
# threshold estimated at the next one's value: `merged` counts those.
liability_thresholds <- function(trait, data, stratum) {
  group <- data$people$group
  grid <- expand.grid(
    level = seq_along(data$traits[[trait]]$levels), group = in_given_order(levels(group)),
    stratum = in_given_order(levels(stratum)), KEEP.OUT.ATTRS = FALSE
  )
  kind <- as.integer(data$y[, trait])
  if (nrow(grid) > max(grid$level)) {
    place <- as.integer(group) - 1L + nlevels(group) * (as.integer(stratum) - 1L)
    kind <- kind + max(grid$level) * place
  }
  counts <- tabulate(kind, nrow(grid))
  cells <- vctrs::vec_slice(grid[3:1], counts > 0)
  cell <- cumsum(counts > 0)[kind]
  if (anyNA(cell)) cell[is.na(cell)] <- nrow(cells) + 1L
  set <- group_index(cells$stratum, cells$group)
  is_last <- !duplicated(set, fromLast = TRUE)
  check_two_levels(cells[is_last & !duplicated(set), ], trait, data$traits[[trait]]$levels)
  weight <- if (all(data$weight == 1)) {
    counts[counts > 0]
  } else {
    group_sums(data$weight[data$people$family], cell)[seq_len(nrow(cells))]
  }
  share <- weight / group_sums(weight, set)[set]
  below <- pmin(stats::ave(share, set, FUN = cumsum), 1)
  cells$start <- stats::qnorm(below)
  cells$above <- c(cells$level[-1], NA)
  cells$trait <- trait
  upper <- cumsum(!is_last) * !is_last
  list(
    table = cells[!is_last, ], cell = cell, upper = upper, lower = c(0L, utils::head(upper, -1)),
    scores = stats::qnorm(below - share / 2),
    merged = max(set) * length(unique(cells$level)) - nrow(cells)
  )
}

# `flat` holds the groups and strata in which only one level occurs.
check_two_levels <- function(flat, trait, levels) {
  if (nrow(flat) > 0) {
    abort_heritwin(c(
      "{.field {trait}} is constant in {.val {trimws(paste(flat$group, flat$stratum))}}, at
       the level {.val {unique(levels[flat$level])}}, so it has no threshold there.",
      i = "Merge or leave out those people, or fit a model with fewer thresholds."
    ), unfittable = TRUE)
  }
}

# The thresholds stand in for an intercept and for the groups' means. `to_user` maps the engine's
# thresholds and coefficients to the `effects` reported. A binary trait's threshold is reported, as
# in probit regression, as an intercept of the opposite sign.
liability_design <- function(data, stratum, cuts) {
  traits <- colnames(data$y)
  anchors <- function(group) {
    x <- cbind(1, indicators(group)[, -1, drop = FALSE])
    matrix(x, nrow(x), dimnames = list(NULL, paste0("(Anchor", seq_len(ncol(x)), ")")))
  }
  # Covariates mostly take few values, and each need be conditioned only once.
  kind <- group_index(data$x, as.integer(data$people$group), as.integer(stratum))
  first <- first_rows(kind)
  x <- data$x[first, , drop = FALSE]
  group <- data$people$group[first]
  design <- stratified_design(cbind(anchors(group), x), stratum[first])
  is_slope <- !startsWith(design$term, "(Anchor")
  check_coefficient_count(sum(is_slope) * length(traits))
  at_cuts <- anchors(cuts$group)[, design$term[!is_slope], drop = FALSE] *
    outer(as.character(cuts$stratum), design$stratum[!is_slope], `==`)
  shifts <- at_cuts %*% design$to_user[!is_slope, is_slope, drop = FALSE]
  shifts <- do.call(cbind, lapply(traits, function(trait) shifts * (cuts$trait == trait)))
  slopes <- kronecker(diag(length(traits)), design$to_user[is_slope, is_slope, drop = FALSE])
  sign <- ifelse(cuts$trait %in% binary_traits(data), -1, 1)
  absorbed <- c("(Intercept)", colnames(data$x)[constant_within(x, group)])
  lost <- lapply(traits[any(is_slope)], function(trait) {
    aliased_among(design$x, tabulate(kind[!is.na(data$y[, trait])], length(first)) > 0)[is_slope]
  })
  list(
    x = design$x[kind, is_slope, drop = FALSE], aliased = setdiff(design$aliased, absorbed),
    to_user = rbind(
      sign * cbind(diag(nrow(cuts)), -shifts), cbind(matrix(0, nrow(slopes), nrow(cuts)), slopes)
    ),
    effects = vctrs::new_data_frame(list(
      trait = c(cuts$trait, rep(traits, each = sum(is_slope))),
      stratum = c(as.character(cuts$stratum), rep(design$stratum[is_slope], length(traits))),
      term = c(threshold_names(cuts, data), rep(design$term[is_slope], length(traits))),
      estimate = numeric(nrow(cuts) + nrow(slopes)), aliased = c(logical(nrow(cuts)), unlist(lost))
    ))
  )
}

threshold_names <- function(cuts, data) {
  levels <- trait_levels(data)
  names <- unlist(Map(levels[cuts$trait], cuts$level, cuts$above, f = function(own, below, above) {
    if (length(own) == 2) "(Intercept)" else paste0(own[below], "|", own[above])
  }), use.names = FALSE)
  join_names(as.character(cuts$group), names)
}

# The columns of a design of full rank that are aliased among the rows `seen`.
aliased_among <- function(x, seen) {
  if (all(seen)) {
    return(logical(ncol(x)))
  }
  decomposition <- qr(x[seen, , drop = FALSE])
  !seq_len(ncol(x)) %in% decomposition$pivot[seq_len(decomposition$rank)]
}

# Covariates explain a trait completely if they put everyone far inside their own interval.
check_not_explained <- function(data, traits, location, values) {
  values <- c(0, values)[location$slots + 1]
  thresholds <- seq_len(nrow(location$thresholds))
  slopes <- matrix(values[-thresholds], ncol(location$x), ncol(data$y))
  for (k in which(colnames(data$y) %in% traits & colSums(abs(slopes)) > 1)) {
    mean <- drop(location$x %*% slopes[, k])
    limit <- function(side, open) c(open, values[thresholds])[location[[side]][, k] + 1]
    margin <- min(mean - limit("lower", -Inf), limit("upper", Inf) - mean)
    if (margin > 3) abort_fully_explained(colnames(data$y)[k])
  }
}

# The columns that only tell groups apart.
constant_within <- function(x, group) {
  nlevels(group) > 1 & colSums(x != x[match(group, group), , drop = FALSE]) == 0
}

join_names <- function(prefix, name) {
  paste0(prefix, ifelse(nzchar(prefix), ":", ""), name, recycle0 = TRUE)
}
