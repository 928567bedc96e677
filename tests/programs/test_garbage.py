"""Bad datagrams are counted and dropped, and a match does not notice."""
import collections
import os
import random

from harness import PATIENCE_S, ProgramTest, parse_log_line, room
from tap import Tap, loopback_socket

KNOCK, HELLO, DATA = 1, 3, 5


class GarbageTest(ProgramTest):
    def setUp(self):
        self.daemon = self.start_daemon(room("solo", players=1, tick_rate=120))
        self.stranger = loopback_socket()
        self.stranger.settimeout(PATIENCE_S)
        self.addCleanup(self.stranger.close)

    def send(self, datagrams):
        """Returns the answers. A knock after each few waits for the daemon, so that the kernel drops none."""
        answers = []
        for start in range(0, len(datagrams), 8):
            echo = os.urandom(16)
            for datagram in *datagrams[start:start + 8], bytes([1, KNOCK]) + bytes(46) + echo:
                self.stranger.sendto(datagram, ("127.0.0.1", self.daemon.port))
            while echo not in (answer := self.stranger.recv(2048)):
                answers.append(answer)
        return answers

    def stop_and_count(self):
        self.daemon.stop()
        counts = collections.Counter()
        for line in self.daemon.events("rejected"):
            counts.update({key: int(value) for key, value in line.items() if value.isdigit()})
        return counts

    def test_each_kind_is_counted_under_its_name_and_none_gets_a_line(self):
        kinds = {
            "size": [b"", b"\1", bytes([1, KNOCK]) + bytes(61), bytes([1, DATA]) + bytes(27),
                     *(bytes([1, KNOCK]).ljust(size, b"\0") for size in (1201, 1202, 9000))],
            "version": [b"GET / HTTP/1.1\r\n\r\n", bytes(100)],
            "type": [bytes([1, kind]) + bytes(98) for kind in (0, 2, 4, 6, 255)],
            "malformed": [bytes([1, HELLO]) + b"\xff" * 200],
            "unknown_connection": [bytes([1, DATA]) + bytes(1198)],
        }
        for datagrams in kinds.values():
            self.send(datagrams * 20)
        self.assertEqual(self.stop_and_count(), {kind: 20 * len(sent) for kind, sent in kinds.items()})
        self.assertLess(len(self.daemon.errors.lines), 10)

    def test_a_stranger_never_gets_more_bytes_than_it_sent(self):
        for kind in KNOCK, HELLO, DATA:
            for size in range(2, 100):
                for version in 1, 2:
                    answers = self.send([bytes([version, kind]).ljust(size, b"\0")])
                    self.assertLessEqual(sum(map(len, answers)), size)

    def test_random_cut_forged_and_replayed_datagrams_leave_a_match_as_it_was(self):
        tap = Tap(self, self.daemon)
        ann = self.join(tap.address, "solo", "ann")
        line = b"once" * 50
        ann.type(line)
        ann.wait_for_input(0, line)
        ann.wait_for(lambda: any(each[1] == DATA and len(each) > len(line) for each in tap.sent), "the tap")
        real = next(each for each in tap.sent if each[1] == DATA and len(each) > len(line))
        seeded = random.Random(1)
        bad = [real] * 10
        bad += [real[:size] for size in range(len(real))]
        bad += [real[:at] + bytes([real[at] ^ 1]) + real[at + 1:] for at in range(len(real))]
        bad += [bytes([1, seeded.choice((HELLO, DATA))]) + seeded.randbytes(seeded.randrange(1400))
                for _ in range(500)]
        self.send(bad)
        ann.type(b"after")
        ann.wait_for_input(0, b"after")
        self.assertEqual((ann.inputs(0), ann.frame_events()), ([line, b"after"], []))
        self.assert_one_history(ann)
        counts = self.stop_and_count()
        self.assertGreaterEqual(sum(counts.values()), len(bad))
        self.assertLessEqual({"size", "malformed", "unknown_connection", "forged", "replayed"}, set(counts))
        self.assertLess(len(self.daemon.errors.lines), 30)
        self.assertNotIn(None, [parse_log_line(each)["event"] for each in self.daemon.errors.lines])
