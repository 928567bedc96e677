# shellcheck shell=bash disable=SC2034
# The Debian packages that each job of ./dev needs, and how the missing ones get installed.

SERVER_PACKAGES=(gcc libc6-dev cmake ninja-build pkg-config protobuf-c-compiler libprotobuf-c-dev libsodium-dev
    libuv1-dev libyaml-dev libjansson-dev libmicrohttpd-dev libcurl4-openssl-dev libwslay-dev libgnutls28-dev
    libseccomp-dev libhiredis-dev)
BUILD_PACKAGES=("${SERVER_PACKAGES[@]}" make) # which the guide's own CMake lines use
TEST_PACKAGES=("${BUILD_PACKAGES[@]}" freedoom g++ groff-base iproute2 libcmocka-dev libenet-dev libfixmath-dev
    liblua5.1-0-dev protobuf-compiler python3 python3-dissononce python3-jsonschema python3-jwt
    python3-mpmath python3-protobuf python3-pyte python3-websockets python3-yaml openssl e2fsprogs mount redis-tools)
LINT_PACKAGES=("${TEST_PACKAGES[@]}" clang-format clang-tidy flake8 gcc-mingw-w64-x86-64-win32 mypy shellcheck
    systemd)
SDK_PACKAGES=(chromium chromium-driver libmono-system-core4.0-cil libnewtonsoft-json5.0-cil mono-mcs mono-runtime
    python3-selenium)
WEBGL_PACKAGES=(chromium chromium-driver emscripten python3-selenium python3-websockets)
BENCH_PACKAGES=("${BUILD_PACKAGES[@]}" freedoom libenet-dev python3)
PLATFORM_PACKAGES=(clang gcc gcc-aarch64-linux-gnu gcc-i686-linux-gnu gcc-s390x-linux-gnu jq libc6-dev
    libc6-dev-arm64-cross libc6-dev-i386-cross libc6-dev-s390x-cross libclang-rt-dev-wasm32 lld qemu-user wasi-libc)
CADDY_PACKAGES=("${BUILD_PACKAGES[@]}" python3 python3-websockets python3-yaml)
MODEL_PACKAGES=(gcc libc6-dev spin)
IMAGE_PACKAGES=(buildah iproute2 jq mmdebstrap procps)
DEB_PACKAGES=("${BUILD_PACKAGES[@]}" dpkg-dev file)
UNIT_PACKAGES=("${DEB_PACKAGES[@]}" e2fsprogs g++ lintian mmdebstrap qemu-system-x86)
WINDOWS_PACKAGES=("${BUILD_PACKAGES[@]}" autoconf automake dpkg-dev gcc-mingw-w64-x86-64-win32 libtool wine wine64)
FRESH_PACKAGES=(git iproute2 mmdebstrap)
CLANG_TOOLS_VERSION=14 # each version formats differently, and has other checks
NODE_OLDEST=v18.18 # which ESLint needs

say() {
    printf 'dev: %s\n' "$*" >&2
}

die() {
    say "$*"
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "that needs root, and there is no sudo: do it as root, then run this again"
    fi
}

uses_apt() {
    command -v apt-get >/dev/null && grep -Eqs '^ID(_LIKE)?=.*(debian|ubuntu)' /etc/os-release
}

# One name a line, with those that an installed package provides (as pkgconf does pkg-config).
installed_packages() {
    dpkg-query --show --showformat='${db:Status-Status} ${Architecture} ${Package} ${Provides}\n' |
        awk -v native="$(dpkg --print-architecture)" '$1 == "installed" && ($2 == native || $2 == "all") {
            gsub(/\([^)]*\)|,/, "")
            for (i = 3; i <= NF; i++) print $i
        }'
}

# need PACKAGE...: touches the network only if one is missing.
need() {
    if ! uses_apt; then
        say "this is not Debian or Ubuntu, so nothing gets installed. It needs the equivalents of: $*"
        return
    fi
    local installed package missing=()
    installed=$(installed_packages)
    for package; do
        grep -Fqx -- "$package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    say "installing missing packages: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq -o DPkg::Lock::Timeout=300)
    # One broken third-party source fails the update, and need not stop the install.
    as_root "${apt[@]}" update </dev/null >&2 || say "apt-get update failed; going on with the lists at hand"
    as_root "${apt[@]}" install --yes --no-remove --no-install-recommends "${missing[@]}" </dev/null >&2 ||
        die "could not install: ${missing[*]}"
}

# Installs the system's Node only if there is none, so that it does not push aside the developer's own.
need_node() {
    { command -v node && command -v npm; } >/dev/null || need nodejs npm
    local version
    version=$(node --version 2>/dev/null) || version="no Node"
    if [[ $version != v* ]] || ! printf '%s\n' "$NODE_OLDEST" "$version" | sort --version-sort --check=quiet; then
        die "this needs Node ${NODE_OLDEST#v} or later, and PATH has $version. Put a newer one first in PATH," \
            "from https://nodejs.org or from conda-forge's package nodejs"
    fi
}

# need_caddy FOLDER: unpacks the package there, because installing it would start a web server on port 80.
need_caddy() {
    PATH=$PATH:$1/usr/bin
    command -v caddy >/dev/null && return
    uses_apt || die "this needs Caddy 2.6 or later in PATH"
    say "unpacking Caddy into $1"
    mkdir -p "$1"
    apt-cache show caddy >/dev/null 2>&1 || as_root apt-get -qq update </dev/null >&2 || true
    (cd "$1" && apt-get -qq download caddy && dpkg-deb --extract caddy_*.deb . && rm caddy_*.deb) ||
        die "could not download Caddy: run apt-get update, or put Caddy 2.6 or later in PATH"
}

# need_redis FOLDER: installing the package redis-server would start a service on port 6379. Its program is only a
# link to redis-check-rdb of redis-tools, which acts by the name that it is run under, so the link goes there.
need_redis() {
    PATH=$PATH:$1
    command -v redis-server >/dev/null && return
    need redis-tools
    local program
    program=$(command -v redis-check-rdb) || die "this needs redis-server 6.2 or later in PATH"
    mkdir -p "$1"
    ln -sf "$program" "$1/redis-server"
}

has_clang_tools() {
    [[ $(clang-format --version 2>/dev/null) == *"version $CLANG_TOOLS_VERSION."* &&
        $(clang-tidy --version 2>/dev/null) == *"version $CLANG_TOOLS_VERSION."* ]]
}

# need_clang_tools FOLDER: where the system has another version, as Debian 13 does, conda-forge's goes there.
need_clang_tools() {
    has_clang_tools || PATH=$1/bin:$PATH
    has_clang_tools && return
    command -v micromamba >/dev/null ||
        die "this needs clang-format and clang-tidy $CLANG_TOOLS_VERSION in PATH, or micromamba, which can fetch them"
    say "installing clang-format and clang-tidy $CLANG_TOOLS_VERSION into $1"
    micromamba create -y -q -p "$1" -c conda-forge "clang-tools=$CLANG_TOOLS_VERSION" "clang=$CLANG_TOOLS_VERSION" \
        </dev/null >&2 || die "micromamba could not install clang-tools"
    hash -r
}
