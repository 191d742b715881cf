# Ordered categories, as in the graded response model.
#
# The engine has no ordered vector. Each set of thresholds has an intercept in the mean's predictor,
# which is minus its first threshold, and positive gaps to the later ones.

# Adds each row's `item`, which is its set of thresholds, its `category` there, and the `highest`. A
# category that nobody chose has no threshold of its own.
with_categories <- function(values, name) {
  sets <- factor(values$gr %||% rep("", length(values$y)))
  categories <- lapply(split(values$y, sets), function(y) sort(unique(y)))
  check_size(max(lengths(categories)), max_trait_levels, paste("categories of", name),
    "For a score with many values, use a continuous family."
  )
  if (any(lengths(categories) < 2)) {
    abort_heritwin("{.field {name}} has one category only for
                    {.val {names(categories)[lengths(categories) < 2]}}. Leave those rows out.")
  }
  values$gr <- NULL
  values$item <- as.integer(sets)
  values$category <- unsplit(Map(match, split(values$y, sets), categories), sets)
  values$highest <- unname(lengths(categories))[values$item]
  structure(values, categories = categories)
}

# The mean's covariates, after an intercept for each set.
with_threshold_sets <- function(fixed, sets, categories) {
  if (length(categories) == 0) {
    return(fixed)
  }
  several <- length(categories) > 1
  labels <- c(if (several) deparse1(call("factor", sets)), labels(stats::terms(fixed)))
  formula_of(labels, !several, environment(fixed))
}

# Each set's thresholds already take up whatever is the same for all of its rows.
check_apart_from_sets <- function(fixed, sets, rows, set) {
  if (length(unique(set)) < 2) {
    return(invisible())
  }
  for (term in labels(stats::terms(fixed))) {
    frame <- covariate_frame(formula_of(term, TRUE, environment(fixed)), rows)
    if (max(group_index(frame)) > 1 && max(group_index(set, frame)) == max(set)) {
      abort_heritwin(c(
        "Each {.field {deparse1(sets)}} has its own thresholds, so the effect of {.field {term}}
         cannot be told from them.",
        i = "Leave {.field {term}} out of the covariates."
      ))
    }
  }
}

# A row per threshold: its `set`, its `position` there, and the `gap` just below it, or 0.
threshold_table <- function(response) {
  counts <- unname(lengths(response$categories)) - 1L
  position <- sequence(counts)
  vctrs::data_frame(
    set = rep(seq_along(counts), counts), position = position,
    gap = cumsum(position > 1) * (position > 1)
  )
}

# Thresholds by gaps: which gaps lie between each threshold and the first of its set.
gap_sums <- function(table) {
  gaps <- which(table$gap > 0)
  (outer(table$set, table$set[gaps], `==`) & outer(seq_along(table$set), gaps, `>=`)) + 0
}

threshold_labels <- function(response) {
  table <- threshold_table(response)
  set <- names(response$categories)[table$set]
  sprintf("Intercept[%s%d]", ifelse(nzchar(set), paste0(set, ","), ""), table$position)
}

# Per cell, the thresholds below and above its category, as rows of threshold_table() or NA.
cell_thresholds <- function(response) {
  first <- !duplicated(response$cell)
  values <- lapply(response$values, `[`, first)
  above <- match(values$item, threshold_table(response)$set) + values$category - 1L
  list(
    below = replace(above - 1L, values$category == 1, NA),
    above = replace(above, values$category == values$highest, NA)
  )
}

# The thresholds that would give the categories' frequencies, widened for people's differences.
rough_thresholds <- function(response) {
  by_set <- split(response$values$category, response$values$item)
  unlist(use.names = FALSE, lapply(by_set, function(y) {
    1.2 * stats::qlogis(utils::head(cumsum(tabulate(y)), -1) / length(y))
  }))
}

linearise_categories <- function(response) {
  thresholds <- rough_thresholds(response)
  ends <- lapply(cell_thresholds(response), function(row) stats::plogis(thresholds[row] / 1.2))
  score <- pmax(ends$below, 0, na.rm = TRUE) + pmin(ends$above, 1, na.rm = TRUE) - 1
  score <- score[response$cell]
  first <- thresholds[match(response$values$item, threshold_table(response)$set)]
  list(y = score / mean(score^2) - first, weight = mean(score^2))
}

# What the family's draw() takes beside disc. Per position, `thresholds` has a value for each row,
# and `steps` has how much the response rises there. `draws` is thresholds x draws.
threshold_settings <- function(response, set, draws) {
  table <- threshold_table(response)
  steps <- unlist(lapply(response$categories, diff), use.names = FALSE)
  rows <- lapply(seq_len(max(table$position)), function(k) {
    which(table$position == k)[match(set, table$set[table$position == k])]
  })
  list(
    lowest = unname(vapply(response$categories, min, 0))[set],
    steps = lapply(rows, function(row) replace(steps[row], is.na(row), 0)),
    thresholds = lapply(rows, function(row) draws[replace(row, is.na(row), 1L), , drop = FALSE])
  )
}

draw_category <- function(eta, p) {
  latent <- eta + stats::rlogis(length(eta)) / p$disc
  Reduce(`+`, Map(function(step, cut) step * (latent > c(cut)), p$steps, p$thresholds), p$lowest)
}

mean_category <- function(eta, p) {
  passed <- Map(
    function(step, cut) step * stats::plogis(p$disc * (eta - cut)), p$steps, p$thresholds
  )
  Reduce(`+`, passed, p$lowest)
}
