# Works out which group terms are the family's, the person's and the session's, however they are
# spelt. The rest are crossed with those.

# Returns `parts` with the columns of its `groups`. Each predictor's bars become
#   person, session  the formulas of those effects, or NULL
#   crossed          the bars of items, sites and the like
resolve_groups <- function(parts, data, zyg, zygosity) {
  predictors <- unlist(lapply(parts$responses, `[[`, "predictors"), recursive = FALSE)
  bars <- unlist(lapply(predictors, `[[`, "bars"), recursive = FALSE)
  if (length(bars) == 0) abort_group_terms()
  if (!all(unlist(lapply(bars, `[[`, "by")) == zyg)) {
    abort_heritwin("In {.fn gr}, {.arg by} can only be the zygosity column, {.field {zyg}}.")
  }
  groupings <- unique(lapply(bars, function(bar) sort(bar$groups)))
  check_columns(unique(unlist(groupings)), data, "formula")
  nested <- nested_groupings(groupings, data, zygosity)
  check_groupings_differ(nested, data)
  crossed <- setdiff(groupings, nested)
  parts$groups <- grouping_columns(nested, crossed, data)
  check_crossed_ids(crossed, parts$groups)
  parts$responses <- lapply(parts$responses, function(part) {
    part <- as_score_beside_trials(part, nested[length(parts$responses) > 1])
    part$predictors <- lapply(part$predictors, sort_bars, nested, data, zygosity)
    if (is.null(part$predictors$mu$person)) abort_group_terms()
    part
  })
  parts
}

# Beside other responses' trials, a score that is given `once` has a person's effect too, though it
# is written with (1 | fam) as it would be alone.
as_score_beside_trials <- function(part, nested) {
  bars <- part$predictors$mu$bars
  depth <- match(lapply(bars, function(bar) sort(bar$groups)), nested)
  if (length(nested) > 1 && identical(depth[!is.na(depth)], 1L)) {
    own <- replace(bars[[which(depth == 1)]], "groups", nested[2])
    part$predictors$mu$bars <- c(bars, list(own))
    part$once <- TRUE
  }
  part
}

abort_group_terms <- function() {
  abort_heritwin(c(
    "{.arg formula} needs group terms that say who is related, such as {.code (1 | fam)}.",
    i = "Families and people must have the same effects before the bar. A session must have those
         effects too, or only an intercept.",
    i = "Write {.code (1 | fam)}, {.code (1 | fam / subj)} or {.code (0 + cond | fam / subj)}."
  ))
}

# The family is the coarsest grouping whose levels seldom hold twins of both zygosities, as sites
# and items do. Without zygosity it is the first. Returns it, and then the groupings within it, from
# the coarsest.
nested_groupings <- function(groupings, data, zygosity) {
  if (length(groupings) == 1) {
    return(groupings)
  }
  ids <- vctrs::new_data_frame(
    sapply(unique(unlist(groupings)), id_column, data = data, simplify = FALSE)
  )
  known <- stats::complete.cases(ids) & !is.na(zygosity %||% 0)
  # twin_sample() will say why no row is left.
  if (!any(known)) {
    return(groupings[1])
  }
  index <- lapply(groupings, function(columns) group_index(vctrs::vec_slice(ids[columns], known)))
  by_size <- order(vapply(index, max, 0L), lengths(groupings))
  family <- 1L
  if (!is.null(zygosity)) {
    mixed <- vapply(index, FUN.VALUE = 0, function(level) {
      members <- count_members(level, zygosity[known])
      mean(members[, "MZ"] > 0 & members[, "DZ"] > 0)
    })
    family <- by_size[mixed[by_size] <= max(min(mixed), 0.4)][1]
  }
  is_within <- vapply(index[by_size], FUN.VALUE = TRUE, function(level) {
    all(index[[family]] == index[[family]][match(level, level)])
  })
  groupings[by_size[is_within]]
}

# A level that adds nothing to the one it is written within, as in fam / subj / session with one
# session, gets its own message later.
check_groupings_differ <- function(nested, data) {
  if (length(nested) < 2) {
    return(invisible())
  }
  columns <- unique(unlist(nested))
  ids <- vctrs::new_data_frame(sapply(columns, id_column, data = data, simplify = FALSE))
  ids <- vctrs::vec_slice(ids, stats::complete.cases(ids))
  index <- lapply(nested, function(grouping) group_index(ids[grouping]))
  for (pair in utils::combn(length(nested), 2, simplify = FALSE)) {
    is_written_within <- all(unlist(nested[c(1, pair[1])]) %in% nested[[pair[2]]])
    if (!is_written_within && identical(index[[pair[1]]], index[[pair[2]]])) {
      abort_alike(vapply(nested[pair], paste, "", collapse = ":"))
    }
  }
}

