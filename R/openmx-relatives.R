# How an OpenMx script works out who is related to whom, from the same columns as the fit did.

# The script's `members`, for all rows of the data.
members_code <- function(fit, built, given, words) {
  data <- built$data
  columns <- fit$arguments
  labels <- zygosity_table(data$frame, given, columns)
  fields <- c(
    "zygosity", "opposite_sex"["OS" %in% data[["offsets"]] && any(labels$opposite_sex)],
    intersect("unshared", names(labels))
  )
  groups <- levels(data$people$group)
  group <- if (!is.null(columns$group)) {
    sprintf(
      "factor(paste(%s), %s, %s)", toString(column_code(columns$group)), values_code(groups),
      values_code(words$groups(groups))
    )
  }
  c(
    sprintf("label <- match(%s, %s)", column_code(columns$zyg), values_code(labels$label)),
    "members <- data.frame(", listed_code(as.list(c(
      "row = seq_len(nrow(rows))",
      sprintf("family = match(%1$s, %1$s, incomparables = NA)", column_code(columns$id)),
      sprintf("%s = %s[label]", fields, vapply(labels[fields], function(x) {
        values_code(as.vector(x))
      }, "")),
      paste("group =", group %||% '""'), 'stratum = ""'
    ))), ")",
    strata_code(built, columns)
  )
}

# What each `label` of the zygosity column means.
zygosity_table <- function(frame, given, columns) {
  table <- read_zygosity(frame, columns$zyg, columns$MZ, columns$DZ)
  table$label <- id_column(frame, columns$zyg)
  table <- vctrs::vec_unique(vctrs::new_data_frame(table))
  table[order(table$zygosity, table$label, na.last = NA, method = "radix"), ]
}

# As in sem_strata() and twin_order().
strata_code <- function(built, columns) {
  by <- built$model$means
  if (by == "none") {
    return(NULL)
  }
  has_siblings <- "sibling" %in% sem_strata(built$data, by)
  second <- if (is.null(columns$twinnum)) {
    'duplicated(members[c("family", "zygosity")])'
  } else {
    numbers <- id_column(built$data$frame, columns$twinnum)[built$data$rows]
    first <- numbers[match(1L, built$data$people$twin)]
    paste(column_code(columns$twinnum), "!=", values_code(first))
  }
  c(
    "members$stratum <- members$zygosity",
    if (!has_siblings) 'members$stratum[members$zygosity %in% "sibling"] <- "DZ"',
    if (by == "order") {
      c(
        sprintf('members$twin <- 1 + (members$zygosity == "sibling" | %s)', second),
        'members$stratum <- sub("sibling2", "sibling", paste0(members$stratum, members$twin))'
      )
    }
  )
}

pairs_start <- r"--(
members$person <- seq_len(nrow(members))
sorted <- order(members$family, members$group, members$zygosity, members$stratum)
members$place[sorted] <- sequence(rle(members$family[sorted])$lengths)

# A family's twins were born together, unless they make both an MZ and a DZ pair.
count <- function(zygosity) ave(members$zygosity == zygosity, members$family, FUN = sum)
members$birth <- ifelse(count("MZ") > 1 & count("DZ") > 1, members$zygosity, "twin")
members$birth[members$zygosity == "sibling"] <- which(members$zygosity == "sibling")
)--"

known_function <- r"--(
# An unknown parent or home is the co-twin's, or else the first one known in the family.
known <- function(ids) {
  twins <- ifelse(members$zygosity == "sibling", NA, paste(members$family, members$zygosity))
  closeness <- match(members$zygosity, c("MZ", "DZ", "sibling"))
  for (set in list(twins, members$family)) {
    first <- order(closeness, ids, na.last = NA, method = "radix")
    ids <- ifelse(is.na(ids), ids[first][match(set, set[first], incomparables = NA)], ids)
  }
  match(ids, ids)
}
)--"

pairs_table <- r"--(
pairs <- merge(members, members, by = "family", suffixes = 1:2)
pairs <- pairs[order(pairs$family, pairs$place1, pairs$place2), ]
same <- function(name) pairs[[paste0(name, 1)]] == pairs[[paste0(name, 2)]]
pairs$relation <- ifelse(same("birth"), "DZ", "sibling")
pairs$relation[pairs$zygosity1 == "MZ" & pairs$zygosity2 == "MZ"] <- "MZ"
)--"

half_sibling_lines <- r"--(
pairs$relation[same("mother") != same("father")] <- "half sibling"
unrelated <- !same("mother") & !same("father")
pairs$relation[unrelated] <- ifelse(same("household"), "adoptive or step", "unrelated")[unrelated]
pairs$together <- same("household")
pairs$twins <- same("mother") & same("birth")
)--"

