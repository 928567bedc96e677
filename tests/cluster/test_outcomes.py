"""Whatever happens to its relays, a match has one outcome, under one id of match.ended."""
import json
import signal

from cluster_harness import DUEL, SECRETS, ClusterTest
from harness import LOCKSTEPCTL, wait_until
from stand_ins import Receiver, is_authentic

# It reads the last frame's number from the replay.
LAST_LINE = '{"frame": %d, "hash": "0000000000000000", "result": "won"}'
VERIFIER = ["/bin/sh", "-c", f"""printf '{LAST_LINE}\\n' $(($("$0" replay dump "$1" | wc -l) - 1))""",
            LOCKSTEPCTL]


class OutcomesTest(ClusterTest):
    def start(self, **settings):
        self.backend = Receiver(self).start()
        self.start_cluster({**DUEL, "verifier": VERIFIER, "hash_interval": 0, **settings},
                           sections={"webhook": {"url": self.backend.url, "first_retry": "50ms"},
                                     "verifiers": {"readable": [LOCKSTEPCTL]}})
        return self.start_duel("duel-1", "--commands")

    def attempts(self):
        return [request for request in self.backend.attempts
                if json.loads(request.body)["type"] == "match.ended"]

    def the_outcome(self):
        """Stops the relays, after which nothing more can be announced."""
        wait_until(lambda: self.backend.events("ended"), lambda: "match.ended from " + str(self.relays[0]))
        self.assert_no_match_is_left()
        for relay in self.relays:
            relay.signal(signal.SIGUSR1)
            self.assertEqual(relay.wait(), 0)
        attempts = self.attempts()
        self.assertEqual(len({request.headers["Webhook-Id"] for request in attempts}), 1)
        for request in attempts:
            self.assertTrue(is_authentic(request, SECRETS["LOCKSTEPD_WEBHOOK_SECRET"]))
        outcomes = [{**json.loads(request.body), "created_unix_ms": None, "relay": None}
                    for request in attempts]
        for outcome in outcomes:
            self.assertEqual(outcome, outcomes[0])
        return outcomes[0]

    def assert_won(self):
        outcome = self.the_outcome()
        self.assertEqual(outcome["end"]["outcome"], "agreed", outcome)
        self.assertEqual(outcome["verdict"]["status"], "confirmed", outcome)

    def test_an_heir_has_the_state_file_that_keeps_retention_from_its_replay(self):
        self.start_cluster(count=1)
        _, bob = self.start_duel()
        heir, = self.start_relays(1, self.redis.url, DUEL)
        self.wait_for_copy()
        bob.suspend()  # so that the heir has no majority
        self.lose_owner()
        replay, = wait_until(lambda: list(heir.state_dir.glob("replays/*.lsr")), "the heir's replay")
        self.assertTrue((heir.state_dir / f"running/{replay.stem}.state").exists())
        self.lose(heir)
        again = self.launch_relay(heir.config_path)
        self.assertEqual(again.events("not_restored") + again.events("match_restored"), [])

    def test_after_a_takeover(self):
        players = self.start()
        self.assert_survives_its_relay(players)
        self.finish(players)
        self.assert_won()
        heir, = self.relays
        ended = self.backend.events("ended")[0]
        self.assertEqual(ended["relay"], heir.address)
        self.assertEqual([path.name for path in heir.state_dir.glob("replays/*.outcome.json")],
                         [ended["replay"] + ".outcome.json"])

    def test_of_a_match_that_nobody_came_back_to(self):
        players = self.start(disconnect_timeout="2s", abandon_timeout="1s")
        self.assertEqual([relay.threads("probe") for relay in self.relays], [[], []])
        self.lose_owner()
        for player in players:
            player.kill()
        wait_until(lambda: self.relays[0].threads("probe"), "a probe of the lost relay")
        outcome = self.the_outcome()
        self.assertEqual(outcome["end"]["outcome"], "abandoned")
        self.assertIn("verdict", outcome)

    def test_of_a_host_that_is_lost_while_its_webhook_fails(self):
        players = self.start()
        self.backend.status = lambda event: 503
        self.finish(players)
        wait_until(self.attempts, "a first attempt")
        self.lose(self.owner())
        self.backend.status = lambda event: 200
        self.assert_won()

    def test_a_relay_that_restarts_after_a_takeover_announces_nothing(self):
        players = self.start()
        again = self.launch_relay(self.assert_survives_its_relay(players).config_path)
        again.wait_for_event("match_fenced")
        self.play(players)
        self.finish(players)
        self.assert_won()

    def test_a_relay_that_restarts_after_its_match_has_ended_elsewhere_announces_nothing(self):
        players = self.start()
        lost = self.assert_survives_its_relay(players)
        self.finish(players)
        self.assert_no_match_is_left()
        announced = len(self.backend.attempts)
        again = self.launch_relay(lost.config_path)
        again.wait_for_event("match_fenced")
        self.assert_won()
        self.assertEqual(len(self.backend.attempts), announced)
        self.assertEqual(list(again.state_dir.glob("replays/*")), [])

    def test_a_relay_that_restarts_after_a_move_announces_nothing(self):
        players = self.start()
        drained = self.owner()
        drained.signal(signal.SIGUSR1)
        self.assertEqual(drained.wait(), 0)
        self.relays.remove(drained)
        self.launch_relay(drained.config_path)
        self.play(players)
        self.finish(players)
        self.assert_won()
