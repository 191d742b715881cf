# Concordances of binary traits.

concordance_measures <- c(
  "prevalence", "both affected", "casewise concordance", "pairwise concordance"
)

# From the chance that a person is affected and that both twins are, the chances that both are given
# one named twin (casewise) or either (pairwise).
concordances <- function(one, both) c(one, both, both / one, both / (2 * one - both))

# The values counted in complete pairs, beside those implied at each group's average covariates.
sem_concordance <- function(fit, level, measures = concordance_measures) {
  built <- rebuild_model(fit)
  relations <- concordant_relations(built)
  quantities <- concordance_quantities(built, fit, relations)
  if (NROW(quantities) == 0) {
    return(NULL)
  }
  quantities <- vctrs::vec_slice(quantities, quantities$measure %in% measures)
  table <- profile_quantities(built, quantities, level, getOption("mc.cores", 2))
  # Risks can be tiny, and are profiled as logarithms.
  limits <- c("estimate", "lower", "upper")
  table[limits] <- exp(table[limits])
  counted <- counted_concordances(fit$data, relations)
  key <- function(x, zygosity) paste(x$effect, x[["group"]] %||% "", zygosity, x$measure)
  row <- match(key(table, table$zygosity), key(counted, counted$relation))
  row[!table$measure %in% estimator_of(fit$data)$counted] <- NA
  table$observed <- as.double(counted$observed)[row]
  columns <- c("effect", "group", "zygosity", "measure", "observed", limits)
  table <- with_kind_columns(table[intersect(columns, names(table))], fit$data)
  if (ncol(fit$data$y) > 1 && traits_covary(fit$data)) table else table[-1]
}

# Twins, or where there are none, every kind of relative.
concordant_relations <- function(built) {
  twins <- present_relations(built, c("MZ", "DZ", "OS"))
  if (length(twins) > 0) twins else named_relations(built$kernels$pairs$relation)
}

counted_concordances <- function(data, relations) {
  count <- function(a, b, weight) {
    weight <- weight / sum(weight)
    counted <- concordances(sum(weight * (a + b)) / 2, sum(weight * a * b))
    list(measure = concordance_measures, observed = replace(counted, is.nan(counted), NA))
  }
  vctrs::vec_rbind(!!!lapply(binary_traits(data), function(trait) {
    pairs <- estimator_of(data)$pairs(data, trait)
    pairs$relation <- relations_by_sex(pairs$relation, data$people, pairs$first, pairs$second)
    describe_pairs(with_traits(data, trait), data$y == 2, count, relations, pairs)
  }))
}

# Twins who are in different groups, as those of opposite sex can be, have the mean of two risks.
concordance_quantities <- function(built, fit, relations) {
  tape <- built$structure$tape
  links <- built$kernels$links
  groups <- levels(fit$data$people$group)
  members <- c(as.list(groups), Map(c, links$group, links$other))
  names(members) <- vapply(members, paste, "", collapse = "-")
  shares <- relation_quantities(built)
  shares <- shares[shares$component %in% paste0("r", relations) & shares$group %in% names(members) &
                     shares$effect %in% binary_traits(fit$data), ]
  shares <- shares[!is.na(estimate_quantities(built, shares)$estimate), ]
  liability_of <- mean_liabilities(built, fit)
  vctrs::vec_rbind(!!!lapply(vctrs::vec_chop(shares), function(share) {
    zygosity <- substring(share$component, 2)
    own <- members[[match(share$group, names(members))]]
    own <- lapply(own, liability_of, share$effect, zygosity)
    risks <- lapply(own, apply_operation, operation = "normal_cdf")
    r <- as_nodes(share$node, tape)
    both <- if (length(own) == 1) {
      apply_operation("orthant", own[[1]], r)
    } else {
      risks[[1]] * risks[[2]] + excess_concordance(own[[1]], own[[2]], r)
    }
    one <- weighted_sum(risks, rep(1 / length(risks), length(risks)))
    new_quantities(
      log(concordances(one, both)), maximum = 0, effect = share$effect, group = share$group,
      zygosity = zygosity, measure = concordance_measures
    )
  }))
}

# A function that gives the node of a group's liability at its average covariates.
mean_liabilities <- function(built, fit) {
  people <- fit$data$people
  rows <- sem_rows(fit)
  effects <- location_nodes(built$location, built$structure)
  function(group, trait, zygosity) {
    is_own <- fit$model$means == "none" | people$zygosity == zygosity |
      !zygosity %in% people$zygosity
    weight <- fit$data$weight[people$family] * (is_own & people$group == group)
    to_user <- built$location$to_user[fit$effects$trait == trait, , drop = FALSE]
    average <- drop(weight %*% linear_weights(fit, trait, rows) %*% to_user) / sum(weight)
    weighted_sum(lapply(seq_along(effects), function(k) effects[k]), average)
  }
}

# What a correlation `r` adds to the chance that two people with the mean liabilities `a` and `b`
# are both affected: the bivariate normal density, integrated over the correlation from 0 to r
# (Plackett's identity). The rule is Gauss and Legendre's, from its Jacobi matrix.
excess_concordance <- function(a, b, r, points = 24) {
  k <- seq_len(points - 1)
  jacobi <- diag(0, points)
  jacobi[cbind(k + 1, k)] <- k / sqrt(4 * k^2 - 1)
  rule <- eigen(jacobi, symmetric = TRUE)
  t <- r * ((rule$values + 1) / 2)
  rest <- 1 - t * t
  density <- exp((2 * t * a * b - a * a - b * b) / (2 * rest)) / (2 * pi * sqrt(rest))
  r * weighted_sum(lapply(seq_len(points), function(i) density[i]), rule$vectors[1, ]^2)
}
