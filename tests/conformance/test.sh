#!/usr/bin/env bash
# Runs the simulator's tests on the C# and the TypeScript client, each through its driver.
# Usage: test.sh BUILD_FOLDER [SEEDS]    With SEEDS, it runs every test and that many random scenarios.
set -euo pipefail

ROOT=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=sdk/csharp/Build~/tools.sh
source "$ROOT/sdk/csharp/Build~/tools.sh"
BUILD=$(realpath -e "${1:?usage: test.sh BUILD_FOLDER [SEEDS]}")
SEEDS=${2:-}
PROGRAMS=$BUILD/tests/conformance

need "${TEST_PACKAGES[@]}" "${MONO_PACKAGES[@]}"
cmake -S "$ROOT" -B "$BUILD" -DLOCKSTEP_TESTS=ON >/dev/null
cmake --build "$BUILD" --parallel "$(nproc)" --target conformance >/dev/null
mono_build "$PROGRAMS/Driver.exe" "$ROOT/sdk/csharp/Runtime" -define:DRIVER "$ROOT"/sdk/csharp/Tests~/Driver/*.cs
"$ROOT/sdk/typescript/build.sh" --tests

run_quick() {
    local name status=0
    for name in client client_half_paths client_like_relay client_relay_key relay_pause relay_lobby \
        predict_aims predict_predictor predict_sync matchmaker_{quick,private,rematch,list} sim_cluster; do
        "$PROGRAMS/conform_$name" || status=1
    done
    TESTS='*uplink' "$PROGRAMS/conform_sim_delay" || status=1
    SIM_SEEDS=12 "$PROGRAMS/conform_sim_random" || status=1
    SIM_CLUSTER=1 SIM_SEEDS=4 "$PROGRAMS/conform_sim_random" || status=1
    return "$status"
}

run_all() {
    local program status=0
    for program in "$PROGRAMS"/conform_*; do
        [[ $program == *_random ]] || "$program" || status=1
    done
    SIM_SEEDS=$SEEDS "$PROGRAMS/conform_sim_random" || status=1
    SIM_CLUSTER=1 SIM_SEEDS=$SEEDS "$PROGRAMS/conform_sim_random" || status=1
    return "$status"
}

run_set() {
    if [[ -z $SEEDS ]]; then run_quick; else run_all; fi
}

# run LANGUAGE COMMAND...
run() {
    DRIVER=$(printf '%q ' "${@:2}") run_set 2>&1 | sed --unbuffered "/^\[ RUN/d; s/^/$1: /"
}

run 'C#' mono --debug "$PROGRAMS/Driver.exe" &
csharp=$!
status=0
run TypeScript node "$ROOT/sdk/typescript/compiled/support/driver.js" || status=1
wait "$csharp" || status=1
exit "$status"
