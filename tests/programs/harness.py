"""Runs the real programs for a test: a lockstepd on a temporary config, and lockstepctl against it.

ctest gives their paths in $LOCKSTEPD and $LOCKSTEPCTL. Tests wait for conditions and never for a time, so
PATIENCE_S only bounds how long a failure takes.
"""
import base64
import ctypes
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
import unittest

PATIENCE_S = 60
LOCKSTEPD = os.environ["LOCKSTEPD"]
LOCKSTEPCTL = os.environ["LOCKSTEPCTL"]
WORKERS = int(os.environ.get("LOCKSTEP_TEST_WORKERS", "1"))

# Time-outs that a loaded machine cannot trip. A test of one of them sets its own.
ROOM_DEFAULTS = {"access": "open", "disconnect_timeout": "10m", "loading_timeout": "1h",
                 "rejoin_timeout": "1h", "abandon_timeout": "1h"}

# What would reconfigure a daemon, or have it report to whatever runs the tests.
SERVICE_VARIABLES = ("LOCKSTEPD_", "NOTIFY_SOCKET", "WATCHDOG_", "CREDENTIALS_DIRECTORY", "AGONES_")

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_FOR_THREADS = 17, 0x4206, 0x4207, 0x40000000

SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")
LOG_FIELD = r' (\w+)=("(?:[^"\\]|\\.)*"|[^ "]+)'
LOG_LINE = re.compile(rf"\d{{4}}-\d\d-\d\dT[\d:.]{{12}}Z (error|warning|info|debug) (\w+)((?:{LOG_FIELD})*)")


def room(name, **settings):
    """One entry of a config's `rooms`."""
    return {"name": name, **ROOM_DEFAULTS, **settings}


def has_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        return False
    return True


def wait_until(condition, describe):
    """Returns the condition's first true value. `describe` is text, or gives it when the wait fails."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {describe() if callable(describe) else describe}")
        time.sleep(0.005)
    return value


def parse_log_line(text):
    """A dict of the line's fields, with "level" and "event". Quotes are removed and escapes are kept."""
    match = LOG_LINE.fullmatch(text)
    if not match:
        return {"level": None, "event": None}
    fields = {key: value[1:-1] if value[0] == '"' else value
              for key, value in re.findall(LOG_FIELD, match[3])}
    return {**fields, "level": match[1], "event": match[2]}


class Lines:
    """Collects the lines of a pipe on a thread of its own, so that the writer never blocks."""

    def __init__(self, pipe):
        self.lines = []
        self._thread = threading.Thread(target=self._collect, args=(pipe,), daemon=True)
        self._thread.start()

    def _collect(self, pipe):
        with pipe or open(os.devnull, "rb") as source:
            for line in source:
                self.lines.append(line.decode(errors="backslashreplace").removesuffix("\n"))

    def finish(self):
        self._thread.join(PATIENCE_S)

    @property
    def text(self):
        return "\n".join(self.lines)


class Program:
    """A running process, with `output` and `errors` collected unless the options send them elsewhere."""

    def __init__(self, arguments, env=None, **options):
        inherited = {key: value for key, value in os.environ.items()
                     if not key.startswith(SERVICE_VARIABLES)}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([str(argument) for argument in arguments],
                                        env={**inherited, **(env or {})}, **{**pipes, **options})
        self.output = Lines(self.process.stdout)
        self.errors = Lines(self.process.stderr)

    def __str__(self):
        return f"{' '.join(self.process.args)}, which said:\n{self.errors.text[-4000:]}"

    def is_running(self):
        return self.process.poll() is None

    def wait_for(self, condition, what):
        """Like wait_until(), but fails at once if the program exits without meeting the condition."""
        def check():
            if self.is_running():
                return condition()
            self.wait()
            value = condition()
            assert value, f"exit status {self.process.returncode} before {what} from {self}"
            return value
        return wait_until(check, lambda: f"{what} from {self}")

    def signal(self, number):
        self.process.send_signal(number)

    def suspend(self):
        """Returns once the process has really stopped."""
        self.signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def resume(self):
        self.signal(signal.SIGCONT)

    def close_input(self):
        if self.process.stdin:
            try:
                self.process.stdin.close()
            except BrokenPipeError:
                pass

    def wait(self):
        """Returns the exit status. A sanitizer's report fails the test, whatever the status."""
        wait_until(lambda: not self.is_running(), lambda: f"the exit of {self}")
        self.close_input()
        self.output.finish()
        self.errors.finish()
        assert not SANITIZER_REPORT.search(self.errors.text), str(self)
        return self.process.returncode

    def kill(self):
        self.process.kill()
        self.wait()


