"""Bots against the real daemon."""
import re
import signal

from support import LOCKSTEP_TD, GameTest, blitz


class BotTest(GameTest):
    def test_players_a_spectator_and_verify_agree_through_loss_and_a_return_from_a_snapshot(self):
        daemon = self.start_daemon(blitz(tick_rate=30, max_speed=8, snapshot_age="100ms", hash_interval=2))
        ticket = self.make_folder() / "ticket"
        ann = self.start_bot(daemon, "ann", "--loss", 10)
        spectator = self.start_bot(daemon, "eve", "--spectate")
        bob = self.start_bot(daemon, "bob", "--ticket-file", ticket)
        token = self.mint_token(daemon, "td", "judge", "--role", "referee")
        judge = self.join(daemon.address, "td", None, "--token", token, "--commands",
                          "--game-version", "td 1")
        judge.wait_for_frames(15)
        bob.signal(signal.SIGTERM)
        self.assertEqual(bob.wait(), 1)
        bob = self.start_bot(daemon, "bob", "--ticket-file", ticket)
        bob.wait_for(lambda: "took a snapshot of frame" in bob.errors.text, "a snapshot")
        judge.type(b"/speed 8")
        judge.wait_for(lambda: "speed" in dict(judge.frame_events()), "the new speed")
        judge.signal(signal.SIGINT)

        end = self.last_word(ann)
        self.assertRegex(end["result"], "^seat [01] wins$")
        self.assertEqual([self.last_word(bob), self.last_word(spectator)], [end, end])
        self.assertIn("outcome: agreed", ann.errors.text)
        self.assertFalse(ticket.exists())
        verifier = self.verify_recording(daemon)
        self.assertEqual(verifier.states[-1], end)
        self.assertNotIn("diverges", verifier.errors.text)

    def test_a_cheat_is_noticed_live_and_named_by_verify(self):
        daemon = self.start_daemon(blitz(desync="end"))
        ann = self.start_bot(daemon, "ann")
        bob = self.start_bot(daemon, "bob", "--cheat-at", 40)
        honest, cheated = self.last_word(ann), self.last_word(bob)
        self.assertIn("states differ at frame 60", ann.errors.text)
        self.assertNotEqual(honest["hash"], cheated["hash"])
        verifier = self.verify_recording(daemon)
        self.assertEqual(verifier.states[-1], honest)
        named = re.findall(r"seat (\d+) diverges at frame (\d+)", verifier.errors.text)
        self.assertEqual(named, [("1", "60")])

    def test_a_bot_that_cannot_join_says_why(self):
        daemon = self.start_daemon(blitz(game_version="td 0"))
        bot = self.run_program(LOCKSTEP_TD, "bot", daemon.address, "--room", "td", "--player", "ann")
        self.assertEqual(bot.status, 1)
        self.assertIn("version", bot.errors.text)
