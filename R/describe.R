#' Describe a twin sample: Table 1
#'
#' Gives the counts, means and observed correlations of each trait, by zygosity. No genetic model is
#' fitted.
#'
#' Means, SDs and prevalences are those of the values as given, and include twins whose co-twin is
#' missing. Correlations are adjusted for the `covariates`.
#'
#' * A numeric trait has its mean and SD. Its correlation is intraclass, with the same interval as
#'   in [twin_falconer()].
#' * If a trait has two values, the second means "affected". The table gives its prevalence, and
#'   counts the pairs in which both, one or neither twin is affected. Its correlation is
#'   tetrachoric, with a profile-likelihood interval.
#' * An ordered factor has its levels numbered from 1, and has the mean and SD of those numbers. Its
#'   correlation is polychoric.
#'
#' A correlation needs at least four pairs. A tetrachoric correlation is NA unless there is a pair
#' with both twins affected, a pair with one, and a pair with neither. Triplets count as three
#' pairs. A twin whose co-twin lacks a trait counts as a single twin for that trait.
#'
#' Each correlation comes from the complete pairs of its own row. The observed tetrachoric
#' correlations in the summary and the report of a fit take their thresholds from everyone, so they
#' can differ a little from these.
#'
#' With `group`, co-twins who are in different groups have their own row, such as `F-M`. Their
#' correlation allows for the groups' different means. For a numeric trait it is Pearson's. If a fit
#' gives twins of opposite sex their own correlation, they have the row `OS`.
#'
#' The row `sibling` describes the people who are not twins. Its pairs are those of such a person
#' with any other member of the family. They overlap, so its interval counts each family once, and
#' is somewhat wide.
#'
#' @param data Data frame with one row per person. Or a fit from [twin_sem()], whose people, traits,
#'   covariates and groups are described, without its sampling weights. For a fit to a pedigree or
#'   to a time to an event, use `summary()`.
#' @param traits Character vector: the names of columns that hold numbers, two categories or an
#'   ordered factor.
#' @inheritParams twin_falconer
#' @param group Character vector: columns, such as sex, by which to divide the zygosities.
#' @param robust Logical: whether intervals allow for traits that are not normal.
#' @param x,object A result of `twin_describe()`.
#' @return A `twin_describe` object. `as.data.frame()` and `tidy()` give a row per `trait`,
#'   `zygosity` and any `group`, with
#'
#' * the counts of `people`, complete `pairs` and single twins (`singles`);
#' * the `mean` and `sd`, or the `prevalence`;
#' * the `correlation`, with its `lower` and `upper` limits;
#' * for two values, the pairs that are `concordant` (both affected), `discordant` and `unaffected`,
#'   and the casewise `concordance`.
#'
#' `summary()$tables` holds them as text, for [knitr::kable()]. `plot()` draws the correlations.
#' @examples
#' # Synthetic data
#' people <- twin_simulate(sex = list(mean = 0.5, rG = 0.6), seed = 1)
#' people$high <- people$y > 1
#' table <- twin_describe(people, c("y", "high"), id = "fam", zyg = "zyg", group = "sex")
#' table
#' plot(table)
#' @export
twin_describe <- function(data, traits, id, zyg, covariates = NULL, group = NULL, MZ = NULL,
                          DZ = NULL, level = 0.95, robust = TRUE, na_codes = NULL, ...) {
  check_no_dots(...)
  settings <- list(level = check_probability(level), robust = check_flag(robust))
  sample <- if (!missing(data) && inherits(data, "twin_sem")) {
    idle <- setdiff(names(match.call())[-1], c("data", "level", "robust"))
    if (length(idle) > 0) abort_heritwin("A fit has its own {.arg {idle}}.")
    sample_of_fit(check_format(data))
  } else {
    check_column(id, check_data(data))
    check_column(zyg, data)
    sample_to_describe(data, traits, covariates, group, na_codes, id, zyg, MZ, DZ)
  }
  sample$z <- correlated_values(sample)
  table <- describe_cells(sample, function(table, cell) {
    found <- cell_correlations(cell, sample, table$pairs >= min_correlated_pairs, settings)
    before <- seq_len(match("prevalence", names(table)))
    cbind(table[before], `rownames<-`(found, NULL), table[-before])
  })
  if (nlevels(sample$people$group) == 1) table$group <- NULL
  new_result(c(list(table = table), sample[c("census", "levels")], settings), "twin_describe")
}

