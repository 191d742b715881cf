#' Twin correlations and Falconer's estimates for many traits
#'
#' Compares the resemblance of MZ and DZ twins, trait by trait.
#'
#' Falconer's formulas are `h2 = 2 (rMZ - rDZ)`, `c2 = 2 rDZ - rMZ` and `e2 = 1 - rMZ`. A share can
#' come out below 0 or above 1, and is reported as it is. Its interval combines those of the two
#' correlations, by the method of variance estimates recovery (MOVER). The formulas assume that rDZ
#' lies between half of rMZ and rMZ, and the summary names the traits whose intervals contradict
#' that.
#'
#' A missing value removes only that pair from that trait. Traits that do not vary, or have fewer
#' than four pairs of a zygosity, are set aside and named in the summary. A study with only one
#' zygosity gives that zygosity's correlation. If the twins are MZ, it gives `e2` too.
#'
#' @section Correlations:
#' The default is the intraclass correlation, from a one-way analysis of variance, with its F
#' interval. It does not depend on which twin is listed first, and it uses triplets. Pearson's
#' correlation does depend on the order. With `method = "pearson"`, the earlier row is the first
#' twin, and the intervals use Fisher's transform.
#'
#' A trait with two values, or with three or four values that are whole numbers, is taken as a
#' normal liability that is cut by thresholds. It gets the tetrachoric or polychoric correlations
#' and the profile-likelihood intervals of `twin_sem(type = "u")`, with the covariates in the model.
#'
#' @section Pairs of opposite sex:
#' A brother and a sister can be less alike than two sisters for reasons that are not genes, even
#' with sex as a covariate. That would lower rDZ, and so raise `h2`. So where 20 or more pairs are
#' of opposite sex, they get their own correlation, `rOS`, and the shares come from the other pairs.
#' Such pairs are known by their labels, by `sex`, or by a covariate with two values on which MZ
#' twins agree and DZ twins often differ.
#'
#' @section Many covariates:
#' Regressing out covariates that twins share, such as sites, removes more of the variance between
#' pairs than of that within them. The twins' residuals then correlate too little. This is corrected
#' where there are many coefficients, by the rule in [twin_reml]. Each mean square of the analysis
#' of variance is adjusted for what the regression is expected to have removed, and the intervals
#' have fewer degrees of freedom. Liabilities are not corrected.
#'
#' @section Robust intervals:
#' The F and Fisher intervals hold for normal traits, and are too narrow for most others. With
#' `robust = TRUE`, a jackknife interval is computed too, by leaving out one set of twins at a time.
#' If that is wider, the interval is widened to match. The jackknife uses a t distribution with
#' Satterthwaite's degrees of freedom. A trait keeps the normal interval if neither the Jarque-Bera
#' test of normality, at the 1% level, nor the jackknife speaks against it.
#'
#' Covariates can also predict zygosity. Suppose that a noisier scanner saw fewer MZ pairs.
#' Regressing out the scanner leaves its noise in the data, so DZ pairs look less alike and the
#' trait looks heritable. In such a case the pairs are weighted so that the two zygosities have the
#' same mix of covariates, and the summary says so. Within each stratum of the covariates (see
#' [twin_scan()]), a pair's weight is the other zygosity's share of that stratum. Liabilities are
#' not weighted.
#'
#' @param traits Character vector: the names of columns that hold numbers, or two categories.
#' @param covariates One-sided formula: effects to regress out of every trait first, such as `~ age
#'   + sex`, or `NULL`.
#' @inheritParams twin_sem
#' @param method String: `"intraclass"` or `"pearson"`.
#' @param same_sex Logical or `NULL`. `TRUE` leaves out pairs of opposite sex, as the paper does,
#'   and `FALSE` counts them as DZ. By default, 20 or more get a correlation of their own.
#' @param sex String: the column of sexes, which identifies pairs of opposite sex where the zygosity
#'   labels do not. The default is a column called sex or gender, in any letter case. `FALSE` uses
#'   none.
#' @inheritParams heritability
#' @param rule String: what the `estimate` is. With `"ace"` it is `h2`. `"han2020"` follows the
#'   paper: where `rMZ > 2 rDZ`, it takes the model to be ADE and `rMZ` as the heritability. Its
#'   interval ignores that the model was chosen from the data, and often excludes 0 when nothing is
#'   heritable.
#' @param robust Logical: whether to allow for traits that are not normal, and for covariates that
#'   predict zygosity.
#' @param liability Logical: whether a trait with two values, or three or four whole ones, is a
#'   liability. `FALSE` correlates the values themselves, which understates the liability's
#'   correlations.
#' @param reml Logical or `NULL`: whether to allow for the degrees of freedom that the covariates
#'   use, as REML does. By default, that is done where they are many.
#' @param x,object A result of `twin_falconer()`.
#' @param ... Must be empty.
#' @return A `twin_falconer` object.
#'
#' * [heritability()] gives `rMZ`, `rDZ`, `h2`, `c2` and `e2` with intervals, a row each.
#' * `as.data.frame()` and `tidy()` give a row per trait: the counts of pairs `nMZ` and `nDZ`, the
#'   same five estimates, the `model` that the `rule` chose, and the `estimate` of heritability with
#'   its `lower` and `upper` limits. Pairs of opposite sex add `nOS` and `rOS`.
#' @seealso [plot.twin_falconer()], [twin_agreement()], and [twin_scan()] for maximum likelihood.
#' @references Han and Adolphs (2020), \doi{10.1371/journal.pone.0235860}.
#' @examples
#' fit <- twin_falconer(hcp_synthetic, hcp_measures$trait[1:5], "fam", "zyg", ~ age + sex)
#' fit
#' heritability(fit)
#' @export
twin_falconer <- function(data, traits, id, zyg, covariates = NULL, MZ = NULL, DZ = NULL,
                          method = "intraclass", same_sex = NULL, sex = NULL, level = 0.95,
                          rule = "ace", robust = TRUE, liability = TRUE, na_codes = NULL,
                          reml = NULL, ...) {
  check_no_dots(...)
  local_wait("Correlating twins")
  data <- recode_columns(data, traits, covariates, na_codes)
  fit <- list(
    method = check_choice(method, c("intraclass", "pearson")), level = check_probability(level),
    settings = list(
      rule = check_choice(rule, c("ace", "han2020")), robust = check_flag(robust),
      liability = check_flag(liability), same_sex = if (!is.null(same_sex)) check_flag(same_sex),
      reml = if (!is.null(reml)) check_flag(reml)
    )
  )
  sex <- falconer_sexes(data, sex, same_sex)
  twins <- twin_sets(data, traits, id, zyg, covariates, MZ, DZ, sex, same_sex = isTRUE(same_sex))
  check_recruitment(twins$y[, apply(twins$y, 2, is_two_valued), drop = FALSE], twins$set)
  fit$settings$covariates <- covariates_as_text(covariates)
  apart <- if (is.null(same_sex)) set_apart_by_sex(twins, sex) else logical(length(twins$set))
  losses <- covariate_losses(twins, apart, covariates, reml)
  twins$census <- with_choices(twins$census, losses$choice)
  fit <- with_twin_correlations(fit, slice_twins(twins, !apart), data, covariates, losses)
  if (any(apart)) {
    opposite <- slice_twins(twins, apart)
    fit$table <- cbind(fit$table, opposite_sex_table(opposite, fit, covariates, losses$OS))
    fit$census <- with_choices(fit$census, opposite_sex_choice(opposite))
  }
  new_result(fit, "twin_falconer")
}

