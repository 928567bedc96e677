"""Usage: soak.py CROWD [MINUTES], as `./dev check soak` runs it.

A real daemon serves 1,000 players who come and go (crowd.c), through reloads and restarts. It fails unless
every input comes back once and in order, memory, descriptors and disk level off within each long-lived
process, and the last process gives everything back once the players have gone.
"""
import collections
import contextlib
import http.client
import http.server
import json
import os
import pathlib
import signal
import socket
import sys
import tempfile
import threading
import time

from harness import PATIENCE_S, WORKERS, Daemon, Program, parse_log_line
from trend import level_and_growth

PLAYERS = 1000
MINUTES_MIN, MINUTES_MAX = 4, 1440
ROUND_S = 1200  # short lives, and one that is long enough to tell a leak from the warm-up
SHORT_LIVES_END_BY = (signal.SIGTERM, signal.SIGKILL) * 2
SHORT_LIFE_S = 15
SAMPLE_S = 3
RELOAD_SAMPLES = 4
# Memory is the heap's high-water mark, which still creeps by a few percent. The other two follow the rate at
# which matches end, which a busy machine changes by a tenth.
GROWTH_MAX = {"memory_kib": 0.05, "descriptors": 0.25, "disk_kib": 0.25}
IDLE_DESCRIPTORS_SPARE = 4  # connections to the admin port and the backend that are just closing
GAUGES = "rooms", "members", "connections"
HARMLESS_WARNINGS = {"strained", "verdict"}  # a busy machine, and the verifier that says nothing
ROOM = {"players": 10, "tick_rate": 10, "late_join": True, "snapshot_age": "10s", "hash_interval": 10,
        "rejoin_timeout": "20s", "abandon_timeout": "15s", "linger": "10s"}

Sample = dict[str, float]


