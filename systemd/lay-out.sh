#!/bin/sh
# Usage: lay-out.sh FOLDER
# Copies the built program that this file is part of into a new folder, as it is to lie in /usr/lib/wakeherd.
# The caller adds runtime/bin/node.
set -eu
umask 022
source=$(cd "$(dirname "$0")/.." && pwd -P)
mkdir "$1"
tree=$(cd "$1" && pwd)

# Usage: copy FROM TO PART...   A part that is absent is left out: what a collector serves to an agent has fewer.
copy() (
  cd "$1"
  to=$2
  shift 2
  mkdir -p "$to"
  for part; do [ ! -e "$part" ] || cp -RL --parents "$part" "$to"; done
)

# Usage: library NAME USER   npm puts a library below the package that uses it, or beside it.
# Node would also look in every folder above, where anybody may have put one, as in /tmp.
library() (
  for folder in "$2/node_modules/$1" "${2%/node_modules/*}/node_modules/$1"; do
    cd "$folder" 2>/dev/null && pwd -P && exit
  done
  exit 1
)

copy "$source" "$tree" package.json LICENSE bin dist docs examples grafana rules schemas systemd
if sqlite=$(library @photostructure/sqlite "$source"); then
  case $(uname -m) in x86_64) cpu=x64 ;; aarch64) cpu=arm64 ;; *) cpu=$(uname -m) ;; esac
  copy "$sqlite" "$tree/node_modules/@photostructure/sqlite" package.json LICENSE dist "prebuilds/linux-$cpu"
  loader=$(library node-gyp-build "$sqlite")
  copy "$loader" "$tree/node_modules/node-gyp-build" package.json LICENSE index.js node-gyp-build.js
fi

# The PATH may have no Node, or one that is too old.
grep -rlxZ '#!/usr/bin/env node' "$tree/bin" "$tree/examples" 2>/dev/null |
  xargs -0r sed -i '1s,.*,#!/usr/lib/wakeherd/runtime/bin/node,'
chmod -R u=rwX,go=rX "$tree"
chmod 755 "$tree/bin/wakeherd.js"
