# A synthetic genomic study of `size` people, with the matrix as the attribute "relatedness".
# Allele frequencies are estimated, so the matrix is singular, as real ones are.
genomic_study <- function(size, markers, h2 = 0.5, seed = 1) {
  withr::local_seed(seed)
  genotypes <- scale(matrix(stats::rbinom(size * markers, 2, 0.3), size)) / sqrt(markers)
  people <- data.frame(id = paste0("p", seq_len(size)), age = stats::rnorm(size))
  for (trait in c("y", "y2")) {
    people[[trait]] <- 0.3 * people$age + sqrt(h2) * drop(genotypes %*% stats::rnorm(markers)) +
      sqrt(1 - h2) * stats::rnorm(size)
  }
  related <- tcrossprod(genotypes)
  dimnames(related) <- list(people$id, people$id)
  structure(people, relatedness = related / mean(diag(related)))
}
