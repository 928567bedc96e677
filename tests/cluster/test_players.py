"""Tokens, tickets and matchmaking work through whichever relay a player comes to."""
from cluster_harness import DUEL, SECRETS, ClusterTest
from harness import LOCKSTEPCTL, room, wait_until
from seekers import QueueTest, arena, match_of


class PlayersTest(ClusterTest, QueueTest):
    def test_a_spent_token_is_spent_everywhere(self):
        solo = room("solo-*", players=1, access="token", max_duration="100ms", linger="1s")
        first, second = self.start_cluster(solo)
        token = self.run_program(LOCKSTEPCTL, "--config", second.config_path, "token", "--room", "solo-1",
                                 "--player", "ann", env=SECRETS).output.text
        self.assertEqual(self.connect(first.address, "solo-1", None, "--token", token).wait(), 0)
        self.assert_no_match_is_left()
        self.lose(first)
        newcomer, = self.start_relays(1, self.redis.url, solo)
        for relay in second, newcomer:
            player = self.connect(relay.address, "solo-1", None, "--token", token)
            self.assert_refused(player, "match_gone")

    def test_a_saved_ticket_works_through_another_relay(self):
        first, _ = self.start_cluster()
        ticket = self.make_folder() / "ticket"
        ann = self.join(first.address, "duel-1", "ann", "--ticket-file", ticket)
        bob = self.join(first.address, "duel-1", "bob")
        self.play([ann, bob])
        ann.kill()
        again = self.join(self.other_than(self.owner()).address, "duel-1", None, "--ticket-file", ticket)
        again.typed = ann.typed
        self.play([again, bob])

    def test_a_full_relay_passes_on_a_name_that_it_holds(self):
        full, = self.start_cluster(count=1, max_rooms=1)
        self.join(full.address, "duel-1", "ann")
        spare, = self.start_relays(1, self.redis.url, DUEL)
        self.join(full.address, "duel-1", "bob")
        self.wait_for_copy()
        self.redis.call("SET", f"{self.redis.prefix}hold:duel-2", self.redis.match_field("duel-1", "owner"))
        self.join(full.address, "duel-2", "eve")
        self.assertIs(self.owner("duel-2"), spare)

    def test_a_game_is_listed_and_matched_through_another_relay(self):
        first, second = self.start_cluster(arena())
        ann = self.enter(first.address, "ann")
        for relay in first, second:
            wait_until(lambda: len(self.lobbies(relay.address)) == 1, "the game in the list")
        bob = self.enter(second.address, "bob")
        self.assertEqual(match_of(ann), match_of(bob))
        for relay in first, second:
            wait_until(lambda: not self.lobbies(relay.address), "an empty list")

    def test_seekers_who_come_to_different_relays_at_once_meet(self):
        relays = self.start_cluster(arena(players=3), count=3)
        players = [self.seek(relay.address, "guest") for relay in relays]
        self.assertEqual(len({match_of(player) for player in players}), 1)

    def test_a_code_works_at_once_through_another_relay(self):
        first, second = self.start_cluster(arena())
        ann = self.host(first.address, "ann")
        bob = self.enter(second.address, "bob", "--code", ann.code)
        self.assertEqual(self.lobbies(second.address), [])
        self.assert_refused(self.seek(second.address, "eve", "--code", ann.code[:-1]), "unknown_code")
        wait_until(lambda: ann.type(b"/start") or bob.output.lines, "the start")
        self.assertEqual(match_of(ann), match_of(bob))
