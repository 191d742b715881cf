# Which hemisphere a file is of. Structures are spelt as "cortex_left", and are "" if unknown.

# From GIFTI's "CortexLeft" or CIFTI's "CIFTI_STRUCTURE_CORTEX_LEFT".
as_structure <- function(name) {
  tolower(gsub("([a-z])([A-Z])", "\\1_\\2", sub("^CIFTI_STRUCTURE_", "", name)))
}

# The side that one of two patterns finds in each text.
side_in <- function(text, left, right) {
  found <- function(pattern) grepl(pattern, text, perl = TRUE, useBytes = TRUE)
  c("", "cortex_left", "cortex_right", "")[1 + found(left) + 2 * found(right)]
}

# As FreeSurfer, BIDS and the Human Connectome Project name their files.
side_in_path <- function(path) {
  side_in(
    basename(path), "(^|[._-])lh[._-]|hemi-L(?![a-zA-Z])|(^|[.])L[.]",
    "(^|[._-])rh[._-]|hemi-R(?![a-zA-Z])|(^|[.])R[.]"
  )
}

# As users name a column or the elements of a vector.
side_in_name <- function(name) {
  side_in(tolower(name), "left|^lh?([._]|$)|[._]lh?$", "right|^rh?([._]|$)|[._]rh?$")
}

# What a file of one surface says of itself, or else what its name says.
file_structure <- function(header) {
  stated <- header$space$structure
  if (length(stated) > 0) as_structure(stated) else side_in_path(header$path)
}

structure_words <- function(structure) {
  sub("^(.*) (left|right)$", "\\2 \\1", chartr("_", " ", structure))
}

# The one structure of some files, or "".
common_structure <- function(structures, paths) {
  known <- which(nzchar(structures) & !duplicated(structures))
  if (length(known) > 1) {
    abort_heritwin(c(
      "{.file {paths[known[1]]}} is of the {structure_words(structures[known[1]])}, but
       {.file {paths[known[2]]}} is of the {structure_words(structures[known[2]])}.",
      i = "Files of one trait must be of one hemisphere, or other brain structure."
    ))
  }
  c(structures[known], "")[1]
}

# The `structures` of the columns of files, and any `choice`. `headers` are by layer and column.
column_structures <- function(headers, names) {
  structures <- vapply(seq_along(headers$y), function(k) {
    files <- unlist(lapply(unname(headers), `[[`, k), recursive = FALSE)
    common_structure(vapply(files, `[[`, "", "structure"), vapply(files, `[[`, "", "path"))
  }, "")
  if (length(structures) == 1) {
    return(list(structures = structures))
  }
  paths <- vapply(headers$y, function(files) files[[1]]$path, "") # nolint: object_usage_linter.
  named <- side_in_name(names %||% c("", ""))
  odd <- which(structures != named & structures != "" & named != "")[1]
  if (!is.na(odd)) {
    abort_heritwin(
      "The column {.field {names[odd]}} of {.arg y} holds {.file {paths[odd]}}, which is of the
       {structure_words(structures[odd])}."
    )
  }
  stated <- ifelse(structures == "", named, structures)
  if (anyDuplicated(stated, incomparables = "")) {
    abort_heritwin(c(
      "{.file {paths}} are both of the {structure_words(stated[1])}.",
      i = "The two columns of {.arg y} are for the two hemispheres."
    ))
  }
  spare <- setdiff(c("cortex_left", "cortex_right"), stated)
  list(
    structures = replace(stated, stated == "", spare[seq_len(sum(stated == ""))]),
    choice = if (all(stated == "")) {
      new_choice(
        "Neither the files nor their columns name a side.",
        "The first column is the left hemisphere.", "cbind(right = , left = )"
      )
    }
  )
}

# What the `stated` structures of some files leave unknown may follow from the user's names for
# them, or from their own. One file that is given for both sides says nothing by its name.
given_structures <- function(stated, paths) {
  by_path <- replace(side_in_path(paths), vctrs::vec_duplicate_detect(unname(paths)), "")
  for (sides in list(side_in_name(rlang::names2(paths)), by_path)) {
    stated[stated == ""] <- sides[stated == ""]
  }
  stated
}

# "left" for the left cortex.
side_words <- function(structure) sub(" cortex$", "", structure_words(structure))

# For each `wanted` structure, its place among the `given` ones, or NA. Names match first. The rest
# go in order, where one of the two is unknown.
match_structures <- function(wanted, given) {
  found <- match(wanted, given, incomparables = "")
  for (k in which(is.na(found))) {
    found[k] <- setdiff(which(given == "" | wanted[k] == ""), found)[1]
  }
  found
}
