#' Agreement among Falconer's estimates and the classifiers' weights
#'
#' Asks whether four methods rank the traits alike. Each trait has the `estimate` of
#' [twin_falconer()], the univariate slope, the ridge weight and the forest's importance. These four
#' sets of values are correlated across traits by Spearman's method. Linear weights enter as
#' absolute values.
#'
#' If you give `reliability`, every value is first divided by the trait's test-retest correlation.
#' For an unreliable trait, that enlarges the error as well as the value. Traits whose reliability
#' is not positive are set aside.
#'
#' @param falconer A result of [twin_falconer()].
#' @param classifier A result of [twin_classify()] on the same traits.
#' @param reliability A result of [twin_reliability()], or `NULL`.
#' @param haufe Logical: whether to add the ridge classifier's activation patterns as a fifth set.
#' @param object A result of `twin_agreement()`.
#' @param ... Must be empty.
#' @return A `twin_agreement` object, with the matrix `correlations`. `tidy()` gives a row per
#'   `method` and `trait`, with the `estimate` and a `lower` and `upper` limit: Falconer's interval,
#'   or one SD over splits on either side of a weight.
#' @seealso [twin_domains()], [plot.twin_agreement()]
#' @references Han and Adolphs (2020), \doi{10.1371/journal.pone.0235860}.
#' @examples
#' traits <- hcp_measures$trait
#' falconer <- twin_falconer(hcp_synthetic, traits, "fam", "zyg")
#' classifier <- twin_classify(hcp_synthetic, traits, "fam", "zyg", 100, permutations = 0, seed = 1)
#' agreement <- twin_agreement(falconer, classifier)
#' agreement
#' twin_domains(agreement, hcp_measures, permutations = 999, seed = 1)
#' @export
twin_agreement <- function(falconer, classifier, reliability = NULL, haufe = FALSE, ...) {
  check_no_dots(...)
  shares <- as.data.frame(check_result(falconer, "twin_falconer"))
  weights <- absolute_weights(check_result(classifier, "twin_classify"), haufe)
  limits <- c("estimate", "lower", "upper")
  table <- rbind(data.frame(method = "falconer", shares[c("trait", limits)]), weights)
  traits <- intersect(shares$trait[!is.na(shares$estimate)], classifier$traits)
  if (!is.null(reliability)) {
    retest <- as.data.frame(check_result(reliability, "twin_reliability"))
    traits <- intersect(traits, retest$trait[retest$estimate > 0])
    reliability <- stats::setNames(retest$estimate, retest$trait)
    table[limits] <- table[limits] / reliability[table$trait]
  }
  if (length(traits) < 3) {
    abort_heritwin("Agreement needs three or more traits that all the results have in common.")
  }
  notes <- set_aside_note(unique(table$trait), traits, "lack of an estimate or of reliability")
  notes <- c(notes, leak_note(classifier$settings$protocol))
  table <- table[table$trait %in% traits, ]
  table <- table[order(in_given_order(table$method), match(table$trait, traits)), ]
  rownames(table) <- NULL
  result <- list(
    census = classifier$census, table = table, notes = notes,
    corrected = !is.null(reliability), reliability = reliability[traits],
    protocol = classifier$settings$protocol,
    correlations = stats::cor(estimates_by_method(table), method = "spearman")
  )
  new_result(result, "twin_agreement")
}

absolute_weights <- function(classifier, haufe) {
  weights <- tidy(classifier, haufe = haufe)
  estimate <- abs(weights$weight)
  data.frame(
    weights[c("method", "trait")], estimate,
    lower = estimate - weights$sd, upper = estimate + weights$sd
  )
}

# A traits x methods matrix.
estimates_by_method <- function(table) {
  traits <- unique(table$trait)
  matrix(table$estimate, length(traits), dimnames = list(traits, unique(table$method)))
}

#' @rdname twin_agreement
#' @export
summary.twin_agreement <- function(object, ...) {
  check_method(object, ...)
  estimates <- estimates_by_method(object$table)
  new_summary(
    object, "Rank correlations across the traits" = named_rows(object$correlations, "method"),
    "Estimates and weights" = named_rows(estimates, "trait"),
    notes = c(reliability_note(object), object$notes)
  )
}

reliability_note <- function(x) {
  if (isTRUE(x[["corrected"]])) "Each value is divided by its reliability."
}
