"""Matches outlive the daemon: real processes, killed and started again on one state folder."""
import json
import os
import pathlib
import random
import shutil
import signal
import threading
import time

from harness import LOCKSTEPCTL, LOCKSTEPD, Daemon, ProgramTest, room
from tap import Tap

SEED = int(os.environ.get("LOCKSTEP_SEED", "1"))
KILLS = int(os.environ.get("LOCKSTEP_KILLS", "8"))
BOOT_ID = pathlib.Path("/proc/sys/kernel/random/boot_id")


class Typist:
    """Types numbered lines into a terminal until it is stopped."""

    def __init__(self, test, terminal):
        self.lines = []
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._type, args=(terminal,), daemon=True)
        self._thread.start()
        test.addCleanup(self._stopping.set)

    def _type(self, terminal):
        while not self._stopping.wait(0.003) and terminal.is_running():
            self.lines.append(b"%d" % len(self.lines))
            terminal.type(self.lines[-1])

    def stop(self):
        self._stopping.set()
        self._thread.join()


class StateFolderTest(ProgramTest):
    """One daemon after another, as `daemon`, on one state folder and one port."""

    def serve(self, *rooms, disk=None, **replays):
        self.config = self.write_config(*rooms, disk=disk)
        self.state = self.config.parent / "state"
        self.configure("replays", **replays)
        self.start()
        self.address = self.daemon.address
        self.configure("server", listen=self.address)

    def configure(self, section, **keys):
        config = json.loads(self.config.read_text())
        config.setdefault(section, {}).update(keys)
        self.config.write_text(json.dumps(config))

    def launch(self):
        self.daemon = Daemon(self.config)
        self.addCleanup(self.daemon.kill)

    def start(self):
        self.launch()
        self.daemon.wait_until_ready()

    def tearDown(self):
        if hasattr(self, "daemon"):  # not if the test was skipped for lack of a disk
            self.daemon.stop()

    def play(self, room_name, *names):
        players = [self.join(self.address, room_name, name) for name in names]
        for player in players:
            player.wait_for_frames(1)
        return players

    def assert_plays_on(self, *players):
        """They sit in seats 0, 1 and so on."""
        for seat, speaker in enumerate(players):
            word = os.urandom(8).hex().encode()
            speaker.type(word)
            for listener in players:
                listener.wait_for_input(seat, word)
        self.assert_one_history(*players)

    def states(self):
        return sorted((self.state / "running").iterdir())

    def replay(self):
        [replay] = (self.state / "replays").glob("*.lsr")
        return replay

    def dump(self):
        return self.run_program(LOCKSTEPCTL, "replay", "dump", self.replay()).output.lines

    def assert_replay_holds(self, *players):
        """Stops the daemon."""
        self.daemon.stop()
        seen = max((list(player.output.lines) for player in players), key=len)
        self.assertTrue(self.dump()[:len(seen)] == seen, "the replay differs from what was played")