class Daemon(Program):
    """A lockstepd. Once it is ready, `addresses` are those that it listens on, as HOST:PORT."""

    def __init__(self, config_path, **options):
        super().__init__([LOCKSTEPD, "--config", config_path], **options)
        self.config_path = config_path
        self.state_dir = config_path.parent / "state"
        self.addresses = []

    def wait_until_ready(self):
        self.wait_for_event("ready")
        self.addresses = [event["address"] for event in self.events("listening")]

    @property
    def address(self):
        return self.addresses[0]

    @property
    def port(self):
        return int(self.address.rpartition(":")[2])

    @property
    def admin_address(self):
        return self.events("admin_listening")[0]["address"]

    @property
    def websocket_address(self):
        return self.events("websocket_listening")[0]["address"]

    def threads(self, name):
        """The ids of its threads that have this name."""
        tasks = pathlib.Path(f"/proc/{self.process.pid}/task").iterdir()
        return [int(task.name) for task in tasks if (task / "comm").read_text().strip() == name]

    def admin_secret(self):
        return (self.state_dir / "admin.secret").read_text().rstrip()

    def configure(self, section, **keys):
        """Changes the config file, for the next reload or start. For "rooms", give `rooms`."""
        config = json.loads(self.config_path.read_text(encoding="utf-8"))
        config[section] = keys["rooms"] if section == "rooms" else {**config.get(section, {}), **keys}
        self.config_path.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")

    def reload(self):
        """By SIGHUP. Returns the log's line about it: "reloaded", or the first "reload_failed"."""
        def answers():
            return [line for line in map(parse_log_line, self.errors.lines[seen:])
                    if line["event"] in ("reloaded", "reload_failed")]
        seen = len(self.errors.lines)
        self.signal(signal.SIGHUP)
        return self.wait_for(answers, "the answer to a reload")[0]

    def token_secret(self):
        return (self.state_dir / "token.secret").read_text().rstrip()

    def events(self, event, **fields):
        """The log's lines of one event, as parse_log_line() gives them, that have these fields."""
        wanted = {"event": event, **{key: str(value) for key, value in fields.items()}}
        return [line for line in map(parse_log_line, self.errors.lines) if wanted.items() <= line.items()]

    def wait_for_event(self, event, **fields):
        return self.wait_for(lambda: self.events(event, **fields), f"{event} {fields}")[0]

    def stop(self, number=signal.SIGTERM):
        """Stops it, if it still runs, and asserts a clean exit."""
        # In this order: a SIGCONT during the exit cancels the stop that LeakSanitizer waits for.
        self.resume()
        self.signal(number)
        try:
            assert self.wait() == 0, f"exit status {self.process.returncode} from {self}"
        finally:
            self.process.kill()


class Terminal(Program):
    """A `lockstepctl connect`. A `launcher` is a command that becomes it, such as nohup."""

    def __init__(self, address, *arguments, launcher=(), **options):
        super().__init__([*launcher, LOCKSTEPCTL, "connect", address, *arguments], **options)
        self._frames = []

    def type(self, *lines):
        self.write(b"".join(line + b"\n" for line in lines))

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def frames(self):
        self._frames += map(json.loads, self.output.lines[len(self._frames):])
        return self._frames

    def inputs(self, seat):
        """The data of the seat's inputs so far."""
        return [data for _, data in self.stamped_inputs(seat)]

    def stamped_inputs(self, seat):
        """The same, as (frame number, data)."""
        return [(frame["frame"], base64.b64decode(entry["data"], validate=True))
                for frame in self.frames() for entry in frame["inputs"] if entry["seat"] == seat]

    def frame_events(self):
        """The events so far, as (type, seat)."""
        return [(event["type"], event["seat"]) for frame in self.frames() for event in frame["events"]]

    def wait_for_status(self, text):
        self.wait_for(lambda: text in self.errors.text, repr(text))

    def wait_for_frames(self, count):
        self.wait_for(lambda: len(self.output.lines) >= count, f"{count} frames")

    def wait_for_more_frames(self, count):
        self.wait_for_frames(len(self.output.lines) + count)

    def wait_for_input(self, seat, data):
        self.wait_for(lambda: data in self.inputs(seat), f"the input {data[:40]}")

    def wait_for_frame_event(self, kind, seat):
        self.wait_for(lambda: (kind, seat) in self.frame_events(), f"the event {kind} of seat {seat}")


