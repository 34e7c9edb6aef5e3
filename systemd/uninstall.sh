#!/bin/sh
# Undoes install.sh for one daemon. The program goes with the last of them. Config and data go only with --purge.
# shellcheck source=systemd/setup.sh
. "$(dirname "$0")/setup.sh"
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

case $* in
agent | collector | 'agent --purge' | 'collector --purge') daemon=$1 purging=${2-} ;;
*)
  echo "usage: uninstall.sh agent|collector [--purge]" >&2
  exit 2
  ;;
esac

[ "$(id -u)" = 0 ] || refuse "run this as root"
case $(dpkg-query --show --showformat '${db:Status-Status}' "wakeherd-$daemon" 2>/dev/null || true) in
'' | not-installed | config-files) ;;
*) refuse "the $daemon came from a Debian package; run \`apt remove wakeherd-$daemon\`, or \`apt purge\` to delete its data too" ;;
esac

take_down "$daemon"
[ -z "$purging" ] || purge "$daemon"
if ! is_set_up agent && ! is_set_up collector && ! dpkg_owns_package; then
  for unit in "$package"/systemd/*.service "$package"/systemd/*.socket; do rm -f "/usr/lib/systemd/system/${unit##*/}"; done
  [ "$(readlink /usr/bin/wakeherd)" != $package/bin/wakeherd.js ] || rm /usr/bin/wakeherd
  rm -rf $package
fi
! systemd_runs || systemctl daemon-reload

if [ -n "$purging" ]; then
  echo "The $daemon is removed, with its config and data."
else
  echo "The $daemon is removed. Its config in /etc/wakeherd and its data in /var/lib/wakeherd-$daemon are kept."
fi
