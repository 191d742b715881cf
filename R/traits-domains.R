#' Test whether two domains of traits differ in their estimates
#'
#' For each set of estimates in a [twin_agreement()], compares the means of two domains of traits,
#' such as tasks and questionnaires, by reassigning traits to domains at random.
#'
#' The statistic is the absolute difference between the two means. The test takes the traits to be
#' exchangeable. If the traits of one domain correlate strongly, they carry less information than
#' the test supposes, and its p-values are too small. The p-values are not corrected for testing
#' several sets of estimates.
#'
#' @section After the correction for reliability:
#' A classifier gives every trait some weight, even a trait that is pure noise. Once that weight is
#' divided by reliability, it is larger in the less reliable domain, so the domains would differ for
#' that reason alone.
#'
#' The permutations therefore keep each trait's reliability in place. The uncorrected values are
#' regressed on reliability, and only the residuals are permuted. The test then compares the
#' observed `difference` with the one `expected` from the reliabilities alone, which is 0 for
#' Falconer's estimates. Where the two domains' reliabilities hardly overlap, the tests of the
#' classifiers have little power.
#'
#' @inheritParams twin_classify
#' @param agreement A result of [twin_agreement()].
#' @param domains Data frame with the columns `trait` and `domain`, such as [hcp_measures], or a
#'   vector of domains named by trait.
#' @param permutations Whole number: the random assignments.
#' @param robust Logical: whether the permutations keep the reliabilities in place. `FALSE` permutes
#'   the corrected values, as the paper does, and then often finds a difference in noise.
#' @param object A result of `twin_domains()`.
#' @param ... Must be empty.
#' @return A `twin_domains` object. `tidy()` gives a row per `method`, with the two domains' means
#'   (`mean1`, `mean2`, in alphabetical order of domain), their `difference`, any `expected`
#'   difference, and the `p.value`.
#' @seealso [plot.twin_domains()]
#' @inherit twin_agreement examples references
#' @export
twin_domains <- function(agreement, domains, permutations = 99999, seed = NULL, robust = TRUE,
                         ...) {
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
  reliability <- reliabilities_in_null(agreement, rownames(estimates), check_flag(robust))
  nulls <- lapply(rlang::set_names(colnames(estimates)), function(method) {
    domain_null(estimates[, method], contrast, reliability, has_floor = method != "falconer")
  })
  permuted <- with_optional_seed(seed, permuted_excess(nulls, permutations))
  tests <- stack_methods(rlang::set_names(colnames(estimates)), function(method) {
    means <- c(mean(estimates[in_first, method]), mean(estimates[!in_first, method]))
    test <- data.frame(mean1 = means[1], mean2 = means[2], difference = means[1] - means[2])
    if (robust && agreement$corrected) test$expected <- nulls[[method]]$expected
    cbind(test, p.value = permutation_p(abs(nulls[[method]]$excess), permuted[, method]))
  })
  result <- list(
    census = agreement$census, domains = c(table(factor(domain, names))),
    table = tests, permutations = permutations, corrected = agreement$corrected,
    notes = leak_note(agreement$protocol),
    null = stack_methods(asplit(permuted, 2), bin_values)
  )
  new_result(result, "twin_domains")
}

reliabilities_in_null <- function(agreement, traits, robust) {
  if (!robust || !agreement$corrected) {
    return(rep(1, length(traits)))
  }
  unname(agreement[["reliability"]][traits]) %||% abort_heritwin(c(
    "{.arg agreement} was saved by an older version, without its reliabilities.",
    i = "Run {.fn twin_agreement} again, or set {.code robust = FALSE}."
  ))
}

# Without a difference between the domains, an uncorrected value is a multiple of its reliability,
# plus any floor, plus noise. Only that noise is permuted, as Freedman and Lane (1983) do. Returns
# the difference of the `corrected` means that is then `expected`, and the `excess` over it, which
# under the null is the sum of `weights` times `noise` in any order.
domain_null <- function(corrected, contrast, reliability, has_floor) {
  model <- qr(cbind(reliability, if (has_floor) 1))
  measured <- corrected * reliability
  weights <- contrast / reliability
  left <- qr.resid(model, weights)
  # Where reliability alone tells the domains apart, only rounding is left.
  if (max(abs(left)) < 1e-9 * max(abs(weights))) left[] <- 0
  residuals <- qr.resid(model, measured)
  list(
    expected = has_floor * sum(weights * (measured - residuals)), excess = sum(left * residuals),
    weights = left, noise = residuals * sqrt((length(left) - 1) / (length(left) - model$rank))
  )
}

# A row per permutation, and a column for each of the `nulls`, which all take the same orders.
permuted_excess <- function(nulls, permutations) {
  traits <- length(nulls[[1]]$weights)
  blocks <- in_blocks(permutations, 1e5 / traits)
  excess <- map_waiting(blocks, label = "Permuting", function(block) {
    orders <- vapply(block, function(i) sample.int(traits), integer(traits))
    vapply(nulls, function(null) {
      abs(colSums(matrix(null$weights[orders], traits) * null$noise))
    }, numeric(length(block)))
  })
  do.call(rbind, excess)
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
  if (anyNA(domain)) {
    abort_heritwin("{.arg domains} gives no domain for {.field {traits[is.na(domain)]}}.")
  }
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
  notes <- c(reliability_note(object), expected_note(object), object$notes)
  new_summary(object, !!title := object$table, notes = notes)
}

expected_note <- function(x) {
  if ("expected" %in% names(x$table)) {
    "The test compares each difference with the one expected from the reliabilities alone."
  }
}
