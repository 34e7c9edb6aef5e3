#!/bin/sh
# Installs or upgrades a daemon from the built checkout that this file lies in. Config and data are kept.
set -eu
umask 022

usage() {
  cat >&2 <<END
usage: install.sh collector [--no-start]
       install.sh agent [--join-file FILE] [--no-start]

  --join-file FILE  read the join token from FILE, or from standard input if FILE is -
  --no-start        enable the unit for the next boot, but start and restart nothing
END
  exit 2
}

refuse() {
  echo "install.sh: $*" >&2
  exit 1
}

daemon=${1-}
case $daemon in agent | collector) shift ;; *) usage ;; esac
start=yes join_file='' token=''
while [ $# -gt 0 ]; do
  case $daemon:$1 in
  *:--no-start) start= ;;
  agent:--join-file) [ -n "${2-}" ] || usage; join_file=$2; shift ;;
  *) usage ;;
  esac
  shift
done

source=$(cd "$(dirname "$0")/.." && pwd)
package=/usr/lib/wakeherd
name=wakeherd-$daemon

check_machine() {
  [ "$(id -u)" = 0 ] || refuse "run this as root"
  [ -f "$source/dist/agent.js" ] || refuse "$source is not built; run \`npm ci\` there first"
  [ -z "$start" ] || [ -d /run/systemd/system ] || refuse "systemd is not running; to prepare an image, add --no-start"
  # This is the path that units get. A Node in someone's home folder is out of their reach.
  PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
  node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20019 ? 1 : 0)' ||
    refuse "Node 20.19 or later is needed in /usr/bin or /usr/local/bin"
}

# Only shell builtins and pipes handle the token, so it never shows in the process list.
read_token() {
  if [ -n "$join_file" ]; then
    token=$(cat -- "$join_file") || refuse "cannot read the join token"
  elif [ -z "$start" ] || [ -e /etc/wakeherd/join.env ] || [ -d /var/lib/wakeherd-agent ]; then
    return 0
  elif [ -t 0 ]; then
    printf 'Join token (from `wakeherd token create` on the collector): ' >&2
    read -r token || true
  else
    refuse "a new agent needs a token from \`wakeherd token create\`; pass it with --join-file"
  fi
  # Editors add a byte order mark, carriage returns and blank lines.
  token=$(printf %s "$token" | sed '1s/^\xef\xbb\xbf//; s/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d')
  case $token in
  '' | *[!A-Za-z0-9._:=+/@~-]*) refuse "expected only the one line that \`wakeherd token create\` prints" ;;
  esac
}

# The new package is complete before it takes the old one's place.
install_package() {
  rm -rf "$package.new" "$package.old"
  mkdir "$package.new"
  sqlite=node_modules/@photostructure/sqlite
  for part in package.json LICENSE bin dist docs examples rules schemas systemd node_modules/node-gyp-build \
    $sqlite/package.json $sqlite/LICENSE $sqlite/dist "$sqlite/prebuilds/linux-$(node -p process.arch)"; do
    [ ! -e "$source/$part" ] || (cd "$source" && cp -RL --parents "$part" "$package.new")
  done
  chmod -R u=rwX,go=rX "$package.new"
  chmod 755 "$package.new/bin/wakeherd.js"
  if diff -rq "$package" "$package.new" >/dev/null 2>&1; then
    upgraded=
  else
    upgraded=yes
    [ ! -e "$package" ] || mv "$package" "$package.old"
    mv "$package.new" "$package"
  fi
  rm -rf "$package.new" "$package.old"
  ln -sfn "$package/bin/wakeherd.js" /usr/bin/wakeherd
}

# Units of both daemons are renewed where they are present, because the two share the package.
install_units() {
  mkdir -p /usr/lib/sysusers.d /usr/lib/systemd/system
  cp "$package/systemd/$name.sysusers" "/usr/lib/sysusers.d/$name.conf"
  systemd-sysusers "$name.conf"
  for unit in "$package"/systemd/*.service "$package"/systemd/*.socket; do
    case $daemon:${unit##*/} in
    *:"$name.service" | agent:wakeherd-effector* | agent:wakeherd-module* | agent:wakeherd-plugin* | agent:wakeherd-jobs*) ;;
    *) [ -e "/usr/lib/systemd/system/${unit##*/}" ] || continue ;;
    esac
    cp "$unit" /usr/lib/systemd/system/
  done
  systemctl --quiet enable "$name.service"
}

# The config belongs to root: what it names is what the daemon may do.
install_config() {
  mkdir -p /etc/wakeherd
  config=/etc/wakeherd/$daemon.jsonc
  [ -e "$config" ] ||
    printf '// Every setting is optional. The manual is in %s/docs.\n{}\n' "$package" |
    install -m 640 -g "$name" /dev/stdin "$config"
  [ -z "$token" ] || printf 'WAKEHERD_JOIN=%s\n' "$token" | install -m 600 /dev/stdin /etc/wakeherd/join.env
}

start_daemon() {
  systemctl daemon-reload
  # The other daemon on this machine loads parts of the package late, so it must not outlive its version.
  for other in ${upgraded:+wakeherd-collector wakeherd-agent}; do
    [ "$other" = "$name" ] || ! systemctl --quiet is-active "$other" || systemctl restart "$other"
  done
  systemctl restart "$name" || {
    journalctl --quiet --no-pager --unit "$name" --lines 15 >&2
    refuse "$name is installed, but did not start"
  }
  echo "$name is running. Its log: journalctl -u $name"
}

check_machine
[ "$daemon" != agent ] || read_token
install_package
install_units
install_config
[ -z "$start" ] || start_daemon
