# Scans blocks of traits, in turn or on workers.

# The values in a block, which is 40 MB.
block_entries <- 5e6

# `part` is a block, or the numbers of the columns to load.
scan_block <- function(part, spec, source, cores) {
  block <- if (is.list(part)) part else load_block(source$functions, part, source$person)
  rows <- block_rows(block, source)
  if (nrow(source$rescans) > 0) check_rescans_differ(block, rows, source$rescans)
  codes <- declared_codes(block, rows, spec$na_codes)
  result <- fit_block(spec, block, rows, codes, cores)
  filled <- if (0 %in% spec$customary_codes) {
    zero_filled_traits(result, block, rows, codes, spec$na_codes)
  }
  result <- refit_without_zeros(result, filled$few, spec, block, rows, codes, cores)
  doubtful <- c(
    with_bare_codes(result, block, rows, spec$na_codes), filled$most,
    if (spec$may_be_plink) case_control_traits(result, block, rows, codes, spec$na_codes)
  )
  result <- set_aside(result, doubtful, "missing code")
  if (spec$wants_influence) {
    result <- c(result, sum_by_region(result, spec$regions, block$columns, spec$wholes[[1]]))
  }
  if (spec$permutations > 0 && !spec$keeps_scores) {
    permuted <- permute_scores(spec, list(result$scores), z_caps(result, spec), cores)
    result <- c(result, permuted[c("observed", "maxima")])
  }
  result$influence <- NULL
  result$scores <- if (spec$keeps_scores) list(result$scores)
  c(result, list(traits = block$names, zero_filled = length(filled$few)))
}

fit_block <- function(spec, block, rows, codes, cores) {
  result <- run_engine(function(job) {
    scan_traits_cpp(spec, block, rows, codes, job)
  }, "Scanning", length(block$names), cores)
  colnames(result$fits) <- scan_fields
  result
}

block_rows <- function(block, source) {
  if (block$height == source$height && identical(block$ids, source$ids)) {
    return(source$rows)
  }
  if (block$height != source$height || !setequal(block$ids, source$ids)) {
    abort_heritwin("{.arg y} must return the same people for every block.")
  }
  if (anyDuplicated(source$ids)) {
    abort_heritwin("With rescans, {.arg y} must return its rows in one order for every block.")
  }
  match(source$ids, block$ids)[source$rows]
}

# A worker's own progress bar would reach the user only after the fact.
scan_block_quietly <- function(..., tick) {
  result <- withr::with_options(list(cli.progress_show_after = Inf), scan_block(...))
  tick()
  result
}

# The values stay where they are.
slice_block <- function(block, columns) {
  fields <- c("stored", "names", "labels", "columns")
  replace(block, fields, lapply(fields, function(field) block[[field]][columns]))
}

# With no other values than its own, to be sent to a worker.
detach_block <- function(block) {
  own <- function(x) {
    if (is.list(x)) {
      return(x[block$stored])
    }
    if (is.matrix(x)) {
      return(x[, block$stored, drop = FALSE])
    }
    x[c(outer(seq_len(block$height), (block$stored - 1) * block$height, `+`))]
  }
  layers <- intersect(c("y", "se", "baseline"), names(block))
  replace(block, c(layers, "stored"), c(lapply(block[layers], own), list(seq_along(block$stored))))
}

# Nobody has set a plan unless future is loaded, which would otherwise cost more than a small scan.
has_workers <- function() {
  (isNamespaceLoaded("future") || nzchar(Sys.getenv("R_FUTURE_PLAN"))) &&
    !inherits(future::plan(), "sequential")
}

scan_blocks <- function(spec, source, block_size, cores) {
  size <- check_count(block_size %||% ceiling(block_entries / source$height), arg = "block_size")
  # Regions need two numbers per family and trait, which are too many to hold for all traits.
  if (!is.null(source$block) && !has_workers() && !spec$wants_influence) {
    return(scan_block(source$block, spec, source, cores))
  }
  if (is.null(block_size) && has_workers()) {
    size <- min(size, ceiling(source$count / min(future::nbrOfWorkers(), source$count)))
  }
  blocks <- in_blocks(source$count, size)
  folder <- tempfile("scan")
  withr::defer(unlink(folder, recursive = TRUE))
  fetch <- block_fetcher(source, blocks, folder)
  needed <- source[names(source) %in% c("functions", "person", "ids", "height", "rows", "rescans")]
  scan_parts <- if (has_workers()) scan_on_workers else scan_in_turn
  join_blocks(scan_parts(blocks, fetch, spec, needed, cores), source$names)
}

# A function that gives a block in this process, or NULL if each worker loads its own.
block_fetcher <- function(source, blocks, folder) {
  if (!is.null(source$block)) {
    return(function(columns) slice_block(source$block, columns))
  }
  if (!is.null(source$functions)) {
    return(NULL)
  }
  loaders <- source$loaders %||% Map(
    stage_images, source$headers, list(source$geometry$elements), list(blocks),
    file.path(folder, names(source$headers))
  )
  function(columns) {
    block <- load_block(loaders, columns)
    block[c("ids", "names")] <- list(source$ids, source$names[columns])
    block
  }
}

join_blocks <- function(results, names) {
  joined <- lapply(stats::setNames(nm = names(results[[1]])), function(field) {
    parts <- lapply(results, `[[`, field)
    switch(field,
      traits = , scores = do.call(c, parts),
      maxima = Reduce(pmax, parts),
      influence_sums = , pattern_sums = , score_sums = , zero_filled = Reduce(`+`, parts),
      do.call(rbind, parts)
    )
  })
  replace(joined, "traits", list(names %||% joined$traits))
}

scan_in_turn <- function(blocks, fetch, spec, source, cores) {
  map_waiting(blocks, label = "Scanning blocks", function(part) {
    scan_block((fetch %||% identity)(part), spec, source, cores)
  })
}

# What is fetched here goes out one block per worker at a time, so that it is never held twice.
scan_on_workers <- function(blocks, fetch, spec, source, cores) {
  # Older versions of future refuse to send over 500 MiB, which a block or a large family can need.
  withr::local_options(future.globals.maxSize = getOption("future.globals.maxSize", Inf))
  tick <- progressr::progressor(length(blocks))
  wave <- if (is.null(fetch)) length(blocks) else min(future::nbrOfWorkers(), length(blocks))
  # What the loaders refer to, which future would not look for inside a list.
  loaders <- as.list(source$functions)
  names(loaders) <- sprintf(".load_%s", names(loaders))
  needs <- future::getGlobalsAndPackages(
    rlang::call2("list", !!!rlang::syms(names(loaders))), list2env(loaders, parent = baseenv())
  )
  results <- lapply(split(blocks, (seq_along(blocks) - 1) %/% wave), function(parts) {
    if (!is.null(fetch)) parts <- lapply(parts, function(part) detach_block(fetch(part)))
    withCallingHandlers(
      future.apply::future_lapply(
        parts, scan_block_quietly,
        spec = spec, source = source, cores = cores, tick = tick, future.seed = NULL,
        future.globals = as.list(needs$globals), future.packages = needs$packages
      ),
      FutureError = abort_lost_worker
    )
  })
  unlist(unname(results), recursive = FALSE)
}

abort_lost_worker <- function(error) {
  abort_heritwin(c(
    "A worker of the future plan failed, or was killed.",
    i = "If it ran out of memory, lower {.arg block_size}. Then set the plan again."
  ), parent = error)
}
