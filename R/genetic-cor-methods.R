#' Genetic correlations as a matrix, and their clusters
#'
#' `as.matrix()` arranges one component of [genetic_cor()] as a square, symmetric matrix.
#' `tidy(x, "clusters")` divides the traits into clusters that correlate strongly, in either
#' direction. It cuts the tree by which `plot(x, cluster = TRUE)` orders them: average linkage, with
#' 1 - |r| as the distance, and a missing correlation taken as 0.
#'
#' @param x A result of [genetic_cor()]. If it has several groups, pick the rows of one.
#' @param component String: the component, such as `"rG"` or `"rE"`. The default is the first.
#' @param value String: the column that fills the matrix, such as `"estimate"`, `"lower"` or
#'   `"p_fdr"`. The diagonal is 1 for a correlation and its limits, and otherwise NA.
#' @param table String: the table of `"pairs"` of traits, or of `"clusters"`.
#' @param k Whole number: the number of clusters. The default is the number, from 2 to 20, at which
#'   the traits have the largest mean silhouette width. Any traits can be divided so: this is a
#'   description, and no test that there are clusters.
#' @param ... Must be empty.
#' @return A matrix, or a data frame. That of the clusters has a row per `trait`, in the order of
#'   the plot, with its `cluster`.
#' @examples
#' # Synthetic data
#' result <- genetic_cor(hcp_synthetic, hcp_measures$trait[1:6], "fam", "zyg", type = "ae")
#' round(as.matrix(result), 2)
#' as.matrix(result, value = "p_fdr") < 0.05
#' tidy(result, "clusters", k = 2)
#' @name twin_cor_methods
NULL

#' @rdname twin_cor_methods
#' @export
as.matrix.twin_cor <- function(x, component = x$component[1], value = "estimate", ...) {
  x <- check_method(x, ...)
  component <- check_choice(component, unique(x$component))
  value <- check_choice(value, intersect(c("estimate", "lower", "upper", "p", "p_fdr"), names(x)))
  rows <- plain_table(x)[x$component == component, ]
  if (anyDuplicated(rows[c("trait1", "trait2")])) {
    abort_heritwin(c(
      "Each pair of traits has several rows of {component}, as for groups or values of a
       moderator.",
      i = "Pick those of one, as in {.code x[x$group == \"F\", ]}."
    ))
  }
  traits <- unique(c(rows$trait1, rows$trait2))
  square <- matrix(NA_real_, length(traits), length(traits), dimnames = list(traits, traits))
  cells <- cbind(match(rows$trait1, traits), match(rows$trait2, traits))
  square[rbind(cells, cells[, 2:1])] <- rows[[value]]
  if (component %in% c(correlation_names, "rP") && !is_p_value(value)) diag(square) <- 1
  square
}

most_trait_clusters <- 20L

#' @rdname twin_cor_methods
#' @export
tidy.twin_cor <- function(x, table = "pairs", k = NULL, component = x$component[1], ...) {
  x <- check_method(x, ...)
  if (check_choice(table, c("pairs", "clusters")) == "pairs") {
    if (!is.null(k) || !missing(component)) {
      abort_heritwin("{.arg k} and {.arg component} go with {.code table = \"clusters\"}.")
    }
    return(plain_table(x))
  }
  r <- as.matrix(x, component)
  tree <- trait_tree(r)
  most <- max(min(nrow(r) - 1, most_trait_clusters), 2)
  counts <- if (is.null(k)) 2:most else check_count(k, 1, nrow(r))
  cuts <- lapply(counts, function(count) stats::cutree(tree, count))
  best <- which.max(vapply(cuts, mean_silhouette, 0, trait_distances(r)))
  cluster <- cuts[[best]][tree$order]
  data.frame(trait = rownames(r)[tree$order], cluster = match(cluster, unique(cluster)))
}

trait_distances <- function(r) `diag<-`(1 - pmin(abs(replace(r, is.na(r), 0)), 1), 0)

trait_tree <- function(r) stats::hclust(stats::as.dist(trait_distances(r)), "average")

# How much nearer each trait is to its own cluster than to the next. A trait alone counts as 0.
mean_silhouette <- function(cluster, distances) {
  sizes <- tabulate(cluster)
  sums <- rowsum(distances, cluster)
  own <- cbind(cluster, seq_along(cluster))
  within <- sums[own] / (sizes[cluster] - 1)
  nearest <- apply(replace(sums / sizes, own, Inf), 2, min)
  widths <- (nearest - within) / pmax(nearest, within)
  sum(widths, na.rm = TRUE) / length(widths)
}
