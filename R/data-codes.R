# Numbers that stand for a missing value. ?twin_data states the rule.

# What is used first for "missing", and what is used beside it for "refused", "not asked" and so on.
main_codes <- local({
  nines <- c(10^(1:9) - 1, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99)
  # Times that were coded in milliseconds are often stored in seconds.
  in_seconds <- signif(c(-1, -9, -99, -999, -9999, 9999, -99999, 99999) / 1000, 7)
  c(-1, -0.99, -9.9, -9.99, nines, -nines, in_seconds)
})
all_codes <- local({
  others <- c(7, 8, outer(5:8, (10^(2:6) - 1) / 9), outer(10^(2:6), 2:4, `-`))
  unique(c(main_codes, -(2:6), others, -others))
})

missing_phrases <- paste0(
  "n ?a|dk|nk|missing|refus(ed?|al)|unknown|declined?|skip(ped)?|inapplicable|",
  "no (answer|data|information|response)|prefer(s|red)? not|(don ?t|doesn ?t|do(es)? not) know|",
  "not (applicable|answered|asked|ascertained|available|known|stated|assessed|administered|",
  "measured|recorded|reported|tested)|keine angabe|wei(ss)? nicht|verweigert|",
  "weet niet|onbekend|ne sait pas|sans r ?e?ponse|no sabe|no contesta|vet (ej|ikke)|ved ikke"
)

# Words that can stand beside those without making them an answer.
missing_fillers <- paste0(
  "i|the|to|was|is|answer|say|respond|response|given|question|item|value|data|schedule|system|",
  "user|valid|legitimate|logical|pattern|respondent|participant|subject|parent|child|other|",
  "(because|due to) .*|by design|by error"
)

# Whether each label, or a clause of it, says "missing" and nothing else. "Refused to answer" does,
# and "never refused" and "declined a lot" do not.
says_missing <- function(labels) {
  text <- tolower(gsub("[^ -~]+", " ", labels, useBytes = TRUE))
  clauses <- strsplit(gsub("\\bn/a\\b", "na", text), "[/,;:()]| - |(?<![0-9]) or ", perl = TRUE)
  pattern <- sprintf("^((%2$s) )*(%1$s)( (%1$s|%2$s))*$", missing_phrases, missing_fillers)
  vapply(clauses, function(x) any(grepl(pattern, trimws(gsub("[^a-z]+", " ", x)))), TRUE)
}

# Vectorised. A column can hold a bare code only if this is true of its minimum or its maximum.
could_be_code <- function(x) as_code(x) %in% all_codes

# Files that store single precision turn 99.9 into 99.90000153.
as_code <- function(x) ifelse(x == round(x), x, signif(x, 7))

check_na_codes <- function(na_codes) {
  is_setting <- function(x) is.null(x) || isFALSE(x) || is.numeric(x) && all(is.finite(x))
  settings <- if (is.list(na_codes)) na_codes else list(na_codes)
  has_names <- !is.list(na_codes) && any(rlang::have_name(na_codes))
  if (!all(vapply(settings, is_setting, TRUE)) || anyDuplicated(rlang::names2(settings))) {
    abort_heritwin(
      "{.arg na_codes} must be numbers, `FALSE`, or a list of those by column, such as
       {.code list(iq = c(-1, 999), income = FALSE)}."
    )
  }
  if (has_names) split(unname(na_codes), rlang::names2(na_codes)) else settings
}

# The setting for one column: its codes, or FALSE if all its values are data.
codes_for <- function(na_codes, name) {
  settings <- check_na_codes(na_codes)
  position <- c(match(c(name, ""), rlang::names2(settings), 0), 0)
  if (any(position > 0)) settings[[position[position > 0][1]]]
}

# Sorts out the codes of the numbers `x`, given the column's `setting` and its value `labels`.
#   missing  the codes that occur and are declared, by the setting or by a label
#   bare     what looks like a code, and is not declared
sort_codes <- function(x, setting = NULL, labels = NULL) {
  if (isFALSE(setting)) {
    return(list(missing = numeric(), bare = numeric()))
  }
  x <- keep_rows(x, is.finite(x))
  missing <- if (length(setting) > 0) unique(x[as_code(x) %in% as_code(setting)])
  if (length(labels) > 0) {
    missing <- c(missing, captioned_missing(x[!x %in% missing], labels))
    missing <- c(missing, labelled_below_zero(x[!x %in% missing], labels))
  }
  if (length(missing) > 0) x <- x[!x %in% missing]
  apart <- c(codes_at_end(x, -1, labels), codes_at_end(x, 1, labels))
  if (length(apart) > 0) x <- x[!x %in% apart]
  list(
    missing = c(missing, intersect(apart, labels)),
    bare = union(setdiff(apart, labels), if (is_binary_with_code(x)) -1)
  )
}

