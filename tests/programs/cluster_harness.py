"""A real Redis, and relays that form a cluster on it."""
import random
import socket

from harness import PATIENCE_S, Program, ProgramTest, room, wait_until

SECRETS = {f"LOCKSTEPD_{kind}_SECRET": f"the {kind} secret of every relay in this test"
           for kind in ("TICKET", "TOKEN", "ADMIN", "WEBHOOK")}

DUEL = room("duel-*", players=2, spectators=1, linger="1s")

PORT_CLAIMS = []


def free_port(*kinds):
    """Below the ports that the kernel hands out, so that no socket takes it by chance before it is used. A
    named Unix socket keeps it from the other tests until this process ends."""
    for port in random.sample(range(10000, 32768), 100):
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0lockstep-test-port-{port}")
            for kind in kinds:
                with socket.socket(socket.AF_INET, kind) as probe:
                    probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        PORT_CLAIMS.append(claim)
        return port
    raise AssertionError("no port is free")


class Redis(Program):
    """A redis-server that saves nothing. `options` are its own. call() uses the attributes `password`,
    `database` and, where it names the cluster's keys, `prefix`."""

    def __init__(self, folder, *options, port=None, host="127.0.0.1", password=None):
        self.host, self.port = host, port or free_port(socket.SOCK_STREAM)
        self.password, self.database, self.prefix = password, 0, "lockstep:"
        super().__init__(["redis-server", "--bind", host, "--port", self.port, "--dir", folder, "--save", "",
                          "--repl-diskless-sync-delay", 0, "--requirepass", password or "", *options])
        self.wait_for(lambda: "Ready to accept connections" in self.output.text, "its start")

    @property
    def url(self):
        return f"redis://{self.host}:{self.port}"

    def call(self, *words):
        """Returns text, a number, None or a list of those."""
        commands = [("AUTH", self.password)] * bool(self.password) + [("SELECT", self.database), words]
        link = socket.create_connection((self.host, self.port), PATIENCE_S)
        with link, link.makefile("rb") as source:
            for command in commands:
                encoded = [str(word).encode() for word in command]
                strings = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in encoded)
                link.sendall(b"*%d\r\n" % len(encoded) + strings)
                answer = self._read(source)
        return answer

    def move_to(self, port):
        self.call("CONFIG", "SET", "port", port)
        self.port = port

    def match_field(self, room_name, field):
        """Of the room's latest match, or None."""
        match = self.call("GET", f"{self.prefix}name:{room_name}")
        return self.call("HGET", f"{self.prefix}match:{match}", field)

    def match_keys(self):
        """Without the expiring epoch that a match leaves behind once it has changed hands."""
        def is_tombstone(key):
            return ":match:" in key and self.call("HKEYS", key) == ["epoch"] and self.call("TTL", key) > 0
        kinds = ("match", "state", "replay", "name", "owned", "games")
        return [key for kind in kinds for key in self.call("KEYS", f"{self.prefix}{kind}*")
                if not is_tombstone(key)]

    def _read(self, source):
        kind, rest = source.read(1), source.readline().strip().decode()
        assert kind != b"-", rest
        if kind == b"*":
            return [self._read(source) for _ in range(int(rest))]
        if kind == b"$":
            return None if rest == "-1" else source.read(int(rest) + 2)[:-2].decode("latin-1")
        return int(rest) if kind == b":" else rest


