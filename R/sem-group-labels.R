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
  terms <- lapply(group, function(name) {
    if (is.numeric(frame[[name]])) call("factor", as.name(name)) else as.name(name)
  })
  with_terms(side, list(Reduce(function(a, b) call("*", a, b), terms)))
}

has_group_means <- function(side, values, group) {
  is_term <- deparse1(as.name(group), backtick = TRUE) %in% labels(stats::terms(side))
  is_term && (!is.numeric(values) || length(unique(values)) == 2)
}

# The sexes of a pair that a label gives, in the twins' order.
sex_label_patterns <- c(
  FF = "^(mz|dz)(f|ff|females?)$", MM = "^(mz|dz)(m|mm|males?)$", FM = "^dz(os)?fm$",
  MF = "^dz(os)?mf$"
)

# Where `group` asks for a sex that the data lack, zygosity labels such as MZFF can give it.
with_sex_from_labels <- function(data, group, id, zyg, twinnum) {
  wanted <- if (is_text(check_quoted(group))) intersect(group, c("sex", "gender"))
  wanted <- setdiff(wanted, names(data))
  if (length(wanted) == 0) {
    return(data)
  }
  labels <- id_column(data, zyg)
  distinct <- unique(labels[!is.na(labels)])
  captions <- value_captions(data[[zyg]], distinct)
  sexes <- rep(NA_character_, length(distinct))
  for (pair in names(sex_label_patterns)) {
    sexes[grepl(sex_label_patterns[[pair]], gsub("[^a-z]", "", tolower(captions)))] <- pair
  }
  if (anyNA(sexes)) abort_sexless_labels(wanted[1], captions[is.na(sexes)])
  sexes <- sexes[match(labels, distinct)]
  place <- place_in_pair(data, id, twinnum, sexes %in% c("FM", "MF"))
  data[[wanted[1]]] <- substr(sexes, place, place)
  data
}

abort_sexless_labels <- function(name, labels) {
  abort_heritwin(c(
    "The data have no column {.field {name}}, and the zygosity label{?s} {.val {labels}} {?does/do}
     not say who is female.",
    i = "Add the column. Or, if the first twin of each opposite-sex pair is the female one, label
         those pairs {.val DZFM}, and {.val DZMF} if the male one."
  ))
}

# 1 or 2 for the twins of `unlike` sex. Without numbers, that takes both rows.
place_in_pair <- function(data, id, twinnum, unlike) {
  if (!is.null(twinnum)) {
    number <- id_column(data, twinnum)
    return(1L + (unlike & number != sort(unique(number), method = "radix")[1]))
  }
  family <- id_column(data, id)
  pair <- group_index(family, unlike)
  abort_for_families(
    family[unlike & tabulate(pair)[pair] != 2], "a twin of an opposite-sex pair has no co-twin",
    "Number the twins with {.arg twinnum}, so that the label can tell their sex."
  )
  1L + duplicated(pair)
}
