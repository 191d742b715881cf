#!/usr/bin/env bash
# Builds the package with a sanitizer, in a scratch library, and runs R code against it.
#
#   bash tools/sanitize.sh address [script and its arguments]     GCC: bad memory use, and more
#   bash tools/sanitize.sh thread [script and its arguments]      GCC: data races
#   bash tools/sanitize.sh undefined [script and its arguments]   clang: undefined behaviour
#
# The script is tools/test.R unless one is given, as in `thread tools/test.R scan`. The first finding
# stops the run. CLANG names the compiler, if it is not clang++.
set -euo pipefail
compiler=g++
case "${1:-}" in
  address) checks=-fsanitize=address,undefined,float-cast-overflow runtime=libasan.so ;;
  thread) checks=-fsanitize=thread runtime=libtsan.so ;;
  # The two checks left out need the type information of libraries that are not instrumented.
  undefined)
    checks="-fsanitize=undefined -fno-sanitize=vptr,function -shared-libsan"
    compiler=${CLANG:-clang++} runtime=libclang_rt.ubsan_standalone-$(uname -m).so
    ;;
  *) echo "Give address, thread or undefined." >&2; exit 2 ;;
esac
# TBB is not instrumented, so its locks would be invisible and every handover a race.
[ "$1" != thread ] || export RCPP_PARALLEL_BACKEND=tinythread
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Eigen's and the standard library's own checks catch a bad index that stays inside an allocation.
bash tools/install-copy.sh "$work" <<END
CXX17 = $compiler
CXX17FLAGS = -O1 -g1 -fno-omit-frame-pointer $checks -UNDEBUG -D_GLIBCXX_ASSERTIONS
LDFLAGS += $checks
END

# R is not instrumented either, so the runtime is loaded ahead of it, with the C++ library whose
# exceptions it intercepts. R frees little when it quits, which would read as leaks.
export R_LIBS="$work/library" ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0
export UBSAN_OPTIONS="print_stacktrace=1:halt_on_error=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS=halt_on_error=1
preload="$($compiler -print-file-name="$runtime") $($compiler -print-file-name=libstdc++.so)"
script=${1:-tools/test.R}
R CMD env LD_PRELOAD="$preload" "$(R RHOME)/bin/exec/R" --no-echo --no-restore --file="$script" \
  --args "${@:2}"
