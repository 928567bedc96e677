"""Matches change hands: in a drain, from a frozen relay, and between relays that differ."""
import signal

from cluster_harness import DUEL, ClusterTest
from harness import wait_until


class MovesTest(ClusterTest):
    def test_a_drain_moves_matches_a_lobby_and_a_spectator_and_exits(self):
        first, = self.start_cluster(count=1)
        duels = [self.start_duel(name) for name in ("duel-1", "duel-2")]
        watcher = self.join(first.address, "duel-1", "sam", "--spectate")
        waiting = self.join(first.address, "duel-3", "ann")
        second, = self.start_relays(1, self.redis.url, DUEL)
        first.signal(signal.SIGUSR1)
        self.assertEqual(first.wait(), 0)
        self.play(duels[0], [watcher])
        self.play(duels[1])
        self.play([waiting, self.join(second.address, "duel-3", "bob")])
        for lines in (first.events("match_moved", relay=second.address),
                      second.events("match_taken", relay=first.address)):
            self.assertEqual({line["room"] for line in lines}, {"duel-1", "duel-2", "duel-3"})
        self.assertEqual(list(first.state_dir.glob("replays/*")), [])

    def test_the_last_relay_closes_its_lobby_in_a_drain(self):
        relay, = self.start_cluster(count=1)
        waiting = self.join(relay.address, "duel-1", "ann")
        relay.signal(signal.SIGUSR1)
        self.assert_closed(waiting, "cut off", "draining")
        self.assertEqual(relay.wait(), 0)

    def test_a_frozen_relay_wakes_and_drops_its_copy(self):
        self.start_cluster()
        players = self.start_duel()
        self.wait_for_copy()
        frozen = self.owner()
        frozen.suspend()
        self.play(players)
        frozen.resume()
        frozen.wait_for_event("match_fenced", room="duel-1")
        self.play(players, [self.join(frozen.address, "duel-1", "sam", "--spectate")])
        self.assertEqual(self.events("match_ended"), [])

    def test_a_player_whom_an_heir_sends_back_to_a_lost_relay_returns_to_the_heir(self):
        self.start_cluster(count=1)
        ann, bob = self.start_duel()
        heir, = self.start_relays(1, self.redis.url, DUEL)
        self.wait_for_copy()
        self.play([ann, bob])
        bob.suspend()  # so that the heir has no majority
        self.lose_owner()
        wait_until(lambda: len(heir.events("rejoined", player="ann")) > 1, "ann's second visit")
        bob.resume()
        self.play([ann, bob])

    def test_relays_with_different_worker_counts_inherit_from_each_other(self):
        first, = self.start_cluster(count=1, workers=3)
        duels = {name: self.start_duel(name) for name in ("duel-1", "duel-2", "duel-3", "duel-4")}
        second, = self.start_relays(1, self.redis.url, DUEL, workers=2)
        first.signal(signal.SIGUSR1)
        self.assertEqual(first.wait(), 0)
        self.relays.remove(first)
        third, = self.start_relays(1, self.redis.url, DUEL, workers=4)
        for name, players in duels.items():
            self.play(players, [self.join(third.address, name, "sam", "--spectate")])
        for name in duels:
            self.wait_for_copy(name)
        self.lose(second)
        for players in duels.values():
            self.play(players)
        wait_until(lambda: {line["room"] for line in third.events("match_taken")} == set(duels),
                   "four takeovers")
