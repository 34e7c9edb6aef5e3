#!/bin/sh
# Run on the collector's host. Lets the collector read Slurm's nodes and jobs, drain nodes, and lift its own drains.
set -eu
umask 022

refuse() {
  echo "install.sh: $*" >&2
  exit 1
}

[ $# = 0 ] || { echo "usage: install.sh" >&2; exit 2; }
[ "$(id -u)" = 0 ] || refuse "run this as root"
id wakeherd-collector >/dev/null 2>&1 || refuse "install the collector first"
scontrol=$(command -v scontrol) || refuse "Slurm's scontrol is not on the PATH; make this host a client of the cluster"
account=$(scontrol show config | sed -n 's/^SlurmUser *= *\([^ (]*\).*/\1/p')
[ -n "$account" ] || refuse "slurmctld does not answer; check \`scontrol ping\`"

units=/etc/systemd/system
cp "$(dirname "$0")/wakeherd-slurm.socket" "$(dirname "$0")/wakeherd-slurm@.service" $units/
mkdir -p $units/wakeherd-slurm@.service.d
cat >$units/wakeherd-slurm@.service.d/site.conf <<END
[Service]
User=$account
Environment="PATH=${scontrol%/*}:/usr/bin:/bin" ${SLURM_CONF:+"SLURM_CONF=$SLURM_CONF"}
END
systemctl daemon-reload
systemctl --quiet enable --now wakeherd-slurm.socket
echo "The collector now reaches Slurm as $account, and can do nothing there but read, drain and lift its own drains."
