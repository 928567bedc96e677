"""The daemon's log: never in the way, never a secret, and never anything but lines of text."""
import fcntl
import json
import os
import pathlib
import signal

from harness import LOCKSTEPCTL, Lines, ProgramTest, parse_log_line, room

SOLO = room("solo", players=1, tick_rate=240)


class LogTest(ProgramTest):
    def start_with_unread_log(self):
        """Returns the daemon, its address, and both ends of its standard error, which is empty."""
        reading, writing = (open(end, mode, buffering=0) for end, mode in zip(os.pipe(), ("rb", "wb")))
        self.addCleanup(reading.close)
        self.addCleanup(writing.close)
        daemon = self.launch_daemon(self.write_config(SOLO), stderr=writing)
        os.set_blocking(reading.fileno(), False)
        text = bytearray()

        def is_ready():
            text.extend(reading.read(4096) or b"")
            return b" ready " in text and text.endswith(b"\n")
        daemon.wait_for(is_ready, "ready")
        os.set_blocking(reading.fileno(), True)
        lines = map(parse_log_line, text.decode().splitlines())
        address = next(line["address"] for line in lines if line["event"] == "listening")
        return daemon, address, reading, writing

    def assert_serves(self, address):
        ann = self.connect(address, "solo", "ann", "--frames", 30)
        self.assertEqual((ann.wait(), len(ann.frames())), (0, 30))

    @staticmethod
    def fill(pipe):
        pipe.write(b"\n" * fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 4096))
        pipe.close()

    def test_json_lines_keep_names_as_text_and_numbers_as_numbers(self):
        daemon = self.launch_daemon(self.write_config(SOLO), env={"LOCKSTEPD_LOG_FORMAT": "json"})

        def find(event):
            lines = map(json.loads, daemon.errors.lines)
            return next((line for line in lines if line["event"] == event), None)
        address = daemon.wait_for(lambda: find("listening"), "listening")["address"]
        self.join(address, "solo", '安","seat":9,"\\\u202e')
        joined = daemon.wait_for(lambda: find("joined"), "joined")
        self.assertEqual((joined["level"], joined["seat"], joined["player"]),
                         ("info", 0, r'安","seat":9,"\\xe2\x80\xae'))
        self.assertRegex(joined["time"], r"^\d{4}-\d\d-\d\dT[\d:.]{12}Z$")

    def test_the_journal_gets_levels_as_prefixes_and_no_other_stream_does(self):
        for is_journal in True, False:
            with self.subTest(is_journal), open(self.make_folder() / "log", "w+") as log:
                status = os.fstat(log.fileno())
                stream = f"{status.st_dev}:{status.st_ino + (not is_journal)}"
                daemon = self.launch_daemon(self.write_config(SOLO), stderr=log,
                                            env={"JOURNAL_STREAM": stream})
                written = pathlib.Path(log.name).read_text
                daemon.wait_for(lambda: "ready" in written(), "ready")
                daemon.config_path.unlink()
                daemon.signal(signal.SIGHUP)
                daemon.wait_for(lambda: "reload_failed" in written(), "the failure")
                for expected in (("\n<6>ready ", "\n<3>reload_failed ") if is_journal
                                 else ("Z info ready ", "Z error reload_failed ")):
                    self.assertIn(expected, written())

    def test_a_blocked_log_stops_no_frame_and_catches_up(self):
        daemon, address, reading, writing = self.start_with_unread_log()
        self.fill(writing)
        self.assert_serves(address)
        daemon.errors = Lines(reading)
        daemon.wait_for_event("joined", player="ann")
        daemon.stop()

    def test_a_blocked_log_does_not_prevent_a_stop(self):
        daemon, _, _, writing = self.start_with_unread_log()
        self.fill(writing)
        daemon.signal(signal.SIGTERM)
        self.assertEqual(daemon.wait(), 0)

    def test_a_log_whose_reader_has_gone_stops_no_frame(self):
        _, address, reading, _ = self.start_with_unread_log()
        reading.close()
        self.assert_serves(address)

    def test_a_match_is_a_few_lines_however_many_its_packets(self):
        daemon = self.start_daemon(SOLO, log_level="info", socket_buffer="64KiB")
        self.assert_serves(daemon.address)
        daemon.wait_for_event("match_ended")
        daemon.stop()
        events = [parse_log_line(line)["event"] for line in daemon.errors.lines]
        caused_by_a_slow_machine = ("strained", "rejected", "rejoined")
        self.assertEqual([event for event in events if event not in caused_by_a_slow_machine],
                         ["admin_listening", "listening", "ready", "joined", "match_started", "left",
                          "match_ended", "stopped"])

    def test_no_secret_token_ticket_or_input_is_logged_even_at_debug(self):
        daemon = self.start_daemon(room("ranked", players=1, access="token"), log_level="debug")
        token = self.run_program(LOCKSTEPCTL, "-c", daemon.config_path, "token", "--room", "ranked",
                                 "--player", "ann").output.text
        ticket = self.make_folder() / "ticket"
        first = self.join(daemon.address, "ranked", None, "--token", token, "--ticket-file", ticket)
        first.type(b"a private word")
        first.wait_for_input(0, b"a private word")
        terminals = [first, self.join(daemon.address, "ranked", None, "--ticket-file", ticket)]
        hidden = [*token.split(".")[1:], ticket.read_text().strip(), "a private word",
                  *(path.read_text().strip() for path in daemon.state_dir.glob("*.secret"))]
        for room_name, shown in ("other", token), ("ranked", token[:-9] + "A" * 9):
            terminals.append(self.connect(daemon.address, room_name, None, "--token", shown))
            self.assertEqual(terminals[-1].wait(), 1)
        daemon.stop()
        self.assertEqual(len({line["reason"] for line in daemon.events("refused")}
                             & {"bad_token", "token_mismatch"}), 2)
        said = "\n".join(program.errors.text for program in (daemon, *terminals))
        for text in hidden:
            for piece in text[:14], text[-14:]:
                self.assertNotIn(piece, said)
                self.assertNotIn(piece.encode().hex(), said)

    def test_hostile_names_stay_text(self):
        names = {'a" seat=9 x="': r'a\" seat=9 x=\"', "back\\": r"back\\", "%s%n%999d": "%s%n%999d",
                 "../../escape": "../../escape", "<b>$(x)`y`": "<b>$(x)`y`", "界" * 21: "界" * 21,
                 "a\u2028b\u202ec": r"a\xe2\x80\xa8b\xe2\x80\xaec"}
        daemon = self.start_daemon(room("*", players=1))
        for name, logged in names.items():
            with self.subTest(name):
                ann = self.connect(daemon.address, name, name, "--frames", 1)
                self.assertEqual(ann.wait(), 0)
                self.assertNotRegex(ann.errors.text, "[\u2028\u202e]")
                daemon.wait_for_event("joined", room=logged, player=logged, seat=0)
        daemon.stop()
        self.assertNotIn(None, [parse_log_line(line)["event"] for line in daemon.errors.text.splitlines()])
        self.assertEqual(list(daemon.config_path.parent.rglob("*escape*")), [])

    def test_a_hostile_name_stays_a_json_string_in_a_frame(self):
        name = '"}]}\\ \u2028'
        daemon = self.start_daemon(room("duel", late_join=True))
        ann = self.join(daemon.address, "duel", "ann")
        self.assertEqual(self.join(daemon.address, "duel", "bob", "--frames", 1).wait(), 0)
        ann.wait_for_frame_event("left", 1)
        self.join(daemon.address, "duel", name)
        ann.wait_for_frame_event("joined", 1)
        self.assertEqual([event["player"]["name"] for frame in ann.frames() for event in frame["events"]
                          if event["type"] == "joined"], [name])
