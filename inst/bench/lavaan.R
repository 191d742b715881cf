# Twin models in lavaan, which is the fastest peer for those that it can fit. They are written for
# speed: without errors, tests or the models that only those need, and without constraints.

five_traits <- paste0("y", 1:5)

with_gaps <- function(people, traits, share = 0.1) {
  people[traits][matrix(runif(length(traits) * nrow(people)) < share, nrow(people))] <- NA
  people
}

five_trait_families <- function(pairs, ...) {
  sem_families(
    pairs / 2, pairs / 2, exchangeable(0.4, 0.6, 5), exchangeable(0.15, 0.5, 5),
    e = exchangeable(0.45, 0.3, 5), ...
  )
}

# Lines for both twins, from templates in which @ is the twin's number and <a> is a label for both
# zygosities.
both_twins <- function(lines) {
  lines <- gsub("<(\\w+)>", "c(\\1, \\1)", lines)
  c(gsub("@", ".1", lines), gsub("@", ".2", lines))
}

# Away from its bounds, ACE is one covariance within people and one for each kind of pair.
lavaan_ace <- function(a, b = a, with_variances = TRUE) {
  name <- paste0(pmin(a, b), pmax(a, b))
  within <- sprintf("%s@ ~~ <v%s> * %s@", a, name, b)[a < b | a == b & with_variances]
  c(both_twins(within), sprintf("%1$s.1 ~~ c(mz%3$s, dz%3$s) * %2$s.2", a, b, name))
}

lavaan_correlated <- function(traits, ...) {
  lavaan_ace(rep(traits, length(traits)), rep(traits, each = length(traits)), ...)
}

lavaan_means <- function(traits, covariate = NULL) {
  both_twins(c(
    sprintf("%1$s@ ~ <m%1$s> * 1", traits), sprintf("%1$s@ ~ <b%1$s> * %2$s", traits, covariate)
  ))
}

lavaan_common <- function(traits) {
  loadings <- c("1", sprintf("<l%s>", traits[-1]))
  c(both_twins(sprintf("f@ =~ %s * %s@", loadings, traits)), lavaan_ace(c("f", traits)))
}

lavaan_independent <- function(traits) {
  factors <- c("a", "c", "e")
  loadings <- sprintf("%1$s@ =~ <%1$s%2$s> * %2$s@", rep(factors, each = length(traits)), traits)
  c(
    both_twins(c(loadings, sprintf("%1$s@ ~~ 1 * %1$s@", factors))), "a.1 ~~ c(1, 0.5) * a.2",
    "c.1 ~~ 1 * c.2", lavaan_ace(traits)
  )
}

# Returns a function that fits the model.
lavaan_call <- function(syntax, people, traits, ...) {
  people <- people[order(people$zyg != "MZ"), c("fam", "member", "zyg", "age", traits)]
  wide <- reshape(people, direction = "wide", idvar = "fam", timevar = "member", v.names = traits)
  function() {
    lavaan::lavaan(
      syntax, wide,
      group = "zyg", se = "none", test = "none", h1 = FALSE, baseline = FALSE, ceq.simple = TRUE,
      check.post = FALSE, ...
    )
  }
}

# The yardstick of whole analyses.
lavaan_five_traits <- function(people) {
  syntax <- c(lavaan_correlated(five_traits), lavaan_means(five_traits, "age"))
  lavaan_call(syntax, people, five_traits, missing = "ml")
}

lavaan_ordered <- function(people, traits) {
  cuts <- lapply(traits, function(trait) {
    sprintf("%1$s@ | <t%2$d%1$s> * t%2$d", trait, seq_len(nlevels(people[[trait]]) - 1))
  })
  syntax <- c(lavaan_correlated(traits, with_variances = FALSE), both_twins(unlist(cuts)))
  lavaan_call(syntax, people, traits, estimator = "PML")
}
