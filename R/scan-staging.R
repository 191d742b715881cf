# Files hold a person's traits together, and the scan needs a trait's people. So they are read once,
# and dealt into temporary files of one block each.

# A function that gives the file's next values. The file is open for as long as `env` is.
local_values <- function(header, env = parent.frame()) {
  if (header$format %in% c("gifti", "text")) {
    values <- if (header$format == "gifti") read_gifti(header$path) else text_values(header)
    done <- 0
    return(function(count) values[(done <<- done + count) - count + seq_len(count)])
  }
  connection <- withr::local_connection(open_image(header$path), .local_envir = env)
  read_bytes(connection, header$storage$offset, header$path)
  left <- header$size * header$count
  stored <- header$storage$offset + left * type_size(header$storage$type)
  function(count) {
    values <- read_values(connection, header, count)
    left <<- left - count
    if (left == 0 && inherits(connection, "gzfile")) read_to_end(connection, header$path, stored)
    values
  }
}

text_values <- function(header) {
  values <- read_text_matrix(header$path)
  first <- header[["first"]] %||% header
  check_same_nodes(dim(values), rownames(values), header$path, first)
  values
}

# The file's only image, or the one that is `chosen`.
read_image <- function(header) {
  next_values <- local_values(header)
  if (header$count == 1) {
    return(next_values(header$size))
  }
  # CIFTI holds all images' values of one place together.
  if (header$format == "cifti") {
    widths <- lengths(in_blocks(header$size, block_entries / header$count))
    return(unlist(lapply(widths, function(width) {
      matrix(next_values(width * header$count), header$count)[header$chosen, ]
    })))
  }
  for (k in seq_len(if (is_packed(header$path)) header$count else header$chosen)) {
    values <- next_values(header$size)
    if (k == header$chosen) image <- values
  }
  image
}

# Deals the images' `elements` into the files of `blocks`, each as traits x people. `columns` has
# the headers of each hemisphere, or one set. Returns a function that loads a block.
stage_images <- function(columns, elements, blocks, folder) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  files <- file.path(folder, seq_along(blocks))
  height <- sum(vapply(columns[[1]], `[[`, 0, "people"))
  add <- function(k, values) {
    suppressWarnings(try(write_and_close(as.double(values), file(files[k], "ab")), silent = TRUE))
  }
  first <- columns[[1]][[1]]
  if (first$format == "cifti" && first$people > 1) {
    deal_traits(first, elements, blocks, add)
  } else {
    deal_people(columns, height, elements, blocks, add)
  }
  if (!isTRUE(all(file.size(files) == 8 * height * lengths(blocks)))) {
    abort_heritwin(c(
      "The images could not be copied to {.file {tempdir()}}, which needs room for
       {format_count(ceiling(8e-6 * height * length(elements)))} MB.",
      i = "Use a {.arg mask}, or start R with TMPDIR set to a larger disk."
    ))
  }
  starts <- vapply(blocks, `[`, 0, 1)
  function(columns) {
    values <- readBin(files[match(columns[1], starts)], "double", height * length(columns))
    dim(values) <- c(length(columns), height)
    t(values)
  }
}

# A function that gives each person's image in turn, from their own file or from the one stack.
local_people <- function(headers, env) {
  stack <- if (headers[[1]]$people > 1) local_values(headers[[1]], env)
  function(i) {
    header <- headers[[if (is.null(stack)) i else 1]]
    values <- if (is.null(stack)) read_image(header) else stack(header$size)
    if (is.null(header[["nodes"]])) values else with_lower_triangle(values, header)
  }
}

deal_people <- function(columns, height, elements, blocks, add) {
  readers <- lapply(columns, local_people, environment())
  wait <- local_wait("Reading images", height)
  read <- function(i) {
    show_wait(wait, i - 1)
    values <- if (length(readers) == 1) readers[[1]](i) else c(readers[[1]](i), readers[[2]](i))
    as.double(if (length(elements) < length(values)) values[elements] else values)
  }
  for (batch in in_blocks(height, block_entries / length(elements))) {
    values <- vapply(batch, read, numeric(length(elements)))
    dim(values) <- c(length(elements), length(batch))
    for (k in seq_along(blocks)) add(k, values[blocks[[k]], ])
  }
}

# A CIFTI file holds all of its images' values of one trait together.
deal_traits <- function(header, elements, blocks, add) {
  next_values <- local_values(header)
  done <- 0
  wait <- local_wait("Reading images", header$size)
  for (k in seq_along(blocks)) {
    wanted <- elements[blocks[[k]]]
    pieces <- list()
    # The last block reads on to the file's checksum.
    last <- if (k == length(blocks)) header$size else max(wanted)
    while (done < last) {
      show_wait(wait, done)
      width <- min(last - done, ceiling(block_entries / header$count))
      values <- matrix(next_values(width * header$count), header$count)
      pieces <- c(pieces, list(values[, (done + seq_len(width)) %in% wanted, drop = FALSE]))
      done <- done + width
    }
    add(k, t(do.call(cbind, pieces)))
  }
}
