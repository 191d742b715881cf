# Takes a brms-style formula apart.

# Returns the formula's `env` and its `responses`, each with
#   response    the expression left of any `|`
#   additions   the expressions right of it, by argument, such as se, lb or gr
#   ar          the `time` and the further `groups` of any ar() term
#   predictors  one for `mu`, and one for each other parameter that has a formula
#
# A predictor has
#   fixed       a one-sided formula
#   centred     whether the intercept has its prior at the covariates' means
#   smooths     a list of s() calls
#   bars        a list of group terms, each with its `effects` formula and its `groups`
parse_hlm_formula <- function(formula) {
  formulas <- formula_list(formula)
  by_response <- split(formulas, cumsum(starts_response(formulas)))
  responses <- unname(lapply(by_response, parse_response))
  traits <- vapply(responses, function(part) deparse1(part$response), "")
  if (anyDuplicated(traits)) {
    abort_heritwin("{.arg formula} has {.field {traits[duplicated(traits)]}} as a response twice.")
  }
  list(responses = responses, env = environment(formulas[[1]]))
}

# One flat list, in which a parameter's formula follows that of its response.
formula_list <- function(formula) {
  formulas <- flatten_formulas(formula)
  if (length(formulas) == 0 || !all(vapply(formulas, rlang::is_formula, TRUE, lhs = TRUE))) {
    abort_heritwin("{.arg formula} must be a formula such as {.code y ~ age + (1 | fam / subj)}.")
  }
  formulas
}

flatten_formulas <- function(formula) {
  if (inherits(formula, "mvbrmsformula")) {
    if (isTRUE(formula$rescor)) {
      abort_heritwin(c(
        "The residuals of different responses cannot be correlated here. Leave out {.arg rescor}.",
        i = "The responses are still related, because people's effects on them correlate."
      ))
    }
    formula <- formula$forms
  } else if (inherits(formula, "brmsformula")) {
    settings <- attributes(formula$formula)
    if (length(c(formula$autocor, settings$autocor)) > 0 || isTRUE(settings$nl)) {
      abort_heritwin(c(
        "{.fn bf} cannot be non-linear or take {.arg autocor} here.",
        i = "For a curve, use {.code s(x)}. For trials that depend on the last, use
             {.code ar(trial)} in the formula."
      ))
    }
    if (isFALSE(settings$cmc) || identical(settings$decomp, "QR")) {
      abort_heritwin("{.fn bf} cannot take {.arg cmc} or {.arg decomp} here. Leave them out.")
    }
    main <- if (isFALSE(settings$center)) uncentred(formula$formula) else formula$formula
    formula <- c(list(main), formula$pforms, formula$pfix)
  }
  if (!is.list(formula)) {
    return(list(formula))
  }
  do.call(c, unname(lapply(with_held_values(formula), flatten_formulas)))
}

# `bias = 0.5` among the formulas is kept as `bias ~ constant(0.5)`.
with_held_values <- function(formulas) {
  Map(formulas, rlang::names2(formulas), f = function(x, name) {
    is_held <- nzchar(name) && is_number(x)
    if (is_held) rlang::new_formula(as.name(name), call("constant", x), baseenv()) else x
  })
}

starts_response <- function(formulas) {
  others <- unique(unlist(lapply(hlm_families, function(family) names(family$parameters))))
  seq_along(formulas) == 1 | !vapply(formulas, function(f) rlang::is_symbol(f[[2]], others), TRUE)
}

# Per response, the family that its bf() holds, or NULL.
families_in_formula <- function(formula) {
  if (inherits(formula, "mvbrmsformula")) formula <- formula$forms
  if (inherits(formula, "brmsformula")) {
    return(list(formula$family))
  }
  if (is.list(formula) && any(vapply(formula, is.list, TRUE))) {
    return(do.call(c, unname(lapply(formula, families_in_formula))))
  }
  vector("list", sum(starts_response(formula_list(formula))))
}

