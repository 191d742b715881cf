# Keeps ids out of reports, prints and plots. They could enter through a formula in two ways: as the
# levels that name its coefficients, as from factor(mother), and as constants written in it, as in
# I(fam == "F12").

# A column is taken for an id if most of its values occur in fewer families than this.
min_families_named <- 3L

# A list of a result's `formulas` and, if it keeps them, the `columns` that they use, each row's
# `family`, and the names of the `declared` ids and of any `group`. `by_level` lists any sets of
# parameters that are named by levels alone, as sigma_F12 is, each with its `prefix`, `labels` and
# `columns`.
id_sources <- function(x) UseMethod("id_sources")

#' @export
id_sources.default <- function(x) {
  settings <- settings_of(x)
  stated <- sub("^Formula: ", "", grep("^Formula: ", settings$model, value = TRUE))
  list(formulas = lapply(c(settings$covariates, stated), str2lang))
}

without_ids <- function(content, sources) {
  for (found in terms_with_ids(sources)) {
    if (!is.null(sources$columns)) {
      levels <- private_levels(found$term, found$used, sources, found$env)
      if (length(levels) > 0) {
        content <- without_levels(content, found$term, levels)
        content <- without_level_parameters(content, found$used, sources$by_level)
      }
    }
    content <- without_constants(content, found$term, sources$columns[found$used])
  }
  content
}

# For a result that is about to lose its columns, and names no level of an id.
without_written_ids <- function(content, sources) {
  for (found in terms_with_ids(sources)) {
    content <- without_constants(content, found$term, sources$columns[found$used])
  }
  content
}

# Each `term` that has `used` possible ids, with its `env`. A plain number has neither levels nor
# constants, so most columns need no search.
terms_with_ids <- function(sources) {
  is_plain <- function(term) {
    x <- if (is.symbol(term)) sources$columns[[as.character(term)]]
    is.numeric(x) && !is.array(x)
  }
  terms <- lapply(sources$formulas, function(x) Filter(Negate(is_plain), formula_variables(x)))
  ids <- possible_ids(sources, all.vars(as.expression(unlist(terms, use.names = FALSE))))
  found <- Map(terms, sources$formulas, f = function(own, formula) {
    lapply(own, function(term) {
      list(term = term, used = intersect(all.vars(term), ids), env = environment(formula))
    })
  })
  Filter(function(x) length(x$used) > 0, unlist(found, recursive = FALSE, use.names = FALSE))
}

# Where a result does not keep its columns, any of them could be an id.
possible_ids <- function(sources, among = names(sources$columns)) {
  if (is.null(sources$columns)) {
    return(all.vars(as.expression(sources$formulas)))
  }
  columns <- .subset(sources$columns, intersect(among, names(sources$columns)))
  rare <- vapply(columns, function(x) mean(is_rare_level(x, sources$family)), 0)
  c(sources$declared, names(which(rare > 0.5)))
}

# For each distinct value of `x`, the number of families that have it.
families_by_level <- function(x, family) {
  tabulate(group_index(x)[!duplicated(group_index(x, family))])
}

is_rare_level <- function(x, family) families_by_level(x, family) < min_families_named

# The expressions that a formula's operators join.
formula_variables <- function(x) {
  joining <- c("~", "+", "-", "*", "/", ":", "^", "(", "|", "||", "cbind", "s", "gr")
  if (!rlang::is_call(x, joining)) {
    return(if (is.language(x)) list(x))
  }
  unique(unlist(lapply(as.list(x)[-1], formula_variables), use.names = FALSE))
}

term_values <- function(term, columns, env) {
  tryCatch(suppressWarnings(eval(term, columns, env)), error = function(error) NULL)
}

# The levels of a term that must not be shown, where "" stands for any. `used` names its columns
# that could be ids. An exact age looks like an id too, but its broad bands are harmless.
private_levels <- function(term, used, sources, env) {
  value <- term_values(term, sources$columns, env)
  if (!is.factor(value) && !is.character(value)) {
    is_numbered <- all(grepl("^[0-9]{1,2}$", colnames(value)))
    is_unnamed <- !is.null(value) && is_numbered && NCOL(value) <= 20
    return(if (!is_unnamed) "")
  }
  are_numbers <- vapply(sources$columns[used], is.numeric, TRUE)
  is_measure <- !any(used %in% sources$declared) && all(are_numbers)
  known <- !is.na(value)
  if (!is_measure || any(is_rare_level(value[known], sources$family[known]))) {
    unique(as.character(value[known]))
  }
}

