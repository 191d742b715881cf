# Zygosity that is confounded with a covariate, as in sem-balance.R. A posterior cannot be weighted,
# so where that would move a share by most of a standard error, the user is asked to model it.

refused_bias <- 0.75

# `data` is the user's. A person's value must show how far people differ, as a count's does not.
check_sites <- function(model, parts, data) {
  for (r in seq_along(model$responses)[is.null(model$variation)]) {
    response <- model$responses[[r]]
    is_open <- if (model$person_level) model$conjugate else has_plain_trials(response)
    columns <- if (is_open) site_columns(model, r, parts$responses[[r]], data)
    if (length(columns) > 0 && is_confounded(model, response, columns)) {
      abort_heritwin(c(
        "{.field {names(columns)}} predict{?s/} both zygosity and how much people differ in
         {.field {response$trait}}.",
        i = "This happens if, for example, a noisier scanner saw fewer MZ pairs. MZ twins then look
             more alike than DZ twins even without any genes.",
        i = "Name the covariate at fault in {.arg group} or {.arg moderator}, so that the variances
             can follow it. Or use {.fn twin_sem}, which balances the pairs.",
        i = "To fit the model as it is, set {.code robust = FALSE}."
      ))
    }
  }
}

has_plain_trials <- function(response) {
  !is.null(family_of(response)$trial_variance) && is.null(response$values$count)
}

# The covariates and crossed groupings that describe a person, with a row for each person. Those
# without this response have the first one's.
site_columns <- function(model, r, part, data) {
  response <- model$responses[[r]]
  crossed <- unlist(lapply(response$predictors$mu$crossed, `[[`, "columns"))
  names <- intersect(c(all.vars(as.expression(covariate_terms(part))), crossed), names(data))
  person <- person_of_trials(model, response)
  first <- match(seq_len(nrow(model$people)), person, 1L)
  columns <- lapply(as.list(data)[names], vctrs::vec_slice, model$rows[response$rows])
  is_personal <- function(x) all(vctrs::vec_equal(x, vctrs::vec_slice(x, first[person]), TRUE))
  columns <- lapply(Filter(is_personal, columns), vctrs::vec_slice, first)
  coded <- intersect(c(crossed, factor_columns(model, r)), names(columns))
  columns[coded] <- lapply(columns[coded], function(x) factor(group_index(x)))
  Filter(function(x) can_mark_sites(x, model$people$zygosity[person[first]]), columns)
}

# A number, or categories that each hold several people. Zygosity under another name is neither.
can_mark_sites <- function(x, zygosity) {
  count <- vctrs::vec_unique_count(x)
  NCOL(x) == 1 && !anyNA(x) && count > 1 && (is.numeric(x) || count <= length(x) / 10) &&
    (count > nlevels(zygosity) || max(group_index(x, zygosity)) > count)
}

is_confounded <- function(model, response, columns) {
  names(columns) <- paste0("x", seq_along(columns))
  x <- stats::model.matrix(~., vctrs::new_data_frame(columns))
  means <- person_means(model, response)
  sample <- revise_sample(
    latent_sample(model$people, NULL, "score"),
    y = cbind(score = means$mean), x = `rownames<-`(x, NULL)
  )
  noise <- if (any(means$noise > 0, na.rm = TRUE)) means$noise
  !is.null(with_balancing_weights(sample, "score", refused_bias, noise))
}

# Each person's `mean` residual, and the variance that the `noise` of their trials gives it. Noisier
# trials do no harm, since each zygosity has its own sigma, and must not pass for a wider spread.
person_means <- function(model, response) {
  person <- person_of_trials(model, response)
  everyone <- seq_len(nrow(model$people))
  total <- function(x) group_sums(c(x, 0 * everyone), c(person, everyone))
  count <- tabulate(person, length(everyone))
  count[count == 0] <- NA
  residual <- pilot_moments(response, model)$residual
  mean <- total(residual) / count
  variance <- if (is.null(response$values$se)) {
    total((residual - mean[person])^2) / pmax(count - 1, 1)
  } else {
    total((response$values$se / response$scale$unit)^2) / count
  }
  list(mean = mean, noise = variance / count)
}
