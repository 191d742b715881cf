#' @rdname twin_classify
#' @export
glance.twin_classify <- function(x, ...) {
  check_method(x, ...)
  stack_methods(rlang::set_names(classifier_methods), function(method) {
    splits <- x$splits[x$splits$method == method, ]
    range <- stats::quantile(splits$accuracy, c(0.025, 0.975), names = FALSE)
    data.frame(
      accuracy = mean(splits$accuracy), lower = range[1], upper = range[2],
      auc = mean(splits$auc), auc_sd = column_sds(matrix(splits$auc)),
      at_chance = mean(splits$accuracy <= 0.5 + 1e-12),
      p.value = permutation_p(x$permuted[1, method], x$permuted[-1, method])
    )
  })
}

#' @rdname twin_classify
#' @export
tidy.twin_classify <- function(x, haufe = FALSE, ...) {
  check_method(x, ...)
  vctrs::vec_slice(x$weights, check_flag(haufe) | x$weights$method != "haufe")
}

describe_protocol <- function(fit) {
  settings <- fit$settings
  c(
    sprintf(
      "%s MZ and %s DZ pairs, %s, %s, %s.", format_count(fit$pairs[["MZ"]]),
      format_count(fit$pairs[["DZ"]]), count_of(length(fit$traits), "trait"),
      count_of(settings$iterations, "split"), count_of(settings$permutations, "permutation")
    ),
    if (settings$protocol == "holdout") {
      paste(
        "Protocol \"holdout\": each model is tested on families that it was not trained on.",
        "Accuracy is balanced, which means that MZ and DZ pairs count equally."
      )
    },
    leak_note(settings$protocol), describe_chance(fit)
  )
}

describe_chance <- function(fit) {
  confounded <- isTRUE(fit$strata$confounded)
  permuted <- if (!is.null(fit$permuted)) colMeans(fit$permuted[-1, , drop = FALSE])
  c(
    if (confounded) {
      paste0(
        "Zygosity is confounded with ", cli::ansi_collapse(fit$strata$within, last = " or "),
        ", so accuracy can exceed 0.5 without genes. The p-value allows for that."
      )
    },
    if (!is.null(permuted)) {
      sprintf(
        "With zygosity permuted %s, accuracy is %.2f for ridge and %.2f for the forest.",
        strata_phrase(fit$strata) %||% "across families", permuted[1], permuted[2]
      )
    } else if (!confounded && fit$settings$protocol == "holdout") {
      "Chance is 0.5."
    }
  )
}

leak_note <- function(protocol) {
  if (protocol == "han2020") {
    "Protocol \"han2020\" leaks test pairs into training, so accuracy is high even without genes."
  }
}

#' @export
print.twin_classify <- function(x, digits = 3, ...) {
  check_method(x, ...)
  table <- glance(x)[c("method", "accuracy", "lower", "upper", "auc", "p.value")]
  print_result(x, "Classification of MZ and DZ pairs", table, digits, describe_protocol(x))
}

#' @rdname twin_classify
#' @export
summary.twin_classify <- function(object, ...) {
  check_method(object, ...)
  methods <- in_given_order(object$weights$method)
  weights <- data.frame(trait = object$traits, split(object$weights$weight, methods))
  weights <- weights[order(-weights$forest), ]
  new_summary(
    object, "Performance on held-out pairs" = glance(object), "Ridge penalties" = object$penalties,
    "Mean weights, which rank traits and are not heritabilities" = weights,
    notes = describe_protocol(object)
  )
}
