#!/usr/bin/env bash
# Runs as root in the guest of check_unit.sh, after a boot with the unit enabled.
set -euo pipefail
trap 'echo "failed: $BASH_COMMAND"; journalctl --no-pager --unit lockstepd' ERR

property() {
    systemctl show --value --property "$1" lockstepd
}

echo "-- it starts at boot, as a user of its own, under its filter"
[[ $(property ActiveState) == active ]]
grep -E '^Uid:\s+[1-9]' "/proc/$(property MainPID)/status"
grep -E '^Seccomp:\s+2' "/proc/$(property MainPID)/status"
systemd-analyze security --no-pager --threshold=20 lockstepd | tail -n 1
/root/play.sh

echo "-- root alone reads the secret, which outlasts a crash"
secret=$(cat /var/lib/lockstepd/token.secret)
setpriv --reuid=nobody --regid=nogroup --clear-groups test ! -r /var/lib/lockstepd/token.secret
systemctl kill --signal=KILL lockstepd
for _ in {1..120}; do
    [[ $(property NRestarts)/$(property ActiveState) != 1/active ]] || break
    sleep 1
done
[[ $(property NRestarts)/$(property ActiveState) == 1/active ]]
[[ $(cat /var/lib/lockstepd/token.secret) == "$secret" ]]

echo "-- it can tell a crash from a reboot, and records under its filter"
cmp /var/lib/lockstepd/boot /proc/sys/kernel/random/boot_id
ls /var/lib/lockstepd/replays/*.lsr

echo "-- it takes an operator's own secret as a credential"
(umask 077 && echo "an operator's secret of more than 32 bytes" >/etc/lockstepd/token.secret)
mkdir /etc/systemd/system/lockstepd.service.d
printf '[Service]\nLoadCredential=token.secret:/etc/lockstepd/token.secret\n' \
    >/etc/systemd/system/lockstepd.service.d/secret.conf
sed -i 's|^server:$|&\n  token_secret_files: /run/credentials/lockstepd.service/token.secret|' \
    /etc/lockstepd/lockstepd.yaml
systemctl daemon-reload
systemctl restart lockstepd
lockstepd --check | grep /run/credentials
/root/play.sh

echo "-- it stops cleanly"
systemctl stop lockstepd
# Read from the journal, because systemd forgets how a stopped unit's process ended.
journalctl --sync
journalctl --no-pager --output=cat --unit lockstepd --lines 4 | grep SIGTERM
[[ $(property Result) == success ]]
[[ $(cat /var/lib/lockstepd/boot) == synced ]]

echo "-- it starts by hand"
systemctl disable lockstepd
systemctl enable --now lockstepd
lockstepd --check >/dev/null
systemctl stop lockstepd

echo "-- a mistake in the config fails the start, and the journal names it"
echo "roms: []" >>/etc/lockstepd/lockstepd.yaml
if systemctl start lockstepd; then
    false
fi
journalctl --sync
journalctl --no-pager --output=cat --unit lockstepd | grep 'did you mean rooms'

echo passed
