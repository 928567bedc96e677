"""The sample game in C, C# and TypeScript, through a host's loss, a partition and a drain. check.sh runs it.

Each relay has a network namespace of its own. Redis and the players are in another, with the bridge to those.
"""
import contextlib
import ctypes
import json
import os
import pathlib
import signal
import subprocess

from cluster_harness import SECRETS, ClusterTest
from harness import LOCKSTEPCTL, Program, room, wait_until

LOCKSTEP_TD = os.environ["LOCKSTEP_TD"]
BUILT = pathlib.Path(os.environ["LOCKSTEP_BOTS"])
C, CSHARP, TYPESCRIPT = [LOCKSTEP_TD], ["mono", BUILT / "csharp/TdBot.exe"], ["node", BUILT / "bot.mjs"]
GAME = room("td", players=2, spectators=1, metadata="blitz", tick_rate=20, max_speed=6,
            verifier=[LOCKSTEP_TD, "verify"])
NAMES = "ann", "bob", "sam"
BRIDGE = "192.0.2.1"
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
LIBC = ctypes.CDLL(None)


def ip(*lines):
    subprocess.run(["ip", "-batch", "-"], check=True, text=True, input="\n".join(lines) + "\n")


def setUpModule():
    user = os.getuid()
    flags = CLONE_NEWNET | (CLONE_NEWUSER if user else 0)
    assert LIBC.unshare(flags) == 0, "this system allows no network namespace"
    if user:
        pathlib.Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    ip("link set lo up", "link add bridge0 type bridge", f"address add {BRIDGE}/24 dev bridge0",
       "link set bridge0 up")


@contextlib.contextmanager
def inside(namespace=None):
    """Programs that start meanwhile are in the namespace of that open file, or else in a new one."""
    with open("/proc/thread-self/ns/net") as outside:
        status = LIBC.setns(namespace.fileno(), CLONE_NEWNET) if namespace else LIBC.unshare(CLONE_NEWNET)
        assert status == 0
        try:
            yield
        finally:
            assert LIBC.setns(outside.fileno(), CLONE_NEWNET) == 0


class HostsTest(ClusterTest):
    def start_host(self, number):
        """Returns its relay, with the host's `namespace`, and the `cable` that leads to the bridge."""
        with inside():
            namespace = open("/proc/thread-self/ns/net")
        self.addCleanup(namespace.close)
        cable, host = f"host{number}", f"192.0.2.{number}"
        ip(f"link add {cable} type veth peer name eth0 netns /proc/{os.getpid()}/fd/{namespace.fileno()}",
           f"link set {cable} master bridge0 up")
        self.addCleanup(ip, f"link delete {cable}")
        cluster = {"redis": self.redis.url, "advertise": f"{host}:7777"}
        config = self.write_config(GAME, listen=f"{host}:7777", sections={"cluster": cluster})
        with inside(namespace):
            ip("link set lo up", f"address add {host}/24 dev eth0", "link set eth0 up")
            relay = self.launch_relay(config)
        relay.namespace, relay.cable = namespace, cable
        return relay

    def start_bot(self, command, relay, name, *arguments):
        bot = Program([*command, "bot", relay.address, "--room", "td", "--player", name, *arguments])
        self.addCleanup(bot.kill)
        bot.wait_for(lambda: "joined" in bot.errors.text, "its join")
        return bot

    def cause(self, fault):
        """Once another relay has the match and all its members, returns the relay that had the fault."""
        self.wait_for_copy("td")
        owner = self.owner("td")
        seen = {relay: len(relay.errors.lines) for relay in self.relays if relay is not owner}
        fault(owner)

        def has_all(relay):
            news = "\n".join(relay.errors.lines[seen[relay]:])
            return " match_taken " in news and all(f'player="{name}"' in news for name in NAMES)
        wait_until(lambda: any(map(has_all, seen)), lambda: "a takeover by " + "\n".join(map(str, seen)))
        return owner

    def unplug(self, relay):
        ip(f"link set {relay.cable} down")

    def destroy(self, relay):
        self.unplug(relay)
        self.lose(relay)

    def drain(self, relay):
        relay.signal(signal.SIGUSR1)
        self.assertEqual(relay.wait(), 0)
        self.relays.remove(relay)

    def play_through_faults(self, ann, bob, sam):
        self.redis = self.start_redis("--protected-mode", "no", host=BRIDGE)
        first, second, third = map(self.start_host, (11, 12, 13))
        bots = [self.start_bot(ann, first, "ann"), self.start_bot(sam, second, "sam", "--spectate"),
                self.start_bot(bob, third, "bob")]
        wait_until(lambda: self.events("match_started"), "the start")

        self.cause(self.destroy)
        isolated = self.cause(self.unplug)
        ip(f"link set {isolated.cable} up")
        isolated.wait_for_event("match_fenced")
        self.cause(self.drain)

        last, = self.relays
        with inside(last.namespace):
            hurry = self.run_program(LOCKSTEPCTL, "--config", last.config_path, "--admin", last.admin_address,
                                     "room", "speed", "td", GAME["max_speed"], env=SECRETS)
        self.assertEqual(hurry.status, 0, str(hurry))
        last.wait_for_event("verdict")
        outcome, = (json.loads(path.read_text()) for path in last.state_dir.glob("replays/*.outcome.json"))
        self.assertEqual((outcome["end"]["outcome"], outcome["verdict"]["status"], outcome["desyncs"]),
                         ("agreed", "confirmed", []))
        replay, = last.state_dir.glob("replays/*.lsr")
        verified = json.loads(self.run_program(LOCKSTEP_TD, "verify", replay).output.lines[-1])
        self.assertRegex(verified["result"], "seat [01] wins")
        for bot in bots:
            self.assertEqual(bot.wait(), 0, str(bot))
            ending = json.loads(bot.output.lines[-1])
            self.assertEqual((ending["hash"], ending["result"]), (verified["hash"], verified["result"]))

    def test_csharp_plays_typescript_and_c_watches(self):
        self.play_through_faults(CSHARP, TYPESCRIPT, C)

    def test_c_plays_csharp_and_typescript_watches(self):
        self.play_through_faults(C, CSHARP, TYPESCRIPT)
