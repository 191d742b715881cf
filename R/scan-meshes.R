# The meshes of a scan's surfaces.

with_meshes <- function(parts, surface) {
  wanted <- which(is_surface_part(parts))
  if (!is_text(surface) || length(surface) != length(wanted)) {
    abort_heritwin(
      "{.arg surface} must name one file for each surface in the images. They have
       {length(wanted)}."
    )
  }
  meshes <- lapply(surface, read_mesh)
  given <- given_structures(vapply(meshes, `[[`, "", "structure"), surface)
  structures <- vapply(parts[wanted], `[[`, "", "name")
  own <- match_structures(structures, given)
  if (anyNA(own)) {
    spare <- setdiff(seq_along(surface), own)[1] # nolint: object_usage_linter.
    abort_heritwin(
      "The surface {.file {surface[[spare]]}} is of the {structure_words(given[spare])}, but the
       images need one of the {structure_words(structures[is.na(own)][1])}."
    )
  }
  parts[wanted] <- Map(with_mesh, parts[wanted], meshes[own], given[own], surface[own])
  parts
}

with_mesh <- function(part, mesh, structure, path) {
  if (nrow(mesh$points) != part$vertices) {
    abort_heritwin(
      "The surface {.file {path}} has {count_of(nrow(mesh$points), 'vertex', 'vertices')}, but the
       images have {format_count(part$vertices)}."
    )
  }
  if (part$name == "") part$name <- structure
  part$mesh <- mesh[c("points", "faces")]
  part
}

read_mesh <- function(path) {
  check_file_exists(path)
  if (grepl("[.]gii([.]gz)?$", path, TRUE)) {
    mesh <- gifti_mesh(path)
  } else {
    need_packages("freesurferformats", "FreeSurfer's surfaces")
    plain <- local_unpacked(path)
    mesh <- from_file(path, freesurferformats::read.fs.surface(plain))
  }
  is_whole <- NCOL(mesh$faces) == 3 && NCOL(mesh$vertices) == 3 && all(is.finite(mesh$vertices))
  if (!is_whole || !all(mesh$faces %in% seq_len(nrow(mesh$vertices)))) abort_damaged(path)
  list(
    points = unname(mesh$vertices), faces = matrix(as.integer(mesh$faces), ncol = 3),
    structure = as_structure(mesh[["structure"]] %||% "")
  )
}
