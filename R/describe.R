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
#' correlation allows for the groups' different means. For a numeric trait it is Pearson's, and a
#' further table gives the mean and SD of these twins in each group. If a fit gives twins of
#' opposite sex their own correlation, they have the row `OS`.
#'
#' The row `sibling` describes the people who are not twins. Its pairs are those of such a person
#' with any other member of the family. They overlap, so its interval counts each family once, and
#' is somewhat wide. A row of siblings in different groups, or of opposite sex (`OS sibling`), has
#' only their pairs, because each person is counted in the row of their own group.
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
#' `summary()$tables` holds them as text, for [knitr::kable()]. `plot()` draws the correlations. The
#' element `by_group` has the means of co-twins who are in different groups.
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
  local_wait("Describing")
  settings <- list(level = check_probability(level), robust = check_flag(robust))
  sample <- if (!missing(data) && inherits(data, "twin_sem")) {
    idle <- setdiff(names(match.call())[-1], c("data", "level", "robust"))
    if (length(idle) > 0) {
      abort_heritwin(c(
        "A fit has its own {.arg {idle}}, which cannot be changed here.",
        i = "To describe other columns or groups, give the data frame in the place of the fit."
      ))
    }
    sample_of_fit(check_format(data))
  } else {
    if (!missing(traits) && is_text(check_quoted(traits))) check_not_wide(check_data(data), traits)
    check_column(id, check_data(data))
    check_column(zyg, data)
    sample_to_describe(data, traits, covariates, group, na_codes, id, zyg, MZ, DZ)
  }
  sample$z <- correlated_values(sample)
  sample$is_normal <- looks_normal(sample$z)
  table <- describe_cells(sample, function(table, cell) {
    found <- cell_correlations(cell, sample, table$pairs >= min_correlated_pairs, settings)
    before <- seq_len(match("prevalence", names(table)))
    cbind(table[before], `rownames<-`(found, NULL), table[-before])
  })
  if (nlevels(sample$people$group) == 1) table$group <- NULL
  tables <- list(table = table, by_group = describe_unlike_twins(sample))
  new_result(c(tables, sample[c("census", "levels")], settings), "twin_describe")
}

# A row per trait and zygosity group. amend(table, cell) can add to the rows of each group.
describe_cells <- function(sample, amend = function(table, cell) table) {
  cells <- zygosity_groups(sample$people)
  rows <- map_waiting(cells, function(cell) amend(describe_cell(cell, sample), cell), "Describing")
  table <- vctrs::vec_rbind(!!!rows)
  vctrs::vec_slice(table, order(match(table$trait, colnames(sample$y))))
}

# The means of twins whose co-twins are in another group, such as the other sex, within their own
# group. It is NULL without such twins, and has only the numeric traits.
describe_unlike_twins <- function(sample) {
  y <- sample$y[, !colnames(sample$y) %in% names(sample$levels), drop = FALSE]
  if (nlevels(sample$people$group) == 1 || ncol(y) == 0) {
    return(NULL)
  }
  cells <- Filter(function(cell) cell$across, zygosity_groups(sample$people))
  table <- vctrs::vec_rbind(!!!lapply(cells, function(cell) {
    by_group <- split(cell$rows, sample$people$group[cell$rows], drop = TRUE)
    vctrs::vec_rbind(!!!unname(Map(by_group, names(by_group), f = function(rows, own) {
      moments <- column_moments(y[rows, , drop = FALSE])
      data.frame(
        trait = colnames(y), zygosity = cell$zygosity, group = cell$group, twin = own,
        people = as.integer(moments$count), mean = replace(moments$mean, moments$count == 0, NA),
        sd = replace(moments$sd, moments$count < 2, NA)
      )
    })))
  }))
  if (nrow(table) > 0) vctrs::vec_slice(table, order(match(table$trait, colnames(y))))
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
  ordered <- ordered_traits(data, if (named) traits)
  y <- trait_matrix(replace_columns(data, lapply(ordered, as.integer)), traits)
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
  # The choices are those of the model, and summary() of the fit has them.
  census <- replace(fit$census, "choices", list(NULL))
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
    trait = colnames(y), zygosity = cell$zygosity, group = cell$group,
    people = only(as.integer(people), length(cell$rows) > 0),
    pairs = as.integer(colSums(complete)),
    singles = only(as.integer(people - paired), !is_of_siblings(cell)),
    mean = only(colMeans(y, na.rm = TRUE), !is_binary),
    sd = only(column_sds(y), !is_binary & people > 1),
    prevalence = only(colMeans(y, na.rm = TRUE) - 1, is_binary),
    concordant = affected(2), discordant = affected(1), unaffected = affected(0),
    concordance = only(2 * affected(2) / (2 * affected(2) + affected(1)), is_binary),
    row.names = NULL
  )
}
