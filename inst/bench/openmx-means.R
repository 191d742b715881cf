# An OpenMx script for twin models with means: latent variables, paths, and covariates.

library(OpenMx)

# `paths` is variables x variables, and `means` is variables x covariates, with "one" for the
# intercept. A cell holds a number, the name of a free parameter, or data.<column>. `varying` marks
# the cells of each component's Cholesky factor that are free. Only twin pairs are used.
openmx_means <- function(people, traits, paths, means, varying, components = c("A", "C", "E")) {
  cells <- function(text, name, twin = "", start = 0.1) {
    value <- suppressWarnings(as.numeric(text))
    is_data <- startsWith(text, "data.")
    mxMatrix(
      "Full", nrow(text), ncol(text), is.na(value) & !is_data, ifelse(is.na(value), start, value),
      ifelse(is.na(value), paste0(text, ifelse(is_data, twin, "")), NA), name = name
    )
  }
  algebra <- function(name, ...) mxAlgebraFromString(sprintf(...), name = name)
  covariates <- cbind(ifelse(colnames(means) == "one", "1", paste0("data.", colnames(means))))
  twin <- function(k) {
    list(
      cells(paths, paste0("B", k), paste0("_", k)),
      cells(covariates, paste0("z", k), paste0("_", k)),
      algebra(paste0("T", k), "twin.select %%*%% solve(twin.I - B%d)", k)
    )
  }
  columns <- setdiff(names(people), c("fam", "zyg", "member"))
  people[setdiff(columns, traits)][is.na(people[setdiff(columns, traits)])] <- 0
  wide <- reshape(people, v.names = columns, timevar = "member", idvar = "fam", direction = "wide",
    sep = "_"
  )
  group <- function(zyg, share) {
    across <- paste(c(paste(share, "* twin.A"), "twin.C"["C" %in% components]), collapse = " + ")
    mxModel(
      zyg, twin(1), twin(2), algebra("across", "T1 %%*%% (%s) %%*%% t(T2)", across),
      algebra("mean", "t(rbind(T1 %%*%% twin.G %%*%% z1, T2 %%*%% twin.G %%*%% z2))"),
      algebra("cov", "rbind(cbind(T1 %%&%% twin.V, across), cbind(t(across), T2 %%&%% twin.V))"),
      mxData(wide[wide$zyg == zyg, ], "raw"), mxFitFunctionML(),
      mxExpectationNormal("cov", "mean", c(outer(traits, 1:2, paste, sep = "_")))
    )
  }
  size <- nrow(paths)
  mxModel(
    "twin", cells(means, "G"), mxMatrix("Iden", size, name = "I"),
    mxMatrix("Full", length(traits), size, values = outer(traits, rownames(paths), `==`) + 0,
      name = "select"
    ),
    unlist(lapply(components, function(k) {
      list(
        mxMatrix("Full", size, size, varying, 0.4 * diag(diag(varying), size), name = tolower(k)),
        algebra(k, "%1$s %%*%% t(%1$s)", tolower(k))
      )
    })),
    algebra("V", paste(components, collapse = " + ")), group("MZ", 1), group("DZ", 0.5),
    mxFitFunctionMultigroup(c("MZ", "DZ"))
  )
}

# A matrix of "0" but for the cells that `...` names as row.column.
named_cells <- function(rows, columns, ...) {
  given <- c(...)
  x <- matrix("0", length(rows), length(columns), dimnames = list(rows, columns))
  replace(x, match(names(given), outer(rows, columns, paste, sep = ".")), given)
}

# Cells that are each a free parameter.
free_cells <- function(rows, columns) {
  names <- c(outer(rows, columns, paste, sep = "."))
  stats::setNames(sub(".", "_", names, fixed = TRUE), names)
}

# The `first` variables covary, and the `others` each have a variance.
varying_cells <- function(variables, first, others) {
  outer(variables %in% first, variables %in% first) & lower.tri(diag(length(variables)), TRUE) |
    diag(variables %in% others, length(variables))
}

# `times` holds each wave's loading on the slope, and `means` the factors' free_cells().
openmx_mean_growth <- function(people, waves, times, means, covariates) {
  variables <- c("level", "slope", waves)
  loadings <- stats::setNames(
    c(rep("1", length(waves)), times), c(outer(waves, variables[1:2], paste, sep = "."))
  )
  openmx_means(
    people, waves, named_cells(variables, variables, loadings),
    named_cells(variables, c("one", covariates), means),
    varying_cells(variables, variables[1:2], waves)
  )
}
