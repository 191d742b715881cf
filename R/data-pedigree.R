# From columns of people's and parents' ids to a checked pedigree.
#
# A pedigree is a data frame of everyone, with or without a row in the data. `mother` and `father`
# are positions in it: both, or 0 for both. `birth` is equal for twins, and `genotype` is the
# position of the first of a set of MZ twins. It is sorted by `family`, and then parents first.

# twin_sample()'s rows, with the column `kin`. `ids` come from optional_ids().
pedigree_rows <- function(data, ids, columns) {
  ids <- pedigree_ids(ids, nrow(data))
  check_one_family_each(ids)
  labels <- pedigree_labels(data, ids, columns)
  placed <- which(!is.na(ids$person) & !is.na(ids$family_id))
  rows <- vctrs::data_frame(row = seq_len(nrow(data)), ids[c("family_id", "person")], labels)
  if (length(placed) == 0) {
    return(rows)
  }
  people <- distinct_people(vctrs::vec_slice(vctrs::vec_cbind(ids, labels), placed), columns)
  pedigree <- with_twins(with_parents(people), people)
  absent <- vctrs::vec_slice(pedigree, pedigree$given == 0 & pedigree$scope == 0)
  pedigree <- sorted_pedigree(with_both_parents(pedigree), people)
  if (all(pedigree$mother == 0) && is.null(columns$household)) abort_no_parents(columns)
  node <- rep(NA_integer_, nrow(data))
  node[placed] <- match(attr(people, "of_row"), pedigree$given)
  rows$family_id <- pedigree$family_id[node]
  rows$zygosity <- pedigree_zygosity(pedigree, people, attr(labels, "names_non_twins"))[node]
  rows$kin <- new_kin(node, pedigree[pedigree_columns], "pedigree")
  rows$family_id[is.na(ids$person)] <- ids$family_id[is.na(ids$person)]
  structure(rows, choices = bind_choices(
    attr(labels, "choice"), shared_parents_choice(absent["person"], absent$family_id)
  ))
}

abort_no_parents <- function(columns) {
  abort_heritwin(c(
    "Nobody has a known parent in {.field {c(columns$mother, columns$father)}}, so the pedigree
     makes no two people relatives.",
    i = "If each family's members are siblings, give them one mother's and one father's id. The
         parents need no rows.",
    i = "If you have their coefficients, as from genotypes, give those in {.arg relatedness}."
  ))
}

pedigree_columns <- c("family", "mother", "father", "genotype", "birth", "home")

# The three columns of ids in one type, and a `scope` within which a person's id is unique.
pedigree_ids <- function(ids, count) {
  people <- lapply(c(person = "person", mother = "mother", father = "father"), function(role) {
    if (all(is.na(ids[[role]]))) rep(NA, count) else ids[[role]]
  })
  if (!all(vapply(people, function(x) is.numeric(x) || all(is.na(x)), TRUE))) {
    people <- lapply(people, function(x) replace(format_id(x), is.na(x), NA))
  }
  # Zero is an unknown parent, unless the people are numbered from zero.
  is_zero <- people$person %in% 0
  if (!any(is_zero) || any(c(people$mother[is_zero], people$father[is_zero]) %in% 0)) {
    people[-1] <- lapply(people[-1], function(x) replace(x, x %in% 0, NA))
  }
  family <- ids[["id"]] %||% rep(0L, count)
  pairs <- vctrs::vec_unique(vctrs::data_frame(family = family, person = people$person))
  is_nested <- anyDuplicated(pairs$person, incomparables = NA) > 0
  household <- ids[["household"]]
  vctrs::data_frame(
    family_id = family, !!!people, scope = if (is_nested) group_index(family) else 0L,
    household = if (!is.null(household)) replace(household, household %in% 0, NA)
  )
}

