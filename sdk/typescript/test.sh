#!/usr/bin/env bash
# Compiles, lints and tests the package, against the programs in BUILD_FOLDER/bin and Chromium.
# Usage: test.sh BUILD_FOLDER [NAME]...    With names, such as "clock", it runs only those test files.
set -euo pipefail

LOCKSTEP_BUILD=$(realpath -e "${1:?usage: test.sh BUILD_FOLDER [NAME]...}")
export LOCKSTEP_BUILD
shift
cd "$(dirname "$0")"
./build.sh --tests
# shellcheck source=.ci/packages.sh
source ../../.ci/packages.sh
need_redis "$(realpath ../..)/.cache/redis"

files=()
for name; do
    files+=("compiled/$name.test.js")
done
if (($# == 0)); then
    # Beside the tests, which mostly wait.
    npm run --silent lint &
    linter=$!
    for source in test/*.test.ts; do
        files+=("compiled/$(basename "$source" .ts).js")
    done
fi
status=0
node --test --test-concurrency=2 --test-reporter=spec "${files[@]}" || status=1
[[ -z ${linter:-} ]] || wait "$linter" || status=1
exit $status