falconer_sexes <- function(data, sex, same_sex) {
  is_named <- !is.null(check_quoted(sex))
  if (isFALSE(same_sex)) {
    if (is_named) abort_heritwin("{.arg sex} is not used with {.code same_sex = FALSE}.")
    return(NULL)
  }
  if (is_named || isTRUE(same_sex)) sex_of_rows(data, sex) else usual_sex_of_rows(data)
}

# Adds the `groups` of correlations, any `liabilities`, the `traits` that have either, the `table`
# and the `census`. `losses` is from covariate_losses().
with_twin_correlations <- function(fit, twins, data, covariates, losses) {
  robust <- fit$settings$robust
  zygosities <- usable_zygosities(twins)
  balance <- if (robust && length(zygosities) == 2) balancing_weights(twins, data, covariates)
  groups <- lapply(zygosities, function(zygosity) {
    group <- correlate_zygosity(zygosity, twins, fit$method, balance$weight)
    with_losses_restored(group, losses[[zygosity]])
  })
  # The normal intervals take no account of weights.
  groups <- lapply(groups, cbind, normal = is.null(balance) & looks_normal(twins$z))
  usable <- Reduce(`&`, lapply(groups, function(group) {
    group$pairs >= min_correlated_pairs & is.finite(group$r)
  }))
  varying <- colnames(twins$z)[usable]
  notes <- c(set_aside_note(colnames(twins$z), varying, "too few pairs that vary"), balance$note)
  candidates <- if (fit$settings$liability) varying
  liabilities <- fit_liabilities(twins, candidates, zygosities, covariates, robust)
  fit$liabilities <- Filter(function(fit) fit$converged, liabilities)
  fit$traits <- setdiff(varying, setdiff(names(liabilities), names(fit$liabilities)))
  fit$groups <- lapply(groups, vctrs::vec_slice, colnames(twins$z) %in% fit$traits)
  fit$census <- twins$census
  notes <- c(notes, set_aside_note(varying, fit$traits, "a liability model that did not converge"))
  parts <- falconer_intervals(fit, fit$level)
  fit$table <- falconer_table(fit, parts)
  fit$census$notes <- c(
    fit$census$notes, notes, falconer_notes(fit, parts), opposite_sex_note(twins, data, covariates)
  )
  fit
}

