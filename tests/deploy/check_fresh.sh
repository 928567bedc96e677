#!/usr/bin/env bash
# ./dev check fresh: follows the README and the guide in minimal Debian roots, as a user with sudo, from the last
# commit. Usage: check_fresh.sh [PART]...
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

PARTS=(demo run guide install packages fetch web test)
(($# > 0)) || set -- "${PARTS[@]}"
for part; do
    [[ " ${PARTS[*]} " == *" $part "* ]] || fail "there is no part \"$part\"; there are: ${PARTS[*]}"
done

LENT_FUNCTIONS=(fail quietly await_text await_ready assert_same_game) # of common.sh, for newcomer.sh
home=/home/newcomer
checkout="$home/my games/lockstepd"
developer=$SCRATCH/developer

make_system() {
    make_debian "$1" --include=sudo
    chroot "$1" useradd --create-home newcomer
    echo 'newcomer ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/newcomer"
    printf '127.0.0.1 localhost %s\n::1 localhost\n' "$(uname -n)" >"$1/etc/hosts"
}

# in_system SYSTEM online|offline FUNCTION [ARGUMENT]...: runs one of newcomer.sh, whose mounts and processes end
# with it.
in_system() {
    local namespaces=(--mount --pid --fork --kill-child) prepare=true
    if [[ $2 == offline ]]; then
        namespaces+=(--net)
        prepare='ip link set lo up'
    fi
    chroot "$1" chown -R newcomer: "$home"
    # shellcheck disable=SC2016
    unshare "${namespaces[@]}" sh -ec "$prepare"'
        mount -t proc proc "$0/proc"
        mount --rbind /dev "$0/dev"
        exec chroot --userspec=newcomer "$0" "$@"' "$1" \
        env -i HOME="$home" PATH=/usr/local/bin:/usr/bin:/bin TERM=xterm LANG=C.UTF-8 CHECKOUT="$checkout" \
        bash -c "$(declare -f "${LENT_FUNCTIONS[@]}"; cat tests/deploy/newcomer.sh)"$'\n"$@"' \
        newcomer "${@:3}" </dev/null
}

# Whichever part comes first, ./dev has to install what it needs.
build_relay() {
    in_system "$developer" online dev build lockstepd lockstepctl
}

part_demo() {
    in_system "$developer" online play_demo
}

part_run() {
    in_system "$developer" online paste_what_run_prints
    step "again, with no network"
    in_system "$developer" offline paste_what_run_prints
}

part_guide() {
    build_relay
    in_system "$developer" offline follow_guide
}

part_install() {
    build_relay
    in_system "$developer" offline install_from_source
}

part_packages() {
    local server=$SCRATCH/server
    in_system "$developer" online dev package deb
    make_system "$server"
    cp -r "$developer$checkout"/{build/packages/*.deb,examples/coins} "$server$home"
    in_system "$server" online install_packages
    in_system "$server" offline build_on_packages
}

part_fetch() {
    local client=$SCRATCH/client
    make_system "$client"
    git -c safe.directory='*' clone --quiet --bare --depth 1 "file://$ROOT" "$client$home/lockstepd.git"
    cp -r "$developer$checkout"/{examples/coins,docs/c.md} "$client$home"
    in_system "$client" online install_client_dependencies
    in_system "$client" offline build_by_fetching
    # The relay cannot run there, so the game comes to it.
    cp -a "$client$home/coins" "$developer$home"
    build_relay
    in_system "$developer" offline play_fetched_game
}

part_web() {
    # This machine's way to the npm registry is needed in there as it is here.
    local registry authorities=${NODE_EXTRA_CA_CERTS:-}
    if registry=$(npm config get registry 2>/dev/null); then
        echo "registry=$registry" >"$developer$home/.npmrc"
    fi
    if [[ -f $authorities ]]; then
        cp "$authorities" "$developer$home/authorities.pem"
        echo "cafile=$home/authorities.pem" >>"$developer$home/.npmrc"
    fi
    in_system "$developer" online serve_web_demo
}

part_test() {
    in_system "$developer" online dev test
}

step "making a minimal Debian"
make_system "$developer"
mkdir -p "$developer$checkout"
git -c safe.directory="$ROOT" archive HEAD | tar -xC "$developer$checkout"

# The later parts run even if one fails. Not by ||, under which a part would go on past its own failure.
failed=()
set +e
for part; do
    step "$part"
    start=$SECONDS
    (set -e; "part_$part")
    status=$?
    ((status == 0)) || failed+=("$part")
    echo "$part took $((SECONDS - start)) s"
done
((${#failed[@]} == 0)) || fail "${failed[*]}"
step "a fresh machine works: $*"
