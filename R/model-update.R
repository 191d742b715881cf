# What update() does for both models.

column_arguments <- c(
  "id", "zyg", "group", "weights", "se", "mother", "father", "household", "twinnum", "times",
  "moderator", "person", "relatedness", "proband"
)

# The columns that those arguments name. Some of them take numbers or a formula instead.
named_columns <- function(arguments) {
  unlist(lapply(arguments[intersect(column_arguments, names(arguments))], function(value) {
    if (is.character(value)) value else if (is.language(value)) all.vars(value)
  }), use.names = FALSE)
}

# A fit keeps only its own columns. For update() to reach others, this looks for the data frame
# under the `name` that it had, and takes it only if those columns are unchanged.
fuller_data <- function(kept, name, env) {
  kept <- columns_as_given(kept)
  data <- if (!is.null(name)) get0(name, env, mode = "list")
  if (is.data.frame(data) && identical(as.list(data)[names(kept)], as.list(kept))) data else kept
}

# Calls `fitter` on the fit's `arguments` with the user's `changes`. `kept` is the fit's own data.
refit <- function(fit, fitter, arguments, changes, kept, env) {
  changes <- rethrow_as_heritwin(changes, "Cannot evaluate the arguments. Put columns in quotes.")
  if (!all(rlang::have_name(changes))) abort_heritwin("Name each argument that is to change.")
  names(changes)[names(changes) == "newdata"] <- "data"
  arguments[names(changes)] <- changes
  given <- changes[["data"]]
  if (!is.null(fit[["wide"]])) {
    arguments <- with_selected_variables(arguments, fit$wide)
    variables <- union(needed_columns(arguments), model_covariates(arguments))
    arguments$data <- restacked_data(fit$wide, variables, given, kept, env)
  } else if (is.null(given)) {
    arguments$data <- fuller_data(kept, fit[["data_name"]], env)
  }
  if (is.null(given)) check_still_available(arguments)
  refitted <- do.call(fitter, arguments)
  if (is.null(given)) refitted$data_name <- fit[["data_name"]]
  if (is_stacked(arguments$data)) refitted$wide <- fit[["wide"]]
  refitted
}

needed_columns <- function(arguments) {
  formulas <- c(arguments$formula)
  # The left side of a second formula is sigma, which is no column.
  sides <- c(formulas[1], lapply(formulas[-1], function(formula) formula[-2]))
  unique(c(unlist(lapply(sides, all.vars)), named_columns(arguments)))
}

# The names that `model` regresses on, and that could be columns.
model_covariates <- function(arguments) {
  model <- arguments[["model"]]
  if (is_text(model)) {
    named <- stats::setNames(nm = as.character(parse_model(model)$terms$rhs))
    exogenous_columns(model, arguments[["factors"]] %||% 1, c(arguments$formula), named)
  }
}

check_still_available <- function(arguments) {
  is_constant <- function(name) {
    value <- get0(name, environment(c(arguments$formula)[[1]]))
    is.atomic(value) && length(value) > 0
  }
  absent <- Filter(Negate(is_constant), setdiff(needed_columns(arguments), names(arguments$data)))
  if (length(absent) > 0) {
    abort_heritwin(c(
      "Neither the fit nor its original data, if those still exist, hold {.field {absent}}.",
      i = "A fit keeps only the columns of its model. Check the spelling, or give {.arg data}."
    ))
  }
}
