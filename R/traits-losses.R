# What regressing out many covariates takes from the twin correlations.
#
# The twins' values divide into strata: between and within the sets of each kind of twin. With Q_k
# a stratum's projection, d_k its dimension, v_k its variance and U an orthonormal basis of the
# covariates, the residuals' sum of squares in it has the mean
#
#   (d_k - 2 tr(G_k)) v_k + sum over l of tr(G_k G_l) v_l,   where G_k = U' Q_k U.
#
# Solving those equations gives variances without bias, as the first step of REML does.

# NULL if no correction is wanted. Otherwise any `choice`, and for each of `MZ`, `DZ` and `OS` a
# row per trait of stratum_losses(). `apart` marks the twins of opposite sex.
covariate_losses <- function(twins, apart, covariates, reml) {
  x <- if (!is.null(covariates) && !isFALSE(reml)) covariate_design(covariates, twins$columns)$x
  if (is.null(x) || !(reml %||% needs_reml(ncol(x), max(twins$set)))) {
    return(NULL)
  }
  kind <- ifelse(apart, "OS", ifelse(twins$is_mz, "MZ", "DZ"))
  z <- twins$z
  alike <- columns_by_gaps(z)
  found <- map_waiting(alike, label = "Allowing for the covariates", function(columns) {
    seen <- !is.na(z[, columns[1]])
    own <- z[seen, columns, drop = FALSE]
    stratum_losses(own, x[seen, , drop = FALSE], twins$set[seen], kind[seen])
  })
  losses <- lapply(rlang::set_names(unique(kind)), function(name) {
    vctrs::list_unchop(lapply(found, `[[`, name), indices = alike)
  })
  losses$choice <- if (is.null(reml)) {
    new_choice(
      sprintf(
        "There are %s coefficients for %s. Regressing out so many lowers the twin correlations.",
        format_count(ncol(x)), count_of(max(twins$set), "pair")
      ),
      "The correlations are corrected for the degrees of freedom that the covariates use.",
      "reml = FALSE"
    )
  }
  losses
}

# A variance is corrected by at most this factor, either way.
largest_correction <- 10

# For residuals `z` without gaps. By kind of twin, the `factor` for each trait's ratio of the mean
# squares, and the degrees of freedom that are lost between and within sets.
stratum_losses <- function(z, x, set, kind) {
  decomposition <- qr(x)
  basis <- qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE]
  strata <- twin_strata(cbind(basis, z), group_index(set), kind)
  of_basis <- seq_len(ncol(basis))
  overlaps <- lapply(strata, function(stratum) crossprod(stratum$values[, of_basis, drop = FALSE]))
  taken <- vapply(overlaps, function(overlap) sum(diag(overlap)), 0)
  size <- vapply(strata, `[[`, 0, "size")
  squares <- do.call(rbind, lapply(strata, function(stratum) {
    colSums(stratum$values[, -of_basis, drop = FALSE]^2)
  }))
  means <- diag(size - 2 * taken, length(size)) + crossprod(do.call(cbind, lapply(overlaps, c)))
  # A stratum that the covariates use up has no variance to correct.
  inverse <- qr.coef(qr(means), diag(length(size)))
  factors <- inverse %*% squares / (squares / size)
  factors[is.na(factors)] <- 1
  factors <- pmin(pmax(factors, 1 / largest_correction), largest_correction)
  # Were the strata's variances equal, their estimates would have twice `inverse` as a covariance.
  lost <- pmax(size - pmax(1 / diag(inverse), 1, na.rm = TRUE), 0)
  lapply(c(MZ = "MZ", DZ = "DZ", OS = "OS"), function(name) {
    at <- match(paste0(name, c(".between", ".within")), names(strata))
    vctrs::data_frame(
      factor = if (anyNA(at)) 1 else unname(factors[at[1], ] / factors[at[2], ]),
      lost_between = sum(lost[at[1]], na.rm = TRUE), lost_within = sum(lost[at[2]], na.rm = TRUE),
      .size = ncol(z)
    )
  })
}

# By stratum, its dimension or `size`, and `values` whose cross-products are those of `x` in it.
# Twins whose co-twins have no value make one more kind.
twin_strata <- function(x, set, kind) {
  members <- tabulate(set)
  means <- rowsum(x, set) / members
  kind <- replace(kind[first_rows(set)], members == 1, "alone")
  strata <- lapply(split(seq_along(members), kind), function(sets) {
    own <- means[sets, , drop = FALSE]
    centre <- colSums(members[sets] * own) / sum(members[sets])
    rows <- set %in% sets
    list(
      between = list(size = length(sets) - 1, values = sqrt(members[sets]) * sweep(own, 2, centre)),
      within = list(
        size = sum(members[sets] - 1),
        values = x[rows, , drop = FALSE] - means[set[rows], , drop = FALSE]
      )
    )
  })
  Filter(function(stratum) stratum$size > 0, unlist(strata, recursive = FALSE))
}

# `group` is from intraclass_in_sets() or pearson_in_sets(), and `losses` may be NULL.
with_losses_restored <- function(group, losses) {
  if (is.null(losses)) {
    return(group)
  }
  if (is.null(group$ratio)) {
    group$r <- tanh(atanh(group$r) + log(losses$factor) / 2)
  } else {
    group$ratio <- group$ratio * losses$factor
    group$r <- ratio_to_intraclass(group$ratio, group$size)
  }
  cbind(group, losses[c("lost_between", "lost_within")])
}
