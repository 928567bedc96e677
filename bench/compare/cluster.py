"""What a cluster costs, and how long its players wait when a relay is killed or drained.

All runs are on loopback, with Freedoom's inputs. The relays share one core. Redis shares another with the
load generator, or has its own where there are three. Exits 1 if a target is missed, and 3 without a result.
"""
import argparse
import contextlib
import os
import pathlib
import secrets
import select
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from runs import ROOM_SIZE, START_TIMEOUT_S, TICK_RATE, Bench, Load, NoResult, Result, Server

ROOMS = [{"name": "bench-*", "access": "open", "players": ROOM_SIZE}]
TIME_LIMIT_S = 240
KILL_SECONDS = 5
DRAIN_SECONDS = 11
MIB = 1 << 20


def free_port(kind: socket.SocketKind) -> int:
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Cluster:
    """A Redis and its relays, which end with `stack`."""

    def __init__(self, bench: Bench, stack: contextlib.ExitStack, redis_core: int) -> None:
        self.bench, self.stack = bench, stack
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="lockstep-bench-"))
        self.secret = pathlib.Path(folder, "secret")
        self.secret.touch(0o600)
        self.secret.write_text(secrets.token_hex(32))
        self.port = free_port(socket.SOCK_STREAM)
        words = f"taskset -c {redis_core} redis-server --bind 127.0.0.1 --port {self.port}".split()
        process = stack.enter_context(
            subprocess.Popen([*words, "--dir", folder, "--save", ""], stdout=subprocess.PIPE, text=True)
        )
        stack.callback(process.kill)
        if not any("Ready to accept" in line for line in process.stdout or ()):
            raise NoResult("redis-server did not start")
        self.redis = Server(process.pid, f"127.0.0.1:{self.port}")

    def add_relay(self) -> Server:
        address = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
        return self.stack.enter_context(
            self.bench.lockstepd(
                ROOMS,
                {"redis": f"redis://{self.redis.address}", "advertise": address},
                listen=address,
                max_load=1,
                handshake_rate=4000,  # all players have one address, which gets half: the default of 2,000
                token_secret_files=str(self.secret),
                ticket_secret_file=str(self.secret),
            )
        )

    def redis_bytes(self) -> int:
        command = ["redis-cli", "-p", str(self.port), "INFO", "memory"]
        info = subprocess.check_output(command, text=True, timeout=START_TIMEOUT_S)
        return int(info.split("used_memory:")[1].split()[0])


