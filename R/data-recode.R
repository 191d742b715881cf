# The first step of every analysis: the model's columns, as the user means them.

# Returns `data` with the missing-value codes of the model's columns set to NA, and with covariates
# whose every value has a label as factors. `traits` and `covariates` are column names, a formula or
# other expressions, and `groups` and sampling `weights` are column names.
# Whatever is wrong with those is left for the caller's own checks.
#
# codes_note() of the result counts the codes, and twin_sample() puts that in the census, with the
# attribute `choices`. It checks the labels against the model's `sex_columns`.
recode_columns <- function(data, traits, covariates = NULL, na_codes = NULL, groups = NULL,
                           weights = NULL) {
  check_data(data)
  traits <- variable_uses(if (!missing(traits)) check_quoted(traits))
  covariates <- rethrow_as_heritwin(covariates, "{.arg covariates} must be a formula.")
  covariates <- variable_uses(covariates)
  settings <- check_na_codes(na_codes)
  check_table_size(nrow(data), length(unique(names(traits))))
  uses <- c(
    traits, covariates, rlang::rep_named(as.character(groups), "group"),
    rlang::rep_named(as.character(weights), "weight")
  )
  used <- intersect(names(uses), names(data))
  columns <- .subset(data, used)
  uses <- split(uses, factor(names(uses), used))
  is_trait <- used %in% names(traits)
  results <- map_waiting(stats::setNames(seq_along(used), used), label = "Checking", function(k) {
    recode_column(columns[[k]], used[k], uses[[k]], is_trait[k], settings)
  })
  results <- results[lengths(results) > 0]
  if (length(results) > 0) data <- replace_columns(data, lapply(results, `[[`, "x"))
  counts <- vapply(results, `[[`, 0L, "count")
  predictors <- intersect(c(names(covariates), groups), names(data))
  attr(data, "sex_columns") <- sex_columns_among(predictors)
  attr(data, "codes_found") <- counts[counts > 0]
  choices <- c(list(attr(data, "choices")), unname(lapply(results, `[[`, "choices")))
  attr(data, "choices") <- do.call(bind_choices, choices)
  data
}

check_table_size <- function(rows, traits) {
  check_size(
    traits, max_table_traits, "traits", "{.fn twin_scan} estimates the heritability of more."
  )
  check_entries(rows, traits, "the table of people by traits", "Take fewer traits.")
}

# The column `x`, its `count` of codes and the `choices` made, or NULL if it stays as it is.
recode_column <- function(given, name, uses, is_trait, settings) {
  if (!is_codable(given)) {
    return(NULL)
  }
  is_scale <- is.numeric(given) || is.ordered(given)
  search <- any(c("converted", "group") %in% uses) || is_scale && any(uses != "factor")
  setting <- codes_for(settings, name)
  column <- without_codes(given, name, setting, search, smallest_code(uses))
  if ("group" %in% uses) check_group_names(column$x, name, setting)
  is_category <- !is_trait && "term" %in% uses && all(uses %in% c("term", "factor", "group"))
  categories <- if (is_category) as_categories(column$x, value_labels(given))
  if (!is.null(categories) || column$count > 0) {
    list(
      x = structure(categories %||% column$x, as_given = given), count = column$count,
      choices = label_choices(name, column$count > 0 && is.null(setting), !is.null(categories))
    )
  }
}

# A stratum's weight may well be a digit that stands apart.
smallest_code <- function(uses) if (all(uses == "weight")) 10 else 0

# What a column's value labels decided.
label_choices <- function(name, has_codes, is_category) {
  bind_choices(
    if (has_codes) {
      new_choice(
        paste("The labels of", name, "mark codes for missing values."), "They were taken as NA.",
        na_codes_text(name, FALSE)
      )
    },
    if (is_category) {
      new_choice(
        paste("Every value of", name, "has a label."), "It was taken as a factor.",
        paste0("as.numeric(", name, ")")
      )
    }
  )
}

is_codable <- function(x) {
  is.numeric(x) || is.factor(x) || is.character(x) && !is.array(x)
}

# Assignment to a data.table or a grouped tibble would run their own methods.
replace_columns <- function(data, replacements) {
  columns <- as.list(data)
  columns[names(replacements)] <- replacements
  structure(columns, class = "data.frame", row.names = .row_names_info(data, 0L))
}

