#!/usr/bin/env bash
# Builds the C# bot with Mono, which it installs if need be. Run the result with: mono FOLDER/TdBot.exe
# Usage: build.sh FOLDER
set -euo pipefail

ROOT=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
# shellcheck source=sdk/csharp/Build~/tools.sh
source "$ROOT/sdk/csharp/Build~/tools.sh"

(($# == 1)) || die "usage: build.sh FOLDER"
need "${MONO_PACKAGES[@]}"
mono_build_bot "$1"
