# Zygosity labels, as users write them, to "MZ", "DZ" or "sibling".

zygosity_levels <- c("MZ", "DZ", "sibling")

# Matched against bare_labels(). No label matches two.
zygosity_patterns <- local({
  mz <- "(mz|mono[sz]ygo(tic|te|us)|identical)"
  dz <- "(dz|notmz|di[sz]ygo(tic|te|us)|fraternal|no[nt]identical)"
  same <- "(ss|(same|like)(sex(ed)?|gender))?"
  sex <- "(f{1,2}|m{1,2}|(male)+s?|(female)+s?|(wo)?men|boys?|girls?)?"
  opposite <- "(os|fm|mf|malefemale|femalemale|(opp|opposite|different|unlike|mixed)(sex|gender))"
  alike <- function(kind) paste0("^", same, sex, kind, "+", same, sex, same, "$")
  c(
    MZ = alike(mz), DZ = alike(dz),
    opposite_sex = paste0("^(dos|dzo|os|", dz, "+", opposite, "|", opposite, dz, "+|oppositesex)$"),
    sibling = "^(nontwin)?((full)?sib(ling)?s?|brother|sister|nontwin)$",
    half = "^((p|m)aternal)?half(sib(ling)?s?|brothers?|sisters?)$",
    adopted = "^(adopt(ed|ees?|ive)|step|foster)(sib(ling)?s?|child|brothers?|sisters?)?$"
  )
})

zygosity_of_pattern <- c(
  MZ = "MZ", DZ = "DZ", opposite_sex = "DZ", sibling = "sibling", half = "sibling",
  adopted = "sibling"
)

# In lower case, without punctuation, a code before or after the words, or the word "twins".
bare_labels <- function(labels) {
  words <- gsub("^\\W*[0-9]+\\W+|\\W+[0-9]+\\W*$", "", tolower(labels))
  bare <- gsub("(*UCP)[\\s_.,:;/()-]", "", words, perl = TRUE)
  twins <- "twin(s(?!i|ame))?"
  bare <- sub(paste0("^not?[an]?", twins), "nontwin", bare, perl = TRUE)
  gsub(paste0("(?<!^non)", twins, "|pairs?"), "", bare, perl = TRUE)
}

# As `zygosity == level`, which would compare the text of every row.
has_zygosity <- function(zygosity, level) as.integer(zygosity) == match(level, zygosity_levels)

recognise_zygosity <- function(labels) {
  bare <- bare_labels(labels)
  kind <- rep(NA_character_, length(labels))
  for (name in names(zygosity_patterns)) {
    if (anyNA(kind)) kind[grepl(zygosity_patterns[[name]], bare, perl = TRUE)] <- name
  }
  kind
}

# Returns, per row, the zygosity (NA where blank) and whether the label says opposite sex.
read_zygosity <- function(data, zyg, MZ = NULL, DZ = NULL) {
  column <- id_values(data, zyg)
  value_of_row <- group_index(column)
  values <- as.vector(column[first_rows(value_of_row)])
  distinct <- values[!is.na(values)]
  labels <- as.character(distinct)
  captions <- value_captions(data[[zyg]], distinct)
  # As a covariate, a labelled column has become a factor, which `MZ` may still name by code.
  codes <- attr(data[[zyg]], "codes")
  if (!is.null(codes)) labels <- as.character(codes[match(labels, make.unique(names(codes)))])
  recognised <- recognise_zygosity(captions)
  kind <- unname(zygosity_of_pattern[recognised])
  kind <- apply_named_labels(kind, labels, captions, list(MZ = MZ, DZ = DZ))
  label_of_row <- match(values, distinct)[value_of_row]
  if (anyNA(kind)) abort_unknown_labels(labels, captions, is.na(kind), label_of_row, zyg)
  unshared <- match(recognised, c("half", "adopted"), 0) * (kind == "sibling")
  read <- list(
    zygosity = coded_factor(match(kind, zygosity_levels)[label_of_row], zygosity_levels),
    opposite_sex = (recognised %in% "opposite_sex" & kind == "DZ")[label_of_row]
  )
  # The number of parents whom a person does not share with the others.
  c(read, if (any(unshared > 0)) list(unshared = unshared[label_of_row]))
}

