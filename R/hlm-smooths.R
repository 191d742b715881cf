# Penalised s() terms in their mixed-model form, as brms has them: some free columns, and some
# whose coefficients share one SD.

# One smooth per level of a `by` factor. mgcv sees standardised variables under plain names, so
# neither their units nor their spelling can matter.
build_smooths <- function(call, data, env) {
  arguments <- as.list(call)[-1]
  is_variable <- !nzchar(rlang::names2(arguments))
  inputs <- c(arguments[is_variable], arguments[names(arguments) %in% "by"])
  names(inputs)[seq_len(sum(is_variable))] <- paste0("x", seq_len(sum(is_variable)))
  inputs <- lapply(inputs, fix_to_data, data, env)
  values <- smooth_inputs(inputs, data, env)
  if (any(vapply(values[names(values) != "by"], is.factor, TRUE))) {
    abort_heritwin("Cannot build {.code {deparse1(call)}}: a factor can only be its {.arg by}.")
  }
  # A `by` with one value, as in a subset of one sex, leaves a single smooth.
  if (length(unique(values$by)) == 1) inputs$by <- values$by <- NULL
  scaling <- Map(input_scaling, values, names(values))

  symbols <- rlang::syms(names(inputs))
  names(symbols) <- sub("^x.*", "", names(inputs))
  settings <- arguments[!is_variable & !rlang::names2(arguments) %in% "by"]
  if (any(names(settings) %in% c("sp", "id"))) {
    abort_heritwin("Each smooth's SD is estimated, so {.fn s} cannot take {.arg sp} or {.arg id}.")
  }
  label <- paste0("s(", toString(vapply(arguments[is_variable], deparse1, "")), ")")
  rethrow_as_heritwin(message = "Cannot build {.code {deparse1(call)}}.", {
    spec <- eval(as.call(c(mgcv::s, symbols, settings)), env)
    check_smooth_size(spec, values, label)
    smooths <- mgcv::smoothCon(spec, apply_scaling(values, scaling),
      absorb.cons = TRUE, diagonal.penalty = TRUE
    )
    lapply(smooths, function(smooth) {
      by <- if (!is.null(inputs$by)) paste0(":", deparse1(inputs$by), smooth$by.level)
      # The mixed-model form is linear in the basis, so that of the identity is the map itself.
      smooth$X <- diag(ncol(smooth$X))
      form <- mgcv::smooth2random(smooth, names(inputs), type = 2)
      list(
        label = paste0(label, by), smooth = smooth, inputs = inputs, scaling = scaling,
        free = unname(form$Xf), penalised = lapply(unname(form$rand), function(x) unname(x[, ]))
      )
    })
  })
}

# mgcv would build the basis first. Where `k` is not given, it takes 10 or more.
check_smooth_size <- function(spec, values, label) {
  k <- if (spec$bs.dim > 0) spec$bs.dim else 10
  columns <- (k - 1) * max(nlevels(values$by), 1)
  remedy <- "Lower {.arg k}, or give {.arg by} fewer levels."
  check_size(columns, max_coefficients, paste("coefficients in", label), remedy)
  check_entries(length(values[[1]]), columns, paste("the basis of", label), remedy)
}

# Writes what a call such as scale(age) learns from the data into the call, for use on new data.
fix_to_data <- function(input, data, env) {
  value <- rethrow_as_heritwin(eval(input, data, env), "Cannot evaluate {.code {deparse1(input)}}.")
  stats::makepredictcall(value, input)
}

smooth_inputs <- function(inputs, data, env) {
  lapply(inputs, function(input) {
    x <- covariate_frame(rlang::new_formula(NULL, call("identity", input), env), data)[[1]]
    if (NCOL(x) > 1) abort_heritwin("A smooth cannot take the matrix {.code {deparse1(input)}}.")
    if (is.factor(x)) x else as.double(x)
  })
}

input_scaling <- function(x, name) {
  if (is.factor(x)) {
    return(list(levels = levels(x), ordered = is.ordered(x)))
  }
  if (name == "by") {
    list(centre = 0, size = max(abs(x)))
  } else {
    list(centre = mean(x), size = stats::sd(x))
  }
}

apply_scaling <- function(values, scaling) {
  rescale <- function(x, how) {
    if (is.null(how$levels)) {
      (as.double(x) - how$centre) / how$size
    } else {
      factor(x, how$levels, ordered = how$ordered)
    }
  }
  data.frame(Map(rescale, values, scaling))
}

basis_widths <- function(smooths) vapply(smooths, function(term) nrow(term$free), 0)

# Returns the `free` and `penalised` columns, and for each penalised one the name of its SD.
smooth_columns <- function(smooths, data, env) {
  columns <- list(free = matrix(0, nrow(data), 0), penalised = matrix(0, nrow(data), 0))
  numbered <- function(x, label) `colnames<-`(x, sprintf("%s_%d", label, seq_len(ncol(x))))
  check_entries(nrow(data), sum(basis_widths(smooths)), "the bases of the smooths")
  smooth_of <- character()
  for (term in smooths) {
    values <- lapply(term$inputs, eval, data, env)
    basis <- mgcv::PredictMat(term$smooth, apply_scaling(values, term$scaling))
    columns$free <- cbind(columns$free, numbered(basis %*% term$free, term$label))
    for (i in seq_along(term$penalised)) {
      label <- paste0(term$label, "_", i)
      block <- basis %*% term$penalised[[i]]
      columns$penalised <- cbind(columns$penalised, numbered(block, label))
      smooth_of <- c(smooth_of, rep(label, ncol(block)))
    }
  }
  c(columns, list(smooth_of = smooth_of))
}
