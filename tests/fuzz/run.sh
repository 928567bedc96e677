#!/usr/bin/env bash
# Fuzzes each parser under AddressSanitizer and UndefinedBehaviorSanitizer, and fails on a finding.
# Usage: run.sh BUILD_FOLDER SECONDS [TARGET]...
#
# The folder gets a build of its own, and keeps corpus/ and findings/. With FUZZ_SEED set, a run starts from the
# seeds alone and tries a fixed number of inputs, which takes about SECONDS on a slow machine.
set -euo pipefail

ROOT=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=.ci/packages.sh
source "$ROOT/.ci/packages.sh"
# shellcheck source=tests/fuzz/text_seeds.sh
source "$ROOT/tests/fuzz/text_seeds.sh"

ALL=(server client frames token replay state wal store redis probes config admin verifier websocket services slash)
declare -A RUNS_PER_SECOND=([server]=100 [client]=100 [token]=10000 [replay]=700 [state]=300 [config]=300
    [wal]=5000 [admin]=200 [verifier]=5000 [websocket]=2000 [services]=300 [frames]=500 [store]=100
    [redis]=2000 [probes]=1000 [slash]=200)

[[ ${2:-} =~ ^[1-9][0-9]*$ ]] || die "usage: run.sh BUILD_FOLDER SECONDS [TARGET]...; the targets: ${ALL[*]}"
BUILD=$(realpath -m "$1")
DURATION=$2
shift 2
(($# > 0)) || set -- "${ALL[@]}"
for target; do
    [[ -v RUNS_PER_SECOND[$target] ]] || die "there is no fuzz target \"$target\"; choose from: ${ALL[*]}"
done

build() {
    need "${BUILD_PACKAGES[@]}" clang libclang-rt-dev llvm libcmocka-dev libenet-dev libfixmath-dev python3
    [[ -e $BUILD/build.ninja ]] ||
        CC=clang CXX=clang++ cmake -S "$ROOT" -B "$BUILD" -G Ninja --log-level=WARNING -DLOCKSTEP_TESTS=ON \
            -DLOCKSTEP_SANITIZE=fuzzer-no-link,address,undefined \
            -DCMAKE_C_FLAGS_RELWITHDEBINFO="-O1 -gline-tables-only"
    ninja -C "$BUILD" --quiet fuzz_seeds "${@/#/fuzz_}"
}

write_seeds() (
    rm -rf "$BUILD/seeds"
    mkdir -p "$BUILD/seeds" "$BUILD"/admin-state/{replays,services} "$BUILD/findings"
    cd "$BUILD/seeds"
    mkdir "${ALL[@]}"
    "$BUILD/bin/fuzz_seeds"
    mv match.lsr "$BUILD/admin-state/replays/"
    seed_frames "$ROOT"
    seed_token
    seed_verifier
    seed_config "$ROOT"
    seed_admin
    seed_websocket
    seed_services
    seed_store
    seed_redis
    seed_probes
    seed_slash
)

fuzz() {
    local corpus=$BUILD/corpus/$1 log=$BUILD/$1.log limits=(-max_total_time="$DURATION")
    if [[ -n ${FUZZ_SEED:-} ]]; then
        corpus=$BUILD/corpus/$1-fixed
        rm -rf "$corpus"
        limits=(-seed="$FUZZ_SEED" -runs=$((DURATION * ${RUNS_PER_SECOND[$1]})) -reload=0)
    fi
    mkdir -p "$corpus"
    # With so many features, the entropic schedule's bookkeeping takes a third of the time.
    if ! "$BUILD/bin/fuzz_$1" "${limits[@]}" -entropic=0 -max_len=8192 -timeout=60 -malloc_limit_mb=256 \
        -artifact_prefix="$BUILD/findings/$1-" "$corpus" "$BUILD/seeds/$1" >"$log" 2>&1; then
        grep -av '^#[0-9]' "$log" | tail -n 80
        return 1
    fi
    echo "fuzz: $1: $(grep -a 'DONE' "$log" | tr -s '\t ' ' ')"
}

build "$@"
write_seeds
export FUZZ_STATE_DIR=$BUILD/admin-state UBSAN_OPTIONS=print_stacktrace=1
failed=()
for target; do
    fuzz "$target" || failed+=("$target")
done
((${#failed[@]} == 0)) ||
    die "findings in: ${failed[*]}. Repeat one with: FUZZ_STATE_DIR=$FUZZ_STATE_DIR $BUILD/bin/fuzz_TARGET FILE"
