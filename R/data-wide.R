# From the frames and names that umx takes to one row per person.
#
# A `layout` holds `sep`, the suffixes of the `twins` and `siblings`, how zygosity is read (`zyg`,
# `MZ`, `DZ` and the labels `chosen`), and the `names` that the frames had.

# The `sep` and `twins` that the columns of the first trait have, where they are not given.
wide_suffixes <- function(columns, traits, sep, twins) {
  if (!is_string(sep %||% "")) abort_heritwin("{.arg sep} must be one string, such as {.val _T}.")
  if (length(check_suffixes(twins %||% 1:2, NULL)) != 2) {
    abort_heritwin("{.arg twins} must be two suffixes. Name any others in {.arg siblings}.")
  }
  layouts <- function(twins) {
    lapply(sep %||% c("_T", "_", ".", ""), function(sep) list(sep = sep, twins = twins))
  }
  fits <- function(layout) {
    all(twin_columns(trait_stems(traits, columns, layout)[1], layout) %in% columns)
  }
  found <- Filter(fits, layouts(twins %||% 1:2))
  if (length(found) == 0 && is.null(twins)) {
    pairs <- Map(c, c(letters[-26], LETTERS[-26]), c(letters[-1], LETTERS[-1]), USE.NAMES = FALSE)
    found <- Filter(fits, unlist(lapply(pairs, layouts), recursive = FALSE))
  }
  # Whole names, such as bmi_T1 and bmi_T2, fit a shorter separator too.
  if (length(found) == 1 || length(found) > 1 && all(traits %in% columns)) {
    return(found[[1]])
  }
  abort_heritwin(c(
    "Cannot tell which columns hold {.field {traits[1]}} for the two twins.",
    i = "Check {.arg selDVs}, and give {.arg sep} and {.arg twins}. The data have
         {.field {columns}}."
  ))
}

# A variables x twins matrix of column names.
twin_columns <- function(variables, layout) {
  outer(as.character(variables), paste0(layout$sep, layout$twins), paste0)
}

without_suffix <- function(names, layout) {
  suffixes <- paste0(layout$sep, layout$twins)
  suffix <- ifelse(endsWith(names, suffixes[1]), suffixes[1], suffixes[2])
  substr(names, 1, nchar(names) - nchar(suffix) * endsWith(names, suffix))
}

# umx also takes the columns' whole names.
trait_stems <- function(traits, columns, layout) {
  stems <- unique(without_suffix(traits, layout))
  are_whole <- setequal(traits, twin_columns(stems, layout)) &&
    !all(twin_columns(traits, layout)[, 1] %in% columns)
  if (are_whole) stems else traits
}

# Both twins' whole names stand for one covariate, not for two that the family shares.
covariate_stems <- function(covariates, layout) {
  if (length(covariates) > 0) {
    stems <- without_suffix(covariates, layout)
    paired <- rowSums(matrix(twin_columns(stems, layout) %in% covariates, ncol = 2)) == 2
    unique(ifelse(paired, stems, covariates))
  }
}

# umx takes the DZ frame first, so the two are easily swapped.
frame_labels <- function(frames, zyg, named) {
  if (!is.null(named)) abort_heritwin("{.arg MZ} and {.arg DZ} apply only to {.arg data}.")
  Map(frames, names(frames), c("MZ", "DZ"), f = function(frame, arg, side) {
    said <- recognise_zygosity(
      unique(unlist(lapply(intersect(zyg, names(frame)), zygosity_text, data = frame)))
    )
    if (any(setdiff(c("MZ", "DZ"), side) %in% sub("opposite_sex", "DZ", said))) {
      abort_heritwin("By its column {.field {zyg}}, {.arg {arg}} holds twins who are not {side}.")
    }
    side
  })
}

# Each family's zygosity. Labels in the place of the two frames also choose the families.
wide_labels <- function(data, zyg, MZ, DZ, mz_chosen, dz_chosen) {
  check_column(zyg, data)
  chosen <- list(mz_chosen, dz_chosen)
  if (any(vapply(chosen, is.list, TRUE)) || is.null(mz_chosen) != is.null(dz_chosen)) {
    abort_heritwin(
      "With {.arg data}, {.arg mzData} and {.arg dzData} must both be labels, or absent."
    )
  }
  used <- seq_len(nrow(data))
  if (!is.null(mz_chosen)) {
    spellings <- tolower(cbind(id_column(data, zyg), zygosity_text(data, zyg)))
    absent <- setdiff(tolower(unlist(chosen)), spellings)
    if (length(absent) > 0) abort_heritwin("No family has {.val {absent}} in {.field {zyg}}.")
    used <- which(rowSums(matrix(spellings %in% tolower(unlist(chosen)), nrow(data))) > 0)
  }
  column <- stats::setNames(list(vctrs::vec_slice(data[[zyg]], used)), zyg)
  read <- read_zygosity(column, zyg, mz_chosen %||% MZ, dz_chosen %||% DZ)
  labels <- as.character(read$zygosity)
  for (k in 1:2) labels[read$unshared %in% k] <- c("half sibling", "adopted")[k]
  replace(rep(NA_character_, nrow(data)), used, labels)
}

