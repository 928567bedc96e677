#!/bin/sh
# Plays through the relay on 127.0.0.1:7777, which has the production config: two players with tokens must
# see each other's input in the same frames, and one without a token must be refused. It needs only a POSIX
# shell and lockstepctl, so that it runs in the image and in the guest.
set -eu
room=match-$$
frames=$(mktemp -d)
trap 'rm -r "$frames"' EXIT

# Stops by what the frames hold, so that a slow machine only takes longer. The patterns are base64.
until_both_were_heard() {
    alice='' bob='' count=0
    while read -r frame; do
        echo "$frame"
        case $frame in *'"YWxpY2U="'*) alice=heard ;; esac
        case $frame in *'"Ym9i"'*) bob=heard ;; esac
        count=$((count + 1))
        if [ -n "$alice" ] && [ -n "$bob" ] && [ "$count" -ge 60 ]; then
            return
        fi
    done
    return 1
}

play() {
    token=$(lockstepctl token --room "$room" --player "$1")
    echo "$1" | timeout 120 lockstepctl connect 127.0.0.1:7777 --room "$room" --token "$token" |
        until_both_were_heard >"$frames/$1"
}

play alice &
first=$!
play bob
wait "$first"
cmp "$frames/alice" "$frames/bob"
timeout 120 lockstepctl connect 127.0.0.1:7777 --room "$room" --player eve 2>&1 </dev/null | grep token_required
echo "played: $(wc -l <"$frames/alice") identical frames"
