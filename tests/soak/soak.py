"""Usage: soak.py BUILT_FOLDER [MINUTES], as `./dev check soak` runs it.

Three real relays on a real Redis serve players who come and go (crowd.c), and each minute brings the same
faults. The players check their inputs and histories. This checks that every ingredient took place, and that
what the cluster holds levels off and is given back. One relay lives throughout, so that a slow leak shows.
"""
import collections
import functools
import json
import signal
import sys
import time
import unittest
from collections.abc import Callable

from backend import Backend
from cluster_harness import SECRETS, ClusterTest
from disks import Ext4
from harness import PATIENCE_S, Program
from relay import REPLAYS_KIB, Relay
from trend import level_and_growth

PLAYERS = 240
MINUTES_MIN, MINUTES_MAX = 6, 1440
SAMPLE_S = 3
MEMORY, HEAP = "`RssAnon`, KiB", "Heap in use, KiB"
DESCRIPTORS, DISK = "Descriptors", "State folders, KiB"
REDIS_MEMORY, REDIS_KEYS = "Redis's `used_memory`, KiB", "Redis's keys"
# All but the first two follow the rate at which matches end, which a busy machine changes by a tenth.
GROWTH_MAX = {MEMORY: 0.05, HEAP: 0.05, DESCRIPTORS: 0.25, DISK: 0.25, REDIS_MEMORY: 0.25, REDIS_KEYS: 0.25}
# How far above the fresh cluster the idle one may stay.
IDLE_SPARE = {HEAP: 1024, DESCRIPTORS: 4, DISK: 3 * (REPLAYS_KIB + 64), REDIS_MEMORY: 1024, REDIS_KEYS: 2}
# A busy machine, the verifier that says nothing, and a relay that comes back to find its matches taken.
HARMLESS_WARNINGS = {"strained", "verdict", "match_fenced"}
INGREDIENTS = (
    ("matches", "open_matches", "token_matches", "quick_matches", "private_games", "rematches"),
    ("compressed_matches", "literal_matches", "inputs", "confirmed_frames", "rollbacks"),
    ("joins", "returns", "snapshots", "websockets", "udp_reconnects", "websocket_reconnects"),
    ("reloaded", "kills", "stops", "draining", "disk_stalls"),
    ("match_restored", "match_moved", "takeovers", "match_fenced", "verdict"))
OBSERVATIONS = (
    ("mean_players", "longest_standstill_ms", "refusals", "rematches_gone"),
    ("tombstones", "tombstone_bytes", "spent_rooms", "spent_room_bytes"))

Sample = dict[str, float]


