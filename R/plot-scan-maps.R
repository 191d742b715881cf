# What a map of a scan shows, and on what.

# The `geometry` to draw on, the trait of each of its elements, and whether the traits are
# `regions`.
map_canvas <- function(scan, atlas, surface) {
  geometry <- scan$geometry
  has_parcels <- is_brain(geometry) && length(geometry$parts) == 0
  if (!is.null(atlas) || has_parcels && !is.null(surface)) {
    pieces <- if (is.null(atlas)) {
      parcel_pieces(geometry$space$xml)
    } else {
      companion_pieces(as_companion(atlas, "atlas"), "atlas")
    }
    return(atlas_canvas(pieces, scan$table$trait, surface))
  }
  if (!is.null(surface)) geometry$parts <- with_meshes(geometry[["parts"]], surface)
  list(geometry = geometry, traits = seq_len(nrow(scan$table)), regions = FALSE)
}

# Traits that are regions, on the atlas that has their names.
atlas_canvas <- function(pieces, traits, surface) {
  volumes <- pieces[!is_surface_part(pieces)]
  if (length(volumes) > 1 || anyNA(unlist(lapply(pieces, `[[`, "vertices")))) {
    abort_heritwin("{.arg atlas} takes one volume at most, and no FreeSurfer .label file.")
  }
  parts <- lapply(pieces, function(piece) {
    regions <- as_regions(piece$values)
    places <- which(!is.na(regions))
    list(
      name = piece[["name"]] %||% "", vertices = piece$vertices, places = places,
      regions = regions[places]
    )
  })
  if (is.null(surface) && length(volumes) == 0) {
    abort_heritwin("An atlas of the cortex needs {.arg surface}: the mesh of each hemisphere.")
  }
  if (!is.null(surface)) parts <- with_meshes(parts, surface)
  traits <- unlist(lapply(parts, function(part) {
    match_region_names(levels(part$regions), part$name, traits)[part$regions]
  }))
  if (all(is.na(traits))) {
    abort_heritwin(
      "No trait has the name of a region of the atlas, such as
       {.val {levels(parts[[1]]$regions)[1]}}."
    )
  }
  geometry <- c(
    list(parts = parts, elements = seq_along(traits)), volumes[1][[1]][c("dim", "affine")]
  )
  list(geometry = geometry, traits = traits, regions = TRUE)
}

# For each of the `regions` of a `structure`, the number of its trait. Tables spell the left
# precentral gyrus as lh_precentral_thickness, L_precentral or ctx-lh-precentral.
match_region_names <- function(regions, structure, traits) {
  split_words <- function(names) strsplit(tolower(names), "[^[:alnum:]]+")
  sides <- c(l = "left", lh = "left", left = "left", r = "right", rh = "right", right = "right")
  keys <- function(words, side = "") {
    vapply(words, function(own) {
      at <- which(own %in% names(sides))[1]
      rest <- own[!seq_along(own) %in% at & !own %in% c("ctx", "roi")]
      paste(if (is.na(at)) side else sides[own[at]], paste(rest, collapse = ""))
    }, "")
  }
  words <- split_words(traits)
  # The measure that closes a trait's name.
  shortened <- lapply(words, utils::head, -1)
  own <- split_words(regions)
  sided <- keys(own, sub(".* ", "", side_words(structure)))
  found <- match(regions, traits)
  for (pair in list(list(sided, words), list(sided, shortened), list(keys(own), words))) {
    given <- keys(pair[[2]])
    given[vctrs::vec_duplicate_detect(given)] <- NA
    found[is.na(found)] <- match(pair[[1]], given)[is.na(found)]
  }
  found
}

# `marks` has the `significance`, `alpha` and `threshold`. Returns the `paint` of mark_picture().
map_paint <- function(table, map, marks, regions) {
  map <- check_map(map, table)
  values <- table[[map]]
  paint <- list(values = values, legend = map_legend(map), threshold = FALSE, regions = regions)
  if (is_p_value(map)) paint$values <- -log10(pmax(values, .Machine$double.xmin))
  p <- chosen_p(table, marks$significance)
  if (!is.null(p)) {
    paint$significant <- (table[[p]] <= marks$alpha) %in% TRUE
    paint$threshold <- check_flag(marks$threshold, "threshold")
    paint$caption <- sprintf(
      if (any(paint$significant)) {
        paste(if (paint$threshold) "Shown" else "Outlined", "where %s is at most %s")
      } else {
        "Nowhere is %s at most %s"
      },
      column_heading(p), marks$alpha
    )
  }
  paint
}

map_legend <- function(map) {
  name <- switch(map,
    estimate = "Mean h\u00b2", rP_genetic = "Genetic part of rP", column_heading(map)
  )
  if (is_p_value(map)) paste("-log10", name) else name
}

# By default the clusters' p-value, or else the strictest that there is.
chosen_p <- function(table, significance) {
  columns <- intersect(c("p_cluster", "p_fwe", "p_fdr", "p"), names(table))
  columns <- Filter(function(name) !all(is.na(table[[name]])), columns)
  if (is.null(significance) || length(columns) == 0) {
    return(if (length(columns) > 0) columns[1])
  }
  if (!isFALSE(significance)) check_choice(significance, columns)
}

plot_scan_map <- function(scan, canvas, type, map, marks, look) {
  views <- map_views(canvas$geometry)
  if (type == "regions") {
    table <- tidy(scan, "regions")[-1, ]
    if (nrow(table) == 0) abort_heritwin("Scan again with an atlas as {.arg regions}.")
    # A scan of format 2 did not keep its atlas.
    if (length(views) == 0 || is.null(scan$atlas)) {
      return(plot_regions(table, map %||% "estimate", marks))
    }
    paint <- map_paint(table, map %||% "estimate", marks, regions = TRUE)
    unit_of <- as.integer(scan$atlas)[canvas$traits]
    type <- views[1]
  } else {
    paint <- map_paint(scan$table, map %||% main_estimate(scan, type), marks, canvas$regions)
    unit_of <- canvas$traits
  }
  if (!type %in% views) {
    abort_heritwin(c(
      "This scan cannot be drawn as {type}.",
      i = "Slices need image files of a volume, and a surface needs {.arg surface}. A table of
           regions needs its {.arg atlas}. A matrix is for connectomes, and a grid for arrays."
    ))
  }
  absent <- scan$table$trait[tabulate(canvas$traits, nrow(scan$table)) == 0]
  if (length(absent) > 0) {
    paint$caption <- paste(collapse = "\n", c(paint$caption, sprintf(
      "Not in the atlas: %s (%s)", count_of(length(absent), "trait"), toString(first_few(absent))
    )))
  }
  switch(type,
    matrix = plot_connectome(canvas$geometry, unit_of, paint, scan$networks),
    grid = plot_grid(canvas$geometry, unit_of, paint),
    plot_brain(canvas$geometry, unit_of, paint, type, look)
  )
}

# Regions that have no place are listed.
plot_regions <- function(table, map, marks) {
  map <- check_map(map, table)
  if (map != "estimate") table[c("estimate", "lower", "upper")] <- NULL
  table$trait <- table$region
  plot_scan_traits(cbind(table, column = 0), map, marks$alpha) +
    ggplot2::labs(x = map_legend(map), caption = NULL) + plot_theme()
}
