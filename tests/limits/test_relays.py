"""Real relays on a real Redis, past the limits of what they pass on to each other."""
import ctypes
import ctypes.util
import hmac
import json
import os
import socket
import time

from cluster_harness import DUEL, SECRETS, ClusterTest, free_port
from harness import wait_until

LIFE_MS, HOPS_MAX, RELAYS_MAX = 10000, 3, 4
SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))


def now_ms():
    return int(time.time() * 1000)


class RelaysTest(ClusterTest):
    def forward(self, relay, text, hops=1, sent_ms=None):
        """Puts a server input for duel-1 into the relay's inbox, as services/admin/peer_link.c would."""
        inbox = f"lockstep:admin:{relay.address}"
        fields = ("request", "1", "test:1", str(hops), "[::1]:1", "POST", "/v1/rooms/{room}/inputs", "duel-1",
                  json.dumps({"text": text}))
        plain = b"".join(len(field).to_bytes(4, "big") + field.encode() for field in fields)
        secret = SECRETS["LOCKSTEPD_TICKET_SECRET"]
        key = hmac.digest(secret.encode(), f"lockstep admin inbox\0{inbox}".encode(), "sha256")
        header = (sent_ms or now_ms()).to_bytes(8, "big") + os.urandom(24)
        sealed, size = ctypes.create_string_buffer(len(plain) + 16), ctypes.c_ulonglong
        SODIUM.crypto_aead_xchacha20poly1305_ietf_encrypt(sealed, None, plain, size(len(plain)), header,
                                                          size(len(header)), None, header[8:], key)
        escaped = "".join(f"\\{byte:03}" for byte in header + sealed.raw)
        self.redis.call("EVAL", f"return redis.call('RPUSH', '{inbox}', '{escaped}')", 0)

    def test_a_message_that_is_too_old_or_from_the_future_is_ignored(self):
        relay, = self.start_cluster(count=1)
        started_ms = now_ms()
        ann, _ = self.start_duel()
        # A message from before the relay's start would be refused for that reason alone.
        wait_until(lambda: now_ms() > started_ms + LIFE_MS, "the end of a message's life")
        self.forward(relay, "expired", sent_ms=started_ms)
        self.forward(relay, "early", sent_ms=now_ms() + 10 * LIFE_MS)
        self.forward(relay, "fresh")
        ann.wait_for_input(255, b"fresh")
        self.assertEqual(ann.inputs(255), [b"fresh"])

    def test_a_request_passes_only_so_many_relays(self):
        self.start_cluster()
        ann, _ = self.start_duel()
        other = self.other_than(self.owner())
        for hops in HOPS_MAX, 10 * HOPS_MAX:
            self.forward(other, "too far", hops)
        self.forward(other, "near enough", HOPS_MAX - 1)
        ann.wait_for_input(255, b"near enough")
        if not self.events("match_taken"):
            self.assertEqual(ann.inputs(255), [b"near enough"])
            for hops in HOPS_MAX, 10 * HOPS_MAX:
                other.wait_for_event("admin_command", hops=hops, code="try_later")

    def test_a_client_that_is_redirected_in_a_circle_gives_up(self):
        """The owner advertises an address that leads to the other relay, as a load balancer's might."""
        self.redis = self.start_redis()
        door, alias = (f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}" for _ in range(2))
        owner, = self.start_relays(1, self.redis.url, DUEL, cluster={"advertise": alias})
        self.skip_grace()
        self.join(owner.address, "duel-1", "ann")
        cluster = {"redis": self.redis.url, "advertise": door}
        self.launch_relay(self.write_config(DUEL, listen=[door, alias], sections={"cluster": cluster}))
        self.assert_refused(self.connect(door, "duel-1", "bob"), "timed_out")

    def test_a_match_outlives_its_relay_among_more_than_a_client_is_told_of(self):
        self.start_cluster(count=RELAYS_MAX + 3)
        self.assert_survives_its_relay(self.start_duel())