# One row per person, and for each of `rows` its person in the attribute `of_row`.
distinct_people <- function(rows, columns) {
  person <- group_index(rows$scope, rows$person)
  if (columns$one_row) {
    advice <- "If the ids restart in each family, name the families in {.arg id}."
    check_distinct_people(rows$person, person, id_families(rows), if (is.null(columns$id)) advice)
  }
  people <- vctrs::vec_slice(rows, !duplicated(person))
  for (role in intersect(c("mother", "father", "household", "label"), names(rows))) {
    known <- which(!is.na(rows[[role]]))
    people[[role]] <- rows[[role]][known][match(seq_len(nrow(people)), person[known])]
    abort_in_pedigree(
      rows, which(rows[[role]] != people[[role]][person]),
      paste("two values of", sub("label", "zygosity", role)), "Give all of a person's rows one."
    )
  }
  structure(people, of_row = person)
}

check_distinct_people <- function(ids, key, families, advice = NULL) {
  repeated <- duplicated(key) & !is.na(ids)
  remedy <- paste(c("Keep one row per person.", advice), collapse = " ")
  abort_for_people(ids[repeated], "more than one row", remedy, families[repeated])
}

# Given the ids' `families`, it names the people of the first, and then the other families.
abort_for_people <- function(ids, problem, remedy, families = NULL) {
  if (length(ids) == 0) {
    return(invisible())
  }
  if (!is.null(families)) ids <- ids[families %in% families[1]]
  ids <- format_id(unique(ids))
  families <- format_id(unique(families))
  abort_heritwin(c(
    paste0(
      "{cli::qty(length(ids))}{?Person/People} {.val {ids}} ",
      if (length(families) > 0) "of family {.val {families[1]}} ",
      "{cli::qty(length(ids))}ha{?s/ve} {problem}."
    ),
    x = if (length(families) > 1) {
      "The same is found in {cli::qty(length(families) - 1)}famil{?y/ies} {.val {families[-1]}}."
    },
    i = remedy
  ))
}

# For the people `at` these rows of a `table` that has the `person`, `family_id` and `scope`.
abort_in_pedigree <- function(table, at, problem, remedy) {
  abort_for_people(table$person[at], problem, remedy, id_families(table)[at])
}

# Each row's family, if the ids restart in each and so name nobody by themselves.
id_families <- function(table) if (any(table$scope > 0)) table$family_id

# The people, and after them the parents who have no row. `given` is the place among `people`.
with_parents <- function(people) {
  count <- nrow(people)
  named <- vctrs::data_frame(scope = rep(people$scope, 2), person = c(people$mother, people$father))
  parent <- vctrs::vec_match(named, people[c("scope", "person")])
  absent <- which(is.na(parent) & !is.na(named$person))
  family <- rep(people$family_id, 2)[absent]
  founder <- group_index(family, named$person[absent])
  parent[absent] <- count + founder
  parent[is.na(parent)] <- 0L
  first <- !duplicated(founder)
  none <- integer(sum(first))
  pedigree <- vctrs::data_frame(
    person = c(people$person, named$person[absent][first]), given = c(seq_len(count), none),
    family_id = c(people$family_id, family[first]),
    scope = c(people$scope, named$scope[absent][first]),
    mother = c(parent[seq_len(count)], none), father = c(parent[-seq_len(count)], none)
  )
  abort_in_pedigree(
    pedigree, intersect(pedigree$mother, pedigree$father),
    "children as a mother and as a father", "Check for swapped parents, and for ids that repeat."
  )
  pedigree$depth <- generations(pedigree)
  pedigree
}

# Founders have the depth 0, and a child lies below both parents.
generations <- function(pedigree) {
  depth <- c(-1L, rep(NA_integer_, nrow(pedigree)))
  open <- seq_len(nrow(pedigree))
  while (length(open) > 0) {
    found <- pmax(depth[pedigree$mother[open] + 1L], depth[pedigree$father[open] + 1L]) + 1L
    if (all(is.na(found))) abort_loop(pedigree, open)
    depth[open + 1L] <- found
    open <- open[is.na(found)]
  }
  depth[-1]
}

# `open` are the people in a loop and their descendants.
abort_loop <- function(pedigree, open) {
  repeat {
    parents <- intersect(open, c(pedigree$mother[open], pedigree$father[open]))
    if (length(parents) == length(open)) break
    open <- parents
  }
  abort_in_pedigree(
    pedigree, open, "a place among their own ancestors",
    "Their parents' ids make a loop, as when a child is named as a parent. Correct those ids."
  )
}

