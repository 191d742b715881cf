name: R CMD check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.os }}, R ${{ matrix.r }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, r: release }
          - { os: macos-latest, r: release }
          - { os: macos-15-intel, r: release }
          - { os: windows-latest, r: release }
          # The oldest R that DESCRIPTION allows. On Windows it compiles with GCC 8. Many suggested
          # packages need a newer R, so these two jobs check without them.
          - { os: ubuntu-latest, r: "4.1", oldest: true }
          - { os: windows-latest, r: "4.1", oldest: true }
    env:
      GITHUB_PAT: ${{ secrets.GITHUB_TOKEN }}
      MAKEFLAGS: -j2
      _R_CHECK_FORCE_SUGGESTS_: ${{ !matrix.oldest }}
    steps:
      - uses: actions/checkout@v4
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          r-version: ${{ matrix.r }}
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          dependencies: ${{ matrix.oldest && '"hard"' || '"all"' }}
          extra-packages: any::rcmdcheck, any::testthat, any::knitr, any::rmarkdown
          needs: check
      - uses: r-lib/actions/check-r-package@v2
        with:
          args: c("--no-manual", "${{ matrix.oldest && '--ignore-vignettes' || '--as-cran' }}")
          build_args: c("--no-manual"${{ matrix.oldest && ', "--no-build-vignettes"' || '' }})
          error-on: '"warning"'
