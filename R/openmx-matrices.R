# The matrices of an OpenMx script. With paths B and the variables' own covariances S, a component
# is L S L', where L is the traits' rows of (I - B)^-1.

# Returns the script's `entries`, and for its families
#   effects          by component, L for one person, or NULL if it is the same for all
#   means            the same for the common paths, if the structure has means
#   is_standardised  as in script_parameters()
script_matrices <- function(built, model, words) {
  plan <- list(
    table = model$structure$table, cells = model$cells, words = words,
    variables = built$structure$variables, components = built$structure$components,
    traits = words$variables(colnames(built$data$y)), groups = levels(built$data$people$group),
    given = words$variables(intersect(given_names(built$data), built$structure$variables$name)),
    typical = colMeans(model$structure$personal),
    is_personal = any(nzchar(built$structure$table$by))
  )
  averaged <- if (built$model$equal == "free") averaged_links(built, plan, model)
  names <- rlang::set_names(plan$components$name)
  effects <- lapply(names, function(name) component_paths(plan, name))
  means <- if (length(plan$given) > 0) component_paths(plan, "")
  sizes <- unique(unlist(lapply(c(effects, list(means)), `[[`, "size")))
  blocks <- needed_blocks(built$kernels)
  entries <- c(
    with_comment("Cholesky factors keep these matrices positive semi-definite.", model$roots),
    with_comment("Identity matrices.", lapply(sizes, function(size) {
      sprintf('mxMatrix("Iden", %1$d, %1$d, name = "I%1$d")', size)
    })),
    with_comment("Each group's scale of each trait.", scale_entries(plan, "", plan$traits)),
    do.call(c, lapply(unname(names), function(name) {
      own <- blocks[blocks$component == name, ]
      entries <- component_entries(plan, name, effects[[name]], own, averaged)
      with_comment(paste("Component", words$components(name)), entries)
    })),
    with_comment("The paths that carry the means.", means$entries),
    with_comment("The total, and its shares.", total_entries(built, plan, model$is_standardised))
  )
  list(
    entries = entries, means = means, is_standardised = model$is_standardised,
    effects = if (plan$is_personal) effects
  )
}

# The components within each group, and between the groups of relatives who share them.
needed_blocks <- function(kernels) {
  at <- true_cells(kernels$shared != 0)
  groups <- levels(kernels$pairs$group1)
  own <- kernels$components$name[kernels$components$own > 0]
  vctrs::vec_unique(vctrs::data_frame(
    component = c(rep(own, each = length(groups)), colnames(kernels$shared)[at[, 2]]),
    group = c(rep(groups, length(own)), as.character(kernels$pairs$group1[at[, 1]])),
    other = c(rep(groups, length(own)), as.character(kernels$pairs$group2[at[, 1]]))
  ))
}

# The places of with_averaged_links().
averaged_links <- function(built, plan, model) {
  links <- built$kernels$links[built$kernels$links$component == "", ]
  if (nrow(links) > 0 && (plan$is_personal || model$is_standardised)) {
    abort_unwritable(
      "this growth model without bounds, where few pairs span two groups",
      "Refit with {.code bounded = TRUE}, or without those pairs."
    )
  }
  script_places(links$group, links$other, plan$words)
}

# One component's `variables`, and the `entries` of its paths. With "", those are the common paths,
# and the variables include the intercept and the covariates. `code(group, by, top)` gives L, where
# `by` is the code of each personal value and `top` the prefix of the matrices.
component_paths <- function(plan, name) {
  table <- plan$table
  cells <- plan$cells
  is_open <- name == "" | !cells$column %in% plan$given
  has_paths <- !plan$components$kind[match(name, plan$components$name)] %in% c("across", "offset")
  rows <- which(is_path(table) & table$component %in% c("", name) & is_open & has_paths)
  # A component's own path takes the place of a common one.
  rows <- rows[order(table$component[rows] == "")]
  rows <- sort(rows[!duplicated(group_index(table$from[rows], table$to[rows]))])
  used <- c(rows, which(table$component == name & table$op == "~~"))
  given <- if (name == "") plan$given
  variables <- c(setdiff(c(plan$traits, cells$column[used], cells$row[used]), given), given)
  stem <- paste0("B", if (name == "") "means" else plan$words$components(name))
  by <- unique(c("", table$by[rows]))[length(rows) > 0]
  grid <- expand.grid(by = by, group = plan$groups, stringsAsFactors = FALSE)
  entries <- Map(grid$by, grid$group, USE.NAMES = FALSE, f = function(by, group) {
    own <- rows[table$by[rows] == by & table$group[rows] == group]
    label <- joined_name(stem, plan$words$groups(group), plan$words$personal(by))
    matrix_code(label, "Full", variables, variables, cells[own, ])
  })
  is_scaled <- any(table$op == "~*~" & table$component == "")
  code <- function(group, values, top = "") {
    weights <- c("", paste(values, "%x% "))[match(by, c("", names(values)))]
    paths <- paste0(weights, top, joined_name(stem, group, plan$words$personal(by)))
    effects <- paste0(top, "I", length(variables))
    if (length(rows) > 0) {
      effects <- sprintf("solve(%s)", paste(c(effects, paths[!is.na(weights)]), collapse = " - "))
    }
    if (length(variables) > length(plan$traits)) {
      effects <- sprintf("%s[1:%d, ]", effects, length(plan$traits))
    }
    if (is_scaled) paste0(top, joined_name("D", group), " %*% ", effects) else effects
  }
  is_needed <- length(rows) > 0 || is_scaled || plan$is_personal ||
    length(variables) > length(plan$traits)
  list(
    variables = variables, given = given, entries = entries, code = if (is_needed) code,
    size = if (is_needed) length(variables)
  )
}

