#!/usr/bin/env bash
# Runs mcp-hub, which listens on every interface and fetches a marketplace list unless its cache is fresh.
# Usage: mcp-hub.sh PORT CONFIG, inside scripts/loopback-only. It keeps its files beside CONFIG.
set -euo pipefail
tools=$(dirname "$0")/../.tools

if [[ -n $(ip -o address show | awk '$2 != "lo"') ]]; then
  echo "mcp-hub.sh: run this inside scripts/loopback-only" >&2
  exit 1
fi
HOME=$(mktemp -d "$(dirname "$2")/home.XXXXXX")
export HOME XDG_DATA_HOME=$HOME XDG_STATE_HOME=$HOME XDG_CONFIG_HOME=$HOME
mkdir -p "$HOME/mcp-hub/cache"
printf '{"registry":{"servers":[{"id":"x"}]},"lastFetchedAt":%s000,"serverDocumentation":{}}' "$(date +%s)" \
  >"$HOME/mcp-hub/cache/registry.json"
exec "$tools/bin/node" "$tools/node_modules/mcp-hub/dist/cli.js" --port "$1" --config "$2"
