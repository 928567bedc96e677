"""What the tests of lockstep-td share: bots, a terminal to play in, and replays made to order."""
import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import zlib

import pyte

from harness import Program, ProgramTest, room

LOCKSTEP_TD = os.environ["LOCKSTEP_TD"]
REPLAY_HEADER = b"\x89LSR\r\n\x1a\n\0\0\0\1"


def blitz(name="td", **settings):
    """A room whose matches end within 1,200 frames."""
    return room(name, **{"tick_rate": 240, "metadata": "blitz", "result_grace": "0s", **settings})


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def field(tag, value):
    if isinstance(value, int):
        return varint(tag << 3) + varint(value)
    return varint(tag << 3 | 2) + varint(len(value)) + value


def block(records):
    body = struct.pack(">I", len(records)) + records
    return body + struct.pack(">I", zlib.crc32(body))


def frame_record(inputs):
    sizes = b"".join(varint(len(data)) for _, data in inputs)
    columns = (bytes(seat for seat, _ in inputs), sizes, bytes(len(inputs)), b"".join(d for _, d in inputs))
    return field(1, b"".join(field(tag, column) for tag, column in enumerate(columns, 1) if column))


def make_replay(frames, names=("ann", "bob"), version="td 1", tick_rate=30):
    """Each frame is a list of (seat, bytes), in seat order."""
    players = b"".join(field(5, field(1, seat) + field(2, name.encode())) for seat, name in enumerate(names))
    start = (field(1, bytes(range(16))) + field(3, tick_rate) + field(4, len(names)) + players
             + field(6, b"td") + field(7, version.encode()) + field(9, 30))
    return (REPLAY_HEADER + block(field(32, field(1, 1)) + field(2, start))
            + b"".join(block(frame_record(inputs)) for inputs in frames)
            + block(field(3, field(1, 1) + field(2, len(frames)))))


class Screen(Program):
    """A program in a pseudo-terminal of its own, and what that terminal shows."""

    def __init__(self, arguments, columns=80, rows=24, **options):
        self.master, self.slave = pty.openpty()
        self.first_mode = termios.tcgetattr(self.slave)
        self.written = b""
        self._screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self._shown = 0
        self._set_size(columns, rows)
        super().__init__(arguments, stdin=self.slave, stdout=self.slave, start_new_session=True, **options)
        self._reader = threading.Thread(target=self._collect, daemon=True)
        self._reader.start()

    def __str__(self):
        return f"{super().__str__()}\nand showed:\n{self.text}"

    def _set_size(self, columns, rows):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def _collect(self):
        try:
            while data := os.read(self.master, 65536):
                self.written += data
        except OSError:
            pass  # the other end has closed

    def resize(self, columns, rows):
        self._screen.resize(rows, columns)
        self._set_size(columns, rows)

    @property
    def text(self):
        fresh = self.written[self._shown:]
        self._shown += len(fresh)
        self._stream.feed(fresh)
        return "\n".join(self._screen.display)

    def press(self, keys):
        os.write(self.master, keys.encode())

    def wait_for_text(self, pattern):
        return self.wait_for(lambda: re.search(pattern, self.text), repr(pattern))

    def frame(self):
        return int(self.wait_for_text(r"frame (-?\d+) ")[1])

    def is_restored(self):
        last_switch = re.findall(rb"\033\[\?25[hl]\033\[\?1049l|\033\[\?1049h", self.written)[-1:]
        return termios.tcgetattr(self.slave) == self.first_mode and last_switch == [b"\033[?25h\033[?1049l"]

    def close(self):
        self.process.terminate()
        self.resume()
        self.wait()
        os.close(self.slave)
        self._reader.join()
        os.close(self.master)


class GameTest(ProgramTest):
    def start_bot(self, daemon, player, *arguments, room_name="td"):
        """Waits for the join, so that seats follow the order of the calls."""
        bot = Program([LOCKSTEP_TD, "bot", daemon.address, "--room", room_name, "--player", player,
                       *arguments], stdin=subprocess.DEVNULL)
        self.addCleanup(bot.kill)
        bot.wait_for(lambda: "joined" in bot.errors.text, "the join")
        return bot

    def last_word(self, bot):
        self.assertEqual(bot.wait(), 0, str(bot))
        [line] = bot.output.lines
        return json.loads(line)

    def open_screen(self, *arguments, **options):
        screen = Screen(arguments, **options)
        self.addCleanup(screen.close)
        return screen

    def save(self, data):
        path = self.make_folder() / "match.lsr"
        path.write_bytes(data)
        return path

    def verify(self, path):
        """The finished Program, with its JSON lines in `states`."""
        verifier = self.run_program(LOCKSTEP_TD, "verify", path)
        verifier.states = [json.loads(line) for line in verifier.output.lines]
        return verifier

    def verify_recording(self, daemon):
        daemon.stop()
        [path] = daemon.state_dir.glob("replays/*.lsr")
        verifier = self.verify(path)
        self.assertEqual(verifier.status, 0, str(verifier))
        return verifier