without_levels <- function(content, term, levels) {
  spelling <- deparse1(term, backtick = TRUE)
  without_names(content, spelling, levels, paste("coefficients of", spelling))
}

without_level_parameters <- function(content, used, by_level) {
  for (set in Filter(function(set) any(used %in% set$columns), by_level)) {
    what <- sprintf("values of %s by %s", set$prefix, paste(set$columns, collapse = " and "))
    content <- without_names(content, paste0(set$prefix, "_"), set$labels, what)
  }
  content
}

# Drops the rows, and masks the mentions, of the names made of `stem` and one of the `levels`.
without_names <- function(content, stem, levels, what) {
  names <- paste0(stem, levels, recycle0 = TRUE)
  is_private <- function(text) {
    # A term that stands alone in a name is a number, and has no level to give away.
    text <- gsub(paste0("\\Q", stem, "\\E($|[:),]|__)"), "", text, perl = TRUE)
    Reduce(
      function(found, name) found | grepl(name, text, fixed = TRUE), names, logical(length(text))
    )
  }
  tables <- lapply(content$tables, function(table) {
    if ("term" %in% names(table)) vctrs::vec_slice(table, !is_private(table$term)) else table
  })
  if (sum(vapply(tables, nrow, 0)) < sum(vapply(content$tables, nrow, 0))) {
    content$tables <- Filter(nrow, tables)
    content$method <- c(
      content$method, sprintf("The %s are not shown, because their names could be ids.", what)
    )
  }
  if (any(nzchar(levels))) {
    mentions <- c(toString(names), names[order(-nchar(names))])
    content <- replace_text(content, mentions, paste0(stem, "..."))
  }
  content
}

without_constants <- function(content, term, columns) {
  spelling <- deparse1(term)
  masked <- deparse1(mask_constants(term, columns))
  if (masked == spelling) {
    return(content)
  }
  # A figure's labels cannot be rewritten, and name what the main table names.
  labels <- unlist(utils::head(content$tables, 1))
  if (any(grepl(substr(spelling, 1, 200), labels, fixed = TRUE))) content$figures <- NULL
  replace_text(content, spelling, masked)
}

replace_text <- function(content, spellings, replacement) {
  # R breaks a long term into lines at other places than it does the formula around it.
  squeeze <- function(text) gsub("\\s+", " ", text)
  rewrite <- function(text) {
    text[] <- squeeze(text)
    for (spelling in squeeze(spellings)) text <- gsub(spelling, replacement, text, fixed = TRUE)
    text
  }
  parts <- setdiff(names(content), c("figures", "check_figures"))
  content[parts] <- rapply(content[parts], rewrite, "character", how = "replace")
  content
}

# Whether a constant beside the possible ids `columns` could be one of their values.
could_be_id <- function(constant, columns) {
  is_text <- !vapply(columns, is.numeric, TRUE)
  is.null(columns) || is.character(constant) && any(is_text) ||
    any(vapply(columns, function(x) constant %in% x, TRUE))
}

# A small number in arithmetic, an inequality or one of the usual transforms picks no one out.
mask_constants <- function(x, columns, is_computed = TRUE) {
  if (!is.call(x)) {
    picks <- is.character(x) || is.numeric(x) && (!is_computed || abs(x) >= 1000)
    return(if (picks && could_be_id(x, columns)) quote(...) else x)
  }
  computing <- c(
    "+", "-", "*", "/", "^", "<", ">", "<=", ">=", "%%", "log", "scale", "poly", "bs", "ns", "cut",
    "pmin", "pmax", "round"
  )
  if (!rlang::is_call(x, c("c", "("))) is_computed <- rlang::is_call(x, computing)
  as.call(c(x[[1]], lapply(as.list(x)[-1], mask_constants, columns, is_computed)))
}
