#!/usr/bin/env bash
# Usage: elsewhere.sh DRIVER COMMAND...
# Starts a WebDriver server at 10.99.0.2:4444, in a network namespace that reaches only ours, at 10.99.0.1. Then runs the command.
set -euo pipefail
driver=$1 && shift
case $driver in
  *chromedriver) flags=(--allowed-ips=10.99.0.1 "--allowed-origins=*") ;;
  *) flags=(--host 10.99.0.2 --allow-hosts 10.99.0.2) ;;
esac

coproc FAR { exec setsid unshare --net bash -c '
  echo && read -r
  ip link set lo up && ip address add 10.99.0.2/30 dev far && ip link set far up && exec "$@"' far "$driver" --port=4444 "${flags[@]}"; }
trap 'kill -KILL -- "-$FAR_PID"' EXIT
read -r <&"${FAR[0]}"
ip link add near type veth peer name far netns "$FAR_PID"
ip address add 10.99.0.1/30 dev near && ip link set near up
echo >&"${FAR[1]}"
until read -r line <&"${FAR[0]}" || exit 1; [[ $line =~ successfully|Listening ]]; do :; done
exec 3<&"${FAR[0]}"
cat <&3 >/dev/null &
"$@"