# A grouping that has the person's id and yet spans families joins people who only share a number.
check_crossed_ids <- function(crossed, groups) {
  for (columns in Filter(function(columns) any(columns == groups$person), crossed)) {
    term <- paste(columns, collapse = ":") # nolint: object_usage_linter.
    abort_heritwin(c(
      "Ids in {.field {groups$person}} recur across families, so {.field {term}} would join
       different people.",
      i = if (length(columns) == 1) {
        "Leave that term out: {.code {groups$family} / {groups$person}} has each person's effects."
      } else {
        "Group by {.code {groups$family}:{term}}."
      }
    ))
  }
}

# Each level of the nesting adds one column to those before it.
grouping_columns <- function(nested, crossed, data) {
  outer <- if (length(nested[[1]]) > 1) intersect(nested[[1]], unlist(crossed))
  added <- list()
  for (grouping in nested) added <- c(added, list(setdiff(grouping, c(outer, unlist(added)))))
  if (length(nested) > 3 || any(lengths(added) != 1)) {
    abort_heritwin(c(
      "Cannot read the groups {.field {vapply(nested, paste, '', collapse = ':')}} as families,
       people and sessions.",
      i = "Write {.code (1 | family / person / session)}, which also lets co-twins share a session."
    ))
  }
  count <- function(columns) max(group_index(!!!lapply(columns, id_column, data = data)))
  if (length(outer) > 0 && count(nested[[1]]) > count(added[[1]])) {
    abort_heritwin("Ids in {.field {added[[1]]}} recur across {.field {outer}}. Make them unique.")
  }
  stats::setNames(added[1:3], c("family", "person", "session"))
}

sort_bars <- function(predictor, nested, data, zygosity) {
  depth <- match(lapply(predictor$bars, function(bar) sort(bar$groups)), nested)
  crossed <- predictor$bars[is.na(depth)]
  if (any(vapply(crossed, function(bar) bar$labelled || !is.null(bar$by), TRUE))) {
    abort_heritwin(c(
      "Only the terms of families and people can take {.arg by}, or a label between two bars.",
      i = "Write any other group term plainly, as in {.code (1 | item)}."
    ))
  }
  effects <- lapply(seq_along(nested), function(level) {
    bars <- lapply(predictor$bars[depth %in% level], strip_zygosity_indicator, data, zygosity)
    sides <- sort(vapply(bars, `[[`, "", "zygosity"))
    text <- unique(vapply(bars, function(bar) deparse1(bar$effects), ""))
    if (length(text) > 1 || length(bars) > 0 && !list(sides) %in% list("", c("DZ", "MZ"))) {
      abort_group_terms()
    }
    if (length(bars) > 0) bars[[1]]$effects
  })
  text <- vapply(effects, deparse1, "")
  in_session <- c("NULL", if (text[1] != "NULL") c(text[1], "~1"))
  if (!all(utils::head(text, 2) == text[1], text[-(1:2)] %in% in_session)) abort_group_terms()
  c(
    predictor[c("fixed", "centred", "smooths")], value = predictor$value,
    list(person = effects[[1]], session = effects[3][[1]], crossed = crossed)
  )
}

# In brms, each zygosity gets its own variance through terms such as (0 + MZ:cond | fam).
strip_zygosity_indicator <- function(bar, data, zygosity) {
  terms <- stats::terms(bar$effects)
  factors <- attr(terms, "factors")
  uses <- lapply(labels(terms), function(label) rownames(factors)[factors[, label] > 0])
  intercept <- attr(terms, "intercept") == 1
  bar$zygosity <- ""
  for (name in intersect(if (!intercept) Reduce(intersect, uses), names(data))) {
    side <- indicated_zygosity(plain_column(data[[name]], name), name, zygosity)
    if (length(side) == 1) {
      bar$zygosity <- side
      uses <- lapply(uses, setdiff, name)
      intercept <- any(lengths(uses) == 0)
    }
  }
  labels <- vapply(uses[lengths(uses) > 0], paste, "", collapse = ":")
  bar$effects <- formula_of(labels, intercept, environment(bar$effects))
  bar
}

indicated_zygosity <- function(x, name, zygosity) {
  known <- !is.na(x) & zygosity %in% c("MZ", "DZ")
  indicates <- function(side) !is.factor(x) && all(x[known] == (zygosity[known] == side))
  side <- Filter(indicates, c("MZ", "DZ"))
  if (name %in% c("MZ", "DZ") && !name %in% side) {
    abort_heritwin("Column {.field {name}} must be 1 for {name} twins and 0 for the others, as the
                    zygosity column has them.")
  }
  side
}
