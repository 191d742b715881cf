# Zygosity that is confounded with a covariate, as in sem-balance.R. A posterior cannot be weighted,
# so where that would move a share by most of a standard error, the user is asked to model it.

refused_bias <- 0.75

# For one value per person. `data` is the user's.
check_sites <- function(model, parts, data) {
  is_open <- model$person_level && model$conjugate && is.null(model$variation)
  covariates <- if (is_open) all.vars(as.expression(covariate_terms(parts$responses[[1]])))
  columns <- vctrs::vec_slice(as.data.frame(data)[intersect(covariates, names(data))], model$rows)
  columns <- Filter(can_mark_sites, columns)
  if (length(columns) == 0) {
    return(invisible())
  }
  x <- stats::model.matrix(~., stats::setNames(columns, paste0("x", seq_along(columns))))
  person <- model$units$person[model$responses[[1]]$unit]
  x <- structure(x[order(person), , drop = FALSE], assign = attr(x, "assign"))
  scores <- `colnames<-`(person_scores(model), "score")
  sample <- revise_sample(latent_sample(model$people, NULL, "score"), y = scores, x = x)
  if (!is.null(with_balancing_weights(sample, "score", refused_bias))) {
    abort_heritwin(c(
      "{.field {names(columns)}} predict{?s/} both zygosity and the trait's spread, as a noisier
       scanner that saw fewer MZ pairs does. That would pass for genes.",
      i = "Name the covariate in {.arg group} or {.arg moderator}, or use {.fn twin_sem}, which
           balances the pairs. {.code robust = FALSE} fits the model as it is."
    ))
  }
}

# A number, or categories that each hold several people.
can_mark_sites <- function(x) {
  count <- vctrs::vec_unique_count(x)
  NCOL(x) == 1 && !anyNA(x) && count > 1 && (is.numeric(x) || count <= length(x) / 10)
}
