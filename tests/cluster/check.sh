#!/usr/bin/env bash
# Builds the C# and TypeScript bots, and runs check_hosts.py with the programs in BUILD_FOLDER/bin.
# Usage: check.sh BUILD_FOLDER
set -euo pipefail

BUILD=$(realpath -e "${1:?usage: check.sh BUILD_FOLDER}")
cd "$(dirname "$0")/../.."
export LOCKSTEPD=$BUILD/bin/lockstepd LOCKSTEPCTL=$BUILD/bin/lockstepctl LOCKSTEP_TD=$BUILD/bin/lockstep-td
export LOCKSTEP_BOTS=$BUILD/cluster-bots

examples/td-csharp/build.sh "$LOCKSTEP_BOTS/csharp"
examples/td-web/build.sh "$LOCKSTEP_BOTS/page" # for its packages
NODE_PATH=examples/td-web/node_modules examples/td-web/node_modules/.bin/esbuild tests/cluster/bot.mjs --bundle \
    --platform=node --format=esm --log-level=warning --outfile="$LOCKSTEP_BOTS/bot.mjs"
PYTHONPATH=tests/cluster:tests/programs exec /usr/bin/python3 -B -m unittest --verbose check_hosts
