#!/usr/bin/env bash
# Usage: test.sh BUILD_FOLDER. Checks the page's source, and plays it in Chromium against that build's programs.
set -euo pipefail
BUILD=$(realpath -e "${1:?Usage: test.sh BUILD_FOLDER}")
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
# shellcheck source=.ci/packages.sh
source ../../.ci/packages.sh

command -v chromium >/dev/null || need chromium
./build.sh
PATH=$PWD/node_modules/.bin:$PATH
tsc && eslint . && prettier --log-level=warn --check public scripts src test eslint.config.js &
checks=$!
trap wait EXIT
rm -rf compiled
esbuild test/*.test.ts --bundle --platform=node --format=esm --packages=external --log-level=warning \
    --outdir=compiled
LOCKSTEP_BUILD_DIR=$BUILD CHROMIUM=$(command -v chromium) node --test compiled/*.test.js
wait "$checks"
