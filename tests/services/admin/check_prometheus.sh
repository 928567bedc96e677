#!/usr/bin/env bash
# Has promtool check a live scrape, the manual's config and the alert rules, and run each rule's cases.
# Usage: check_prometheus.sh BUILD_FOLDER
set -euo pipefail

BUILD=$(realpath -e "${1:?usage: check_prometheus.sh BUILD_FOLDER}")
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
# shellcheck source=.ci/packages.sh
source .ci/packages.sh

SCRATCH=$(mktemp -d)
finish() {
    jobs -pr | xargs -r kill 2>/dev/null || true
    wait
    rm -rf "$SCRATCH"
}
trap finish EXIT

# Installing Debian's package would start a Prometheus server, so promtool and the config are unpacked instead.
fetch_prometheus() {
    uses_apt || die "this needs Debian's package prometheus: put its promtool and prometheus.yml into $BUILD/tools"
    say "unpacking the package prometheus"
    local download=(env -C "$SCRATCH" apt-get -qq download prometheus)
    "${download[@]}" || { as_root apt-get -qq update && "${download[@]}"; }
    dpkg-deb --extract "$SCRATCH"/prometheus_*.deb "$SCRATCH/package"
    install -D "$SCRATCH/package/usr/bin/promtool" "$BUILD/tools/promtool"
    cp "$SCRATCH/package/etc/prometheus/prometheus.yml" "$BUILD/tools"
}

# Runs the manual's own command on a copy of the package's config, with this checkout's rules.
check_documented_step() {
    cp "$BUILD/tools/prometheus.yml" config/alerts.yaml "$SCRATCH"
    sed -n '/^sudo sed .*prometheus.yml/,/[^\\]$/p' docs/operations.md |
        sed 's,^sudo ,,; s,/etc/prometheus/,,; s,/usr/share/lockstepd/,,' | (cd "$SCRATCH" && sh)
    promtool check config "$SCRATCH/prometheus.yml"
    /usr/bin/python3 -c 'import sys, yaml
config = yaml.safe_load(sys.stdin)
assert config["rule_files"] == ["alerts.yaml"]
assert {"job_name": "lockstepd", "static_configs": [{"targets": ["127.0.0.1:7780"]}]} in config["scrape_configs"]
' <"$SCRATCH/prometheus.yml"
}

wait_for() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.1
    done
    cat "$SCRATCH/log" >&2
    die "gave up waiting for: $*"
}

address_of() {
    sed -n "s/.* $1 address=\([^ ]*\).*/\1/p" "$SCRATCH/log"
}

scrape_a_match() {
    "$BUILD/bin/lockstepctl" --admin "https://$(address_of admin_listening)" metrics >"$SCRATCH/metrics" &&
        grep -q '^lockstepd_round_trip_seconds_count [1-9]' "$SCRATCH/metrics"
}

need openssl python3 python3-yaml
need_redis "$PWD/.cache/redis"
PATH=$PATH:$BUILD/tools
[[ -e $BUILD/tools/prometheus.yml ]] || fetch_prometheus

# The cluster's metrics need a Redis, the WebSocket's need it on, and two metrics need a certificate.
REDIS_PORT=$(/usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
redis-server --bind 127.0.0.1 --port "$REDIS_PORT" --dir "$SCRATCH" --save "" >"$SCRATCH/redis.log" &
wait_for grep -qs 'Ready to accept' "$SCRATCH/redis.log"
LOCKSTEPD_TICKET_SECRET=$(openssl rand -hex 32) LOCKSTEPD_TOKEN_SECRET=$(openssl rand -hex 32)
export LOCKSTEPD_TICKET_SECRET LOCKSTEPD_TOKEN_SECRET LOCKSTEPD_CLUSTER_REDIS=redis://127.0.0.1:$REDIS_PORT
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
    -out "$SCRATCH/own.crt" -keyout "$SCRATCH/own.key" 2>/dev/null
cat >"$SCRATCH/lockstepd.yaml" <<'END'
server: {listen: "127.0.0.1:0"}
admin: {listen: "127.0.0.1:0", certificate_file: own.crt, key_file: own.key}
websocket: {listen: "127.0.0.1:0", certificate_file: own.crt, key_file: own.key}
cluster: {advertise: "127.0.0.1:7777", websocket_url: "wss://127.0.0.1:7778"} # nobody is sent there
rooms: [{name: solo, players: 1, access: open}]
END
"$BUILD/bin/lockstepd" --config "$SCRATCH/lockstepd.yaml" 2>"$SCRATCH/log" &
wait_for grep -qs ' ready ' "$SCRATCH/log"
"$BUILD/bin/lockstepctl" connect "$(address_of listening)" --room solo --player ann <<<move &>/dev/null &
wait_for scrape_a_match

promtool check metrics <"$SCRATCH/metrics"
check_documented_step
grep -oE '(lockstepd|process)_\w+' config/alerts.yaml | while read -r name; do
    grep -q "^${name}[ {]" "$SCRATCH/metrics" || die "config/alerts.yaml names $name, which no scrape has"
done
/usr/bin/python3 tests/services/admin/alert_cases.py >"$SCRATCH/cases.yaml"
promtool test rules "$SCRATCH/cases.yaml"
say "$(grep -c '^# TYPE' "$SCRATCH/metrics") metrics and $(grep -c ' alert: ' config/alerts.yaml) alerts pass"
