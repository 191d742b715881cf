# The kinds of trait. A sample describes each trait by a plain list: the name of its `kind`, any
# `levels`, and any `cells`, which hold what else is known of each person's value. All else that
# depends on the kind is looked up here. continuous_kind has every field, with its meaning.

# A kind lists only the fields in which it differs from the next in its row.
trait_kinds <- list(
  continuous = continuous_kind,
  censored = c(censored_kind, continuous_kind),
  ordinal = c(ordinal_kind, continuous_kind),
  timed = c(timed_kind, ordinal_kind, continuous_kind),
  score = c(polygenic_kind, continuous_kind)
)

new_trait <- function(kind = "continuous", ...) list(kind = kind, ...)

plain_traits <- function(names) lapply(stats::setNames(nm = names), function(name) new_trait())

kind_of <- function(data, trait) trait_kinds[[data$traits[[trait]]$kind]]

# One logical field of each trait's kind.
trait_property <- function(data, field) {
  vapply(data$traits, function(trait) trait_kinds[[trait$kind]][[field]], TRUE)
}

is_liability <- function(data) trait_property(data, "is_liability")

is_exact <- function(data) trait_property(data, "is_exact")

# Only of the traits that have any.
trait_levels <- function(data) Filter(length, lapply(data$traits, `[[`, "levels"))

binary_traits <- function(data) names(which(lengths(trait_levels(data)) == 2))

# Calls one field of each kind in the sample, with the names of its traits, and joins the results.
from_kinds <- function(data, field, ..., join = c) {
  kinds <- vapply(data$traits, `[[`, "", "kind")
  do.call(join, lapply(intersect(names(trait_kinds), kinds), function(kind) {
    part <- trait_kinds[[kind]][[field]]
    if (is.function(part)) part(data, names(kinds)[kinds == kind], ...) else part
  }))
}

# The kind that speaks for a sample of several: the plainest.
leading_kind <- function(data) {
  trait_kinds[[intersect(names(trait_kinds), vapply(data$traits, `[[`, "", "kind"))[1]]]
}

check_traits_covary <- function(data, what) {
  if (!traits_covary(data)) {
    abort_heritwin(c(
      "{what} a model of how the traits covary, and {leading_kind(data)$unrelated} has none.",
      i = "Each of its traits has its own shares. See {.fn heritability}."
    ))
  }
}

traits_covary <- function(data) is.null(leading_kind(data)$unrelated)

# Puts the kind's own columns after the `effect` of a table.
with_kind_columns <- function(table, data) {
  columns <- leading_kind(data)$columns(data, table$effect)
  if (is.null(columns)) table else vctrs::vec_cbind(table[1], !!!columns, table[-1])
}
