#' A fit's model, as an OpenMx script
#'
#' Writes an R script that fits the same model in OpenMx. You can then show a reviewer the same
#' likelihood from another program, or take the model further than [twin_sem()] goes.
#'
#' @section Running the script:
#' Put the data frame that you gave to [twin_sem()] in `people`, and `source()` the script. It needs
#' only OpenMx, and leaves the fitted model in `fit`. It starts from our estimates, and its first
#' lines give our -2 log-likelihood to compare with.
#'
#' The script holds no one's data. It has your formulas as you typed them, the names of columns and
#' categories, and the estimates. If a formula uses a function of your own, or a vector from outside
#' the data, the script's first lines name it, and you define it before you run the script.
#'
#' @section What is in the fitted model:
#' The submodel `top` has these matrices. With groups, a name ends in the group's, as `VA_F` does.
#'
#' | Name | What it holds |
#' |---|---|
#' | `VA`, `VC`, `VE` and so on | Each component's variances and covariances among the traits |
#' | `V` | Their total |
#' | `Shares` | Each trait's standardised components |
#' | `BA`, `SA` and so on | A component's paths, and its variables' own variances and covariances |
#' | `Beta`, `Thresholds` | The regression coefficients and the thresholds |
#'
#' With a moderator or each person's own times, the variances and shares are those at the mean
#' moderator or times. Each kind of family, such as an MZ pair or a DZ pair with a sibling, is a
#' further submodel.
#'
#' OpenMx's standard errors, intervals and tests are those of `robust = FALSE`, and they do not
#' allow for sampling weights. Its likelihood of a family with more than two categorical values is
#' approximate, and can be slow.
#'
#' OpenMx can warn that its optimiser ended with status 5 or 6 when a variance is at its bound of
#' zero. If its -2 log-likelihood equals the one in the script's first lines, both programs have
#' found the same fit.
#'
#' @section What can be written:
#' Twins, siblings and half siblings can be written, with continuous, binary and ordered traits. So
#' can every `type`, `model`, `group` and `moderator`, with covariates, constraints, weights and
#' known errors. These fits get an error that says what to do instead:
#'
#' * pedigrees, coefficients of relatedness, assortative mating and relatives' effects;
#' * censored traits, times to events, and polygenic scores as traits;
#' * REML, the pairwise likelihood, samples recruited through affected people, and families that
#'   were weighted to balance the zygosities;
#' * formulas that would put ids in the script, such as `factor(mother)`;
#' * fits from [twin_sem_wide()]. Reshape the data with [twin_long()] first.
#'
#' @param fit A fit from [twin_sem()].
#' @param file String: the path to write, ending in `.R`. With `NULL`, nothing is written.
#' @param overwrite Logical: whether to replace an existing file.
#' @param ... Must be empty.
#' @return The path, invisibly. Without `file`, the script as a string that prints line by line.
#' @seealso [twin_syntax()] for the model in lavaan's syntax.
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' # Synthetic data
#' people <- twin_simulate(mz = 200, dz = 200, seed = 1)
#' ours <- twin_sem(y ~ 1, people, "fam", "zyg")
#' script <- twin_openmx(ours, tempfile(fileext = ".R"))
#' \donttest{
#' source(script, local = TRUE)
#' c(logLik(ours), logLik(fit))
#' fit$top$Shares$result
#' }
#' @export
twin_openmx <- function(fit, file = NULL, overwrite = FALSE, ...) {
  check_no_dots(...)
  fit <- check_result(fit, "twin_sem")
  check_flag(overwrite)
  if (!is.null(check_quoted(file))) check_script_file(file, overwrite)
  check_fits_openmx(fit)
  local_wait("Writing the script")
  lines <- openmx_script(fit)
  if (is.null(file)) {
    return(structure(paste(lines, collapse = "\n"), class = c("heritwin_syntax", "character")))
  }
  draft <- withr::local_tempfile()
  writeLines(enc2utf8(lines), draft, useBytes = TRUE)
  put_in_place(draft, file)
  invisible(file)
}

check_script_file <- function(file, overwrite) {
  if (!is_string(file) || !grepl("\\.[Rr]$", file) || dir.exists(file)) {
    abort_heritwin("{.arg file} must be the path of a file that ends in {.file .R}.")
  }
  check_new_file(file, overwrite)
}

abort_unwritable <- function(what, remedy) {
  abort_heritwin(c(paste0("An OpenMx script cannot be written for ", what, "."), i = remedy))
}

