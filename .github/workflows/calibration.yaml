name: Calibration

# The tests that HERITWIN_SLOW adds measure error rates on thousands of simulated studies.
on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  calibrate:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 360
    strategy:
      fail-fast: false
      # Between them, these patterns take in every test file once.
      matrix:
        include:
          - { name: maximum likelihood, tests: "^sem" }
          - { name: Bayesian model, tests: "^hlm" }
          - { name: scan, tests: "^sc" }
          - { name: all else, tests: "^([^sh]|s[^ec]|se[^m]|h[^l]|hl[^m])" }
    env:
      GITHUB_PAT: ${{ secrets.GITHUB_TOKEN }}
      HERITWIN_SLOW: "true"
      MAKEFLAGS: -j2
    steps:
      - uses: actions/checkout@v4
      - uses: r-lib/actions/setup-pandoc@v2
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - uses: r-lib/actions/setup-r-dependencies@v2
        with:
          extra-packages: local::.
      - run: Rscript tools/test.R "$TESTS"
        env:
          TESTS: ${{ matrix.tests }}