class Backend(http.server.BaseHTTPRequestHandler):
    """Takes the webhooks."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        pass


def free_port() -> int:
    """Below the ports that the kernel hands out, or a player might take it while the daemon is away."""
    for port in range(20000, 21000):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no free port")


def rooms(edition: int) -> list[dict[str, object]]:
    """The verifier gives no verdict, but the daemon does all that it does for one."""
    return [{**ROOM, "name": "open-*", "access": "open", "metadata": f"edition {edition}"},
            {**ROOM, "name": "token-*", "verifier": ["true"]}]


def size_of(path: pathlib.Path) -> int:
    try:
        return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size
    except FileNotFoundError:
        return 0


class Soak:
    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        backend = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Backend))
        threading.Thread(target=backend.serve_forever, daemon=True).start()
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lockstep-soak-"))
        self.config_path = pathlib.Path(folder) / "lockstepd.yaml"
        self.config_path.write_text(json.dumps({
            "server": {"listen": f"127.0.0.1:{free_port()}", "workers": WORKERS, "max_load": 1},
            "admin": {"listen": "127.0.0.1:0"}, "replays": {"max_size": "12MiB", "write_deadline": "10s"},
            "webhook": {"url": f"http://127.0.0.1:{backend.server_port}/"}, "rooms": rooms(0)}))
        self.cleanup = cleanup
        self.counts: collections.Counter[str] = collections.Counter()
        self.warnings: collections.Counter[str] = collections.Counter()
        self.failures: list[str] = []
        self.start_daemon()

    def start_daemon(self) -> None:
        self.daemon = Daemon(self.config_path)
        self.cleanup.callback(self.daemon.kill)
        self.daemon.wait_until_ready()
        self.admin = self.daemon.admin_address

    def stop_daemon(self, number: signal.Signals) -> None:
        if number == signal.SIGKILL:
            self.daemon.kill()
        else:
            self.daemon.stop(number)
        self.counts[number.name] += 1
        self.warnings.update(line["event"] for line in map(parse_log_line, self.daemon.errors.lines)
                             if line["level"] in ("warning", "error"))
        self.daemon.errors.lines.clear()

    def get(self, path: str) -> str:
        with contextlib.closing(http.client.HTTPConnection(self.admin, timeout=PATIENCE_S)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {self.daemon.admin_secret()}"})
            answer = connection.getresponse()
            text = answer.read().decode()
        assert answer.status == 200, f"{path} gave {answer.status} {text}"
        return text

    def sample(self) -> Sample:
        process = pathlib.Path(f"/proc/{self.daemon.process.pid}")
        sample = {"memory_kib": int((process / "status").read_text().split("RssAnon:")[1].split()[0]),
                  "descriptors": len(os.listdir(process / "fd")),
                  "disk_kib": size_of(self.daemon.state_dir) // 1024}
        metrics = dict(line.rsplit(" ", 1) for line in self.get("/metrics").splitlines() if line[0] != "#")
        return sample | {name: int(metrics[f"lockstepd_{name}"]) for name in GAUGES}

    def reload(self) -> None:
        self.counts["reloads"] += 1
        self.daemon.configure("rooms", rooms=rooms(self.counts["reloads"]))
        assert self.daemon.reload()["event"] == "reloaded", str(self.daemon)
        self.get("/v1/rooms")
        self.get("/v1/replays")

    def watch(self, crowd: Program, seconds: float) -> list[tuple[float, Sample]]:
        samples: list[tuple[float, Sample]] = []
        began = time.monotonic()
        for index in range(1, int(seconds // SAMPLE_S) + 1):
            assert crowd.is_running(), f"the players gave up: {crowd.errors.text}"
            time.sleep(max(0, began + index * SAMPLE_S - time.monotonic()))
            assert self.daemon.is_running(), f"the exit of {self.daemon}"
            samples.append((index * SAMPLE_S, self.sample()))
            if index % RELOAD_SAMPLES == 0:
                self.reload()
            if index * SAMPLE_S % 30 == 0:
                print(f"{index * SAMPLE_S:5} s  {describe(samples[-1][1])}", flush=True)
        return samples

    def judge(self, samples: list[tuple[float, Sample]]) -> None:
        for name, most in GROWTH_MAX.items():
            level, growth = level_and_growth([(seconds, sample[name]) for seconds, sample in samples])
            print(f"{name}: level {level:.0f}, growth {growth:+.1%} (at most {most:.0%})", flush=True)
            if growth > most:
                self.failures.append(f"{name} grew by {growth:.1%}")

    def play(self, crowd: Program, seconds: int) -> None:
        rounds = max(1, seconds // ROUND_S)
        for index in range(rounds):
            if index > 0:
                self.restart(signal.SIGKILL)
            for number in SHORT_LIVES_END_BY:
                self.watch(crowd, SHORT_LIFE_S)
                self.restart(number)
            self.judge(self.watch(crowd, seconds / rounds - len(SHORT_LIVES_END_BY) * SHORT_LIFE_S))

    def restart(self, number: signal.Signals) -> None:
        print(f"restart, by {number.name}", flush=True)
        self.stop_daemon(number)
        self.start_daemon()

    def check_all_is_given_back(self, fresh: Sample) -> None:
        """Ended matches linger, so that takes a while."""
        def leftovers() -> list[str]:
            sample = self.sample()
            extra = sample["descriptors"] - fresh["descriptors"]
            files = [*self.daemon.state_dir.glob("running/*"), *self.daemon.state_dir.glob("outbox/*")]
            return ([f"{sample[name]} {name}" for name in GAUGES if sample[name]] +
                    ([f"{extra} descriptors"] if extra > IDLE_DESCRIPTORS_SPARE else []) +
                    [str(path) for path in files])
        deadline = time.monotonic() + 2 * PATIENCE_S
        while (left := leftovers()) and time.monotonic() < deadline:
            time.sleep(1)
        print(f"   idle  {describe(self.sample())}")
        if left:
            self.failures.append(f"left over: {', '.join(left[:10])}")

    def run(self, crowd_path: str, seconds: int) -> None:
        fresh = self.sample()
        print(f"  fresh  {describe(fresh)}")
        crowd = Program([crowd_path, self.daemon.port, self.daemon.token_secret(), PLAYERS, seconds])
        self.cleanup.callback(crowd.kill)
        self.play(crowd, seconds)
        crowd.process.wait(3 * PATIENCE_S)
        assert crowd.wait() == 0, f"the players gave up: {crowd.errors.text}"
        totals = json.loads(crowd.output.text)
        self.check_all_is_given_back(fresh)
        print(describe({**totals, **self.counts}))
        self.stop_daemon(signal.SIGTERM)
        print(f"warnings: {describe(self.warnings)}")
        if totals["inputs_echoed"] != totals["inputs_sent"]:
            self.failures.append("inputs were lost")
        if totals["mean_players"] < 0.8 * PLAYERS:
            self.failures.append("too few players got to play")
        self.failures += [f"the daemon logged {event}" for event in self.warnings.keys() - HARMLESS_WARNINGS]


def describe(figures: dict[str, float]) -> str:
    return " ".join(f"{name}={value}" for name, value in figures.items())


def main(crowd_path: str, minutes: str = "20") -> int:
    if not (minutes.isdecimal() and MINUTES_MIN <= int(minutes) <= MINUTES_MAX):
        print(f"the soak takes {MINUTES_MIN} to {MINUTES_MAX} minutes", file=sys.stderr)
        return 2
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as cleanup:
        soak = Soak(cleanup)
        try:
            soak.run(crowd_path, 60 * int(minutes))
        except AssertionError as failure:
            soak.failures.append(str(failure))
    print("\n".join(f"FAILED: {failure}" for failure in soak.failures) or "passed")
    return 1 if soak.failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
