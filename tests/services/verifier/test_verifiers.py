"""How verifiers are run: their limits, their surroundings, and what becomes of them when the daemon stops."""
import ctypes
import json
import os
import pathlib
import signal

from harness import room
from stand_ins import LOCKSTEP_TD, Receiver, ServiceTest, brief_room

VERIFY = 'exec "$0" verify "$1"'


def script(text):
    return ["sh", "-c", text, LOCKSTEP_TD]


def is_gone(pid):
    """A zombie is not."""
    return not pathlib.Path(f"/proc/{pid}").exists()


def adopt_orphans_and_ignore_children(prctl=ctypes.CDLL(None).prctl):
    """The first is the lot of a container's process 1, and the second what a careless parent passes on."""
    set_child_subreaper = 36
    assert prctl(set_child_subreaper, 1, 0, 0, 0) == 0
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


class VerifierTest(ServiceTest):
    def setUp(self):
        self.folder = self.make_folder()

    def write_config(self, *rooms, sections=None, **settings):
        """A verifier that notes its id in the test's folder needs the sandbox waived."""
        sections = dict(sections or {})
        if "pids" in json.dumps(rooms):
            sections["verifiers"] = {**sections.get("verifiers", {}), "sandbox": False}
        return super().write_config(*rooms, sections=sections, **settings)

    def noted_pids(self, name="pids"):
        path = self.folder / name
        return [int(word) for word in path.read_text().split()] if path.exists() else []

    def gated(self):
        """It waits until the gate is open, or the test is over."""
        return script(f'cd "{self.folder}"; echo $$ >>pids; '
                      f'while [ -e pids ] && [ ! -e gate ]; do sleep 0.02; done; {VERIFY}')

    def open_gate(self):
        (self.folder / "gate").touch()

    def test_verifiers_that_fail_are_reported_and_harm_nothing(self):
        line = '{"frame":%d,"hash":"0000000000000000"}'
        cases = {
            "missing": ([str(self.folder / "none")], "not_run", 'none": No such file'),
            "folder": ([str(self.folder)], "not_run", "Permission denied"),
            "crash": (script("kill -KILL $$"), "signal", "signal 9"),
            "exit": (script(r"printf 'bad \033map\n' >&2; exit 3"), "exit_status",
                     r'status 3, and last said "bad \x1bmap"'),
            "flood": (["yes"], "too_much_output", "verifiers.max_output"),
            "flood-errors": (script("yes >&2"), "too_much_output", "verifiers.max_output"),
            "junk": (script(r"printf '\377junk\n'"), "bad_output", r'not a JSON object: "\xffjunk"'),
            "silent": (["true"], "bad_output", "it printed nothing"),
            "short": (script(f"echo '{line % -1}'"), "bad_output", "its last line is of frame -1"),
            "reader": (script("cat"), "bad_output", "it printed nothing"),
        }
        daemon = self.start_daemon(room("bystander", players=1, tick_rate=60),
                                   *(brief_room(name, verifier=case[0]) for name, case in cases.items()),
                                   sections={"verifiers": {"max_output": "64KiB"}})
        bystander = self.join(daemon.address, "bystander", "ann")
        self.play(daemon, *cases)
        for name, (_, failure, detail) in cases.items():
            with self.subTest(name):
                verdict = self.verdict(daemon, name)
                self.assertEqual((verdict["status"], verdict["failure"]), ("failed", failure))
                self.assertIn(detail, verdict["detail"])
        self.assertEqual(self.metric(daemon, 'verdicts_total{status="failed"}'), len(cases))
        bystander.type(b"still here")
        bystander.wait_for_input(0, b"still here")
        daemon.wait_for(lambda: len(self.outbox(daemon)) == 0, "an empty outbox")

    def test_a_verifier_may_not_leave_out_a_frame_that_was_reported(self):
        daemon = self.start_daemon(room("solo", players=1, tick_rate=100, hash_interval=1,
                                        verifier=script(f"{VERIFY} | tail -n 1")),
                                   sections={"verifiers": {"sandbox": False}})  # for a sanitizer in a child
        player = self.join(daemon.address, "solo", "ann", "--hash", "--commands")
        player.wait_for_frames(3)
        player.type(b"an input after the hashes")
        player.wait_for_input(0, b"an input after the hashes")
        player.type(b"/result done")
        self.assertIn("it printed no hash for frame", self.verdict(daemon, "solo")["detail"])

    def test_one_that_hangs_is_killed(self):
        daemon = self.start_daemon(brief_room("hang", verifier=script("trap '' TERM; sleep 100")),
                                   brief_room("mute", verifier=script("exec sleep 100 >&- 2>&-")),
                                   sections={"verifiers": {"timeout": "100ms"}})
        self.play(daemon, "hang", "mute")
        self.assertEqual({self.verdict(daemon, name)["failure"] for name in ("hang", "mute")}, {"timeout"})
        self.assertEqual(self.children_of(daemon), [])

    def children_of(self, daemon):
        found = []
        for stat in pathlib.Path("/proc").glob("[0-9]*/stat"):
            try:
                if int(stat.read_text().rpartition(") ")[2].split()[1]) == daemon.process.pid:
                    found.append(stat.parent.name)
            except OSError:
                pass
        return found

    def test_its_children_go_with_it_and_do_not_hold_up_the_verdict(self):
        config = self.write_config(
            brief_room("solo", verifier=script(f'sleep 100 & echo $! >"{self.folder}/pids"; {VERIFY}')))
        daemon = self.launch_daemon(config, preexec_fn=adopt_orphans_and_ignore_children)
        daemon.wait_until_ready()
        self.play(daemon, "solo")
        self.assertIsNone(self.verdict(daemon, "solo")["failure"])
        child, = self.noted_pids()
        self.assertTrue(is_gone(child))

    def test_it_starts_with_nothing_of_the_daemons(self):
        self.assert_clean_start(sandbox=True)

    def test_it_does_so_without_the_sandbox_too(self):
        self.assert_clean_start(sandbox=False)

    def assert_clean_start(self, sandbox):
        # A shell would tidy its own signals and descriptors, so the test looks at a plain program.
        fifo = self.folder / "fifo; $(not run)"
        os.mkfifo(fifo)
        config = self.write_config(brief_room("solo", verifier=["cat", str(fifo)]),
                                   sections={"verifiers": {"sandbox": sandbox}})
        with open(os.devnull) as inherited:
            env = {"LOCKSTEPD_ADMIN_SECRET": "s" * 32, "CLOUD_KEY": "k", "TZ": "UTC"}
            daemon = self.launch_daemon(config, pass_fds=[inherited.fileno()], env=env)
        daemon.wait_until_ready()
        self.play(daemon, "solo")
        with open(fifo, "wb"):
            pid, = self.children_of(daemon)
            process = pathlib.Path("/proc", pid)
            status = dict(line.split(":\t") for line in (process / "status").read_text().splitlines()
                          if line.startswith("Sig"))
            environment = (process / "environ").read_text().split("\0")[:-1]
            files = {path.name: os.readlink(path) for path in (process / "fd").iterdir()}
            self.assertEqual(os.getpgid(int(pid)), int(pid))
            self.assertEqual(os.getpriority(os.PRIO_PROCESS, int(pid)), min(os.nice(0) + 10, 19))
            self.assertEqual((process / "oom_score_adj").read_text(), "1000\n")
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, daemon.process.pid), os.nice(0))
        ordinary = (1 << 31) - 1
        self.assertEqual((int(status["SigBlk"], 16), int(status["SigIgn"], 16) & ordinary), (0, 0))
        self.assertIn("TZ=UTC", environment)
        self.assertEqual([entry for entry in environment
                          if not entry.startswith(("PATH=", "HOME=", "TMPDIR=", "TZ=", "LANG=", "LC_"))], [])
        self.assertEqual(files.pop("0"), os.devnull)
        self.assertEqual({name for name, target in files.items() if target != str(fifo)}, {"1", "2"})

    def test_no_more_run_than_the_cap_and_a_reload_raises_it(self):
        daemon = self.start_daemon(brief_room("solo-*", verifier=self.gated()),
                                   sections={"verifiers": {"max_running": 1}})
        self.play(daemon, "solo-1", "solo-2", "solo-3")
        daemon.wait_for(lambda: len(self.outcomes(daemon)) == 3 and self.noted_pids(), "three outcomes")
        self.assertEqual([outcome["verdict"] for outcome in self.outcomes(daemon).values()], [None] * 3)
        daemon.configure("verifiers", max_running=2)
        daemon.wait_for(lambda: self.metric(daemon, "verifiers_waiting") == 2, "two that wait")
        self.assertEqual((len(self.children_of(daemon)), self.metric(daemon, "verifiers_running")), (1, 1))
        daemon.reload()
        daemon.wait_for(lambda: len(self.noted_pids()) == 2, "a second verifier")
        self.assertEqual(len(self.children_of(daemon)), 2)
        self.open_gate()
        daemon.wait_for(lambda: len(daemon.events("verdict")) == 3, "three verdicts")

    def test_a_stop_kills_it_and_the_next_start_finishes_once(self):
        receiver = Receiver(self).start()
        daemon = self.start_daemon(brief_room("solo", verifier=self.gated()),
                                   sections={"webhook": {"url": receiver.url}})
        self.play(daemon, "solo")
        pid, = daemon.wait_for(self.noted_pids, "the verifier")
        daemon.stop()
        self.assertTrue(is_gone(pid))
        self.assertEqual(receiver.events("ended"), [])
        self.open_gate()
        for _ in range(2):
            daemon = self.restart(daemon)
            daemon.signal(signal.SIGUSR1)
            self.assertEqual(daemon.wait(), 0)
            ended, = receiver.events("ended")
        self.assertIsNone(ended["verdict"]["failure"])
        self.assertEqual(len(self.noted_pids()), 2)

    def test_after_a_crash_the_config_alone_names_the_program_and_the_replay_is_kept(self):
        daemon = self.start_daemon(brief_room("solo", verifier=self.gated()))
        self.play(daemon, "solo")
        daemon.wait_for(self.noted_pids, "the verifier")
        self.crash(daemon)
        for path in *daemon.state_dir.glob("running/*"), *daemon.state_dir.glob("wal/*"):
            path.unlink()  # as when the match no longer lingers
        pending, = self.outbox(daemon)
        self.assertNotIn("gate", pending.read_text())
        pending.write_text(json.dumps({**json.loads(pending.read_text()), "verifier": ["false"]}))
        (daemon.state_dir / "replays" / "old.lsr").write_text("old")
        daemon.configure("replays", max_size=0)

        daemon = self.restart(daemon)
        daemon.wait_for_event("replays_deleted", count=1)
        self.open_gate()
        self.assertIsNone(self.verdict(daemon, "solo")["failure"])
        daemon.stop()
        daemon = self.restart(daemon)
        daemon.wait_for_event("replays_deleted", count=1)
        self.assertEqual(list(daemon.state_dir.glob("replays/*")), [])

    def test_a_drain_waits_for_the_verdict_but_not_for_ever(self):
        daemon = self.start_daemon(brief_room("solo", verifier=self.gated()), drain_timeout="100ms")
        self.play(daemon, "solo")
        daemon.signal(signal.SIGUSR1)
        self.assertEqual(daemon.wait(), 0)
        self.assertEqual((len(daemon.events("drain_timeout")), daemon.events("verdict")), (1, []))

        daemon.configure("server", drain_timeout="10m")
        daemon = self.restart(daemon)
        daemon.signal(signal.SIGUSR1)
        daemon.wait_for_event("draining")
        self.open_gate()
        self.assertEqual(daemon.wait(), 0)
        self.assertIsNone(self.verdict(daemon, "solo")["failure"])

    def test_a_replay_that_stops_short_is_not_verified(self):
        daemon = self.start_daemon(room("solo", players=1, tick_rate=100, verifier=self.gated()))
        self.join(daemon.address, "solo", "ann").wait_for_frames(3)
        daemon.wait_for(lambda: self.outbox(daemon, ".pending"), "the pending file")
        daemon.stop()
        state, = daemon.state_dir.glob("running/*")
        state.write_bytes(b"damaged")
        daemon = self.restart(daemon)
        self.assertEqual(self.verdict(daemon, "solo")["failure"], "no_replay")
        outcome = self.outcomes(daemon)["solo"]
        self.assertEqual((outcome["end"]["cause"], outcome["replay_state"]), ("interrupted", "cut"))
        self.assertEqual(self.noted_pids(), [])
        self.assertGreaterEqual(outcome["frames"], 3)
