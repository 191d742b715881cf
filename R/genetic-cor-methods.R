#' Genetic correlations as a matrix, and their clusters
#'
#' `as.matrix()` arranges one component of [genetic_cor()] as a square, symmetric matrix.
#' `tidy(x, "clusters")` divides the traits into clusters that correlate strongly, in either
#' direction. It cuts the tree by which `plot(x, cluster = TRUE)` orders them. That tree comes from
#' hierarchical clustering with average linkage, with 1 - |r| as the distance. A correlation that is
#' missing, or whose interval runs from -1 to 1, counts as 0 there. A trait that has only such
#' correlations is in no cluster.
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
      "Each pair of traits has several rows of {component}, one for each group or each value of a
       moderator, and a matrix has room for only one.",
      i = "Pick the rows of one group first, as in {.code x[x$group == \"F\", ]}."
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
  trait_clusters(as.matrix(without_open_estimates(x), component), k)
}

# Where a trait is hardly heritable, rG is -1 or 1 by chance, and its interval is the whole range.
without_open_estimates <- function(x) {
  is_open <- x$component %in% correlation_names & x$lower < -0.999 & x$upper > 0.999
  x$estimate[which(is_open)] <- NA
  x
}

# The traits of the correlations `r`, in the order of their tree. Those without any come last.
trait_clusters <- function(r, k = NULL) {
  is_known <- rowSums(!is.na(`diag<-`(r, NA))) > 0
  apart <- data.frame(trait = rownames(r)[!is_known], cluster = rep(NA_integer_, sum(!is_known)))
  if (!any(is_known)) {
    return(apart)
  }
  distances <- trait_distances(r[is_known, is_known])
  tree <- stats::hclust(stats::as.dist(distances), "average")
  most <- max(min(nrow(distances) - 1, most_trait_clusters), 2)
  counts <- if (is.null(k)) 2:most else check_count(k, 1, nrow(distances))
  cuts <- lapply(counts, function(count) stats::cutree(tree, count))
  cluster <- cuts[[which.max(vapply(cuts, mean_silhouette, 0, distances))]][tree$order]
  rbind(data.frame(trait = names(cluster), cluster = match(cluster, unique(cluster))), apart)
}

# A longer table is cut to its strongest genetic correlations.
most_printed_correlations <- 60L

#' @export
summary.twin_cor <- function(object, ...) {
  object <- check_method(object, ...)
  table <- tidy(object)
  tested <- which(!is.na(table[["p"]]))
  if (length(tested) == 0) {
    return(new_summary(object, "Correlations between traits" = table))
  }
  clusters <- trait_clusters(as.matrix(without_open_estimates(object), "rG"))
  notes <- c(
    sprintf(
      "Of %s, %s have p <= 0.05, and %s have p_fdr <= 0.05.",
      count_of(length(tested), "genetic correlation"), format_count(sum(table$p[tested] <= 0.05)),
      format_count(sum(table$p_fdr[tested] <= 0.05))
    ),
    if_given(
      "Every rG of these traits could be anything from -1 to 1, as if they are not heritable: %s.",
      clusters$trait[is.na(clusters$cluster)]
    )
  )
  if (nrow(table) <= most_printed_correlations) {
    return(new_summary(object, "Correlations between traits" = table, notes = notes))
  }
  strongest <- utils::head(order(table$p, na.last = NA), 10)
  new_summary(
    object,
    "The strongest genetic correlations" = table[strongest, ],
    notes = c(notes, "as.data.frame() gives every row.")
  )
}

# For a report, which lists them only where the figure is too large to read cell by cell.
cluster_members <- function(x) {
  if (length(unique(c(x$trait1, x$trait2))) > most_numbered_traits && any(!is.na(x[["p"]]))) {
    clusters <- tidy(x, "clusters", component = "rG")
    members <- vapply(split(clusters$trait, clusters$cluster), toString, "")
    data.frame(cluster = seq_along(members), traits = unname(members))
  }
}

trait_distances <- function(r) `diag<-`(1 - pmin(abs(replace(r, is.na(r), 0)), 1), 0)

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

cluster_sentence <- "Traits were clustered by average linkage on 1 - |rG|, into the number of
                     clusters with the largest mean silhouette width."
