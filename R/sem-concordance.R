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

concordance_quantities <- function(built, fit, relations) {
  people <- fit$data$people
  rows <- sem_rows(fit)
  tape <- built$structure$tape
  shares <- relation_quantities(built)
  shares <- shares[shares$component %in% paste0("r", relations) & shares$group %in% people$group &
                     shares$effect %in% binary_traits(fit$data), ]
  shares <- shares[!is.na(estimate_quantities(built, shares)$estimate), ]
  effects <- location_nodes(built$location, built$structure)
  vctrs::vec_rbind(!!!lapply(vctrs::vec_chop(shares), function(share) {
    zygosity <- substring(share$component, 2)
    is_own <- fit$model$means == "none" | people$zygosity == zygosity |
      !zygosity %in% people$zygosity
    weight <- fit$data$weight[people$family] * (is_own & people$group == share$group)
    to_user <- built$location$to_user[fit$effects$trait == share$effect, , drop = FALSE]
    average <- drop(weight %*% linear_weights(fit, share$effect, rows) %*% to_user) / sum(weight)
    liability <- weighted_sum(lapply(seq_along(effects), function(k) effects[k]), average)
    both <- apply_operation("orthant", liability, as_nodes(share$node, tape))
    new_quantities(
      log(concordances(apply_operation("normal_cdf", liability), both)), maximum = 0,
      effect = share$effect, group = share$group, zygosity = zygosity,
      measure = concordance_measures
    )
  }))
}