# bf(center = FALSE) means what `0 + Intercept` does: the intercept is a coefficient like any other.
uncentred <- function(formula) {
  if (attr(stats::terms(formula[-2]), "intercept") == 1) {
    formula[[3]] <- bquote(.(formula[[3]]) + 0 + Intercept)
  }
  formula
}

parse_response <- function(formulas) {
  left <- formulas[[1]][[2]]
  has_additions <- rlang::is_call(left, "|")
  if (rlang::is_call(if (has_additions) left[[2]] else left, "mvbind")) {
    abort_heritwin("For several responses, give {.arg formula} a list with a formula for each.")
  }
  predictors <- c(list(parse_predictors(formulas[[1]][-2])), lapply(formulas[-1], parse_parameter))
  names(predictors) <- c("mu", vapply(formulas[-1], function(f) as.character(f[[2]]), ""))
  if (anyDuplicated(names(predictors))) {
    abort_heritwin("{.field {names(predictors)[duplicated(names(predictors))]}} has two formulas.")
  }
  for (name in names(predictors)[-1]) {
    if (length(c(predictors[[name]]$smooths, predictors[[name]]$ar)) > 0) {
      abort_heritwin("The formula for {name} cannot have smooths or {.fn ar}.")
    }
  }
  list(
    response = if (has_additions) left[[2]] else left,
    additions = if (has_additions) parse_additions(left[[3]]) else list(),
    ar = predictors$mu$ar, predictors = predictors
  )
}

parse_parameter <- function(formula) {
  side <- formula[[3]]
  if (!rlang::is_call(side, "constant", 1)) {
    return(parse_predictors(formula[-2]))
  }
  message <- "{.code {deparse1(formula)}} must hold one number."
  value <- rethrow_as_heritwin(eval(side[[2]], baseenv()), message)
  if (!is_number(value) || !is.finite(value)) abort_heritwin(message)
  c(parse_predictors(formula_of(NULL, FALSE, baseenv())), list(value = value))
}

addition_templates <- list(
  se = function(se) NULL, trials = function(trials) NULL, trunc = function(lb, ub) NULL,
  cens = function(x, y2) NULL, dec = function(x) NULL, thres = function(..., gr) NULL,
  subset = function(x) NULL
)

parse_additions <- function(expression) {
  if (rlang::is_call(expression, "+", 2)) {
    both <- c(parse_additions(expression[[2]]), parse_additions(expression[[3]]))
    if (anyDuplicated(names(both))) abort_heritwin("{.code {deparse1(expression)}} repeats a term.")
    return(both)
  }
  message <- "Cannot use {.code {deparse1(expression)}} after the response. The choices are
              {.code se(s)}, {.code trials(n)}, {.code trunc(lb, ub)}, {.code cens(x, y2)},
              {.code dec(x)}, {.code thres(gr = g)} and {.code subset(x)}."
  if (!rlang::is_call(expression, names(addition_templates)) || length(expression) == 1) {
    abort_heritwin(message)
  }
  kind <- rlang::call_name(expression)
  given <- as.list(rethrow_as_heritwin(match.call(addition_templates[[kind]], expression), message))
  if (kind == "thres" && !identical(names(given), c("", "gr"))) abort_heritwin(message)
  stats::setNames(given, sub("^x$", kind, names(given)))[-1]
}

unsupported_terms <- c(
  "||", "offset", "te", "ti", "t2", "mo", "me", "mi", "cs", "gp", "ma", "arma", "cosy"
)

