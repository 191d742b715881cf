# The OpenMx script that a twin researcher would write: Cholesky paths, an MZ and a DZ group, and
# covariates as definition variables. Benchmarks and fixtures compare against it.

suppressMessages(library(OpenMx))
mxOption(key = "Number of Threads", value = 1)

# `people` has the columns fam, zyg ("MZ", "DZ" or "sib") and member (1 and 2 are the twins).
openmx_wide <- function(people, traits, covariates) {
  people[!stats::complete.cases(people[c("fam", covariates)]), traits] <- NA
  families <- unique(people$fam)
  wide <- data.frame(mz = families %in% people$fam[people$zyg == "MZ"])
  for (member in seq_len(max(people$member))) {
    own <- people[people$member == member, ]
    own <- own[match(families, own$fam), c(traits, covariates), drop = FALSE]
    own[covariates][is.na(own[covariates])] <- 0
    wide[paste0(names(own), "_", member)] <- own
  }
  wide[families %in% people$fam[rowSums(!is.na(people[traits])) > 0], ]
}

openmx_components <- function(people, traits, type, bounded) {
  size <- length(traits)
  spread <- vapply(people[traits], function(x) if (is.factor(x)) 1 else sd(x, na.rm = TRUE), 0)
  unlist(lapply(c("A", "C", "D", "E"), function(name) {
    if (!grepl(name, toupper(type))) {
      return(mxMatrix("Zero", size, size, name = name))
    }
    if (!bounded) {
      return(mxMatrix("Symm", size, size, TRUE, diag(spread^2 / nchar(type), size), name = name))
    }
    path <- paste0("path", name)
    list(
      mxMatrix("Lower", size, size, TRUE, diag(spread / sqrt(nchar(type)), size), name = path),
      mxAlgebraFromString(sprintf("%s %%*%% t(%s)", path, path), name = name)
    )
  }))
}

openmx_group <- function(name, wide, members, traits, covariates, se, ordinal) {
  related <- function(sibling) {
    values <- matrix(sibling, members, members) + diag(1 - sibling, members)
    if (name == "MZ") values[1:2, 1:2] <- 1
    values
  }
  fixed <- function(values, name) mxMatrix("Full", members, members, values = values, name = name)
  columns <- function(names) as.vector(outer(names, seq_len(members), paste, sep = "_"))
  design <- rbind(NA, matrix(sprintf("data.%s", columns(covariates)), ncol = members))
  errors <- if (is.null(se)) NA else paste0("data.", columns(se))
  mxModel(
    name, fixed(related(0.5), "a"), fixed(related(1), "c"), fixed(related(0.25), "d"),
    fixed(diag(members), "e"),
    mxMatrix("Full", nrow(design), members, values = 1, labels = design, name = "x"),
    mxMatrix("Diag", members * length(traits), values = 0, labels = errors, name = "se"),
    mxAlgebraFromString("t(cvectorize(twin.B %*% x))", name = "mean"),
    mxAlgebraFromString(paste(
      "a %x% twin.A + c %x% twin.C + d %x% twin.D + e %x% twin.E", if (!is.null(se)) "+ se * se"
    ), name = "cov"),
    mxData(wide, "raw"), mxFitFunctionML(),
    mxExpectationNormal("cov", "mean", columns(traits), if (ordinal) "twin.cuts" else NA)
  )
}

# The first two thresholds are fixed at 0 and 1, which leaves the mean and variance free.
openmx_thresholds <- function(levels, members) {
  cuts <- seq_len(levels - 1)
  mxMatrix("Full", levels - 1, members, cuts > 2, cuts - 1, paste0("cut", cuts), name = "cuts")
}

# `parts` define the matrices A, C, D and E.
openmx_model <- function(people, traits, covariates = character(), type = "ace", bounded = TRUE,
                         se = NULL, parts = openmx_components(people, traits, type, bounded)) {
  wide <- openmx_wide(people, traits, c(covariates, se))
  members <- max(people$member)
  levels <- nlevels(people[[traits[1]]])
  centre <- vapply(people[traits], function(x) if (levels > 0) 1 else mean(x, na.rm = TRUE), 0)
  slopes <- matrix(0, length(traits), length(covariates))
  group <- function(name, rows) {
    openmx_group(name, wide[rows, -1], members, traits, covariates, se, levels > 0)
  }
  mxModel(
    "twin", parts,
    if (levels > 0) openmx_thresholds(levels, members),
    mxMatrix("Full", length(traits), ncol(slopes) + 1, TRUE, cbind(centre, slopes), name = "B"),
    group("MZ", wide$mz), group("DZ", !wide$mz), mxFitFunctionMultigroup(c("MZ", "DZ"))
  )
}

# Point estimates alone: no Hessian and no standard errors.
openmx_run <- function(model) {
  model <- mxOption(mxOption(model, "Calculate Hessian", "No"), "Standard Errors", "No")
  mxRun(model, silent = TRUE, suppressWarnings = TRUE)
}

openmx_result <- function(fit) {
  parts <- lapply(c(A = "A", C = "C", D = "D", E = "E"), function(name) {
    unname(mxEvalByName(name, fit))
  })
  total <- diag(Reduce(`+`, parts))
  list(
    loglik = -fit$output$minimum / 2, status = fit$output$status$code, components = parts,
    shares = do.call(rbind, lapply(parts, function(part) diag(part) / total))
  )
}

# One of umx's wide data sets, with a row per person.
umx_people <- function(wide, zyg, variables, suffixes) {
  do.call(rbind, lapply(seq_along(suffixes), function(member) {
    values <- stats::setNames(wide[paste0(variables, suffixes[member])], variables)
    label <- if (member > 2) "sib" else as.character(wide[[zyg]])
    data.frame(fam = seq_len(nrow(wide)), zyg = label, member, values)
  }))
}
