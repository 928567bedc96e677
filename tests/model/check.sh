#!/usr/bin/env bash
# ./dev check model: Spin searches every state of ownership.pml, and of variants that must each break one claim.
# With switches, as in FRAMES=2 or RELAYS=3, it searches that one variant, which must hold.
set -euo pipefail

MODEL=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/ownership.pml
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cp "$MODEL" "$SCRATCH"
cd "$SCRATCH"

# search SWITCH...: leaves Spin's report in a file. A search that ends early needs no fast program.
search() {
    spin "${@/#/-D}" -a ownership.pml >report
    gcc "$OPTIMISE" -w -DSAFETY -DNOREDUCE -o pan pan.c
    ./pan -n -m1000000 -w22 >report || true
}

fail() {
    cat report
    echo "model: $*" >&2
    exit 1
}

# holds SWITCH...
holds() {
    OPTIMISE=-O1 search "$@"
    if ! grep -q 'errors: 0$' report || grep -Eq 'too small|not completed' report; then
        fail "a claim is broken, or the search is incomplete, with: $*"
    fi
    echo "holds in $(awk '/states, stored/ {print $1}' report) states: $*"
}

# breaks CLAIM SWITCH...
breaks() {
    OPTIMISE=-O0 search "${@:2}"
    grep -q "assertion violated $1 " report || fail "$1 should break with: ${*:2}"
    echo "breaks $1, as it must: ${*:2}"
}

if (($# > 0)); then
    holds "$@"
    exit
fi

holds PLAYERS=2
holds PLAYERS=3

# Each lacks one safeguard.
breaks one_writer NO_EPOCH
breaks store_only_grows NO_STAMP
breaks no_silent_fork NO_CHECKSUM
for safeguard in HALF MAJORITY BINDING VOIDING; do
    breaks one_history_goes_on "NO_$safeguard"
done
