# Synthetic twin pairs with means. Sex and a score, `pgs`, predict the level and the slope of the
# waves w1 to w4, seen at each person's own ages a1 to a4, and of v1 to v4, seen at 0 to 3. A missed
# wave has no age. The score acts on y through x and directly. d1 to d4 change by a constant and in
# proportion to the last state.
mean_twins <- function(pairs = 400, seed = 1, missed = 0.2) {
  people <- sem_families(pairs / 2, pairs / 2, diag(0.5, 5), diag(0.2, 5), e = diag(0.3, 5),
    seed = seed
  )
  withr::local_seed(seed + 1e6)
  n <- nrow(people)
  own <- as.matrix(people[paste0("y", 1:5)]) - 0.3 * people$age
  wave_noise <- function() {
    parts <- sem_families(pairs / 2, pairs / 2, diag(0.1, 4), diag(0.1, 4), e = diag(0.2, 4),
      seed = sample(1e6, 1)
    )
    as.matrix(parts[paste0("y", 1:4)]) - 0.3 * parts$age
  }
  people <- people[c("fam", "member", "zyg", "sex")]
  people$male <- as.double(people$sex == "M")
  people$pgs <- own[, 5]
  level <- 10 + 0.5 * people$male + 0.3 * people$pgs + own[, 1]
  slope <- 1 + 0.2 * people$male + 0.1 * people$pgs + 0.4 * own[, 2]
  ages <- matrix(stats::runif(4 * n, -0.4, 0.4) + rep(0:3, each = n), n)
  ages[, -1][stats::runif(3 * n) < missed] <- NA
  people[paste0("a", 1:4)] <- ages
  people[paste0("w", 1:4)] <- level + slope * ages + wave_noise()
  people[paste0("v", 1:4)] <- 10 + own[, 1] + outer(slope - 0.1 * people$pgs, 0:3) + wave_noise()
  change <- function(state, wave) 0.7 * state + 5 + 0.4 * own[, 2]
  states <- Reduce(change, 1:3, 10 + own[, 1], accumulate = TRUE)
  people[paste0("d", 1:4)] <- do.call(cbind, states) + wave_noise()
  people$x <- 2 + 0.3 * people$pgs + 0.2 * people$male + own[, 3]
  people$y <- 0.4 * people$x + 0.125 * people$pgs + own[, 4]
  people
}

dual_change_lines <- c(
  sprintf("s%1$d =~ 1 * d%1$d; s%1$d ~~ 0 * s%1$d; d%1$d ~~ d%1$d", 2:4), "s1 =~ 1 * d1; d1 ~~ d1",
  sprintf("s%d ~ kept * s%d", 2:4, 1:3), "gain =~ 1 * s2 + 1 * s3 + 1 * s4", "s1 ~ 1; gain ~ 1",
  "proportion := kept - 1"
)

# OpenMx's models have definite matrices, one covariance for all DZ twins, and the times as given.
fit_as_openmx <- function(..., type = "ace") fit_sem(..., type = type, bounded = "matrices")

mean_calls <- alist(
  own = fit_as_openmx(list(w1 ~ a1 + sex, w2 ~ a2 + sex, w3 ~ a3), people, type = "ae"),
  direct = fit_as_openmx(
    cbind(x, y) ~ sex, people, model = "x ~ a * pgs \n y ~ b * x + direct * pgs"
  ),
  mediated = fit_as_openmx(cbind(x, y) ~ sex, people, model = "x ~ pgs \n y ~ x"),
  growth = fit_as_openmx(cbind(v1, v2, v3, v4) ~ 1, people, model = c("growth", "slope ~ 1 + sex")),
  ages = fit_as_openmx(
    cbind(w1, w2, w3, w4) ~ 1, people,
    model = c("growth", "level + slope ~ sex + pgs"), times = I(paste0("a", 1:4))
  ),
  change = fit_as_openmx(cbind(d1, d2, d3, d4) ~ 1, people, model = dual_change_lines)
)
