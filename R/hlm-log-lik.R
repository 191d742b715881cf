# Each family's likelihood, with its latent effects integrated out.

# Families x draws, for the parameters in `draws`, which come from engine_draws().
family_log_lik <- function(model, draws, samples, cores) {
  count <- length(model$families$pattern)
  check_held(length(draws$ids), 3 * count, "Lower {.arg ndraws}.")
  pairs <- ceiling(check_count(samples, max = max_importance_samples) / 2)
  densities <- run_engine(
    function(job) hlm_integrate_cpp(engine_spec(model), draws, pairs, job),
    "Integrating latent effects", length(draws$ids), cores
  )
  family <- group_index(model$people$family[model$units$person])
  constants <- lapply(model$responses, function(response) {
    values <- response$values
    exact <- rep_len((values$cens %||% 0) == 0, length(values$y))
    by_trial <- family_of(response)$log_constant(values, response$scale) * exact
    group_sums(c(by_trial, numeric(count)), c(family[response$unit[response$cell]], seq_len(count)))
  })
  densities + Reduce(`+`, constants)
}

# The families' numbers, named and ordered by id, so that the columns of different fits line up.
families_by_id <- function(model) {
  ids <- format_id(model$people$family_id[!duplicated(model$people$family)])
  sorted <- order(nchar(ids), ids, method = "radix")
  stats::setNames(sorted, ids[sorted])
}

#' @rdname twin_hlm_checks
#' @export
log_lik.twin_hlm <- function(object, ndraws = NULL, samples = 32,
                             cores = getOption("mc.cores", 2), ...) {
  object <- check_method(object, ...)
  draws <- engine_draws(object, chosen_draws(object, ndraws))
  densities <- family_log_lik(object$model, draws, samples, cores)
  sorted <- families_by_id(object$model)
  `colnames<-`(t(densities[sorted, , drop = FALSE]), names(sorted))
}

#' @rdname twin_hlm_methods
#' @export
logLik.twin_hlm <- function(object, ...) {
  object <- check_method(object, ...)
  draws <- engine_draws(object, seq_len(draw_count(object)))
  draws$values <- matrix(rowMeans(draws$values))
  draws$ids <- 1L
  structure(sum(family_log_lik(object$model, draws, 1000, 1)),
    df = length(draws$values), nobs = stats::nobs(object), class = "logLik"
  )
}