min_correlated_pairs <- 4L

usable_zygosities <- function(twins) {
  sets <- count_sets(twins)
  if (max(sets) < min_correlated_pairs) check_enough_sets(twins, min_correlated_pairs)
  rlang::set_names(names(sets)[sets >= min_correlated_pairs])
}

# `weight` is by twin, or NULL.
correlate_zygosity <- function(zygosity, twins, method, weight) {
  chosen <- twins$is_mz == (zygosity == "MZ")
  rows <- which(chosen)[order(twins$set[chosen], twins$rows[chosen])]
  set <- group_index(twins$set[rows])
  correlate <- if (method == "pearson") pearson_in_sets else intraclass_in_sets
  weight <- weight[rows][!duplicated(set)] %||% 1
  by_column_blocks(twins$z, label = "Correlating", function(z) {
    correlate(z[rows, , drop = FALSE], set, weight)
  })
}

# A fit for each of `traits` that has few values. It knows twins only by the number of their set.
fit_liabilities <- function(twins, traits, zygosities, covariates, robust) {
  traits <- Filter(function(name) has_few_values(twins$y[, name]), traits)
  if (length(traits) == 0) {
    return(list())
  }
  x <- covariate_design(covariates, twins$columns)$x
  x <- x[, columns_vary(x), drop = FALSE]
  colnames(x) <- sprintf("x%d", seq_len(ncol(x)))
  formula <- stats::reformulate(c("1", colnames(x)), "y", env = baseenv())
  zyg <- ifelse(twins$is_mz, "MZ", "DZ")
  map_waiting(rlang::set_names(traits), label = "Fitting liabilities", function(trait) {
    y <- twins$y[, trait]
    y <- if (is_two_valued(y)) y > min(y, na.rm = TRUE) else ordered(y)
    people <- data.frame(set = twins$set, zyg, y, x)[zyg %in% zygosities, ]
    suppressWarnings(
      twin_sem(formula, people, "set", "zyg", type = "u", na_codes = FALSE, robust = robust),
      "heritwin_warning"
    )
  })
}