class ProgramTest(unittest.TestCase):
    """Whatever a test starts through these methods ends with the test."""

    def make_folder(self):
        folder = tempfile.TemporaryDirectory(prefix="lockstep-test-")
        self.addCleanup(folder.cleanup)
        return pathlib.Path(folder.name)

    def write_config(self, *rooms, log_level="debug", sections=None, disk=None, **server):
        """In a new folder, or on a disks.Disk, with the state folder beside it. `server` holds that section's
        keys, and `sections` maps others to theirs."""
        path = (disk.path if disk else self.make_folder()) / "lockstepd.yaml"
        config = {"server": {"listen": "127.0.0.1:0", "workers": WORKERS, "max_load": 1, **server},
                  "log": {"level": log_level}, "rooms": rooms,
                  "admin": {"listen": "127.0.0.1:0"},
                  "replays": {"write_deadline": "10s"}}  # so that a busy machine is not a failing disk
        for name, keys in (sections or {}).items():
            config[name] = {**config.get(name, {}), **keys}
        path.write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        return path

    def launch_daemon(self, config_path, **options):
        """Does not wait for it. The test fails unless it exits cleanly in the end."""
        daemon = Daemon(config_path, **options)
        self.addCleanup(daemon.stop)
        return daemon

    def start_daemon(self, *rooms, **settings):
        daemon = self.launch_daemon(self.write_config(*rooms, **settings))
        daemon.wait_until_ready()
        return daemon

    def restart_with_workers(self, daemon, workers, how=signal.SIGTERM):
        daemon.configure("server", workers=workers, listen=daemon.address)
        if how == signal.SIGKILL:
            daemon.kill()
            daemon.process.returncode = 0
        else:
            daemon.stop()
        successor = self.launch_daemon(daemon.config_path)
        successor.wait_until_ready()
        return successor

    def run_program(self, *arguments, **options):
        """Returns the Program, and its exit status in `status`, once it has exited."""
        program = Program(arguments, **{"stdin": subprocess.DEVNULL, **options})
        self.addCleanup(program.kill)
        program.status = program.wait()
        return program

    def connect(self, address, room_name, player, *arguments, **options):
        """Does not wait for the join. `player` may be None."""
        named = ("--player", player) if player is not None else ()
        terminal = Terminal(address, "--room", room_name, *named, *arguments, **options)
        self.addCleanup(terminal.kill)
        return terminal

    def join(self, address, room_name, player, *arguments, **options):
        """Waits for the join, so that seats follow the order of the calls."""
        terminal = self.connect(address, room_name, player, *arguments, **options)
        terminal.wait_for_status("lockstepctl: joined ")
        return terminal

    def hold_threads(self, daemon, name):
        """Stops the daemon's threads of this name, as a debugger would. Returns what lets them go on."""
        threads = daemon.threads(name)
        ptrace = ctypes.CDLL(None).ptrace

        def hold_in_system_call(thread):
            """Elsewhere it might hold a lock that the other threads need."""
            if ptrace(PTRACE_SEIZE, thread, None, None) != 0:
                self.skipTest("this system does not allow ptrace")
            ptrace(PTRACE_INTERRUPT, thread, None, None)
            os.waitpid(thread, WAIT_FOR_THREADS)
            is_outside = pathlib.Path(f"/proc/{thread}/syscall").read_text().startswith("-1")
            if is_outside:
                ptrace(PTRACE_DETACH, thread, None, None)
            return not is_outside

        def release():
            for thread in threads:
                ptrace(PTRACE_DETACH, thread, None, None)
        self.addCleanup(release)
        self.assertTrue(threads, name)
        for thread in threads:
            daemon.wait_for(lambda: hold_in_system_call(thread), f"a pause of {name}")
        return release

    def mint_token(self, daemon, room_name, player, *arguments):
        tool = self.run_program(LOCKSTEPCTL, "--config", daemon.config_path, "token", "--room", room_name,
                                "--player", player, *arguments)
        self.assertEqual(tool.status, 0, str(tool))
        return tool.output.text

    def assert_closed(self, terminal, how, reason):
        """`how` is "cannot join" or "cut off"."""
        self.assertEqual(terminal.wait(), 1, str(terminal))
        self.assertIn(f"lockstepctl: {how} ({reason}): ", terminal.errors.text)

    def assert_refused(self, terminal, reason):
        self.assert_closed(terminal, "cannot join", reason)
        self.assertEqual(terminal.output.lines, [])

    def assert_frame_counts(self, daemon, expected):
        """Of matches that ran to their max_duration: `expected` maps terminals to counts. Stops the daemon,
        to learn whether the machine stalled it, which rightly makes for fewer frames."""
        daemon.stop()
        stalled = any("stalls" in line for line in daemon.events("strained"))
        for terminal, count in expected.items():
            (self.assertLessEqual if stalled else self.assertEqual)(len(terminal.frames()), count)

    def assert_one_history(self, *terminals):
        """Each has printed frames from 0 without a gap, and the same bytes as the others, as far as it is."""
        histories = [list(terminal.output.lines) for terminal in terminals]
        longest = max(histories, key=len)
        self.assertEqual([json.loads(line)["frame"] for line in longest], list(range(len(longest))))
        for history in histories:
            self.assertTrue(history)
            self.assertTrue(history == longest[:len(history)], "the members' frames differ")
