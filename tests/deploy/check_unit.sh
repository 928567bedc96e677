#!/usr/bin/env bash
# ./dev check unit: installs a build into a Debian guest and boots it; guest.sh does the checking.
# Usage: check_unit.sh BUILD_FOLDER
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

[[ $(uname -m) == x86_64 ]] || fail "the guest runs this machine's build, and is x86-64"
guest=$SCRATCH/guest

step "making the guest"
make_debian "$guest" --include=systemd,systemd-sysv,udev,dbus,linux-image-cloud-amd64 \
    --include=libprotobuf-c1,libsodium23,libuv1,libyaml-0-2,libjansson4
DESTDIR=$guest cmake --install "$1" --prefix /usr/local --component server
rm "$1/install_manifest_server.txt" # root's, and in the way of the owner's next install
install tests/deploy/{guest,play}.sh "$guest/root/"
systemctl --root="$guest" enable lockstepd
cat >"$guest/etc/systemd/system/check.service" <<'END'
[Unit]
Wants=multi-user.target
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff

[Service]
Type=oneshot
ExecStart=/root/guest.sh
StandardOutput=file:/root/result
END
mke2fs -q -t ext4 -d "$guest" "$SCRATCH/disk" 2G

step "booting it"
timeout 900 qemu-system-x86_64 -accel tcg -m 1024 -nographic -no-reboot -nic none \
    -kernel "$guest"/boot/vmlinuz-* -initrd "$guest"/boot/initrd.img-* \
    -drive "file=$SCRATCH/disk,format=raw,if=virtio" \
    -append 'root=/dev/vda rw console=ttyS0 panic=-1 systemd.unit=check.service' \
    </dev/null >"$SCRATCH/console" || { tail -n 50 "$SCRATCH/console"; fail "the guest did not power off"; }

debugfs -R 'cat /root/result' "$SCRATCH/disk" 2>/dev/null | tee "$SCRATCH/result"
[[ $(tail -n 1 "$SCRATCH/result") == passed ]] || fail "the guest's check did not pass"
step "the unit works"
