#!/bin/sh
# Fills in the @WORDS@ of a man page, and writes OUTPUT.gz.
# Usage: make_page.sh PAGE PROGRAM_FOLDER VERSION OUTPUT
set -eu
here=$(dirname "$0")
PATH=$2:$PATH

# Text as roff must have it: a backslash, a hyphen and a leading dot or quote stand for themselves.
escape() {
    sed -e 's/\\/\\e/g; s/-/\\-/g' -e "s/^[.']/\\\\\&&/"
}

# from_help all|options COMMAND...
from_help() {
    part=$1
    shift
    help=$("$@" --help)
    printf '%s\n' "$help" | escape | awk -v part="$part" -f "$here/help.awk"
}

commands() {
    lockstepctl --help | sed -En 's/^  ([a-z]+( [a-z]+)?)  .*/\1/p' | while read -r command; do
        echo ".SS $command"
        # shellcheck disable=SC2086
        from_help all lockstepctl $command
    done
}

mkdir -p "$(dirname "$4")"
sed "s/@VERSION@/$3/" "$1" | while IFS= read -r line; do
    case $line in
    @OPTIONS@) from_help options "$(basename "${1%.*}")" ;;
    @COMMANDS@) commands ;;
    @KEYS@) escape <"$here/../configuration.md" | awk -f "$here/keys.awk" ;;
    *) printf '%s\n' "$line" ;;
    esac
done >"$4"
gzip -9nf "$4"