# The `variables` in long form, with each person's `.family`, `.zygosity` and `member`. The `traits`
# must have a column per twin.
wide_people <- function(frames, layout, variables, traits = NULL) {
  check_suffixes(layout$twins, layout$siblings)
  labels <- if (length(frames) == 2) {
    frame_labels(frames, layout$zyg, c(layout$MZ, layout$DZ))
  } else if (isTRUE(layout$has_coefficients) && !isTRUE(layout$zyg %in% names(frames[[1]]))) {
    list("sibling")
  } else {
    chosen <- layout$chosen
    list(wide_labels(frames[[1]], layout$zyg, layout$MZ, layout$DZ, chosen[[1]], chosen[[2]]))
  }
  from_labels <- sex_in_labels(variables, frames, layout)
  frames <- Map(with_pairs_sex, frames, labels, list(from_labels), list(layout$zyg))
  personal <- union(traits, variables[twin_columns(variables, layout)[, 1] %in% names(frames[[1]])])
  needed <- c(twin_columns(personal, layout), setdiff(variables, personal))
  optional <- outer(personal, sprintf("%s%s", layout$sep, layout$siblings), paste0)
  for (k in seq_along(frames)) {
    check_columns(needed, frames[[k]], "selDVs/selCovs")
    analysed <- as.data.frame(frames[[k]])[!is.na(labels[[k]]), , drop = FALSE]
    check_entered_once(analysed, personal, paste0(layout$sep, layout$twins))
  }
  columns <- union(needed, intersect(optional, unlist(lapply(frames, names))))
  wide <- lapply(stats::setNames(nm = columns), function(name) {
    parts <- lapply(frames, function(frame) frame[[name]] %||% rep(NA, nrow(frame)))
    stack_columns(parts, rep(name, length(frames)))
  })
  sex <- setdiff(wide_sex_stem(frames, layout), variables)
  for (name in twin_columns(sex, layout)) {
    wide[[name]] <- unlist(lapply(frames, function(x) as.character(x[[name]])), use.names = FALSE)
  }
  wide$.zygosity <- unlist(Map(rep_len, labels, lapply(frames, nrow)), use.names = FALSE)
  long <- stack_family_members(
    vctrs::new_data_frame(wide), c(personal, sex), layout$sep, layout$twins, layout$siblings,
    ".zygosity", ".family"
  )
  # The siblings of twins who are left out go with them.
  long$.zygosity[is.na(wide$.zygosity[long$.family])] <- NA
  if (!is.null(layout$dz_share)) {
    long$.relatedness <- unname(c(MZ = 1, DZ = layout$dz_share)[long$.zygosity])
  }
  if (length(sex_columns_among(variables)) > 0) {
    long$.labelled_sex <- wide_labelled_sexes(frames, layout$zyg)[long$.family]
  }
  if (length(from_labels) > 0) {
    long[[from_labels]][!long$.zygosity %in% c("MZ", "DZ")] <- NA
    attr(long, "choices") <- attr(frames[[1]], "choices")
  }
  long
}

# Those of the `variables` that the frames can give.
wide_available <- function(variables, frames, layout) {
  columns <- names(frames[[1]])
  present <- variables %in% columns | twin_columns(variables, layout)[, 1] %in% columns
  c(variables[present], sex_in_labels(variables, frames, layout))
}

# The name under which `variables` ask for a sex that only the zygosity labels hold, if they do.
sex_in_labels <- function(variables, frames, layout) {
  name <- utils::head(intersect(variables, c("sex", "gender")), 1)
  is_absent <- length(name) > 0 && !any(c(name, twin_columns(name, layout)) %in% names(frames[[1]]))
  has_sexes <- function(frame) !is.null(labelled_sexes(frame, layout$zyg))
  if (is_absent && all(vapply(frames, has_sexes, NA))) name
}

# Families without a zygosity among the `labels` are left out, and need no sex.
with_pairs_sex <- function(frame, labels, name, zyg) {
  if (length(name) == 0) {
    return(frame)
  }
  text <- replace(zygosity_text(frame, zyg), is.na(labels), NA)
  read <- with_sex_from_labels(stats::setNames(list(text), zyg), name, zyg)
  frame[[name]] <- read[[name]]
  structure(frame, choices = attr(read, "choices"))
}

wide_labelled_sexes <- function(frames, zyg) {
  unlist(use.names = FALSE, lapply(frames, function(frame) {
    labelled_sexes(frame, zyg) %||% rep(NA_character_, nrow(frame))
  }))
}

# The twins' sexes are stacked even if the model does not use them, to check their zygosity.
wide_sex_stem <- function(frames, layout) {
  stems <- lapply(frames, function(frame) {
    frame <- Filter(function(x) is.atomic(x) && is.null(dim(x)), as.list(frame))
    Reduce(intersect, lapply(paste0(layout$sep, layout$twins), stems_of, frame))
  })
  find_sex_column(as.character(Reduce(intersect, stems)), sex_column_names)
}

is_stacked <- function(data) is.data.frame(data) && ".family" %in% names(data)

# The data for update() of a wide fit, which has `kept` its own columns in long form. They come
# from the frame `given`, or else from the original frames if those still give the same columns.
restacked_data <- function(layout, variables, given, kept, env) {
  stack <- function(frames, variables) {
    present <- wide_available(variables, frames, layout)
    wide_people(frames, layout, setdiff(present, c(".family", ".zygosity", "member")))
  }
  if (!is.null(given)) {
    return(if (is_stacked(given)) given else stack(list(check_data(given, "data")), variables))
  }
  kept <- columns_as_given(kept)
  if (all(variables %in% names(kept))) {
    return(kept)
  }
  frames <- lapply(layout$names, get0, env, mode = "list")
  is_unchanged <- length(frames) > 0 && all(vapply(frames, is.data.frame, TRUE)) && tryCatch(
    identical(as.list(stack(frames, names(kept)))[names(kept)], as.list(kept)),
    heritwin_error = function(error) FALSE
  )
  if (is_unchanged) stack(frames, union(names(kept), variables)) else kept
}
