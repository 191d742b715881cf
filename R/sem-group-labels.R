# Which group each person is in.

check_group_columns <- function(group, data) {
  columns <- check_trait_columns(group, data, "group")
  if (anyDuplicated(columns)) abort_heritwin("{.arg group} names a column twice.")
  columns
}

# The combinations of the `group` columns, as a factor.
group_labels <- function(frame, group) {
  interaction(lapply(frame[group], factor), drop = TRUE, sep = " ", lex.order = TRUE)
}

sem_groups <- function(frame, rows, group) {
  if (is.null(group)) {
    return(unnamed_level(length(rows)))
  }
  frame <- vctrs::vec_slice(frame[group], rows)
  count <- vctrs::vec_unique_count(frame)
  if (!count %in% 2:max_sem_groups) {
    abort_heritwin(
      "{.arg group} must have 2 to {max_sem_groups} values in the rows analysed, but
       {.field {group}} {?has/have} {count}."
    )
  }
  group_labels(frame, group)
}

# A factor that puts everyone in one group or stratum.
unnamed_level <- function(people) coded_factor(rep(1L, people), "")

# Groups always have their own means. `side` is a one-sided formula.
with_group_means <- function(side, frame, group) {
  if (is.null(group) || length(group) == 1 && has_group_means(side, frame[[group]], group)) {
    return(side)
  }
  with_terms(side, list(group_term(frame, group)))
}

group_term <- function(frame, group) {
  Reduce(function(a, b) call("*", a, b), lapply(group, function(name) {
    if (is.numeric(frame[[name]])) call("factor", as.name(name)) else as.name(name)
  }))
}

has_group_means <- function(side, values, group) {
  is_term <- deparse1(as.name(group), backtick = TRUE) %in% labels(stats::terms(side))
  is_term && (!is.numeric(values) || length(unique(values)) == 2)
}

# Where `group` asks for a sex that the data lack, labels such as MZFF give that of same-sex pairs.
# No label says who is who in the others: DZFM is the female first in one registry, and the male
# first in another.
with_sex_from_labels <- function(data, group, zyg) {
  wanted <- if (is_text(check_quoted(group))) intersect(group, c("sex", "gender"))
  name <- setdiff(wanted, names(data))[1]
  if (!is_string(name)) {
    return(data)
  }
  labels <- zygosity_text(data, zyg)
  bare <- gsub("[^a-z]", "", tolower(labels))
  sexless <- unique(labels[!is.na(labels) & !grepl("^[md]z(ff?|mm?|(fe)?males?)$", bare)])
  if (length(sexless) > 0) {
    abort_heritwin(c(
      "The data have no column {.field {name}}, and the zygosity {cli::qty(sexless)}label{?s}
       {.val {sexless}} {?does/do} not say who is female.",
      i = "Add a column of each person's sex. If a wide table has one for each twin, such as
           {.field sex_T1}, name it among the {.arg variables} of {.fn twin_long}."
    ))
  }
  data[[name]] <- toupper(substr(bare, 3, 3))
  `attr<-`(data, "choices", new_choice(
    paste0("The data have no column ", name, "."),
    paste0("It was read from the labels in ", zyg, "."), paste("a column", name)
  ))
}
