# shellcheck shell=sh disable=SC2016,SC2154
# Joins this machine to a fleet, or upgrades its agent. The collector serves this to the command that
# `wakeherd token create` prints, which sets t to the token, h to the collector's address and s to this text.
# The braces make it one command, so a shell runs all of it or none.
{
  set -eu +f
  umask 022
  identity=/var/lib/wakeherd-agent/identity.json
  lock=/run/wakeherd-join.lock
  installed=/usr/lib/wakeherd/runtime

  refuse() {
    echo "wakeherd: $*" >&2
    exit 1
  }

  # The token passes only through shell builtins and pipes, so neither the process list nor sudo's log has it.
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || refuse "run this as root"
    printf "t='%s' h='%s'\n%s\n" "$t" "$h" "$s" | sudo sh -s -- "$@"
    exit
  fi

  fingerprint=${t%.*}
  fingerprint=${fingerprint##*.}
  pin="sha256//$(printf %s "$fingerprint" | tr _- /+)="

  # Prints the HTTP status, or fails unless the whole answer arrived from the holder of the pinned key.
  request() {
    if command -v curl >/dev/null; then
      curl -q -sS --insecure --pinnedpubkey "$pin" --noproxy '*' --globoff --connect-timeout 20 \
        --speed-limit 1 --speed-time 120 --data-binary "@$work/secret" -o "$2" -w '%{http_code}' "$1" 2>"$work/log"
    else
      # 8 is a whole answer with a status of 400 or more.
      wget --no-config -nv --check-certificate=quiet --pinnedpubkey "$pin" --no-proxy --tries 1 --timeout 120 \
        --post-file "$work/secret" -O "$2" --content-on-error --server-response "$1" 2>"$work/log" || [ $? = 8 ] ||
        return 1
      sed -n 's|^ *HTTP/1.1 \([0-9]*\).*|\1|p' "$work/log"
    fi
  }

  # Leaves the HTTP status in $status, which is 200 if the file is there, unzipped.
  download() {
    failures=0 turns=0
    while :; do
      if ! status=$(request "https://$h/join/$1" "$2.gz"); then
        failures=$((failures + 1))
        [ $failures -lt 4 ] || refuse "the download from $h failed, so nothing is changed: $(tail -n 1 "$work/log")"
        sleep $failures
        continue
      fi
      case $status in
      200) gzip -d "$2.gz" || refuse "cannot unpack the download in $work, so nothing is changed" ;;
      204 | 404) ;;
      503)
        turns=$((turns + 1))
        [ $turns != 1 ] || echo "Waiting for a turn at the collector"
        [ $turns -lt 300 ] || refuse "the collector stays busy; try again later"
        # The process id spreads out hosts that began together.
        sleep $((1 + ($$ + turns) % (turns < 8 ? turns + 1 : 9)))
        continue
        ;;
      *) refuse "the collector answered $status: $(cat "$2.gz")" ;;
      esac
      return
    done
  }

  fits() {
    "$1" -e 'const [major, minor] = process.versions.node.split(".");
      process.exit(major * 1000 + +minor < 20019 ? 1 : 0)' 2>/dev/null
  }

  # Sets $node to the collector's Node, or else to this machine's own.
  find_node() {
    node=$tree/runtime/bin/node have=
    mkdir -p "$tree/runtime/bin"
    [ -L $installed/bin/node ] || have=$($installed/bin/node --version 2>/dev/null) || true
    download "runtime?machine=$(uname -m)&have=$have" "$work/node"
    case $status in
    200) chmod 755 "$work/node" && mv "$work/node" "$node" ;;
    204) cp $installed/bin/node "$node" ;;
    esac
    fits "$node" && return
    why="the collector's Node does not run here ($("$node" --version 2>&1 | head -n 1))"
    [ "$status" != 404 ] || why=$(cat "$work/node.gz")
    rm -r "$tree/runtime"
    for node in "$(command -v node)" $installed/bin/node; do
      fits "$node" && return
    done
    refuse "$why; install Node 20.19 or later in /usr/bin or /usr/local/bin, and run this again"
  }

  check_fleet() {
    [ ! -e $identity ] || "$node" -e 'const [, file, fingerprint] = process.argv;
      const { createHash, X509Certificate } = require("node:crypto");
      const key = new X509Certificate(require(file).ca).publicKey.export({ type: "spki", format: "der" });
      process.exit(createHash("sha256").update(key).digest("base64url") === fingerprint ? 0 : 1)' \
      $identity "$fingerprint" ||
      refuse "this machine belongs to another collector; to move it, stop wakeherd-agent and empty ${identity%/*}"
  }

  # Node unpacks it, as minimal hosts have no tar. The runtime's licence is kept only beside that runtime.
  unpack() {
    "$node" -e 'const [, archive, tree] = process.argv;
      for (const line of fs.readFileSync(archive, "utf8").trim().split("\n")) {
        const { name, mode, content } = JSON.parse(line);
        if (name.startsWith("runtime/") && !fs.existsSync(`${tree}/runtime`)) continue;
        fs.mkdirSync(path.dirname(`${tree}/${name}`), { recursive: true });
        fs.writeFileSync(`${tree}/${name}`, content, { encoding: "base64", mode });
      }' "$work/package" "$tree" || refuse "cannot unpack the download in $work, so nothing is changed"
  }

  # An identity from before shows only that the node once joined. It may have been removed or revoked since.
  check_welcome() {
    why=$($installed/bin/node $installed/../bin/wakeherd.js doctor --data ${identity%/*} --json |
      sed -n 's/.*"detail":"\([^"]*\); to join again.*/\1/p')
    [ -z "$why" ] || refuse "$why; to join as a new node, stop wakeherd-agent, empty ${identity%/*} and run this again"
  }

  await_joining() {
    [ -z "$was_member" ] || check_welcome
    tries=0
    until [ -e $identity ]; do
      tries=$((tries + 1))
      if [ $tries -gt 450 ] || ! systemctl --quiet is-active wakeherd-agent; then
        journalctl --quiet --no-pager --output cat --unit wakeherd-agent --lines 5 >&2
        refuse "the agent is installed, but has not joined; see journalctl -u wakeherd-agent"
      fi
      sleep 0.2
    done
    echo "This machine is in the fleet, as node $("$node" -p 'String(require(process.argv[1]).node)' $identity)."
  }

  case " $* " in
  *" --no-start "*) start= ;;
  *) start=yes ;;
  esac
  [ -z "$start" ] || [ -d /run/systemd/system ] ||
    refuse "systemd is not running; to prepare an image, end the command with \`| sh -s -- --no-start\`"

  # A run whose SSH connection was lost may still be at work.
  [ -e $lock ] || (umask 077 && : >$lock)
  exec 9>>$lock
  flock --wait 600 9 || refuse "another run of this command has not ended"

  # Beside the package, since /tmp may be small, or may not let Node run.
  work=$(mktemp -d /usr/lib/wakeherd-join.XXXXXX)
  tree=$work/tree
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  printf %s "${t##*.}" >"$work/secret"

  echo "Downloading from $h"
  find_node
  check_fleet
  download package "$work/package"
  [ "$status" = 200 ] || refuse "the collector answered $status: $(cat "$work/package.gz")"
  unpack
  was_member=
  [ ! -e $identity ] || was_member=yes
  echo "Installing"
  printf %s "$t" | PATH=${node%/*}:$PATH sh "$tree/systemd/install.sh" agent --join-file - "$@"
  if [ -n "$start" ]; then await_joining; else echo "The agent is installed, and joins at the next boot."; fi
  exit 0
}
