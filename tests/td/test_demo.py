"""examples/td/demo.sh puts its user in a game, and leaves nothing behind but the replay."""
import os
import pathlib

from harness import LOCKSTEPD, wait_until
from support import LOCKSTEP_TD, GameTest

DEMO = pathlib.Path(__file__).resolve().parents[2] / "examples/td/demo.sh"


class DemoTest(GameTest):
    def start_demo(self):
        self.build = self.make_folder() / "it's a build"
        (self.build / "bin").mkdir(parents=True)
        for program in map(pathlib.Path, (LOCKSTEPD, LOCKSTEP_TD)):
            (self.build / "bin" / program.name).symlink_to(program)
        self.temporary = self.make_folder()
        screen = self.open_screen(DEMO, self.build, env={"TMPDIR": str(self.temporary)})
        screen.wait_for_text(r"Bot .* Guest \(you\)")
        screen.wait_for_text(r"frame \d+ ")
        return screen

    def assert_tidy(self, screen):
        self.assertRaises(ProcessLookupError, os.killpg, screen.process.pid, 0)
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

    def test_it_names_what_it_lacks(self):
        program = self.run_program(DEMO, self.make_folder())
        self.assertEqual(program.status, 1)
        self.assertIn("build lockstepd and lockstep-td", program.errors.text)
