#!/usr/bin/env bash
# Compiles every C++ file with the compilers that users have, where a warning is an error. Some of
# them also build a driver of the core, whose numbers must agree between Linux and Windows.
#
#   bash tools/test-compilers.sh FOLDER [names of compilers]
#
# FOLDER keeps the compilers and their objects, so a second run compiles only what has changed. It
# needs x86-64 Linux, micromamba, and Debian's clang-13, g++-mingw-w64-x86-64-posix and wine.
# LAUNCHER names a command to put before each compiler, such as ccache.
set -euo pipefail
mkdir -p "${1:?Give a folder to work in.}"
work=$(cd "$1" && pwd)
names=("${@:2}")
[ ${#names[@]} -gt 0 ] || names=(gcc-oldest mingw clang-newest gcc-newest clang-oldest)
cd "$(dirname "$0")/.."
headers=$(Rscript tools/system-headers.R)

# Units that have not changed keep their dates, so that they are not compiled again.
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
join_files() { awk -v stem="$fresh/$1" -f tools/compilers/units.awk "${@:2}"; }
mapfile -t linked < <(printf '%s\n' src/{core,learn,mcmc,sem}/*.cpp | grep -v core/parallel)
join_files linked "${linked[@]}"
join_files others src/{hlm,matrix,scan}/*.cpp
join_files glue src/glue*.cpp
join_files bindings src/RcppExports.cpp
diff -rq "$fresh" "$work/units" >/dev/null 2>&1 || { rm -rf "$work/units"; cp -r "$fresh" "$work/units"; }

from_conda() {
  [ -d "$prefix" ] || micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@"
}

# Sets the `compiler`, what it makes as its `goal`, and what it needs to link and to run a program.
choose() {
  prefix=$work/compilers/$1
  compiler=$prefix/bin/x86_64-conda-linux-gnu-g++ goal=sources link=-Wl,-rpath,$prefix/lib runner=env
  case $1 in
    # Rtools 4.0, for R 4.1 on Windows, has GCC 8.
    gcc-oldest) from_conda gxx_impl_linux-64=8; goal=driver ;;
    gcc-newest) from_conda gxx_impl_linux-64 ;;
    # Debian 12's oldest. Clang 8 lacks the kernels' conditional on vectors.
    clang-oldest) compiler=clang++-13 ;;
    # With libc++, as on macOS.
    clang-newest)
      from_conda clangxx libcxx-devel
      compiler="$prefix/bin/clang++ -stdlib=libc++" goal=driver
      ;;
    mingw)
      compiler="x86_64-w64-mingw32-g++-posix -Wa,-mbig-obj" goal=driver link=-static runner=wine
      ;;
    *) echo "There is no compiler called $1." >&2; exit 2 ;;
  esac
}

# Two files of names and numbers agree if each number does to six digits.
agree() {
  paste -d ' ' "$1" "$2" | awk '
    { gap = ($2 - $4) / (1e-3 + ($2 < 0 ? -$2 : $2)); if (gap < 0) gap = -gap }
    NF != 4 || $1 != $3 || $2 $4 ~ /nan|inf/ || gap > 1e-6 { print "  differs: " $0; failed = 1 }
    gap > most { most = gap }
    END { printf "%d numbers, largest relative difference %.1g\n", NR, most; exit failed || !NR }'
}

# The portable kernels of gcc-oldest, which must have run first, give the numbers to compare with.
run_driver() {
  local kernels numbers
  for kernels in portable avx2 avx512; do
    numbers=$work/$1/$kernels.txt
    HERITWIN_KERNELS=$kernels WINEPREFIX=$work/wine WINEDEBUG=-all $runner "$work/$1/driver.exe" |
      tr -d '\r' >"$numbers" || return 1
    printf '  kernels up to %s: ' $kernels
    agree "$work/gcc-oldest/portable.txt" "$numbers" || return 1
    # Windows has only the portable kernels.
    [ "$runner" != wine ] || break
  done
}

status=0
for name in "${names[@]}"; do
  choose "$name"
  echo "$name: $($compiler --version | sed -n 1p)"
  make -s -k -f tools/compilers/Makefile UNITS="$work/units" OUT="$work/$name" \
    CXX="${LAUNCHER:-} $compiler" HEADERS="$headers" LDFLAGS="$link" $goal &&
    { [ $goal != driver ] || run_driver "$name"; } && echo "  passed" || { echo "  FAILED"; status=1; }
done
exit $status