# Undoes recode_columns(), for the columns that a fit has kept.
columns_as_given <- function(data) {
  data[] <- lapply(data, function(x) attr(x, "as_given") %||% x)
  data
}

# How each variable is used, named by the variable: as a "term" of its own, inside a call that makes
# it a "factor", "converted" to a scale as text can be, or as a "number" inside any other call.
variable_uses <- function(x, use = "term") {
  if (is.symbol(x) || is.character(x) && use == "term") {
    return(stats::setNames(rep(use, length(x)), as.character(x)))
  }
  if (is.call(x)) {
    use <- use_within(x, use)
    x <- as.list(x)[-1]
    x <- x[vapply(x, is.language, TRUE)]
  }
  if (is.list(x) || is.expression(x)) unlist(lapply(unname(as.list(x)), variable_uses, use))
}

use_within <- function(call, use) {
  if (rlang::is_call(call, c("~", "+", "-", "*", ":", "/", "(", "^", "|", "||", "%in%"))) {
    return(use)
  }
  converts <- rlang::is_call(call, c("as.numeric", "as.double", "as.integer", "ordered"))
  tidies <- rlang::is_call(call, c("as.character", "trimws", "sub", "gsub"))
  if (converts || tidies && use == "converted") {
    return("converted")
  }
  if (rlang::is_call(call, c("factor", "as.factor"))) "factor" else "number"
}

value_labels <- function(x) {
  labels <- attr(x, "labels", exact = TRUE)
  if (is.atomic(labels) && !is.null(names(labels))) labels[!is.na(labels)]
}

# The plain column `x` with its codes as NA, and their `count`. Bare codes are at `least` so large.
without_codes <- function(given, name, setting, search = TRUE, least = 0) {
  x <- plain_column(given, name)
  numbers <- if (is.numeric(x)) x else text_as_numbers(x)
  if (is.null(numbers)) {
    return(list(x = x, count = 0L))
  }
  labels <- value_labels(given)
  coded <- unlist(lapply(seq_len(NCOL(x)), function(j) {
    column <- as.double(if (is.matrix(x)) numbers[, j] else numbers)
    codes <- sort_codes(column, setting, if (is.numeric(labels)) labels)
    bare <- as.double(codes$bare)
    if (search && any(abs(bare) >= least)) abort_bare_codes(column, bare, name)
    (j - 1) * length(column) + if (length(codes$missing) > 0) which(column %in% codes$missing)
  }))
  list(x = if (length(coded) > 0) replace(x, coded, NA) else x, count = length(coded))
}

# NA where the text is not a number, or NULL if none of it has a digit.
text_as_numbers <- function(x) {
  categories <- as.factor(x)
  if (any(grepl("[0-9]", levels(categories), useBytes = TRUE))) {
    suppressWarnings(as.double(levels(categories)))[categories]
  }
}

# A factor if every value has a label, and otherwise NULL: a scale labels only its ends.
as_categories <- function(x, labels) {
  if (length(labels) > 0 && NCOL(x) == 1 && all(x %in% c(labels, NA))) {
    labels <- sort(labels[!duplicated(labels)])
    structure(droplevels(factor(x, labels, make.unique(names(labels)))), codes = labels)
  }
}

# A plain column that keeps its value labels, for reshaping.
with_value_labels <- function(x, labels) {
  if (length(labels) == 0 || is.object(x) || is.character(x) != is.character(labels)) {
    return(x)
  }
  if (is.numeric(x) || is.logical(x)) storage.mode(x) <- storage.mode(labels) <- "double"
  vctrs::new_vctr(
    x, labels = labels[!duplicated(labels)], class = "haven_labelled", inherit_base_type = TRUE
  )
}

codes_note <- function(data) {
  counts <- attr(data, "codes_found")
  if (length(counts) > 0) {
    listed <- utils::head(paste0(names(counts), " (", format_count(counts), ")"), 10)
    if (length(counts) > 10) listed <- c(listed, paste(length(counts) - 10, "more columns"))
    paste0(count_of(sum(counts), "missing-value code"), " taken as NA: ", toString(listed), ".")
  }
}
