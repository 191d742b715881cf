# Restricted maximum likelihood (REML).

# Whether a trait's `coefficients`, with its intercept, are many enough to bias its shares. Maximum
# likelihood loses coefficients / families of the variance between families, which moves a twin
# correlation by coefficients / (2 sqrt(families)) standard errors. A quarter of one is allowed, and
# so are the four coefficients of age by sex in any sample.
needs_reml <- function(coefficients, families) coefficients > pmax(4, sqrt(families) / 2)

reml_choice <- function(coefficients, families) {
  new_choice(
    sprintf(
      "There are %s coefficients for %s, which would bias maximum likelihood.",
      format_count(coefficients), count_of(round(families), "family", "families")
    ),
    "The variances are estimated by REML.", "reml = FALSE"
  )
}
