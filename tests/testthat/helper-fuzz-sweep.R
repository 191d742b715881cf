# The sweep: every odd value in every argument of a small call, and of the methods on its result.

# Returns a row per call made, as fuzz_cases() does. `seen` is kept from one sweep to the next.
sweep_arguments <- function(name, values = odd_arguments, env = small_inputs(), seen = new.env()) {
  env <- rlang::env_clone(env)
  call <- with_results_made(small_calls[[name]], env)
  env$x <- run_small_call(name, env)
  methods <- methods_for(env$x)
  methods <- methods[!duplicated(names(methods))]
  targets <- c(list(call), lapply(names(methods), function(generic) call(generic, quote(x))))
  # as.data.frame() has `optional` only because its generic has.
  arguments <- lapply(c(list(arguments_of(call)), unname(methods)), setdiff, c("...", "optional"))
  local_cheap_refusals(seen)
  rows <- Map(
    function(target, argument) sweep_argument(target, argument, values, env, seen),
    rep(targets, lengths(arguments)), unlist(arguments)
  )
  rows <- vctrs::vec_rbind(!!!unname(rows))
  replace(rows, "call", list(paste(name, "|", rows$call)))
}

probe_values <- alist(NA, "{x}", c(0.1, NA), list(1, "y"))

# Most calls of one function check an argument in the same way. Where the probes meet the same
# messages as in an earlier call, the values that were refused there are not tried again.
sweep_argument <- function(call, argument, values, env, seen) {
  # An empty list of differences is valid, and starts a simulation.
  if (call[[1]] == "twin_plan" && argument %in% c("sex", "moderator")) call$replicates <- 1
  try_value <- function(value) {
    seen$value <- deparse1(value)
    seen$message <- NULL
    row <- attempt(with_argument(call, argument, value), env)$row
    label <- sprintf("%s(%s = %s)", deparse(call[[1]]), argument, seen$value)
    vctrs::data_frame(call = label, row, message = toString(seen$message))
  }
  try_values <- function(values) vctrs::vec_rbind(!!!lapply(values, try_value))
  probes <- try_values(probe_values)
  key <- rlang::hash(list(call[[1]], class(env$x), argument, probes$message))
  labels <- vapply(values, deparse1, "")
  is_new <- !labels %in% c(seen[[key]], vapply(probe_values, deparse1, ""))
  rows <- try_values(values[is_new])
  seen[[key]] <- c(seen[[key]], labels[is_new][rows$outcome == "refusal"])
  vctrs::vec_rbind(probes, rows)[c("call", "outcome", "problem")]
}

# The same call, but the fits among its arguments are made once, and kept in `env`.
with_results_made <- function(call, env) {
  for (i in seq_along(call)[-1]) {
    if (is.call(call[[i]]) && startsWith(deparse1(call[[i]][[1]]), "twin_")) {
      name <- paste0("made", i)
      env[[name]] <- suppressMessages(suppressWarnings(eval(call[[i]], env), "heritwin_warning"))
      call[[i]] <- as.name(name)
    }
  }
  call
}

# Wording a message takes most of a refusal's time, and can itself fail on an odd value. So each
# `message` is worded once for each `seen$value`, and after that is raised as its template.
local_cheap_refusals <- function(seen, frame = parent.frame()) {
  namespace <- asNamespace("heritwin")
  abort <- namespace$abort_heritwin
  rlang::env_binding_unlock(namespace, "abort_heritwin")
  withr::defer(rlang::env_binding_lock(namespace, "abort_heritwin"), frame)
  cheaply <- function(message, ..., env = parent.frame()) {
    seen$message <- message
    key <- rlang::hash(list(message, seen$value))
    if (isTRUE(seen[[key]])) stop(errorCondition(message[[1]], class = "heritwin_error"))
    withCallingHandlers(abort(message, ..., env = env), heritwin_error = function(error) {
      seen[[key]] <- is.character(conditionMessage(error))
    })
  }
  rlang::local_bindings(abort_heritwin = cheaply, .env = namespace, .frame = frame)
}
