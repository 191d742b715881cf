# Reads a family however it is given, and lets calls written for brms run without it.

# The links of the other parameters, which are brms's defaults.
parameter_links <- c(
  link_sigma = "log", link_nu = "logm1", link_beta = "log", link_ndt = "log", link_shape = "log",
  link_bs = "log", link_bias = "logit", link_disc = "log", threshold = "flexible"
)

# The links that Gamma() and inverse.gaussian() carry when they are called without one.
stats_default_links <- c(Gamma = "inverse", inverse.gaussian = "1/mu^2")

# A name per response, or NA to choose by the data. As in brms, the `argument` serves the responses
# whose bf() has no family `written` in it.
merge_families <- function(written, argument, count) {
  written <- resolve_families(written, count)
  given <- resolve_families(argument, count)
  is_shared <- length(unique(given)) == 1 && anyNA(written)
  if (!is_shared && any(written != given, na.rm = TRUE)) {
    abort_heritwin("{.fn bf} and {.arg family} name different families. Give each only once.")
  }
  if (!all(is.na(c(written, given)))) ifelse(is.na(written), given, written)
}

resolve_families <- function(family, count) {
  several <- is.character(family) || is.list(family) && !inherits(family, "family")
  families <- if (several) as.list(family) else list(family)
  if (!length(families) %in% c(1, count)) {
    abort_heritwin("{.arg family} must be one family, or a list with one for each response.")
  }
  is_open <- function(x) is.null(x) || count > 1 && identical(x, NA_character_)
  names <- vapply(families, function(x) if (is_open(x)) NA_character_ else resolve_family(x), "")
  rep_len(unname(names), count)
}

# Returns the name of a family given as a string, a family object or its function.
resolve_family <- function(family) {
  if (is.function(family)) family <- rethrow_as_heritwin(family(), "Cannot use {.arg family}.")
  given <- if (inherits(family, "family")) family else list(family = family)
  name <- check_choice(given$family, names(hlm_families), "family")
  link <- hlm_families[[name]]$link
  # Such an object was made before the call, and does not tell whether its link was asked for.
  if (isTRUE(given[["link"]] == stats_default_links[name]) && !isTRUE(given$written)) {
    warn_heritwin("{name} is fitted with the log link, not with the {.val {given$link}} link that
                   {.arg family} holds. Write {.code link = \"log\"}.")
  } else if (!all(given[["link"]] == link)) {
    abort_heritwin("The {name} {.arg family} takes only the {link} link, not {.val {given$link}}.")
  }
  for (other in intersect(names(given), names(parameter_links))) {
    if (!identical(given[[other]], parameter_links[[other]])) {
      abort_heritwin(
        "{.arg {other}} can only be {.val {parameter_links[[other]]}}, not {.val {given[[other]]}}."
      )
    }
  }
  name
}

# Evaluates an argument so that a call written for brms runs without brms. Names that the caller
# already has are left alone, except the two of stats whose default link is not ours.
with_brms_names <- function(quosure) {
  env <- rlang::quo_get_env(quosure)
  # An argument that was evaluated on its way here, as by lapply(), has no environment left.
  if (identical(env, emptyenv())) {
    return(rlang::quo_get_expr(quosure))
  }
  stand_ins <- c(list(bf = bf_stand_in), sapply(names(hlm_families), family_stand_in))
  replaced <- vapply(names(stand_ins), FUN.VALUE = TRUE, function(name) {
    !exists(name, env) || name %in% names(stats_default_links) &&
      identical(get(name, env), getExportedValue("stats", name))
  })
  eval(rlang::quo_get_expr(quosure), list2env(stand_ins[replaced], parent = env))
}

family_stand_in <- function(name) {
  function(link = hlm_families[[name]]$link, ...) {
    if (rlang::is_symbol(substitute(link), c("log", "identity", "inverse", "logit", "probit"))) {
      link <- as.character(substitute(link))
    }
    family <- structure(list(family = name, link = link, written = TRUE, ...), class = "family")
    resolve_family(family)
    family
  }
}

bf_stand_in <- function(formula, ..., family = NULL, center = TRUE) {
  main <- if (check_flag(center)) formula else uncentred(formula)
  structure(list(formula = main, pforms = list(...), family = family), class = "brmsformula")
}