# Only what is known to be written rightly gets through, so a new kind or estimator is refused.
check_fits_openmx <- function(fit) {
  data <- fit$data
  if (!is.null(fit[["wide"]])) {
    abort_unwritable(
      "a fit to wide data or to covariance matrices",
      "The script needs one row per person. Reshape the data with {.fn twin_long}, and fit them
       with {.fn twin_sem}."
    )
  }
  if (has_kin(data) || !is.null(data$assortment) || largest_family(data) > max_family_size) {
    abort_unwritable(
      "pedigrees, coefficients of relatedness or assortative mating",
      "Refit the twins and their siblings, with {.arg id} and {.arg zyg}."
    )
  }
  if (!is.null(data[["everyone"]])) {
    abort_unwritable("relatives' effects on each other", "Refit without those lines of the model.")
  }
  if (!all(vapply(data$traits, `[[`, "", "kind") %in% c("continuous", "ordinal"))) {
    abort_unwritable(
      "a censored trait, a time to an event or a polygenic score",
      "Refit with {.fn as.numeric} or {.fn ordered} around such a trait, if that suits it."
    )
  }
  check_openmx_estimator(data)
  check_names_no_ids(id_sources(fit))
}

# A report can mask such terms, but a script would need them whole.
check_names_no_ids <- function(sources) {
  for (found in terms_with_ids(sources)) {
    masked <- mask_constants(found$term, sources$columns[found$used])
    levels <- private_levels(found$term, found$used, sources, found$env)
    if (length(levels) > 0 || deparse1(masked) != deparse1(found$term)) {
      abort_unwritable(
        "a formula whose constants or levels could be people's ids",
        "Compute that term as a column with a few common values, and fit again."
      )
    }
  }
}

check_openmx_estimator <- function(data) {
  if (is_restricted(data)) {
    abort_unwritable("a fit by REML", "Refit with {.code reml = FALSE}.")
  }
  if (data$estimator$name == "pairwise") {
    abort_unwritable("a pairwise likelihood", "Refit with {.code pairwise = FALSE}.")
  }
  if (is_balanced_sample(data)) {
    abort_unwritable(
      "families that were weighted to balance the zygosities", "Refit with {.code robust = FALSE}."
    )
  }
  if (!data$estimator$name %in% c("exact", "weighted")) {
    abort_unwritable(
      "a likelihood that depends on how families were recruited",
      "Only a sample of the whole population, with or without {.arg weights}, can be written."
    )
  }
}

openmx_script <- function(fit) {
  built <- rebuild_model(fit)
  words <- script_words(built)
  model <- script_parameters(built, words)
  means <- script_means(fit, built, words)
  people <- script_people(fit, built, words, means$columns)
  matrices <- script_matrices(built, model, words)
  constraints <- script_constraints(built, model, words)
  c(
    script_header(fit, people$needs),
    script_section("The people, and how they are related", people$lines),
    script_section("The parameters, and the covariances that they imply", c(
      code_lines(cells_function), "", "top <- mxModel(", listed_code(c(
        list('"top"'), matrices$entries, means$entries, constraints$entries
      )), ")", constraints$bounds
    )),
    script_section("A model for each kind of family", script_families(
      built, words, matrices, means$template
    )),
    script_section("The fit", c(
      if (length(constraints$entries) > 0) strict_constraints,
      script_advice(built, model, words), "fit <- mxRun(model)"
    ))
  )
}

strict_constraints <- c(
  "# By default OpenMx may miss a constraint by 0.05, and so report too good a likelihood.",
  'model <- mxOption(model, "Feasibility tolerance", 1e-6)', ""
)

script_header <- function(fit, needs) {
  c(
    sprintf(
      "# The %s model of a fit by heritwin %s, for OpenMx.", toupper(fit$model$type),
      utils::packageVersion("heritwin")
    ),
    "#",
    "# Put your data, with one row per person, in `people`. This leaves the fitted model in `fit`.",
    if (length(needs) > 0) paste0("# Your formulas also need ", toString(text_code(needs)), "."),
    sprintf(
      "# It starts from heritwin's estimates, where -2 log-likelihood is %.3f with %s.",
      -2 * fit$loglik, count_of(fit$df, "parameter")
    ),
    if (!fit$converged) "# Those estimates did not converge.",
    if (is_approximate(fit$data)) "# Both programs approximate this likelihood, so it can differ.",
    if (fit$data$is_sampled) "# OpenMx's errors and tests do not allow for the sampling weights.",
    "", "library(OpenMx)"
  )
}

# What a reader needs to know of OpenMx's output. `model` is from script_parameters().
script_advice <- function(built, model, words) {
  table <- model$structure$table
  shares <- joined_name("Shares", words$groups(levels(built$data$people$group)[1]))
  is_variance <- table$op == "~~" & table$lhs == table$rhs
  is_absent <- tapply(abs(model$cells$value[is_variance]) < 1e-8, table$component[is_variance], all)
  unscaled <- intersect(names(which(is_absent)), table$component[table$op == "~*~"])
  c(
    "# summary(fit) has the estimates. It counts one more parameter for each equality constraint.",
    if (!is.null(built$model$components)) sprintf("# fit$top$%s$result has the shares.", shares),
    if (length(unscaled) > 0) {
      c(
        sprintf("# %s has no variance, so its scales have no effect on the likelihood.", unscaled),
        "# OpenMx may warn of status 5 or 6. Then compare its -2 log-likelihood with the one above."
      )
    }
  )
}

script_section <- function(title, lines) c("", paste("#", title, "----"), "", lines)
