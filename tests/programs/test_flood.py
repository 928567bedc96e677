"""A short, slow `lockstep-bench flood`. What depends on the machine's speed is left to the benchmark."""
import json
import os

from harness import ProgramTest


class FloodTest(ProgramTest):
    def test_a_match_loses_no_input_and_the_log_stays_short(self):
        bench = self.run_program(os.environ["LOCKSTEP_BENCH"], "flood", "--seconds", 1, "--rate", 2000,
                                 "--json", env={"TMPDIR": str(self.make_folder())})
        self.assertEqual(bench.errors.lines, [])
        report = json.loads(bench.output.text)
        phases = {phase["name"]: phase for phase in report["phases"]}
        self.assertEqual(list(phases), ["quiet", "junk", "knocks", "hellos-one", "hellos-many", "member"])
        self.assertEqual(bench.status, 1 if any(phase["missed"] for phase in phases.values()) else 0)
        self.assertGreater(sum(phase["inputs_sent"] for phase in phases.values()), 0)
        for name, phase in phases.items():
            with self.subTest(name):
                self.assertEqual(phase["inputs_echoed"], phase["inputs_sent"])
                self.assertLess(phase["log_lines"], 100)
                self.assertEqual(phase["answers"] > 0, name != "quiet")
                self.assertEqual(phase["key_exchanges"] > 0, name.startswith("hellos"))
                self.assertEqual(phase["flooder_inputs"] > 0, name == "member")
