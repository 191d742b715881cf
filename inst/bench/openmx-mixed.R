# The model of openmx.R for any mix of continuous traits and ordered factors. A liability has no
# mean and a fixed unique path, which leaves its thresholds free.

suppressMessages(library(OpenMx))

openmx_mixed_model <- function(people, traits, covariates = character(), type = "ace") {
  people[traits] <- lapply(people[traits], function(x) if (is.logical(x)) ordered(x) else x)
  is_cut <- vapply(people[traits], is.factor, TRUE)
  wide <- openmx_wide(people, traits, covariates)
  members <- max(people$member)
  columns <- function(names) as.vector(outer(names, seq_len(members), paste, sep = "_"))
  group <- function(name, rows) {
    mxModel(
      openmx_group(name, wide[rows, -1], members, traits, covariates, NULL, FALSE),
      mxExpectationNormal(
        "cov", "mean", columns(traits), "twin.cuts", threshnames = columns(traits[is_cut])
      )
    )
  }
  free <- cbind(!is_cut, matrix(TRUE, length(traits), length(covariates)))
  model <- mxModel(
    "twin", openmx_components(people, traits, type, TRUE),
    openmx_free_thresholds(people[traits[is_cut]], members),
    mxMatrix("Full", nrow(free), ncol(free), free, 0, name = "B"),
    group("MZ", wide$mz), group("DZ", !wide$mz), mxFitFunctionMultigroup(c("MZ", "DZ"))
  )
  diag(model$pathE$free) <- !is_cut
  model
}

openmx_free_thresholds <- function(factors, members) {
  rows <- max(vapply(factors, nlevels, 0L)) - 1
  starts <- vapply(factors, function(x) {
    qnorm(head(cumsum(proportions(table(x))), -1))[seq_len(rows)]
  }, numeric(rows))
  labels <- ifelse(is.na(starts), NA, paste0("cut", seq_along(starts)))
  mxMatrix(
    "Full", rows, length(factors) * members, rep(!is.na(starts), members), rep(starts, members),
    rep(labels, members), name = "cuts"
  )
}
