# The features of the synthetic twins, worked out without the package.
hcp_pairs <- function() {
  twins <- heritwin::hcp_synthetic[heritwin::hcp_synthetic$zyg != "sib", ]
  z <- scale(twins[heritwin::hcp_measures$trait])
  first <- seq(1, nrow(twins), by = 2)
  list(x = abs(z[first, ] - z[first + 1, ]), is_mz = twins$zyg[first] == "MZ")
}

# Twin pairs with independent traits X1, X2, ..., one for each value of `h2`. `shape` turns their
# normal values into those observed.
trait_twins <- function(mz, dz, h2, c2 = 0, shape = identity) {
  zyg <- rep(c("MZ", "DZ"), c(mz, dz))
  r <- outer(ifelse(zyg == "MZ", 1, 0.5), h2) + c2
  first <- matrix(stats::rnorm(length(r)), nrow(r))
  second <- r * first + sqrt(1 - r^2) * stats::rnorm(length(r))
  traits <- `colnames<-`(shape(rbind(first, second)), paste0("X", seq_along(h2)))
  data.frame(fam = seq_along(zyg), zyg, traits)
}

x_columns <- function(data) grep("^X[0-9]+$", names(data), value = TRUE)

# The same people in another order, under other ids, in other units.
disguise <- function(data, traits) {
  data$fam <- paste0("f", match(data$fam, rev(data$fam)))
  data[traits] <- Map(
    function(x, unit) 1e3 * unit + x * unit, data[traits], 10^(seq_along(traits) %% 7 - 3)
  )
  data[sample(nrow(data)), ]
}

quick_classify <- function(data, traits = x_columns(data), iterations = 20, permutations = 0,
                           tuning = 0, seed = 1, ...) {
  twin_classify(
    data, traits, "fam", "zyg", iterations, permutations, tuning = tuning, seed = seed, ...
  )
}

left_out_rows <- function(fit) with(fit$census$left_out, stats::setNames(rows, reason))

expect_draws <- function(plot) {
  withr::local_pdf(NULL)
  testthat::expect_s3_class(plot, "ggplot")
  testthat::expect_silent(print(plot))
}

# The data of a plot's first layer of this geom, as it is drawn.
drawn <- function(plot, geom) {
  ggplot2::layer_data(plot, Position(function(layer) inherits(layer$geom, geom), plot$layers))
}
