# Whose image each path is: by the paths' names, or else by the ids in the paths themselves.

# The paths' ids, or NULL if they go with the rows of `data` by position.
path_ids <- function(paths, data, person, names_kin) {
  if (length(paths) == 1) {
    return(NULL)
  }
  # Names that only repeat the paths, as sapply() leaves them, are no ids.
  if (!is.null(names(paths)) && !identical(names(paths), unname(paths))) {
    return(names(paths))
  }
  if (is.null(person)) {
    check_path_order(unname(paths), data)
    return(NULL)
  }
  person_ids_in_paths(unname(paths), id_key(person, data), person, names_kin)
}

naming_remedy <- "If the paths are in the order of the rows, name them by the rows' ids, as in
                  {.code names(y) <- data$subject}."

# A pedigree and rescans need `person` too, so there it does not promise that the paths hold ids.
person_ids_in_paths <- function(paths, key, person, names_kin) {
  has_other_use <- names_kin || anyDuplicated(key, incomparables = NA) > 0
  readings <- read_path_ids(as_words(paths), key)
  if (any(vapply(readings, identical, TRUE, key)) || has_other_use && length(readings) == 0) {
    return(NULL)
  }
  problem <- reading_problem(readings, key, has_other_use)
  if (!is.null(problem)) {
    abort_heritwin(c(
      "The paths of {.arg y}, such as {.file {paths[1]}}, cannot be matched to {.field {person}}.",
      x = problem, i = naming_remedy, i = "Otherwise name each path by the id of its own person."
    ))
  }
  # A path without an id is of someone whom `data` lacks.
  ifelse(is.na(readings[[1]]), paths, readings[[1]])
}

# A template that may refer to `key` and `readings`, or NULL if there is one sound reading.
reading_problem <- function(readings, key, has_other_use) {
  if (length(readings) == 0) {
    "They do not hold its ids, each in the same place."
  } else if (length(readings) > 1) {
    "Two parts of them could be its ids."
  } else if (!all(key %in% c(readings[[1]], NA))) {
    "No path holds {.val {setdiff(key, c(readings[[1]], NA))}}."
  } else if (has_other_use && counts_rows(readings[[1]])) {
    "They are numbered from 1, which could count the rows or be its ids."
  }
}

counts_rows <- function(ids) {
  all(suppressWarnings(as.double(ids)) == seq_along(ids) | is.na(ids)) %in% TRUE
}

check_path_order <- function(paths, data) {
  keys <- if (length(paths) == nrow(data)) possible_keys(data)
  words <- if (length(keys) > 0) as_words(paths)
  readings <- Filter(length, lapply(keys, function(key) {
    # Files that are numbered by row overlap with any small ids.
    Filter(function(ids) !anyNA(ids) || !counts_rows(ids), read_path_ids(words, key))
  }))
  # Paths that hold "sub-7" also hold the 7 of any column that numbers the rows.
  width <- vapply(keys[names(readings)], function(key) mean(nchar(key), na.rm = TRUE), 0)
  for (name in names(readings)[width == max(width, 0)]) {
    astray <- lapply(readings[[name]], function(ids) which(ids != keys[[name]]))
    if (all(lengths(astray) > 0)) {
      row <- astray[[1]][1] # nolint: object_usage_linter.
      abort_heritwin(c(
        "The paths of {.arg y} hold the ids of {.field {name}} in another order than {.arg data}.",
        x = "Row {row} is {.val {keys[[name]][row]}}, but its path is {.file {paths[row]}}.",
        i = "To match them by those ids, give {.code person = {deparse1(name)}}.", i = naming_remedy
      ))
    }
  }
}

# Runs of letters and of digits, so that 7 is found in "sub007" and not in "sub-17".
as_words <- function(text) {
  text <- gsub("(?<=[0-9])(?=[^0-9])|(?<=[^0-9])(?=[0-9])", " ", text, perl = TRUE, useBytes = TRUE)
  text <- gsub("(?<![0-9])0+(?=[0-9])", "", text, perl = TRUE, useBytes = TRUE)
  text <- gsub("^[[:punct:] ]+", "", text, perl = TRUE, useBytes = TRUE)
  strsplit(text, "[[:punct:] ]+", perl = TRUE, useBytes = TRUE)
}

# Fewer could be the numbers of sessions, or of twins within their pair.
min_path_ids <- 10L

