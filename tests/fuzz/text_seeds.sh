# shellcheck shell=bash
# The first inputs of the targets that read text. Each function writes into the working directory.

MATCH_ID=00112233445566778899aabbccddeeff

seed_token() {
    printf '%s\n' '{"alg":"HS256","crit":null}' \
        '{"sub":"ann","room":7,"exp":1.8e9,"nbf":1,"iat":2,"role":"referee","seat":3,"team":4,' \
        '"match":"'$MATCH_ID'","data":{"hero":[1,"\u00e9"]}}' >token/claims
}

seed_verifier() {
    printf '{"frame":%d,"hash":"0123456789abcdef"%s}\n' -1 '' 30 '' 31 ',"result":"won"' >verifier/text
    printf '{"frame":1,"hash":"0123456789abcdef","result_base64":"d29u"}\n' >verifier/bytes
}

# seed_config SOURCE_FOLDER: the shipped files, and every example in the manual.
seed_config() {
    cp "$1"/config/{demo,lockstepd}.yaml "$1"/examples/development.yaml config/
    awk '/^```/ { file = /yaml/ ? "config/example-" ++count : ""; next } file { print > file }' "$1"/docs/*.md
    printf '%s\n' 'server: {listen: ["[::1]:1", "0.0.0.0:2"], token_secret_files: [a, ../b]}' \
        'websocket: {listen: "127.0.0.1:3", origins: ["https://a.example:443", "*"]}' \
        'webhook: {url: "https://a.example/x?y"}' \
        'rooms:' '- &base {name: a, seed: 7, verifier: [check, "{replay}"], max_speed: 1.5, linger: 1m30s}' \
        '- {<<: *base, name: "b-*", max_input_size: 1KiB, metadata: "\u00e9"}' >config/merges
}

seed_admin() {
    local method path body count=0
    while read -r method path body; do
        count=$((count + 1))
        echo "$method $path Bearer,secret $body" >"admin/request-$count"
    done <<END
GET /
GET /healthz
HEAD /readyz
GET /metrics
GET /v1/openapi.yaml
GET /v1/status
GET /v1/rooms?limit=2&after=a
GET /v1/rooms/-?room=r%6fom
POST /v1/rooms {"room":"r2","seats":2,"seed":"7","metadata":"m","tokens":true,"ttl_s":9,"roster":[{"player":"a","seat":1,"team":2,"data":{"b":1}},{"player":"c"}]}
POST /v1/tokens {"room":"room","player":"a","role":"player","seat":1,"team":2,"data":"d","match":"$MATCH_ID","ttl_s":9}
POST /v1/rooms/room/end {"match":"$MATCH_ID"}
POST /v1/rooms/room/kick {"player":"a"}
GET /v1/replays?limit=2&after=z&room=room
GET /v1/replays?match=$MATCH_ID
GET /v1/replays/match
GET /v1/replays/match/download
POST /v1/reload
POST /v1/drain
END
    printf 'POST /v1/rooms/room/%s Bearer,secret %s\n' start '' inputs '{"text":"t","key":"k"}' \
        inputs '{"data":"AAE="}' speed '{"speed":1.5}' pause '' resume '' kick '{"seat":0}' end '' >admin/match
}
