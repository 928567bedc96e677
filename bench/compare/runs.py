"""One relay under one load, each pinned to a core of its own."""
import contextlib
import dataclasses
import json
import os
import pathlib
import re
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from typing import Any

TICK_RATE = 30
ROOM_SIZE = 10
INPUTS = ("freedoom", "random")
START_TIMEOUT_S = 60
# About the bytes that lockstepd sends a room of 10 on loopback. The floor's own frame, of 106, is never cut.
FLOOR_PADDING = {"freedoom": 64, "random": 140}
LOCAL_ONLY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class NoResult(Exception):
    """A run that lost inputs, or that measured the load generator."""


@dataclasses.dataclass(frozen=True)
class Load:
    players: int
    seconds: int
    inputs: str
    room_size: int = ROOM_SIZE
    spectators: int = 0


@dataclasses.dataclass
class Server:
    pid: int
    address: str
    admin: str | None = None

    def cpu_ns(self) -> int:
        """Of all its threads, in the kernel too."""
        return sum(
            int(path.read_text().split()[0])
            for path in pathlib.Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        )

    def anonymous_kib(self) -> int:
        return int(pathlib.Path(f"/proc/{self.pid}/status").read_text().split("RssAnon:")[1].split()[0])

    def metrics(self) -> dict[str, float]:
        if not self.admin:
            return {}
        with LOCAL_ONLY.open(f"http://{self.admin}/metrics", timeout=START_TIMEOUT_S) as answer:
            pairs = (line.rsplit(" ", 1) for line in answer.read().decode().splitlines() if line[0] != "#")
            return {name: float(value) for name, value in pairs}


@dataclasses.dataclass
class Result:
    report: dict[str, Any]  # the load generator's
    cpu_share: float
    anonymous_kib: int
    metrics: dict[str, float]  # how much each grew during the run

    @property
    def member_ticks(self) -> int:
        return int((self.report["players"] + self.report["spectators"]) * TICK_RATE * self.report["seconds"])

    @property
    def cost_us(self) -> float:
        return float(self.cpu_share * self.report["seconds"] * 1e6 / self.member_ticks)

    @property
    def late_share(self) -> float:
        """Of lockstepd's ticks, those that were over 2 ms late."""
        name = "lockstepd_tick_lateness_seconds"
        return 1 - self.metrics[f'{name}_bucket{{le="0.002"}}'] / self.metrics[f"{name}_count"]


