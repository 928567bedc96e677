"""`lockstepctl replay` on what the daemon recorded."""
import json
import struct
import zlib

from harness import LOCKSTEPCTL, ProgramTest, room


def blocks(data):
    """The end of each block, by the documented framing alone."""
    assert data[:12] == b"\x89LSR\r\n\x1a\n\0\0\0\2"
    start = 12
    while start < len(data):
        end = start + 4 + struct.unpack_from(">I", data, start)[0]
        assert struct.unpack_from(">I", data, end)[0] == zlib.crc32(data[start:end])
        start = end + 4
        yield start


def fnv1a(data):
    state = 0xcbf29ce484222325
    for byte in data:
        state = (state ^ byte) * 0x100000001b3 % 2**64
    return state


class ReplayTest(ProgramTest):
    def setUp(self):
        daemon = self.start_daemon(room("大厅", tick_rate=240, hash_interval=8, seed=2**64 - 1, metadata="沙丘"))
        options = "--commands", "--hash", "--game-version", "1.2"
        self.ann = self.join(daemon.address, "大厅", "安", *options, "--choice", "\x1b[2J", "--team", 3)
        bob = self.join(daemon.address, "大厅", "bob", *options)
        self.ann.type(b"move", b"/say a secret")
        bob.wait_for_frames(20)
        bob.type(b"/diverge")
        self.ann.wait_for_status("undecided")
        self.ann.type("/result 安赢了".encode())
        bob.type(b"/result \xff")
        self.assertEqual((self.ann.wait(), bob.wait()), (0, 0))
        daemon.stop()
        self.path, = daemon.state_dir.glob("replays/*.lsr")
        self.data = self.path.read_bytes()

    def replay(self, verb, *arguments):
        return self.run_program(LOCKSTEPCTL, "replay", verb, self.path, *arguments)

    def test_a_whole_replay_verifies_and_dumps_what_the_players_saw(self):
        verify, dump = self.replay("verify"), self.replay("dump")
        self.assertEqual((verify.status, dump.status, dump.errors.lines), (0, 0, []), str(verify))
        self.assertEqual(dump.output.lines, self.ann.output.lines)
        self.assertEqual(list(blocks(self.data))[-1], len(self.data))
        self.assertIn(struct.pack("<Q", fnv1a(dump.output.lines[0].encode() + b"\n")), self.data)
        self.assertNotIn(b"a secret", self.data)

    def test_info_tells_the_story_in_json(self):
        tool = self.replay("info", "--json")
        self.assertIn('"room":"大厅"', tool.output.text)
        info = json.loads(tool.output.text)
        self.assertLessEqual({"seed": str(2**64 - 1), "tick_rate": 240, "game_version": "1.2",
                              "metadata": "沙丘"}.items(), info.items())
        self.assertIn(f"match {info['match']} started", self.ann.errors.text)
        self.assertEqual([(who["name"], who["team"], who["choice"]["text"]) for who in info["players"]],
                         [("安", 3, "\x1b[2J"), ("bob", 0, "")])
        links = sorted((link["seat"], link["platform"], link["disconnects"]) for link in info["links"])
        self.assertEqual(links, [(0, "lockstepctl", 0), (1, "lockstepctl", 0)])
        self.assertEqual((info["frames"], info["inputs"]), (len(self.ann.frames()), 1))
        self.assertEqual((info["desyncs"][0]["seats"], info["desyncs"][0]["undecided"]), ([0, 1], True))
        self.assertEqual((info["end"]["outcome"], info["end"]["result"]), ("disputed", None))
        self.assertEqual([report["result"] for report in info["end"]["reports"]],
                         [{"data": "5a6J6LWi5LqG", "text": "安赢了"}, {"data": "/w=="}])
        self.assertEqual(info["file"], {"state": "whole", "good_bytes": len(self.data), "problem": None})

    def test_info_keeps_text_as_text_and_escapes_what_would_steer_a_terminal(self):
        text = self.replay("info").output.text
        for part in r'seat 0: "安", team 3, choice "\x1b[2J"', 'seat 0: "安赢了"', r'seat 1: "\xff"', "disputed":
            self.assertIn(part, text)
        self.assertNotIn("\x1b", text)

    def test_a_cut_or_damaged_replay_is_read_up_to_the_fault_which_is_named(self):
        good = list(blocks(self.data))[10]
        spoilt = {"cut": self.data[:good + 5],
                  "damaged": self.data[:good + 4] + bytes([self.data[good + 4] ^ 1]) + self.data[good + 5:]}
        for state, data in spoilt.items():
            self.path.write_bytes(data)
            verify, dump, info = self.replay("verify"), self.replay("dump"), self.replay("info", "--json")
            self.assertEqual((verify.status, dump.status, info.status), (1, 0, 0))
            fault = f"is {state} at byte {good}, after {len(dump.output.lines)} frames"
            for tool in verify, dump, info:
                self.assertIn(fault, tool.errors.text)
            self.assert_one_history(dump, self.ann)
            self.assertIsNone(json.loads(info.output.text)["end"])

    def test_what_is_no_replay_is_refused_by_every_command(self):
        for data in b"", b"notes, longer than a header", self.data[:11] + b"\3" + self.data[12:]:
            self.path.write_bytes(data)
            for verb in "info", "dump", "verify":
                tool = self.replay(verb)
                self.assertEqual((tool.status, tool.output.lines), (1, []))
                self.assertIn("cannot read", tool.errors.text)


class EventfulReplayTest(ProgramTest):
    def test_a_match_with_a_referee_a_latecomer_and_a_stop_is_recorded_whole(self):
        hall = room("hall", players=3, min_players=2, start_timeout="0s", late_join=True, tick_rate=120,
                    hash_interval=1, max_speed=2, result_grace="0s")
        daemon = self.start_daemon(hall)
        options = "--commands", "--hash"
        ann, bob = (self.join(daemon.address, "hall", name, *options) for name in ("ann", "bob"))
        token = self.mint_token(daemon, "hall", "judge", "--role", "referee")
        judge = self.join(daemon.address, "hall", None, "--token", token, *options)
        judge.wait_for_frames(5)
        self.join(daemon.address, "hall", "cat", "--choice", "elf")
        ann.wait_for_frame_event("joined", 2)
        judge.type(b"/speed 2", b"/kick 2")
        ann.wait_for_frame_event("kicked", 2)
        bob.type(b"/diverge")
        ann.wait_for_status("seat 1 diverged, by the referee")

        config = daemon.config_path
        daemon.configure("server", listen=daemon.address)
        daemon.stop()
        daemon = self.launch_daemon(config)
        judge.wait_for_more_frames(60)
        for terminal in judge, ann:
            terminal.type(b"/result draw")
        self.assertEqual(ann.wait(), 0)
        daemon.stop()

        path, = daemon.state_dir.glob("replays/*.lsr")
        self.assertEqual(self.run_program(LOCKSTEPCTL, "replay", "dump", path).output.lines, ann.output.lines)
        info = json.loads(self.run_program(LOCKSTEPCTL, "replay", "info", path, "--json").output.text)
        self.assertEqual((info["file"]["state"], info["end"]["result"]["text"]), ("whole", "draw"))
        self.assertEqual([who["joined_frame"] is None for who in info["players"]], [True, True, False])
