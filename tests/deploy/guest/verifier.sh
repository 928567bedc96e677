#!/bin/sh
# The sample game's verifier, which also insists on its lower priority, and waits until the check lets it go.
set -eu
[ "$(nice)" = 10 ]
until [ -e /opt/game/go ]; do
    sleep 1
done
exec /opt/game/lockstep-td verify "$1"
