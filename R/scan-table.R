# From the engine's results to a scan's table.

# Those of Status in the engine, then our own.
scan_statuses <- c(
  "ok", "empty", "constant", "infinite", "invalid se", "not identified", "not converged", "binary",
  "ordinal", "missing code"
)

# Those of Field in the engine.
scan_fields <- c(
  "status", "n", "coded", "ends_in_code", "loglik", "statistic", "stratified_p", "weighted"
)

is_fitted <- function(result) result$fits[, "status"] == 0

set_aside <- function(result, traits, status) {
  if (length(traits) > 0) {
    result$fits[traits, "status"] <- match(status, scan_statuses) - 1
    result$fits[traits, c("loglik", "statistic", "stratified_p", "weighted")] <- NA
    for (field in c("moments", "limits", "coefficients")) result[[field]][traits, ] <- NA
  }
  result
}

scan_table <- function(result, model, settings, clustering) {
  field <- function(name) unname(result$fits[, name])
  fitted <- is_fitted(result)
  is_paired <- !is.null(settings$with)
  moments <- result$moments
  if (anyNA(moments)) moments[is.na(moments) & fitted] <- 0
  # With a behaviour, each component has the trait's variance, the covariance and the behaviour's.
  entry <- function(x, k) {
    columns <- matrix_columns(x, rep(model$components, each = 1 + 2 * is_paired))
    if (is_paired) columns[seq(k, length(columns), by = 3)] else columns
  }
  parts <- function(k) entry(moments, k)[setdiff(model$components, model$shifts)]
  variances <- parts(1)
  absent <- lapply(entry(result$moments, 1), function(x) which(is.na(x) & fitted))
  p <- scan_p(field("statistic"), field("stratified_p"), 1 + is_paired, settings$stratified)
  vctrs::new_data_frame(c(
    list(trait = result$traits), scan_share_columns(variances, model, absent),
    if ("O" %in% model$shifts) list(rOS = opposite_sex_column(variances, entry(result$moments, 1))),
    if (is_paired) correlation_columns(variances, parts(2), parts(3)),
    scan_limits(result, model, absent),
    list(
      variance = Reduce(`+`, variances), n = as.integer(field("n")), loglik = field("loglik"),
      statistic = field("statistic"), p = p, p_fdr = stats::p.adjust(p, "BH")
    ),
    permutation_columns(result, fitted, is_paired),
    if (!is.null(clustering)) cluster_columns(result, clustering, settings$cluster),
    if (settings$balanced) list(weighted = field("weighted") == 1),
    list(status = scan_statuses[field("status") + 1])
  ))
}

# An edge's nodes, or a cell's place on each axis, follow its name.
with_locations <- function(table, geometry) {
  if (is.null(geometry) || is_brain(geometry)) {
    return(table)
  }
  places <- trait_locations(geometry, TRUE)
  names(places) <- make.unique(c(names(table), names(places)), "_")[-seq_along(table)]
  vctrs::new_data_frame(c(table[1], places, table[-1]))
}

# The statistic of a variance is zero half of the time under the null, and otherwise chi-square.
# Any `stratified` p-value either `replaces` its p-value, or only keeps that from being too small.
scan_p <- function(statistic, stratified, sides, replaces = FALSE) {
  p <- sides * stats::pnorm(-sqrt(statistic))
  known <- which(!is.na(stratified))
  p[known] <- if (replaces) stratified[known] else pmax(p, stratified)[known]
  replace(p, which(statistic < 1e-8), 1)
}

permutation_columns <- function(result, fitted, is_two_sided) {
  if (is.null(result$maxima)) {
    return(list(p_fwe = rep(NA_real_, length(fitted))))
  }
  z <- replace(result$observed[, 1], !fitted, NA)
  list(z = z, p_fwe = family_wise_p(if (is_two_sided) abs(z) else z, result$maxima[, 1]))
}

rescan_shares <- c("reliability", "h2_corrected")