# Each unknown parent is a founder of their own, whom only twins share.
with_both_parents <- function(pedigree) {
  is_twin <- vctrs::vec_duplicate_detect(pedigree$birth)
  is_child <- pedigree$mother > 0 | pedigree$father > 0 | is_twin
  for (role in c("mother", "father")) {
    lacking <- which(c(is_child, logical(nrow(pedigree) - length(is_child))) & !pedigree[[role]])
    founder <- group_index(pedigree$birth[lacking])
    pedigree[[role]][lacking] <- nrow(pedigree) + founder
    added <- vctrs::vec_slice(pedigree, lacking[!duplicated(founder)])
    added[c("given", "mother", "father")] <- list(integer(nrow(added)))
    added$genotype <- nrow(pedigree) + seq_len(nrow(added))
    added$birth <- -added$genotype
    pedigree <- vctrs::vec_c(pedigree, added)
  }
  pedigree$depth <- generations(pedigree)
  pedigree
}

# Families are joined by descent, and by the family ids or else the households.
sorted_pedigree <- function(pedigree, people) {
  own <- seq_len(nrow(people))
  has_families <- vctrs::vec_unique_count(people$family_id) > 1
  pedigree$home <- pedigree_homes(pedigree, people)
  together <- if (has_families) group_index(pedigree$family_id) else pedigree$home
  child <- which(pedigree$mother > 0)
  pedigree$family <- linked_groups(
    c(child, child, seq_along(together)),
    c(pedigree$mother[child], pedigree$father[child], match(together, together)), nrow(pedigree)
  )
  # A family that has no id goes by the lowest among its people, whatever the order of the rows.
  label <- if (has_families) people$family_id else people$person
  lowest <- order(label, method = "radix")
  pedigree$family_id <- label[lowest][match(pedigree$family, pedigree$family[own][lowest])]
  abort_for_families(
    pedigree$family_id[tabulate(pedigree$family)[pedigree$family] > max_pedigree_size],
    paste("there are more than", format_count(max_pedigree_size), "people, which is the limit"),
    "Leave out distant ancestors, and people who have neither a value nor children."
  )
  reorder_pedigree(
    pedigree, order(pedigree$family, pedigree$depth, pedigree$mother, pedigree$father)
  )
}

reorder_pedigree <- function(pedigree, sorted) {
  place <- c(0L, order(sorted))
  pedigree <- vctrs::vec_slice(pedigree, sorted)
  for (role in c("mother", "father")) pedigree[[role]] <- place[pedigree[[role]] + 1L]
  pedigree$genotype <- match(pedigree$genotype, pedigree$genotype)
  pedigree
}

# Who shares C: a household, or else everyone who is joined by having a parent in common.
pedigree_homes <- function(pedigree, people) {
  everyone <- seq_len(nrow(pedigree))
  if (!is.null(people[["household"]])) {
    home <- replace(group_index(people$family_id, people$household), is.na(people$household), NA)
    return(ifelse(is.na(home[everyone]), -everyone, home[everyone]))
  }
  child <- which(pedigree$mother > 0)
  first_of <- function(parent) child[match(parent[child], parent[child])]
  linked_groups(
    c(child, child), c(first_of(pedigree$mother), first_of(pedigree$father)), nrow(pedigree)
  )
}

# Whether a parent has a row in their child's family. Where parents are numbered apart from the
# people, ids meet only by chance, and as often make someone their own parent.
has_parents_rows <- function(ids) {
  ids <- vctrs::vec_unique(pedigree_ids(ids, length(ids$person)))
  ids <- vctrs::vec_slice(ids, !is.na(ids$person))
  has_row <- function(parent) {
    vctrs::vec_in(
      vctrs::data_frame(ids["family_id"], person = parent), ids[c("family_id", "person")]
    )
  }
  own_parent <- unique(ids$family_id[which(ids$person == ids$mother | ids$person == ids$father)])
  linked <- setdiff(ids$family_id[has_row(ids$mother) | has_row(ids$father)], own_parent)
  length(linked) > length(own_parent)
}
