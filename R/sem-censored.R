# Floors, ceilings and detection limits, written `y | cens(column)` as in brms.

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

# The columns of `censoring` that have a censored value in the rows analysed, or NULL.
analysed_censoring <- function(censoring, y) {
  censoring[is.na(y[, colnames(censoring)])] <- 0
  for (trait in colnames(censoring)) {
    seen <- !is.na(y[, trait])
    check_censoring(y[seen, trait], censoring[seen, trait], trait)
  }
  is_used <- colSums(censoring != 0) > 0
  if (any(is_used)) censoring[, is_used, drop = FALSE]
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

censoring_notes <- function(data) {
  vapply(colnames(data$censoring), USE.NAMES = FALSE, FUN.VALUE = "", function(trait) {
    weight <- if (isTRUE(data$is_sampled)) 1 else data$weight[data$people$family]
    count <- function(side) format_count(sum(weight * (data$censoring[, trait] == side)))
    sprintf(
      "Censored values of %s: %s at a floor, %s at a ceiling; shares are of the uncensored trait",
      trait, count(-1), count(1)
    )
  })
}
