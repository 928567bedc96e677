"""lockstep-bench runs, reports and tidies up. Whether it meets its targets depends on the machine."""
import json
import os
import shutil
import signal
import time

from harness import Program, ProgramTest, room

BENCH = os.environ["LOCKSTEP_BENCH"]


class BenchTest(ProgramTest):
    def setUp(self):
        self.temporary = self.make_folder()
        self.env = {"TMPDIR": str(self.temporary)}

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def report_of(self, *arguments):
        bench = self.run_program(BENCH, *arguments, "--json", env=self.env)
        self.assertEqual(bench.errors.lines, [])
        report = json.loads(bench.output.text)
        self.assertEqual(bench.status, 0 if report["met"] else 1)
        return report

    def test_tick_rate_judges_every_rate_against_the_target(self):
        report = self.report_of("tick-rate", "--seconds", 1)
        self.assertEqual([(each["configured_hz"], each["frames"]) for each in report["rooms"]],
                         [(rate, rate + 1) for rate in (7, 30, 60, 90, 144, 240)])
        for each in report["rooms"]:
            self.assertAlmostEqual((1 + each["error"]) * each["configured_hz"], each["measured_hz"],
                                   delta=each["measured_hz"] * 1e-6)
        self.assertEqual(report["met"], all(abs(each["error"]) <= 1e-4 for each in report["rooms"]))

    def test_refusals_times_each_reason(self):
        report = self.report_of("refusals", "--tries", 3)
        self.assertEqual({each["reason"] for each in report["refusals"]},
                         {"bad_token", "token_expired", "token_mismatch", "token_required", "unknown_room",
                          "game_version", "room_full", "name_taken"})
        self.assertEqual(report["met"], all(each["slowest_ms"] <= 1000 for each in report["refusals"]))

    def test_det_times_the_same_work_in_each_arithmetic(self):
        bench = self.run_program(BENCH, "det", "--rounds", 1, "--json")
        self.assertEqual(bench.status, 0)
        operations = {each.pop("name"): each for each in json.loads(bench.output.text)["operations"]}
        self.assertLessEqual({"add", "mul", "div", "sqrt", "sin", "atan2", "vec2 length"}, set(operations))
        for name, each in operations.items():
            self.assertGreater(min(each["det"]["ns"], each["double"]["ns"]), 0, name)
            self.assertTrue(0 <= each["det"]["error"] < 1e-9, name)
        if fixmath := operations["mul"]["libfixmath"]:
            self.assertTrue(1e-6 < fixmath["error"] < 2e-5)

    def test_load_counts_every_input_and_whoever_is_refused(self):
        daemon = self.start_daemon(room("bench-*", players=2), max_rooms=3)
        bench = self.run_program(BENCH, "load", daemon.address, "--players", 8, "--room-size", 2,
                                 "--spectators", 1, "--seconds", 1, "--json",
                                 env={"LOCKSTEP_FREEDOOM_DIR": str(self.temporary)})
        report = json.loads(bench.output.text)
        self.assertEqual(report["inputs"], "random")
        self.assertEqual((report["players"], report["spectators"], report["refused"]), (6, 3, 3))
        self.assertEqual(bench.status, 1)
        self.assertGreater(report["inputs_sent"], 0)
        self.assertEqual((report["inputs_echoed"], report["inputs_misplaced"]), (report["inputs_sent"], 0))
        self.assertGreater(report["bytes_down"], 28 * report["datagrams_down"])
        self.assertIn("measuring: 1 of 1 s", bench.errors.text)
        daemon.wait_for(lambda: len(daemon.events("left")) == 9, "all to leave")

    def test_load_names_its_inputs_and_gets_recorded_play_back(self):
        daemon = self.start_daemon(room("bench-*", players=2))
        bench = self.run_program(BENCH, "load", daemon.address, "--players", 2, "--room-size", 2,
                                 "--seconds", 1, "--inputs", "freedoom")
        self.assertRegex(bench.output.text, r"inputs +freedoom: ([1-9]\d*) sent, \1 echoed, 0 doubled")

    def test_load_names_the_package_of_recorded_play_that_it_cannot_read(self):
        daemon = self.start_daemon(room("bench-*", players=10))
        folder = self.make_folder()
        for content, cause in (None, "No such file"), (b"IWAD\1\0\0\0\xff\0\0\0", "not a whole WAD"):
            if content:
                (folder / "freedoom1.wad").write_bytes(content)
            bench = self.run_program(BENCH, "load", daemon.address, "--inputs", "freedoom",
                                     env={"LOCKSTEP_FREEDOOM_DIR": str(folder)})
            self.assertEqual((bench.status, bench.output.lines), (3, []))
            self.assertIn(cause, bench.errors.text)
            self.assertIn("install the package freedoom", bench.errors.text)
        bench = self.run_program(BENCH, "load", daemon.address, "--inputs", "doom")
        self.assertEqual(bench.status, 2)
        self.assertIn("freedoom or random", bench.errors.text)

    def test_load_says_when_it_cannot_keep_up(self):
        daemon = self.start_daemon(room("bench-*", players=1))
        bench = Program([BENCH, "load", daemon.address, "--players", 2, "--room-size", 1, "--seconds", 3])
        self.addCleanup(bench.kill)
        bench.wait_for(lambda: "measuring: 0 of" in bench.errors.text, "its measuring")
        bench.suspend()
        time.sleep(0.3)  # the least for which it is held up
        bench.resume()
        self.assertEqual(bench.wait(), 1)
        self.assertIn("itself the bottleneck", bench.errors.text)

    def test_load_names_what_the_relay_lacks(self):
        daemon = self.start_daemon(room("pair-*", players=2))
        for arguments, cause in ([], "needs an open pattern"), (["--rooms", "pair-*"], "--room-size"):
            bench = self.run_program(BENCH, "load", daemon.address, "--players", 10, *arguments)
            self.assertEqual((bench.status, bench.output.lines), (3, []))
            self.assertIn(cause, bench.errors.text)

    def test_an_interrupted_run_gives_no_result(self):
        bench = Program([BENCH, "tick-rate", "--seconds", 600], env=self.env)
        self.addCleanup(bench.kill)
        bench.wait_for(lambda: list(self.temporary.glob("*/log")), "its daemon")
        bench.signal(signal.SIGINT)
        self.assertEqual((bench.wait(), bench.output.lines), (3, []))

    def test_a_missing_daemon_is_named(self):
        alone = self.make_folder()
        bench = self.run_program(shutil.copy(BENCH, alone), "tick-rate", env=self.env)
        self.assertEqual(bench.status, 3)
        self.assertIn(f"cannot run {alone.resolve()}/lockstepd", bench.errors.text)

    def test_help_and_version_are_everywhere(self):
        for command in [], ["tick-rate"], ["refusals"]:
            for option, start in ("--help", "Usage: lockstep-bench "), ("--version", "lockstep-bench "):
                bench = self.run_program(BENCH, *command, option)
                self.assertEqual((bench.status, bench.output.text[:len(start)]), (0, start))

    def test_a_mistaken_command_is_explained(self):
        for arguments in ["tickrate"], ["tick-rate", "--seconds", "0"], ["refusals", "--tries", "many"], \
                         ["tick-rate", "--colour"], ["tick-rate", "more"]:
            bench = self.run_program(BENCH, *arguments)
            self.assertEqual(bench.status, 2)
            self.assertIn(arguments[:2][-1], bench.errors.text)
