#!/bin/sh
# Usage: install-conda.sh DIR [--no-deps] PACKAGE...
# Installs programs from conda-forge. DIR appears only once it is complete.
set -eu
folder=$1
shift
[ -d "$folder" ] && exit 0

command -v micromamba >/dev/null || { echo "the lab needs micromamba on the PATH, to install $* from conda-forge" >&2; exit 1; }
rm -rf "$folder.partial"
micromamba create --yes --quiet --prefix "$folder.partial" --override-channels --channel conda-forge "$@" >&2
mv "$folder.partial" "$folder"
