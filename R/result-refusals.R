# The generics that a result refuses unless its class has a method. R's defaults would return NULL,
# or fail in their own words.

#' @importFrom stats anova coef confint deviance df.residual fitted formula logLik model.frame nobs
#' @importFrom stats predict residuals sigma simulate update vcov
NULL

abort_no_method <- function(generic, x) {
  kind <- class(x)[1]
  has_method <- function(name) exists(paste(name, kind, sep = "."), topenv(), inherits = FALSE)
  offered <- c( # nolint: object_usage_linter.
    Filter(has_method, c("heritability", "genetic_cor", "coef", "predict", "glance")), "tidy",
    "summary"
  )
  abort_heritwin(c(
    "{.fn {generic}} does not apply to a {.cls {kind}} result.",
    i = if (generic == "update") "Run the analysis again with the new arguments.",
    i = if (generic == "anova" && kind == "twin_hlm") "Compare Bayesian fits with {.fn loo}.",
    i = "For its results, use {.or {.fn {offered}}}."
  ))
}

refused_generics <- c(
  "anova", "coef", "confint", "deviance", "df.residual", "fitted", "fixef", "glance", "log_lik",
  "logLik", "loo", "model.frame", "plot", "posterior_epred", "posterior_linpred",
  "posterior_predict", "pp_check", "predict", "prior_summary", "ranef", "residuals", "sigma",
  "simulate", "update", "vcov"
)

#' @evalNamespace sprintf("S3method(%s,twin_result,refuse_generic)", refused_generics)
refuse_generic <- function(...) abort_no_method(.Generic, ..1)
