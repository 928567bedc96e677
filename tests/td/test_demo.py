"""examples/td/demo.sh puts its user in a game, and leaves nothing behind but the replay."""
import os
import pathlib
import re
import signal

from harness import LOCKSTEPD, wait_until
from support import LOCKSTEP_TD, GameTest

DEMO = pathlib.Path(__file__).resolve().parents[2] / "examples/td/demo.sh"


def has_processes(screen):
    try:
        os.killpg(screen.process.pid, 0)
    except ProcessLookupError:
        return False
    return True


class DemoTest(GameTest):
    def start_demo(self, *options):
        self.build = self.make_folder() / "it's a build"
        (self.build / "bin").mkdir(parents=True)
        for program in map(pathlib.Path, (LOCKSTEPD, LOCKSTEP_TD)):
            (self.build / "bin" / program.name).symlink_to(program)
        self.temporary = self.make_folder()
        screen = self.open_screen(DEMO, self.build, *options, env={"TMPDIR": str(self.temporary)})
        screen.wait_for_text(r"Bot .* Guest \(you\)")
        screen.wait_for_text(r"frame \d+ ")
        return screen

    def assert_tidy(self, screen):
        self.assertFalse(has_processes(screen))
        self.assertEqual(list(self.temporary.iterdir()), [])
        wait_until(screen.is_restored, "the terminal's restoring")

    def test_quitting_ends_it_and_keeps_the_replay(self):
        screen = self.start_demo()
        screen.press("q")
        self.assertEqual(screen.wait(), 0, str(screen))
        self.assert_tidy(screen)
        verifier = self.verify(self.build / "demo.lsr")
        self.assertEqual((verifier.status, verifier.states[-1].get("result")), (0, "seat 0 wins"))

    def test_a_signal_ends_it(self):
        screen = self.start_demo()
        screen.process.terminate()
        self.assertEqual(screen.wait(), 143, str(screen))
        self.assert_tidy(screen)

    def test_on_a_cluster_the_match_outlives_two_relays(self):
        screen = self.start_demo("--cluster")
        for left in 3, 2:
            pattern = rf"of {left} left.* kill -9 (\d+) "
            screen.wait_for_text(pattern)
            relay = int(re.search(pattern, screen.text)[1])
            self.assertEqual(os.getpgid(relay), screen.process.pid)
            os.kill(relay, signal.SIGKILL)
        screen.wait_for_text("Relay . serves, and is the last")
        frame = screen.frame()
        wait_until(lambda: screen.frame() > frame + 30, lambda: f"more frames on {screen}")
        self.assertNotIn("Killed", screen.text)
        screen.press("q")
        self.assertEqual(screen.wait(), 0, str(screen))
        self.assert_tidy(screen)
        verifier = self.verify(self.build / "demo.lsr")
        self.assertEqual((verifier.status, verifier.states[-1].get("result")), (0, "seat 0 wins"))

    def test_a_hang_up_ends_the_whole_cluster(self):
        screen = self.start_demo("--cluster")
        os.killpg(screen.process.pid, signal.SIGHUP)
        screen.wait()
        wait_until(lambda: not has_processes(screen), "the end of every process")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_it_names_what_it_lacks(self):
        program = self.run_program(DEMO, self.make_folder())
        self.assertEqual(program.status, 1)
        self.assertIn("build lockstepd and lockstep-td", program.errors.text)
