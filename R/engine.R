# The bridge to long jobs in C++: threads, seeds, progress and failures.

# Calls `work(job)`, where `job` is what glue::to_workers() takes. `steps` is the number of steps
# that the engine will count.
run_engine <- function(work, label, steps, cores) {
  longer <- the$wait
  own <- new_wait(label, steps, environment())
  show_wait(longer)
  job <- list(
    cores = usable_cores(cores),
    report = function(done) {
      if (is.null(longer)) show_wait(own, done) else show_wait(longer, part = part_done(own, done))
    }
  )
  call_engine(work(job))
}

# The engine's exceptions carry a message meant for users.
call_engine <- function(code) {
  tryCatch(code, "C++Error" = function(error) abort_heritwin("{conditionMessage(error)}"))
}

# RcppParallel's pool does not survive a fork, whoever started it, and one thread never touches it.
# It applies its own cap only to jobs that name no number of threads.
usable_cores <- function(cores) {
  cores <- check_count(cores, max = max_cores)
  if (cores == 1 || Sys.getpid() != the$loading_process || parallelly::isForkedChild()) {
    return(1L)
  }
  cap <- strtoi(Sys.getenv("RCPP_PARALLEL_NUM_THREADS"), 10L)
  min(cores, defaultNumThreads(), cap[isTRUE(cap > 0)])
}

# Without a seed, one is taken from the caller's stream, so that set.seed() fixes the result too.
resolve_seed <- function(seed) {
  if (is.null(seed) || identical(seed, NA)) {
    return(sample.int(.Machine$integer.max, 1))
  }
  check_count(seed, min = -.Machine$integer.max)
}

# For random work done in R. A seed leaves the caller's stream alone.
with_optional_seed <- function(seed, code) {
  if (is.null(seed)) code else withr::with_seed(resolve_seed(seed), code)
}
