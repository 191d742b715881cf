# Parents are measured at another age and in another era, and so often on another scale. With one
# variance for both generations, the difference would pass for shared environment.

min_generation_size <- 50L

# The sample with each person's `spreads`: their SD relative to the children's, by trait. These are
# estimated beforehand, from the least-squares residuals. A type that was given has them only where
# the generations plainly differ. A moderator has its own way of changing the scale, and probands
# have a spread of their own.
with_generation_spreads <- function(data, options) {
  is_open <- all(options$robust, is.null(data$moderators), !is_recruited(data))
  is_parent <- if (is_open) are_parents(data)
  if (!any(is_parent)) {
    return(data)
  }
  location <- location_of(data)
  squares <- location$y^2 - (location$errors %||% 0)
  weight <- data$weight[data$people$family]
  level <- if (is.null(options$type)) 1 else 0.001
  spreads <- array(1, dim(data$y), dimnames(data$y))
  for (rows in split(seq_along(weight), data$people$group)) {
    for (trait in which(is_exact(data))) {
      ratio <- spread_ratio(squares[rows, trait], weight[rows], is_parent[rows], level)
      spreads[rows[is_parent[rows]], trait] <- ratio
    }
  }
  if (all(spreads == 1)) {
    return(data)
  }
  with_sample_choices(revise_sample(data, spreads = spreads), spreads_choice(spreads))
}

# Whether each person is a parent of someone who is analysed, or NULL unless they are in a pedigree
# of small families.
are_parents <- function(data) {
  kin <- data$related[["kin"]]
  if (is_pedigree(kin) && largest_family(data) <= max_family_size) {
    nodes <- kin_nodes(kin)
    pedigree <- attr(kin, "source")
    tabulate(c(pedigree$mother[nodes], pedigree$father[nodes]), nrow(pedigree))[nodes] > 0
  }
}

# The parents' SD over the others', or 1 if either are few or they do not differ at this `level`.
spread_ratio <- function(squares, weight, is_parent, level) {
  sides <- vapply(c(TRUE, FALSE), FUN.VALUE = c(size = 0, mean = 0, noise = 0), function(side) {
    own <- is_parent == side & !is.na(squares)
    average <- function(x) stats::weighted.mean(x, weight[own])
    variance <- average(squares[own])
    c(sum(weight[own]), variance, average((squares[own] / variance - 1)^2) / sum(weight[own]))
  })
  if (min(sides["size", ]) < min_generation_size || min(sides["mean", ]) <= 0) {
    return(1)
  }
  ratio <- sides["mean", 1] / sides["mean", 2]
  differs <- log(ratio)^2 >= stats::qchisq(1 - level, 1) * sum(sides["noise", ])
  if (differs) sqrt(ratio) else 1
}

count_spreads <- function(data) length(setdiff(data[["spreads"]], 1))

spreads_choice <- function(spreads) {
  ratios <- unique(format_fixed(range(setdiff(spreads, 1)), 2))
  new_choice(
    sprintf("The parents' SD is %s times their children's.", paste(ratios, collapse = " to ")),
    "Each generation has its own scale, and the variances shown are the children's.",
    "robust = FALSE"
  )
}
