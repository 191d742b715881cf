#' Twin models for data with one row per family
#'
#' Fits [twin_sem()] to wide data, with the arguments of `umx::umxACE()`.
#'
#' `vignette("translation")` lists what differs from umx, and [twin_data] the tables that are
#' refused. A trait with two values is a liability, unless its columns are wrapped in [I()].
#'
#' You can reanalyse a published table by giving `mzData` and `dzData` as covariance matrices,
#' either whole or as triangles. Name their columns as the twins' columns would be named, such as
#' `bmi_T1` and `bmi_T2`. The covariances are taken to have the divisor n - 1, as those from [cov()]
#' do. The fit has no means, and its intervals assume normal traits. Correlation matrices are fitted
#' as if they were covariances, so their intervals are approximate.
#'
#' `update()` takes a formula of variables without their suffixes, or `selDVs` and `selCovs`, and
#' wide `data`.
#'
#' @param selDVs Character vector: the traits, without their suffixes.
#' @param selCovs Character vector: covariates, each with a column per member or one per family.
#' @param dzData,mzData Data frames of the DZ and the MZ families. With `data`, they may instead
#'   give the labels of the families to use, and the others are left out.
#' @param sep String between a name and its member's suffix. The default is the one among `"_T"`,
#'   `"_"`, `"."` and `""` that the columns have.
#' @param data Data frame of all families, in the place of separate ones for MZ and DZ.
#' @param zyg String: the zygosity column of `data`.
#' @param dzAr Number: the DZ twins' additive genetic correlation.
#' @param numObsDZ,numObsMZ Whole numbers: the numbers of pairs, where `dzData` and `mzData` are
#'   covariance matrices.
#' @param dzCr Number: 1 for C, or 0.25 to put D in its place.
#' @param nSib Whole number: the members per family. Those with a suffix past 2 are siblings.
#' @param siblings Vector: the siblings' suffixes, if they are not 3, 4 and so on.
#' @param weightVar String: a column of family weights, which multiply the log-likelihoods as they
#'   are. For sampling weights, add `weight_type = "sampling"`.
#' @param twins Vector: the twins' two suffixes. The default is 1 and 2, or else the two consecutive
#'   letters that the columns have.
#' @inheritParams twin_sem
#' @param ... Any further arguments of [twin_sem()], such as `bounded`, `group` and `na_codes`. Here
#'   and in `se`, name columns without their suffixes.
#' @return A fit of class `twin_sem`. Its rows are those of [twin_long()].
#' @examplesIf requireNamespace("OpenMx", quietly = TRUE)
#' data(twinData, package = "OpenMx")
#' mz <- subset(twinData, zygosity == "MZFF")
#' dz <- subset(twinData, zygosity == "DZFF")
#' twin_sem_wide(selDVs = "bmi", selCovs = "age", mzData = mz, dzData = dz, sep = "")
#' twin_sem_wide("bmi", data = twinData, zyg = "zygosity", dzCr = 0.25)
#' @export
# nolint start: object_name_linter.
twin_sem_wide <- function(selDVs, selCovs = NULL, dzData = NULL, mzData = NULL, sep = NULL,
                          data = NULL, zyg = "zygosity", type = NULL, dzAr = 0.5, dzCr = 1,
                          nSib = 2, siblings = NULL, weightVar = NULL, DZ = NULL, MZ = NULL,
                          twins = NULL, se = NULL, numObsDZ = NULL, numObsMZ = NULL, ...) {
  # nolint end
  if (missing(selDVs)) check_given(selDVs)
  if (!is_text(check_quoted(selDVs)) || length(selDVs) == 0) {
    abort_heritwin("{.arg selDVs} must name one or more traits.")
  }
  if (!is_text(check_quoted(selCovs) %||% "")) abort_heritwin("{.arg selCovs} must be text.")
  options <- wide_options(list(...), weightVar)
  options$se <- check_quoted(se)
  options$type <- wide_type(type, dzCr)

  frames <- if (is.null(data)) list(mzData = mzData, dzData = dzData) else list(data = data)
  has_people <- !is.null(data) ||
    is.null(c(numObsMZ, numObsDZ)) && !any(vapply(frames, is_covariance_table, TRUE))
  if (!has_people) {
    frames <- covariance_frames(frames, list(numObsMZ = numObsMZ, numObsDZ = numObsDZ))
    options <- covariance_options(options, selCovs)
  } else if (!is.null(c(numObsMZ, numObsDZ))) {
    abort_heritwin(
      "{.arg numObsMZ} and {.arg numObsDZ} go with matrices in {.arg mzData} and {.arg dzData}."
    )
  }
  for (arg in names(frames)) check_data(frames[[arg]], arg)
  layout <- c(
    wide_suffixes(names(frames[[1]]), selDVs, sep, twins),
    list(
      siblings = siblings %||% seq_len(check_count(nSib, 2, max_family_size))[-(1:2)], zyg = zyg,
      MZ = MZ, DZ = DZ, chosen = if (!is.null(data)) list(mzData, dzData),
      dz_share = check_dz_share(dzAr, options, siblings, nSib),
      has_coefficients = !is.null(options[["relatedness"]]),
      # Names let update() find further columns.
      names = vapply(Filter(is.symbol, as.list(match.call())[names(frames)]), as.character, "")
    )
  )
  traits <- trait_stems(selDVs, names(frames[[1]]), layout)
  covariates <- covariate_stems(selCovs, layout)
  check_wide_options(options, frames, layout)
  in_model <- model_covariates(c(options, formula = wide_formula(traits, NULL, FALSE, TRUE)))
  others <- c(named_columns(options), wide_available(in_model, frames, layout))
  long <- wide_people(frames, layout, unique(c(traits, covariates, others)), traits)
  if (!is.null(layout$dz_share)) options$relatedness <- ".relatedness"

  as_number <- vapply(twin_columns(traits, layout)[, 1], function(name) {
    inherits(frames[[1]][[name]], "AsIs")
  }, TRUE)
  fit <- do.call(twin_sem, quote = TRUE, c(
    list(
      wide_formula(traits, covariates, as_number, has_people), long, id = ".family",
      zyg = ".zygosity"
    ),
    list(twinnum = "member"), options
  ))
  fit$wide <- layout
  fit
}