# A row per trait and zygosity group. amend(table, cell) can add to the rows of each group.
describe_cells <- function(sample, amend = function(table, cell) table) {
  cells <- zygosity_groups(sample$people)
  rows <- lapply(cli::cli_progress_along(cells, "Describing"), function(i) {
    amend(describe_cell(cells[[i]], sample), cells[[i]])
  })
  table <- vctrs::vec_rbind(!!!rows)
  vctrs::vec_slice(table, order(match(table$trait, colnames(sample$y))))
}

# `people` are sorted by family, and have a `group`. `y` numbers the `levels` of categorical traits,
# and `x` is the covariates' design.
sample_to_describe <- function(data, traits, covariates, group, na_codes, ...) {
  group <- if (!is.null(check_quoted(group))) check_trait_columns(group, check_data(data))
  covariates <- rethrow_as_heritwin(covariates, "{.arg covariates} must be a formula.")
  data <- recode_columns(data, traits, covariates, na_codes, group)
  values <- described_values(data, traits)
  columns <- covariate_columns(covariates, data)
  groups <- plain_columns(data, group)
  reasons <- c(unusable_rows(values$y, columns), missing_values(groups))
  sample <- twin_sample(data, ..., leave_out = reasons)
  people <- sample$people
  people$group <- combined_groups(vctrs::vec_slice(groups, sample$rows))
  categories <- values$y[sample$rows, names(values$levels), drop = FALSE]
  check_recruitment(categories, people$family, group = people$group)
  harm <- "lowers the DZ correlation, unless sex is a covariate or the group"
  sample$census$notes <- c(
    sample$census$notes, if (is.null(group)) dz_sex_note(sample, data, covariates, harm),
    if (ncol(columns) > 0) paste0("Correlations are adjusted for: ", deparse1(covariates[[2]]), ".")
  )
  list(
    people = people, y = values$y[sample$rows, , drop = FALSE], levels = values$levels,
    x = covariate_design(covariates, vctrs::vec_slice(columns, sample$rows))$x,
    census = sample$census
  )
}

described_values <- function(data, traits) {
  named <- !missing(traits) && is_text(traits)
  ordered <- if (named) Filter(is.ordered, as.list(data)[intersect(traits, names(data))])
  scores <- Map(function(x, name) as.integer(as_trait(x, name)), ordered, names(ordered))
  y <- trait_matrix(replace_columns(data, scores), traits)
  categorical <- colnames(y)[colnames(y) %in% names(ordered) | apply(y, 2, has_few_values)]
  levels <- lapply(rlang::set_names(categorical), function(name) {
    levels(factor(plain_column(data[[name]], name)))
  })
  for (name in categorical) y[, name] <- match(y[, name], sort(unique(y[, name])))
  list(y = y, levels = levels)
}

combined_groups <- function(columns) {
  if (ncol(columns) == 0) {
    return(unnamed_level(nrow(columns)))
  }
  check_size(vctrs::vec_unique_count(columns), max_sem_groups, "groups")
  interaction(columns, drop = TRUE, sep = " ", lex.order = TRUE)
}

# A family with a frequency weight is repeated. Any numeric `columns` go before the traits.
sample_of_fit <- function(fit, columns = NULL) {
  data <- check_describable(check_has_people(fit)$data)
  counts <- !is.null(fit$arguments$weights) && fit$arguments$weight_type == "frequency"
  size <- tabulate(data$people$family)
  copies <- if (counts) round(data$weight) else rep(1, length(size))
  check_size(sum(size * copies), max_rows, "people to describe")
  family <- rep(seq_along(size), copies)
  rows <- sequence(size[family], (cumsum(size) - size + 1L)[family])
  people <- vctrs::vec_slice(data$people, rows)
  people$family <- rep(seq_along(family), size[family])
  census <- fit$census
  census$notes <- c(
    if (ncol(data$x) > 1) "Correlations are adjusted for the model's covariates.",
    sampling_weights_note(fit)
  )
  others <- lapply(.subset(data$frame, columns), function(x) as.double(x[data$rows]))
  y <- cbind(do.call(cbind, others), data$y)
  list(
    people = people, y = y[rows, , drop = FALSE], levels = trait_levels(data),
    x = cbind(1, as.matrix(data$x))[rows, , drop = FALSE], census = census
  )
}

