#' Bayesian heritability from trials, conditions or single values
#'
#' Fits the hierarchical twin model of Chen, Moraczewski and Taylor (2025). It keeps the variance
#' between a person's trials apart from the variance between people, so heritability is not diluted
#' as it is when trials are averaged. The arguments follow `brms::brm()`. `summary()` lists each
#' choice that a default made, with the argument that changes it.
#'
#' @section Formulas:
#' | Data | Formula |
#' |---|---|
#' | One value per person | `y ~ age + (1 \| fam)` |
#' | One value with a known standard error | `y \| se(s) ~ age + (1 \| fam)` |
#' | Trials | `y ~ age + (1 \| fam / subj)` |
#' | Conditions and their contrasts | `y ~ cond + (0 + cond \| fam / subj)` |
#' | Slopes | `y ~ time + (1 + time \| fam / subj)` |
#' | Change between two waves, with one value each | `y ~ wave + (0 + wave \| fam / subj)` |
#' | Sessions | `y ~ cond + (0 + cond \| fam / subj / session)` |
#' | Items, sites or raters | `y ~ cond + (1 \| fam / subj) + (cond \| item) + (1 \| site)` |
#' | Trials that depend on the last | `y ~ ar(trial) + (1 \| fam / subj)` |
#' | Successes out of `n` | `y \| trials(n) ~ ...` |
#' | A response window | `y \| trunc(lb = 200, ub = 2000) ~ ...` |
#' | A deadline, or a floor | `y \| cens(late) ~ ...` |
#' | Questionnaire items | `bf(y \| thres(gr = item) ~ ..., disc ~ (1 \| item))` |
#' | Times and decisions | `rt \| dec(correct) ~ ...` |
#' | A residual SD that varies | `bf(y ~ ..., sigma ~ cond * zyg)` |
#' | Each person's variability | `bf(y ~ (1 \| fam / subj), sigma ~ (1 \| fam / subj))` |
#' | Several responses | `list(rt ~ (1 \| fam / subj), correct ~ (1 \| fam / subj))` |
#'
#' A term in brackets with a bar, such as `(1 | fam / subj)`, is a group term. It lists the effects
#' in which families and people differ. Person ids need only differ within a family. The spelling
#' that brms needs, with 0/1 columns as in `(0 + MZ:cond | fam) + (0 + DZ:cond | fam) + ...`, gives
#' the same model. `list()` can replace `bf()`.
#'
#' Covariates may vary by family, person or trial, and may be penalised smooths such as
#' `s(age, by = sex)`. If an effect in the group term is not among the covariates, it is added to
#' them, and the summary says so.
#'
#' The column in `cens()` holds 0 for an exact value, -1 for a left-censored one, 1 for a
#' right-censored one, and 2 for one that lies between `y` and `y2`. A censored row holds the limit
#' as its response, and `NA` there is an error.
#'
#' Each zygosity has its own SD between trials, `sigma`. Otherwise a difference in noise would be
#' taken for a difference between people. A formula for sigma is fitted as written: `sigma ~ 1` is
#' the model of Chen et al. The conditions of a group term have their own too, under any `model`, or
#' where the trials' SD is plainly a fifth larger in one than in another.
#'
#' A factor in the group term is reported as each level, then each level minus the first, however it
#' is coded. Other group terms are reported as their coefficients. `heritability(contrast = )` gives
#' any other weighted sum, such as an interaction.
#'
#' @section Occasions:
#' **Sessions.** How a person varies from session to session does not count in the variance that is
#' shared out. Where co-twins have the same session labels, their session effects may covary as
#' twins' traits do. A day that twins spent together is then not taken for their shared home. Each
#' session gets its own mean, which allows for practice, unless a covariate such as age already
#' follows the sessions. The other coefficients are then those of the average session.
#'
#' **Waves.** In a growth model, some genes may act at one wave only. They would be taken for genes
#' of change, unless relatives' residuals at that wave can covary. So the fit looks for waves in the
#' variable of a slope, such as `time`. It finds them if people have 3 to 24 values of that
#' variable, and relatives share those values or keep to one schedule. Visits that scatter around a
#' schedule, as ages do, are matched between relatives in order. If everyone follows one schedule,
#' each wave has its own variances. `sigma ~ 1` gives independent residuals instead.
#'
#' If no waves are found, **residuals are independent unless you name the waves**, as in
#' `(1 + age | fam / subj / wave)`. One row per wave is enough. If two variables could mark
#' different waves, an error asks you to name the waves.
#'
#' **Autocorrelation.** `ar(trial)` makes each residual depend on that of the person's previous row,
#' within any session. `ar(trial, block)` starts again in each block. As in brms, gaps between
#' trials are ignored, and `sigma` is the SD of the part of a residual that the previous one does
#' not predict. `ar()` works with the gaussian and log-normal families. It cannot run across waves
#' at which relatives' residuals covary, unless you give up that covariance with `sigma ~ 1`.
#'
#' Without `ar()`, a person's rows are taken to be in the order of their trials. Each residual may
#' resemble the one before by enough to move the shares, as it can when conditions come in blocks.
#' That correlation is then measured and allowed for, and a model that cannot take `ar()` gives a
#' warning instead. Rows that are sorted by the response are recognised, and taken as independent.
#' If the conditions were mixed in the experiment and the rows have since been sorted by condition,
#' give the true order with `ar()`.
#'
#' @section Crossed effects:
#' Any other grouping, such as `(1 | item)`, has a covariance matrix of its own, and does not count
#' in the variance that is shared out. Among a formula's groupings, the twins' family is recognised
#' as the coarsest one that seldom mixes MZ and DZ twins.
#'
#' @section Other parameters and several responses:
#' Every parameter but the shift of `shifted_lognormal` may have a formula of its own, on its log or
#' logit scale. That formula can hold covariates, crossed effects and people's effects. People's
#' effects on a parameter are reported under its name, such as `sigma`, and correlate with all their
#' other effects; see [genetic_cor()]. Where people have their own `sigma`, anyone with five or more
#' trials and the same value on all of them is left out and counted. A number fixes a parameter
#' other than `sigma` at that value, as in `bf(y ~ ..., nu = 4)`.
#'
#' For several responses, give a list of formulas, and one `family` or a list of them. Put the
#' formula for a parameter after the formula of its response. Each response uses the rows where it
#' and its covariates are known, or the rows that `y | subset(x)` picks. So tasks may be stacked in
#' one column, or stand side by side in several.
#'
#' A gaussian response that is given once per person, such as a test score, has no trial noise. It
#' may be written with `(1 | fam)`, and counts once even if it is copied to each of the person's
#' rows. Growth responses with one value per wave have no trial noise either, so that their unique
#' environments at a wave can correlate.
#'
#' @section Families:
#' The `family` is the distribution of a trial, and has nothing to do with the twins' families.
#'
#' | Family | Scale of the effects | Other parameters |
#' |---|---|---|
#' | `gaussian` | y | `sigma` |
#' | `student` | y | `sigma`, `nu` |
#' | `exgaussian` | y | `sigma`, `beta` |
#' | `lognormal` | log y | `sigma` |
#' | `shifted_lognormal` | log(y - ndt) | `sigma`, `ndt` |
#' | `bernoulli`, `binomial` | logit | |
#' | `poisson` | log of the mean | |
#' | `negbinomial` | log of the mean | `shape` |
#' | `cumulative` | logit | thresholds, `disc` |
#' | `wiener` | drift rate | `bs`, `ndt`, `bias` |
#' | `Gamma`, `inverse.gaussian` | log of the mean | `shape` |
#'
#' `Gamma()` and `inverse.gaussian()` have the log link, in place of the default links of stats. Any
#' other link is an error. Only families with a `sigma` have an `Rv`. The gaussian and log-normal
#' families, with no window, are the fastest, because their latent effects are integrated out.
#'
#' `ndt` is the shift, or non-decision time. It lies below every response, so a single anticipation
#' would take it to 0. Responses are therefore left out and counted if they are both over 5.5 SDs
#' below the median on the log scale and under half of the person's own median. `y | trunc(lb = 0)`
#' keeps them all.
#'
#' `cumulative` is the graded response model, for ordered factors or numbered categories. With
#' `thres(gr = item)` each item has its own thresholds, one between each two categories that occur.
#' The discrimination, `disc`, is 1 at the covariates' means.
#'
#' `wiener` is the drift diffusion model. Its upper boundary is a decision of 1, `TRUE`, or a label
#' such as "upper", "correct" or "hit". For labels that do not say which is upper, write
#' `dec(key == "left")`. The starting point is midway between the boundaries, as it must be when
#' they mean correct and wrong. Where the decisions are the keys pressed, `bias ~ 1` or a prior
#' frees it.
#'
#' @section Structures:
#' The default structure, `"zygosity"`, estimates the twin correlations. MZ and DZ twins each have
#' one covariance matrix for the effects of families and one for those of people. Falconer's
#' formulas then give `h2`, `c2` and `e2` in each posterior draw, so `h2` and `c2` can fall outside
#' 0 to 1. A family with both MZ and DZ members is split by zygosity.
#'
#' Twins of opposite sex are often less alike for reasons that are not genes. With 20 such pairs,
#' they get their own matrices and their correlation `rOS`, and the shares come from the rest.
#' They are known by their labels, or by a two-valued covariate on which MZ twins agree and DZ twins
#' often differ. The other structures count them as any DZ pair.
#'
#' Under `"ace"`, `"ade"` and `"ae"`, each source of variance has one matrix. Shares stay within 0
#' to 1, siblings and half siblings count, and [genetic_cor()] relates the conditions. With siblings
#' use `"acte"`, which adds `t2`, an environment that only twins share. Without it, any extra
#' closeness of twins over siblings is taken for genes. `"ce"` and `"e"` have no genes. The interval
#' of a bounded share never includes 0, so it is not a test. [twin_compare()][twin_compare.twin_hlm]
#' gives the evidence for each structure.
#'
#' **Bounded shares are biased where a source is absent.** If there is no shared environment,
#' `"ace"` still gives it a share, and takes that from `h2`. In simulated studies with an `h2` of
#' 0.5 and no C, the 95% interval of `h2` held the truth only about 80% of the time. With eight
#' conditions that covary freely, it did so only about half of the time. The default structure has
#' no such bounds, so check `h2` against it. `vignette("methods")` gives the size of the bias.
#'
#' `group` and `moderator` let the components differ between people, and `model` gives the effects
#' common factors. See [twin_hlm_models].
#'
#' @section Sites:
#' If a noisier scanner or site saw fewer MZ pairs, MZ twins look more alike than DZ twins without
#' any genes, and a covariate in the formula does not mend that. So the fit checks whether the
#' covariates and crossed groupings that describe a person predict both zygosity and how much
#' people's mean values differ. If they do, by enough to move `h2` by most of a standard error, an
#' error asks you to name the covariate in `group` or `moderator`. Trials that are merely noisier at
#' one site do no harm. The check covers the families that have a `sigma`. With one value per
#' person, it covers only the gaussian and log-normal ones.
#'
#' @section Intervals:
#' A row's `status` in [heritability()] is `"unresolved"` where its 95% interval is wider than 0.8.
#' For Falconer's `h2` and `c2` that is 1, and an `h2` that stays above 0 is never unresolved. For
#' `rG` it is 1.6. Prints and plots give such a row no estimate.
#'
#' The model takes people's true values to be normally distributed. If they plainly are not, by a
#' Jarque-Bera test at the 0.001 level, the intervals of the shares need widening. `robust = TRUE`
#' then spreads the draws of each effect's shares until they have their sandwich variance, which
#' does not assume normality, and the summary gives the factor. The draws of the parameters do not
#' change. This applies to the families whose latent effects are integrated out.
#'
#' @param formula Formula, or a list of them; see Formulas.
#' @param data Data frame with one row per trial or per person.
#' @inheritParams twin_sem
#' @param family String, or a family from stats or brms; see Families. `NULL` is `"bernoulli"` for
#'   a response with two values, `"cumulative"` for an ordered factor, `"wiener"` with `dec()`, and
#'   otherwise `"gaussian"`. For several responses, also a list.
#' @param robust Logical: whether to guard against what the formula leaves out. The guards cover
#'   values that are not normal (see Intervals), sessions' means and autocorrelated trials (see
#'   Occasions), pairs of opposite sex (see Structures), and a source of variance that is absent
#'   from many effects (see [twin_hlm_priors]). A covariate that predicts both zygosity and how much
#'   people differ is refused (see Sites).
#' @param structure String: `"zygosity"`, `"ace"`, `"acte"`, `"ade"`, `"ae"`, `"ce"` or `"e"`; see
#'   Structures. `NULL` is `"zygosity"`, or `"ace"` with `group`, `moderator` or `model`.
#' @param group Character vector: columns, such as sex, whose values have their own components and
#'   noise. See [twin_hlm_models].
#' @param moderator One-sided formula, such as `~ age`: what the components and the noise vary with.
#' @param model Character vector: `"common"`, `"independent"`, `"simplex"` or `"growth"`, with any
#'   lines that change it, or a whole model in lavaan's syntax. Its traits are people's effects; see
#'   [twin_hlm_models]. `NULL` leaves their covariances free.
#' @param prior Named character vector, or the result of `brms::prior()`; see [twin_hlm_priors].
#' @param sample_prior String: `"only"` draws from the prior and ignores the response. `"yes"` adds
#'   draws of each proper prior and of the shares to the posterior's, named as in `prior_h2[y]`.
#' @param chains Whole number: the Markov chains.
#' @param iter,warmup Whole numbers: each chain's iterations, warm-up included, and its warm-up. As
#'   in brms, `iter` alone spends half on warm-up. By default each chain keeps 1,000 draws, or 1,500
#'   with `group` or `moderator`. A warm-up of 300 is enough, as chains start at the posterior mode.
#' @param thin Whole number: keep every `thin`-th iteration.
#' @param init String, number, list or function: where the chains start. `"random"` starts them
#'   within two posterior SDs of the mode, and a number within that many SDs. To choose the values,
#'   give a list with one list per chain, or a function that returns one. Name the values by
#'   parameter or by class, as in `list(sigma = 1, b_age = 0)`.
#' @param control List of `adapt_delta` (0.9 by default, or 0.98 for `"ade"`) and
#'   `max_treedepth` (10).
#' @param person String: the column of people's ids, for a pedigree with one row per person. With
#'   trials, the formula names it. See [twin_pedigrees].
#' @param cores Whole number: the threads to use. It never changes the result.
#' @param seed Whole number: fixes the result, and leaves R's random stream alone. With `NULL`,
#'   `set.seed()` fixes it.
#' @param ... Must be empty.
#' @return A `twin_hlm` fit, for [heritability()], [plot()][plot.twin_hlm],
#'   [ranef()][ranef.twin_hlm], [predict()][predict.twin_hlm], the
#'   [usual methods][twin_hlm_methods] and [model checks][twin_hlm_checks]. If the sampler has not
#'   converged, there is a warning, which the fit records and prints.
#' @seealso `vignette("experiments")` for worked designs, and [twin_limits] for the largest sizes.
#' @references Chen G, Moraczewski D and Taylor PA (2025). *Frontiers in Genetics*.
#'   \doi{10.3389/fgene.2025.1522729}
#' @examples
#' # Synthetic Stroop trials
#' fit <- twin_hlm(RT ~ sex + age + cond + (1 | fam / subj), stroop_synthetic,
#'   zyg = "zyg", family = "shifted_lognormal", seed = 1
#' )
#' fit
#' plot(fit)
#' @export
twin_hlm <- function(formula, data, zyg = NULL, family = NULL, structure = NULL, prior = NULL,
                     sample_prior = "no", MZ = NULL, DZ = NULL, mother = NULL, father = NULL,
                     household = NULL, chains = 4, iter = NULL, warmup = NULL, thin = 1,
                     init = "random", control = list(), seed = NULL,
                     cores = getOption("mc.cores", 2), robust = TRUE, na_codes = NULL,
                     person = NULL, group = NULL, equal = "none", moderator = NULL, model = NULL,
                     factors = 1, ...) {
  check_no_dots(...)
  data_name <- substitute(data)
  if (missing(formula)) check_given(formula)
  formula <- rethrow_as_heritwin(
    with_brms_names(rlang::enquo(formula)), "Cannot read {.arg formula}."
  )
  parts <- parse_hlm_formula(formula)
  family <- rethrow_as_heritwin(with_brms_names(rlang::enquo(family)), "Cannot read {.arg family}.")
  check_kin_columns(check_data(data), mother, father, household)
  data <- with_sex_from_labels(data, group, check_column(zyg, data))
  if (is.null(check_quoted(model))) check_settings(NULL, factors, NULL, NULL)
  arguments <- list(
    formula = formula_list(formula), zyg = check_optional_column(zyg, data),
    person = check_optional_column(person, data),
    family = merge_families(families_in_formula(formula), family, length(parts$responses)),
    structure = if (!is.null(structure)) check_choice(structure, hlm_structures), prior = prior,
    sample_prior = check_choice(sample_prior, c("no", "yes", "only")), MZ = MZ, DZ = DZ,
    mother = mother, father = father, household = household, chains = chains, iter = iter,
    warmup = warmup, thin = thin, control = control, seed = seed, robust = check_flag(robust),
    na_codes = na_codes, model = model, factors = factors
  )
  arguments <- c(arguments, variation_arguments(data, check_quoted(group), equal, moderator))
  if (chosen_structure(arguments) == "zygosity" && !is.null(c(mother, father, household))) {
    abort_heritwin(c(
      "Parents and households count only if {.arg structure} is not zygosity.",
      i = "The default structure compares MZ with DZ twins alone. Set {.code structure = \"ace\"}."
    ))
  }
  # A function would bring its environment into the fit.
  if (!is.function(init)) arguments$init <- init
  traits <- lapply(parts$responses, function(part) c(part$additions, part$response))
  covariates <- c(lapply(parts$responses, covariate_terms), arguments$moderator)
  data <- recode_columns(data, unlist(traits), unlist(covariates), na_codes, arguments$group)
  fit <- fit_hlm(parts, data, arguments, init, usable_cores(cores))
  if (is.symbol(data_name)) fit$data_name <- as.character(data_name)
  fit
}

