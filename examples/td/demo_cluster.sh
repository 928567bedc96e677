# shellcheck shell=bash
# The part of demo.sh that starts a Redis and three relays, and keeps the game's caption up to date.

RELAYS=() # the process of each, by its number

random_secret() {
    od -An -N32 -tx1 /dev/urandom | tr -d ' \n'
}

# start_on_a_port NAME PATTERN FUNCTION: Redis takes no port 0, and a relay must know its port to advertise it.
# This tries values of PORT below the kernel's own range, until the function's process logs the pattern.
start_on_a_port() {
    for _ in {1..10}; do
        PORT=$((20000 + RANDOM % 10000))
        start "$1" "$3" "$1"
        if (await "$1" "($2)") 2>/dev/null; then
            return
        fi
        STARTED=("${STARTED[@]:1}")
    done
    die "the $1 did not start: $(<"$WORK/$1.log")"
}

run_redis() {
    # On standard input, so that other users do not see the password among the arguments.
    exec redis-server - --bind 127.0.0.1 --port "$PORT" --dir "$WORK" --save '' <<<"requirepass $PASSWORD"
}

# The subshell stays as the relay's parent, and reports its death to the log and not to the game's screen.
run_relay() {
    trap '' HUP # a relay survives the terminal's hang-up, so its parent must live to stop it
    LOCKSTEPD_SERVER_LISTEN=127.0.0.1:$PORT LOCKSTEPD_CLUSTER_ADVERTISE=127.0.0.1:$PORT \
        LOCKSTEPD_SERVER_STATE_DIR=$WORK/state-$1 "$BUILD/bin/lockstepd" --config "$WORK/lockstepd.yaml" &
    local relay=$!
    echo "$relay" >"$WORK/$1.pid"
    trap 'kill "$relay"; wait "$relay"' TERM
    wait "$relay"
}

write_caption() {
    local number serving='' alive=0
    for number in "${!RELAYS[@]}"; do
        kill -0 "${RELAYS[number]}" 2>/dev/null || continue
        alive=$((alive + 1))
        # Only the match's owner and its former owners, which are dead, have logged one of these.
        ! grep -Eq ' (match_started|match_taken) ' "$WORK/relay$number.log" || serving=$number
    done
    if [[ ! $serving ]]; then
        echo "No relay serves the match. Relays left: $alive"
    elif ((alive == 1)); then
        echo "Relay $serving serves, and is the last."
    else
        echo "Relay $serving serves, of $alive left. Run kill -9 ${RELAYS[serving]} in another terminal."
    fi
}

keep_caption() {
    trap exit TERM # after the present command, so that none outlives the demo
    while write_caption >"$WORK/caption.new" && mv "$WORK/caption.new" "$WORK/caption"; do
        sleep 0.2
    done
}

# Sets ADDRESS to the first relay's. The players learn of the others from it.
start_cluster() {
    local number
    PASSWORD=$(random_secret)
    start_on_a_port redis 'Ready to accept connections' run_redis
    LOCKSTEPD_TICKET_SECRET=$(random_secret) LOCKSTEPD_TOKEN_SECRET=$(random_secret)
    export LOCKSTEPD_TICKET_SECRET LOCKSTEPD_TOKEN_SECRET LOCKSTEPD_CLUSTER_REDIS=redis://:$PASSWORD@127.0.0.1:$PORT
    for number in 3 2 1; do
        start_on_a_port "relay$number" ' info ready' run_relay
        RELAYS[number]=$(<"$WORK/relay$number.pid")
    done
    # shellcheck disable=SC2034
    ADDRESS=127.0.0.1:$PORT
    start caption keep_caption
}
