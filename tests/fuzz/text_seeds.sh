# shellcheck shell=bash
# The first inputs of the targets that read text, and of those that the vectors serve.
# Each function writes into the working directory.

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
    cp "$1"/config/{demo,lockstepd}.yaml "$1"/examples/development.yaml "$1"/tests/compat/every_key.yaml config/
    awk '/^```/ { file = /yaml/ ? "config/example-" ++count : ""; next } file { print > file }' "$1"/docs/*.md
    printf '%s\n' 'server: {listen: ["[::1]:1", "0.0.0.0:2"], token_secret_files: [a, ../b]}' \
        'websocket: {listen: "127.0.0.1:3", origins: ["https://a.example:443", "*"]}' \
        'webhook: {url: "https://a.example/x?y"}' \
        'rooms:' '- &base {name: a, seed: 7, verifier: [check, "{replay}"], max_speed: 1.5, linger: 1m30s}' \
        '- {<<: *base, name: "b-*", max_input_size: 1KiB, metadata: "\u00e9"}' >config/merges
    printf '%s\n' 'cluster: {redis: "rediss://user:p%40ss@[::1]:6380/3", advertise: "a.example:1"}' \
        'rooms: [{name: a}]' >config/cluster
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
GET /v1/replays?search=A%C3%89
GET /v1/replays?search=a
GET /v1/replays/match
GET /v1/replays/match/download
GET /v1/relays
POST /v1/rooms/room/move {"relay":"b:1"}
POST /v1/tokens {"queue":"queue","player":"a"}
POST /v1/reload
POST /v1/drain
END
    printf 'POST /v1/rooms/room/%s Bearer,secret %s\n' start '' inputs '{"text":"t","key":"k"}' \
        inputs '{"data":"AAE="}' speed '{"speed":1.5}' pause '' resume '' kick '{"seat":0}' end '' >admin/match
    local from='|request|7|b:1|1|[::1]:2'
    printf '%s\n' cluster "$from|GET|/v1/rooms|||limit|2|after|a" "$from|GET|/v1/rooms/{room}|room||" \
        "$from|POST|/v1/rooms/{room}/inputs|room|"'{"text":"t"}' "$from|POST|/v1/rooms||"'{"room":"r2"}' \
        "$from|POST|/v1/rooms/{room}/pause|far||" "${from/|1|/|3|}|POST|/v1/rooms/{room}/end|far||" \
        "$from|GET|/v1/status|||" "$from|GET|/v1/rooms|"$'\xed||' >admin/forwarded
    printf '%s\n' cluster 'GET /v1/rooms/far Bearer,secret' '|reply|I|200|{"room":"far"}' \
        'GET /v1/rooms?limit=2 Bearer,secret' \
        '|reply|I|200|{"rooms":[{"room":"far","match":null},{"room":"room"}],"next":"room"}' \
        'POST /v1/rooms/far/end Bearer,secret {}' '|reply|I|409|{"code":"no_match"}' \
        'GET /v1/relays Bearer,secret' >admin/replies
}

seed_websocket() {
    local head=('GET / HTTP/1.1' 'Host: a' 'Connection: keep-alive, Upgrade' 'Upgrade: websocket'
        'Sec-WebSocket-Version: 13' 'Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==')
    # A datagram, one in two frames with a ping between them, one with a longer length, a pong, and a close.
    local frames='\x82\x83maskabc\x02\x81maskd\x89\x82maskhi\x80\x81maske\x82\xfe\x00\x7emask%0126d\x8a\x80mask'
    frames+='\x88\x82\0\0\0\0\x03\xe8'
    # shellcheck disable=SC2059
    printf "\\2$frames" 0 >websocket/frames
    printf '\0\x82\xff\0\0\0\0\0\1\0\0mask' >websocket/long
    printf '%s\r\n' "7${head[0]}" "${head[@]:1}" 'Origin: https://game.example' \
        'X-Forwarded-For: 10.0.0.1, [2001:db8::1]:80' '' >websocket/proxied
    printf '%s\n' "a${head[0]}" "${head[@]:1}" 'Content-Length: 0' 'X-Forwarded-For: 10.0.0.1:80' '' >websocket/bare
    printf '%s\r\n' 'zPOST /a?b=%20 HTTP/1.0' 'Transfer-Encoding: chunked' 'Cookie: a="b"; c' \
        'Expect: 100-continue' '' >websocket/other
}

seed_services() {
    local state server='{"object_meta":{"annotations":{"lockstepd/hold":"3s"}},"status":{"state":"%s",'
    server+='"counters":{"rooms":{}}}}\n{"count":"%s","capacity":"9223372036854775807"}\n'
    {
        echo agones
        for state in Scheduled Ready Allocated Allocated Allocated Ready Allocated Reserved; do
            # shellcheck disable=SC2059
            printf "$server" $state $((${#state} % 4))
        done
    } >services/agones
    printf '%s\n' agones '{"status":{"state":"Ready"}}' '[]' >services/no-counter
    local match='"match":"'$MATCH_ID'","replay":"match","frames":3,"players":[{"seat":0,"name":"\u00e9"}]'
    local verdict='"verdict":{"status":"diverged","diverged":[{"seat":0,"name":"a","frame":1}]}'
    printf '%s\n' "{$match,\"room\":\"checked\",\"verdict\":null}" >services/pending
    printf '%s\n' "{$match,\"room\":\"r\"}" "{$match,\"room\":\"r\",\"id\":\"$MATCH_ID-ended\"}" \
        "{$match,\"room\":\"r\",\"id\":\"a\",$verdict}" >services/all
}

# Each case of the vectors, with a frame's size in two bytes before it.
seed_frames() {
    python3 - "$1/tests/vectors/compression.json" <<'END'
import json, pathlib, sys
vectors = json.loads(pathlib.Path(sys.argv[1]).read_bytes())
cases = [[frame["body"] for frame in case["frames"]] for case in vectors["sequences"]]
for number, bodies in enumerate(cases + [case["bodies"] for case in vectors["invalid"]]):
    pieces = "".join(f"{len(body) // 2:04x}{body}" for body in bodies)
    pathlib.Path(f"frames/vector-{number}").write_bytes(bytes.fromhex(pieces))
END
}

seed_store() {
    local start
    start=$(printf 'done|0\nfind|room||here\nput|I|stored|0\nnode|b 0 1|b:1|ws://b|0|1|1|0\nsurveyed;%.0s' {1..8})
    printf '%slapsed;done|1\nput|I|again|0;secrets|token|b:1' "$start" >store/owner
    printf '%s' "$start" $'done|0\nput|I|lost|0;' $'done|0\norphan|room|I;' $'done|0\nfind|room|I|load|I;' \
        $'done|0\nload|room|I|stamp|R|S|1|N;' $'done|0\ntake|I|heir|b:1;' $'done|0\ntake|I|taken;' "$start" >store/heir
    printf 'done|0\nfind|room||there|b:1|ws://b;%.0s' {1..6} >store/elsewhere
    # The first field's tag is written in two bytes, since its usual one would end the line.
    local listing='\x8a\0\3q-a\x12\6CDFGHJ\x1a\5queue\x2a\3a=1\x48\2\x51person-1\x58\0\x61person-2\x6a\5\x12\3CDF'
    # shellcheck disable=SC2059
    printf "done|0\ngame|$MATCH_ID|1|$listing;%s;done|0\ngame|$MATCH_ID|2|$listing|1;done|0\ngame|$MATCH_ID|3;" \
        "$start$start$start" >store/games
    printf 'done|0\nfind|room||here|||\x92\3\x1f\x8a\0\4room\x12\x100123456789abcdef\x20\xff\xff\xff\xff\x0f;%.0s' \
        {1..6} >store/spent
}

# shellcheck disable=SC2016
seed_redis() {
    local info=$'# Server\r\nrole:master\r\ncluster_enabled:0\r\nmaxmemory:1\r\nmaxmemory_policy:allkeys-lru\r\n'
    local greeting="+OK\r\n|+OK\r\n|\$${#info}\r\n$info\r\n|"
    printf '%b' "$greeting" '$40\r\n' "$MATCH_ID" '01234567\r\n|:1\r\n|' "$greeting" \
        '*3\r\n*1\r\n:7\r\n$-1\r\n|$2\r\nab\r\n|*-1\r\n|-LOADING wait\r\n|' >redis/calls
    printf '%b' "$greeting" '$1\r\na\r\n|:1\r\n|' "$greeting" 'M|M|Mspoilt|*2\r\n$1\r\ni\r\n$1\r\nx\r\n|' >redis/inbox
    printf '%b' '-WRONGPASS no\r\n|-ERR unknown command AUTH\r\n|' "${greeting/master/slave }" >redis/refusals
}

seed_probes() {
    printf '\1\0\x40\1\2%062d' 0 0 >probes/cookies
}

seed_slash() {
    printf '%s\n' 'say hi' 'team 1' 'team 1 hi' 'tell 0 hi' 'choice a' ready unready 'progress 50' 'metadata map' lock \
        unlock open 'kick 1' start pause resume 'speed 1.5' 'result won' diverge leave help >slash/all
}