class Bench:
    def __init__(self, programs: pathlib.Path) -> None:
        self.programs = programs
        self.deadline: float | None = None  # by time.monotonic(), for all runs
        cores = sorted(os.sched_getaffinity(0))
        self.server_core, self.load_core = cores[0], cores[-1]
        os.sched_setaffinity(0, {self.load_core})

    @contextlib.contextmanager
    def running(
        self, core: int, program: str, *arguments: object, **options: Any
    ) -> Iterator["subprocess.Popen[str]"]:
        command = ["taskset", "-c", core, self.programs / program, *arguments]
        plain = {name: value for name, value in os.environ.items() if not name.startswith("LOCKSTEPD_")}
        with subprocess.Popen(list(map(str, command)), text=True, env=plain, **options) as process:
            try:
                yield process
            finally:
                process.terminate()

    def check_deadline(self) -> None:
        if self.deadline is not None and time.monotonic() >= self.deadline:
            raise NoResult("out of time")

    @contextlib.contextmanager
    def killed_at_deadline(self, process: "subprocess.Popen[str]") -> Iterator[None]:
        timer = threading.Timer((self.deadline or 0) - time.monotonic(), process.kill)
        if self.deadline is not None:
            timer.start()
        try:
            yield
        finally:
            timer.cancel()

    @contextlib.contextmanager
    def rival(self, core: int, *arguments: object) -> Iterator[Server]:
        with self.running(core, "lockstep-rivals", *arguments, stdout=subprocess.PIPE) as process:
            assert process.stdout
            yield Server(process.pid, process.stdout.readline().strip())

    @contextlib.contextmanager
    def lockstepd(
        self, rooms: list[dict[str, Any]], cluster: dict[str, str] | None = None, **server: object
    ) -> Iterator[Server]:
        """As shipped, but for its ports and rooms: it encrypts, records and logs."""
        with tempfile.TemporaryDirectory(prefix="lockstep-bench-") as folder:
            config, log = pathlib.Path(folder, "lockstepd.yaml"), pathlib.Path(folder, "log")
            config.write_text(
                json.dumps(
                    {
                        "server": {"listen": "127.0.0.1:0", **server},
                        "admin": {"listen": "127.0.0.1:0"},
                        "cluster": cluster or {},
                        "rooms": rooms,
                    }
                )
            )
            with log.open("w") as out, self.running(
                self.server_core, "lockstepd", "--config", config, stderr=out
            ) as process:
                give_up = time.monotonic() + START_TIMEOUT_S
                while " ready " not in log.read_text():
                    if process.poll() is not None or time.monotonic() > give_up:
                        raise NoResult(f"lockstepd did not start: {log.read_text()}")
                    time.sleep(0.01)
                addresses = dict(re.findall(r" (\w*listening) address=(\S+)", log.read_text()))
                yield Server(process.pid, addresses["listening"], addresses["admin_listening"])

    def serve(self, relay: str, load: Load, max_load: float = 1) -> contextlib.AbstractContextManager[Server]:
        if relay == "lockstepd":
            room = {"name": "bench-*", "access": "open", "players": load.room_size}
            return self.lockstepd([{**room, "spectators": load.spectators}], max_load=max_load)
        padding = FLOOR_PADDING[load.inputs] if load.room_size == ROOM_SIZE else 0
        return self.rival(
            self.server_core,
            relay,
            "--players",
            load.players,
            "--room-size",
            load.room_size,
            "--pad",
            padding,
        )

    def play(
        self,
        relay: str,
        load: Load,
        server: Server,
        address: str,
        each_second: Callable[[int], None] | None = None,
    ) -> Result:
        """The server is looked at when the load generator says that it starts and stops measuring.
        `each_second` is given the measured seconds so far, from 0."""
        program, command = (
            ("lockstep-bench", "load") if relay == "lockstepd" else ("lockstep-rivals", f"{relay}-load")
        )
        marks, line = [], ""
        with self.running(
            self.load_core,
            program,
            command,
            address,
            "--json",
            "--players",
            load.players,
            "--room-size",
            load.room_size,
            "--spectators",
            load.spectators,
            "--seconds",
            load.seconds,
            "--inputs",
            load.inputs,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process, self.killed_at_deadline(process):
            assert process.stdout and process.stderr
            for line in process.stderr:
                if line.startswith(("measuring: 0 of", f"measuring: {load.seconds} of")):
                    marks.append(
                        (time.monotonic_ns(), server.cpu_ns(), server.anonymous_kib(), server.metrics())
                    )
                if each_second and line.startswith("measuring: "):
                    each_second(int(line.split()[1]))
            output = process.stdout.read()
        if not output:
            self.check_deadline()
            raise NoResult(line.strip())
        report = json.loads(output)
        if report["inputs_echoed"] != report["inputs_sent"] or report["inputs_misplaced"]:
            excuse = ", and the load generator fell behind" if report["bottleneck"] else ""
            raise NoResult(f"{report['inputs_echoed']} of {report['inputs_sent']} inputs came back{excuse}")
        (start_ns, start_cpu_ns, _, before), (end_ns, end_cpu_ns, anonymous_kib, after) = marks
        if any(value for name, value in after.items() if "unrecorded" in name):
            raise NoResult("a match went on unrecorded")
        return Result(
            report,
            (end_cpu_ns - start_cpu_ns) / (end_ns - start_ns),
            anonymous_kib,
            {name: value - before.get(name, 0) for name, value in after.items()},
        )

    def run(self, relay: str, load: Load) -> Result:
        self.check_deadline()
        with self.serve(relay, load) as server:
            result = self.play(relay, load, server, server.address)
        if result.report["refused"]:
            raise NoResult(f"{result.report['refused']} members were refused")
        if result.report["bottleneck"]:
            raise NoResult("the load generator was the bottleneck")
        return result

    def run_through_loss(self, relay: str, load: Load, percent: int) -> Result:
        with self.serve(relay, load) as server, self.rival(
            self.server_core, "proxy", server.address, "--delay", 50, "--loss", percent
        ) as proxy:
            return self.play(relay, load, server, proxy.address)
