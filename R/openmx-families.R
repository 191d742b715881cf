# The part of an OpenMx script that gives each kind of family its expected means and covariances.

# `matrices` come from script_matrices(), and `regression` is the template of script_means().
script_families <- function(built, words, matrices, regression) {
  data <- built$data
  traits <- words$variables(colnames(data$y))
  is_ordinal <- any(is_liability(data))
  c(
    paste("traits <-", values_code(traits)),
    if (is_ordinal) paste("ordinal <-", values_code(traits[is_liability(data)])),
    "", "# The algebra of a family's member number {i}.",
    "member <- c(", listed_code(member_templates(built, words, matrices, regression)), ")",
    "", "family_model <- function(name, families) {",
    indented(c(
      code_lines(family_start), if (is_ordinal) ordinal_columns(nzchar(any_stratum(built))),
      family_covariances(built, words, matrices),
      family_end(is_liability(data), any(data$weight != 1))
    )),
    "}", "", code_lines(all_families)
  )
}

member_templates <- function(built, words, matrices, regression) {
  data <- built$data
  group <- words$any_group
  own <- function(names) sprintf("data.%s_T{i}", names)
  personal <- colnames(data$times %||% data$moderators$values)
  personal <- stats::setNames(own(words$personal(personal)), personal)
  effects <- function(paths) paths$code(group, personal, "top.")
  unit <- if (matrices$is_standardised) joined_name("top.Unit", group)
  implied <- if (!is.null(matrices$means)) {
    given <- matrices$means$given
    inputs <- c(
      rep("0", length(matrices$means$variables) - length(given)),
      ifelse(given == words$variables(""), "1", own(given))
    )
    sprintf(
      "t(%s(%s %%*%% rbind(%s)))", if (is.null(unit)) "" else paste(unit, "* "),
      effects(matrices$means), toString(inputs)
    )
  }
  means <- c(regression, implied)
  if (length(means) == 0) means <- sprintf("cbind(%s)", toString(numeric(ncol(data$y))))
  templates <- c(
    mean = paste(means, collapse = " + "), unit = unit,
    thresholds = if (any(is_liability(data))) {
      joined_name("top.Thresholds", any_stratum(built), group)
    },
    errors = if (!is.null(data$errors)) toString(own(error_names(data, words))),
    rlang::set_names(
      vapply(matrices$effects, effects, ""),
      sprintf("L%s", words$components(names(matrices$effects)))
    )
  )
  as.list(paste(names(templates), "=", text_code(templates)))
}

# No name from plain_names() has two underscores in a row.
error_names <- function(data, words) paste0(words$variables(colnames(data$y)), "__error")

family_start <- r"--(
own <- members[members$family %in% families, ]
first <- own[own$family == families[1], ]
places <- first$place
for_member <- function(i, what) {
  text <- gsub("{i}", i, member[[what]], fixed = TRUE)
  text <- gsub("{group}", first$group[i], text, fixed = TRUE)
  gsub("{stratum}", first$stratum[i], text, fixed = TRUE)
}
joined <- function(bind, parts) paste0(bind, "(", toString(parts), ")")
for_all <- function(bind, what) joined(bind, sapply(places, for_member, what))
numbered <- function(names) c(outer(names, places, paste, sep = "_T"))

# One row per family.
wide <- do.call(cbind, lapply(split(own$person, own$place), function(person) {
  values[person, , drop = FALSE]
}))
names(wide) <- numbered(names(values))
)--"

ordinal_columns <- function(has_strata) {
  c(
    "for (i in places) for (trait in ordinal) {",
    paste0(
      "  alike <- members$group == first$group[i]",
      if (has_strata) " & members$stratum == first$stratum[i]"
    ),
    "  seen <- values[members$person[alike], trait]",
    '  column <- paste0(trait, "_T", i)',
    "  wide[[column]] <- mxFactor(wide[[column]], sort(unique(seen)))",
    "}"
  )
}

family_covariances <- function(built, words, matrices) {
  is_personal <- !is.null(matrices$effects)
  c(
    "", "# Two members' covariance is the sum of the components, each times what they share.",
    "ties <- pairs[pairs$family == families[1], ]",
    "between <- function(i, j) {",
    '  if (i > j) return(joined("t", between(j, i)))',
    "  kind <- ties$kind[ties$place1 == i & ties$place2 == j]",
    "  weights <- unlist(shared[kind, components, drop = FALSE])",
    "  terms <- sapply(components[weights != 0], function(component) {",
    sprintf('    term <- paste0("top.%s", component)', if (is_personal) "S" else "V"),
    if (nzchar(words$any_group)) {
      '    term <- paste(c(term, unique(as.character(first$group[c(i, j)]))), collapse = "_")'
    },
    if (is_personal) {
      c(
        '    effects <- sapply(c(i, j), for_member, paste0("L", component))',
        '    term <- paste(effects[1], "%*%", term, "%*%", joined("t", effects[2]))'
      )
    },
    '    paste0(weights[[component]], " %x% (", term, ")")',
    "  })",
    '  if (length(terms) > 0) paste(terms, collapse = " + ") else "Zero"',
    "}",
    'block <- function(i) joined("cbind", sapply(places, between, i = i))',
    'covariance <- joined("rbind", sapply(places, block))',
    if (!is.null(built$data$errors)) {
      'covariance <- paste(covariance, "+", joined("vec2diag", for_all("rbind", "errors")))'
    },
    if (matrices$is_standardised) {
      'covariance <- paste(joined("vec2diag", for_all("rbind", "unit")), "%&%", covariance)'
    }
  )
}

# OpenMx's default for traits of both kinds takes them as normal within each pattern of categories,
# which is only approximate.
family_end <- function(are_ordinal, is_weighted) {
  is_ordinal <- any(are_ordinal)
  c("", "mxModel(", listed_code(list(
    "name",
    sprintf('mxData(wide, "raw"%s)', if (is_weighted) ', weight = "family__weight_T1"' else ""),
    'mxMatrix("Zero", length(traits), length(traits), name = "Zero")',
    'mxAlgebraFromString(covariance, name = "expCov")',
    'mxAlgebraFromString(for_all("cbind", "mean"), name = "expMean")',
    if (is_ordinal) 'mxAlgebraFromString(for_all("cbind", "thresholds"), name = "expThresholds")',
    sprintf(
      'mxExpectationNormal("expCov", "expMean", numbered(traits)%s)',
      if (is_ordinal) ', "expThresholds", numbered(ordinal)' else ""
    ),
    sprintf(
      "mxFitFunctionML(%s)",
      if (is_ordinal && !all(are_ordinal)) 'jointConditionOn = "continuous"' else ""
    )
  )), ")")
}

all_families <- r"--(
# Families are of one kind if their members are alike and are related alike.
kinds <- tapply(
  paste(pairs$kind, pairs$group1, pairs$stratum1), pairs$family, paste, collapse = " "
)
families <- split(as.integer(names(kinds)), match(kinds, kinds))
names(families) <- make.unique(sep = "_", sapply(families, function(own) {
  first <- members[members$family == own[1], ]
  paste0(first$zygosity, first$group, collapse = "_")
}))
model <- mxModel(
  "twins", top, Map(family_model, names(families), families),
  mxFitFunctionMultigroup(names(families))
)
)--"
