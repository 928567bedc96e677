#!/usr/bin/env bash
# ./dev check fresh: tries ./dev in a minimal Debian root, as a user with sudo, from the last commit.
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

system=$SCRATCH/system
checkout="/home/newcomer/my games/lockstepd"

step "making a minimal Debian"
make_debian "$system" --include=sudo
chroot "$system" useradd --create-home newcomer
echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$system/etc/sudoers.d/newcomer"
printf '127.0.0.1 localhost %s\n::1 localhost\n' "$(uname -n)" >"$system/etc/hosts"
mkdir -p "$system$checkout"
git -c safe.directory="$ROOT" archive HEAD | tar -xC "$system$checkout"
chroot "$system" chown -R newcomer: /home/newcomer

# as_newcomer online|offline COMMAND...: its mounts and processes end with it.
as_newcomer() {
    local namespaces=(--mount --pid --fork --kill-child) prepare=true
    if [[ $1 == offline ]]; then
        namespaces+=(--net)
        prepare='ip link set lo up'
    fi
    # shellcheck disable=SC2016
    unshare "${namespaces[@]}" sh -ec "$prepare"'
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        exec chroot --userspec=newcomer "$0" "$@"' "$system" \
        env -i HOME=/home/newcomer PATH=/usr/local/bin:/usr/bin:/bin "${@:2}" </dev/null
}

# Starts ./dev run, pastes the two lines that it prints, and compares what they show.
# shellcheck disable=SC2016
try_run='
    set -euo pipefail
    : >~/printed
    "$0/dev" run >~/printed 2>~/log &
    relay=$!
    await_ready "$relay" ~/log 1200
    grep "^dev:" ~/log || true
    cat ~/printed
    mapfile -t lines < <(grep " connect " ~/printed)
    echo hello | timeout 120 bash -c "${lines[0]} --frames 90" >~/first &
    echo hello | timeout 120 bash -c "${lines[1]} --frames 90" >~/second
    wait $!
    cmp ~/first ~/second
    grep aGVsbG8= ~/first
    kill -TERM "$relay"
    wait "$relay"'
try_run=$(declare -f fail await_ready)$try_run

step "./dev run"
time as_newcomer online bash -c "$try_run" "$checkout"

step "./dev run again, with no network"
as_newcomer offline bash -c "$try_run" "$checkout"

step "./dev test"
time as_newcomer online "$checkout/dev" test >"$SCRATCH/test.log" 2>&1 ||
    { tail -n 200 "$SCRATCH/test.log"; fail "./dev test failed"; }
grep -E '^dev:|tests passed' "$SCRATCH/test.log"

step "installing into the system"
# shellcheck disable=SC2016
as_newcomer offline bash -ec '
    cd "$0"
    ./dev build
    sudo cmake --install build >/dev/null
    sudo ldconfig
    sudo lockstepd --check | grep /var/lib/lockstepd
    c++ tests/deploy/consumer/main.cpp -o ~/game $(pkg-config --cflags --libs lockstep)
    ~/game' "$checkout"

step "a fresh machine works"