# A reading gives each of the `paths`, which are words, an id of `key` or NA. Ids lie a fixed number
# of words from the start or from the end. Returns the readings that find the most people, if that
# is most of them.
read_path_ids <- function(paths, key) {
  ids <- unique(key[!is.na(key)])
  words <- as_words(ids)
  found <- c(ids_by_place(paths, words), ids_by_place(lapply(paths, rev), lapply(words, rev)))
  people <- vapply(found, function(at) vctrs::vec_unique_count(at[!is.na(at)]), 0L)
  is_plain <- people >= min_path_ids & people > min(length(paths), length(ids)) / 2
  found <- found[is_plain & people == max(people, 0)]
  files <- vapply(found, function(at) sum(!is.na(at)), 0L)
  lapply(unique(found[files == max(files, 0)]), function(at) ids[at])
}

# For each place in the paths, the number of the longest id that starts there in each.
ids_by_place <- function(paths, ids) {
  phrases <- vapply(ids, paste, "", collapse = " ")
  # Ids such as "07" and "7" cannot be told apart.
  phrases[vctrs::vec_duplicate_detect(phrases)] <- NA
  starts <- vapply(ids, `[`, "", 1)
  places <- lapply(seq_len(max(lengths(paths))), function(k) vapply(paths, `[`, "", k))
  lapply(which(vapply(places, function(words) any(words %in% starts), TRUE)), function(first) {
    found <- rep(NA_integer_, length(paths))
    for (width in intersect(seq_len(length(places) - first + 1), lengths(ids))) {
      at <- match(do.call(paste, places[first - 1 + seq_len(width)]), phrases)
      found[!is.na(at)] <- at[!is.na(at)]
    }
    found
  })
}

# Two sets of files that go together, as hemispheres or visits do ---------------------------------

check_same_people <- function(paths, others) {
  has_ids <- function(x) !is.null(names(x)) && !any(names(x) %in% c(paths, others))
  is_named <- has_ids(paths) && has_ids(others)
  row <- c(
    if (is_named) which(names(paths) != names(others)),
    first_stranger(unname(paths), unname(others), is_strict = !is_named)
  )[1]
  if (!is.null(row) && !is.na(row)) {
    abort_heritwin(c(
      "{.file {paths[[row]]}} and {.file {others[[row]]}} go together, but seem to be of different
       people.",
      i = "Put the two sets of files in one order.",
      i = if (!is_named) "If they are numbered apart, name both sets by the people's ids."
    ))
  }
}

# A stack may name its images by their people.
check_same_stacks <- function(first, other) {
  names <- lapply(list(first, other), `[[`, "map_names")
  if (all(lengths(names) == first$people) && !anyNA(unlist(names))) {
    row <- first_stranger(names[[1]], names[[2]], is_strict = FALSE)
    if (!is.na(row)) {
      abort_heritwin(
        "{.file {first$path}} and {.file {other$path}} stack different people: image {row} is
         {.val {names[[1]][row]}} in one and {.val {names[[2]][row]}} in the other."
      )
    }
  }
}

# The words that differ between `texts`, by their place, and the `fixed` ones.
varying_words <- function(texts) {
  words <- as_words(texts)
  places <- lapply(seq_len(max(lengths(words))), function(k) vapply(words, `[`, "", k))
  varies <- vapply(places, vctrs::vec_unique_count, 0L) > 1
  list(varying = places[varies], fixed = vapply(places[!varies], `[`, "", 1))
}

# The first row in which two sets of texts hold different ids, or NA. Ids are words that tell most
# rows apart, and that the two sets mostly share. If `is_strict`, two series of names that differ
# within themselves only by a number must have the same numbers.
first_stranger <- function(texts, others, is_strict) {
  sets <- lapply(list(texts, others), varying_words)
  ids <- lapply(sets, function(set) {
    candidates <- c(set$varying, list(do.call(paste, set$varying)))
    Filter(function(x) vctrs::vec_unique_count(x) > length(texts) / 2, candidates)
  })
  is_series <- function(set) length(set$varying) == 1 && all(grepl("^[0-9]+$", set$varying[[1]]))
  must_agree <- is_strict && all(vapply(sets, is_series, TRUE)) &&
    !identical(sets[[1]]$fixed, sets[[2]]$fixed)
  for (own in ids[[1]]) {
    alike <- Filter(function(other) must_agree || mean(other %in% own) > 0.8, ids[[2]])
    astray <- lapply(alike, function(other) which(own != other))
    if (length(astray) > 0 && all(lengths(astray) > 0)) {
      return(astray[[which.min(lengths(astray))]][1])
    }
  }
  NA
}