# A variant of a fit's model, under another structure, may lack SDs that have priors there.
hlm_model <- function(parts, data, arguments, is_variant = FALSE) {
  choice <- structure_choice(arguments)
  arguments$structure <- chosen_structure(arguments)
  model <- with_parameters(build_hlm_model(parts, data, arguments), arguments, is_variant)
  model$priors <- resolve_priors(arguments$prior, model, is_variant)
  model$pools_shares <- arguments$robust && may_pool_shares(model)
  model$census <- with_choices(model$census, choice, pooling_choice(model))
  model$census$notes <- c(model$census$notes, many_effects_note(model, arguments))
  model
}

with_parameters <- function(model, arguments = list(), is_variant = FALSE) {
  moments <- lapply(model$responses, pilot_moments, model)
  found <- latent_sources(model, rough_effects(model, moments), arguments, is_variant)
  model$sources <- found$sources
  model$parameters <- parameter_table(model)
  model$pilot <- pilot_estimates(model, moments)
  if (!is.null(model$census)) {
    model$census <- with_choices(model$census, found$choices)
    model$census$notes <- c(model$census$notes, found$sources$notes)
  }
  model
}

fit_hlm <- function(parts, data, arguments, init, cores) {
  settings <- replace(arguments, "structure", chosen_structure(arguments))
  settings <- do.call(sampling_settings, settings[names(formals(sampling_settings))], quote = TRUE)
  model <- hlm_model(parts, data, arguments)
  if (isTRUE(arguments$robust) && arguments$sample_prior != "only") check_sites(model, parts, data)
  arguments$formula <- lapply(arguments$formula, function(formula) {
    rlang::new_formula(formula[[2]], without_bar_labels(formula[[3]]), model$constants)
  })
  arguments["moderator"] <- list(model$variation$moderators$formula)
  named <- c(
    lapply(c(arguments$formula, arguments$moderator), all.vars),
    arguments[c("zyg", "mother", "father", "household", "person", "group")]
  )
  fit <- new_result(class = "twin_hlm", list(
    census = model$census, model = model[names(model) != "census"],
    data = vctrs::new_data_frame(as.list(data)[intersect(unlist(named), names(data))]),
    arguments = arguments, settings = settings
  ))
  if (arguments$sample_prior == "only") {
    return(with_optional_seed(settings$seed, with_prior_draws(fit)))
  }
  fit[c("draws", "sampler", "effects", "crossed")] <- run_sampler(model, settings, init, cores)
  if (arguments$sample_prior == "yes") {
    fit$prior_draws <- with_optional_seed(settings$seed, prior_beside_posterior(fit))
  }
  fit$widening <- share_widening(fit, cores)
  shares <- share_draws(fit)
  # print() shows this table, and so takes no longer for a large model than for a small one.
  fit$shares <- share_table(shares, fit)
  fit$census <- with_choices(
    fit$census, widening_choice(fit$widening), unresolved_choice(fit$shares)
  )
  fit$convergence <- judge_convergence(fit, shares$draws)
  warn_if_unconverged(fit)
  fit
}

