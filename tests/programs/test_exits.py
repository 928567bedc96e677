"""How `lockstepctl connect` ends, and what it makes of the streams that it is given."""
import fcntl
import os
import signal

from harness import LOCKSTEPCTL, Lines, ProgramTest, room
from tap import address_of, loopback_socket


class ExitTest(ProgramTest):
    def setUp(self):
        self.daemon = self.start_daemon(room("solo-*", players=1, tick_rate=240), room("duel", tick_rate=240),
                                        room("brief", players=1, tick_rate=100, max_duration="100ms"))

    def connect_to_pipe(self, room_name, *arguments):
        """Returns the terminal, and the unread end of its standard output."""
        reading, writing = os.pipe()
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
        terminal = self.join(self.daemon.address, room_name, "ann", *arguments, stdout=writing)
        os.close(writing)
        pipe = open(reading, "rb")
        self.addCleanup(pipe.close)
        self.addCleanup(terminal.kill)
        return terminal, pipe

    def run_in_shell(self, script, room_name):
        return self.run_program("/bin/sh", "-c", script, "sh", LOCKSTEPCTL, "connect", self.daemon.address,
                                "--room", room_name, "--player", "ann", "--frames", 5)

    def test_frames_prints_that_many_and_gives_up_the_seat(self):
        for count in 1, 25:
            ann = self.connect(self.daemon.address, f"solo-{count}", "ann", "--frames", count)
            self.assertEqual(ann.wait(), 0)
            self.assertEqual([frame["frame"] for frame in ann.frames()], list(range(count)))
            self.daemon.wait_for_event("left", room=f"solo-{count}", reason="left")

    def test_frames_is_exact_when_many_arrive_together(self):
        self.join(self.daemon.address, "solo-1", "ann").wait_for_frames(50)
        eve = self.connect(self.daemon.address, "solo-1", "eve", "--spectate", "--frames", 7)
        self.assertEqual(eve.wait(), 0)
        self.assertEqual(len(eve.frames()), 7)

    def test_a_match_that_ends_before_that_many_frames_is_no_failure(self):
        ann = self.connect(self.daemon.address, "brief", "ann", "--frames", 1000)
        self.assertEqual(ann.wait(), 0)
        self.assert_frame_counts(self.daemon, {ann: 10})

    def test_lines_that_the_end_of_the_match_overtook_are_counted(self):
        daemon = self.start_daemon(room("duel", tick_rate=100, max_duration="100ms", frame_budget_inputs=1))
        ann = self.join(daemon.address, "duel", "ann")
        ann.type(*[b"x"] * 100)
        self.join(daemon.address, "duel", "bob")
        self.assertEqual(ann.wait(), 0)
        self.assertIn(f"{100 - len(ann.inputs(0))} were not applied and 0 may not have been", ann.errors.text)

    def test_a_signal_gives_up_the_seat_and_shows_in_the_status(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            with self.subTest(number.name):
                name = f"solo-{number.name}"
                ann = self.join(self.daemon.address, name, "ann", launcher=("env", "--default-signal"))
                ann.signal(number)
                self.assertEqual(ann.wait(), 128 + number)
                self.daemon.wait_for_event("left", room=name, reason="left")

    def test_under_nohup_a_hangup_is_ignored(self):
        ann = self.join(self.daemon.address, "solo-1", "ann", launcher=("nohup",))
        ann.signal(signal.SIGHUP)
        ann.type(b"still here")
        ann.wait_for_input(0, b"still here")
        self.assertTrue(ann.is_running())

    def test_a_signal_ends_it_while_nobody_answers(self):
        with loopback_socket() as silent:
            ann = self.connect(address_of(silent), "duel", "ann")
            ann.wait_for_status(f"still trying to join {address_of(silent)}")
            ann.signal(signal.SIGTERM)
            self.assertEqual(ann.wait(), 128 + signal.SIGTERM)

    def test_a_stuck_reader_stops_no_input_and_misses_no_frame(self):
        ann, pipe = self.connect_to_pipe("duel")
        bob = self.join(self.daemon.address, "duel", "bob")
        bob.type(*[b"x" * 16000] * 20, b"that is more than the pipe and the queue hold")
        bob.wait_for_input(1, b"that is more than the pipe and the queue hold")
        ann.type(b"typed blind")
        bob.wait_for_input(0, b"typed blind")
        ann.output = Lines(pipe)
        ann.wait_for_input(0, b"typed blind")
        self.assert_one_history(ann, bob)

    def test_it_waits_for_a_slow_reader_after_the_match_has_gone(self):
        ann, pipe = self.connect_to_pipe("solo-1", "--frames", 150)
        self.daemon.wait_for_event("match_ended")
        ann.output = Lines(pipe)
        self.assertEqual(ann.wait(), 0)
        self.assertEqual([frame["frame"] for frame in ann.frames()], list(range(150)))

    def test_a_signal_ends_it_while_the_reader_is_stuck(self):
        ann, _ = self.connect_to_pipe("duel")
        self.join(self.daemon.address, "duel", "bob").wait_for_frames(150)
        ann.signal(signal.SIGTERM)
        self.assertEqual(ann.wait(), 128 + signal.SIGTERM)

    def test_a_reader_that_has_had_enough_ends_it_quietly(self):
        ann, pipe = self.connect_to_pipe("solo-1")
        self.assertTrue(pipe.readline())
        pipe.close()
        self.assertEqual(ann.wait(), 0)
        self.assertNotIn("cannot", ann.errors.text)
        self.daemon.wait_for_event("left", reason="left")

    def test_output_that_cannot_be_written_is_a_named_failure(self):
        for index, redirection in enumerate((">/dev/full", ">&-", "<&- >&-")):
            with self.subTest(redirection):
                ann = self.run_in_shell(f'exec "$@" {redirection}', f"solo-{index}")
                self.assertEqual(ann.status, 1)
                self.assertIn("cannot write to standard output: ", ann.errors.text)

    def test_it_plays_without_standard_input_or_error(self):
        ann = self.run_in_shell('exec "$@" <&- 2>&-', "solo-1")
        self.assertEqual((ann.status, len(ann.output.lines)), (0, 5))
        self.daemon.stop()
        self.assertEqual([line for line in self.daemon.events("rejected") if "version" in line], [],
                         "its status lines went into its socket")
