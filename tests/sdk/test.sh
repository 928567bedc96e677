#!/usr/bin/env bash
# Plays the matches between the C, C# and TypeScript clients, with the programs in BUILD_FOLDER/bin.
# Usage: test.sh BUILD_FOLDER
set -euo pipefail

LOCKSTEP_BUILD=$(realpath -e "${1:?usage: test.sh BUILD_FOLDER}")
export LOCKSTEP_BUILD
cd "$(dirname "$0")/../.."

sdk/typescript/build.sh --tests
examples/td-web/build.sh "$LOCKSTEP_BUILD/sdk-matches/page"
examples/td-csharp/build.sh "$LOCKSTEP_BUILD/sdk-matches/csharp"

tools=sdk/typescript/node_modules/.bin
$tools/eslint --config sdk/typescript/eslint.config.js tests/sdk
$tools/prettier --config sdk/typescript/.prettierrc --log-level warn --check tests/sdk
node --test --test-reporter=spec tests/sdk/matches.test.mjs
