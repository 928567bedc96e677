#!/usr/bin/env bash
# ./dev check image [BASE]: builds the Dockerfile and plays through the image. It needs no container engine,
# and without BASE no registry.
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

buildah() {
    command buildah --root "$SCRATCH/storage" --runroot "$SCRATCH/run" --storage-driver vfs "$@"
}

base=${1:-localhost/base}
if (($# == 0)); then
    step "making a base image"
    make_debian "$SCRATCH/base.tar"
    container=$(buildah from scratch)
    buildah add --quiet "$container" "$SCRATCH/base.tar" /
    buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
    buildah commit --quiet "$container" "$base"
fi

step "building the image"
buildah bud --isolation chroot --format docker --build-arg BASE_IMAGE="$base" --tag lockstepd . \
    >"$SCRATCH/build.log" 2>&1 || { tail -n 50 "$SCRATCH/build.log"; fail "the image did not build"; }
buildah images

step "inspecting it"
settings=$(buildah inspect --type image lockstepd | jq .Docker.config)
jq -e '(.ExposedPorts | has("7777/udp")) and (.Volumes | has("/var/lib/lockstepd"))' <<<"$settings" >/dev/null ||
    fail "the port or the volume is not declared"
IFS=: read -r user group < <(jq -r .User <<<"$settings")
((user > 0 && group > 0)) || fail "it runs as root"
mapfile -t entry_point < <(jq -r '.Entrypoint[], .Cmd[]?' <<<"$settings")
mapfile -t environment < <(jq -r '.Env[]' <<<"$settings")
image=$(buildah mount "$(buildah from --pull-never lockstepd)")
if chroot "$image" dpkg-query --show | grep -E '^(gcc\s|cmake|\S+-dev[:[:space:]])'; then
    fail "it holds build packages"
fi

# `buildah run` uses neither the entry point nor a PID namespace, so this does an engine's work.
for device in null urandom; do
    rm -f "$image/dev/$device"
    cp -a "/dev/$device" "$image/dev/"
done
launcher=
trap '[[ -z $launcher ]] || kill -KILL "$launcher"; rm -rf --one-file-system "$SCRATCH"' EXIT

# start [ARGUMENT]...: as PID 1 and the image's user, on a network that has only loopback.
start() {
    : >"$SCRATCH/log"
    unshare --net --pid --fork --kill-child sh -c 'ip link set lo up && exec "$@"' - \
        chroot "$image" setpriv --reuid="$user" --regid="$group" --clear-groups --pdeathsig=keep \
        env -i "${environment[@]}" "${entry_point[@]}" "$@" 2>>"$SCRATCH/log" &
    launcher=$!
    await_ready "$launcher" "$SCRATCH/log" 60
    cat "$SCRATCH/log"
    daemon=$(pgrep --parent "$launcher")
    grep -Eq '^NSpid:.*\s1$' "/proc/$daemon/status" || fail "it is not PID 1"
}

inside() {
    nsenter --target "$daemon" --net --root --wd --setuid="$user" --setgid="$group" env -i "${environment[@]}" "$@"
}

stop() {
    kill -TERM "$daemon"
    timeout 10 tail --pid="$daemon" -f /dev/null || fail "it outlived the 10 s that Docker gives it"
    local status=0
    wait "$launcher" || status=$?
    launcher=
    tail -n 1 "$SCRATCH/log"
    ((status == 0)) || fail "it stopped with status $status"
}

step "playing through its entry point"
start
inside sh -c "$(<tests/deploy/play.sh)"
secret=$(inside cat /var/lib/lockstepd/token.secret)
stop

step "starting it again, with the development config"
start --config /etc/lockstepd/development.yaml
inside timeout 60 lockstepctl connect 127.0.0.1:7777 --room solo-1 --player alice --frames 3 </dev/null
[[ $(inside cat /var/lib/lockstepd/token.secret) == "$secret" ]] || fail "the secret changed"
stop

step "the image works"
