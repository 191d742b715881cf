# A shift lies below every response, so one anticipation would take it to 0 and bend the whole fit.

# Which response times are too fast to be responses. The fence lies 5.5 SDs below the median on the
# log scale, with the SD taken from the 5% quantile. A shift only shortens that tail, so the model's
# own data do not cross it. A person who is simply fast keeps their trials.
is_anticipation <- function(y, person) {
  usable <- which(is.finite(y) & y > 0)
  found <- logical(length(y))
  if (length(usable) < 100) {
    return(found)
  }
  logs <- stats::quantile(log(y[usable]), c(0.05, 0.5), names = FALSE)
  fast <- usable[log(y[usable]) < logs[2] - diff(logs) * 5.5 / stats::qnorm(0.95)]
  theirs <- usable[person[usable] %in% person[fast]]
  typical <- stats::ave(y[theirs], person[theirs], FUN = stats::median)
  replace(found, fast, y[fast] < typical[match(fast, theirs)] / 2)
}

anticipation_choice <- function(found, name) {
  if (any(found)) {
    new_choice(
      sprintf("%s has %s, too fast to be real.", name, count_of(sum(found), "anticipation")),
      "Such responses were left out, as they would pull the non-decision time (ndt) to 0.",
      paste(name, "| trunc(lb = 0)")
    )
  }
}
