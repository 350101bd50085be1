# This runs before the commands of each page.
set -eEuo pipefail
trap 'echo "exit code $? from: $BASH_COMMAND"' ERR
trap '[ $? = 0 ] || tail -n 20 agent-*.log */log 2>/dev/null' EXIT

# The machines that the manual names are addresses of this namespace.
ip link set lo up
for i in 1 2 3 4; do ip address add 10.0.0.$i/32 dev lo; done

# A reader gives each agent a terminal of its own, and goes on once it is up, or its job answers.
drover() {
  if [ "${1-}" != agent ]; then
    command drover "$@"
    return
  fi
  local log ready='is running\. Stop it'
  [[ ${*: -1} != *.nomad.hcl ]] || ready='answers at'
  log=$(mktemp agent-XXXXXX.log)
  command drover "$@" >"$log" 2>&1 &
  grep -q "$ready" < <(tail -n +1 -f --pid=$! "$log")
}

# The test's binary is the command already, so it need not be built again.
go() {
  if [ "$1 $2" = "run ./cmd/drover" ]; then drover "${@:3}"; else command go "$@"; fi
}

# The manual sleeps only between the tries of a loop.
sleep() { command sleep 0.1; }
