"""A real Redis, and relays that form a cluster on it."""
import socket

from harness import PATIENCE_S, Program, ProgramTest

SECRETS = {f"LOCKSTEPD_{kind}_SECRET": f"the {kind} secret of every relay in this test"
           for kind in ("TICKET", "TOKEN", "ADMIN", "WEBHOOK")}


def free_port(kind):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Redis(Program):
    """A redis-server that saves nothing. `options` are its own, as in "--requirepass", "x"."""

    def __init__(self, folder, *options, port=None):
        self.port = port or free_port(socket.SOCK_STREAM)
        super().__init__(["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--dir", folder,
                          "--save", "", *options])
        self.wait_for(lambda: "Ready to accept connections" in self.output.text, "its start")

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def call(self, *words):
        """Returns text, a number, None or a list of those."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE_S) as link:
            encoded = [str(word).encode() for word in words]
            link.sendall(b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in encoded))
            with link.makefile("rb") as source:
                return self._read(source)

    def _read(self, source):
        kind, rest = source.read(1), source.readline().strip().decode()
        assert kind != b"-", rest
        if kind == b"*":
            return [self._read(source) for _ in range(int(rest))]
        if kind == b"$":
            return None if rest == "-1" else source.read(int(rest) + 2)[:-2].decode("latin-1")
        return int(rest) if kind == b":" else rest


class ClusterTest(ProgramTest):
    def start_redis(self, *options, **keywords):
        redis = Redis(self.make_folder(), *options, **keywords)
        self.addCleanup(redis.kill)
        return redis

    def write_relay_config(self, url, *rooms, cluster=None, sections=None, **settings):
        address = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
        sections = {"cluster": {"redis": url, "advertise": address, **(cluster or {})}, **(sections or {})}
        return self.write_config(*rooms, listen=address, sections=sections, **settings)

    def launch_relay(self, config_path):
        daemon = self.launch_daemon(config_path, env=SECRETS)
        daemon.wait_until_ready()
        return daemon

    def start_relays(self, count, url, *rooms, **settings):
        return [self.launch_relay(self.write_relay_config(url, *rooms, **settings)) for _ in range(count)]

    def lose(self, relay):
        """As with its host: the state folder is never used again."""
        relay.kill()
        relay.process.returncode = 0
