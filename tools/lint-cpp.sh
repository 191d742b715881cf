#!/usr/bin/env bash
# Runs clang-format, the compiler's warnings and clang-tidy on C++ source: the files given (from the
# root of the source tree), or all of it.
set -euo pipefail
files=("$@")
[ $# -gt 0 ] || mapfile -t files < <(find src -name '*.cpp' -o -name '*.h' | grep -v RcppExports)
clang-format --dry-run --Werror "${files[@]}"

flags="-std=c++17 -DNDEBUG -Isrc $(Rscript tools/system-headers.R)"
export flags
check() {
  g++ $flags -fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Werror "$1" &&
    clang-tidy --quiet "$1" -- $flags 2> >(grep -v 'warnings generated' >&2)
}
export -f check
printf '%s\n' "${files[@]}" | sed -n '/\.cpp$/p' | xargs -r -P "${JOBS:-2}" -n 1 bash -c 'check "$0"'
