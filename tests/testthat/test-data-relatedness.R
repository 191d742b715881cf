# All the data are synthetic.
people <- transform(sem_families(20, 20, siblings = 2), key = seq_along(fam) + 100, ma = fam)
people$pa <- 1000 + people$fam + 100 * (people$member == 4)

test_that("labels, a pedigree and a matrix give the one table of weights", {
  sibships <- twin_sample(people, "fam", "zyg", mother = "ma", father = "pa")
  additive <- Matrix::bdiag(related_kernels(sibships$related)[sibships$related$pattern] |>
    lapply(`[[`, "A"))
  dimnames(additive) <- rep(list(people$key[sibships$rows]), 2)
  samples <- list(
    sibships,
    twin_sample(people, NULL, "zyg", person = "key", mother = "ma", father = "pa", one_row = TRUE),
    twin_sample(people, "fam", "zyg", person = "key", relatedness = additive, one_row = TRUE)
  )
  entries <- function(related) {
    kernels <- related_kernels(related)
    sapply(colnames(relation_weights), function(name) unlist(lapply(kernels, `[[`, name)))
  }
  names <- c("R = 0.5" = "sibling", "R = 0.25" = "half sibling")
  for (sample in samples) {
    related <- sample$related
    expect_s3_class(related, "heritwin_relatedness", exact = TRUE)
    relations <- unlist(related_relations(related))
    relations <- ifelse(relations %in% names(names), names[relations], relations)
    expect_setequal(relations, c("self", "MZ", "DZ", "sibling", "half sibling"))
    expect_equal(entries(related), relation_weights[relations, ], ignore_attr = TRUE)
    expect_equal(count_relations(related, kinds = c("MZ", "DZ")), c(MZ = 20, DZ = 20))
    expect_equal(nrow(related_pairs(related)), sum(choose(table(people$fam), 2)))
  }
  expect_equal(implied_correlation(list(h2 = 0.4, d2 = 0.2, c2 = 0.1, e2 = 0.3), "DZ"), 0.35)
})

test_that("a value that the cache has replaced is let go", {
  owner <- new.env()
  is_freed <- FALSE
  local({
    first <- new.env()
    reg.finalizer(first, function(x) is_freed <<- TRUE)
    remembered(owner, "test", 1, first)
    NULL
  })
  expect_equal(remembered(owner, "test", 2, "second"), "second")
  expect_equal(remembered(owner, "test", 2, stop("worked out again")), "second")
  invisible(gc())
  expect_true(is_freed)
})

test_that("what value labels decide is in the record of choices", {
  skip_if_not_installed("haven")
  people$site <- haven::labelled(people$fam %% 3, c(north = 0, south = 1, east = 2))
  people$y1 <- haven::labelled(replace(people$y1, 1:2, -99), c(refused = -99))
  undo <- function(...) twin_sem(y1 ~ site, people, "fam", "zyg", ...)$census$choices$undo
  expect_true(all(c("na_codes = list(y1 = FALSE)", "as.numeric(site)") %in% undo()))
  expect_no_match(undo(na_codes = -99), "na_codes")
})