sampling_weights_note <- function(fit) {
  if (!is.null(fit$arguments$weights) && fit$arguments$weight_type != "frequency") {
    "Sampling weights are not applied here."
  }
}

check_describable <- function(data) {
  # Under assortment, twins and siblings are a pedigree too, whose `parents` have no rows.
  if (has_kin(data) && is.null(data[["parents"]])) {
    abort_heritwin(c(
      "This fit is to a pedigree or to coefficients of relatedness, and Table 1 is of twins.",
      i = "{.fn summary} of the fit has the pairs and the correlation of each kind of relative.",
      i = "Or give {.fn twin_describe} the rows of the twins and their siblings."
    ))
  }
  reason <- leading_kind(data)$undescribed
  if (!is.null(reason)) abort_heritwin(c(reason, i = "See {.fn summary} of the fit instead."))
  data
}

# The continuous traits that vary, standardised and free of the covariates.
correlated_values <- function(sample) {
  y <- sample$y[, !colnames(sample$y) %in% names(sample$levels), drop = FALSE]
  z <- regress_out(z_scores(y[, columns_vary(y), drop = FALSE]), sample$x)
  z[, column_sds(z) > 1e-7, drop = FALSE]
}

# A list with, for each row of a trait's table, its `zygosity`, `group`, the `rows` of its people,
# and its `pairs`. Where those are `across` groups, the first column has the earlier group.
zygosity_groups <- function(people) {
  group <- as.integer(people$group)
  pairs <- pairs_in_sets(people$family)
  swap <- group[pairs[, 1]] > group[pairs[, 2]]
  pairs[swap, ] <- pairs[swap, 2:1]
  # MZ twins and their DZ triplet are as alike as DZ twins.
  zygosity <- as.integer(people$zygosity)
  relation <- levels(people$zygosity)[pmax(zygosity[pairs[, 1]], zygosity[pairs[, 2]])]
  everyone <- seq_along(group)
  kinds <- union(c("MZ", "DZ", "OS"), levels(people$zygosity))
  kind <- function(...) match(relations_by_sex(...), kinds)
  of_pairs <- data.frame(
    zygosity = kind(relation, people, pairs[, 1], pairs[, 2]), low = group[pairs[, 1]],
    high = group[pairs[, 2]]
  )
  of_people <- data.frame(
    zygosity = kind(as.character(people$zygosity), people, everyone, everyone), group_span(people)
  )
  keys <- vctrs::vec_unique(vctrs::vec_rbind(of_people, of_pairs))
  keys <- keys[order(keys$zygosity, keys$low != keys$high, keys$low, keys$high), ]
  members <- function(table) {
    split(seq_len(nrow(table)), factor(vctrs::vec_match(table, keys), seq_len(nrow(keys))))
  }
  Map(vctrs::vec_chop(keys), members(of_people), members(of_pairs), f = function(key, rows, own) {
    list(
      zygosity = kinds[key$zygosity], across = key$low != key$high,
      group = paste(levels(people$group)[unique(c(key$low, key$high))], collapse = "-"),
      rows = rows, pairs = pairs[own, , drop = FALSE]
    )
  })
}

# The `low` and `high` group in each person's set of twins. A sibling is a set of one.
group_span <- function(people) {
  group <- as.integer(people$group)
  is_sibling <- people$zygosity == "sibling"
  set <- group_index(people$family, people$zygosity, is_sibling * seq_along(group))
  sorted <- group[order(set, group)]
  last <- cumsum(tabulate(set))
  span <- data.frame(low = sorted[last - tabulate(set) + 1][set], high = sorted[last][set])
  # Where the groups are the sexes, the label of a single twin says that the other is missing.
  labelled <- people$opposite_sex %||% FALSE
  differs <- (span$low != span$high)[labelled & tabulate(set)[set] > 1]
  if (nlevels(people$group) == 2 && length(differs) > 0 && mean(differs) > 0.9) {
    span[labelled, ] <- list(1L, 2L)
  }
  span
}

