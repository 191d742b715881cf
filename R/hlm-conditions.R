# What differs between the conditions of a group term beside their means: their noise and order.

# Numbers the rows of a latent design, if it has one for each effect. Slopes have only one setting.
design_settings <- function(z) {
  setting <- group_index(z)
  if (max(setting) == ncol(z)) setting else rep(1L, nrow(z))
}

# Those that a plain estimate of the sum with these `weights` draws on.
settings_of_effect <- function(z, weights) {
  setting <- design_settings(z)
  if (max(setting) == 1) {
    return(1L)
  }
  parts <- abs(solve(t(z[first_rows(setting), ]), weights))
  which(parts > 1e-8 * max(parts))
}

# One noise for all would put what a noisy task has beyond it down to unique environment. Returns
# each cell's `condition` and their `columns` if each is to have its own, as under any `model`.
noisy_conditions <- function(part, response, rows, context) {
  effects <- part$predictors$mu$person
  frame <- rows[intersect(all.vars(effects), names(rows))]
  if (!context$guarded || length(frame) == 0 || !is.null(response$values$count)) {
    return(NULL)
  }
  condition <- vctrs::vec_rank(frame, ties = "dense")
  block <- group_index(response$unit[response$cell], condition)
  is_repeated <- tabulate(condition[duplicated(block)], max(condition)) > 0
  if (!all(is_repeated, max(condition) > 1) || max(condition) != effect_width(effects, frame)) {
    return(NULL)
  }
  if (context$has_model || noise_differs(response, condition, block)) {
    examples <- frame[match(seq_len(max(condition)), condition), , drop = FALSE]
    labels <- do.call(paste, c(unname(lapply(examples, as.character)), sep = "_"))
    list(condition = condition[!duplicated(response$cell)], labels = labels, columns = names(frame))
  }
}

# Whether the trials' SD is plainly a fifth larger in one condition than in another.
noise_differs <- function(response, condition, block) {
  family <- family_of(response)
  if (is.null(family$trial_variance)) {
    return(FALSE)
  }
  y <- family$linearise(family$to_engine(response$values$y, response$scale), response)$y
  freedom <- tabulate(block) - 1
  variances <- group_sums(centred_within(matrix(y), block)^2, block) / freedom
  variances <- split(variances[freedom > 0], condition[first_rows(block)][freedom > 0])
  means <- vapply(variances, mean, 0)
  ends <- c(which.min(means), which.max(means))
  error <- sqrt(sum(vapply(variances[ends], function(x) stats::var(x) / length(x), 0)))
  isTRUE(means[ends[2]] > 1.2^2 * means[ends[1]] && diff(means[ends]) > 4 * error)
}

# Each of the bases of `fixed` for each of the `conditions`.
with_noise_by_condition <- function(fixed, conditions) {
  if (is.null(conditions) || length(fixed$labels) == 0) {
    return(fixed)
  }
  both <- vctrs::data_frame(condition = conditions$condition, base = fixed$base[fixed$level])
  level <- vctrs::vec_rank(both, ties = "dense")
  examples <- both[match(seq_len(max(level)), level), ]
  labels <- join_parts(conditions$labels[examples$condition], fixed$labels[examples$base])
  c(separate_levels(level, labels), list(
    columns = c(fixed$columns, conditions$columns), follows_conditions = TRUE
  ))
}

condition_noise_choice <- function(at, model, zyg) {
  if (isTRUE(at$predictor$follows_conditions)) {
    new_choice(
      sprintf("The conditions of %s could differ in noise.", model$trait[at$response]),
      sprintf("Each was given its own %s.", at$dpar), noise_undo(at$dpar, zyg)
    )
  }
}

noise_undo <- function(dpar, zyg) {
  sprintf("list(formula, %s ~ %s)", dpar, if (dpar == "sigma") zyg %||% 1 else 1)
}

# Text is sorted by the alphabet, which is the order of the waves only if their numbers agree.
check_wave_order <- function(parts, rows, named) {
  effects <- lapply(parts$responses, function(part) part$predictors$mu$person)
  columns <- intersect(all.vars(as.expression(effects)), names(Filter(is.character, rows)))
  for (name in columns[isTRUE(named %in% c("simplex", "growth"))]) {
    labels <- levels(factor(rows[[name]]))
    numbers <- suppressWarnings(as.numeric(sub("^\\D*(\\d+([.]\\d+)?)?.*", "\\1", labels)))
    if (all(labels %in% c(letters, LETTERS))) next
    if (anyNA(numbers) || is.unsorted(numbers, strictly = TRUE)) {
      abort_heritwin(c(
        "The {.val {named}} model needs the order of the waves, and {.field {name}} is text that
         sorts as {.val {labels}}.",
        i = "Make it a factor, with its levels in the order of time."
      ))
    }
  }
}
