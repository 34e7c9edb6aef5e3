#!/bin/sh
# Installs or upgrades a daemon from the built program that this file is part of. Config and data are kept.
source=$(cd "$(dirname "$0")/.." && pwd -P)
# shellcheck source=systemd/setup.sh
. "$source/systemd/setup.sh"

usage() {
  cat >&2 <<END
usage: install.sh collector [--no-start]
       install.sh agent [--no-start] [--join-file FILE] [--power-key FILE [--power-from ADDRESS]]
See \`wakeherd install --help\`.
END
  exit 2
}

daemon=${1-}
case $daemon in agent | collector) shift ;; *) usage ;; esac
start=yes join_file='' token='' power_key='' power_from='' upgraded=''
while [ $# -gt 0 ]; do
  case $daemon:$1:${2:+given} in
  *:--no-start:*) start= ;;
  agent:--join-file:given) join_file=$2 && shift ;;
  agent:--power-key:given) power_key=$2 && shift ;;
  agent:--power-from:given) power_from=$2 && shift ;;
  *) usage ;;
  esac
  shift
done
[ -z "$power_from" ] || [ -n "$power_key" ] || usage

node=${WAKEHERD_NODE:-$(command -v node || true)}
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
sqlite=node_modules/@photostructure/sqlite

check_machine() {
  [ "$(id -u)" = 0 ] || refuse "run this as root"
  [ -f "$source/dist/agent.js" ] || refuse "$source is not built; run \`npm ci\` there first"
  command -v systemd-sysusers >/dev/null || refuse "systemd is needed; without it, have your own supervisor run \`wakeherd $daemon\`"
  [ -z "$start" ] || systemd_runs || refuse "systemd is not running; to prepare an image, add --no-start"
}

# Only shell builtins and pipes handle the token, so it never shows in the process list.
read_token() {
  if [ -n "$join_file" ]; then
    token=$(cat -- "$join_file") || refuse "cannot read the join token"
  elif [ -z "$start" ] || agent_can_join; then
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

# The system's Node is linked, so that its security updates count. Any other is copied: the units cannot reach into a
# home folder, and root must not run what another account can replace.
add_runtime() {
  if [ -e "$source/runtime/bin/node" ]; then
    cp -R "$source/runtime" "$1/"
  else
    [ -n "$node" ] || refuse "Node 20.19 or later is needed, and none is on the PATH; the Debian packages bring their own"
    node=$(readlink -f "$node")
    for usual in /usr/local/bin/node /usr/bin/node; do [ "$(readlink -f $usual)" != "$node" ] || node=$usual; done
    mkdir -p "$1/runtime/bin"
    case $(stat -Lc %u "$node"):$node in
    0:/usr/* | 0:/opt/*) ln -s "$node" "$1/runtime/bin/node" ;;
    *)
      cp "$node" "$1/runtime/bin/node"
      [ ! -f "${node%/*}/../LICENSE" ] || cp "${node%/*}/../LICENSE" "$1/runtime/"
      ;;
    esac
  fi
  [ -L "$1/runtime/bin/node" ] || chmod 755 "$1/runtime/bin/node"
  chmod -R u=rwX,go=rX "$1/runtime"
  version=$(env -i "$1/runtime/bin/node" --version) ||
    refuse "this Node does not run from $package on this machine; install Node 20.19 or later in /usr, /usr/local or /opt"
  printf 'v20.19.0\n%s\n' "$version" | sort -CV || refuse "Node 20.19 or later is needed, and this is $version"
}

# The new program is complete, and known to run, before it takes the old one's place.
install_package() {
  trap 'rm -rf $package.new' EXIT
  rm -rf $package.new $package.old
  sh "$source/systemd/lay-out.sh" $package.new
  if [ ! -d $package.new/$sqlite ]; then
    [ "$daemon" = agent ] || refuse "this copy holds only an agent; install the collector from a Debian package or from npm"
    ! is_set_up collector || { echo "The agent will use the collector's program in $package."; return; }
  fi
  add_runtime $package.new
  if ! diff -rq --no-dereference $package $package.new >/dev/null 2>&1; then
    upgraded=yes
    [ ! -e $package ] || mv $package $package.old
    mv $package.new $package
    rm -rf $package.old
  fi
}

install_links_and_units() {
  # npm refuses to upgrade a command that is no longer its own link.
  case $(readlink /usr/bin/wakeherd || true) in
  *node_modules/*) ;;
  *) ln -sfn $package/bin/wakeherd.js /usr/bin/wakeherd ;;
  esac
  mkdir -p /usr/lib/systemd/system
  cp $package/systemd/*.service $package/systemd/*.socket /usr/lib/systemd/system/
}

check_machine
[ "$daemon" != agent ] || read_token
if dpkg_owns_package; then
  [ "$source" = $package ] || echo "$package belongs to the Debian package, and stays as it is; upgrade it with apt."
else
  [ "$source" = $package ] || install_package
  install_links_and_units
fi
set_up "$daemon"
[ -z "$token" ] || printf 'WAKEHERD_JOIN=%s\n' "$token" | install -m 600 /dev/stdin /etc/wakeherd/join.env
systemctl --quiet enable "wakeherd-$daemon.service"

status=0
if [ -n "$start" ]; then
  systemctl daemon-reload
  for other in ${upgraded:+collector agent}; do [ "$other" = "$daemon" ] || renew "$other" || status=1; done
  control_daemon restart "$daemon"
  echo "wakeherd-$daemon is running. Its log: journalctl -u wakeherd-$daemon"
fi
[ -z "$power_key" ] || sh $package/systemd/power/install.sh "$power_key" ${power_from:+--from "$power_from"}
exit $status
