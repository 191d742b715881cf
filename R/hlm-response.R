# A response and what the formula adds to it, checked against its family.

# Returns, per row, `y` and the additions under their arguments' names.
read_response <- function(part, data, family, env) {
  name <- deparse1(part$response)
  additions <- additions_for(part, family)
  check_additions(c(names(additions), if (!is.null(part$ar)) "ar"), family)
  y <- family$read(evaluate_column(part$response, data, env), name)
  values <- c(
    list(y = check_numeric(check_defined(y, name), name)),
    read_additions(additions[names(additions) != "subset"], data, env)
  )
  choices <- bind_choices(attr(y, "choice"), attr(values$dec, "choice"))
  if ("binary" %in% family$is) values$trials <- rep(1, nrow(data))
  if (!is.null(values$dec)) values$dec <- as.double(values$dec)
  check_support(values, name, family)
  if (family$support == "ordered") values <- with_categories(values, name)
  structure(values, choices = choices)
}

# On a positive response, trunc(lb = 0) is no window. It only asks to keep the anticipations.
additions_for <- function(part, family) {
  if (family$support == "positive" && identical(part$additions$lb, 0)) part$additions$lb <- NULL
  part$additions
}

read_additions <- function(additions, data, env) {
  Map(names(additions), additions, f = function(kind, expression) {
    label <- deparse1(expression)
    x <- evaluate_column(expression, data, env)
    if (kind != "y2") check_defined(x, label)
    switch(kind,
      gr = x,
      cens = as_censoring(x, label),
      dec = as_decision(x, label),
      if (kind %in% c("lb", "ub", "y2") && is.numeric(x)) as.double(x) else check_numeric(x, label)
    )
  })
}

evaluate_column <- function(expression, data, env) {
  label <- deparse1(expression) # nolint: object_usage_linter.
  if (rlang::is_call(expression, "Surv")) abort_censored(label)
  x <- tryCatch(suppressWarnings(eval(expression, data, env)), error = function(error) {
    for (name in intersect(all.vars(expression), names(data))) check_numeric(data[[name]], name)
    abort_heritwin("Cannot evaluate {.code {label}} on the data.", parent = error)
  })
  if (!is.atomic(x) || NCOL(x) != 1 || !length(x) %in% c(1, nrow(data))) {
    abort_heritwin("{.code {label}} must give one value per row.")
  }
  rep(x, length.out = nrow(data))
}

# The shares of a response with two values are those of its liability, however it is coded.
default_family <- function(part, data, env) {
  y <- evaluate_column(part$response, data, env)
  additions <- setdiff(names(part$additions), "subset")
  found <- if ("dec" %in% additions) {
    c("wiener", "has decisions")
  } else if (length(additions) == 0 && length(unique(y[!is.na(y)])) == 2) {
    c("bernoulli", "has two values")
  } else if (is.ordered(y) || "gr" %in% additions) {
    c("cumulative", "has ordered categories")
  } else {
    c("gaussian", "is numeric")
  }
  structure(found[1], choice = new_choice(
    sprintf("%s %s.", deparse1(part$response), found[2]),
    sprintf("It was given the %s family.", found[1]), "family ="
  ))
}

# As in glm(), the second of two categories is the success.
as_binary <- function(y, name) {
  if (!is.factor(y) && !is.character(y) && (all(y %in% 0:1) || !is_two_valued(y))) {
    return(y)
  }
  categories <- factor(y)
  numbers <- !is.na(suppressWarnings(as.double(levels(categories))))
  if (length(numbers) > 2 || any(numbers) != all(numbers)) abort_text_for_numbers(y, name)
  structure(as.integer(categories) - 1, choice = new_choice(
    sprintf("%s is not coded as 0 and 1.", name),
    sprintf("A success is %s = %s.", name, levels(categories)[2]),
    sprintf("%s == %s", name, deparse1(levels(categories)[1]))
  ))
}

boundary_labels <- list(
  c("lower", "upper"), c("0", "1"), c("-1", "1"), c("false", "true"), c("no", "yes"),
  c("error", "correct"), c("incorrect", "correct"), c("wrong", "correct"), c("wrong", "right"),
  c("inaccurate", "accurate"), c("miss", "hit"), c("failure", "success")
)

