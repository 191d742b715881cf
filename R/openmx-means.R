# The coefficients and thresholds of an OpenMx script. The means that a structure implies come from
# its paths instead.

# Returns the script's `entries`, the `template` of the regression for one person, and the `columns`
# that it needs: each one's `design`, `term` and `name`.
script_means <- function(fit, built, words) {
  data <- built$data
  rows <- list(
    designs = design_rows(data), stratum = sem_strata(data, fit$model$means),
    group = data$people$group
  )
  parts <- lapply(colnames(data$y), trait_location, fit, built, rows)
  slopes <- vctrs::vec_rbind(!!!lapply(parts, `[[`, "slopes"))
  cuts <- vctrs::vec_rbind(!!!lapply(parts, `[[`, "cuts"))
  slopes$design[slopes$term == "(Intercept)"] <- 0L
  columns <- vctrs::vec_unique(slopes[c("design", "term")])
  names <- plain_names(c(words$taken, columns$term))
  columns$name <- names[-seq_along(words$taken)]
  slopes$name <- columns$name[vctrs::vec_match(slopes[c("design", "term")], columns[1:2])]
  values <- ifelse(columns$design == 0, "1", sprintf("data.%s_T{i}", columns$name))
  beta <- joined_name("top.Beta", any_stratum(built))
  list(
    entries = c(
      with_comment("The regression.", beta_entries(slopes, columns$name, data, rows, words)),
      with_comment("The thresholds.", threshold_entries(cuts, data, words))
    ),
    template = if (nrow(columns) > 0) sprintf("cbind(%s) %%*%% %s", toString(values), beta),
    columns = columns[columns$design > 0, ]
  )
}

# What stands for a person's stratum in the name of a matrix.
any_stratum <- function(built) if (built$model$means == "none") "" else "{stratum}"

# One trait's free `slopes` and its `cuts`. Their values give the fit's means again, beside what the
# structure's paths add.
trait_location <- function(trait, fit, built, rows) {
  data <- built$data
  effects <- fit$effects[fit$effects$trait == trait, ]
  effects$is_free <- !effects$aliased & !(effects[["is_implied"]] %||% FALSE)
  cuts <- trait_thresholds(fit, trait)
  is_slope <- seq_len(nrow(effects)) > NROW(cuts)
  is_free <- is_slope & effects$is_free
  weights <- linear_weights(fit, trait, rows)
  target <- weights[, is_slope, drop = FALSE] %*% effects$estimate[is_slope] -
    structural_means(built, trait)
  cell <- if (NROW(cuts) > 0) group_index(cuts$stratum, cuts$group)
  owners <- if (NROW(cuts) > 0) threshold_owners(cuts[!duplicated(cell), ], rows)
  seen <- !is.na(data$y[, trait])
  x <- cbind(owners, weights[, is_free, drop = FALSE])[seen, , drop = FALSE]
  values <- qr.coef(qr(x, tol = 1e-12), target[seen])
  values <- unname(replace(values, is.na(values), 0))
  design <- design_number(data, trait)
  slopes <- vctrs::data_frame(
    trait = trait, design = design, stratum = effects$stratum[is_free],
    term = effects$term[is_free], value = utils::tail(values, sum(is_free)), is_free = TRUE
  )
  offset <- if (!is.null(data$designs[[design]]$offset)) {
    vctrs::data_frame(
      trait = trait, design = design, stratum = levels(rows$stratum), term = "(offset)", value = 1,
      is_free = FALSE
    )
  }
  sign <- if (trait %in% binary_traits(data)) -1 else 1
  list(slopes = vctrs::vec_rbind(slopes, offset), cuts = if (NROW(cuts) > 0) {
    vctrs::data_frame(
      trait = trait, stratum = as.character(cuts$stratum), group = as.character(cuts$group),
      number = sequence(tabulate(cell)), is_free = effects$is_free[!is_slope],
      value = (sign * effects$estimate[!is_slope] - values[cell]) * effects$is_free[!is_slope]
    )
  })
}

# What the paths from the intercept and the covariates give each person.
structural_means <- function(built, trait) {
  if (is.null(built$location$nodes)) {
    return(0)
  }
  number <- match(trait, colnames(built$data$y))
  paths <- mean_paths(built$structure, built$data, number)
  effects <- component_effects(built$structure, "")[cbind(paths$to, paths$from)]
  paths$x %*% node_values(effects, built$estimates) * built$location$scale[number]
}

beta_entries <- function(slopes, columns, data, rows, words) {
  traits <- words$variables(slopes$trait)
  labels <- make.unique(joined_name("b", traits, slopes$name, slopes$stratum), "_")
  cells <- new_cells(slopes$name, traits, replace(labels, !slopes$is_free, NA), slopes$value)
  lapply(levels(rows$stratum)[length(columns) > 0], function(stratum) {
    matrix_code(
      joined_name("Beta", stratum), "Full", columns, words$variables(colnames(data$y)),
      cells[slopes$stratum == stratum, ]
    )
  })
}

threshold_entries <- function(cuts, data, words) {
  if (nrow(cuts) == 0) {
    return(NULL)
  }
  traits <- words$variables(cuts$trait)
  place <- joined_name("", cuts$stratum, words$groups(cuts$group))
  labels <- make.unique(paste0("t", cuts$number, "_", traits, place), "_")
  labels[!cuts$is_free] <- NA
  cells <- new_cells(paste0("t", cuts$number), traits, labels, cuts$value)
  lapply(unique(place), function(own) {
    matrix_code(
      paste0("Thresholds", own), "Full", paste0("t", seq_len(max(cuts$number))), unique(traits),
      cells[place == own, ]
    )
  })
}
