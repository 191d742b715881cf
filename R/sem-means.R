# Means that a structure implies. An intercept or a covariate is a variable without variance, and
# its paths are rows like any others, so the traits' means are (I - B)^-1 (intercepts + paths * z).

# The columns of the data that `model` regresses on, and that are none of its traits or factors.
exogenous_columns <- function(model, factors, formulas, data) {
  parsed <- if (is_text(model)) parse_model(model)
  if (NROW(parsed$terms) == 0) {
    return(NULL)
  }
  lefts <- as.expression(lapply(formulas, `[[`, 2))
  traits <- c(all.vars(lefts), unlist(lapply(lefts, names)))
  form <- list(form = parsed$named, factors = check_factors(factors, max_sem_traits))
  base <- if (!is.null(form$form)) structure_of(form)$rows(traits, character())
  causes <- parsed$terms$rhs[parsed$terms$op == "~"]
  columns <- setdiff(names(data), c(traits, parsed$terms$lhs, base$lhs))
  check_no_products(parsed$terms[parsed$terms$op == "~" & parsed$terms$rhs %in% columns, ], columns)
  intersect(causes, columns)
}

# In a formula sex * age is an interaction, but in these lines sex would be a label.
check_no_products <- function(terms, columns) {
  for (k in seq_len(nrow(terms))) {
    label <- intersect(unlist(terms$modifiers[[k]]), columns[nchar(columns, "bytes") > 2])
    if (length(label) > 0) {
      abort_line(
        terms$line[k], "has the column {.field {label}} where a label stands.",
        "For an interaction, compute the product as a column. For a label, choose another name."
      )
    }
  }
}

# Their `values` as numbers, the `labels` of their coefficients, and the traits whose own formula
# has `adjusted` for each.
exogenous_values <- function(names, frame, sides, group) {
  if (length(names) == 0) {
    return(NULL)
  }
  columns <- lapply(rlang::set_names(names), function(name) {
    side <- stats::as.formula(call("~", as.name(name)), baseenv())
    x <- covariate_frame(side, frame)[[1]]
    if (is.logical(x)) x <- factor(x)
    if (nlevels(x) > 2 || NCOL(x) > 1) {
      abort_heritwin(c(
        "{.field {name}} must be a number, or have two levels, to have a path in {.arg model}.",
        i = "For more levels, give each but the first a column of 0 and 1, or use {.arg formula}."
      ))
    }
    if (!all(vapply(split(as.double(x), group), varies, NA))) {
      abort_heritwin(c(
        "{.field {name}} must vary within each group to have a path in {.arg model}.",
        i = "Groups have their own means already, so take it out of the lines."
      )[seq_len(min(nlevels(group), 2))])
    }
    list(values = as.double(x) - is.factor(x), label = paste0(name, levels(x)[2]))
  })
  list(
    values = bind_columns(lapply(columns, `[[`, "values")),
    labels = vapply(columns, `[[`, "", "label"),
    adjusted = lapply(rlang::set_names(names), function(name) {
      names(Filter(function(side) name %in% all.vars(side), sides))
    })
  )
}

# A trait's `side`, with every column that such paths and its own `time` can give its mean.
with_implied_terms <- function(side, exogenous, time, group) {
  factors <- Filter(length, list(sum_of_columns(exogenous), sum_of_columns(time)))
  if (length(factors) > 0) {
    factors <- lapply(c(factors, group), function(x) call("(", x))
    side[[2]] <- call("+", Reduce(function(a, b) call("*", a, b), factors), call("(", side[[2]]))
  }
  side
}

is_mean_row <- function(rows, data) is_regression(rows) & rows$rhs %in% given_names(data)

given_names <- function(data) c("", colnames(data$exogenous$values))

# Where the `written` rows name an intercept, or a covariate that a formula has too, each trait
# keeps its own. But once a factor has one, its indicators have none, and their other factors do.
default_mean_rows <- function(written, loadings, traits, adjusted) {
  loadings <- loadings[loadings$op == "=~" & loadings$component == "", ]
  terms <- intersect(c("", names(adjusted)), written$rhs[is_regression(written)])
  vctrs::vec_rbind(!!!lapply(terms, function(term) {
    named <- written$lhs[written$rhs == term]
    below <- indicators_of(named, loadings)
    own <- if (term == "") traits else adjusted[[term]]
    others <- if (any(own %in% below)) setdiff(loadings$lhs[loadings$rhs %in% below], below)
    names <- setdiff(c(others, own), named)
    model_rows(names, if (term == "") "~1" else "~", term, value = ifelse(names %in% below, 0, NA))
  }))
}

# Whether each of the `written` rows changes the means, or NA unless it names what its variable
# could have by default. A trait has its intercept and its formula's covariates until a factor takes
# them.
changes_means <- function(written, data) {
  is_trait <- written$lhs %in% colnames(data$y)
  is_default <- written$op == "~1" | written$rhs %in% names(Filter(length, data$exogenous$adjusted))
  has_own <- written$op == "~1" | vapply(seq_along(is_trait), function(k) {
    written$lhs[k] %in% data$exogenous$adjusted[[written$rhs[k]]]
  }, NA)
  is_taken <- written$rhs %in% written$rhs[!is_trait] | !is.null(data$times)
  replace(is_taken | !has_own | !is.na(written$value), !is_default, NA)
}

# Directly, or through other factors.
indicators_of <- function(factors, loadings) {
  below <- character()
  repeat {
    found <- setdiff(loadings$rhs[loadings$lhs %in% c(factors, below)], below)
    if (length(found) == 0) {
      return(below)
    }
    below <- c(below, found)
  }
}

check_means_allowed <- function(data, model) {
  rows <- structure_of(with_liabilities(model, data))$rows(colnames(data$y), model$components)
  obstacles <- if (any(is_mean_row(rows, data))) {
    c(
      "covariance matrices" = is_from_covariances(data$frame),
      "a moderator" = !is.null(data$moderators),
      'the types "flex" and "sat", whose means differ by zygosity' = model$means != "none",
      "a formula without an intercept" = "~1" %in% rows$op && !has_intercepts(data)
    )
  }
  if (any(obstacles)) {
    abort_heritwin(c(
      "Means and covariates in {.arg model} cannot be combined with {names(which(obstacles))[1]}.",
      i = "Give the covariates in {.arg formula}."
    ))
  }
}

# The values of the intercept, which has no name, and of the exogenous columns.
given_values <- function(data) cbind(rep(1, nrow(data$y)), data$exogenous$values)

# For each of a structure's variables, its column of given_values(), or NA.
given_columns <- function(variables, data) match(variables$name, given_names(data))

# Their units in the engine: the SD, and 1 for the intercept.
given_units <- function(data) {
  c(1, if (!is.null(data$exogenous)) column_sds(data$exogenous$values))
}

# The parameter of a free intercept is its variable's mean at the average covariates, which a
# covariate far from zero would otherwise make hard to tell from its path.
with_centred_intercepts <- function(nodes, table, variables, data) {
  if (is.null(data$exogenous)) {
    return(nodes)
  }
  centre <- (colMeans(given_values(data)) / given_units(data))[given_columns(variables, data)]
  is_own <- !table$tie %in% c(NA, table$tie[duplicated(table$tie)])
  for (path in which(table$op == "~" & !is.na(centre[table$from]))) {
    intercept <- which(table$op == "~1" & is_own & table$to == table$to[path])
    if (length(intercept) == 0) next
    nodes[intercept] <- nodes[intercept] - nodes[path] * centre[table$from[path]]
  }
  nodes
}
