# The sample of a maximum-likelihood model. Rows are the people analysed, sorted by family.

#   people       family, zygosity, opposite_sex, group, twin (1 or 2), and any is_apart and sex
#   related      from family_relatedness()
#   y, traits    the values, and each column's description; see trait_kinds
#   x, designs   the covariates, and which of them each trait has; see sem_designs()
#   errors       the values' known error variances
#   times        each person's own time of each wave
#   moderators   from sem_moderators()
#   exogenous    the covariates that have paths in the model; see exogenous_values()
#   weight       by family. It `is_sampled`, or else counts identical families
#   estimator    see sem_estimators
#   assortment   the spouses' correlation, NA to estimate it, or NULL for random mating
#   parents      twins and siblings as a pedigree, where assortment needs one
#   everyone     the families with all their members, for relatives' effects; see whole_families()
#   offsets      the relations with a covariance of their own; see with_offsets()
#   sexes        what told people's sex; see sex_source()
#   spreads      each value's SD relative to the model's; see with_generation_spreads()
#   frame, rows  the model's own columns in all rows of the data, and each person's row there
new_sem_sample <- function(people, related, y, x, traits = plain_traits(colnames(y)),
                           designs = NULL, exogenous = NULL, errors = NULL, times = NULL,
                           moderators = NULL, weight = rep(1, max(people$family)),
                           is_sampled = FALSE, estimator = list(), assortment = NULL,
                           parents = NULL, frame = NULL, rows = NULL, formula = NULL,
                           census = NULL, offsets = NULL, spreads = NULL, everyone = NULL,
                           sexes = NULL) {
  data <- mget(names(formals(new_sem_sample)))
  by_person <- list(y, x, errors, times, moderators$values, exogenous$values, rows, spreads)
  is_in_step <- all(vapply(by_person, NROW, 0) %in% c(0, nrow(people))) &&
    identical(names(traits), colnames(y)) && length(weight) == people$family[nrow(people)]
  if (!is_in_step) stop("The fields of a sample disagree.")
  data$levels <- if (length(trait_levels(data)) > 0) trait_levels(data)
  data$estimator$name <- choose_estimator(data)
  data
}

# The only way to change a sample, so that its fields stay known and in step.
revise_sample <- function(data, ...) {
  data[...names()] <- list(...)
  data$levels <- NULL
  do.call(new_sem_sample, data, quote = TRUE)
}

with_sample_choices <- function(data, ...) {
  entries <- bind_choices(...)
  if (is.null(entries)) data else replace(data, "census", list(with_choices(data$census, entries)))
}

# The same people, with some of the traits.
with_traits <- function(data, traits) {
  is_kept <- colnames(data$y) %in% traits
  if (all(is_kept)) {
    return(data)
  }
  revise_sample(
    data,
    y = data$y[, is_kept, drop = FALSE], traits = data$traits[is_kept],
    errors = data$errors[, is_kept, drop = FALSE],
    spreads = data[["spreads"]][, is_kept, drop = FALSE]
  )
}

# An environment that only this sample and its fits hold, for remembered().
sample_owner <- function(data) if (!is.null(data$formula)) environment(c(data$formula)[[1]])

# The number of independent families that each one stands for.
family_copies <- function(data) if (data$is_sampled) rep(1, length(data$weight)) else data$weight

largest_family <- function(data) max(tabulate(data$people$family, length(data$weight)))

# By family, how many of the people x traits `cells` are TRUE.
family_counts <- function(data, cells) {
  tabulate(rep_len(data$people$family, length(cells))[cells], length(data$weight))
}

# Fits of the same rows in another order have their families in another order.
are_in_step <- function(first, second) {
  identical(first$rows, second$rows) && identical(first$y, second$y)
}
