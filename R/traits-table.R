# A table of many traits, as the matrix that the analyses of Han and Adolphs start from.

trait_matrix <- function(data, traits, arg = "traits") {
  traits <- if (!missing(traits)) check_quoted(traits)
  if (!is_text(traits) || length(traits) == 0) {
    abort_heritwin("{.arg traits} must be a character vector of column names.")
  }
  repeated <- unique(traits[duplicated(traits)])
  if (length(repeated) > 0) abort_heritwin("{.arg traits} names {.field {repeated}} twice.")
  check_columns(traits, data, arg)
  columns <- Map(trait_column, as.list(data)[traits], traits)
  matrix(unlist(columns, use.names = FALSE), nrow(data), dimnames = list(NULL, traits))
}

trait_column <- function(x, name) {
  x <- plain_column(x, name)
  if (NCOL(x) != 1) abort_heritwin("The trait {.field {name}} must not be a matrix.")
  if (!is.numeric(x) && is_two_categories(x)) x <- as.integer(factor(x)) - 1
  if (all(is.na(x))) rep(NA_real_, length(x)) else check_numeric(x, name)
}

# Not one number beside a word, which is more likely a code for a missing value.
is_two_categories <- function(x) {
  values <- as.character(unique(x[!is.na(x)]))
  length(values) == 2 && sum(is.na(suppressWarnings(as.double(values)))) != 1
}

# Sets aside traits without variation, regresses the covariates out of the rest, and scales them to
# an SD of 1. Returns the matrix `z`, and `notes` for the census.
adjusted_z_scores <- function(y, covariates = NULL, columns = NULL) {
  z <- z_scores(y[, columns_vary(y), drop = FALSE])
  notes <- character()
  if (!is.null(covariates)) {
    design <- covariate_design(covariates, columns)
    z <- regress_out(z, design$x)
    z <- z_scores(z[, column_sds(z) > 1e-7, drop = FALSE])
    notes <- c(
      paste0("Regressed out of every trait: ", deparse1(covariates[[2]]), "."),
      aliased_note(design$aliased)
    )
  }
  list(z = z, notes = c(notes, set_aside_note(colnames(y), colnames(z), "no variation")))
}

# For a result's settings. A formula itself would bring its environment along.
covariates_as_text <- function(covariates) if (!is.null(covariates)) deparse1(covariates)

# Traits with the same gaps share one decomposition.
regress_out <- function(z, x) {
  for (columns in split(seq_len(ncol(z)), vctrs::vec_group_id(t(is.na(z))))) {
    seen <- !is.na(z[, columns[1]])
    z[seen, columns] <- qr.resid(qr(x[seen, , drop = FALSE]), z[seen, columns, drop = FALSE])
  }
  z
}

# The share of permutations at least as extreme as the data, which count as one of them.
permutation_p <- function(observed, permuted) {
  if (length(permuted) == 0) {
    return(NA_real_)
  }
  (1 + sum(permuted >= observed - 1e-12 * max(abs(permuted)))) / (1 + length(permuted))
}