# A "don't know" in the middle of a scale is one of its points.
captioned_missing <- function(x, labels) {
  said <- labels[says_missing(names(labels))]
  # Opposite "improved", "declined" is an answer.
  if (any(grepl("improved|increased", names(labels), ignore.case = TRUE, useBytes = TRUE))) {
    said <- said[!grepl("declined\\W*$", names(said), ignore.case = TRUE, useBytes = TRUE)]
  }
  if (length(said) == 0) {
    return(NULL)
  }
  scale <- x[!x %in% said]
  is_inside <- said > min(scale, Inf) & said < max(scale, -Inf)
  intersect(said[!is_inside | as_code(said) %in% all_codes & abs(said) > 9], x)
}

# Labelled negative values are codes in any language if they cannot be one end of a scale: nothing
# else has a label, or the other answers are no and yes.
labelled_below_zero <- function(x, labels) {
  negative <- unique(x[x < 0])
  if (length(negative) == 0 || !all(negative %in% intersect(labels, all_codes))) {
    return(NULL)
  }
  answers <- labels[labels >= 0 & labels %in% x]
  yes_or_no <- "^[^a-z]*(yes|no|ja|nein|nee|nej|nei|oui|non|si|true|false)[^a-z]*$"
  is_yes_or_no <- grepl(yes_or_no, names(answers), ignore.case = TRUE, useBytes = TRUE)
  is_binary <- all(is_yes_or_no) && setequal(answers, x[x >= 0])
  if (varies(x[x >= 0]) && (length(answers) == 0 || is_binary)) negative
}

# A -1 adjoins 0 and 1, so only its rarity tells it from the low end of a scale or a contrast.
is_binary_with_code <- function(x) {
  if (length(x) == 0 || min(x) != -1 || !setequal(x, -1:1)) {
    return(FALSE)
  }
  coded <- sum(x == -1)
  coded < length(x) / 10 && stats::pbinom(coded, sum(x != 0), 1 / 3) < 0.001
}

# The customary codes that stand apart below (`side` -1) or above (1) all other values of `x`.
codes_at_end <- function(x, side, labels = NULL) {
  if (length(x) < 10 || !could_be_code(if (side < 0) min(x) else max(x))) {
    return(NULL)
  }
  x <- sort(x, decreasing = side > 0)
  # A code at the other end must not pass for the spread of the data.
  far <- x[length(x)]
  if (-side * far > 9 && as_code(far) %in% main_codes) x <- x[x != far]
  values <- unique(x)
  run <- sum(cumprod(could_be_code(values) & sign(values) == side))
  for (last in rev(seq_len(run))) {
    codes <- values[seq_len(last)]
    is_main <- any(as_code(codes) %in% main_codes | codes %in% labels)
    if (stand_apart(x[x %in% codes], x[!x %in% codes], is_main)) {
      return(codes)
    }
  }
}

# Both vectors run from the end inwards. A value that recurs needs less of a gap than a lone one,
# and so does a negative value where all others are not.
stand_apart <- function(coded, rest, is_main) {
  if (length(rest) < 8 || rest[1] == rest[length(rest)] || is_short_coding(coded, rest)) {
    return(FALSE)
  }
  apart <- distance_apart(coded[length(coded)], rest)
  recurs <- length(coded) >= 3 && anyDuplicated(coded) > 0
  if (!is_main) {
    return(recurs & apart$gap >= 4)
  }
  any(
    apart$gap >= 4 & all(apart$reach > 1.5),
    apart$gap >= 1.5 & apart$breaks_sign & (apart$reach[2] > 1.5 | apart$gap >= 8),
    recurs & apart$gap >= 2,
    recurs & apart$gap > 1 & apart$reach[1] > 1.7 & (apart$breaks_sign | apart$is_fine)
  )
}

# A long tail makes wide gaps of its own, so the `gap` is in lengths of the tail. `reach` is the
# code's distance from the median over that of the last value at this end, and at the other.
distance_apart <- function(code, rest) {
  values <- unique(rest)
  breaks_sign <- code < 0 && rest[1] >= 0
  tail <- stats::median(abs(diff(values))) + abs(rest[1] - tail_start(rest, values, breaks_sign))
  middle <- stats::median(rest)
  list(
    gap = abs(code - rest[1]) / tail, breaks_sign = breaks_sign, is_fine = length(values) > 12,
    reach = abs(code - middle) / abs(rest[c(1, length(rest))] - middle)
  )
}

