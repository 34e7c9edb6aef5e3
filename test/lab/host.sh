#!/bin/sh
# Runs inside the holder. Usage: host.sh NAME run NSPAWN-ARGUMENT... | NAME enter COMMAND... | NAME cut-power
set -eu
name=$1 verb=$2
shift 2
dir=/run/lab/$name

# Prints the host's first process. Nothing is run in it, or done to it, unless it has a PID namespace of its own.
leader() {
  for pid in $(pgrep --parent "$(cat "$dir/nspawn")"); do
    namespace=$(readlink "/proc/$pid/ns/pid") || continue
    [ "$namespace" = "$(readlink /proc/self/ns/pid)" ] || { echo "$pid"; return; }
  done 2>/dev/null
  echo "$name is not running" >&2
  return 1
}

case $verb in
run)
  boots=0 status=133
  # 133 is how systemd-nspawn reports a reboot. It gives each boot a new boot id.
  while [ $status = 133 ]; do
    boots=$((boots + 1))
    for cgroup in $(cat /run/lab/cgroups); do
      mkdir -p "$cgroup/$name/$$-$boots"
      echo $$ >"$cgroup/$name/$$-$boots/cgroup.procs"
    done
    ip -netns "$name" -batch "$dir/network-up"
    SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 nsenter --net="/run/netns/$name" systemd-nspawn --quiet \
      --directory="$dir/root" --machine="$name" --register=no --keep-unit --network-namespace-path="/run/netns/$name" \
      --link-journal=no --resolv-conf=off --timezone=off --console=read-only "$@" &
    echo $! >"$dir/nspawn"
    wait $! && status=0 || status=$?
    ip -netns "$name" -batch "$dir/network-down"
  done
  ;;
enter)
  pid=$(leader)
  # Until its first process has changed root, a starting host still shows the files of the machine itself.
  [ "/proc/$pid/root/etc/hostname" -ef "$dir/root/etc/hostname" ] || { echo "$name is still starting" >&2; exit 1; }
  # A shutdown stops and resumes every process. If nsenter were the parent, it would stop with its child, for good.
  exec nsenter --target "$pid" --all --no-fork /usr/bin/unshare --fork \
    env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
  ;;
cut-power)
  pid=$(leader)
  # The network goes first, so that no connection is seen to close.
  ip -netns "$name" -batch "$dir/network-down"
  kill -KILL "$pid"
  ;;
esac
