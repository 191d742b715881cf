# What a whole model in syntax has without a line for it. These are the defaults of lavaan::sem().

# A factor takes its scale from its first indicator, in each block if it has none outside them.
with_markers <- function(terms) {
  is_loading <- terms$op == "=~"
  is_common <- terms$component == ""
  is_marker <- is_loading & !duplicated(terms[c("lhs", "op", "component")]) &
    (is_common | !terms$lhs %in% terms$lhs[is_loading & is_common])
  terms$value[is_marker & is.na(terms$value) & !terms$freed] <- 1
  # lavaan's equal("f=~a") refers to a term by its text.
  text <- array(paste0(terms$lhs, terms$op, terms$rhs), dim(terms$label))
  is_referred <- terms$label == "" & text %in% terms$label
  terms$label[is_referred] <- text[is_referred]
  terms
}

# Each component has the defaults of the lines outside blocks, and of its own block's paths. Of rows
# that say the same, the first stands.
with_default_rows <- function(rows, traits) {
  is_common <- rows$component == ""
  common <- default_rows(rows[is_common, ], traits)
  own <- lapply(unique(rows$component[!is_common & is_path(rows)]), function(name) {
    wanted <- default_rows(rows[is_common | is_path(rows) & rows$component == name, ], traits)
    changes <- vctrs::vec_rbind(
      wanted[!vctrs::vec_in(wanted, common), ],
      at_zero(common)[!has_rows(common, wanted), ]
    )
    in_component(changes[!has_rows(changes, rows[is_common, ]), ], name)
  })
  defaults <- vctrs::vec_rbind(common, !!!own)
  defaults <- defaults[!has_rows(defaults, rows, "component"), ]
  distinct_rows(rows, implied_zeros(rows[!is_common, ], defaults), defaults)
}

# Everything has a variance. Factors that nothing explains covary, and so do predictors that no
# covariance names, and final outcomes. A trait that no line names covaries with all that nothing
# explains.
default_rows <- function(rows, traits) {
  side <- function(side, op) rows[[side]][rows$op == op]
  variables <- unique(c(traits, side("lhs", "=~")))
  # Means, covariates and relatives' traits change no covariance.
  rows <- rows[rows$rhs %in% variables, ]
  indicators <- side("rhs", "=~")
  free <- covariance_rows(setdiff(variables, c(indicators, side("lhs", "~"))))
  among <- function(names) free$lhs %in% names & free$rhs %in% names
  covaried <- c(side("lhs", "~~"), side("rhs", "~~"))
  predictors <- setdiff(intersect(side("rhs", "~"), traits), covaried)
  is_kept <- among(side("lhs", "=~")) | among(predictors) | free$lhs == free$rhs |
    !among(c(rows$lhs, rows$rhs))
  outcomes <- setdiff(intersect(side("lhs", "~"), variables), c(indicators, side("rhs", "~")))
  is_alone <- function(x) !x %in% x[duplicated(x)]
  lone <- indicators[is_alone(indicators) & is_alone(side("lhs", "=~"))]
  distinct_rows(
    free[is_kept, ], covariance_rows(variables[variables %in% outcomes]),
    variance_rows(variables, value = ifelse(variables %in% lone, 0, NA_real_))
  )
}

# The middle waves of a cross-lagged panel are no final outcomes, so their residuals covary only if
# a line says so. That is easily forgotten. `form` comes from read_form().
uncorrelated_outcomes_choice <- function(form) {
  rows <- if (is.null(form$named)) form$rows
  causes <- if (!is.null(rows)) split(rows$rhs[rows$op == "~"], rows$lhs[rows$op == "~"])
  if (length(causes) < 2) {
    return(NULL)
  }
  pairs <- covariance_rows(names(causes))
  are_parallel <- unlist(Map(setequal, causes[pairs$lhs], causes[pairs$rhs]))
  pairs <- pairs[are_parallel & pairs$lhs != pairs$rhs & !has_rows(pairs, rows), ]
  if (nrow(pairs) > 0) {
    new_choice(
      sprintf("%s and %s have the same predictors, and no line joins them.", pairs$lhs, pairs$rhs),
      "Their residuals are uncorrelated, as in lavaan.",
      sprintf("add %s ~~ %s to the model", pairs$lhs, pairs$rhs)
    )
  }
}

# What has no variance covaries with nothing: the covariances among `others` that `rows` rule out.
implied_zeros <- function(rows, others) {
  gone <- rows[rows$op == "~~" & rows$lhs == rows$rhs & rows$value %in% 0, ]
  others <- others[others$op == "~~" & others$lhs != others$rhs, ]
  vctrs::vec_rbind(!!!unname(Map(gone$lhs, gone$component, f = function(name, component) {
    has_name <- others$lhs == name | others$rhs == name
    own <- others[has_name & others$component %in% c("", component), ]
    model_rows(own$lhs, "~~", own$rhs, component, value = 0)
  })))
}
