"""`play` and `replay` in a pseudo-terminal."""
import signal

from harness import room, wait_until
from support import LOCKSTEP_TD, GameTest, make_replay

UP, LEFT = "\033[A", "\033OD"


class PlayTest(GameTest):
    def play(self, daemon, player):
        screen = self.open_screen(LOCKSTEP_TD, "play", daemon.address, "--room", "td", "--player", player)
        screen.wait_for_text(r"\(you\)")
        return screen

    def test_keys_become_commands_and_the_screen_ends_on_the_verified_hash(self):
        daemon = self.start_daemon(room("td", result_grace="0s", pause_limit="1h"))
        ann = self.play(daemon, "ann")
        ann.wait_for_text("Waiting for the players")
        bob = self.join(daemon.address, "td", "bob", "--game-version", "td 1")
        ann.wait_for_text(r"frame \d+ +hash [0-9a-f]{16} +ping \d+\.\d ms")
        ann.press("u")
        ann.wait_for_text("move the cursor to a tower first")
        ann.press(f"{UP}jja")
        ann.wait_for_text(r"\[u\]pgrade 50 +\[s\]ell 25")
        ann.press(f"us{LEFT}a")
        ann.wait_for_text("towers need free grass")
        ann.press("R")
        bob.wait_for_input(0, b"runners")
        self.assertEqual(bob.inputs(0), [b"archer 5 4", b"upgrade 5 4", b"sell 5 4", b"runners"])
        ann.press("p")
        ann.wait_for_text("Paused")
        ann.press("p")
        bob.wait_for_frame_event("resumed", 0)
        bob.signal(signal.SIGINT)
        ann.wait_for_text("Victory!")
        ann.wait_for_text("the match has ended")
        shown = ann.wait_for_text("hash ([0-9a-f]{16})")[1]
        ann.press("q")
        self.assertEqual(ann.wait(), 0, str(ann))
        wait_until(ann.is_restored, "the terminal's restoring")
        self.assertEqual(self.verify_recording(daemon).states[-1]["hash"], shown)

    def test_a_refusal_is_said_on_the_restored_terminal(self):
        daemon = self.start_daemon(room("other"))
        screen = self.open_screen(LOCKSTEP_TD, "play", daemon.address, "--room", "td", "--player", "ann")
        self.assertEqual(screen.wait(), 1)
        self.assertIn("room", screen.errors.text)
        wait_until(screen.is_restored, "the terminal's restoring")


class ReplayTest(GameTest):
    def watch(self, replay, *arguments, **options):
        return self.open_screen(LOCKSTEP_TD, "replay", self.save(replay), *arguments, **options)

    def test_keys_pause_it_and_set_its_speed(self):
        screen = self.watch(make_replay([[]] * 5000, tick_rate=10), "--speed", 3)
        screen.wait_for_text("speed 3x")
        for speed in "1248":
            screen.press(" ")
            screen.wait_for_text(" paused")
            stopped_at = screen.frame()
            # A resize forces a later render, which must show the same frame.
            screen.resize(79, 24)
            screen.wait_for_text("Enlarge the window to 80 by 24")
            screen.resize(80, 24)
            screen.wait_for_text(" paused")
            self.assertEqual(screen.frame(), stopped_at)
            screen.press(speed)
            screen.wait_for_text(f"speed {speed}x")
            screen.wait_for(lambda: screen.frame() > stopped_at, "a later frame")

    def test_fast_forward_ends_on_the_verified_hash(self):
        # At its own speed this would outlast the test's patience.
        replay = make_replay([[(0, b"grunts")]] * 70 + [[(1, b"resign")]], tick_rate=1)
        screen = self.watch(replay, "--speed", 64)
        screen.wait_for_text("ann wins")
        screen.wait_for_text(f"frame 70 +hash {self.verify(self.save(replay)).states[-1]['hash']}")
        screen.press("q")
        self.assertEqual(screen.wait(), 0)

    def test_names_stay_text(self):
        screen = self.watch(make_replay([[(0, b"resign")]], names=("%s%n[31m", "塔\u202e防" + "w" * 50)))
        screen.wait_for_text("塔防w{50} wins")
        self.assertRegex(screen.text, r"^  %s%n\[31m .* 塔防w{6} +\$150")
        self.assertNotIn("\u202e".encode(), screen.written)

    def test_signals_restore_the_terminal(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1):
            screen = self.watch(make_replay([[]]))
            screen.wait_for_text("No winner")
            self.assertFalse(screen.is_restored())
            screen.signal(number)
            self.assertNotEqual(screen.wait(), 0)
            wait_until(screen.is_restored, f"the terminal's restoring after {number}")

    def test_it_needs_a_terminal(self):
        program = self.run_program(LOCKSTEP_TD, "replay", self.save(make_replay([])))
        self.assertEqual((program.status, program.output.text), (1, ""))
        self.assertIn("must be a terminal", program.errors.text)
