# Floors, ceilings and detection limits, written `y | cens(column)` as in brms. The trait's `cells`
# are -1 where a value is an upper limit, and 1 where it is a lower one.

censoring_sides <- c(left = -1, none = 0, right = 1)

without_parentheses <- function(x) if (rlang::is_call(x, "(")) without_parentheses(x[[2]]) else x

is_censored_call <- function(x) {
  x <- without_parentheses(x)
  rlang::is_call(x, "|") && rlang::is_call(x[[3]], c("cens", "resp_cens"))
}

# A call's `trait`, and the expression of its `censoring` or NULL.
split_censoring <- function(call) {
  if (!is_censored_call(call)) {
    return(list(trait = call))
  }
  call <- without_parentheses(call)
  if (length(call[[3]]) != 2) {
    abort_heritwin(c(
      "{.code {deparse1(call[[3]])}} must have one argument: the column that says which values are
       censored.",
      i = "A trait that is known only within intervals can be fitted as an ordered factor."
    ))
  }
  list(trait = call[[2]], censoring = call[[3]][[2]])
}

# Rows x traits of -1, 0 and 1. One column may serve several `traits`.
evaluate_censoring <- function(call, traits, frame, env) {
  name <- expression_name(call) # nolint: object_usage_linter.
  categorical <- names(Filter(is.factor, traits))
  if (length(categorical) > 0) {
    abort_heritwin("{.fn cens} applies to continuous traits, which {.field {categorical}} is not.")
  }
  values <- rethrow_as_heritwin(eval(call, frame, env), "Cannot evaluate {.code {name}}.")
  has_shape <- NROW(values) == nrow(frame) && NCOL(values) %in% c(1, length(traits))
  if (!is.atomic(values) || !has_shape) {
    abort_heritwin("{.code cens({name})} must have one value per row of the data.")
  }
  sides <- if (is.numeric(values) || is.logical(values)) {
    censoring_sides[match(values, censoring_sides)]
  } else {
    censoring_sides[match(tolower(trimws(values)), names(censoring_sides))]
  }
  unknown <- unique(values[is.na(sides) & !is.na(values)])
  if (length(unknown) > 0) {
    abort_heritwin(c(
      "{.code cens({name})} holds {.val {as.character(utils::head(unknown, 5))}}.",
      i = "Use {.val left}, {.val none} and {.val right}, or -1, 0 and 1."
    ))
  }
  matrix(unname(sides), nrow(frame), length(traits), dimnames = list(NULL, names(traits)))
}

check_censoring <- function(values, sides, trait) {
  exact <- values[sides == 0]
  if (length(unique(exact)) < 2) {
    abort_heritwin(c(
      "{.field {trait}} has fewer than two different values that are not censored.",
      i = "Check the column in {.fn cens}, or fit the trait as a binary or ordered one."
    ))
  }
  # TRUE and 1 mean a ceiling, as in brms, which is easily overlooked in marking a floor.
  for (side in intersect(c(-1, 1), sides)) {
    if (all(side * values[sides == side] <= min(side * exact))) {
      ends <- if (side > 0) c("right", "bottom", "left") else c("left", "top", "right") # nolint
      abort_heritwin(c(
        "The {ends[1]}-censored values of {.field {trait}} all lie at the {ends[2]} of its range.",
        i = "Mark them {.val {ends[3]}}. A floor is {.val left} or -1, and a ceiling is
             {.val right}, 1 or {.code TRUE}."
      ))
    }
  }
}

# A trait of which no value is censored is continuous.
settle_censoring <- function(trait, values, name) {
  trait$cells[is.na(values)] <- 0
  check_censoring(values[!is.na(values)], trait$cells[!is.na(values)], name)
  if (any(trait$cells != 0)) trait else new_trait()
}

censored_location <- function(data, traits, model) {
  location <- continuous_location(data, traits, model)
  side <- bind_columns(lapply(data$traits[traits], `[[`, "cells"))
  location$log_jacobian <- log_jacobian(data, !is.na(location$y) & side == 0, location$scale)
  c(location, list(
    lower = ifelse(side < 0, open_limit, limit_at_value),
    upper = ifelse(side > 0, open_limit, limit_at_value)
  ))
}

censoring_notes <- function(data, traits) {
  copies <- family_copies(data)[data$people$family]
  count <- function(side) {
    vapply(data$traits[traits], function(trait) format_count(sum(copies[trait$cells == side])), "")
  }
  sprintf(
    "Censored values of %s: %s at a floor, %s at a ceiling; shares are of the uncensored trait",
    traits, count(-1), count(1)
  )
}

# The lowest value that 1% or more of the `values`, and at least five, share. A few strays may lie
# below it. Returns that `end`, or -Inf, and the `limit` that it stands for: on a scale of steps, a
# score of 0 means anything below 0.5.
lower_pile <- function(values) {
  counts <- vctrs::vec_count(values[!is.na(values)], sort = "key")
  size <- counts$count
  pile <- match(TRUE, size >= max(5, sum(size) / 100) & cumsum(size) <= 1.1 * size)
  if (is.na(pile) || pile == length(size)) {
    return(c(end = -Inf, limit = -Inf))
  }
  end <- counts$key[pile]
  c(end = end, limit = if (size[pile + 1] >= 5) (end + counts$key[pile + 1]) / 2 else end)
}

# -1 for the values in a pile at the bottom of the scale, 1 for those at the top, and otherwise 0.
piled_sides <- function(values) {
  sides <- (values >= -lower_pile(-values)[["end"]]) - (values <= lower_pile(values)[["end"]])
  replace(sides, is.na(sides), 0)
}

at_pile_limits <- function(values) {
  pmin(pmax(values, lower_pile(values)[["limit"]]), -lower_pile(-values)[["limit"]])
}

# A floor squeezes the variance wherever the mean is low, and so turns a moderator's main effect
# into moderation. `response` is from analysed_response().
with_piles_censored <- function(response, is_declared, moderators, sample) {
  kinds <- vapply(response$traits, `[[`, "", "kind")
  open <- setdiff(names(kinds)[kinds == "continuous" & !is_declared], moderators$traits)
  if (max(tabulate(sample$people$family)) > max_family_size) open <- NULL
  for (name in open) {
    sides <- piled_sides(response$y[, name])
    if (all(sides == 0) || length(unique(stats::na.omit(response$y[sides == 0, name]))) < 2) next
    response$traits[[name]] <- new_trait("censored", cells = as.double(sides), is_piled = TRUE)
    response$y[, name] <- at_pile_limits(response$y[, name])
    response$choices <- bind_choices(response$choices, new_choice(
      sprintf("Values of %s pile up at an end of its scale.", name),
      "They are taken as censored, since a floor or a ceiling would pass for moderation.",
      sprintf("as.numeric(%s) in the formula", name)
    ))
  }
  response
}

censored_kind <- list(
  is_exact = FALSE,
  settle = settle_censoring,
  prepare = function(data, traits, ...) {
    sides <- bind_columns(lapply(data$traits[traits], `[[`, "cells"))
    check_sample_recruitment(replace(sides, is.na(data$y[, traits]), NA), data)
    data
  },
  locate = censored_location,
  finite_limits = function(trait, values) abs(trait$cells),
  observe = function(fit, trait, table) with_free_correlations(fit, trait, table),
  notes = censoring_notes,
  table_notes = function(data, traits) {
    sprintf("Censored values of %s stand at their limits.", toString(traits))
  }
)
