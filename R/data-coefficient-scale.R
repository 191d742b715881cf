# Puts given coefficients on the scale where a person's relatedness to themselves is 1.

# `links` are as in column_links(), but may lack people's pairs with themselves. `people` have an
# `mz_set`, and say who `is_analysed`.
scaled_links <- function(links, people) {
  is_own <- links$first == links$second
  lacking <- setdiff(which(links$known), links$first[is_own])
  scale <- if (length(lacking) == 0) diagonal_scale(links, people) else pairs_scale(links, people)
  list(
    first = c(links$first, lacking), second = c(links$second, lacking), known = links$known,
    value = c(links$value / scale$unit, rep(1, length(lacking))), choice = scale$choice,
    unit = scale$unit, gather = links$gather
  )
}

# A pedigree's shares refer to people who are not inbred, and they all have the lowest value.
diagonal_scale <- function(links, people) {
  is_own <- links$first == links$second
  own <- links$value[is_own & (people$is_analysed[links$first] | !any(people$is_analysed))]
  if (length(own) == 0) {
    return(list(unit = 1))
  }
  is_pedigree <- mean(own == min(own)) > 0.1
  unit <- if (is_pedigree) min(own) else mean(own)
  if (unit <= 0) {
    abort_heritwin(
      "{.arg relatedness} must be positive on its diagonal, where people meet themselves."
    )
  }
  list(unit = unit, choice = if (abs(unit - 1) > 0.001) {
    new_choice(
      sprintf(
        "People's relatedness to themselves is %.3g%s.", unit,
        if (is_pedigree) "" else " on average"
      ),
      if (unit == 0.5) kinship_doubled else "The coefficients were divided by that.",
      "relatedness = a table of pairs of different people"
    )
  })
}

kinship_doubled <- "The coefficients were read as kinship, and doubled."

# Kinship is half of relatedness. People with one genotype show which of the two was given, and
# without those only the name can.
pairs_scale <- function(links, people) {
  are_clones <- links$first == links$second |
    people$mz_set[links$first] == people$mz_set[links$second]
  clones <- links$value[which(are_clones)]
  choice <- if (length(clones) > 0) {
    if (abs(stats::median(clones) - 0.5) < 0.15) {
      new_choice(
        "MZ twins, or people paired with themselves, have coefficients near 1/2.", kinship_doubled,
        "relatedness = a table that pairs everyone with themselves at 1"
      )
    }
  } else if (is_called_kinship(links)) {
    new_choice(
      paste0("The coefficients are called ", links$name, "."), kinship_doubled,
      "another name for that column"
    )
  }
  list(unit = if (is.null(choice)) 1 else 0.5, choice = choice)
}

# Coefficients that go up to about 1/4 are the kinship of siblings or the relatedness of half
# siblings, so their name must say which. SOLAR's phi2 is twice the kinship.
is_called_kinship <- function(links) {
  name <- tolower(gsub("([a-z])([A-Z])", "\\1_\\2", links$name))
  largest <- max(links$value, 0)
  is_twice <- grepl("phi_?2|(2|two|twice)[_.x*]?(phi|kin)", name)
  if (!is_twice && grepl("kinship|co.?ancestry|(^|[^a-z])(kin|phi|theta)([^a-z]|$)", name)) {
    return(largest < 0.75)
  }
  is_relatedness <- is_twice || grepl("relat|pi.?hat|ibd|grm|additive|^(r|a|rel)$", name)
  if (!is_relatedness && largest > 0.177 && largest < 0.354) {
    abort_heritwin(c(
      "The coefficients in {.field {links$name}} go up to {signif(largest, 2)}. They could be
       kinship, which is 1/4 for siblings, or relatedness, which is 1/2 for them.",
      i = "Say which, by calling that column {.field kinship} or {.field relatedness}."
    ))
  }
  FALSE
}

negligible_eigenvalue <- 0.01
lowest_mended_eigenvalue <- -0.5

# Rounding, thresholds and missing genotypes leave a singular matrix short of semi-definite, the
# more so the larger it is. Such a family of the `source` takes the nearest matrix that is not.
# One that is too large for any model but AE is mended when it is decomposed, which costs nothing.
with_definite_families <- function(source, links, people) {
  is_own <- links$first == links$second
  # By Gershgorin's theorem, which spares the families of two.
  margin <- group_sums(ifelse(is_own, links$value, -abs(links$value)), links$first)
  doubtful <- source$family[sort(unique(links$first))[margin < -negligible_eigenvalue]]
  # The links of a dense matrix hold all of its entries only in such families.
  if (!is.null(links$gather)) doubtful <- c(doubtful, source$family[source$size > 2])
  too_large <- which(tabulate(source$family[people$is_analysed]) > max_dense_family)
  values <- attr(source, "values")
  lowest <- 0
  for (members in split(seq_len(nrow(people)), source$family)[setdiff(doubtful, too_large)]) {
    at <- source$offset[members[1]] + seq_len(length(members)^2)
    mended <- nearest_definite(square_matrix(values[at]), people$person[members])
    if (mended$lowest < 0) values[at] <- mended$x
    lowest <- min(lowest, mended$lowest)
  }
  structure(source, values = values, choice = eigenvalues_choice(lowest))
}

# The matrix `x`, and the `lowest` eigenvalue that had to be raised, or 0.
nearest_definite <- function(x, ids) {
  if (has_eigenvalues_above(x, -negligible_eigenvalue)) {
    return(list(x = x, lowest = 0))
  }
  spectrum <- check_nearly_definite(matrix_spectrum(x), ids)
  negative <- spectrum$values < 0
  excess <- sqrt(-spectrum$values[negative]) * t(spectrum$vectors[, negative, drop = FALSE])
  list(x = x + crossprod(excess), lowest = min(spectrum$values))
}

eigenvalues_choice <- function(lowest) {
  if (lowest < 0) {
    new_choice(
      sprintf("The coefficients have eigenvalues down to %.2g, as gaps in genotypes give.", lowest),
      "Negative eigenvalues were set to 0.", "relatedness = a semi-definite matrix"
    )
  }
}

check_nearly_definite <- function(spectrum, ids) {
  size <- length(ids)
  if (spectrum$values[size] < if (size > max_family_size) lowest_mended_eigenvalue else -0.1) {
    weight <- abs(spectrum$vectors[, size])
    abort_for_people(
      ids[weight > max(weight) / 3], "coefficients that no people can have together",
      "{.arg relatedness} must be positive semi-definite. Look for a pair that is missing or wrong."
    )
  }
  spectrum
}
