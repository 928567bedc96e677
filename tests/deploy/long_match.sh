# shellcheck shell=bash
# One match that must outlast whatever is done to the relay on 127.0.0.1:7777. Whoever sources this has
# `lockstepctl` as a program or a function, and a working folder to write in.

# await COMMAND...: until it succeeds. The limit is only there to end a check that has failed.
await() {
    local deadline=$((SECONDS + 180))
    until "$@"; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.5
    done
}

begin_long_match() {
    local player token keyboard
    players=()
    rounds=0
    for player in alice bob; do
        token=$(lockstepctl token --room match-long --player $player)
        mkfifo $player.in
        exec {keyboard}<>$player.in # held open here, or a line that comes before its reader would be lost
        lockstepctl connect 127.0.0.1:7777 --room match-long --token "$token" <&"$keyboard" >$player.frames \
            2>$player.log &
        players+=($!)
    done
    long_match_goes_on
}

input_of() {
    printf '"data":"%s"' "$(printf '%s %s' "$1" "$2" | base64)"
}

# Each player sends a new input, and the other gets it.
long_match_goes_on() {
    rounds=$((rounds + 1))
    echo "alice $rounds" >alice.in
    echo "bob $rounds" >bob.in
    await grep -qsF "$(input_of alice $rounds)" bob.frames
    await grep -qsF "$(input_of bob $rounds)" alice.frames
}

end_long_match() {
    local player round
    lockstepctl room end match-long
    wait "${players[0]}"
    wait "${players[1]}"
    cmp alice.frames bob.frames
    awk -F '[:,]' '$2 != NR - 1 { exit 1 }' alice.frames
    for ((round = 1; round <= rounds; round++)); do
        for player in alice bob; do
            [[ $(grep -oF "$(input_of $player $round)" alice.frames | wc -l) == 1 ]]
        done
    done
    echo "one history of $(wc -l <alice.frames) frames, with each input once"
}
