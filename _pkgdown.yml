# With pkgdown 2.1 or later, the site holds its own scripts and fonts, and formulas need none.
template:
  bootstrap: 5
  math-rendering: mathml

reference:
  - title: Prepare data
    contents:
      - matches("^twin_(data|pedigrees|limits)$")
      - twin_long
      - twin_aggregate
      - read_hcp
      - read_abcd_stroop

  - title: Fit one value per person
    desc: The classical twin model, by maximum likelihood.
    contents:
      - twin_describe
      - twin_sem
      - twin_sem_models
      - twin_sem_means
      - twin_sem_groups
      - twin_sem_wide
      - twin_paths
      - twin_syntax
      - twin_openmx
      - twin_clinical
      - twin_designs
      - twin_reml
      - twin_compare
      - anova.twin_sem
      - twin_sem_methods
      - plot.twin_sem
      - twin_bootstrap
      - twin_pool
      - twin_cotwin

  - title: Fit trials and repeated measures
    desc: The Bayesian hierarchical model.
    contents:
      - twin_hlm
      - twin_hlm_priors
      - twin_hlm_checks
      - twin_hlm_methods
      - predict.twin_hlm
      - ranef.twin_hlm
      - plot.twin_hlm

  - title: Read and report a fit
    contents:
      - heritability
      - heritability.twin_sem
      - twin_result
      - twin_side_by_side
      - twin_report
      - format.twin_result

  - title: Correlate traits or conditions
    contents:
      - starts_with("genetic_cor")
      - twin_cor_methods
      - plot.twin_cor

  - title: Scan thousands of traits
    contents:
      - twin_scan
      - twin_scan_methods
      - twin_scan_images
      - twin_scan_arrays
      - plot.twin_scan
      - write_maps

  - title: Analyse a table of traits
    desc: The analyses of Han and Adolphs.
    contents:
      - twin_falconer
      - twin_reliability
      - twin_identify
      - twin_classify
      - twin_agreement
      - twin_domains
      - twin_factors
      - plot.twin_classify

  - title: Plan a study
    contents:
      - twin_plan
      - plot.twin_plan
      - twin_simulate

  - title: Example data
    contents:
      - stroop_synthetic
      - hcp_synthetic
      - hcp_measures

  - title: The package
    contents:
      - heritwin-package
      - reexports

articles:
  - title: Start here
    navbar: ~
    contents:
      - heritwin
      - translation

  - title: Worked studies
    navbar: Worked studies
    contents:
      - paper
      - multivariate
      - bmi
      - clinical
      - families
      - designs
      - "`abcd-stroop`"
      - experiments
      - hcp
      - scan
      - planning

  - title: Background
    navbar: Background
    contents:
      - methods
      - speed