# A row per trait.
describe_cell <- function(cell, sample) {
  y <- sample$y[cell$rows, , drop = FALSE]
  first <- sample$y[cell$pairs[, 1], , drop = FALSE]
  second <- sample$y[cell$pairs[, 2], , drop = FALSE]
  complete <- !is.na(first + second)
  people <- colSums(!is.na(y))
  paired <- rowsum(1 * rbind(complete, complete), c(cell$pairs))
  paired <- colSums(paired[sort(unique(c(cell$pairs))) %in% cell$rows, , drop = FALSE] > 0)
  is_binary <- colnames(y) %in% names(sample$levels)[lengths(sample$levels) == 2]
  only <- function(x, applies) replace(x, !applies | is.nan(x), NA)
  affected <- function(count) {
    only(as.integer(colSums(first + second - 2 == count, na.rm = TRUE)), is_binary)
  }
  data.frame(
    trait = colnames(y), zygosity = cell$zygosity, group = cell$group, people = as.integer(people),
    pairs = as.integer(colSums(complete)),
    singles = only(as.integer(people - paired), cell$zygosity != "sibling"),
    mean = only(colMeans(y, na.rm = TRUE), !is_binary),
    sd = only(column_sds(y), !is_binary & people > 1),
    prevalence = only(colMeans(y, na.rm = TRUE) - 1, is_binary),
    concordant = affected(2), discordant = affected(1), unaffected = affected(0),
    concordance = only(2 * affected(2) / (2 * affected(2) + affected(1)), is_binary),
    row.names = NULL
  )
}

cell_correlations <- function(cell, sample, enough, settings) {
  traits <- colnames(sample$y)
  found <- matrix(NA_real_, length(traits), 3, dimnames = list(traits, NULL))
  numbers <- intersect(traits[enough], colnames(sample$z))
  if (length(numbers) > 0) {
    found[numbers, ] <- as.matrix(score_correlations(cell, sample, numbers, settings))
  }
  for (trait in intersect(traits[enough], names(sample$levels))) {
    found[trait, ] <- liability_correlation(cell, sample, trait, settings)
  }
  stats::setNames(data.frame(found), c("correlation", "lower", "upper"))
}

score_correlations <- function(cell, sample, traits, settings) {
  z <- sample$z[, traits, drop = FALSE]
  family <- sample$people$family
  rows <- sort(unique(c(cell$pairs)))
  set <- group_index(family[rows])
  are_sets <- !cell$across && sum(choose(tabulate(set), 2)) == nrow(cell$pairs)
  found <- if (are_sets && cell$zygosity != "sibling") {
    intraclass_in_sets(z[rows, , drop = FALSE], set, 1)
  } else {
    pairs <- if (cell$across) cell$pairs else rbind(cell$pairs, cell$pairs[, 2:1])
    pearson_of_pairs(z, pairs, family[pairs[, 1]])
  }
  found$normal <- looks_normal(z)
  usable <- is.finite(found$r) & found$pairs >= min_correlated_pairs
  table <- correlation_interval(found[usable, ], settings$level, settings$robust)
  vctrs::vec_slice(table, match(seq_along(traits), which(usable)))
}

# The estimate and its limits, from a model of the cell's pairs as if each were a family.
liability_correlation <- function(cell, sample, trait, settings) {
  y <- sample$y[, trait]
  pairs <- cell$pairs[!is.na(y[cell$pairs[, 1]] + y[cell$pairs[, 2]]), , drop = FALSE]
  if (!has_liability_correlation(y[pairs[, 1]], y[pairs[, 2]])) {
    return(NA)
  }
  x <- cbind(sample$x[c(pairs), , drop = FALSE], if (cell$across) c(col(pairs)))
  x <- centred_design(x, rep(1L, nrow(x)))$x
  colnames(x) <- sprintf("x%d", seq_len(ncol(x)))
  people <- data.frame(pair = c(row(pairs)), zyg = "MZ", y = ordered(y[c(pairs)]), x)
  # At worst, a family's pairs say no more than one of them.
  per_family <- tabulate(sample$people$family[pairs[, 1]])
  overlap <- sum(per_family^2) / sum(per_family)
  level <- min(stats::pchisq(overlap * stats::qchisq(settings$level, 1), 1), 1 - 1e-9)
  formula <- stats::reformulate(c("1", colnames(x)), "y", env = baseenv())
  tryCatch(
    {
      fit <- twin_sem(
        formula, people, "pair", "zyg",
        type = "u", na_codes = FALSE, robust = settings$robust
      )
      shares <- heritability(fit, level, cores = 1)
      unlist(shares[shares$component == "rMZ", c("estimate", "lower", "upper")])
    },
    heritwin_error = function(error) NA, heritwin_warning = function(warning) NA
  )
}
