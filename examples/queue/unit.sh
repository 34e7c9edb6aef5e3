#!/bin/bash
# A worker as a transient systemd unit. Its jobs share an account and a /tmp, which both go with it.
# Usage: unit.sh start | run COMMAND... | stop
. "$(dirname "$0")/worker-unit.sh"

account=(-p DynamicUser=yes -p "User=$WAKEHERD_WORKER" -p ProtectHome=yes -p ProtectProc=invisible)

case $verb in
start) start_unit "${account[@]}" -p Type=exec -- sleep infinity ;;
run)
  run_job "${account[@]}" -p "JoinsNamespaceOf=$unit" -p WorkingDirectory=/tmp --setenv=HOME=/tmp \
    -- /bin/sh -c '"$@"; exit' job "$@"
  ;;
stop) stop_units ;;
*) refuse "usage: unit.sh start | run COMMAND... | stop" ;;
esac