# `absent` lists, by component, the traits that went without it.
scan_share_columns <- function(variances, model, absent) {
  shares <- lapply(model$shares, function(share) {
    Reduce(`+`, variances[share$part]) / Reduce(`+`, variances[share$whole])
  })
  for (name in intersect(rescan_shares, names(shares))) {
    shares[[name]][c(absent$S, which(is.nan(shares[[name]])))] <- NA
  }
  if (is.null(shares$c2)) shares <- c(shares[1], list(c2 = 0 * shares$h2), shares[-1])
  shares
}

# NA for a trait whose gaps leave no such pairs.
opposite_sex_column <- function(variances, moments) {
  weights <- c(relation_weights["DZ", ], S = 0)[names(variances)]
  (Reduce(`+`, Map(`*`, variances, weights)) + moments$O) / Reduce(`+`, variances)
}

# The search leaves a variance that is on its bound this close to it.
no_genetic_share <- 1e-7

correlation_columns <- function(trait, covariance, behaviour) {
  totals <- lapply(list(trait, covariance, behaviour), Reduce, f = `+`)
  lacks_genes <- pmin(trait$A / totals[[1]], behaviour$A / totals[[3]]) < no_genetic_share
  genetic <- covariance$A / sqrt(trait$A) / sqrt(behaviour$A)
  list(
    rG = replace(pmin(pmax(genetic, -1), 1), which(lacks_genes), NA),
    rP = totals[[2]] / sqrt(totals[[1]]) / sqrt(totals[[3]]),
    genetic_share = covariance$A / totals[[2]]
  )
}

# The end of the range is always a safe limit, and is all that is known of an absent component.
scan_limits <- function(result, model, absent) {
  limits <- result$limits
  if (ncol(limits) == 0) {
    return(NULL)
  }
  quantity <- rep(c(names(model$shares), "rG"), each = 2)[seq_len(ncol(limits))]
  ends <- ifelse(seq_along(quantity) %% 2 == 0, 1, -(quantity == "rG"))
  open <- is.na(limits) & is_fitted(result)
  unknown <- array(FALSE, dim(limits))
  unknown[absent[["T"]], quantity == "t2"] <- TRUE
  unknown[absent[["S"]], quantity %in% rescan_shares] <- TRUE
  limits[open | unknown] <- ends[col(limits)[open | unknown]]
  # With free covariances, their ratio can pass 1.
  limits[, quantity == "rG"] <- pmin(pmax(limits[, quantity == "rG"], -1), 1)
  lost <- sum(open & !unknown)
  if (lost > 0) {
    warn_heritwin(c(
      "{lost} confidence limit{?s} could not be found.",
      i = "The table gives the end of the possible range instead, such as 0 or 1."
    ))
  }
  matrix_columns(limits, paste0(quantity, c("_lower", "_upper")))
}

scan_coefficients <- function(result, design) {
  terms <- rownames(design$to_user)
  lapply(list(estimate = 0, se = length(terms)), function(offset) {
    `colnames<-`(result$coefficients[, offset + seq_along(terms), drop = FALSE], terms)
  })
}

warn_unfitted <- function(table) {
  # cli formats every name before it cuts a list short, which is slow for a whole brain.
  named <- function(status) {
    traits <- table$trait[table$status == status]
    if (length(traits) <= 20) traits else c(traits[1:10], count_of(length(traits) - 10, "other"))
  }
  warn_binary(named("binary"))
  items <- named("ordinal")
  if (length(items) > 0) {
    warn_heritwin(c(
      "{.field {items}} take{?s/} only three or four whole values, and {?was/were} not fitted.",
      i = "{.fn twin_sem} fits such an item as a liability. {.code robust = FALSE} scans the numbers
           themselves, which understates heritability."
    ))
  }
  coded <- named("missing code")
  if (length(coded) > 0) {
    warn_heritwin(c(
      "{.field {coded}} seem{?s/} to hold a code for missing values, and {?was/were} not fitted.",
      i = "Name the codes, as in {.code na_codes = -99}. In images and in files from PLINK, the code
           is often 0.",
      i = "If every value is a real measurement, give {.code na_codes = FALSE}."
    ))
  }
}
