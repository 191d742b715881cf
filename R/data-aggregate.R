#' Person means, contrasts and their standard errors
#'
#' Reduces trials to one row per person, for [twin_sem()]. Averaging leaves trial noise in the
#' means, which lowers their heritability. Pass the standard errors as `twin_sem(se = )` to remove
#' that bias, or model the trials with [twin_hlm()].
#'
#' A model takes standard errors as known, so they must be precise. By default they come from a
#' variance that is pooled over people, for each condition and zygosity. Pooled errors are right on
#' average even where people's SDs differ, and the robust intervals of [twin_sem()] allow for the
#' rest. By default, too, differences between conditions do not count as error in the overall mean.
#'
#' A person's own variance has two faults. It is zero for someone with a perfect score. And if the
#' trials are skewed or binary, its error goes together with the error of the mean. Shrinking it
#' towards the pooled variance does not remove the second fault.
#'
#' @param data Data frame with one row per trial.
#' @param response String: the numeric column to average.
#' @param id String: the column that identifies the family.
#' @param person String: the column that identifies the person. Its values may restart in each
#'   family.
#' @param condition String: a column of conditions, or `NULL`. See [twin_limits].
#' @param pooled Whose trials give the SD behind a person's standard error. `NULL` pools everyone of
#'   the same zygosity. It looks for a column of zygosity labels, or one called zyg or zygosity, and
#'   pools everyone if there is none. A character vector pools people who match in those columns.
#'   `TRUE` pools everyone. `FALSE` takes the person's own trials, and pools everyone for a person
#'   who has only one trial.
#' @param sd Logical: whether to add the SD of each person's own trials.
#' @inheritParams twin_sem
#' @param ... Must be empty.
#' @return A data frame with one row per person. It keeps every column that is constant within
#'   people, and for a response `rt` adds
#'
#' * `mean_rt`, `se_rt` and `n_rt`, over all trials;
#' * `mean_rt_con`, `se_rt_con` and `n_rt_con` for each condition, here `con`;
#' * `mean_rt_inc_minus_con` and `se_rt_inc_minus_con` for each condition minus the first;
#' * with `sd = TRUE`, `sd_rt` and `sd_rt_con`, which are NA for fewer than two trials. With few
#'   trials they are noisy, and their heritability is understated.
#'
#' A mean of no trials is NA. Rows without an id, a condition or a response are counted in a message
#' and in the attribute `left_out`.
#' @examples
#' # Synthetic data
#' trials <- expand.grid(trial = 1:10, cond = c("con", "inc"), subj = 1:2, fam = 1:3)
#' trials$rt <- rnorm(nrow(trials), 600 + 50 * (trials$cond == "inc"), 80)
#' twin_aggregate(trials, "rt", id = "fam", person = "subj", condition = "cond")
#' @export
twin_aggregate <- function(data, response, id, person, condition = NULL, pooled = NULL, sd = FALSE,
                           na_codes = NULL, ...) {
  check_no_dots(...)
  data <- recode_columns(data, response, NULL, na_codes)
  check_flag(sd)
  value <- check_numeric(plain_column(data[[check_column(response, data)]], response), response)
  family <- id_column(data, check_column(id, data))
  member <- id_column(data, check_column(person, data))
  level <- if (!is.null(check_optional_column(condition, data))) trial_conditions(data, condition)
  reasons <- list(is.na(family), is.na(member), is.na(value), is.na(level %||% value))
  names(reasons) <- c(
    "no family id", "no person id", paste("missing", c(response, condition %||% ""))
  )
  left_out <- count_left_out(reasons)
  if (sum(left_out$rows) == nrow(data)) abort_no_rows(left_out)

  placed <- which(!reasons[[1]] & !reasons[[2]])
  who <- group_index(family[placed], member[placed])
  value[any_reason(reasons)] <- NA
  kept <- person_columns(data, placed, who, family, exclude = c(response, condition))
  pools <- variance_pools(pooled, kept, data, max(who))
  added <- trial_statistics(value[placed], who, level[placed], response, pools, sd)
  kept <- kept[!names(kept) %in% names(added)]
  if (nrow(left_out) > 0) {
    lost <- paste0("Trials left out: ", toString(format_left_out(left_out)), ".")
    inform_heritwin(c(lost, codes_note(data)))
  }
  structure(vctrs::new_data_frame(c(kept, added)), left_out = left_out)
}

trial_conditions <- function(data, condition) {
  level <- factor(plain_column(data[[condition]], condition))
  check_size(nlevels(level), max_conditions, paste("conditions in", condition))
  level
}

# Each person's `pool`, whether their `own` variance comes first, and whether the overall mean's
# error comes from the variances `within_conditions`.
variance_pools <- function(pooled, people, data, count) {
  everyone <- rep(1L, count)
  if (rlang::is_bool(check_quoted(pooled))) {
    return(list(pool = everyone, own = !pooled, within_conditions = FALSE))
  }
  keys <- if (is.null(pooled)) zygosity_keys(people) else pooling_keys(pooled, people, data)
  list(pool = Reduce(group_index, keys, everyone), own = FALSE, within_conditions = TRUE)
}