# Distinct values are counted where there are many, since one person's value may fill many rows.
tail_start <- function(rest, values, breaks_sign) {
  depth <- min(10, ceiling(length(rest) / 4))
  if (breaks_sign) {
    return(rest[depth])
  }
  if (length(values) > 12) values[depth] else rest[max(depth, length(rest) %/% 50)]
}

# Contrasts, doses and waves use single digits too, as in -1, 1, 2 or 0, 1, 3, 9.
is_short_coding <- function(coded, rest) {
  if (abs(coded[1]) > 9) {
    return(FALSE)
  }
  values <- unique(rest)
  far_end <- rest[length(rest)]
  is_contrast <- coded[1] == -far_end && (any(values < 0) || all(-values %in% c(0, coded)))
  is_level <- length(values) < 10 && length(coded) > length(rest) / 5
  is_contrast || coded[1] > 0 && !far_end %in% 0:1 || is_level && !is_off_scale(coded[1], values)
}

# However frequent it is, a digit is no level beside a scale without gaps, such as 1 to 5, and nor
# is -9 where nothing else is negative.
is_off_scale <- function(code, values) {
  is_unbroken <- all(abs(diff(values)) == 1) && (length(values) > 2 || abs(code) >= 7)
  is_unbroken || code <= -7 && all(values >= 0)
}

# Beside the names of groups, a number or a word can be a code too.
check_group_names <- function(x, name, setting) {
  values <- if (!is.numeric(x) && !isFALSE(setting)) distinct_text(x)
  numbers <- suppressWarnings(as.double(values))
  is_code <- names_no_group(as.character(values)) |
    numbers %in% setdiff(main_codes, 9) & sum(is.na(numbers)) > 1
  if (any(is_code)) {
    abort_heritwin(c(
      "{.field {name}} has the value {.val {values[is_code][1]}}, which would be a group but looks
       like a code for a missing value.",
      i = "To leave it out, set it to NA. If it is data, give {.code {na_codes_text(name, FALSE)}}."
    ))
  }
}

# DK and NA can be places, and people who "declined" or are "other or unknown" can be a group.
names_no_group <- function(values) {
  could_be_group <- grepl("^(dk|nk|declined?|skip(ped)?)$|other", values, ignore.case = TRUE) |
    values == "NA" & all(grepl("^[A-Z]{2,3}$", values))
  values %in% c(".", "?") | says_missing(values) & !could_be_group
}

abort_bare_codes <- function(x, codes, name) {
  others <- signif(range(x[is.finite(x) & !x %in% codes]), 4) # nolint: object_usage_linter.
  rows <- sum(x %in% codes) # nolint: object_usage_linter.
  codes <- sort(as_code(codes))
  abort_heritwin(c(
    "{.field {name}} is {.or {format_id(codes)}} in {count_of(rows, 'row')}, which looks like a code
     for a missing value: the others run from {others[1]} to {others[2]}.",
    i = "To leave it out, give {.code {na_codes_text(name, codes)}}, or
         {.code na_codes = {deparse1(codes)}} for all columns.",
    i = "If it is data, give {.code {na_codes_text(name, FALSE)}}."
  ))
}

# PLINK writes 1 for a control, 2 for a case, and 0 or -9 for unknown. That 0 adjoins the data, so
# only its place in a pedigree sets it apart from a count. `sample` is from twin_sample().
check_case_control_codes <- function(data, traits, sample, na_codes) {
  if (!is_pedigree(sample$people[["kin"]])) {
    return(invisible())
  }
  for (name in intersect(traits, names(data))) {
    if (!is.numeric(data[[name]]) || isFALSE(codes_for(na_codes, name))) next
    values <- setdiff(plain_column(data[[name]], name), NA)
    if (is_case_control(values)) abort_case_control(sort(values), name)
  }
}

# `values` are distinct, and not NA.
is_case_control <- function(values) length(values) > 2 && setequal(setdiff(values, c(0, -9)), 1:2)

abort_case_control <- function(values, name) {
  abort_heritwin(c(
    "{.field {name}} has only the values {format_id(values)}. In a pedigree file, 1 and 2 are often
     controls and cases, and the rest unknown.",
    i = "If so, give {.code {na_codes_text(name, c(0, -9))}}.",
    i = "If it is a count or a score, give {.code {na_codes_text(name, FALSE)}}, or wrap it in
         {.fn as.numeric} in a formula."
  ))
}

na_codes_text <- function(name, setting) {
  paste("na_codes =", deparse1(stats::setNames(list(setting), name)))
}
