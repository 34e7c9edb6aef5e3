# shellcheck shell=sh
# What makes a host run a daemon, once the program lies in /usr/lib/wakeherd and its units are in place.
# install.sh and uninstall.sh read this file, and each script of the Debian packages begins with a copy of it.
set -eu
umask 022

package=/usr/lib/wakeherd
# Starts and stops units. The Debian packages put in a command that also obeys policy-rc.d.
control=systemctl

refuse() {
  echo "wakeherd: $*" >&2
  exit 1
}

systemd_runs() { [ -d /run/systemd/system ]; }
dpkg_owns_package() { dpkg-query --search $package/package.json >/dev/null 2>&1; }

# The link to a daemon's accounts also records that it is set up here, whether or not its unit is enabled.
is_set_up() { [ -L "/etc/sysusers.d/wakeherd-$1.conf" ]; }

agent_can_join() {
  [ -e /var/lib/wakeherd-agent/identity.json ] || [ -e /etc/wakeherd/join.env ] ||
    grep -Eqs '^[^#]*(WAKEHERD_JOIN|--join)' /etc/wakeherd/agent.env
}

# The config belongs to root: what it names is what the daemon may do.
set_up() {
  mkdir -p /etc/sysusers.d /etc/wakeherd
  systemd-sysusers "$package/systemd/wakeherd-$1.sysusers"
  [ -e "/etc/wakeherd/$1.jsonc" ] ||
    printf '// Every setting is optional. The manual is in %s/docs.\n{}\n' $package |
    install -m 640 -g "wakeherd-$1" /dev/stdin "/etc/wakeherd/$1.jsonc"
  ln -sfn "$package/systemd/wakeherd-$1.sysusers" "/etc/sysusers.d/wakeherd-$1.conf"
}

# Usage: control_daemon restart|try-restart DAEMON
control_daemon() {
  $control "$1" "wakeherd-$2.service" && return
  journalctl --quiet --no-pager --unit "wakeherd-$2" --lines 15 >&2
  echo "wakeherd: wakeherd-$2 is installed, but did not start" >&2
  return 1
}

# A daemon loads parts of the program late, so it must not outlive its version. One that was stopped stays so.
renew() {
  is_set_up "$1" || return 0
  set_up "$1"
  ! systemd_runs || control_daemon try-restart "$1"
}

# Keeps config and data. The daemon stops before its helpers, so that it can finish what it has begun.
take_down() {
  is_set_up "$1" || return 0
  systemctl --quiet disable "wakeherd-$1.service" || true
  if systemd_runs; then
    $control stop "wakeherd-$1.service" || true
    if [ "$1" = agent ]; then
      systemctl stop 'wakeherd-effector*' 'wakeherd-module*' 'wakeherd-plugin*' 'wakeherd-jobs.*'
    fi
  fi
  rm "/etc/sysusers.d/wakeherd-$1.conf"
}

# The folder may be a mount point, or a link to another disk.
empty_folder() {
  [ -d "$1" ] || return 0
  find "$1/" -xdev -mindepth 1 -delete
  rmdir "$1" 2>/dev/null || true
}

# The accounts stay, so that no later account inherits a file that the operator gave to one of them.
purge() {
  # The leftovers of a removed Debian package may be purged long after `wakeherd install` has taken its place.
  ! is_set_up "$1" || return 0
  empty_folder "/var/lib/wakeherd-$1"
  rm -f "/etc/wakeherd/$1.jsonc" "/etc/wakeherd/$1.env"
  if [ "$1" = agent ]; then
    rm -f /etc/wakeherd/join.env /etc/sudoers.d/wakeherd-power /usr/bin/wakeherd-power
    for account in plugin jobs users power; do empty_folder /var/lib/wakeherd-$account; done
    empty_folder /var/lib/private/wakeherd-users
  elif [ -e /etc/systemd/system/wakeherd-slurm.socket ]; then
    systemctl --quiet disable wakeherd-slurm.socket
    ! systemd_runs || systemctl stop wakeherd-slurm.socket
    rm -r /etc/systemd/system/wakeherd-slurm*
  fi
  rmdir /etc/wakeherd 2>/dev/null || true
}
