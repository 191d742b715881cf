#!/usr/bin/env bash
# Builds the package with GCC's sanitizers, in a scratch library, and runs R code against it.
#
#   bash tools/sanitize.sh address [script and its arguments]   bad memory use and undefined behaviour
#   bash tools/sanitize.sh thread [script and its arguments]    data races
#
# The script is tools/test.R unless one is given, as in `thread tools/test.R scan`. The first finding
# stops the run.
set -euo pipefail
case "${1:-}" in
  address) checks=address,undefined,float-cast-overflow runtime=libasan.so ;;
  thread) checks=thread runtime=libtsan.so ;;
  *) echo "Give address or thread." >&2; exit 2 ;;
esac
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/heritwin" "$work/library"
git ls-files -z | xargs -0 cp --parents -t "$work/heritwin"

# Eigen's and the standard library's own checks catch a bad index that stays inside an allocation.
cat >"$work/Makevars" <<END
CXX17FLAGS = -O1 -g1 -fno-omit-frame-pointer -fsanitize=$checks -fno-sanitize-recover=all \
  -UNDEBUG -D_GLIBCXX_ASSERTIONS -Wno-ignored-attributes
LDFLAGS += -fsanitize=$checks
END
R_MAKEVARS_USER="$work/Makevars" R CMD INSTALL --no-test-load -l "$work/library" "$work/heritwin"

# R is not instrumented, so the runtime is loaded ahead of it, with the C++ library whose exceptions
# it intercepts. R frees little when it quits, which would read as leaks.
export R_LIBS="$work/library" ASAN_OPTIONS=detect_leaks=0:alloc_dealloc_mismatch=0
export UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=halt_on_error=1
# TBB is not instrumented either, so its locks would be invisible and every handover a race.
[ "$checks" != thread ] || export RCPP_PARALLEL_BACKEND=tinythread
preload="$(g++ -print-file-name=$runtime) $(g++ -print-file-name=libstdc++.so)"
script=${1:-tools/test.R}
R CMD env LD_PRELOAD="$preload" "$(R RHOME)/bin/exec/R" --no-echo --no-restore --file="$script" \
  --args "${@:2}"
