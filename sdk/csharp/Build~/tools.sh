# shellcheck shell=bash disable=SC2034
# How the C# compilers are found and called. Source it with ROOT set to the checkout.

# shellcheck source=.ci/packages.sh
source "$ROOT/.ci/packages.sh"

MONO_PACKAGES=(mono-mcs mono-runtime libmono-system-core4.0-cil)

# mono_build OUTPUT SOURCE_FOLDER [MCS_OPTION]...
mono_build() {
    local output=$1 sources
    mapfile -d '' sources < <(find "$2" \( -name bin -o -name obj \) -prune -o -name '*.cs' -print0 | sort -z)
    shift 2
    mkdir -p "$(dirname "$output")"
    mcs -langversion:7.2 -warnaserror -optimize -debug -out:"$output" "$@" "${sources[@]}"
}

# mono_build_bot FOLDER: makes Lockstep.dll and TdBot.exe there.
mono_build_bot() {
    mono_build "$1/Lockstep.dll" "$ROOT/sdk/csharp/Runtime" -target:library
    mono_build "$1/TdBot.exe" "$ROOT/examples/td-csharp" -reference:"$1/Lockstep.dll"
}

has_dotnet() {
    command -v dotnet >/dev/null && [[ $(dotnet --version 2>/dev/null) == 8.* ]]
}

# Puts the .NET 8 SDK on PATH. Later ones cannot build netstandard2.1 without downloading a package.
need_dotnet() {
    export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
    export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
    export DOTNET_TieredPGO=0 DOTNET_gcServer=0 # these processes end before either pays
    has_dotnet && return
    local prefix=$ROOT/.cache/dotnet
    export DOTNET_ROOT=$prefix/lib/dotnet
    PATH=$DOTNET_ROOT:$PATH
    has_dotnet && return
    command -v micromamba >/dev/null ||
        die "this needs the .NET 8 SDK: put its dotnet on PATH, or install micromamba, which can fetch it"
    say "installing the .NET 8 SDK into $prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge dotnet-sdk=8 </dev/null >&2 ||
        die "micromamba could not install dotnet-sdk=8"
    hash -r
    has_dotnet || die "$DOTNET_ROOT/dotnet is not a working .NET 8 SDK"
}
