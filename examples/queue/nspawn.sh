#!/bin/bash
# A worker as a systemd-nspawn container of /var/lib/machines/IMAGE, with no network. What its jobs write goes with it.
# Usage: nspawn.sh start IMAGE | run COMMAND... | stop      A timetable's image takes the place of IMAGE.
. "$(dirname "$0")/worker-unit.sh"

NOBODY=65534

# The container's first process is nspawn's child, and its second is the `sleep` below.
inner_process() {
  local outer first
  outer=$(systemctl show --property=MainPID --value "$unit")
  [ "$outer" != 0 ] && first=$(pgrep --parent "$outer") && pgrep --parent "$first" --oldest --exact sleep
}

case $verb in
start)
  image=${WAKEHERD_IMAGE:-${1-}}
  [[ $image =~ ^[A-Za-z0-9][A-Za-z0-9._-]*$ && -d /var/lib/machines/$image ]] ||
    refuse "there is no image \"$image\" in /var/lib/machines"
  start_unit -p Type=notify -p Delegate=yes -p KillMode=mixed -- systemd-nspawn --quiet --keep-unit --register=no \
    --directory="/var/lib/machines/$image" --machine="$WAKEHERD_WORKER" --volatile=overlay --private-network \
    --link-journal=no --console=passive --as-pid2 sleep infinity
  until inner_process >/dev/null; do
    systemctl --quiet is-active "$unit" || refuse "the container ended; see journalctl -u $unit"
    sleep 0.1
  done
  ;;
run)
  pid=$(inner_process) || refuse "the container has ended"
  run_job --setenv=HOME=/tmp -- nsenter --target "$pid" --mount --uts --ipc --net --pid \
    --setuid $NOBODY --setgid $NOBODY /bin/sh -c 'cd && "$@"; exit' job "$@"
  ;;
stop) stop_units ;;
*) refuse "usage: nspawn.sh start IMAGE | run COMMAND... | stop" ;;
esac
