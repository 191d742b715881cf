# Synthetic twins for changed, constrained and moderated structures. Each case has its `people`, the
# call that fits it, and a `quantity` whose `truth` is known.

# A trait from fresh A, C and E, with a row of `paths` for everyone or for each person.
fresh_trait <- function(people, paths) {
  sources <- do.call(cbind, twin_factors_of(people))
  rowSums(sources * if (is.matrix(paths)) paths else rep(paths, each = nrow(people)))
}

# Four traits measure one factor, whose A and E paths are `paths` plus `slopes` times m.
factor_twins <- function(pairs, seed, slopes = c(0, 0, 0)) {
  people <- sem_families(pairs, pairs, seed = seed)
  withr::local_seed(seed + 1e6)
  people$m <- round(stats::rnorm(2 * pairs), 1)[people$fam]
  paths <- rep(sqrt(c(0.6, 0, 0.4)), each = nrow(people)) + outer(people$m, slopes)
  factor <- fresh_trait(people, paths)
  people[paste0("y", 1:4)] <- lapply(c(0.8, 0.7, -0.6, 0.7), function(loading) {
    loading * factor + fresh_trait(people, c(0.4, 0.35, 0.4))
  })
  people
}

# y1 has the same variances in both sexes and the same effect on y2, whose own variances differ.
sexed_regression <- function(pairs, seed) {
  people <- sem_families(pairs, 2 * pairs, seed = seed)
  withr::local_seed(seed + 1e6)
  people$male <- as.double(people$sex == "M")
  people$y1 <- fresh_trait(people, c(0.7, 0.5, 0.5))
  paths <- rbind(c(0.5, 0.5, 0.7), c(0.9, 0.6, 0.5))[people$male + 1, ]
  people$y2 <- 0.4 * people$y1 + people$male + fresh_trait(people, paths)
  people
}

two_gene_factors <- local({
  genes <- cbind(c(0.7, 0.6, 0.6, 0.3, 0.2, 0.2), c(0, 0.1, -0.1, 0.6, 0.7, 0.6))
  list(
    a = tcrossprod(genes) + diag(0.15, 6), c = 0,
    e = tcrossprod(c(0.3, 0.4, 0.3, 0.4, 0.3, 0.4)) + diag(0.3, 6)
  )
})

submodel_cases <- local({
  share <- function(effect, ...) {
    function(fit) {
      built <- at_moderators(rebuild_model(fit), fit, ...)
      shares <- share_quantities(built)
      is_wanted <- shares$effect == effect & shares$component == "h2"
      profile_quantities(built, shares[is_wanted, ], 0.95, 1)
    }
  }
  path <- function(label) {
    function(fit) {
      built <- rebuild_model(fit)
      paths <- path_quantities(built, FALSE)
      profile_quantities(built, paths[match(label, paths$label), ], 0.95, 1)
    }
  }
  mediation <- function(pairs, seed) structured_twins("mediation", pairs, seed = seed)
  constrained <- function(...) {
    function(people, robust) {
      fit_sem(four_traits, people, model = c(mediation_syntax, ...), robust = robust)
    }
  }
  list(
    changed = list(
      people = factor_twins, quantity = share("F1"), truth = 0.6,
      fit = function(people, robust) {
        model <- c("common", "block: C \n F1 ~~ 0 * F1")
        fit_sem(four_traits, people, model = model, robust = robust)
      }
    ),
    groups = list(
      people = sexed_regression, quantity = path("b"), truth = 0.4,
      fit = function(people, robust) {
        fit_sem(
          cbind(y1, y2) ~ 1, people, model = "y2 ~ b * y1 \n y1 ~~ v * y1", group = "sex",
          equal = "genes", robust = robust
        )
      }
    ),
    equality = list(
      people = mediation, fit = constrained("a * b == direct"), quantity = path("b"), truth = 0.4
    ),
    inequality = list(
      people = mediation, fit = constrained("a + b < 0.92"), quantity = path("b"), truth = 0.4
    ),
    by_component = list(
      people = function(pairs, seed) {
        rlang::exec(sem_families, pairs, pairs, !!!two_gene_factors, seed = seed)
      },
      quantity = share("y4"), truth = 0.6 / 1.06,
      fit = function(people, robust) {
        fit_sem(
          cbind(y1, y2, y3, y4, y5, y6) ~ age, people, type = "ae", model = "independent",
          factors = c(A = 2, E = 1), robust = robust
        )
      }
    ),
    moderated = list(
      people = function(pairs, seed) factor_twins(pairs, seed, c(0.15, 0, -0.05)),
      quantity = share("F1", list(m = 1)),
      truth = (sqrt(0.6) + 0.15)^2 / ((sqrt(0.6) + 0.15)^2 + (sqrt(0.4) - 0.05)^2),
      fit = function(people, robust) {
        fit_sem(
          cbind(y1, y2, y3) ~ 1, people, type = "ae", model = "common", moderator = ~m,
          robust = robust
        )
      }
    )
  )
})

submodel_sample <- function(name) submodel_cases[[name]]$people(300, 1)

submodel_fit <- function(name) submodel_cases[[name]]$fit(submodel_sample(name), FALSE)

# Whether each study converges, and whether its interval covers the truth.
submodel_studies <- function(studies, name, pairs = 400) {
  case <- submodel_cases[[name]]
  by_study(studies, function(seed) {
    fit <- case$fit(case$people(pairs, seed), TRUE)
    c(converged = fit$converged, covers = rows_cover(case$quantity(fit), case$truth))
  })
}