class RestartTest(StateFolderTest):
    def pretend_a_reboot(self):
        boot = self.state / "boot"
        boot.write_text(boot.read_text().replace(BOOT_ID.read_text(), "the-boot-before\n"))

    def type_through(self, restart, times):
        self.serve(room("duel", tick_rate=120))
        players = self.play("duel", "ann", "bob")
        typists = [Typist(self, player) for player in players]
        for _ in range(times):
            for player in players:
                player.wait_for_more_frames(5)
            restart()
            self.daemon.wait_for_event("match_restored", room="duel")
        for seat, typist in enumerate(typists):
            typist.stop()
            for player in players:
                player.wait_for_input(seat, typist.lines[-1])
                self.assertEqual(player.inputs(seat), typist.lines)
        # A newcomer's first frames are read back from the replay.
        eve = self.join(self.address, "duel", "eve", "--spectate")
        eve.wait_for_frames(len(players[0].output.lines))
        self.assert_one_history(*players, eve)
        self.assert_replay_holds(*players)

    def test_kills_at_random_moments_change_no_frame_and_lose_or_double_no_input(self):
        moments = random.Random(SEED)

        def kill_and_start():
            # In play, and then in the start or the handshakes. The successor does not wait for the exit.
            for longest_s in 0.1, moments.choice((0.02, 0.7)):
                time.sleep(moments.uniform(0, longest_s))
                self.assertTrue(self.daemon.is_running(), str(self.daemon))
                self.daemon.signal(signal.SIGKILL)
                self.launch()
        self.type_through(kill_and_start, KILLS // 2)

    def test_a_clean_stop_keeps_the_match_even_through_a_reboot(self):
        def stop_and_start():
            self.daemon.stop()
            self.assertEqual((self.state / "boot").read_text(), "synced\n")
            self.pretend_a_reboot()
            self.start()
            self.assertEqual((self.state / "boot").read_text(), BOOT_ID.read_text())
        self.type_through(stop_and_start, 2)

    def test_a_lobby_keeps_its_seats(self):
        self.serve(room("duel"))
        ann = self.join(self.address, "duel", "ann")
        self.daemon.wait_for(lambda: list(self.state.glob("running/*.state")), "the lobby's state")
        self.daemon.kill()
        self.start()
        self.assert_plays_on(ann, *self.play("duel", "bob"))

    def test_a_power_cut_ends_the_match_by_name_even_if_the_next_daemon_is_killed_too(self):
        self.serve(room("solo", players=1))
        [ann] = self.play("solo", "ann")
        ann.suspend()
        self.daemon.kill()
        self.pretend_a_reboot()
        self.start()
        self.assertEqual((self.state / "boot").read_text(), BOOT_ID.read_text())
        self.daemon.kill()
        self.start()
        ann.resume()
        self.assert_closed(ann, "cut off", "match_interrupted")
        self.assert_plays_on(*self.play("solo", "bob"))

    def test_a_second_daemon_is_refused_and_disturbs_nothing(self):
        self.serve(room("solo", players=1))
        [ann] = self.play("solo", "ann")
        second = self.run_program(LOCKSTEPD, "--config", self.config)
        self.assertEqual((second.status, len(second.errors.lines)), (1, 1), str(second))
        self.assertIn(f'"{self.state}": another lockstepd is using it', second.errors.text)
        self.assert_plays_on(ann)
        self.assert_replay_holds(ann)

    def test_a_replay_that_lost_its_end_cuts_off_only_the_client_that_is_ahead(self):
        self.serve(room("duel", tick_rate=120))
        tap = Tap(self, self.daemon)
        ann = self.join(tap.address, "duel", "ann")
        [bob] = self.play("duel", "bob")
        ann.wait_for_frames(1)
        tap.is_cut = True
        bob.wait_for_more_frames(20)
        self.daemon.suspend()
        earlier = shutil.copytree(self.state, self.state.with_name("earlier"))
        self.daemon.resume()
        bob.type(b"lost")
        bob.wait_for_input(1, b"lost")
        self.daemon.kill()
        shutil.rmtree(self.state)
        earlier.rename(self.state)
        self.start()
        tap.is_cut = False
        self.assert_closed(bob, "cut off", "history_mismatch")
        self.assert_plays_on(ann)
        self.assertEqual(ann.inputs(1), [])
        self.assert_replay_holds(ann)

    def test_an_unrecorded_room_leaves_no_files_and_its_members_hear_of_the_stop(self):
        self.serve(room("solo", players=1, record=False))
        [ann] = self.play("solo", "ann")
        self.daemon.stop()
        self.assert_closed(ann, "cut off", "server_stopped")
        self.assertEqual(self.states() + list((self.state / "replays").iterdir()), [])


class BenchTest(ProgramTest):
    """Whether the targets are met depends on the machine."""

    def report_of(self, *arguments):
        bench = self.run_program(os.environ["LOCKSTEP_BENCH"], *arguments, "--json")
        self.assertEqual(bench.errors.lines, [])
        report = json.loads(bench.output.text)
        self.assertEqual(bench.status, 0 if report["met"] else 1)
        return report

    def test_restart_times_each_try(self):
        report = self.report_of("restart", "--tries", 2)
        self.assertEqual([each["outage_ms"] for each in report["restarts"]], [0, 150])
        self.assertEqual(report["slowest_ms"], max(each["took_ms"] for each in report["restarts"]))

    def test_memory_compares_a_tenth_of_the_match_with_all_of_it(self):
        report = self.report_of("memory", "--minutes", 1)
        self.assertGreaterEqual(report["late"]["minutes"], 1)
        early_kib, late_kib = (report[key]["rss_anon_kib"] for key in ("early", "late"))
        self.assertAlmostEqual(report["ratio"], late_kib / early_kib, places=3)