# The value labels of a haven column, or else the values themselves.
value_captions <- function(column, values) {
  labels <- attr(column, "labels")
  if (is.null(labels)) {
    return(as.character(values))
  }
  position <- match(values, labels)
  ifelse(is.na(position), as.character(values), names(labels)[position])
}

apply_named_labels <- function(kind, labels, captions, named) {
  named <- named[!vapply(named, is.null, TRUE)]
  if (length(named) == 0) {
    return(kind)
  }
  matches <- Map(matches_named_label, named, names(named), list(labels), list(captions))
  both <- labels[Reduce(`+`, matches, 0) > 1]
  if (length(both) > 0) abort_heritwin("{.val {both}} cannot be both {.arg MZ} and {.arg DZ}.")
  for (i in seq_along(named)) kind[matches[[i]]] <- names(named)[i]

  one_of_two <- length(named) == 1 && any(matches[[1]]) && length(unique(tolower(labels))) == 2
  if (one_of_two) {
    kind[is.na(kind) & !names_other_relative(captions)] <- setdiff(c("MZ", "DZ"), names(named))
  }
  kind
}

matches_named_label <- function(given, arg, labels, captions) {
  if (!is.atomic(given) || length(given) == 0 || !is_text(as.character(given))) {
    abort_heritwin("{.arg {arg}} must be one or more of the labels in the zygosity column.")
  }
  given <- tolower(trimws(given))
  tolower(labels) %in% given | tolower(captions) %in% given
}

# A word for another kind of relative, or a coefficient of relatedness that no twin has.
names_other_relative <- function(captions) {
  number <- suppressWarnings(as.double(captions))
  grepl(other_relative_words, captions, ignore.case = TRUE) |
    (number > 0 & number < 1 & number != 0.5) %in% TRUE
}

other_relative_words <- paste0(
  "half|step|adopt|foster|cousin|unrelated|parent|mother|father|spouse|founder|child|offspring|",
  "^\\W*(hs|mum|mom|dad)\\W*$"
)

abort_unknown_labels <- function(labels, captions, unknown, label_of_row, zyg) {
  rows <- tabulate(label_of_row, length(labels))
  shown <- ifelse(labels == captions, labels, paste(labels, "=", captions))
  listed <- paste0(encodeString(shown, quote = '"'), " (", count_of(rows, "row"), ")")
  listed <- sort(listed[unknown]) # nolint: object_usage_linter.
  if (any(names_other_relative(captions[unknown]))) {
    abort_heritwin(c(
      "Column {.field {zyg}} has labels for relatives who are neither twins nor siblings, or
       coefficients of relatedness: {listed}.",
      i = "Give a pedigree in {.arg person}, {.arg mother} and {.arg father}, or name the
           coefficients in {.arg relatedness}. See {.code ?twin_pedigrees}.",
      i = "Or set those labels to NA, and the rows are left out."
    ))
  }
  abort_heritwin(c(
    "Column {.field {zyg}} has {sum(unknown)} zygosity label{?s} of unknown meaning: {listed}.",
    i = "Say what they mean with {.arg MZ} and {.arg DZ}, as in {.code MZ = 1:2, DZ = 3:5}.",
    i = "Label siblings {.val sib}. Set unknown zygosity to NA, and those rows are left out."
  ))
}

# The names of the columns that label MZ or DZ twins in words.
zygosity_columns <- function(data) {
  has_labels <- vapply(as.list(data), function(x) {
    is_words <- (is.character(x) || is.factor(x)) && is.null(dim(x))
    labels <- names(value_labels(x)) %||% if (is_words) distinct_text(x)
    length(labels) %in% 1:30 && all(validEnc(labels)) &&
      any(recognise_zygosity(labels) %in% c("MZ", "DZ"))
  }, TRUE)
  Filter(is_string, names(data)[has_labels])
}
