#!/bin/sh
# Holds a whole lab in mount, network and PID namespaces of its own, until standard input closes. The kernel closes it
# when the test process ends in any way, and then removes every process, mount and interface of the lab.
set -eu

if [ "${1-}" = inside ]; then
  shift
  mount -t tmpfs lab /run
  mkdir /run/lab /run/netns
  # Done once here, since hosts that are added together would race to do it.
  mount --bind --make-shared /run/netns /run/netns
  echo "$@" >/run/lab/cgroups
  ip link set lo up
  echo 1 >/proc/sys/net/ipv4/ip_forward
  echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
  echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
  echo ready
  # While it waits, this shell reaps the lab's orphans.
  cat >/dev/null
  exit
fi

# Control groups belong to no namespace, so they alone are removed by hand.
cgroups=
for hierarchy in /sys/fs/cgroup /sys/fs/cgroup/systemd /sys/fs/cgroup/unified /sys/fs/cgroup/cpu /sys/fs/cgroup/cpuacct; do
  [ ! -e "$hierarchy/cgroup.procs" ] || cgroups="$cgroups $hierarchy/wakeherd-lab-$$"
done
trap 'find $cgroups -depth -type d -delete' EXIT
mkdir -p $cgroups
unshare --mount --net --pid --kill-child --mount-proc "$0" inside $cgroups