class Runs:
    def __init__(self, programs: pathlib.Path, players: int) -> None:
        cores = sorted(os.sched_getaffinity(0))
        self.redis_core = cores[len(cores) // 2]
        self.bench = Bench(programs)
        self.bench.deadline = time.monotonic() + TIME_LIMIT_S
        self.players = players
        self.has_missed = False

    def show(self, name: str, value: float, unit: str, target: float | None = None) -> None:
        is_missed = target is not None and value > target
        self.has_missed |= is_missed
        verdict = "" if target is None else f"target {target:g} {unit}: {'MISSED' if is_missed else 'met'}"
        print(f"{name:46}{value:9.2f} {unit:4} {verdict}".rstrip(), flush=True)

    @contextlib.contextmanager
    def cluster(self) -> Iterator[Cluster]:
        self.bench.check_deadline()
        with contextlib.ExitStack() as stack:
            yield Cluster(self.bench, stack, self.redis_core)

    def leave(self, how: signal.Signals, seconds: int) -> tuple[Result, float]:
        """One relay has all the players when it gets the signal. Also gives the seconds until its exit."""
        with self.cluster() as cluster:
            first = cluster.add_relay()
            exit_s = float("inf")

            def act(second: int) -> None:
                nonlocal exit_s
                if second == 0:
                    cluster.add_relay()
                elif second == 1:
                    process = os.pidfd_open(first.pid)
                    began = time.monotonic()
                    os.kill(first.pid, how)
                    if select.select([process], [], [], seconds)[0]:
                        exit_s = time.monotonic() - began
                    os.close(process)

            load = Load(self.players, seconds + 1, "freedoom")
            return self.checked(self.bench.play("lockstepd", load, cluster.redis, first.address, act)), exit_s

    @staticmethod
    def checked(result: Result) -> Result:
        if result.report["refused"]:
            raise NoResult(f"{result.report['refused']} players were refused")
        if result.report["bottleneck"]:
            print("  (the load generator fell behind in a run, so the next delays are partly its own)")
        return result

    def kill(self) -> None:
        report = self.leave(signal.SIGKILL, KILL_SECONDS)[0].report
        self.show("relay killed: gap in frames, median", report["longest_gap_ms"]["p50"] / 1000, "s", 2)
        self.show("relay killed: gap in frames, worst", report["longest_gap_ms"]["max"] / 1000, "s", 3)
        self.show("relay killed: inputs lost", report["inputs_sent"] - report["inputs_echoed"], "", 0)

    def drain(self) -> None:
        """Round trips on loopback take no time, and frames are a tick apart anyway."""
        result, exit_s = self.leave(signal.SIGUSR1, DRAIN_SECONDS)
        for name, key in ("median", "p50"), ("worst", "max"):
            gap_ms = result.report["longest_gap_ms"][key] - 1000 / TICK_RATE
            self.show(f"planned move: gap beyond a tick, {name}", gap_ms, "ms", 100)
        self.show("drain: until the relay has exited", exit_s, "s", 10)

    def steady(self, load: Load) -> tuple[Result, float, float, float]:
        """Also gives Redis's share of a core, its bytes at the start and their growth a minute."""
        with self.cluster() as cluster:
            empty_bytes = cluster.redis_bytes()
            relay = cluster.add_relay()
            marks = []

            def mark(second: int) -> None:
                if second in (0, load.seconds):
                    marks.append((cluster.redis.cpu_ns(), cluster.redis_bytes()))

            result = self.checked(self.bench.play("lockstepd", load, relay, relay.address, mark))
        (start_ns, start_bytes), (end_ns, end_bytes) = marks
        growth = (end_bytes - start_bytes) * 60 / load.seconds
        return result, (end_ns - start_ns) / 1e9 / load.seconds, start_bytes - empty_bytes, growth

    def cost(self, pairs: int, seconds: int) -> None:
        load = Load(self.players, seconds, "freedoom")
        rows = []
        for _ in range(pairs):
            with self.bench.serve("lockstepd", load) as server:
                alone = self.checked(self.bench.play("lockstepd", load, server, server.address))
            joined, *redis = self.steady(load)
            delays = [result.report["input_delay_ms"]["p50"] for result in (alone, joined)]
            cpu_ratio = joined.cpu_share / alone.cpu_share
            rows.append((delays[1] - delays[0], delays[1] / delays[0], cpu_ratio, *redis))
        medians: list[float] = [statistics.median(column) for column in zip(*rows)]
        delay_ms, delay_ratio, cpu_ratio, redis_cpu, redis_bytes, growth = medians
        self.show("delay added to a frame, median", delay_ms, "ms", 1)
        self.show("input to frame, against a relay alone", delay_ratio, "x")
        self.show("CPU added to the relay", (cpu_ratio - 1) * 100, "%", 15)
        self.show("Redis: CPU, of one core", redis_cpu * 100, "%")
        self.show("Redis: memory at the start", redis_bytes / MIB, "MiB")
        self.show("Redis: growth a minute", growth / MIB, "MiB")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench cluster", description=__doc__)
    parser.add_argument("programs", type=pathlib.Path, help=argparse.SUPPRESS)
    parser.add_argument("--players", type=int, default=1000, help="in rooms of 10 (default: 1000)")
    parser.add_argument("--pairs", type=int, default=3, choices=range(1, 7), help="of runs (default: 3)")
    parser.add_argument("--seconds", type=int, default=6, help="of each of those (default: 6)")
    options = parser.parse_args()
    runs = Runs(options.programs, options.players)
    print(f"{options.players} players in rooms of {ROOM_SIZE} at {TICK_RATE} Hz")
    try:
        runs.kill()
        runs.drain()
        runs.cost(options.pairs, options.seconds)
    except NoResult as error:
        print(f"no result: {error}", file=sys.stderr)
        return 3
    return int(runs.has_missed)


if __name__ == "__main__":
    sys.exit(main())