with_prior_draws <- function(fit) {
  model <- fit$model
  count <- as.double(fit$settings$chains) * fit$settings$draws
  check_held(count, 5 * nrow(model$parameters) + crossed_count(model), "Lower {.arg iter}.")
  values <- draw_from_prior(model, count)
  fit$draws <- by_chain(values, model$parameters$name, fit$settings)
  fit$crossed <- draw_crossed_from_prior(model, to_engine_values(values, model))
  fit
}

# The Gaussian model from a row per person and condition, whose response is the mean of `count`
# trials with a sum of squared deviations of `squares`; both name columns. It has the posterior that
# the trials would give, which lets simulations skip them. Only methods that need no trials apply.
hlm_from_summaries <- function(formula, data, zyg, count, squares, ..., cores = 1) {
  parts <- parse_hlm_formula(formula)
  parts$responses[[1]]$additions <- list(count = as.name(count), squares = as.name(squares))
  defaults <- formals(twin_hlm)
  skipped <- c("formula", "data", "zyg", "init", "cores", "...")
  arguments <- lapply(defaults[setdiff(names(defaults), skipped)], eval)
  arguments[c("formula", "zyg", ...names())] <- list(list(formula), zyg, ...)
  fit_hlm(parts, data, arguments, "random", cores)
}
