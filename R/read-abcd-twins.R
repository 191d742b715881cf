# Who is a twin of whom, by ABCD's tables.

# Every stated relation, in both directions: `key`, `partner` (NA if unnamed) and `kind`.
twin_links <- function(records) {
  slots <- abcd_slots[paste0("zygosity", abcd_slots) %in% names(records)]
  links <- vctrs::vec_rbind(!!!lapply(slots, function(slot) {
    data.frame(
      key = records$key, partner = records[[paste0("partner", slot)]],
      kind = records[[paste0("zygosity", slot)]]
    )
  }))
  links <- links[!is.na(links$kind), ]
  named <- links[!is.na(links$partner), ]
  links <- vctrs::vec_unique(rbind(links, stats::setNames(named, c("partner", "key", "kind"))))

  named <- links[!is.na(links$partner), ]
  clone <- linked_sets(unique(named$key), named[named$kind == "MZ", ])
  both <- vctrs::vec_duplicate_detect(named[c("key", "partner")])
  contradicted <- unique(
    named$key[both | named$kind != "MZ" & clone[named$key] == clone[named$partner]]
  )
  if (length(contradicted) > 0) {
    abort_heritwin(c(
      "The tables give contradictory zygosities for {.val {contradicted}}.",
      i = "Correct the pair's records, or empty them to leave the pair out."
    ))
  }
  links[links$kind != "sibling", ]
}

# Per key, the first key in the set that `links` join it to.
linked_sets <- function(keys, links) {
  keys <- sort(keys, method = "radix")
  from <- match(links$key, keys)
  to <- match(links$partner, keys)
  set <- seq_along(keys)
  repeat {
    lower <- which(set[to] < set[from])
    if (length(lower) == 0) {
      return(stats::setNames(keys[set], keys))
    }
    set[from[lower]] <- set[to[lower]]
  }
}

# A row per twin, with the family and the covariates at `visit`.
abcd_twins <- function(records, links, visit) {
  records <- records[records$key %in% links$key, ]
  keys <- unique(records$key)
  value <- function(name, rows = TRUE) {
    known <- records[rows & !is.na(records[[name]]), ]
    known[[name]][match(keys, known$key)]
  }
  now <- is.na(records$visit) | records$visit == visit
  people <- data.frame(
    key = keys, fam = value("fam"), sex = value("sex"), race = value("race"),
    age = value("age", now), site = value("site", now), earliest_site = value("site"),
    set = unname(linked_sets(unique(links$key), links)[keys])
  )
  families <- vctrs::vec_unique(rbind(
    people[c("set", "fam")],
    data.frame(set = people$set[match(records$key, keys)], fam = records$fam)
  ))
  families <- families[!is.na(families$fam), ]
  apart <- people$key[people$set %in% families$set[duplicated(families$set)]]
  if (length(apart) > 0) {
    abort_heritwin(c(
      "The tables put the co-twins {.val {apart}} in more than one family.",
      i = "Correct their family ids, and use the tables of one release."
    ))
  }
  people$fam <- families$fam[match(people$set, families$set)]
  people
}

# Labels the twins who have trials by how they relate to each other, which is what a model sees.
label_twins <- function(people, links) {
  has <- function(kind, among) people$key %in% links$key[links$kind == kind & among]
  present <- links$partner %in% people$key
  is_mz <- has("MZ", present) | has("MZ", TRUE) & !has("DZ", present)
  people$zyg <- ifelse(is_mz, "MZ", "DZ")

  # Without a named partner, the family is all that joins co-twins.
  named <- people$key %in% links$key[!is.na(links$partner)]
  sets <- vctrs::vec_sort(vctrs::vec_unique(people[named, c("fam", "set")]))
  number <- sequence(vctrs::vec_unrep(sets$fam)$times)[match(people$set, sets$set)]
  later <- which(number > 1)
  people$fam[later] <- paste0(people$fam[later], "-", number[later])
  check_twin_labels(people[!is.na(people$fam), ])
  people
}

check_twin_labels <- function(people) {
  zygosity <- factor(people$zyg, zygosity_levels)
  check_families(data.frame(family_id = people$fam, zygosity, person = people$key))
  is_compared <- people$zyg == "MZ" & people$sex %in% c("F", "M")
  sexes <- vctrs::vec_unique(people[is_compared, c("fam", "sex")])
  abort_for_families(
    sexes$fam[duplicated(sexes$fam)], "the MZ twins differ in sex",
    "Correct the pair's records, or empty their zygosity to leave the pair out."
  )
}
