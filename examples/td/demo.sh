#!/usr/bin/env bash
# Starts a relay and a bot on free ports of this machine, and puts you in a game against the bot.
# With --web it serves the tower defence and the ball game to a browser.
# With --cluster the game runs on three relays and a Redis, and says how to kill the relay that serves it.
set -euo pipefail

if (($# < 1 || $# > 2)) || [[ ! ${2---web} =~ ^--(web|cluster)$ ]]; then
    echo "Usage: demo.sh BUILD_FOLDER [--web | --cluster]" >&2
    exit 2
fi
BUILD=$(realpath -m "$1")
WEB='' CLUSTER=''
[[ ${2:-} != --web ]] || WEB=yes
[[ ${2:-} != --cluster ]] || CLUSTER=yes
EXAMPLES=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
GAME=$BUILD/bin/lockstep-td

die() {
    echo "demo: $*" >&2
    exit 1
}

[[ -x $GAME && -x $BUILD/bin/lockstepd ]] || die "build lockstepd and lockstep-td in $BUILD first"
[[ $WEB || (-t 0 && -t 1) ]] || die "the game needs a terminal; --web plays in a browser"
[[ ! $CLUSTER ]] || command -v redis-server >/dev/null || die "--cluster needs redis-server in PATH"

WORK=$(mktemp -d -t lockstep-demo-XXXXXX)
STARTED=() # the newest first, so that the players say goodbye before the relay goes

clean_up() {
    trap '' INT TERM HUP
    local process file replay=''
    for process in "${STARTED[@]}"; do
        kill "$process" 2>/dev/null || true
        # Not `wait`, which can hang on a child that ended just as this script was signalled.
        while kill -0 "$process" 2>/dev/null; do
            sleep 0.02
        done
    done
    # The tower defence cannot show a match of the ball game. A killed relay leaves an older, unfinished replay.
    for file in "$WORK"/state*/replays/*.lsr; do
        [[ ! $file -nt $replay ]] || grep -qa 'ball-[0-9]' "$file" || replay=$file
    done
    if [[ -f $replay ]] && cp "$replay" "$BUILD/demo.lsr"; then
        printf 'Watch the last match again: %q replay %q\n' "$GAME" "$BUILD/demo.lsr" || true
    fi
    rm -rf "$WORK"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# start NAME COMMAND...: in the background, with its output in NAME.log.
start() {
    : >"$WORK/$1.log"
    "${@:2}" >>"$WORK/$1.log" 2>&1 &
    STARTED=($! "${STARTED[@]}")
}

# await NAME PATTERN: waits until the newest process has logged the pattern, and sets FOUND to its group.
await() {
    until [[ $(<"$WORK/$1.log") =~ $2 ]]; do
        kill -0 "${STARTED[0]}" 2>/dev/null || die "the $1 did not start: $(<"$WORK/$1.log")"
        sleep 0.05
    done
    FOUND=${BASH_REMATCH[1]}
}

# rooms_of GAME VERIFIER: the entry in the game's lockstepd.yaml, with a verifier.
rooms_of() {
    grep -v '^rooms:' "$EXAMPLES/$1/lockstepd.yaml"
    echo "    verifier: [$2]"
}

if [[ $WEB ]]; then
    "$EXAMPLES/td-web/build.sh" "$WORK/page"
    "$EXAMPLES/ball/build.sh" "$WORK/ball"
    mv "$WORK/ball/page" "$WORK/page/ball"
    start page node "$EXAMPLES/td-web/scripts/serve.js" "$WORK/page"
    await page '(http://[0-9.:]+)/'
    PAGE=$FOUND
    echo "websocket: {listen: '127.0.0.1:0', origins: ['$PAGE']}" >"$WORK/lockstepd.yaml"
fi
cat >>"$WORK/lockstepd.yaml" <<END
server: {listen: '127.0.0.1:0', state_dir: state, drain_timeout: 0s}
admin: {listen: 'off'}
rooms:
  - name: demo
    access: open
    lobby_timeout: 24h
    pauses: 100
    pause_limit: 1h
    result_grace: 1s
    verifier: ['${GAME//\'/\'\'}', verify]
END
if [[ $WEB ]]; then
    rooms_of td-web "'${GAME//\'/\'\'}', verify"
    rooms_of ball "node, '${WORK//\'/\'\'}/ball/verify.mjs'"
fi >>"$WORK/lockstepd.yaml"
if [[ $CLUSTER ]]; then
    # shellcheck source=examples/td/demo_cluster.sh
    source "$EXAMPLES/td/demo_cluster.sh"
    start_cluster
else
    start relay "$BUILD/bin/lockstepd" --config "$WORK/lockstepd.yaml"
    await relay ' info (ready)'
    await relay ' listening address=([0-9.:]+)'
    ADDRESS=$FOUND
fi

if [[ $WEB ]]; then
    await relay ' websocket_listening address=([0-9.:]+)'
    RELAY=${STARTED[0]}
    cat <<END

Open this in a browser for the tower defence, and in a second window to play yourself. Ctrl-C here ends the demo.

  $PAGE/?server=ws://$FOUND

The ball game, with prediction, is at $PAGE/ball/?server=ws://$FOUND&delay=150

END
    wait "$RELAY" || die "the relay failed: $(tail -n 5 "$WORK/relay.log")"
else
    start bot "$GAME" bot "$ADDRESS" --room demo --player Bot
    await bot '(joined)'
    # In the background too, since a trap waits for a command in the foreground to end.
    "$GAME" play "$ADDRESS" --room demo --player Guest ${CLUSTER:+--caption "$WORK/caption"} <&0 &
    STARTED=($! "${STARTED[@]}")
    wait $!
    # Give the bot a moment to see the guest leave and to report its win, so that the replay has a result.
    for _ in {1..100}; do
        kill -0 "${STARTED[1]}" 2>/dev/null || break
        sleep 0.05
    done
fi
