# What the methods say about a result, in a form that can be compared between processes, versions
# and platforms. tools/fixtures-saved.R stores it beside each saved result.

# These small calls give data or a file, which have no format of ours.
saved_kinds <- function() {
  others <- c(
    "shares", "paths", "syntax", "long", "aggregate", "simulate", "report", "hcp", "abcd", "maps",
    "openmx"
  )
  setdiff(names(small_calls), others)
}

# Their numbers follow from the saved result alone.
exact_methods <- alist(
  heritability(x), genetic_cor(x), tidy(x), glance(x), as.data.frame(x), coef(x), vcov(x),
  confint(x), logLik(x), nobs(x), anova(x), log_lik(x, ndraws = 5), prior_summary(x),
  predict(x, newdata[1:5, ])
)

# These draw random numbers or pictures, which another platform or version may do differently.
other_methods <- alist(
  print(x), summary(x), plot(x), fitted(x), residuals(x), simulate(x), ranef(x), loo(x), update(x),
  posterior_predict(x), pp_check(x)
)

# Per call that applies to `x`, its first numbers or else "refusal".
method_numbers <- function(x, inputs = small_inputs()) {
  newdata <- if (identical(x[["data_name"]], "trials")) inputs$trials else inputs$people
  # Without ids, a prediction needs no draws of latent effects.
  newdata <- newdata[!names(newdata) %in% c("fam", "subj")]
  if (inherits(x, "twin_sem")) newdata <- x$data$frame
  lapply(calls_that_apply(exact_methods, x), function(call) {
    known <- list(x = x, newdata = newdata)
    tryCatch(
      first_numbers(suppressWarnings(eval(call, known), classes = "heritwin_warning")),
      heritwin_error = function(error) "refusal"
    )
  })
}

calls_that_apply <- function(calls, x) {
  names(calls) <- vapply(calls, function(call) as.character(call[[1]]), "")
  calls[names(calls) %in% c(names(methods_for(x)), if (is.data.frame(x)) "as.data.frame")]
}

# Diagnostics of mixing are left out, because the posterior package refines them now and then.
first_numbers <- function(value) {
  if (!is.data.frame(value)) {
    return(utils::head(as.vector(value), 20))
  }
  columns <- as.list(value)[!grepl("^(rhat|ess_)", names(value))]
  lapply(Filter(is.numeric, columns), utils::head, 20)
}

# Per call that applies to `x`, "result", "refusal" or the fault.
method_outcomes <- function(x) {
  env <- list2env(list(x = x))
  vapply(calls_that_apply(other_methods, x), function(call) {
    row <- attempt(call, env)$row
    if (is.na(row$problem)) row$outcome else row$problem
  }, "")
}

# Without the methods and columns that have been added since, and the shares' standard errors.
as_then <- function(now, then) {
  if (!is.list(then) || !is.list(now)) {
    return(now)
  }
  if (!is.null(then[["std.error"]])) now$std.error[is.na(then$std.error)] <- NA
  Map(as_then, now[names(then)], then)
}