# The arguments that go on to twin_sem().
wide_options <- function(options, weight_column) {
  options <- rethrow_as_heritwin(options, "Cannot evaluate the arguments. Put columns in quotes.")
  passed_on <- setdiff(names(formals(twin_sem)), c("formula", "id", "twinnum", "..."))
  do.call(check_no_dots, options[!rlang::names2(options) %in% passed_on], quote = TRUE)
  if (!is.null(check_quoted(weight_column, "weightVar"))) {
    if (!is_string(weight_column)) abort_heritwin("{.arg weightVar} must name a column.")
    options$weights <- weight_column
    options$weight_type <- options[["weight_type"]] %||% "frequency"
  }
  options
}

# Each column that the `options` name is one per family, or one per twin.
check_wide_options <- function(options, frames, layout) {
  frame <- frames[[1]]
  for (arg in names(options)) {
    named <- named_columns(options[arg])
    named <- named[!twin_columns(named, layout)[, 1] %in% names(frame)]
    named <- setdiff(named, sex_in_labels(named, frames, layout))
    if (arg %in% c("mother", "father") && !all(vapply(named, holds_ids, TRUE, frame))) {
      abort_heritwin(c(
        "{.arg {arg}} must name a column of parents' ids, as whole numbers or text.
         {.field {named}} is not one.",
        i = "To fit the parents' own values, give {.fn twin_sem} one row per person, with the
             columns {.arg person}, {.arg mother} and {.arg father}. See {.code ?twin_pedigrees}."
      ))
    }
    check_columns(named, frame, arg)
  }
}

# A parent's measurement would otherwise be taken for their id.
holds_ids <- function(name, frame) {
  x <- frame[[name]]
  !is.null(x) && !(is.double(x) && !is.object(x) && any(x != round(x), na.rm = TRUE))
}

# Built from symbols, so that a column's name is never parsed as code.
wide_formula <- function(traits, covariates, as_number, has_means) {
  sides <- lapply(traits, as.name)
  sides[as_number] <- lapply(sides[as_number], function(trait) call("as.numeric", trait))
  if (any(as_number)) names(sides) <- traits
  left <- if (length(traits) == 1 && !as_number) sides[[1]] else as.call(c(quote(cbind), sides))
  right <- sum_of_columns(covariates) %||% as.double(has_means)
  stats::as.formula(call("~", left, right), globalenv())
}

# The `arguments` of update(), with any `selDVs` and `selCovs` put into their formula.
with_selected_variables <- function(arguments, layout) {
  traits <- arguments[["selDVs"]]
  covariates <- arguments[["selCovs"]]
  if (!is_text(traits %||% "") || !is_text(covariates %||% "")) {
    abort_heritwin("{.arg selDVs} and {.arg selCovs} must be text.")
  }
  stems <- lapply(list(traits, covariates), covariate_stems, layout)
  if (length(traits) > 0) arguments$formula[[2]] <- wide_formula(stems[[1]], NULL, FALSE, TRUE)[[2]]
  if ("selCovs" %in% names(arguments)) arguments$formula[[3]] <- sum_of_columns(stems[[2]]) %||% 1
  arguments[!names(arguments) %in% c("selDVs", "selCovs")]
}

sum_of_columns <- function(names) Reduce(function(a, b) call("+", a, b), lapply(names, as.name))

# NULL for the usual 0.5.
check_dz_share <- function(share, options, siblings, members) {
  if (check_number(share, 0, 1, "dzAr") == 0.5) {
    return(NULL)
  }
  if (any(length(siblings) > 0, members > 2, c("relatedness", "assortment") %in% names(options))) {
    abort_heritwin(c(
      "{.arg dzAr} applies to pairs of twins, without {.arg relatedness} or {.arg assortment}.",
      i = "With siblings, give the spouses' correlation in {.arg assortment} instead."
    ))
  }
  share
}

wide_type <- function(type, shared) {
  if (!is_number(shared) || !shared %in% c(1, 0.25)) {
    abort_heritwin("{.arg dzCr} must be 1, for C, or 0.25, for D.")
  }
  type <- if (shared == 0.25) type %||% "ade" else type
  if (shared == 0.25 && is_string(type)) sub("c", "d", tolower(type)) else type
}
