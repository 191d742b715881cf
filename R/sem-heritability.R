#' Variance shares of a maximum-likelihood fit
#'
#' Gives each share with its profile-likelihood interval: the values that a likelihood-ratio test
#' with one degree of freedom does not reject, with every other parameter free. A share at its bound
#' has an interval that starts there.
#'
#' The tests of `anova()` allow for the bound, which halves their p-values. So a 95% interval
#' excludes zero when that test gives p < 0.025, and a 90% interval when it gives p < 0.05.
#'
#' @param x A fit from [twin_sem()].
#' @inheritParams heritability
#' @param adjust Numeric vector with a value per row of the data, matrix with a column per trait, or
#'   the names of such columns: the trait's standard errors, for the approximate correction (SEM1)
#'   of Chen, Moraczewski and Taylor (2025). The mean of the squared errors is subtracted from the
#'   unique variance and from the total variance, so a share can exceed 1. Unlike the authors'
#'   script, this keeps the shared environment in the total and uses each person's own error.
#'   `twin_sem(se = )` is exact, and is the better choice.
#' @param at List or data frame: the values of the moderators, as in `list(ses = c(-1, 0, 1))`. A
#'   list gives every combination, and a moderator left out is at its median or commonest value.
#'   `NULL` takes each moderator in turn at its quartiles or levels.
#' @inheritParams twin_hlm
#' @return The table of [heritability()], with a column for the `group` and for each moderator.
#'   Latent factors have rows of their own, and `rG` is the genetic correlation between two groups.
#'   `rMZ` and `rDZ` are the twin correlations that the model implies: `summary()` has the observed
#'   ones. The types `"u"`, `"flex"` and `"sat"` give Falconer's shares, which are not bounded. A
#'   share that the data cannot give, as where known errors explain all of a trait's variance, is
#'   NA, and its interval is the whole range.
#' @examplesIf requireNamespace("mets", quietly = TRUE)
#' data(twinbmi, package = "mets")
#' fit <- twin_sem(bmi ~ age + gender, twinbmi, id = "tvparnr", zyg = "zyg")
#' heritability(fit, level = 0.9)
#' heritability(fit, adjust = rep(0.5, nrow(twinbmi)))
#' @export
heritability.twin_sem <- function(x, level = 0.95, adjust = NULL, # nolint: object_name_linter.
                                  cores = getOption("mc.cores", 2), at = NULL, ...) {
  x <- check_method(x, ...)
  built <- at_moderators(rebuild_model(x), x, at)
  error <- if (!is.null(adjust)) {
    mean_squared_errors(x, built$location$scale, adjust, parent.frame())
  }
  with_kind_columns(profile_quantities(built, share_quantities(built, error), level, cores), x$data)
}

# The standard errors of the people analysed.
adjusting_errors <- function(fit, adjust, env) {
  data <- fit$data
  if (is_text(adjust)) {
    source <- fuller_data(data$frame, fit[["data_name"]], env)
    if (!all(adjust %in% names(source))) {
      abort_heritwin("Cannot find the column {.field {adjust}}. Give {.arg adjust} its values.")
    }
    adjust <- do.call(cbind, unname(as.list(plain_columns(source, adjust))))
  }
  if (!is.numeric(adjust) || NROW(adjust) != nrow(data$frame) || NCOL(adjust) != ncol(data$y)) {
    abort_heritwin(
      "{.arg adjust} must hold a standard error for each trait in each of the data's
       {count_of(nrow(data$frame), 'row')}."
    )
  }
  se <- as.matrix(adjust)[data$rows, , drop = FALSE]
  seen <- !is.na(data$y)
  if (!all(is.finite(se[seen]) & se[seen] >= 0)) {
    abort_heritwin("{.arg adjust} must be finite and not negative for every value analysed.")
  }
  replace(se, !seen, 0)
}

# By group and then by trait, in the engine's units.
mean_squared_errors <- function(fit, scale, adjust, env) {
  if (is.null(fit$model$components) || !all(is_exact(fit$data)) || !is.null(fit$data$errors)) {
    abort_heritwin(
      "{.arg adjust} needs a model of continuous traits, such as ACE, fitted without {.arg se}."
    )
  }
  people <- fit$data$people
  weight <- fit$data$weight[people$family] * !is.na(fit$data$y)
  se <- adjusting_errors(fit, adjust, env)
  error <- rowsum(se^2 * weight, people$group) / rowsum(weight, people$group)
  lapply(stats::setNames(seq_len(nrow(error)), rownames(error)), function(k) {
    total <- Reduce(`+`, fit$components[join_names(rownames(error)[k], fit$model$components)])
    if (any(error[k, ] >= diag(total))) {
      abort_heritwin(c(
        "The mean square of {.arg adjust} exceeds the trait's variance.",
        i = "Check its units, or model the trials with {.fn twin_hlm}."
      ))
    }
    error[k, ] / scale^2
  })
}
