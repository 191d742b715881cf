# Runs the classifiers' engine, and turns its arrays into tables.

classifier_methods <- c("ridge", "forest")

resample_classifiers <- function(study, cores) {
  run <- function(work, label) run_engine(work, label, study$iterations, cores)
  alpha <- study$alpha
  choice <- NULL
  if (study$leaky) {
    choice <- run(function(job) learn_penalties_cpp(study, study$iterations, job), "Choosing alpha")
    study$alpha <- alpha[which.max(tabulate(choice))]
  }
  raw <- run(function(job) learn_resample_cpp(study, study$iterations, list(), job), "Classifying")
  weights <- list(
    univariate = raw$univariate, ridge = raw$ridge$weights, forest = raw$forest$weights,
    haufe = raw$haufe
  )
  list(
    splits = stack_methods(raw[classifier_methods], function(model) {
      data.frame(accuracy = model$accuracy, auc = model$auc)
    }),
    roc = stack_methods(raw[classifier_methods], function(model) {
      data.frame(fpr = seq(0, 1, length.out = nrow(model$roc)), tpr = rowMeans(model$roc))
    }),
    weights = stack_methods(weights, function(w) {
      data.frame(trait = colnames(study$x), weight = rowMeans(w), sd = column_sds(t(w)))
    }),
    penalties = data.frame(alpha, chosen = tabulate(choice %||% raw$choice, length(alpha)))
  )
}

stack_methods <- function(by_method, to_table) {
  vctrs::vec_rbind(!!!lapply(by_method, to_table), .names_to = "method")
}

# A column per method. The first row is for the true labels.
permute_classifiers <- function(study, cores) {
  if (study$permutations == 0) {
    return(NULL)
  }
  accuracy <- run_engine(
    function(job) learn_permute_cpp(study, study$permutations, splits_per_permutation, job),
    "Permuting zygosity", study$permutations + 1, cores
  )
  `colnames<-`(t(accuracy), classifier_methods)
}

tune_forest <- function(study, cores) {
  if (study$tuning == 0) {
    return(NULL)
  }
  width <- ncol(study$x)
  mtry <- c(sqrt = floor(sqrt(width)), log2 = max(floor(log2(width)), 1), all = width)
  grid <- list(trees = seq(20, 160, by = 20), depth = c(1:10, .Machine$integer.max), mtry = mtry)
  curves <- run_engine(
    function(job) learn_tune_cpp(study, grid, study$tuning, job), "Tuning", study$tuning, cores
  )
  points <- data.frame(
    setting = rep(c("trees", "depth"), lengths(grid[1:2])),
    value = c(grid$trees, utils::head(grid$depth, -1), Inf)
  )
  data.frame(
    mtry = rep(names(mtry), each = nrow(points)), vctrs::vec_rep(points, length(mtry)),
    accuracy = rowMeans(curves)
  )
}
