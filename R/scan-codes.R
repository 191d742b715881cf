# Missing-value codes among a scan's traits. The engine removes those that are declared, and points
# out the traits that end in a customary one. Only those are then put to the rule of ?twin_data.
# In images, zeros can be a code too.

# A code may stand in either visit, so the values of any baseline follow the trait's own.
block_column <- function(block, j, rows) {
  column <- function(x) {
    if (is.list(x)) x[[block$stored[j]]][rows] else x[rows + (block$stored[j] - 1) * block$height]
  }
  as.double(c(column(block$y), if (!is.null(block$baseline)) column(block$baseline)))
}

sort_column_codes <- function(j, block, rows, na_codes) {
  sort_codes(block_column(block, j, rows), codes_for(na_codes, block$names[j]), block$labels[[j]])
}

# What the engine is to point out, in increasing order.
customary_codes <- function(na_codes, has_images) {
  if (isFALSE(na_codes)) numeric() else sort(c(all_codes, if (has_images) 0))
}

# For each trait, the number of its entry in `settings`, or 0.
trait_settings <- function(block, settings) {
  match(block$names, rlang::names2(settings), match("", rlang::names2(settings), 0))
}

# The `sets` of codes, and for each trait its `set` or 0. Without any, both are empty.
declared_codes <- function(block, rows, na_codes) {
  labelled <- which(lengths(block$labels) > 0)
  if (is.null(na_codes) && length(labelled) == 0) {
    return(list(sets = list(), set = integer()))
  }
  settings <- check_na_codes(na_codes)
  set <- trait_settings(block, settings)
  set[labelled] <- length(settings) + seq_along(labelled)
  sets <- c(
    lapply(settings, function(setting) if (is.numeric(setting)) setting),
    lapply(labelled, function(j) sort_column_codes(j, block, rows, na_codes)$missing)
  )
  list(sets = lapply(sets, as.double), set = set * (c(0, lengths(sets))[set + 1] > 0))
}

# A number for each of the `traits`.
look_at_traits <- function(traits, f) {
  as.double(unlist(map_waiting(traits, f, "Looking for missing-value codes"), use.names = FALSE))
}

with_bare_codes <- function(result, block, rows, na_codes) {
  traits <- which(result$fits[, "ends_in_code"] == 1 & is_fitted(result))
  count_bare <- function(j) length(sort_column_codes(j, block, rows, na_codes)$bare)
  traits[look_at_traits(traits, count_bare) > 0]
}

# For each trait, whether `na_codes` says that its every value is data.
keeps_all_values <- function(block, na_codes) {
  settings <- check_na_codes(na_codes)
  trait_settings(block, settings) %in% which(vapply(settings, isFALSE, TRUE))
}

# The traits that check_case_control_codes() would refuse. A few values rule out most of the others.
case_control_traits <- function(result, block, rows, codes, na_codes) {
  values <- function(j, rows) {
    setdiff(block_column(block, j, rows), c(NA, NaN, unlist(codes$sets[codes$set[j]])))
  }
  first <- utils::head(rows, 20)
  is_open <- scan_statuses[result$fits[, "status"] + 1] %in% c("ok", "ordinal")
  Filter(
    function(j) all(values(j, first) %in% c(-9, 0:2)) && is_case_control(values(j, rows)),
    which(is_open & !keeps_all_values(block, na_codes))
  )
}

# Imaging programs write 0 where they have no data, as outside the field of view. Returns the traits
# whose zeros are such filling: as `few` if most people have a value, and otherwise as `most`.
zero_filled_traits <- function(result, block, rows, codes, na_codes) {
  traits <- which(result$fits[, "ends_in_code"] == 1 & !keeps_all_values(block, na_codes))
  share <- look_at_traits(traits, function(j) {
    filled_share(block_column(block, j, rows), unlist(codes$sets[codes$set[j]]))
  })
  list(few = traits[share > 0 & share <= 0.5], most = traits[share > 0.5])
}

# Fewer distinct values are labels or counts, of which 0 is one.
min_values_beside_filling <- 8L

# The share of zeros in `x` if they stand apart from its other values, and otherwise 0. A floor or
# a long tail has more values on the way to zero than at it.
filled_share <- function(x, declared) {
  if (length(declared) > 0) x <- x[!x %in% declared]
  if (anyNA(x)) x <- x[!is.na(x)]
  rest <- x[x != 0]
  zeros <- length(x) - length(rest)
  centre <- sum(rest) / length(rest)
  is_apart <- isTRUE(abs(centre) >= 4 * sqrt(sum((rest - centre)^2) / length(rest))) &&
    sum(rest / centre < 0.5) < zeros && vctrs::vec_unique_count(rest) >= min_values_beside_filling
  if (is_apart) zeros / length(x) else 0
}

# Scans some `traits` again with 0 among their codes, and puts that in the block's `result`.
refit_without_zeros <- function(result, traits, spec, block, rows, codes, cores) {
  if (length(traits) == 0) {
    return(result)
  }
  set <- if (length(codes$set) > 0) codes$set[traits] else integer(length(traits))
  codes <- list(sets = c(list(0), lapply(codes$sets, c, 0)), set = set + 1L)
  again <- fit_block(spec, slice_block(block, traits), rows, codes, cores)
  for (field in names(again)[lengths(again) > 0]) {
    if (field %in% c("scores", "influence")) {
      result[[field]][, traits] <- again[[field]]
    } else {
      result[[field]][traits, ] <- again[[field]]
    }
  }
  result
}

scan_codes_note <- function(result) {
  coded <- result$fits[, "coded"]
  if (any(coded > 0)) {
    paste0(
      "Missing-value codes took out ", count_of(sum(coded), "value"), " of ",
      count_of(sum(coded > 0), "trait"), "."
    )
  }
}

zero_filling_choice <- function(result) {
  filled <- sum(result$zero_filled)
  if (filled > 0) {
    new_choice(
      paste(
        "In", count_of(filled, "trait"),
        "some zeros lie far from the other values, as at the edge of a field of view."
      ),
      "Those zeros are missing values.", "na_codes = FALSE"
    )
  }
}
