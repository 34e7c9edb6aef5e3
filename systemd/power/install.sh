#!/bin/sh
# Lets the holder of one SSH key ask whether this machine is in use, and power it off, reboot or suspend it.
set -eu
umask 022
export PATH=/usr/sbin:/usr/bin:/sbin:/bin

refuse() {
  echo "install.sh: $*" >&2
  exit 1
}

case $#:${2-} in
1: | 3:--from) ;;
*)
  echo "usage: install.sh PUBLIC-KEY-FILE [--from COLLECTOR-ADDRESS]" >&2
  exit 2
  ;;
esac
from=${3-}
account=wakeherd-power
home=/var/lib/$account

[ "$(id -u)" = 0 ] || refuse "run this as root"
command -v visudo >/dev/null || refuse "sudo is needed; install it first"
systemctl=$(command -v systemctl) || refuse "systemd is needed"
case $from in *[!0-9A-Za-z.:,/*-]*) refuse "--from takes addresses or subnets, separated by commas" ;; esac
# Only the type and the key are kept, so that no option or second key comes in with the file.
key=$(tr -d '\r' <"$1" | sed -En '1s/^\xef\xbb\xbf//; s,^\s*((ssh|ecdsa)-[a-z0-9-]+ [A-Za-z0-9+/=]+).*,\1,p')
[ "$(printf %s "$key" | grep -c .)" = 1 ] || refuse "$1 must hold one public key, such as the .pub file from ssh-keygen"

install -m 755 "$(dirname "$0")/wakeherd-power" /usr/bin/wakeherd-power
# sshd runs a forced command through the account's shell, and turns away an account whose password is locked with "!".
id $account >/dev/null 2>&1 || useradd --system --home-dir $home --shell /bin/sh --password '*' $account
# Root owns the home folder, so the account cannot widen its own key.
install -d -m 755 $home $home/.ssh
echo "restrict,${from:+from=\"$from\",}command=\"/usr/bin/wakeherd-power\" $key" >$home/.ssh/authorized_keys
! command -v restorecon >/dev/null || restorecon -R $home

# sudo skips a file with a dot in its name, so the rules count only once they have been checked.
rules=/etc/sudoers.d/$account
for verb in poweroff reboot suspend; do
  echo "$account ALL=(root) NOPASSWD: $systemctl $verb --ignore-inhibitors"
done | install -m 440 /dev/stdin $rules.new
visudo -cqf $rules.new
mv $rules.new $rules
echo "The key can now log in as $account, and do nothing but ask for the status, power off, reboot or suspend."
