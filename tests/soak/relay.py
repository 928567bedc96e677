"""One host of the soak's cluster: a disk, a port, and one daemon after another."""
import collections
import contextlib
import http.client
import os
import pathlib
import signal
import socket

from cluster_harness import SECRETS, ClusterTest, free_port
from disks import Ext4
from harness import PATIENCE_S, parse_log_line

REPLAYS_KIB = 1024
ROOM = {"players": 6, "tick_rate": 20, "late_join": True, "snapshot_age": "10s", "hash_interval": 10,
        "rejoin_timeout": "20s", "abandon_timeout": "15s", "linger": "10s"}


def rooms(edition: int) -> list[dict[str, object]]:
    """The verifier gives no verdict, but the daemon does all that it does for one."""
    return [{**ROOM, "name": "open-*", "access": "open", "metadata": f"edition {edition}"},
            {**ROOM, "name": "token-*", "verifier": ["true"], "compress_inputs": False},
            {**ROOM, "name": "arena-*", "access": "open", "queue": "arena"}]


def size_of(path: pathlib.Path) -> int:
    try:
        return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size
    except FileNotFoundError:
        return 0


class Relay:
    """`log` counts the (level, event) of the lines that its past daemons wrote."""

    def __init__(self, test: ClusterTest, disk: Ext4, webhook_url: str, preload: str) -> None:
        self.test, self.disk, self.preload = test, disk, preload
        self.port = free_port(socket.SOCK_DGRAM, socket.SOCK_STREAM)
        self.log: collections.Counter[tuple[str, str]] = collections.Counter()
        address = f"127.0.0.1:{self.port}"
        sections = {
            "cluster": {"redis": test.redis.url, "advertise": address, "websocket_url": f"ws://{address}/"},
            "websocket": {"listen": address, "max_connections": 256}, "webhook": {"url": webhook_url},
            "replays": {"max_size": f"{REPLAYS_KIB}KiB", "write_deadline": "500ms"}}
        self.config_path = test.write_config(*rooms(0), log_level="info", disk=disk, listen=address,
                                             sections=sections)
        self.heap_file = test.make_folder() / "heap"
        self.start()

    def start(self) -> None:
        self.daemon = self.test.launch_relay(self.config_path, LD_PRELOAD=self.preload,
                                             SOAK_HEAP_FILE=str(self.heap_file))
        self.admin = self.daemon.admin_address

    @property
    def is_up(self) -> bool:
        return self.daemon in self.test.relays

    def stop(self, number: signal.Signals) -> None:
        """Returns once the daemon has exited."""
        if number == signal.SIGKILL:
            self.test.lose(self.daemon)
        else:
            self.daemon.stop(number)
            self.test.relays.remove(self.daemon)
        lines = map(parse_log_line, self.daemon.errors.lines)
        self.log.update((line["level"], line["event"]) for line in lines)

    def get(self, path: str) -> str:
        with contextlib.closing(http.client.HTTPConnection(self.admin, timeout=PATIENCE_S)) as connection:
            secret = SECRETS["LOCKSTEPD_ADMIN_SECRET"]
            connection.request("GET", path, headers={"Authorization": f"Bearer {secret}"})
            answer = connection.getresponse()
            text = answer.read().decode()
        assert answer.status == 200, f"{path} gave {answer.status} {text}"
        return text

    def reload(self, edition: int) -> None:
        self.daemon.configure("rooms", rooms=rooms(edition))
        assert self.daemon.reload()["event"] == "reloaded", str(self.daemon)
        self.get("/v1/rooms")
        self.get("/v1/replays")

    def metric(self, name: str) -> int:
        return int(self.get("/metrics").partition(f"\nlockstepd_{name} ")[2].split()[0])

    def memory_kib(self) -> int:
        status = pathlib.Path(f"/proc/{self.daemon.process.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0])

    def heap_kib(self) -> int:
        return int(self.heap_file.read_text()) // 1024

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.daemon.process.pid}/fd"))

    def disk_kib(self) -> int:
        return size_of(self.disk.state_dir) // 1024

    def leftovers(self) -> list[str]:
        """What only a match or a player should hold."""
        files = [*self.disk.state_dir.glob("running/*"), *self.disk.state_dir.glob("outbox/*")]
        gauges = {name: self.metric(name) for name in ("rooms", "members", "connections")}
        return [f"{count} {name}" for name, count in gauges.items() if count] + list(map(str, files))