# terms() finds the bars, which spares every fit the second that loading Matrix takes.
parse_predictors <- function(formula) {
  terms <- rethrow_as_heritwin(stats::terms(formula), "Cannot read {.code {deparse1(formula)}}.")
  variables <- as.list(attr(terms, "variables"))[-1]
  refused <- Filter(function(x) rlang::is_call(x, unsupported_terms), variables)
  if (length(refused) > 0) {
    abort_heritwin("{.arg formula} has {.code {deparse1(refused[[1]])}}, which is not supported.")
  }
  is_special <- vapply(variables, rlang::is_call, TRUE, c("|", "s", "ar"))
  labels <- attr(terms, "term.labels")
  special <- logical(length(labels))
  if (length(labels) > 0) special <- colSums(attr(terms, "factors")[is_special, , drop = FALSE]) > 0
  if (any(attr(terms, "order")[special] > 1)) {
    abort_heritwin(
      "Group terms and smooths cannot be part of an interaction. Use {.code s(x, by = g)}."
    )
  }
  specials <- lapply(labels[special], str2lang)
  calls_to <- function(name) Filter(function(x) rlang::is_call(x, name), specials)
  env <- environment(formula)
  has_intercept <- attr(terms, "intercept") == 1
  written <- !has_intercept & labels == "Intercept"
  list(
    fixed = formula_of(labels[!special & !written], has_intercept || any(written), env),
    centred = !any(written), smooths = calls_to("s"), ar = parse_ar(calls_to("ar")),
    bars = unlist(lapply(calls_to("|"), expand_bar, env), recursive = FALSE)
  )
}

formula_of <- function(labels, intercept, env) {
  stats::reformulate(c(if (intercept) "1" else "0", labels), env = env)
}

parse_ar <- function(calls) {
  if (length(calls) == 0) {
    return(NULL)
  }
  message <- "Write one {.code ar(time)} or {.code ar(time, gr)}, with columns that give the order
              of a person's trials. Only a lag of 1 is fitted."
  given <- as.list(rethrow_as_heritwin(match.call(function(time, gr, p) NULL, calls[[1]]), message))
  joins <- setdiff(all.names(given$gr), all.vars(given$gr)) %in% c(":", "/", "(", "interaction")
  is_plain <- is.name(given$time) && all(joins) && (is.null(given$gr) || is.language(given$gr))
  if (length(calls) > 1 || !is_plain || !isTRUE((given$p %||% 1) == 1)) {
    abort_heritwin(message)
  }
  list(time = as.character(given$time), groups = all.vars(given$gr))
}

# `fam / subj` stands for two terms, grouped by `fam` and by `fam:subj`. In brms, a label between
# two bars correlates the effects of different formulas, as a person's always are here.
expand_bar <- function(bar, env) {
  group <- bar[[3]]
  by <- NULL
  if (rlang::is_call(group, "gr") && identical(names(group), c("", "", "by"))) {
    by <- deparse1(group$by)
    group <- group[[2]]
  }
  operators <- setdiff(all.names(group), all.vars(group))
  if (!all(operators %in% c("/", ":", "("), length(all.vars(group)) > 0, all.vars(bar) != ".")) {
    abort_heritwin("In {.code {deparse1(bar)}}, the groups must be plain column names.")
  }
  labelled <- rlang::is_call(bar[[2]], "|")
  effects <- rlang::new_formula(NULL, without_bar_labels(bar)[[2]], env)
  lapply(labels(stats::terms(rlang::new_formula(NULL, group))), function(label) {
    list(effects = effects, groups = all.vars(str2lang(label)), by = by, labelled = labelled)
  })
}

without_bar_labels <- function(x) {
  if (rlang::is_call(x, "|") && rlang::is_call(x[[2]], "|")) x[[2]] <- x[[2]][[2]]
  if (rlang::is_call(x, c("+", "-", "("))) x[-1] <- lapply(x[-1], without_bar_labels)
  x
}

# The formulas and calls that hold a response's covariates.
covariate_terms <- function(part) {
  of_predictor <- function(x) {
    c(x$fixed, x$smooths, x$person, lapply(c(x$bars, x$crossed), `[[`, "effects"))
  }
  unlist(lapply(unname(part$predictors), of_predictor), use.names = FALSE)
}
