# Pairs of opposite sex among the twins of twin_sets(). They are all DZ, and often less alike than
# pairs of one sex for reasons that are not genes, which Falconer's formula would take for genes.

min_opposite_sex_pairs <- 20L

# Per twin: by the label, by `sex`, or by a covariate that behaves like sex.
is_opposite_sex <- function(twins, sex) {
  by_covariate <- lapply(twins$columns[covariates_like_sex(twins)], function(x) {
    varies_in_set(two_main_codes(x)$code, twins$set)
  })
  named <- in_opposite_sex_set(twins$set, twins$opposite_sex, sex[twins$rows])
  !twins$is_mz & Reduce(`|`, by_covariate, named) %in% TRUE
}

# The numbers of those columns.
covariates_like_sex <- function(twins) {
  rows <- pairs_in_sets(twins$set)
  pairs <- list(
    first = rows[, 1], second = rows[, 2], relation = ifelse(twins$is_mz[rows[, 1]], "MZ", "DZ")
  )
  unlike <- vapply(twins$columns, function(x) like_sex(x, pairs)$unlike %||% 0, 0)
  unname(which(unlike >= least_unlike_dz))
}

# Whether each twin is in a pair that gets a correlation of its own. That takes enough such pairs,
# and enough other DZ pairs.
set_apart_by_sex <- function(twins, sex) {
  opposite <- is_opposite_sex(twins, sex)
  others <- count_sets(slice_twins(twins, !opposite))[["DZ"]]
  enough <- vctrs::vec_unique_count(twins$set[opposite]) >= min_opposite_sex_pairs
  opposite & enough & others >= min_correlated_pairs
}

# Per trait, the count and the correlation of these `twins`, which for `liabilities` is tetrachoric.
opposite_sex_table <- function(twins, fit, covariates, losses) {
  group <- with_losses_restored(correlate_zygosity("DZ", twins, fit$method, NULL), losses)
  group <- vctrs::vec_slice(group, match(fit$traits, colnames(twins$z)))
  r <- replace(group$r, group$pairs < min_correlated_pairs | !is.finite(group$r), NA)
  for (trait in names(fit$liabilities)) {
    r[fit$traits == trait] <- tetrachoric_of_dz(twins, trait, covariates)
  }
  data.frame(nOS = as.integer(group$pairs), rOS = r)
}

# A side result, which must not stop the analysis where these pairs cannot give it.
tetrachoric_of_dz <- function(twins, trait, covariates) {
  fit <- tryCatch(
    fit_liabilities(twins, trait, "DZ", covariates, robust = FALSE)[[trait]],
    heritwin_error = function(error) NULL
  )
  table <- if (isTRUE(fit$converged)) heritability(fit)
  table$estimate[table$component == "rDZ"] %||% NA
}

opposite_sex_choice <- function(twins) {
  new_choice(
    paste(count_of(max(twins$set), "pair"), "are of opposite sex."),
    "They have their own correlation, rOS, and rDZ and the shares come from pairs of one sex.",
    "same_sex = FALSE"
  )
}

# A column that nobody named must not stop the analysis by its values.
usual_sex_of_rows <- function(data) {
  column <- find_sex_column(names(data))
  if (is.null(column)) {
    return(sex_of_rows(data, FALSE))
  }
  sexes <- unless_refused(two_main_codes(sex_factor(data, column)))
  if (!is.null(sexes)) structure(sexes$values[sexes$code], column = column)
}

# A difference between the sexes lowers rDZ, and so raises h2.
opposite_sex_note <- function(twins, data, covariates,
                              harm = "raises h2, unless sex is a covariate or same_sex = TRUE") {
  sex <- usual_sex_of_rows(data)
  if (any(attr(sex, "column") %in% all.vars(covariates))) {
    return(NULL)
  }
  mixed <- in_opposite_sex_set(twins$set, twins$opposite_sex, sex[twins$rows])
  if (any(mixed)) {
    pairs <- count_of(length(unique(twins$set[mixed])), "pair")
    paste0("The data have ", pairs, " of opposite sex. Any sex difference ", harm, ".")
  }
}

# opposite_sex_note() for the complete DZ pairs of a twin_sample().
dz_sex_note <- function(sample, data, covariates, harm) {
  people <- sample$people
  set <- group_index(people$family, people$zygosity)
  paired <- people$zygosity == "DZ" & tabulate(set)[set] > 1
  twins <- list(set = set, opposite_sex = people$opposite_sex, rows = sample$rows)
  if (any(paired)) opposite_sex_note(lapply(twins, `[`, paired), data, covariates, harm)
}