class ClusterTest(ProgramTest):
    """On a busy machine a relay can miss its lease, and its matches then change hands. A test therefore asks
    `self.redis` who has a match, and never assumes it."""

    def setUp(self):
        self.relays = []  # those that run, in the order of their starts

    def start_redis(self, *options, **keywords):
        redis = Redis(self.make_folder(), *options, **keywords)
        self.addCleanup(redis.kill)
        return redis

    def write_relay_config(self, url, *rooms, cluster=None, sections=None, **settings):
        address = f"127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
        sections = {"cluster": {"redis": url, "advertise": address, **(cluster or {})}, **(sections or {})}
        return self.write_config(*rooms, listen=address, sections=sections, **settings)

    def launch_relay(self, config_path, **variables):
        daemon = self.launch_daemon(config_path, env=SECRETS | variables)
        daemon.wait_until_ready()
        self.relays.append(daemon)
        return daemon

    def start_relays(self, count, url, *rooms, **settings):
        return [self.launch_relay(self.write_relay_config(url, *rooms, **settings)) for _ in range(count)]

    def start_cluster(self, *rooms, count=2, redis=None, url=None, **settings):
        self.redis = redis or self.start_redis()
        relays = self.start_relays(count, url or self.redis.url, *(rooms or [DUEL]), **settings)
        self.skip_grace()
        return relays

    def skip_grace(self):
        """A store that is new or was away opens no room and allows no takeover for two seconds."""
        wait_until(lambda: self.redis.call("EXISTS", f"{self.redis.prefix}meta"), "a relay's first heartbeat")
        self.redis.call("HSET", f"{self.redis.prefix}meta", "since", 0)

    def lose(self, relay):
        """By SIGKILL."""
        relay.kill()
        relay.process.returncode = 0
        self.relays.remove(relay)

    def events(self, event, **fields):
        """Of all relays that run."""
        return [line for relay in self.relays for line in relay.events(event, **fields)]

    def owner(self, room_name="duel-1"):
        """Waits until a relay that runs has the room's match."""
        def find():
            address = (self.redis.match_field(room_name, "owner") or "").partition(" ")[0]
            return [relay for relay in self.relays if relay.address == address]
        return wait_until(find, lambda: "an owner among " + "\n".join(map(str, self.relays)))[0]

    def other_than(self, relay):
        return next(each for each in self.relays if each is not relay)

    def start_duel(self, room_name="duel-1", *arguments):
        """Its players come through different relays."""
        players = [self.join(relay.address, room_name, name, *arguments)
                   for relay, name in ((self.relays[0], "ann"), (self.relays[-1], "bob"))]
        self.play(players)
        return players

    def play(self, players, watchers=()):
        """Each player, in the order of the seats, sends one more input. All have then seen one history, with
        each input so far exactly once."""
        for seat, player in enumerate(players):
            player.typed = getattr(player, "typed", [])
            player.typed.append(b"input %d of seat %d" % (len(player.typed), seat))
            player.type(player.typed[-1])
        for member in *players, *watchers:
            for seat, player in enumerate(players):
                member.wait_for_input(seat, player.typed[-1])
                self.assertEqual(member.inputs(seat), player.typed)
        self.assert_one_history(*players, *watchers)

    def wait_for_copy(self, room_name="duel-1"):
        """Until the match would survive its relay: its players know the other relays, and Redis has it."""
        nodes = f"{self.redis.prefix}node:"
        wait_until(lambda: all(self.redis.call("KEYS", f"{nodes}{relay.address} *") for relay in self.relays),
                   "every relay in Redis")
        node = nodes + wait_until(lambda: self.redis.match_field(room_name, "owner"), "an owner")
        # The owner writes this field whenever it lists the others.
        self.redis.call("HDEL", node, "members")
        wait_until(lambda: self.redis.call("HEXISTS", node, "members"), f"a survey by {node}")
        sizes = set()
        wait_until(lambda: sizes.add(self.redis.match_field(room_name, "size")) or len(sizes - {None}) > 3,
                   f"a growing copy of {room_name}")

    def lose_owner(self, room_name="duel-1"):
        self.wait_for_copy(room_name)
        self.skip_grace()
        owner = self.owner(room_name)
        self.lose(owner)
        return owner

    def assert_survives_its_relay(self, players, room_name="duel-1"):
        self.play(players)
        lost = self.lose_owner(room_name)
        self.play(players)
        wait_until(lambda: self.events("match_taken", room=room_name), "a takeover in the log")
        self.assertEqual(lost.events("disk_failed"), [], "an upload read what was not yet in the replay")
        return lost

    def finish(self, players):
        """They must have joined with --commands."""
        for player in players:
            player.type(b"/result won")
        for player in players:
            self.assertEqual(player.wait(), 0, str(player))

    def assert_no_match_is_left(self):
        wait_until(lambda: not self.redis.match_keys(), lambda: f"the removal of {self.redis.match_keys()}")
