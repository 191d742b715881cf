# The fuzzer. A case is one of `small_calls` with its data or an argument damaged, followed by
# methods on whatever it returns. Its seed fixes it, and `Rscript tools/fuzz.R <seed>` replays it.
#
# Each call must end in a finite result, or in one that says why it is not, or in a heritwin_error.

# Valid arguments for methods. Whichever a method takes may be given to it.
method_arguments <- alist(
  newdata = newdata, ndraws = 20, nsim = 2, level = 0.8, re_formula = NA, point = "mode",
  interval = "hdi", summary = FALSE, cluster = TRUE, haufe = TRUE, adjust = "se", parm = 1,
  type = one_of(c(
    "link", "twins", "paths", "shares", "qq", "roc", "accuracy", "tuning", "correlations",
    "scree", "scores", "stat"
  ))
)

# Columns in which the help pages allow NA or an infinite value.
open_columns <- c(
  "std.error", "statistic", "p.value", "p", "p_fdr", "p_fwe", "chisq", "df", "rhat", "ess_bulk",
  "ess_tail", "divergent", "chance", "chance_max", "trials", "width_h2", "width_c2", "cluster",
  "rG"
)

# Returns a row per call made: its `outcome` ("result", "refusal" or "fault") and any `problem`.
fuzz_cases <- function(seeds, methods = 3, inputs = small_inputs()) {
  force(inputs)
  vctrs::vec_rbind(!!!lapply(seeds, function(seed) {
    cbind(seed, withr::with_seed(seed, fuzz_case(seed, methods, rlang::env_clone(inputs))))
  }))
}

fuzz_case <- function(seed, methods, env) {
  story <- names(small_calls)[seed %% length(small_calls) + 1]
  note <- function(text) story <<- paste(story, text)
  call <- small_calls[[story]]
  clean <- env[[c(intersect(all.vars(call), c("trials", "families")), "people")[1]]]
  used <- words_in(call)
  call <- damage_call(call, env, note)
  first <- attempt(call, env)
  rows <- list(cbind(call = story, first$row))
  env$x <- first$value
  for (call in method_calls(env$x, methods)) {
    story <- paste(rows[[1]]$call, "|", deparse1(call))
    if ("newdata" %in% names(call)) env$newdata <- damage_table(clean, used, note)
    rows <- c(rows, list(cbind(call = story, attempt(call, env, first$excused)$row)))
  }
  vctrs::vec_rbind(!!!rows)
}

words_in <- function(call) {
  if (is.call(call)) unlist(lapply(as.list(call)[-1], words_in)) else as.character(call)
}

# Damages the inputs in `env`, and returns the call to make on them.
damage_call <- function(call, env, note) {
  tables <- intersect(all.vars(call), c("people", "trials", "wide", "again", "families"))
  reads <- "save_table" %in% all.names(call)
  if (stats::runif(1) < 0.15 || length(tables) == 0 && !reads) {
    argument <- one_of(arguments_of(call))
    call <- with_argument(call, argument, one_of(c(odd_arguments, alist(, ))))
    note(paste("with", argument, "odd:", deparse1(call)))
    return(call)
  }
  if (reads) {
    save <- env$save_table
    env$save_table <- function(table) damage_file(save(table), note)
    return(call)
  }
  columns <- intersect(words_in(call), names(env[[tables[1]]]))
  name <- one_of(tables)
  env[[name]] <- damage_table(env[[name]], words_in(call), note)
  renames <- stats::runif(1) < 0.25 && length(columns) > 0
  if (renames) damage_name(one_of(columns), call, tables, env, note) else call
}

damage_name <- function(old, call, tables, env, note) {
  new <- one_of(odd_names)
  note(paste(old, "as", encodeString(strtrim(new, 20))))
  for (name in tables) names(env[[name]])[names(env[[name]]) %in% old] <- new
  rename_in_call(call, old, new)
}

definition_of <- function(call) {
  name <- as.character(call[[1]])
  is_table <- name == "genetic_cor" && is.name(call[[2]])
  get(if (is_table) "genetic_cor.data.frame" else name, asNamespace("heritwin"))
}

arguments_of <- function(call) names(formals(definition_of(call)))

# An empty `value` leaves the argument out.
with_argument <- function(call, argument, value) {
  if (argument == "...") argument <- "unknown"
  if (!identical(call[[2]], quote(x))) call <- match.call(definition_of(call), call)
  call <- as.list(call)
  as.call(c(call[rlang::names2(call) != argument], if (!rlang::is_missing(value)) {
    stats::setNames(list(value), argument)
  }))
}

# `count` of the calls that can be made on `x`.
method_calls <- function(x, count) {
  methods <- methods_for(x)
  if (length(methods) == 0) {
    return(list())
  }
  calls <- c(
    Map(method_call, names(methods), methods),
    if (stats::runif(1) < 0.2) quote(twin_report(x, tempfile(fileext = ".html"))),
    if (inherits(x, "twin_table")) alist(x[0, ], x[1, ], x[-1]),
    if (inherits(x, "twin_hlm")) quote(posterior::as_draws_df(x)),
    if (inherits(x, c("twin_sem", "twin_hlm"))) {
      alist(twin_side_by_side(a = x), twin_plan(pilot = x), twin_compare(x))
    }
  )
  unname(calls[sample(length(calls), min(count, length(calls)))])
}