# The script's `pairs`, and the table of what they have `shared`.
relations_code <- function(fit, built, words) {
  parents <- parents_code(fit)
  c(
    code_lines(pairs_start), parents, "", "# Every two members of a family.",
    code_lines(pairs_table), if (!is.null(parents)) code_lines(half_sibling_lines),
    'pairs$relation[same("person")] <- "self"',
    if ("OS" %in% built$data[["offsets"]]) opposite_sex_code(built$data),
    "", shared_code(built$kernels, words, !is.null(parents), built$model$means == "order")
  )
}

# As in family_ties(). NULL where all are full siblings in one home.
parents_code <- function(fit) {
  columns <- fit$arguments
  roles <- c(mother = 2, father = 1, household = Inf)
  read <- read_zygosity(fit$data$frame, columns$zyg, columns$MZ, columns$DZ)
  if (is.null(c(unlist(columns[names(roles)]), read$unshared))) {
    return(NULL)
  }
  c("", code_lines(known_function), unlist(lapply(names(roles), function(role) {
    ids <- sprintf("as.vector(%s)", column_code(columns[[role]]))
    c(
      paste("ids <-", if (length(ids) > 0) ids else "rep(NA, nrow(rows))"),
      if (length(ids) > 0 && role != "household") "ids[ids %in% 0] <- NA",
      paste0("members$", role, " <- ", if (any(read$unshared >= roles[[role]], na.rm = TRUE)) {
        is_own <- paste("is.na(ids) & members$unshared >=", roles[[role]])
        sprintf("ifelse(%s, -members$person, known(ids))", is_own)
      } else {
        "known(ids)"
      })
    )
  })))
}

# As in with_sexes_apart().
opposite_sex_code <- function(data) {
  sexes <- data[["sexes"]]
  differ <- if (!is.null(sexes)) "sex[pairs$person1] != sex[pairs$person2]"
  signs <- c(if (any(data$people$opposite_sex)) "pairs$opposite_sex1 | pairs$opposite_sex2", differ)
  c(
    "", "# DZ twins of opposite sex have a covariance of their own.",
    if (!is.null(sexes)) {
      sprintf("sex <- match(%s, %s)", column_code(sexes$column), values_code(sexes$values))
    },
    'dz <- pairs$relation == "DZ" & same("group")',
    sprintf("unlike <- pairs$person1[which(dz & (%s))]", paste(signs, collapse = " | ")),
    'pairs$relation[dz & pairs$person1 %in% unlike & pairs$person2 %in% unlike] <- "OS"',
    if ("OS sibling" %in% data$offsets) {
      c(
        'siblings <- pairs$relation == "sibling" & same("group")',
        sprintf('pairs$relation[which(siblings & %s)] <- "OS sibling"', differ)
      )
    }
  )
}

# The kernels as a table, with only the keys that tell its rows apart.
shared_code <- function(kernels, words, has_parents, has_order) {
  pairs <- kernels$pairs
  keys <- list(
    relation = pairs$relation, together = pairs$C == 1, twins = pairs$T == 1,
    groups = script_places(as.character(pairs$group1), as.character(pairs$group2), words),
    stratum1 = as.character(pairs$stratum), order = pairs$order
  )
  keys <- keys[c(TRUE, has_parents, has_parents, TRUE, TRUE, has_order)]
  weights <- as.list(as.data.frame(kernels$shared))
  names(weights) <- words$components(colnames(kernels$shared))
  count <- function(columns) max(group_index(!!!unname(columns)))
  for (name in rev(names(keys)[-1])) {
    fewer <- keys[names(keys) != name]
    if (count(fewer) == count(c(fewer, weights))) keys <- fewer
  }
  table <- vctrs::vec_unique(vctrs::new_data_frame(c(keys, weights)))
  table <- table[order(-match(table$relation, rownames(relation_weights), 0)), ]
  table$relation <- sub("(.* .*)", "'\\1'", table$relation)
  c(
    "# How much of each component two members share.",
    'shared <- read.table(header = TRUE, check.names = FALSE, text = "', table_code(table), '")',
    paste("components <-", values_code(names(weights))),
    if ("groups" %in% names(keys)) code_lines(pair_groups),
    if ("order" %in% names(keys)) "pairs$order <- pairs$twin1 - pairs$twin2",
    "keys <- setdiff(names(shared), components)",
    "pairs$kind <- match(do.call(paste, pairs[keys]), do.call(paste, shared[keys]))"
  )
}

pair_groups <- r"--(
ends <- lapply(list(pmin, pmax), function(end) {
  levels(members$group)[end(as.integer(pairs$group1), as.integer(pairs$group2))]
})
pairs$groups <- ifelse(same("group"), ends[[1]], paste0(ends[[1]], "_", ends[[2]]))
)--"
