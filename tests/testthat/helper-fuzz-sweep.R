# The sweep: every odd value in every argument of a small call, and of the methods on its result.

# Returns a row per call made, as fuzz_cases() does. `worded` is kept from one sweep to the next.
sweep_arguments <- function(name, values = odd_arguments, env = small_inputs(),
                            worded = new.env()) {
  env <- rlang::env_clone(env)
  call <- with_results_made(small_calls[[name]], env)
  env$x <- run_small_call(name, env)
  methods <- methods_for(env$x)
  methods <- methods[!duplicated(names(methods))]
  targets <- c(list(call), lapply(names(methods), function(generic) call(generic, quote(x))))
  # as.data.frame() has `optional` only because its generic has.
  arguments <- lapply(c(list(arguments_of(call)), unname(methods)), setdiff, c("...", "optional"))
  rows <- lapply(values, function(value) {
    local_cheap_refusals(worded, deparse1(value))
    Map(function(target, argument) {
      label <- sprintf("%s | %s(%s = %s)", name, deparse(target[[1]]), argument, deparse1(value))
      cbind(call = label, attempt(with_argument(target, argument, value), env)$row)
    }, rep(targets, lengths(arguments)), unlist(arguments))
  })
  vctrs::vec_rbind(!!!unlist(unname(rows), recursive = FALSE))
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
# message is worded once for each `value`, and after that is raised as its template.
local_cheap_refusals <- function(worded, value, frame = parent.frame()) {
  namespace <- asNamespace("heritwin")
  abort <- namespace$abort_heritwin
  rlang::env_binding_unlock(namespace, "abort_heritwin")
  withr::defer(rlang::env_binding_lock(namespace, "abort_heritwin"), frame)
  cheaply <- function(message, ..., env = parent.frame()) {
    key <- rlang::hash(list(message, value))
    if (isTRUE(worded[[key]])) stop(errorCondition(message[[1]], class = "heritwin_error"))
    withCallingHandlers(abort(message, ..., env = env), heritwin_error = function(error) {
      worded[[key]] <- is.character(conditionMessage(error))
    })
  }
  rlang::local_bindings(abort_heritwin = cheaply, .env = namespace, .frame = frame)
}
