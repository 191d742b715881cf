#!/usr/bin/env bash
# Builds a copy of the package with clang, as macOS does, and tests its compiled code.
#
#   bash tools/test-clang.sh
#
# CLANG names the compiler, if it is not clang++. It needs libc++'s headers.
set -euo pipefail
clang=${CLANG:-clang++}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The sources are only parsed against libc++, which macOS has. It cannot run in one process with
# packages that were built on libstdc++.
find src -name '*.cpp' | xargs $clang -std=c++17 -stdlib=libc++ -fsyntax-only -Isrc \
  $(Rscript tools/system-headers.R)

printf 'CXX17 = %s\nCXX17FLAGS = -O2 -Wall -Werror\n' "$clang" | bash tools/install-copy.sh "$work"
export R_LIBS="$work/library"

status=0
without_kernels='data-(design|groups|pedigree)|sem-(fit|liability|mixed|pedigree)'
with_kernels='classify-(engine|fit)|traits-identify|hlm-(posterior|responses)|scan-(fit|clusters)'
Rscript tools/test.R "^($without_kernels)$" || status=1
for kernels in portable avx2 avx512; do
  echo "With kernels up to $kernels:"
  HERITWIN_KERNELS=$kernels Rscript tools/test.R "^($with_kernels)$" || status=1
done
exit $status
