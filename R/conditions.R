# Every error and warning of the package starts here. `message` is a cli template: users' text goes
# in as a {value}, never pasted into the template, so that it is not evaluated.

abort_heritwin <- function(message, ..., env = parent.frame()) {
  cli::cli_abort(message, ..., class = "heritwin_error", call = user_call(), .envir = env)
}

warn_heritwin <- function(message, env = parent.frame()) {
  cli::cli_warn(message, class = "heritwin_warning", .envir = env)
}

# The outermost call into the package, which is the one that the user wrote.
user_call <- function() {
  package <- topenv(environment(user_call))
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), package)) {
      return(sys.call(frame)[1])
    }
  }
}

# Runs code that we do not control, such as a user's formula, and turns its failure into ours.
rethrow_as_heritwin <- function(code, message, env = parent.frame()) {
  withCallingHandlers(code, error = function(error) {
    if (!inherits(error, "heritwin_error")) abort_heritwin(message, parent = error, env = env)
  })
}

# A plot's axes call this after the package has returned, under the session's own decimal mark.
format_count <- function(n) {
  format(n, big.mark = ",", decimal.mark = ".", trim = TRUE, scientific = FALSE)
}

# "1 row", "1,200 rows".
count_of <- function(n, one, many = paste0(one, "s")) {
  paste(format_count(n), ifelse(n == 1, one, many))
}

# `lines` are plain text, of which all but the first are listed.
inform_heritwin <- function(lines) rlang::inform(lines, class = "heritwin_message")

# The shares of a 0/1 trait understate those of its liability, and their tests do not hold.
warn_binary <- function(traits) {
  if (length(traits) > 0) {
    warn_heritwin(c(
      "{.field {traits}} take{?s/} only two values, and {?was/were} not fitted.",
      i = "For the heritability of a liability, give {.fn twin_sem} a factor or a logical."
    ))
  }
}

# NULL where the package refuses.
unless_refused <- function(code) tryCatch(code, heritwin_error = function(error) NULL)
