#' What results, plots and reports reveal about participants
#'
#' Twin data are often restricted. This page says which results hold people's data, and how to make
#' a report that meets a registry's rule on small counts.
#'
#' @section Which results hold no one's data:
#' A result that you save with [saveRDS()] holds everything that is in it, and not only what it
#' prints.
#'
#' | Result | Holds individuals' data | What it holds of them |
#' |---|---|---|
#' | A fit from [twin_sem()] or [twin_sem_wide()] | Yes | The model's columns, with the ids |
#' | A fit from [twin_hlm()] | Yes | The model's columns, with the ids |
#' | [twin_factors()] | Yes | Each person's factor scores |
#' | [twin_identify()] | Yes | Each person's row number and rank |
#' | [twin_long()], [twin_aggregate()] and the readers of files | Yes | They return data |
#' | `predict()`, `residuals()` and `ranef()` | Yes | A value for each person or trial |
#' | `plot(fit, "twins")` of a numeric trait | Yes | A point for each pair, without ids |
#' | A `pp_check()` that draws each response | Yes | The responses, without ids |
#' | Any other plot | No | |
#' | [heritability()], [genetic_cor()], [twin_paths()] and [twin_compare()] | No | |
#' | [twin_describe()], [twin_falconer()] and [twin_cotwin()] | No | |
#' | [twin_bootstrap()] and [twin_pool()] | No | |
#' | [twin_scan()] and the maps of [write_maps()] | No | |
#' | [twin_classify()], [twin_agreement()] and [twin_domains()] | No | |
#' | [twin_reliability()], [twin_side_by_side()] and [twin_plan()] | No | |
#' | The script that [twin_openmx()] writes | No | |
#' | [twin_report()] | No | |
#'
#' Keep the results marked "Yes" where you keep the data. The others hold only summaries, but their
#' counts are exact, and can be small. Only a report can hide those.
#'
#' @section Ids:
#' Prints, plots and reports show no id. A column counts as an id if the model names it as one, or
#' if most of its values occur in only one or two families. Coefficients that are named after its
#' values, as those of `factor(mother)` are, are left out. If a formula compares it with a constant,
#' as in `I(fam == "F12")`, the constant is shown as `...`. A result that does not keep its columns
#' cannot tell which are ids, so it masks every such constant.
#'
#' @section Small counts:
#' `twin_report(fit, file, min_count = 5)` shows no count of people, pairs, families or rows that is
#' below 5. Hiding a count is not enough if a reader can work it out from the rest, so the report
#' changes in all of these ways.
#'
#' * Counts from 0 to 4 appear as `<5` in tables, and as "fewer than 5" in sentences.
#' * All other counts are rounded to a multiple of 5, so that no hidden count is the difference of
#'   two others. They need not add up to their totals.
#' * Kinds of family that occur fewer than 5 times are merged as "other".
#' * Percentages come from the rounded counts. They are left blank if fewer than 5 people are
#'   affected, or fewer than 5 are unaffected.
#' * A mean of fewer than 5 people is left blank. So is the mean of an ordered trait, which could
#'   give the count of each level.
#' * A twin correlation or a concordance is left out if it rests on fewer than 5 pairs. For a trait
#'   with two values, it needs 5 pairs with both twins affected, 5 with one, and 5 with neither.
#' * The table of coefficients is left out if fewer than 5 families have some level of a categorical
#'   trait or covariate. That includes a trait's levels within a group or a covariate's level. The
#'   report of a bootstrap then leaves out the coefficients, and any `statistic` of your own.
#' * The counted concordances and the BIC are left out, because they give exact counts. So are the
#'   plots from which people can be counted, and those of predictive checks.
#' * A co-twin control or an identification whose estimates would give a small count away is
#'   refused.
#'
#' Two limits remain. First, a model's estimates, such as its heritability, are still shown. They
#' depend on every cell of the data, so in a small sample an expert could use them to narrow a
#' hidden count down. The report warns of this where it has left rows out. Second, each report is
#' protected on its own, and several reports on nearly the same people can reveal more together.
#' Your registry's own check of what leaves it therefore still applies.
#' @name twin_privacy
NULL
