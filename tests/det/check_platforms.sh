#!/usr/bin/env bash
# The kit's vectors and the tower defence's final hash are the same on every processor, compiler and level of
# optimisation. s390x is there for its byte order. It needs an x86-64 machine with PLATFORM_PACKAGES.
# Usage: check_platforms.sh [PATTERN], to run only the builds whose names match, such as 'i686-*'.
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../deploy/common.sh"

PATTERN=${1:-*}
declare -A COMPILERS=(
    [x86_64-gcc]="gcc"
    [x86_64-clang]="clang"
    [i686-gcc]="i686-linux-gnu-gcc"
    [i686-clang]="clang --target=i686-linux-gnu"
    [aarch64-gcc]="aarch64-linux-gnu-gcc"
    [aarch64-clang]="clang --target=aarch64-linux-gnu"
    [s390x-gcc]="s390x-linux-gnu-gcc"
    [s390x-clang]="clang --target=s390x-linux-gnu"
    [wasm32-clang]="clang --target=wasm32-wasi"
)

# run_on PROCESSOR PROGRAM
run_on() {
    case $1 in
    x86_64) "$2" ;;
    i686) qemu-i386 "$2" ;;
    wasm32) node --no-warnings --experimental-wasi-unstable-preview1 "$ROOT/tests/det/run_wasi.mjs" "$2" ;;
    *) "qemu-$1" "$2" ;;
    esac
}

# check PROCESSOR-COMPILER-LEVEL, in a folder of its own
check() {
    local compile
    read -ra compile <<<"${COMPILERS[${1%-*}]}"
    compile+=("-${1##*-}" -std=c11 -Wall -Wextra -Wconversion -Werror -I"$ROOT/src/include" -I"$ROOT/examples/td")
    "${compile[@]}" -c "$ROOT"/src/det/*.c
    "${compile[@]}" -static -o calculator "$ROOT/tests/det/calculator.c" ./*.o
    "${compile[@]}" -static -o match "$ROOT/tests/td/scripted_match.c" "$ROOT"/examples/td/logic/*.c ./*.o

    local differs=0
    run_on "${1%%-*}" ./calculator <../calls >results
    diff <(paste -d = ../calls ../results) <(paste -d = ../calls results) | head -n 10 || differs=1
    run_on "${1%%-*}" ./match </dev/null >final-hash
    diff "$ROOT/tests/td/scripted_match.expected" final-hash || differs=1
    ((differs == 0))
    echo "$(wc -l <results) vectors, hash $(<final-hash)" >passed
}

jq -r 'to_entries[] | .key as $name | .value[] | [$name, .in[], ""] | join("\t")' tests/vectors/det.json \
    >"$SCRATCH/calls"
jq -r '.[][] | .out + [""] | join("\t")' tests/vectors/det.json >"$SCRATCH/results"

builds=()
for platform in $(printf '%s\n' "${!COMPILERS[@]}" | sort); do
    for build in "$platform"-O{0,3}; do
        # shellcheck disable=SC2053
        [[ $build == $PATTERN ]] || continue
        builds+=("$build")
        while (($(jobs -pr | wc -l) >= $(nproc))); do
            wait -n || true
        done
        mkdir "$SCRATCH/$build"
        (
            cd "$SCRATCH/$build"
            check "$build" >log 2>&1
        ) &
    done
done
wait
((${#builds[@]} > 0)) || fail "no build matches $PATTERN"

failed=()
for build in "${builds[@]}"; do
    if [[ -e $SCRATCH/$build/passed ]]; then
        printf '%-18s %s\n' "$build" "$(<"$SCRATCH/$build/passed")"
    else
        printf '%-18s FAILED\n' "$build"
        cat "$SCRATCH/$build/log"
        failed+=("$build")
    fi
done
((${#failed[@]} == 0)) || fail "${failed[*]}"
echo "All ${#builds[@]} builds agree."
