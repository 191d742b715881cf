# The OpenMx scripts of MR-DoC, MR-DoC2 and the children-of-twins design. Benchmarks and fixtures
# compare against them. Source inst/bench/openmx.R first.

suppressMessages(library(OpenMx))

# A row per family, whose members are in the order of their rows.
openmx_by_family <- function(people, traits) {
  people$member <- stats::ave(people$fam, people$fam, FUN = seq_along)
  openmx_wide(people, traits, intersect("age", names(people)))
}

# Free where the `labels` are not NA.
openmx_labelled <- function(name, labels, variance = 0) {
  is_free <- !is.na(labels)
  values <- is_free * diag(variance, nrow(labels))
  lower <- ifelse(row(labels) == col(labels) & variance > 0, 0, NA)
  mxMatrix("Full", free = is_free, values = values, labels = labels, lbound = lower, name = name)
}

# The labels of a component whose variances and covariances are `free`.
openmx_symmetric <- function(name, free) {
  ifelse(free, paste0(name, pmin(row(free), col(free)), pmax(row(free), col(free))), NA)
}

# `shared` holds the kernels of A and C, `paths` is the algebra of all paths within a family, and
# `columns` names its variables. Those that the data never have are filtered out. Any column
# `age` is a covariate of every trait, as a definition variable.
openmx_family <- function(name, wide, shared, paths, columns) {
  is_seen <- colSums(!is.na(wide[columns])) > 0
  fixed <- function(values, name) mxMatrix("Full", values = values, name = name)
  by_column <- function(name, free, labels) {
    mxMatrix("Full", 1, sum(is_seen), free, 0, labels, name = name)
  }
  trait <- sub("_[0-9]+$", "", columns[is_seen])
  has_age <- "age_1" %in% names(wide)
  mxModel(
    name, Map(fixed, shared, names(shared)), fixed(diag(nrow(shared$a)), "e"),
    fixed(diag(length(columns)), "I"), fixed(diag(length(columns))[is_seen, ], "seen"),
    mxAlgebraFromString(name = "cov", sprintf(
      "(seen %%*%% solve(I - %s)) %%&%% (a %%x%% top.A + c %%x%% top.C + e %%x%% top.E)", paths
    )),
    by_column("intercept", TRUE, paste0("mean_", trait)),
    by_column("slope", has_age, if (has_age) paste0("slope_", trait) else NA),
    by_column("age", FALSE, if (has_age) sub("^.*_", "data.age_", columns[is_seen]) else NA),
    mxAlgebraFromString("intercept + slope * age", name = "mean"),
    mxData(wide[-1], "raw"), mxFitFunctionML(),
    mxExpectationNormal("cov", "mean", columns[is_seen])
  )
}

openmx_two_groups <- function(wide, free, paths, group) {
  parts <- lapply(c("A", "C", "E"), function(name) {
    openmx_labelled(name, openmx_symmetric(name, free[[name]]), 0.3)
  })
  mxModel(
    "top", parts, openmx_labelled("B", paths), group("MZ", wide[wide$mz, ], 1),
    group("DZ", wide[!wide$mz, ], 0.5), mxFitFunctionMultigroup(c("MZ", "DZ"))
  )
}

# `traits` are one or two scores, and then x and y.
openmx_mr_doc <- function(people, traits) {
  size <- length(traits)
  is_score <- seq_len(size) < size - 1
  people[people$zyg == "MZ" & duplicated(people$fam), traits[is_score]] <- NA
  among <- outer(!is_score, !is_score)
  free <- list(A = among | outer(is_score, is_score), C = among > 0, E = among > 0)
  paths <- matrix(NA_character_, size, size)
  paths[size - 1, 1] <- "instrument"
  paths[size, size - 1] <- "cause"
  if (size == 3) {
    paths[3, 1] <- "direct"
    free$E <- free$E & diag(3) > 0
  } else {
    paths[cbind(4:3, c(2, 4))] <- c("second", "reverse")
  }
  columns <- c(outer(traits, 1:2, paste, sep = "_"))
  openmx_two_groups(openmx_by_family(people, traits), free, paths, function(name, wide, genes) {
    shared <- list(a = matrix(c(1, genes, genes, 1), 2), c = matrix(1, 2, 2))
    openmx_family(name, wide, shared, "e %x% top.B", columns)
  })
}

# A family is two twins, their two spouses, and each twin's two children.
openmx_children_of_twins <- function(people) {
  parents <- rbind(
    matrix(0, 4, 8), cbind(rbind(diag(2), diag(2))[c(1, 1, 2, 2), c(1, 2, 1, 2)], matrix(0, 4, 4))
  )
  free <- list(A = matrix(TRUE, 2, 2), C = diag(2) > 0, E = diag(2) > 0)
  columns <- c(outer(c("x", "y"), 1:8, paste, sep = "_"))
  wide <- openmx_by_family(people, c("x", "y"))
  openmx_two_groups(wide, free, matrix(c(NA, "p", NA, NA), 2), function(name, wide, genes) {
    own <- diag(rep(c(1, 0.5), each = 4))
    own[1, 2] <- own[2, 1] <- genes
    flow <- diag(8) + parents / 2
    home <- c(1, 1, 2, 3, 4, 4, 5, 5)
    shared <- list(a = flow %*% own %*% t(flow), c = outer(home, home, `==`) + 0, parents = parents)
    openmx_family(name, wide, shared, "parents %x% top.B", columns)
  })
}