class Soak(ClusterTest):
    def __init__(self, built: str) -> None:
        super().__init__()
        self.built = built

    def setUp(self) -> None:
        super().setUp()
        disks = [Ext4(self) for _ in range(3)]
        self.backend = self.enterContext(Backend())
        self.redis = self.start_redis()
        self.hosts = [Relay(self, disk, self.backend.url, f"{self.built}/libsoak_heap.so") for disk in disks]
        self.steady, self.crashing, self.draining = self.hosts
        self.skip_grace()
        self.counts: collections.Counter[str] = collections.Counter()
        self.failures: list[str] = []

    def stop(self, relay: Relay, number: signal.Signals) -> None:
        self.counts["kills" if number == signal.SIGKILL else "stops"] += 1
        relay.stop(number)

    def restart(self, relay: Relay, number: signal.Signals) -> None:
        self.stop(relay, number)
        relay.start()

    def thaw(self, relay: Relay) -> None:
        self.counts["disk_stalls"] += relay.metric("wal_unwritten_bytes") > 0
        relay.disk.thaw()

    def finish_drain(self) -> None:
        self.draining.stop(signal.SIGUSR1)
        self.draining.start()

    def faults(self, minute: int) -> dict[int, Callable[[], None]]:
        """By the second. The crashed relay stays away for longer than its players would wait for it."""
        do = functools.partial
        return {3: do(self.stop, self.crashing, signal.SIGKILL),
                6: do(self.steady.reload, minute),
                15: self.steady.disk.freeze,
                18: do(self.thaw, self.steady),
                21: do(self.draining.reload, minute),
                27: self.crashing.start,
                30: do(self.restart, self.draining, signal.SIGKILL if minute % 2 else signal.SIGTERM),
                33: do(self.steady.reload, -minute),
                36: do(self.draining.daemon.signal, signal.SIGUSR1),
                45: self.crashing.disk.freeze,
                51: do(self.thaw, self.crashing),
                54: do(self.crashing.reload, minute),
                60: self.finish_drain}

    def kept(self, kind: str = "") -> list[int]:
        """The count and the bytes of the keys of this kind that Redis is meant to keep for a day or more."""
        return self.redis.call("EVAL", """
            local count, size = 0, 0
            for _, key in ipairs(redis.call("KEYS", ARGV[1])) do
                if redis.call("TTL", key) > 3600 then
                    count, size = count + 1, size + redis.call("MEMORY", "USAGE", key)
                end
            end
            return {count, size}""", 0, f"{self.redis.prefix}{kind}*")

    def sample(self) -> Sample:
        count, size = self.kept()
        used = int(self.redis.call("INFO", "memory").partition("used_memory:")[2].split()[0])
        return {MEMORY: self.steady.memory_kib(), HEAP: self.steady.heap_kib(),
                DESCRIPTORS: self.steady.descriptors(), DISK: sum(relay.disk_kib() for relay in self.hosts),
                REDIS_MEMORY: (used - size) // 1024, REDIS_KEYS: self.redis.call("DBSIZE") - count}

    def play(self, crowd: Program, minutes: int) -> list[tuple[float, Sample]]:
        samples: list[tuple[float, Sample]] = []
        began = time.monotonic()
        for seconds in range(SAMPLE_S, 60 * minutes + 1, SAMPLE_S):
            assert crowd.is_running(), f"the players gave up: {crowd.errors.text}"
            time.sleep(max(0, began + seconds - time.monotonic()))
            assert self.steady.daemon.is_running(), f"the exit of {self.steady.daemon}"
            samples.append((seconds, self.sample()))
            if fault := self.faults(1 + seconds // 60).get(seconds % 60 or 60):
                fault()
            if seconds % 60 == 0:
                print(f"minute {seconds // 60}: {describe(samples[-1][1])}", file=sys.stderr)
        crowd.process.wait(3 * PATIENCE_S)
        assert crowd.wait() == 0, f"the players gave up: {crowd.errors.text}"
        return samples

    def wait_until_idle(self, fresh: Sample) -> Sample:
        """Ended matches linger, and replays go once a minute, so that takes a while."""
        deadline = time.monotonic() + 2 * PATIENCE_S
        while True:
            idle = self.sample()
            left = [f"{name} {idle[name]}" for name, spare in IDLE_SPARE.items()
                    if idle[name] > fresh[name] + spare]
            left += self.redis.match_keys() + [item for relay in self.hosts for item in relay.leftovers()]
            if not left or time.monotonic() > deadline:
                self.failures += [f"left over: {item}" for item in left[:10]]
                return idle
            time.sleep(1)

    def judge_levels(self, fresh: Sample, samples: list[tuple[float, Sample]], idle: Sample) -> None:
        print("| What | Fresh | Level | Trend | Bound | Idle |\n|---|---|---|---|---|---|")
        for name, most in GROWTH_MAX.items():
            level, growth = level_and_growth([(seconds, sample[name]) for seconds, sample in samples])
            print(f"| {name} | {fresh[name]:,} | {level:,.0f} | {growth:+.1%} | {most:+.0%} "
                  f"| {idle[name]:,} |")
            if growth > most:
                self.failures.append(f"{name} grew by {growth:.1%}")

    def judge_counts(self) -> None:
        """Stops the relays, to have their whole logs."""
        counts = self.counts
        for relay in self.hosts:
            relay.stop(signal.SIGTERM)
            for (level, event), count in relay.log.items():
                counts[event] += count
                if level not in ("info", "debug") and event not in HARMLESS_WARNINGS:
                    self.failures.append(f"a relay logged {event} {count} times")
        counts["tombstones"], counts["tombstone_bytes"] = self.kept("match:")
        counts["spent_rooms"], counts["spent_room_bytes"] = self.kept("spent:")
        print()
        for names in *INGREDIENTS, *OBSERVATIONS:
            print(describe({name: counts[name] for name in names}))
        self.failures += [f"no {name}" for names in INGREDIENTS for name in names if not counts[name]]
        self.failures += self.backend.failures(counts["matches"])
        if counts["mean_players"] < 0.8 * PLAYERS:
            self.failures.append("too few players got to play")

    def soak(self, minutes: int) -> None:
        time.sleep(SAMPLE_S)  # until the heap's figure is from after the start
        fresh = self.sample()
        crowd = Program([f"{self.built}/soak_crowd", PLAYERS, 60 * minutes, SECRETS["LOCKSTEPD_TOKEN_SECRET"],
                         *(relay.port for relay in self.hosts)])
        self.addCleanup(crowd.kill)
        samples = self.play(crowd, minutes)
        self.counts.update(json.loads(crowd.output.text), takeovers=self.steady.metric("takeovers_total"))
        self.judge_levels(fresh, samples, self.wait_until_idle(fresh))
        self.judge_counts()


def describe(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:,}" for name, value in figures.items())


def main(built: str, minutes: str = "20") -> int:
    if not (minutes.isdecimal() and MINUTES_MIN <= int(minutes) <= MINUTES_MAX):
        print(f"the soak takes {MINUTES_MIN} to {MINUTES_MAX} minutes", file=sys.stderr)
        return 2
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    soak = Soak(built)
    failures: list[str] = []
    try:
        soak.setUp()
        failures = soak.failures
        soak.soak(int(minutes))
    except (AssertionError, unittest.SkipTest) as failure:
        failures.append(str(failure))
    finally:
        if not soak.doCleanups():
            failures.append("a relay did not exit cleanly, or a disk stayed mounted")
    print("\n".join(f"FAILED: {failure}" for failure in failures) or "passed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:3]))
