#!/usr/bin/env bash
# ./dev check windows: builds both libraries with mingw-w64, and runs programs on them under Wine.
# Usage: check_windows.sh BUILD_FOLDER
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

TARGET=x86_64-w64-mingw32
build=$1
dependencies=$build/windows/dependencies
prefix=$build/windows/lockstep
export WINEPREFIX=$SCRATCH/wine WINEDEBUG=-all WINEPATH=$prefix/bin
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' # or it offers downloads, and writes menu entries

# Debian has neither for Windows, but it has their sources. The machine's own package lists are left alone.
build_dependencies() (
    sources=$(debian_sources)
    mkdir -p "$SCRATCH/apt/lists/partial"
    cd "$SCRATCH/apt"
    sed -E '/^deb-src /d; s/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$sources" >"source.${sources##*.}"
    apt=(apt-get -o "Dir::Etc::SourceList=$PWD/source.${sources##*.}" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
    quietly "${apt[@]}" update
    quietly "${apt[@]}" source libsodium protobuf-c

    # Their makefiles cannot take a space in a path, which the build folder may have.
    options=("--host=$TARGET" "--prefix=$SCRATCH/dependencies" --disable-shared --disable-dependency-tracking)
    cd libsodium-*/
    quietly autoreconf --install
    quietly ./configure "${options[@]}"
    quietly make -j "$(nproc)" install
    cd ../protobuf-c-*/
    quietly ./configure "${options[@]}" --disable-protoc
    quietly make install
    # shellcheck disable=SC2016
    sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$SCRATCH"/dependencies/lib/pkgconfig/*.pc
    mkdir -p "$build/windows"
    mv "$SCRATCH/dependencies" "$dependencies"
)

# cross_build SOURCE FOLDER [CMAKE_OPTION]...
cross_build() {
    quietly cmake -S "$1" -B "$2" --toolchain "$ROOT/cmake/mingw-w64.cmake" \
        "-DCMAKE_PREFIX_PATH=$dependencies;$prefix" "${@:3}"
    quietly cmake --build "$2" --parallel "$(nproc)"
}

# cross_compile PROGRAM PKG_CONFIG_OPTION SOURCE...: with no CMake.
cross_compile() {
    local flags
    # shellcheck disable=SC2162,SC2086 # pkg-config escapes spaces, and the option is several words
    read -a flags < <(PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$dependencies/lib/pkgconfig pkg-config --cflags --libs $2)
    "$TARGET-gcc" -O2 -Wall -Wextra -Werror -o "$SCRATCH/$1.exe" "${@:3}" "${flags[@]}"
}

under_wine() {
    timeout 300 wine "$@" | tr -d '\r'
}

stop() {
    [[ -z ${relay:-} ]] || kill "$relay"
    wineserver --kill 2>/dev/null || true # of $WINEPREFIX alone
    wait
    remove_scratch
}
trap stop EXIT

if [[ ! -d $dependencies ]]; then
    step "building libsodium and protobuf-c"
    build_dependencies
fi

step "building the libraries"
rm -rf "$prefix"
cross_build "$ROOT" "$build/windows/build" -DLOCKSTEP_WERROR=ON
quietly cmake --install "$build/windows/build" --prefix "$prefix"
ls "$prefix"/bin/*.dll

step "each DLL exports what is listed, and needs only Windows' own"
listed=$(printf '%s\n' tests/compat/[0-9]*/interface.txt | sort -V | tail -n 1)
for library in liblockstep liblockstep-det; do
    "$TARGET-objdump" --private-headers "$prefix/bin/$library.dll" >"$SCRATCH/headers"
    diff <(sed -n "s/^export $library\.so\S* //p" "$listed") \
        <(sed -En '/Name Pointer\] Table/,/^$/ s/^\t\[.*\] (\w+)$/\1/p' "$SCRATCH/headers" | LC_ALL=C sort)
    if grep 'DLL Name' "$SCRATCH/headers" | grep -Eiv ' (advapi32|kernel32|msvcrt|ws2_32)\.dll'; then
        fail "$library.dll needs another DLL"
    fi
done

step "building the games"
cross_build examples/coins "$SCRATCH/coins"
cross_compile coins-static '--static lockstep' -static examples/coins/*.c
cross_compile scripted_match lockstep-det -Itests -Iexamples/td tests/td/scripted_match.c examples/td/logic/*.c
cross_compile replays lockstep tests/deploy/windows/replays.c
cc -Isrc/include examples/coins/*.c -o "$SCRATCH/coins-linux" "$build/lib/liblockstep.a" -lsodium -lprotobuf-c
quietly timeout 600 wineboot --init

step "the determinism kit"
under_wine "$SCRATCH/scripted_match.exe" | tee /dev/stderr | diff - tests/td/scripted_match.expected

step "replays"
(cd "$SCRATCH" && LC_ALL=C.UTF-8 under_wine replays.exe)
[[ -s $SCRATCH/回放.lsr ]] || fail "the replay did not get its name"

step "a match of the DLL, the static library and Linux"
echo "{server: {listen: '127.0.0.1:0'}, admin: {listen: off}, rooms: [{name: trio, players: 3, access: open, \
    hash_interval: 1, desync: end, disconnect_timeout: 1m}]}" >"$SCRATCH/lockstepd.yaml"
"$build/bin/lockstepd" --config "$SCRATCH/lockstepd.yaml" 2>"$SCRATCH/relay.log" &
relay=$!
await_ready "$relay" "$SCRATCH/relay.log" 60
port=$(sed -En 's/.* listening address=127.0.0.1:([0-9]+).*/\1/p' "$SCRATCH/relay.log")
{
    under_wine "$SCRATCH/coins/coins.exe" "localhost:$port" trio alice &
    under_wine "$SCRATCH/coins-static.exe" "127.0.0.1:$port" trio bob &
    timeout 300 "$SCRATCH/coins-linux" "127.0.0.1:$port" trio carol || true
    wait
} 2>"$SCRATCH/said" | cat >"$SCRATCH/results"
grep -ao 'coins: .*' "$SCRATCH/said" || true
assert_same_game "$SCRATCH/results" 3

step "the libraries work under Wine"
