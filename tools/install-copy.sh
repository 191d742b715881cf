#!/usr/bin/env bash
# Installs a copy of the source tree with other compiler settings, which it reads as a Makevars from
# its input. The tree's own objects and the usual library are left alone.
#
#   echo 'CXX17 = clang++' | bash tools/install-copy.sh FOLDER    installs into FOLDER/library
set -euo pipefail
mkdir "$1/heritwin" "$1/library"
cat >"$1/Makevars"
tar -c --exclude='*.o' --exclude='*.so' DESCRIPTION NAMESPACE R data inst src | tar -x -C "$1/heritwin"
R_MAKEVARS_USER="$1/Makevars" R CMD INSTALL --no-test-load -l "$1/library" "$1/heritwin" \
  >"$1/install.log" 2>&1 || { tail -n 60 "$1/install.log"; exit 1; }
