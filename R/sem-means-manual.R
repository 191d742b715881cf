#' Covariates and means in twin models
#'
#' The covariates on the right of the formula of [twin_sem()] have a free effect on every trait.
#' This page has the other ways to model the means. In all of them, the shares are of the variance
#' that the covariates leave.
#'
#' @section Covariates of one trait:
#' In a list of formulas, such as `list(iq5 ~ age5 + sex, iq7 ~ age7 + sex)`, each trait has its own
#' covariates. A person who lacks `age7` loses only `iq7`, and the summary counts such values. A
#' person who lacks a covariate that every formula has is left out.
#'
#' @section Direct effects:
#' A formula's coefficient is a total effect. With `model = "y ~ x"`, a covariate's coefficient on
#' `y` includes what reaches `y` through `x`.
#'
#' If a line of `model` names a column that is not a trait, that column is a covariate, and its
#' paths are direct effects. So `"x ~ pgs; y ~ x + direct * pgs"` splits the effect of `pgs` on `y`
#' into a direct part and a part that `x` mediates. `"x ~ pgs; y ~ x"` says that all of it passes
#' through `x`.
#'
#' Such a covariate must be numeric or have two levels. It can predict a trait or a factor, and its
#' paths take labels and constraints like any others. Unlike in lavaan, these paths change none of
#' the default covariances: two factors still covary when a covariate predicts one of them.
#'
#' `coef()` lists the total effects of the formula's terms, and then the direct effects in `model`.
#' Its attribute `kind` says which is which, and `summary()` marks the direct ones. [twin_paths()]
#' gives the direct effects with profile-likelihood intervals. It standardises them by the
#' covariate's SD, and by the SD that the covariates leave in the trait or factor.
#'
#' @section Means of factors:
#' `f ~ 1` gives a factor a mean. As in `lavaan::growth()`, its indicators' intercepts are then 0,
#' and their other factors have means too. So `model = c("growth", "slope ~ 1 + sex")` estimates the
#' mean level, the mean slope, and how much the slope differs by sex. Add `level ~ sex` if the sexes
#' may start apart. A line such as `w3 ~ 1` gives one indicator its intercept back.
#'
#' A covariate that is in both the formula and the model is treated as the intercept is. Each trait
#' keeps a direct effect of it, unless it has an effect on one of that trait's factors.
#'
#' Each group has its own means, unless a label makes them equal.
#'
#' For an ordered trait, the first threshold takes the place of the intercept, and the other
#' thresholds stay free. The thresholds are reported with the factors' means subtracted. They and
#' `predict(type = "link")` are in units of each liability's SD. The factors' means and the
#' covariates' paths are in the factors' own units, which in a growth model are the waves' residual
#' SDs.
#'
#' Where `times` names the columns of each person's own times, a growth model has a mean level and a
#' mean slope by default. The waves' means may depart from that line, as they do after practice. If
#' they do so with p < 0.001, the later waves keep their own intercepts as well.
#'
#' Means and covariates in `model` cannot be combined with `moderator`, or with the types `"flex"`
#' and `"sat"`. A path diagram leaves them out.
#'
#' @seealso [twin_sem_models] for the syntax, and `vignette("multivariate")` for dual change scores.
#' @examples
#' # Synthetic data: three waves, in which boys gain more than girls
#' people <- twin_simulate(mz = 300, dz = 300, seed = 1)
#' people$sex <- c("F", "M")[people$fam %% 2 + 1]
#' gain <- 1 + 0.3 * (people$sex == "M") + twin_simulate(300, 300, sd = 0.4, seed = 2)$y
#' noise <- stats::rnorm(3 * nrow(people), sd = 0.5)
#' people[c("w1", "w2", "w3")] <- people$y + outer(gain, 0:2) + noise
#' fit <- twin_sem(cbind(w1, w2, w3) ~ 1, people, "fam", "zyg",
#'   type = "ae", model = c("growth", "level + slope ~ 1 + sex")
#' )
#' coef(fit)
#' @name twin_sem_means
NULL
