# shellcheck shell=bash
# What the user of check_fresh.sh types. It runs inside a root, with $CHECKOUT and a few functions of common.sh.
set -euo pipefail
cd ~ || exit

BUILD_PATIENCE_S=3600

dev() {
    quietly "$CHECKOUT/dev" "$@"
}

# fenced PAGE TEXT: prints the page's first block of code that holds the text.
fenced() {
    awk -v text="$2" '
        /^```/ && inside && index(block, text) { printf "%s", block; found = 1; exit }
        /^```/ { inside = !inside; block = ""; next }
        { block = block $0 "\n" }
        END { exit !found }' "$1" || fail "$1 shows no code with: $2"
}

# start_relay COMMAND...: sets $relay.
start_relay() {
    : >~/log
    "$@" >~/printed 2>~/log &
    relay=$!
    await_ready "$relay" ~/log "$BUILD_PATIENCE_S"
    grep '^dev:' ~/log || true
}

stop_relay() {
    kill -TERM "$relay"
    wait "$relay"
}

# play_coins PROGRAM PROGRAM: against each other, in the room of ./dev run.
play_coins() {
    {
        timeout 120 "$1" 127.0.0.1:7777 demo alice &
        timeout 120 "$2" 127.0.0.1:7777 demo bob
        wait $!
    } >~/results 2>~/said
    assert_same_game ~/results
}

play_demo() {
    cd "$CHECKOUT" || exit
    mkfifo ~/keys
    : >~/screen
    script --quiet --return --command 'stty rows 40 cols 120; ./dev demo' /dev/null 0<>~/keys >~/screen &
    await_text $! ~/screen "$BUILD_PATIENCE_S" 'Guest.*\(you\)'
    await_text $! ~/screen "$BUILD_PATIENCE_S" 'outcome.*agreed' # the bot beats an idle player within a minute
    printf q >~/keys
    wait $!
    grep -a '^dev:' ~/screen || true
    grep -ao 'Watch the last match again.*' ~/screen
    build/bin/lockstep-td verify build/demo.lsr | tail -n 1
}

serve_web_demo() {
    : >~/printed
    "$CHECKOUT/dev" demo --web >~/printed 2>&1 &
    local demo=$! port file
    await_text "$demo" ~/printed "$BUILD_PATIENCE_S" '^  http://'
    grep -E '^dev:|^  http://' ~/printed
    port=$(sed -En 's|^  http://127.0.0.1:([0-9]+)/.*|\1|p' ~/printed)
    for file in '' main.js; do
        exec 3<>"/dev/tcp/127.0.0.1/$port"
        printf 'GET /%s HTTP/1.0\r\nHost: 127.0.0.1:%s\r\n\r\n' "$file" "$port" >&3
        cat <&3 >~/answer
        grep -a '^HTTP/1.. 200' ~/answer
    done
    kill -TERM "$demo"
    wait "$demo" || (($? == 143))
}

paste_what_run_prints() {
    local lines
    start_relay "$CHECKOUT/dev" run
    cat ~/printed
    mapfile -t lines < <(grep ' connect ' ~/printed)
    echo hello | timeout 120 bash -c "${lines[0]} --frames 90" >~/first 2>~/said &
    echo hello | timeout 120 bash -c "${lines[1]} --frames 90" >~/second
    wait $!
    cmp ~/first ~/second
    grep aGVsbG8= ~/first
    stop_relay
}

follow_guide() {
    local building playing without_cmake
    cd "$CHECKOUT" || exit
    building=$(fenced docs/c.md 'cmake -S examples/coins')
    playing=$(fenced docs/c.md 'demo alice &')
    without_cmake=$(fenced docs/c.md 'pkg-config --cflags')
    start_relay bash -ec "${building/.\/dev run/exec ./dev run}"
    timeout 120 bash -ec "$playing; wait" >~/results 2>~/said
    assert_same_game ~/results
    stop_relay

    bash -ec "$without_cmake"
    start_relay ./dev run
    play_coins build/coins-pc build/coins/coins
    stop_relay
}

# build_without_cmake FOLDER: leaves ~/game.
build_without_cmake() {
    local flags
    read -ra flags < <(pkg-config --cflags --libs lockstep)
    cc "$1"/*.c -o ~/game "${flags[@]}"
}

# play_installed PROGRAM PROGRAM: through the installed relay, on the config that it came with.
play_installed() {
    local player token players=()
    start_relay sudo lockstepd
    for player in alice bob; do
        token=$(sudo lockstepctl token --room match-1 --player "$player")
        timeout 120 "$1" 127.0.0.1:7777 match-1 "$player" "$token" &
        players+=($!)
        shift
    done >~/results 2>~/said
    wait "${players[@]}"
    assert_same_game ~/results
    sudo lockstepctl status
    sudo lockstepctl drain
    wait "$relay"
}

install_from_source() {
    dev build
    quietly sudo cmake --install "$CHECKOUT/build"
    sudo ldconfig
    build_without_cmake "$CHECKOUT/examples/coins"
    play_installed ~/game ~/game
}

apt_install() {
    quietly sudo apt-get update
    quietly sudo DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

install_packages() {
    apt_install ./*.deb cmake gcc libc6-dev make pkg-config
}

build_on_packages() {
    quietly cmake -S coins -B coins/build
    quietly cmake --build coins/build
    build_without_cmake coins
    play_installed coins/build/coins ~/game
}

install_client_dependencies() {
    local line packages library
    line=$(fenced c.md 'protobuf-c-compiler')
    read -ra packages <<<"${line#sudo apt install }"
    apt_install "${packages[@]}"
    for library in libuv yaml-0.1 jansson libmicrohttpd libcurl gnutls; do
        ! pkg-config --exists "$library" || fail "$library is there, so this shows nothing"
    done
}

build_by_fetching() {
    fenced c.md FetchContent_Declare |
        sed "s|URL_OR_PATH|file://$HOME/lockstepd.git|; s|COMMIT|$(git -C lockstepd.git rev-parse HEAD)|" >fetch.cmake
    sed -i '/^project(/r fetch.cmake' coins/CMakeLists.txt
    quietly cmake -S coins -B coins/build
    quietly cmake --build coins/build --parallel "$(nproc)"
    ldd coins/build/coins | grep _deps/
}

play_fetched_game() {
    start_relay "$CHECKOUT/dev" run
    play_coins coins/build/coins coins/build/coins
    stop_relay
}
