#!/usr/bin/env bash
# Builds the package as three kinds of Unity project would, against stand-ins for the engine, and tests each with Mono.
# Usage: test.sh BUILD_FOLDER [editor | player | webgl [PART_OF_A_TEST_NAME]...]
set -euo pipefail

TESTS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
SDK=$(dirname "$TESTS")
ROOT=$(readlink -f "$SDK/../..")
# shellcheck source=sdk/csharp/Build~/tools.sh
source "$SDK/Build~/tools.sh"

declare -A SYMBOLS=(
    [editor]="UNITY_EDITOR;UNITY_WEBGL;ENABLE_INPUT_SYSTEM" # a new project, with WebGL as its target
    [player]="ENABLE_LEGACY_INPUT_MANAGER"                  # an old project
    [webgl]="UNITY_WEBGL;ENABLE_INPUT_SYSTEM"
)
[[ $# -gt 0 && -v SYMBOLS[${2:-editor}] ]] ||
    die "usage: test.sh BUILD_FOLDER [editor | player | webgl [PART_OF_A_TEST_NAME]...]"
BUILD=$(readlink -m "$1")
OUT=$BUILD/unity
export LOCKSTEP_ROOT=$ROOT LOCKSTEPD=$BUILD/bin/lockstepd
need "${MONO_PACKAGES[@]}"

# test_project NAME [PART_OF_A_TEST_NAME]...: the assemblies are those of the .asmdef files.
test_project() {
    local out=$OUT/$1
    local common=(-target:library -define:"UNITY_5_3_OR_NEWER;${SYMBOLS[$1]}" -lib:"$out")
    mono_build "$out/UnityEngine.dll" "$TESTS/Engine" "${common[@]}"
    common+=(-reference:UnityEngine.dll)
    mono_build "$out/Lockstep.dll" "$SDK/Runtime" "${common[@]}"
    if [[ $1 == webgl ]]; then # that build had the real declarations, which only a browser can serve
        local runtime
        mapfile -d '' runtime < <(find "$SDK/Runtime" -name '*.cs' ! -name Jslib.cs -print0)
        mono_build "$out/Lockstep.dll" "$TESTS/Browser" "${common[@]}" "${runtime[@]}"
    fi
    common+=(-reference:Lockstep.dll)
    mono_build "$out/Lockstep.Unity.dll" "$SDK/Unity" "${common[@]}"
    mono_build "$out/Lockstep.Editor.dll" "$SDK/Editor" "${common[@]}"
    common+=(-reference:Lockstep.Unity.dll)
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    local code='/^```csharp/,/^```/{/^```/!p}'
    sed -n '/^### Unity$/,/^### /p' "$SDK/README.md" | sed -n "$code" >"$out/QuickStart.cs"
    sed -n '/^## Prediction$/,/^## /p' "$SDK/README.md" | sed -n "$code" >"$out/Prediction.cs"
    sed -n '/^## Matchmaking$/,/^## /p' "$SDK/README.md" | sed -n "$code" >"$out/Matchmaking.cs"
    awk -v out="$out" '/^```/ {name = /csharp/ ? out "/Dots" ++count ".cs" : ""; next} name {print >name}' \
        "$ROOT/docs/guide.md"
    mono_build "$out/Assembly-CSharp.dll" "$SDK/Samples~" "${common[@]}" \
        "$out"/{QuickStart,Prediction,Matchmaking,Dots1,Dots2}.cs
    mono_build "$out/Lockstep.Tests.exe" "$TESTS/Cases" "${common[@]}" -target:exe -reference:Assembly-CSharp.dll \
        "$SDK"/Tests~/Support/{Check,Daemon,KitValues,Member,Rig,Runner}.cs -nowarn:649 # other tests set those fields
    mono --debug "$out/Lockstep.Tests.exe" "${@:2}" | sed "s/^/Unity, $1: /"
}

analyse() {
    need_dotnet
    dotnet build "$TESTS" --artifacts-path "$OUT/analysis" --verbosity quiet --disable-build-servers \
        -consoleLoggerParameters:NoSummary
}

if (($# > 1)); then
    test_project "${@:2}"
    exit
fi
# Side by side, since the tests mostly wait.
jobs=()
for project in "${!SYMBOLS[@]}"; do
    test_project "$project" &
    jobs+=($!)
done
analyse &
status=0
for job in "${jobs[@]}" $!; do
    wait "$job" || status=1
done
exit $status
