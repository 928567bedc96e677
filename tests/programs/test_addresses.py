"""Where the daemon listens, and the address that it answers from."""
import os
import socket
import unittest

from harness import PATIENCE_S, ProgramTest, has_ipv6, room

needs_ipv6 = unittest.skipUnless(has_ipv6(), "this host has no IPv6")


class AddressTest(ProgramTest):
    def listen(self, listen, players=2):
        return self.start_daemon(room("duel", players=players), listen=listen)

    def assert_they_meet(self, *addresses):
        terminals = [self.join(address, "duel", address) for address in addresses]
        terminals[-1].type(b"hello")
        for terminal in terminals:
            terminal.wait_for_input(len(terminals) - 1, b"hello")
        self.assert_one_history(*terminals)

    def assert_answers_from_where_it_was_asked(self, daemon):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
            stranger.bind(("127.0.0.1", 0))
            stranger.settimeout(PATIENCE_S)
            for host in "127.0.0.2", "127.0.0.1", "127.9.9.9":
                knock = bytes([1, 1]) + bytes(46) + os.urandom(16)
                stranger.sendto(knock, (host, daemon.port))
                self.assertEqual(stranger.recvfrom(2048)[1], (host, daemon.port))
        self.assert_they_meet(f"127.0.0.2:{daemon.port}", f"127.0.0.3:{daemon.port}")

    @needs_ipv6
    def test_ipv6(self):
        daemon = self.listen("[::1]:0", players=1)
        self.assertEqual(daemon.address, f"[::1]:{daemon.port}")
        self.assert_they_meet(daemon.address)
        self.assertTrue(daemon.wait_for_event("joined")["address"].startswith("[::1]:"))

    def test_a_host_name_at_both_ends(self):
        self.assert_they_meet(f"localhost:{self.listen('localhost:0', players=1).port}")

    def test_a_client_finds_the_one_address_of_a_name_that_answers(self):
        self.assert_they_meet(f"localhost:{self.listen('127.0.0.1:0', players=1).port}")

    def test_players_on_different_addresses_of_a_list_share_a_room(self):
        daemon = self.listen(["127.0.0.1:0", "127.0.0.2:0"])
        self.assertEqual([address.split(":")[0] for address in daemon.addresses], ["127.0.0.1", "127.0.0.2"])
        self.assert_they_meet(*daemon.addresses)

    def test_the_ipv4_wildcard_answers_from_the_address_that_was_asked(self):
        self.assert_answers_from_where_it_was_asked(self.listen("0.0.0.0:0"))

    def test_the_ipv6_wildcard_answers_ipv4_from_the_address_that_was_asked(self):
        self.assert_answers_from_where_it_was_asked(self.listen("[::]:0"))

    @needs_ipv6
    def test_the_ipv6_wildcard_serves_both_families_in_one_room(self):
        daemon = self.listen("[::]:0")
        self.assert_they_meet(f"[::1]:{daemon.port}", f"127.0.0.1:{daemon.port}")
        self.assertTrue(daemon.wait_for_event("joined", seat=1)["address"].startswith("127.0.0.1:"))