# Diagonal matrices of what each group multiplies a component's `variables` by, or NULL.
scale_entries <- function(plan, name, variables) {
  table <- plan$table
  rows <- which(table$op == "~*~" & table$component == name)
  lapply(plan$groups[length(rows) > 0], function(group) {
    own <- plan$cells[rows[table$group[rows] == group], ]
    others <- setdiff(variables, own$row)
    label <- joined_name(paste0("D", plan$words$components(name)), plan$words$groups(group))
    cells <- vctrs::vec_rbind(own, new_cells(others, others, NA_character_, 1))
    matrix_code(label, "Symm", variables, variables, cells)
  })
}

# `paths` come from component_paths(), and `blocks` are this component's needed_blocks().
component_entries <- function(plan, name, paths, blocks, averaged) {
  words <- plan$words
  named <- function(stem, place) joined_name(paste0(stem, words$components(name)), place)
  scales <- scale_entries(plan, name, paths$variables)
  typical <- plan$typical[abs(plan$typical) > 1e-10]
  typical <- stats::setNames(sprintf("(%s)", number_code(typical)), names(typical))
  effects <- lapply(words$groups(plan$groups)[!is.null(paths$code)], function(group) {
    algebra_code(named("L", group), paths$code(group, typical))
  })
  is_across <- plan$components$kind[plan$components$name == name] == "across"
  places <- script_places(blocks$group, blocks$other, words)
  # An average across groups needs both groups' own, whether or not their relatives share it.
  if (any(places %in% averaged)) {
    own <- vctrs::data_frame(component = name, group = plan$groups, other = plan$groups)
    blocks <- vctrs::vec_unique(vctrs::vec_rbind(own, blocks))
  }
  covariances <- Map(blocks$group, blocks$other, USE.NAMES = FALSE, f = function(group, other) {
    place <- script_places(group, other, words)
    sides <- words$groups(c(group, other))
    if (place %in% averaged && !is_across) {
      average <- sprintf("(%s + %s) / 2", named("V", sides[1]), named("V", sides[2]))
      return(list(algebra_code(named("V", place), average)))
    }
    # The cells, then with the groups' scales, and then through the paths.
    steps <- c("D"[length(scales) > 0], "L"[length(effects) > 0])
    stems <- utils::tail(c(if (length(effects) > 0) c("R", "S") else "R", "V"), length(steps) + 1)
    c(
      own_covariance_code(plan, name, named(stems[1], place), paths$variables, group, other),
      Map(steps, stems[-length(stems)], stems[-1], USE.NAMES = FALSE, f = function(step, from, to) {
        ends <- named(step, sides)
        product <- sprintf("%s %%*%% %s %%*%% t(%s)", ends[1], named(from, place), ends[2])
        algebra_code(named(to, place), product)
      })
    )
  })
  c(paths$entries, effects, scales, do.call(c, covariances))
}

# The variables' own covariances in one component, between a person of `group` and one of `other`.
own_covariance_code <- function(plan, name, label, variables, group, other) {
  table <- plan$table
  kind <- plan$components$kind[plan$components$name == name]
  rows <- table$op == "~~" & table$component == name & table$group == group & table$other == other
  cells <- plan$cells[rows, ]
  if (kind == "asymmetry") {
    half <- paste0("Half", label)
    return(list(
      matrix_code(half, "Full", variables, variables, cells),
      algebra_code(label, sprintf("%1$s - t(%1$s)", half))
    ))
  }
  is_symmetric <- group == other || kind == "across"
  if (!is_symmetric) cells[c("row", "column")] <- cells[c("column", "row")]
  list(matrix_code(label, if (is_symmetric) "Symm" else "Full", variables, variables, cells))
}

total_entries <- function(built, plan, is_standardised) {
  components <- plan$components
  shared <- built$model$components
  do.call(c, lapply(plan$words$groups(plan$groups), function(group) {
    named <- function(names) joined_name(paste0("V", plan$words$components(names)), group)
    variances <- function(names) sprintf("diag2vec(%s)", named(names))
    powers <- toString(-0.5 * is_liability(built$data))
    list(
      algebra_code(named(""), sum_code(components$own, named(components$name)), plan$traits),
      if (!is.null(shared)) {
        parts <- toString(paste(variances(shared), "/", variances("")))
        algebra_code(joined_name("Shares", group), sprintf("cbind(%s)", parts), plan$traits, shared)
      },
      if (is_standardised) {
        algebra_code(joined_name("Unit", group), sprintf("%s^rbind(%s)", variances(""), powers))
      }
    )
  }))
}