# Mostly with valid arguments, and sometimes with an odd one.
method_call <- function(generic, arguments) {
  given <- method_arguments[names(method_arguments) %in% arguments]
  call <- as.call(c(as.name(generic), quote(x), given[stats::runif(length(given)) < 0.4]))
  if (stats::runif(1) > 0.15) {
    return(call)
  }
  with_argument(call, one_of(arguments), one_of(odd_arguments))
}

# Makes one call, and shows its result as a console would. A warning of ours excuses what is not
# finite in the result, and so does one that was given when `x` was made.
attempt <- function(call, env, excused = FALSE) {
  withr::local_options(cli.progress_show_after = Inf, mc.cores = 2)
  withr::local_pdf(NULL)
  # An odd value can be a valid name for a file.
  withr::local_dir(tempdir())
  withr::local_output_sink(nullfile())
  value <- problem <- NULL
  fault <- function(condition) {
    where <- deparse(conditionCall(condition))[1]
    problem <<- c(problem, paste(conditionMessage(condition), "in", where))
  }
  on_warning <- function(warning) {
    # loo's own diagnostics are part of its result, and a short chain's draws are still numbers.
    text <- conditionMessage(warning)
    is_others <- grepl("Pareto", text) || is_callers_error(warning)
    if (!inherits(warning, "heritwin_warning") && !is_others) fault(warning)
    excused <<- excused || !grepl("The sampler", text)
    tryInvokeRestart("muffleWarning")
  }
  setTimeLimit(cpu = as.double(Sys.getenv("HERITWIN_FUZZ_SECONDS", 120)))
  on.exit(setTimeLimit(), add = TRUE)
  outcome <- tryCatch(
    withCallingHandlers(warning = on_warning, suppressMessages({
      value <- eval(call, env)
      show_result(value)
      "result"
    })),
    heritwin_error = function(error) "refusal",
    error = function(error) if (is_callers_error(error)) "refusal" else fault(error),
    interrupt = function(condition) problem <<- "did not finish"
  )
  if (identical(outcome, "result") && !excused) {
    problem <- c(problem, not_finite(value, deparse(call[[1]])[1], env$x))
  }
  if (!is.null(problem)) outcome <- "fault"
  list(value = value, excused = excused, row = data.frame(outcome, problem = c(problem, NA)[1]))
}

# R itself reports an object that does not exist, a sum of factors or the mean of a fit, in the
# caller's expression.
is_callers_error <- function(condition) {
  where <- deparse(conditionCall(condition))[1]
  grepl("no_such_object", conditionMessage(condition)) || identical(where, "mean.default(fit)") ||
    grepl("^Ops[.](factor|ordered)[(](mmm, each|fam, 4|[(]fam%%4)", where)
}

show_result <- function(value) {
  if (inherits(value, "ggplot")) {
    ggplot2::ggplot_build(value)
  } else if (any(grepl("twin|summary", class(value)))) {
    print(value)
  }
}

may_have_gaps <- function(generic, x) {
  any(
    # Values per row of the data have gaps wherever the data do. Reshaping changes no value.
    grepl("predict|fitted|residuals|simulate|aggregate|read_|\\[", generic),
    # Table 1 leaves empty what a kind of trait lacks.
    inherits(x, "twin_describe"),
    # One zygosity gives its correlation and no shares, as the result's notes say.
    inherits(x, "twin_falconer") && length(x$groups) == 1
  )
}

# The rows in which the help pages allow a gap.
is_explained <- function(table) {
  column <- function(names) c(as.list(table)[intersect(names, names(table))], NA)[[1]]
  lower <- column(c("lower", "conf.low"))
  upper <- column(c("upper", "conf.high"))
  # A share of no variance is NA, within its whole range.
  has_no_variance <- is.na(column("estimate")) & lower %in% 0 & upper %in% c(0.5, 1)
  # A share of a covariance that may be zero has no finite limits.
  is_unbounded <- inherits(table, "twin_cor") & column("component") %in% share_names
  is_unbounded <- is_unbounded & lower %in% -Inf & upper %in% Inf
  rep_len(!column("status") %in% c("ok", "", NA) | has_no_variance | is_unbounded, nrow(table))
}

not_finite <- function(value, generic, x) {
  # A comparison leaves empty what a model lacks. A scan has its statuses in its own table.
  if (inherits(value, "twin_comparison") || inherits(x, "twin_comparison") ||
    generic %in% c("heritability", "coef") && inherits(x, "twin_scan")) {
    return(NULL)
  }
  has_gaps <- may_have_gaps(generic, x)
  is_bad <- function(x) is.numeric(x) && !all(is.finite(x) | has_gaps & is.na(x))
  if (is.data.frame(value)) {
    unexplained <- !is_explained(value)
    # The columns before `term` say what a row is about. A coefficient has no value of a moderator.
    is_key <- seq_along(value) < match("term", names(value), 0)
    columns <- as.list(value)[!names(value) %in% open_columns & !is_key & generic != "twin_long"]
    bad <- names(Filter(function(x) is_bad(vctrs::vec_slice(x, unexplained)), columns))
  } else {
    bad <- if (is_bad(value)) "the result"
  }
  if (length(bad) > 0) paste("not finite:", toString(bad))
}

expect_no_faults <- function(rows) {
  faults <- rows[rows$outcome == "fault", ]
  testthat::expect_equal(paste(faults$seed, faults$call, faults$problem), character())
}