# The boundary sets the sign of the drift, so neither the alphabet nor a factor's order chooses it.
as_decision <- function(x, name) {
  if (is.logical(x) || is.numeric(x) && (all(x %in% 0:1) || !is_two_valued(x))) {
    return(x)
  }
  given <- as.character(unique(x))
  words <- tolower(trimws(given))
  pair <- Find(function(pair) all(words %in% pair), boundary_labels)
  if (is.null(pair)) {
    abort_heritwin(c(
      "In {.fn dec}, {.field {name}} has the values {.val {sort(unique(x))}}, which do not say
       which is the upper boundary.",
      i = "Name the upper one, as in
           {.code dec({name} == {deparse1(as.vector(x[1]), control = NULL)})}."
    ))
  }
  upper <- given[words == pair[2]]
  structure(as.double(as.character(x) %in% upper), choice = new_choice(
    sprintf("%s holds labels.", name),
    sprintf("The upper boundary is %s = %s.", name, c(upper, pair[2])[1]),
    sprintf("dec(%s == %s)", name, deparse1(c(setdiff(given, upper), pair[1])[1]))
  ))
}

as_category_codes <- function(y, name) {
  if (is.character(y) || is.factor(y) && !is.ordered(y) && nlevels(y) > 2) {
    abort_heritwin("The categories of {.field {name}} have no order. Use {.fn ordered} or numbers.")
  }
  if (is.factor(y) || is.logical(y)) as.integer(y) else y
}

# brms's codes.
as_censoring <- function(x, name) {
  codes <- c(left = -1, none = 0, right = 1, interval = 2)
  found <- if (is.numeric(x) || is.logical(x)) match(x, codes) else match(x, names(codes))
  refuse_rows(is.na(found), x, name, "left (-1), none (0), right (1) or interval (2)")
  unname(codes[found])
}

check_additions <- function(additions, family) {
  kinds <- c(lb = "trunc", ub = "trunc", y2 = "cens", gr = "thres")[additions]
  kinds <- unique(ifelse(is.na(kinds), additions, kinds))
  refused <- setdiff(kinds, c("subset", family$additions))
  if (length(refused) > 0) {
    able <- Filter(function(other) refused[1] %in% other$additions, hlm_families) # nolint
    abort_heritwin(c(
      "The {family$name} family cannot take {.fn {refused[1]}}.",
      i = "{.fn {refused[1]}} can be used with {names(able)}."
    ))
  }
  if ("ar" %in% kinds && any(c("trunc", "cens", "se") %in% kinds)) {
    abort_heritwin("{.fn ar} cannot be combined with {.fn trunc}, {.fn cens} or {.fn se}.")
  }
  lacking <- family$needs[!names(family$needs) %in% kinds]
  if (length(lacking) > 0) abort_heritwin("The {family$name} family needs {.code {lacking}}.")
}

check_support <- function(values, name, family) {
  y <- values$y
  needs <- paste("for the", family$name, "family")
  if (family$support == "positive") refuse_rows(y <= 0, y, name, paste("above 0", needs))
  if (!is.null(values$trials)) {
    size <- values$trials
    refuse_rows(size < 1 | size != round(size), size, "trials()", "a whole number from 1")
    range <- if ("binary" %in% family$is) "0 or 1" else "a whole number from 0 to trials()"
    refuse_rows(y < 0 | y > size | y != round(y), y, name, paste(range, needs))
    y <- y / size
  } else if (family$support == "count") {
    refuse_rows(y < 0 | y != round(y), y, name, paste("a whole number from 0", needs))
  }
  refuse_rows(values$se < 0, values$se, "se()", "0 or more")
  outside <- y < (values$lb %||% -Inf) | y > (values$ub %||% Inf)
  refuse_rows(outside, y, name, "within the window of trunc()")
  refuse_rows(!values$dec %in% 0:1, values$dec, "dec()", "0 or 1")
  ends <- values$y2 %||% rep(NA, length(y))
  refuse_rows(values$cens == 2 & (is.na(ends) | ends <= y), y, name, "below y2 of cens(x, y2)")
  if (length(values$cens) > 0 && all(abs(values$cens) == 1)) {
    abort_heritwin(
      "Every value of {.field {name}} is censored. In {.fn cens}, 0 is an exact value."
    )
  }
  check_varies(y, name)
}

# Per row, the one before it in its series, or NA. `series` numbers the rows' series.
previous_trials <- function(time, series, name) {
  if (!is.numeric(time) && !is.ordered(time) && !is_time(time)) {
    abort_heritwin("In {.fn ar}, {.field {name}} must hold numbers or times.")
  }
  if (vctrs::vec_duplicate_any(vctrs::data_frame(series = series, time = time))) {
    abort_heritwin(c(
      "In {.fn ar}, {.field {name}} gives two of a person's trials the same place.",
      i = "If it restarts in each block, write {.code ar({name}, block)}."
    ))
  }
  sorted <- order(series, time)
  before <- replace(c(NA, sorted[-length(sorted)]), !duplicated(series[sorted]), NA)
  before[order(sorted)]
}
