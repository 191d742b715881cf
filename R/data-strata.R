# Strata of families that are alike in their covariates, within which zygosity may be permuted.

# A number with at most this many values is a category.
most_category_values <- 5L

# A category with more levels is never made into columns, whose cost grows with their square.
most_plain_levels <- 12L

# The level of the test that calls zygosity confounded.
confounding_level <- 0.05

# What strata are made from, for these `rows` of `data`: the columns that must match `exactly`, and
# the `terms` of the covariates. `sexes` comes from sex_of_rows(), and `blocks` names columns.
strata_columns <- function(data, rows, covariates, sexes, blocks = NULL) {
  if (!is.null(check_quoted(blocks)) && !is_text(blocks)) {
    abort_heritwin("{.arg blocks} must be `FALSE`, or name columns in quotes.")
  }
  check_columns(blocks, data)
  exactly <- lapply(stats::setNames(nm = blocks), function(name) id_column(data, name)[rows])
  if (!is.null(attr(sexes, "column"))) exactly[[attr(sexes, "column")]] <- sexes[rows]
  columns <- vctrs::vec_slice(covariate_columns(covariates, data), rows)
  terms <- as.list(covariate_frame(covariates %||% ~1, columns))
  list(exactly = exactly, terms = terms[!names(terms) %in% names(exactly)])
}

# `columns` come from strata_columns() on the twins' rows, and `family` (1, 2, ...) is by row.
# `is_mz` is by family, as is `make_up`, which holds anything else that must match. Returns
#   stratum     by family: 1, 2, ... Some may hold one zygosity only
#   within      the names of the columns and terms that the strata respect
#   confounded  whether those predict zygosity
zygosity_strata <- function(columns, family, is_mz, make_up = rep(1L, length(is_mz))) {
  size <- max(10, sqrt(length(is_mz)))
  make_up <- group_index(make_up)
  cell <- Reduce(group_index, lapply(columns$exactly, family_category, family), make_up)
  split <- split_by_categories(cell, columns$terms, family, size)
  is_large <- vapply(split$rest, function(x) {
    is_category(x) && vctrs::vec_unique_count(x) > most_plain_levels
  }, TRUE)
  fit <- predict_zygosity(
    is_mz, split$cell, family_means(split$rest[!is_large], family),
    lapply(split$rest[is_large], lowest_category, family)
  )
  list(
    stratum = group_index(split$cell, slices_by_rank(fit$prediction, split$cell, size)),
    within = c(names(columns$exactly), names(columns$terms)),
    confounded = predicts_zygosity(fit, is_mz, make_up)
  )
}

# "within sex and site", or nothing.
strata_phrase <- function(strata) {
  if (length(strata$within) > 0) {
    paste("within strata of", cli::ansi_collapse(strata$within, last = " and "))
  }
}

is_category <- function(x) {
  NCOL(x) == 1 && (!is.numeric(x) || vctrs::vec_unique_count(x) <= most_category_values)
}

# Families are in one category if their members have the same lowest and highest value.
family_category <- function(x, family) {
  code <- vctrs::vec_rank(as.vector(x), ties = "dense")
  sorted <- code[order(family, code)]
  last <- cumsum(tabulate(family))
  group_index(sorted[last - tabulate(family) + 1], sorted[last])
}

# Families that span levels would otherwise make a category each.
lowest_category <- function(x, family) {
  code <- vctrs::vec_rank(as.vector(x), ties = "dense")
  group_index(code[order(family, code)][!duplicated(sort(family))])
}

# Categories make cells, the coarsest first, while those stay large enough to slice by the `rest`.
split_by_categories <- function(cell, terms, family, size) {
  categories <- lapply(Filter(is_category, terms), family_category, family)
  finest <- Reduce(group_index, categories, cell)
  if (length(categories) == length(terms) && length(cell) / max(finest) >= 5) {
    return(list(cell = finest, rest = list()))
  }
  for (name in names(sort(vapply(categories, max, 0)))) {
    finer <- group_index(cell, categories[[name]])
    if (length(cell) / max(finer) < 5 * size) break
    cell <- finer
    terms[[name]] <- NULL
  }
  list(cell = cell, rest = terms)
}

# A row per family. Squares let zygosity peak in the middle of a range, as at one age.
family_means <- function(terms, family) {
  features <- lapply(terms, function(x) {
    if (is_category(x)) {
      code <- group_index(as.vector(x))
      return(outer(code, seq_len(max(code))[-1], `==`) + 0)
    }
    x <- scale(unclass(x), scale = FALSE)
    if (ncol(x) == 1) cbind(x, x^2) else x
  })
  features <- do.call(cbind, c(list(matrix(0, length(family), 0)), features))
  rowsum(features, family) / tabulate(family)
}

# Only the order of the probabilities matters, which least squares gives without ever diverging.
# `categories` is a list of further groups, by family.
predict_zygosity <- function(is_mz, cell, features, categories = list()) {
  groups <- c(list(cell), categories)
  label <- cbind(as.double(is_mz))
  fit <- call_engine(
    design_regress_cpp(centre_within_each(features, groups), centre_within_each(label, groups))
  )
  list(
    prediction = round(drop(centre_within(label, cell)) - fit$residuals, 7),
    residual = sum(fit$residuals^2),
    parameters = max(cell) + length(fit$kept) + sum(vapply(categories, max, 0) - 1)
  )
}

# Cuts each cell into slices of about `size` families. Ties stay together.
slices_by_rank <- function(value, cell, size) {
  count <- tabulate(cell)[cell]
  rank <- stats::ave(value, cell, FUN = rank)
  ceiling(pmax(round(count / size), 1) * rank / count)
}

# The F test of the covariates, beyond the families' make-up.
predicts_zygosity <- function(fit, is_mz, make_up) {
  explained <- sum(centre_within(cbind(as.double(is_mz)), make_up)^2) - fit$residual
  df <- c(fit$parameters - max(make_up), length(is_mz) - fit$parameters)
  min(df) > 0 && explained > 1e-9 &&
    explained / df[1] > stats::qf(1 - confounding_level, df[1], df[2]) * fit$residual / df[2]
}
