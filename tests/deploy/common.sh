# shellcheck shell=bash
# What the checks share: a scratch folder, and Debian systems made from this machine's own package sources.

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
SCRATCH=$(mktemp -d "${TMPDIR:-/var/tmp}/lockstep-check.XXXXXX")
chmod 755 "$SCRATCH" # apt downloads as a user of its own
trap remove_scratch EXIT
cd "$ROOT" || exit
# Downloads are kept between runs only if $LOCKSTEP_CHECK_CACHE names a folder. Nothing in it is ever updated.
CACHE=${LOCKSTEP_CHECK_CACHE:-$SCRATCH}
mkdir -p "$CACHE"

remove_scratch() {
    rm -rf --one-file-system "$SCRATCH"
}

step() {
    printf '\n== %s\n' "$*"
}

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

# quietly COMMAND...: shows little of its output, unless it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { tail -n 200 <<<"$output"; fail "$*"; }
    grep -E '^dev:|tests passed' <<<"$output" || true
}

# Prints the path of an apt sources file. $LOCKSTEP_APT_SOURCES may name one, which a machine that is not Debian needs.
debian_sources() {
    local sources=${LOCKSTEP_APT_SOURCES:-} candidate
    for candidate in /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list; do
        if [[ -z $sources ]] && grep -qs debian "$candidate"; then
            sources=$candidate
        fi
    done
    [[ -n $sources ]] || fail "set LOCKSTEP_APT_SOURCES to an apt sources file of Debian"
    echo "$sources"
}

# debian_archive [MMDEBSTRAP_OPTION]...: prints the path of a tar file.
debian_archive() {
    local sources option options=()
    sources=$(debian_sources) || exit
    # A proxy, or a snapshot mirror's waiver of dates, is needed in there as it is here.
    while read -r option; do
        options+=(--aptopt="$option")
    done < <(apt-config dump | grep -Ei '^Acquire::(Check-(Date|Valid-Until)|https?::Proxy) ')
    local archive
    archive=$CACHE/debian-$(cat - "$sources" <<<"$*" | sha256sum | cut -c -12).tar
    if [[ ! -e $archive ]]; then
        mmdebstrap --quiet --variant=minbase --format=tar "${options[@]}" "$@" '' "$archive.new" "$sources" >&2 ||
            fail "mmdebstrap made no system"
        mv "$archive.new" "$archive"
    fi
    echo "$archive"
}

# make_debian FOLDER [MMDEBSTRAP_OPTION]...
make_debian() {
    local archive
    archive=$(debian_archive "${@:2}")
    mkdir "$1"
    tar --extract --numeric-owner --file "$archive" --directory "$1"
}

# await_text PID FILE SECONDS PATTERN: the process may not have made the file yet.
await_text() {
    local deadline=$((SECONDS + $3))
    until grep -Eaqs "$4" "$2"; do
        if [[ ! -d /proc/$1 ]] || ((SECONDS > deadline)); then
            tail -n 50 "$2" | tail -c 8000 # a terminal's screen has few lines, and long ones
            fail "it never showed: $4"
        fi
        sleep 0.2
    done
}

# await_ready PID LOG SECONDS: waits for lockstepd's "ready" line.
await_ready() {
    await_text "$@" '[ "]ready[ "].*version'
}

# assert_same_game FILE [COUNT]: it holds what two or COUNT players of examples/coins have printed.
assert_same_game() {
    cat "$1"
    [[ $(grep -c 'frames, hash' "$1") == "${2:-2}" && $(uniq "$1" | wc -l) == 1 ]] ||
        fail "the players did not reach one state"
}
