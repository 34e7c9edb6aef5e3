#!/bin/sh
# Usage: build-base.sh DIR
# Builds the root that all of the lab's hosts share. DIR appears only once it is complete.
set -eu
base=$1
[ -d "$base" ] && exit 0

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | head -n 1)
[ -n "$mirror" ] || { echo "apt knows no mirror of Debian 12; run apt-get update" >&2; exit 1; }

root=$base.partial
rm -rf "$root"
# The mount namespace takes debootstrap's /proc and /sys with it, even if the build is killed.
unshare --mount debootstrap --variant=minbase \
  --include=systemd,systemd-sysv,libpam-systemd,dbus,sudo,openssh-server,nginx-light,iproute2,iputils-ping,procps,curl \
  bookworm "$root" "$mirror" >&2

rm -f "$root"/var/cache/apt/archives/*.deb "$root/var/lib/dbus/machine-id" "$root/etc/hostname"
: >"$root/etc/machine-id"
: >"$root/etc/resolv.conf"
# A test starts the services that it wants, and no timer wakes in the middle of one.
systemctl --root="$root" disable nginx.service ssh.service apt-daily.timer apt-daily-upgrade.timer \
  dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer
systemctl --root="$root" mask console-getty.service
mv "$root" "$base"
