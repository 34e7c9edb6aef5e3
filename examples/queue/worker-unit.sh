# What unit.sh and nspawn.sh share. They run as root for an unprivileged caller, so they check all that they use.
set -euo pipefail

refuse() {
  echo "$*" >&2
  exit 2
}

[[ ${WAKEHERD_WORKER-} =~ ^wh-[0-9a-f]{12}$ ]] || refuse "WAKEHERD_WORKER is not the id of a worker"
[[ ${WAKEHERD_CORES-} =~ ^[0-9]{1,4}(\.[0-9]+)?$ ]] || refuse "WAKEHERD_CORES is not a number"
unit=$WAKEHERD_WORKER.service
verb=${1-}
shift || true

# Usage: run_job OPTION... -- COMMAND...   The job is a unit that ends with its worker, and has the worker's cores.
run_job() {
  local name variables=() quota
  for name in "${!WAKEHERD_@}"; do variables+=("--setenv=$name"); done
  quota=$(awk 'BEGIN { printf "%d%%", ENVIRON["WAKEHERD_CORES"] * 100 }')
  # systemd would put a variable's value in place of $NAME.
  exec systemd-run --quiet --wait --pipe --collect --slice="$WAKEHERD_WORKER.slice" "${variables[@]}" \
    -p "BindsTo=$unit" -p "CPUQuota=$quota" -p KillSignal=SIGKILL -p NoNewPrivileges=yes "${@//\$/\$\$}"
}

start_unit() {
  systemd-run --quiet --collect --unit="$unit" --slice="$WAKEHERD_WORKER.slice" "$@"
}

# Stopping a slice stops all that is in it, and succeeds if there is nothing.
stop_units() {
  systemctl stop "$WAKEHERD_WORKER.slice"
}
