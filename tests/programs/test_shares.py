"""What one address gets of a daemon with the default limits.

Loopback addresses are exempt, so the test runs in a network namespace of its own. That has no way out, and
its loopback device has two addresses from a range for documentation.
"""
import collections
import ctypes
import os
import subprocess
import unittest

from harness import ProgramTest, room

ARRIVALS = os.environ["LOCKSTEP_ARRIVALS"]
NAT, ELSEWHERE = "192.0.2.1", "192.0.2.2"
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
ROOMS_EACH, PLACES_EACH = 400, 2000


def setUpModule():
    user = os.getuid()
    if ctypes.CDLL(None).unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)) != 0:
        raise unittest.SkipTest("this system allows no network namespace")
    try:
        if user:
            with open("/proc/self/uid_map", "w") as users:
                users.write(f"0 {user} 1")
        subprocess.run(["ip", "-batch", "-"], check=True, text=True, input=(
            f"link set lo up\naddress add {NAT}/32 dev lo\naddress add {ELSEWHERE}/32 dev lo\n"))
    except (PermissionError, subprocess.CalledProcessError) as error:
        raise unittest.SkipTest(f"this system allows no change to a network namespace: {error}")


class ShareTest(ProgramTest):
    def serve(self, **settings):
        rooms = room("open-*", **settings), room("token-*", access="token", **settings)
        self.daemon = self.start_daemon(*rooms, listen="0.0.0.0:0", log_level="info", workers=1)

    def address(self, host):
        """Whoever sends to one of this host's addresses sends from it."""
        return f"{host}:{self.daemon.port}"

    def arrive(self, prefix, rooms, each, *secret):
        """From the NAT. Returns what became of them, as a count for each answer."""
        crowd = self.run_program(ARRIVALS, self.address(NAT), prefix, rooms, each, *secret)
        self.assertEqual(crowd.status, 0, str(crowd))
        return collections.Counter(crowd.output.lines)

    def assert_others_get_in(self):
        self.join(self.address(ELSEWHERE), "open-other", "other")
        token = self.mint_token(self.daemon, "token-other", "invited")
        self.join(self.address(NAT), "token-other", "invited", "--token", token)

    def test_200_players_behind_one_nat_all_join_even_with_a_room_each(self):
        self.serve()
        self.assertEqual(self.arrive("open", 200, 1), {"joined": 200})
        self.assertEqual(self.arrive("token", 200, 1, self.daemon.token_secret()), {"joined": 200})
        self.daemon.stop()
        self.assertEqual({line["address"].rpartition(":")[0] for line in self.daemon.events("joined")}, {NAT})

    def test_one_address_gets_a_fifth_of_the_rooms(self):
        self.serve(record=False)
        self.assertEqual(self.arrive("open", ROOMS_EACH + 20, 1), {"joined": ROOMS_EACH, "server_full": 20})
        self.assert_others_get_in()

    def test_one_address_gets_a_fifth_of_the_seats(self):
        self.serve(players=20, record=False, disconnect_timeout="1s")
        self.assertEqual(self.arrive("open", PLACES_EACH // 20 + 1, 20),
                         {"joined": PLACES_EACH, "server_full": 20})
        self.assert_others_get_in()

    def test_without_tokens_it_gets_nothing_of_token_rooms_and_with_them_it_has_no_share(self):
        self.serve(record=False)
        self.assertEqual(self.arrive("token", 20, 1), {"token_required": 20})
        self.assertEqual(self.arrive("token", ROOMS_EACH + 20, 1, self.daemon.token_secret()),
                         {"joined": ROOMS_EACH + 20})
