#!/usr/bin/env bash
# Builds 0.1.0 from the git history into BUILD_FOLDER/release, and runs check_upgrade.py on it and today's programs.
# Usage: check.sh BUILD_FOLDER [UNITTEST_OPTION]...
set -euo pipefail

RELEASE=9fd2702
BUILD=$(realpath -e "${1:?usage: check.sh BUILD_FOLDER [UNITTEST_OPTION]...}")
HERE=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
ROOT=$(readlink -f "$HERE/../../..")
OLD=$BUILD/release
# shellcheck source=.ci/packages.sh
source "$ROOT/.ci/packages.sh"

if [[ ! -d $OLD/source ]]; then
    git -C "$ROOT" cat-file -e "$RELEASE" || die "this check needs a clone with the history back to $RELEASE"
    mkdir -p "$OLD"
    git -C "$ROOT" archive --prefix=source/ "$RELEASE" | tar -x -C "$OLD"
fi
LOCKSTEP_BUILD_DIR=$OLD/build "$OLD/source/dev" build lockstepd lockstepctl lockstep-td lockstep
"$OLD/source/sdk/typescript/build.sh"
"$OLD/source/examples/td-csharp/build.sh" "$OLD/build/csharp"
"$ROOT/sdk/typescript/build.sh"
"$ROOT/examples/td-csharp/build.sh" "$BUILD/csharp"

# Compiled once, against 0.1.0. Each then runs on either release's library.
cc -Wall -Werror -I"$OLD/source/src/include" "$HERE/count.c" -L"$OLD/build/lib" -llockstep -o "$OLD/count"
mcs -warnaserror -reference:"$OLD/build/csharp/Lockstep.dll" "$HERE/Count.cs" -out:"$OLD/Count.exe"
mcs -warnaserror "$HERE/Names.cs" -out:"$OLD/Names.exe"

LOCKSTEPD=$BUILD/bin/lockstepd LOCKSTEPCTL=$BUILD/bin/lockstepctl LOCKSTEP_BUILD=$BUILD no_proxy='*' \
    PYTHONPATH=$HERE:$HERE/..:$ROOT/tests/programs exec /usr/bin/python3 -B -m unittest --verbose check_upgrade "${@:2}"