# By component, a row per trait. What the zygosities at hand cannot show is NA.
falconer_intervals <- function(fit, level) {
  gaps <- rep(NA_real_, length(fit$traits))
  unknown <- data.frame(estimate = gaps, lower = gaps, upper = gaps)
  r <- lapply(fit$groups, correlation_interval, level, fit$settings$robust)
  mz <- r$MZ %||% unknown
  dz <- r$DZ %||% unknown
  parts <- list(
    h2 = difference_interval(2 * mz, 2 * dz), c2 = difference_interval(2 * dz, mz),
    e2 = difference_interval(list(estimate = 1, lower = 1, upper = 1), mz), rMZ = mz, rDZ = dz
  )
  rows <- match(names(fit$liabilities), fit$traits)
  profiled <- map_waiting(unname(fit$liabilities), heritability, "Finding intervals", level)
  profiled <- vctrs::vec_rbind(!!!profiled)
  for (name in intersect(names(parts), profiled$component)) {
    parts[[name]][rows, ] <- profiled[profiled$component == name, names(unknown)]
  }
  parts
}

falconer_table <- function(fit, parts) {
  is_ade <- fit$settings$rule == "han2020" & parts$c2$estimate < 0 & !is.na(parts$c2$estimate)
  chosen <- parts$h2
  chosen[is_ade, ] <- parts$rMZ[is_ade, ]
  data.frame(
    trait = fit$traits, nMZ = as.integer(fit$groups$MZ$pairs %||% 0),
    nDZ = as.integer(fit$groups$DZ$pairs %||% 0),
    lapply(parts[c("rMZ", "rDZ", "h2", "c2", "e2")], `[[`, "estimate"),
    model = ifelse(is_ade, "ADE", "ACE"), chosen
  )
}

falconer_notes <- function(fit, parts) {
  naming <- function(traits, text) {
    if (length(traits) > 0) sprintf(text, cli::ansi_collapse(traits, trunc = 10))
  }
  c(
    naming(
      setdiff(c("MZ", "DZ"), names(fit$groups)),
      "There are fewer than four %s pairs, so neither their correlation nor h2 is estimated."
    ),
    naming(names(fit$liabilities), paste(
      "These traits have two values or a few whole ones, so their correlations are those of an",
      "underlying liability (tetrachoric or polychoric): %s."
    )),
    naming(
      fit$traits[which(parts$h2$upper < 0)],
      "rDZ is clearly above rMZ, which genes cannot explain, in %s. Check the zygosity labels."
    ),
    naming(
      fit$traits[which(parts$c2$upper < 0)],
      "rMZ is clearly above twice rDZ, which suggests dominance, so h2 is overstated in %s."
    )
  )
}

#' @export
from_format_1.twin_falconer <- function(x) { # nolint: object_name_linter.
  x$settings <- list(rule = "han2020", robust = FALSE, liability = FALSE)
  x
}

#' @rdname twin_falconer
#' @export
heritability.twin_falconer <- function(x, level = x$level, ...) { # nolint: object_name_linter.
  x <- check_method(x, ...)
  parts <- falconer_intervals(x, check_probability(level))
  table <- data.frame(
    effect = x$traits, component = rep(names(parts), each = length(x$traits)),
    vctrs::vec_rbind(!!!unname(parts))
  )
  table <- vctrs::vec_slice(table, !is.na(table$estimate))
  vctrs::vec_slice(table, order(match(table$effect, x$traits)))
}

#' @rdname twin_falconer
#' @export
summary.twin_falconer <- function(object, ...) {
  object <- check_method(object, ...)
  intervals <- paste0(if (object$settings$robust) "robust ", 100 * object$level, "% interval")
  if (length(object$groups) == 1) {
    title <- paste0("Twin correlations (", object$method, "), each with its ", intervals)
    table <- heritability(object)
    table$pairs <- as.integer(object$groups[[1]]$pairs[match(table$effect, object$traits)])
    return(new_summary(object, !!title := table))
  }
  title <- paste("Falconer's estimates from", object$method, "twin correlations")
  new_summary(
    object, !!title := tidy(object),
    notes = sprintf("The estimate and its %s are of %s.", intervals, falconer_estimand(object))
  )
}

falconer_estimand <- function(fit) {
  switch(fit$settings$rule,
    ace = "h2 = 2 (rMZ - rDZ)",
    han2020 = "h2 under ACE, or rMZ under ADE (rMZ > 2 rDZ)"
  )
}
