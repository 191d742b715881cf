# The layout of a longitudinal model: a column for each wave, and a row for each construct.

# Each name's last `number`, and the `stem` around it: "dep" and 2 for dep_2.
numbered_names <- function(names) {
  pattern <- "^(.*?)[._]?([0-9]+)([^0-9]*)$"
  has_number <- grepl(pattern, names, perl = TRUE)
  part <- function(form) replace(sub(pattern, form, names, perl = TRUE), !has_number, NA)
  data.frame(stem = part("\\1\\3"), number = as.double(part("\\2")))
}

# The `wave` and `construct` of each of `names`, which are NA for a variable that has none. NULL
# unless the `regressions` carry two or more constructs through waves.
wave_grid <- function(names, regressions) {
  from <- match(regressions$from, names)
  to <- match(regressions$to, names)
  is_linked <- seq_along(names) %in% c(from, to)
  grid_by_names(names, is_linked, from, to) %||% grid_by_arrows(is_linked, from, to)
}

grid_by_names <- function(names, is_linked, from, to) {
  parts <- numbered_names(names)
  parts[!is_linked, ] <- NA
  parts[!vctrs::vec_duplicate_detect(parts$stem) | vctrs::vec_duplicate_detect(parts), ] <- NA
  grid <- data.frame(
    wave = match(parts$number, sort(unique(parts$number))),
    construct = match(parts$stem, unique(stats::na.omit(parts$stem)))
  )
  steps <- grid$wave[to] - grid$wave[from]
  is_forward <- any(steps > 0, na.rm = TRUE) && all(steps >= 0, na.rm = TRUE)
  if (is_forward && max(grid$construct, na.rm = TRUE) > 1) grid
}

# Where the names do not tell, each arrow leads to a later wave, and every wave has each construct.
grid_by_arrows <- function(is_linked, from, to) {
  wave <- replace(chain_depths(from, to, length(is_linked)) + 1, !is_linked, NA)
  counts <- table(wave)
  if (length(counts) > 1 && counts[1] > 1 && all(counts == counts[1])) {
    construct <- stats::ave(wave, wave, FUN = seq_along)
    data.frame(wave, construct)
  }
}

# A construct's indicators stand on its outer side. Beyond them are the factors of several waves,
# such as random intercepts. `room` is the width that each variable needs, and `rise` the height.
in_waves <- function(grid, loadings, room, rise, least) {
  is_core <- !is.na(grid$wave)
  measures <- loadings[is_core[loadings$from] & !is_core[loadings$to], ]
  measures <- measures[!duplicated(measures$to), ]
  spacing <- max(least[1], rowsum(room[measures$to], measures$from) + 2)
  constructs <- seq_len(max(grid$construct, na.rm = TRUE))
  is_inner <- constructs > 1 & constructs < length(constructs)
  is_measured <- constructs %in% grid$construct[measures$from]
  # A row between two others needs room for its sources, and for any indicators with theirs.
  above <- least[2] + any(is_inner) * rise * 0.4
  spacing <- max(spacing + any(is_inner) * rise * 1.2, room[is_core] + any(is_inner) * 2)
  below <- is_inner * is_measured * rise * 1.5
  tops <- cumsum(above + c(0, below)[constructs])
  place <- data.frame(x = spacing * grid$wave, y = -tops[grid$construct])
  for (own in split(measures, measures$from)) {
    factor <- own$from[1]
    place$x[own$to] <- place$x[factor] + in_a_row(room[own$to])
    place$y[own$to] <- place$y[factor] + rise * if (grid$construct[factor] == 1) 1 else -1
  }
  around_waves(place, loadings, spacing, rise)
}

# The centres of things of these `widths`, in a row around 0.
in_a_row <- function(widths) cumsum(widths) - widths / 2 - sum(widths) / 2

# Places what belongs to no wave. A factor stands above or below its first indicator, and anything
# else to the left.
around_waves <- function(place, loadings, spacing, rise) {
  heights <- range(place$y, na.rm = TRUE)
  left <- min(place$x, na.rm = TRUE)
  outer <- loadings[is.na(place$x[loadings$from]) & !is.na(place$x[loadings$to]), ]
  factors <- sort(unique(outer$from))
  is_above <- tapply(place$y[outer$to], outer$from, mean) >= mean(heights)
  if (length(factors) > 0) {
    place$x[factors] <- left + spacing * (stats::ave(factors, is_above, FUN = seq_along) - 1)
    place$y[factors] <- ifelse(is_above, heights[2] + 1.2 * rise, heights[1] - 1.2 * rise)
  }
  rest <- which(is.na(place$x))
  place$x[rest] <- left - spacing
  place$y[rest] <- mean(heights) - in_a_row(rep(1.5 * rise, length(rest)))
  place
}

# With three or more constructs, the arrows of the correlations within a wave would cross its
# variables and their sources. Such `links` are listed below the wave instead.
are_listed_links <- function(links, names, grid) {
  if (max(grid$construct, 0, na.rm = TRUE) < 3) {
    return(logical(nrow(links)))
  }
  (grid$wave[match(links$from, names)] == grid$wave[match(links$to, names)]) %in% TRUE
}

# A box of `text` for each wave that has `links`. Its `owner` is one of that wave's variables.
wave_notes <- function(links, names, grid) {
  ends <- lapply(links[c("from", "to")], match, names)
  pairs <- vctrs::vec_split(links, data.frame(
    first = do.call(pmin, ends), second = do.call(pmax, ends)
  ))
  pairs <- pairs[order(pairs$key$first, pairs$key$second), ]
  lines <- sprintf(
    "%s with %s: %s", names[pairs$key$first], names[pairs$key$second],
    vapply(pairs$val, named_correlations, "", ", ")
  )
  waves <- vctrs::vec_split(data.frame(lines, owner = pairs$key$first), as.integer(
    grid$wave[pairs$key$first]
  ))$val
  text <- vapply(waves, function(own) paste(c("Correlations", own$lines), collapse = "\n"), "")
  data.frame(text, owner = vapply(waves, function(own) own$owner[1], 0L), text_box(text))
}

place_notes <- function(notes, nodes) {
  top <- min(nodes$y - nodes$h) - 1.5
  data.frame(text = notes$text, x = nodes$x[notes$owner], y = top - notes$h, notes[c("w", "h")])
}
