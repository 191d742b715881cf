# A table of many traits, as the matrix that the analyses of Han and Adolphs start from.

trait_matrix <- function(data, traits, arg = "traits") {
  traits <- if (!missing(traits)) check_quoted(traits)
  if (!is_text(traits) || length(traits) == 0) {
    abort_heritwin("{.arg traits} must be a character vector of column names.")
  }
  repeated <- unique(traits[duplicated(traits)])
  if (length(repeated) > 0) abort_heritwin("{.arg traits} names {.field {repeated}} twice.")
  check_not_wide(data, traits)
  check_columns(traits, data, arg)
  columns <- Map(trait_column, as.list(data)[traits], traits)
  matrix(unlist(columns, use.names = FALSE), nrow(data), dimnames = list(NULL, traits))
}

# A table with a row per pair has bmi1 and bmi2, or bmi_T1 and bmi_T2, in the place of bmi.
check_not_wide <- function(data, traits) {
  for (trait in utils::head(setdiff(traits, names(data)), 1)) {
    for (sep in c("", "_", ".", "_T")) {
      columns <- paste0(trait, sep, 1:2)
      if (all(columns %in% names(data))) {
        abort_heritwin(c(
          "The data have no column {.field {trait}}, but they have {.field {columns}}.",
          i = "If each row is a pair of twins, first make a table with a row per person, by
               {.code twin_long(data, {deparse1(trait)}, sep = {deparse1(sep)})}."
        ))
      }
    }
  }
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
  local_wait("Standardising the traits")
  z <- z_scores(y[, columns_vary(y), drop = FALSE])
  show_wait(the$wait)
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

# The numbers of the columns, in sets that lack the same rows.
columns_by_gaps <- function(z) {
  gaps <- lapply(seq_len(ncol(z)), function(j) which(is.na(z[, j])))
  unname(split(seq_along(gaps), vctrs::vec_group_id(gaps)))
}

# The `columns`, in blocks that are quick to work on and small enough for the cache. It takes the
# number of `rows` and not the matrix, which its caller could then no longer change in place.
trait_blocks <- function(columns, rows) {
  lapply(in_blocks(length(columns), 1e5 / rows), function(block) columns[block])
}

# f() gives a data frame with a row for each column that it is given.
by_column_blocks <- function(z, f, label) {
  blocks <- trait_blocks(seq_len(ncol(z)), nrow(z))
  vctrs::vec_rbind(!!!map_waiting(blocks, function(j) f(z[, j, drop = FALSE]), label))
}

# Traits with the same gaps share one decomposition.
regress_out <- function(z, x) {
  wait <- local_wait("Regressing out the covariates") %||% the$wait
  for (columns in columns_by_gaps(z)) {
    seen <- !is.na(z[, columns[1]])
    decomposition <- qr(x[seen, , drop = FALSE])
    for (block in trait_blocks(columns, nrow(z))) {
      show_wait(wait)
      z[seen, block] <- qr.resid(decomposition, z[seen, block, drop = FALSE])
    }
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
