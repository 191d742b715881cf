# Synthetic families of several generations, under assortative mating and cultural transmission.

pedigree_feature <- function(given, basis) {
  settings <- feature_settings(given, arg = "pedigree", list(
    generations = c(2, 1, 10), assortment = c(0, -0.9, 0.9), cultural = c(0, -0.4, 0.4)
  ))
  generations <- check_count(settings$generations, 1, 10, "pedigree$generations")
  mating <- mating_equilibrium(settings$assortment, settings$cultural, basis[1, ])
  list(values = function(study) {
    pedigree <- simulation_pedigree(study$people, generations)
    shown <- which(generations > 1 | pedigree$generation == 2)
    shown <- shown[order(pedigree$fam[shown])]
    if (generations > 1) study$people <- listed_pedigree(pedigree, shown)
    study$latent <- t(basis$mean + basis$sd * draw_pedigree(pedigree, basis, mating)[shown])
    study$truth <- with_mating_truth(study$truth, basis, mating)
    study
  })
}

# Variances, as shares of the trait's, at the equilibrium of with_mating_covariances().
mating_equilibrium <- function(r, m, basis) {
  with_trait <- basis$h2 / (1 - m * (1 + r))
  f2 <- 2 * (with_trait - basis$h2) + 2 * m^2 * (1 + r)
  if (f2 > basis$e2 + 1e-12) {
    abort_heritwin(c(
      "Cultural transmission would explain {signif(f2, 2)} of the variance, which is more than
       {.arg h2}, {.arg c2} and {.arg d2} leave.",
      i = "Lower one of those shares, or bring {.arg cultural} nearer to 0."
    ))
  }
  list(
    r = r, m = m, with_trait = with_trait, f2 = f2, e2 = basis$e2 - f2,
    segregation = (basis$h2 - r * with_trait^2) / 2
  )
}

# Gives `twins` their parents and then, in each later generation, a spouse and two children each.
# `partner` is the person whom a founder marries, if that one comes first.
simulation_pedigree <- function(twins, generations) {
  families <- max(twins$fam)
  later <- max(generations - 2, 0)
  size <- 2 + tabulate(twins$fam) * (3 * 2^later - 2)
  check_size(sum(size), max_rows, "people to simulate")
  born <- function(fam, generation, sex, mother = 0L, father = 0L, zyg = "other", partner = 0L) {
    data.frame(fam, mother, father, generation, sex, zyg, partner)
  }
  first <- match(twins$fam, twins$fam)
  sex <- ifelse(
    twins$zyg == "MZ", twins$fam, twins$fam + (seq_along(first) - first) * (twins$fam %/% 2)
  )
  people <- vctrs::vec_c(
    born(seq_len(families), 1L, "F"), born(seq_len(families), 1L, "M", partner = seq_len(families)),
    born(twins$fam, 2L, c("F", "M")[1 + sex %% 2], twins$fam, twins$fam + families, twins$zyg)
  )
  for (generation in seq_len(later) + 2L) {
    own <- which(people$generation == generation - 1L)
    spouse <- nrow(people) + seq_along(own)
    is_mother <- people$sex[own] == "F"
    twice <- function(x) rep(x, each = 2)
    people <- vctrs::vec_c(
      people, born(people$fam[own], generation - 1L, ifelse(is_mother, "M", "F"), partner = own),
      born(
        twice(people$fam[own]), generation, rep(c("F", "M"), length(own)),
        twice(ifelse(is_mother, own, spouse)), twice(ifelse(is_mother, spouse, own))
      )
    )
  }
  people$zyg[!people$zyg %in% c("MZ", "DZ")] <- "NotTwin"
  people
}

# Each person's standardised trait, with their `genes`. A founder's genes follow from their trait,
# and their trait from their partner's.
draw_pedigree <- function(people, basis, mating) {
  genes <- trait <- numeric(nrow(people))
  draw <- function(group, share) {
    group <- group_index(group)
    stats::rnorm(max(group, 0), 0, sqrt(max(share, 0)))[group]
  }
  wave <- 2 * people$generation + (people$partner > 0)
  for (at in split(seq_along(wave), wave)) {
    own <- vctrs::vec_slice(people, at)
    if (own$mother[1] == 0) {
      r <- mating$r * (own$partner[1] > 0)
      trait[at] <- r * c(0, trait)[own$partner + 1L] + draw(at, 1 - r^2)
      genes[at] <- mating$with_trait * trait[at] + draw(at, basis$h2 - mating$with_trait^2)
      next
    }
    genotype <- ifelse(own$zyg == "MZ", -own$mother, at)
    genes[at] <- (genes[own$mother] + genes[own$father]) / 2 + draw(genotype, mating$segregation)
    trait[at] <- genes[at] + mating$m * (trait[own$mother] + trait[own$father]) +
      draw(own$mother, basis$c2 + basis$d2 / 4) + draw(genotype, 3 * basis$d2 / 4) +
      draw(at, mating$e2)
  }
  structure(trait, genes = genes)
}

# Parents who are not `shown` are numbered after those who are.
listed_pedigree <- function(pedigree, shown) {
  renumbered <- function(parent) match(parent[shown], union(shown, seq_along(parent)), 0L)
  data.frame(
    fam = pedigree$fam[shown], subj = seq_along(shown), mother = renumbered(pedigree$mother),
    father = renumbered(pedigree$father),
    vctrs::vec_slice(pedigree[c("generation", "sex", "zyg")], shown)
  )
}

with_mating_truth <- function(truth, basis, mating) {
  changed <- c(
    e2 = mating$e2, rMZ = 1 - mating$e2, rDZ = 1 - mating$e2 - mating$segregation - 3 * basis$d2 / 4
  )
  truth$value[match(names(changed), truth$component)] <- changed
  added <- c(f2 = mating$f2, m = mating$m, rspouses = mating$r)[c(mating$m, mating$m, 1) != 0]
  rbind(
    truth, data.frame(effect = truth$effect[1], component = names(added), value = unname(added))
  )
}
