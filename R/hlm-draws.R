# A fit's draws as the engine takes them, and the latent effects that go with them.

# Work goes through in blocks of about this many numbers, so that memory does not grow with the job.
numbers_per_block <- 4e6

# Calls `work` on runs of the `items`, each of which takes `width` numbers, under one progress bar.
lapply_blocks <- function(items, width, label, work, size = numbers_per_block) {
  blocks <- Filter(length, in_blocks(length(items), size / width))
  map_waiting(blocks, function(block) work(items[block]), label)
}

# An order of some units in which each family's are adjacent, so that it falls in one block. The
# engine is quickest on a block whose families are alike.
order_for_blocks <- function(model, units) {
  units <- as.integer(units)
  order(model$families$pattern[model$people$family[model$units$person[units]]], units)
}

# `ndraws` draws spread evenly over the chains, or all of them.
chosen_draws <- function(fit, ndraws) {
  count <- draw_count(fit)
  round(seq(1, count, length.out = check_count(ndraws %||% count, max = count, arg = "ndraws")))
}

# What glue_hlm.cpp reads as FitDraws.
engine_draws <- function(fit, ids) {
  values <- t(matrix(fit$draws, draw_count(fit))[ids, , drop = FALSE])
  values <- rbind(to_engine_values(values, fit$model), fit$crossed[, ids, drop = FALSE])
  list(values = values, ids = ids, seed = fit$settings$seed)
}

# Returns a function of engine_draws(), which gives weighted sums of latent effects as sums x draws.
# The effects follow from the fit's seed, so every method sees the same ones. Each of the `sums` has
# its `unit`, its `weights` on the engine's latent vector, and its `set`: the one of the `sets` of
# components whose part it takes, or 0 for the whole.
effect_sums <- function(fit, sums, sets, cores) {
  model <- fit$model
  size <- length(model$latent$names)
  family <- model$people$family[model$units$person]
  is_wanted <- tabulate(family[sums$unit], max(family)) > 0
  units <- which(is_wanted[family])
  spec <- engine_spec(only_families(model, which(is_wanted)))
  is_part <- c(FALSE, lengths(sets) < nrow(model$components))
  request <- list(
    sets = unname(sets), set = sums$set * is_part[sums$set + 1], unit = match(sums$unit, units),
    weights = t(sums$weights), is_prior = is.null(fit$sampler)
  )
  rows <- rep((units - 1) * size, each = size) + seq_len(size)
  function(draws) {
    sampled <- fit$effects[rows, draws$ids, drop = FALSE] %||% matrix(0, 0, 0)
    whole <- c(request, list(sampled = sampled))
    run_engine(
      function(job) hlm_effects_cpp(spec, draws, whole, job), "Drawing latent effects",
      length(draws$ids), cores
    )
  }
}
