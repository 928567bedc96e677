"""Matches and rooms, as their members see them."""
import re
import signal

from harness import ProgramTest, room


class MatchTest(ProgramTest):
    def test_two_terminals_see_the_same_frames_from_zero(self):
        daemon = self.start_daemon(room("demo"))
        ann = self.join(daemon.address, "demo", "ann")
        bob = self.join(daemon.address, "demo", "bob")
        ann.type(b"move")
        bob.type(b"fire")
        for terminal in ann, bob:
            terminal.wait_for_input(0, b"move")
            terminal.wait_for_input(1, b"fire")
        self.assert_one_history(ann, bob)
        self.assertRegex(ann.output.text, r'(?m)^\{"frame":\d+,"inputs":\[\{"seat":0,"client_frame":\d+,'
                                          r'"data":"bW92ZQ=="\}.*\],"events":\[\]\}$')

    def test_lines_typed_in_the_lobby_are_kept_for_the_start(self):
        daemon = self.start_daemon(room("demo"))
        ann = self.join(daemon.address, "demo", "ann")
        ann.type(b"early")
        ann.wait_for_status("waiting for players: 1 of 2")
        self.assertEqual(ann.output.lines, [])
        self.join(daemon.address, "demo", "bob").wait_for_input(0, b"early")

    def test_members_are_told_the_same_match_and_the_configured_seed(self):
        daemon = self.start_daemon(room("demo", seed=2**64 - 1))
        terminals = [self.join(daemon.address, "demo", name) for name in ("ann", "bob")]
        match = daemon.wait_for_event("match_started")["match"]
        for terminal in terminals:
            terminal.wait_for_status(" started: ")
            self.assertIn(f"match {match} started: 2 of 2 seats, 30 Hz, seed {2**64 - 1}",
                          terminal.errors.text)

    def test_a_standing_room_reopens_after_its_time_limit(self):
        daemon = self.start_daemon(room("duel", tick_rate=50, max_duration="200ms"))
        starts = set()
        for _ in range(2):
            terminals = [self.join(daemon.address, "duel", name) for name in ("ann", "bob")]
            for terminal in terminals:
                self.assertEqual(terminal.wait(), 0)
                self.assertIn("the match has ended (time_limit)", terminal.errors.text)
                starts.add(re.search(r"match (\w+) started.*seed (\d+)", terminal.errors.text).groups())
            self.assert_one_history(*terminals)
        self.assertEqual([len(set(column)) for column in zip(*starts)], [2, 2])

    def test_a_pattern_makes_a_separate_room_of_each_name(self):
        daemon = self.start_daemon(room("ranked-*", players=1))
        terminals = {name: self.join(daemon.address, name, "ann") for name in ("ranked-1", "ranked-大厅")}
        for name, terminal in terminals.items():
            terminal.type(name.encode())
        for name, terminal in terminals.items():
            terminal.wait_for_input(0, name.encode())
            terminal.wait_for_more_frames(3)
            self.assertEqual(terminal.inputs(0), [name.encode()])

    def test_rooms_run_side_by_side_each_at_its_own_rate(self):
        rates = (7, 30, 144, 240)
        daemon = self.start_daemon(*(room(f"r{rate}", players=1, tick_rate=rate, max_duration="1s")
                                     for rate in rates))
        terminals = [self.connect(daemon.address, f"r{rate}", "ann") for rate in rates]
        for terminal in terminals:
            self.assertEqual(terminal.wait(), 0)
            self.assert_one_history(terminal)
        self.assert_frame_counts(daemon, dict(zip(terminals, rates)))

    def test_a_late_spectator_sees_everything_and_causes_nothing(self):
        daemon = self.start_daemon(room("solo", players=1, tick_rate=120))
        ann = self.join(daemon.address, "solo", "ann")
        ann.type(b"before")
        ann.wait_for_input(0, b"before")
        eve = self.join(daemon.address, "solo", "eve", "--spectate")
        eve.type(b"heckle")
        ann.type(b"after")
        eve.wait_for_input(0, b"after")
        eve.signal(signal.SIGINT)
        daemon.wait_for_event("left", player="eve", role="spectator")
        ann.type(b"last")
        ann.wait_for_input(0, b"last")
        eve.wait()
        self.assert_one_history(ann, eve)
        self.assertEqual(sum(len(frame["inputs"]) for frame in ann.frames()), 3)
        self.assertEqual(ann.frame_events(), [])

    def test_a_late_joiner_takes_the_vacant_seat_and_gets_the_whole_history(self):
        daemon = self.start_daemon(room("drop-in", late_join=True))
        ann = self.join(daemon.address, "drop-in", "ann")
        self.join(daemon.address, "drop-in", "bob", "--frames", 2)
        ann.wait_for_frame_event("left", 1)
        cat = self.join(daemon.address, "drop-in", "cat")
        cat.type(b"hello")
        for terminal in ann, cat:
            terminal.wait_for_input(1, b"hello")
        self.assert_one_history(ann, cat)
        self.assertEqual(ann.frame_events(), [("left", 1), ("joined", 1)])
        self.assertIn('"player":{"name":"cat"', ann.output.text)