pooling_keys <- function(pooled, people, data) {
  if (!is_text(pooled)) {
    abort_heritwin("{.arg pooled} must be `NULL`, `TRUE`, `FALSE` or the names of columns.")
  }
  varying <- setdiff(check_columns(pooled, data), names(people))
  if (length(varying) > 0) {
    abort_heritwin("{.arg pooled} names {.field {varying}}, which must have one value per person.")
  }
  lapply(pooled, id_column, data = people)
}

# The trials of MZ and DZ twins may differ in SD. One pool would turn that into heritability.
zygosity_keys <- function(people) {
  keys <- Map(function(column, name) {
    is_named <- grepl("^zyg(osity)?$", name, ignore.case = TRUE, useBytes = TRUE)
    if (!is_named && is.numeric(column) && is.null(attr(column, "labels"))) {
      return(NULL)
    }
    values <- id_column(people, name)
    distinct <- unique(values[!is.na(values)])
    kind <- sub("opposite_sex", "DZ", recognise_zygosity(value_captions(column, distinct)))
    if (all(c("MZ", "DZ") %in% kind)) kind[match(values, distinct)] else if (is_named) values
  }, people, names(people))
  utils::head(Filter(Negate(is.null), keys), 1)
}

trial_statistics <- function(value, who, level, response, pools, sd) {
  check_entries(max(who), 6 * nlevels(level), "the table of people by conditions")
  named <- function(statistics, ...) {
    if (!sd) statistics$sd <- NULL
    stats::setNames(statistics, paste(names(statistics), response, ..., sep = "_"))
  }
  cells <- lapply(seq_len(nlevels(level)), function(k) {
    mean_and_error(value, who, pools, which(as.integer(level) == k & !is.na(value)))
  })
  contrasts <- lapply(cells[-1], function(cell) {
    list(mean = cell$mean - cells[[1]]$mean, se = sqrt(cell$se^2 + cells[[1]]$se^2))
  })
  overall <- mean_and_error(value, who, pools)
  if (pools$within_conditions && length(cells) > 1) overall$se <- error_over_cells(cells, overall)
  c(
    named(overall),
    unlist(Map(named, cells, levels(level)), recursive = FALSE),
    unlist(
      Map(named, contrasts, sprintf("%s_minus_%s", levels(level)[-1], levels(level)[1])), FALSE
    )
  )
}

mean_and_error <- function(value, who, pools, rows = which(!is.na(value))) {
  value <- value[rows]
  who <- who[rows]
  n <- tabulate(who, length(pools$pool))
  person_sums <- function(x) replace(numeric(length(n)), n > 0, group_sums(x, who))
  mean <- person_sums(value) / n
  squares <- person_sums((value - mean[who])^2)
  df <- pmax(n - 1, 0)
  pool_df <- group_sums(df, pools$pool)[pools$pool]
  pooled <- group_sums(squares, pools$pool)[pools$pool] / pool_df
  pooled[pool_df < min_pool_df] <- sum(squares) / sum(df)
  se <- sqrt(ifelse(pools$own & df > 0, squares / df, pooled) / n)
  list(
    mean = replace(mean, n == 0, NA), se = replace(se, !is.finite(se), NA), n = n,
    sd = replace(sqrt(squares / df), df == 0, NA)
  )
}

# A pool with fewer degrees of freedom is too noisy, and takes the variance of everyone's trials.
min_pool_df <- 20L

# The error of a mean over all conditions: that of its cells, and that of a mix of conditions which
# is not the study's. With one trial per cell there is only the `overall` spread to go by.
error_over_cells <- function(cells, overall) {
  by_cell <- function(name) do.call(cbind, lapply(cells, `[[`, name))
  n <- by_cell("n")
  mix <- n / overall$n
  noise <- rowSums(replace(mix * by_cell("se"), n == 0, 0)^2)
  effects <- colMeans(by_cell("mean") - overall$mean, na.rm = TRUE)
  imbalance <- sweep(mix, 2, colSums(n) / sum(n)) %*% replace(effects, is.na(effects), 0)
  se <- sqrt(noise + drop(imbalance)^2)
  ifelse(is.finite(se) & overall$n > 0, se, overall$se)
}

# The columns that have one value per person. A blank in some of a person's rows is no second value.
person_columns <- function(data, placed, who, family, exclude) {
  wanted <- !names(data) %in% exclude & !duplicated(names(data))
  columns <- Filter(function(x) is.atomic(x) && NCOL(x) == 1, as.list(data)[wanted])
  values <- Map(function(column, name) {
    is_long <- inherits(column, "integer64")
    plain <- (if (is_long) id_column(data, name) else plain_column(column, name))[placed]
    known <- which(!is.na(plain))
    first <- known[match(seq_len(max(who)), who[known])]
    changes <- known[plain[known] != plain[first[who[known]]]]
    if (length(changes) == 0) {
      return(vctrs::vec_slice(column, placed[first]))
    }
    # Zygosity may be spelt in several ways, but it must not change.
    if (is.numeric(plain) || anyNA(recognise_zygosity(unique(plain[known])))) {
      return(NULL)
    }
    differs <- recognise_zygosity(plain[changes]) != recognise_zygosity(plain[first[who[changes]]])
    abort_two_zygosities(family[placed][changes[differs]])
    vctrs::vec_slice(column, placed[first])
  }, columns, names(columns))
  Filter(Negate(is.null), values)
}
