# The sample in a report: who was analysed, and Table 1. Several results share one Table 1.

# The counts, means and prevalences of a fit's traits and ages. Correlations depend on a model's
# covariates, so they stand with each model's results, and only there.
table_one <- function(fit) {
  sample <- if (!has_kin(fit$data)) unless_refused(sample_of_fit(fit, age_columns(fit)))
  if (!is.null(sample)) {
    notes <- c(sampling_weights_note(fit), from_kinds(fit$data, "table_notes"))
    if (is_recruited(fit$data)) {
      notes <- c(notes, "These figures describe the probands' families, and not the population.")
    }
    table <- describe_cells(sample)
    # These tell whether two results describe the same people, even after counts are rounded.
    sums <- rowsum(table$people * cbind(1, table$mean, table$prevalence), table$trait, na.rm = TRUE)
    totals <- apply(signif(sums, 10), 1, toString)
    list(table = table, levels = sample$levels, notes = notes, totals = totals)
  }
}

# A fit keeps only its model's columns, so these are covariates, moderators or times.
age_columns <- function(fit) {
  frame <- fit$data$frame
  is_age <- grepl("(^|[^a-z])age([^a-z]|$|y|mo)", tolower(names(frame)), useBytes = TRUE)
  is_number <- vapply(frame, function(x) is.numeric(x) && NCOL(x) == 1, TRUE)
  setdiff(names(frame)[is_age & is_number], colnames(fit$data$y))
}

# `descriptions` has a table_one() for each result, or NULL. A trait that several results have of
# the same people appears once, in the finest groups. Where the people differ, its name says which
# results each version belongs to.
merge_descriptions <- function(descriptions) {
  blocks <- lapply(descriptions, function(x) {
    if (!is.null(x)) vctrs::vec_split(x$table, x$table$trait)
  })
  blocks <- vctrs::vec_rbind(!!!unname(blocks), .names_to = "result")
  if (nrow(blocks) == 0) {
    return(NULL)
  }
  totals <- unlist(use.names = FALSE, lapply(descriptions, function(x) {
    x$totals[unique(x$table$trait)]
  }))
  versions <- vctrs::vec_split(blocks, data.frame(trait = blocks$key, totals))
  finest <- lapply(versions$val, function(x) x$val[[which.max(vapply(x$val, nrow, 0L))]])
  results <- lapply(versions$val, `[[`, "result")
  trait <- versions$key$trait
  owners <- paste(ifelse(lengths(results) > 1, "results", "result"), vapply(results, toString, ""))
  names <- ifelse(vctrs::vec_duplicate_detect(trait), sprintf("%s (%s)", trait, owners), trait)
  tables <- Map(replace, finest, "trait", names)[order(group_index(trait))]
  levels <- unlist(lapply(unname(descriptions), `[[`, "levels"), recursive = FALSE)
  list(
    table = vctrs::vec_rbind(!!!tables), levels = levels[!duplicated(names(levels))],
    notes = unique(unlist(lapply(descriptions, `[[`, "notes")))
  )
}

# The `text` and the `tables` that say who was analysed.
describe_census <- function(census) {
  if (!is.null(census)) {
    # Aliased columns are named after their levels, which could be people or families.
    notes <- sub("^(Dropped as aliased[^:]*):.*", "\\1: some columns.", census$notes)
    list(
      text = c(paste0("Analysed: ", format(census), "."), notes),
      tables = list(Families = census$families, "Rows left out" = census$left_out)
    )
  }
}

# Takes what several `chapters` say about their sample out of them. Returns the `shared` part, and
# the `chapters` that remain.
share_sample <- function(chapters) {
  descriptions <- lapply(chapters, `[[`, "description")
  described <- chapters[lengths(descriptions) > 0]
  tables <- unique(lapply(described, function(content) content$analysed$tables))
  shared <- list(
    description = merge_descriptions(descriptions), min_count = chapters[[1]][["min_count"]],
    analysed = list(tables = if (length(tables) == 1) tables[[1]])
  )
  chapters[lengths(descriptions) > 0] <- lapply(described, function(content) {
    if (length(tables) == 1) content$analysed$tables <- NULL
    content[names(content) != "description"]
  })
  list(shared = shared, chapters = chapters)
}

sample_markdown <- function(content, level) {
  description <- content$description
  markdown_section(
    "Sample", level, markdown_paragraphs(content$analysed$text),
    if (!is.null(description)) {
      tables <- lapply(titled_describe_tables(description), hide_counts, content$min_count)
      notes <- as_sentences(c(describe_notes(description), description$notes))
      c(markdown_tables(tables, level + 1), markdown_paragraphs(notes))
    },
    markdown_tables(c(content$analysed$tables, list("By method" = content$samples)), level + 1)
  )
}
