#' Test whether two domains of traits differ in their estimates
#'
#' For each set of estimates in a [twin_agreement()], compares the means of two domains of traits,
#' such as tasks and questionnaires, by reassigning traits to domains at random.
#'
#' The statistic is the absolute difference of the means. The test takes traits as exchangeable.
#' Traits of one domain that correlate strongly carry less information than it supposes, and make
#' its p-values too small. They are not corrected for testing several sets.
#'
#' @inheritParams twin_classify
#' @param agreement A result of [twin_agreement()].
#' @param domains Data frame with the columns `trait` and `domain`, such as [hcp_measures], or a
#'   vector of domains named by trait.
#' @param permutations Whole number: the random assignments.
#' @param object A result of `twin_domains()`.
#' @param ... Must be empty.
#' @return A `twin_domains` object. `tidy()` gives a row per `method`, with the two domains' means
#'   (`mean1`, `mean2`, in alphabetical order of domain), their `difference` and the `p.value`.
#' @seealso [plot.twin_domains()]
#' @inherit twin_agreement examples references
#' @export
twin_domains <- function(agreement, domains, permutations = 99999, seed = NULL, ...) {
  check_no_dots(...)
  estimates <- estimates_by_method(check_result(agreement, "twin_agreement")$table)
  estimates <- estimates[order(rownames(estimates), method = "radix"), ]
  permutations <- check_count(permutations, max = max_permutations)
  domain <- domain_of_traits(check_given(domains), rownames(estimates))
  names <- sort(unique(domain), method = "radix")
  if (length(names) != 2) {
    abort_heritwin("{.arg domains} must put the traits in two domains, not {length(names)}.")
  }
  in_first <- domain == names[1]
  contrast <- ifelse(in_first, 1 / sum(in_first), -1 / sum(!in_first))
  permuted <- with_optional_seed(seed, vapply(seq_len(permutations), function(i) {
    abs(contrast[sample.int(length(contrast))] %*% estimates)[1, ]
  }, estimates[1, ]))
  tests <- stack_methods(rlang::set_names(colnames(estimates)), function(method) {
    means <- c(mean(estimates[in_first, method]), mean(estimates[!in_first, method]))
    data.frame(
      mean1 = means[1], mean2 = means[2], difference = means[1] - means[2],
      p.value = permutation_p(abs(means[1] - means[2]), permuted[method, ])
    )
  })
  result <- list(
    census = agreement$census, domains = c(table(factor(domain, names))),
    table = tests, permutations = permutations, corrected = agreement$corrected,
    notes = leak_note(agreement$protocol),
    null = stack_methods(asplit(permuted, 1), bin_values)
  )
  new_result(result, "twin_domains")
}

domain_of_traits <- function(domains, traits) {
  if (is.data.frame(domains) && all(c("trait", "domain") %in% names(domains))) {
    domains <- stats::setNames(domains$domain, domains$trait)
  }
  if (!is.atomic(domains) || is.null(names(domains))) {
    abort_heritwin(
      "{.arg domains} must be a data frame with the columns {.field trait} and {.field domain}, or
       a vector named by trait."
    )
  }
  domain <- as.character(domains[traits])
  if (anyNA(domain)) abort_heritwin("{.arg domains} has none for {.field {traits[is.na(domain)]}}.")
  domain
}

# A histogram from zero, so that a result need not keep every permutation.
bin_values <- function(x, bins = 40) {
  width <- max(x, 1e-12) / bins
  count <- tabulate(pmax(ceiling(x / width - 1e-9), 1), bins)
  data.frame(value = (seq_len(bins) - 0.5) * width, width, share = count / length(x))
}

#' @rdname twin_domains
#' @export
summary.twin_domains <- function(object, ...) {
  check_method(object, ...)
  sides <- sprintf("%s (mean%d, %s)", names(object$domains), 1:2, count_of(object$domains, "trait"))
  permutations <- count_of(object$permutations, "permutation")
  title <- paste("Domain", sides[1], "against", sides[2], "by", permutations)
  new_summary(object, !!title := object$table, notes = c(reliability_note(object), object$notes))
}
