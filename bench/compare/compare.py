"""Measures lockstepd beside the kernel's floor and a relay on ENet. Give it two idle cores.

It exits 0 if every target is met, 1 if one is missed, and 3 if one has no result.
"""
import argparse
import concurrent.futures
import pathlib
import statistics
import sys
import time
from collections.abc import Callable

from plot import Chart, svg
from runs import INPUTS, ROOM_SIZE, Bench, Load, NoResult, Result

RELAYS = ("floor", "lockstepd", "enet")
CROWDS = (300, 600, 1000, 1400, 2000, 3000, 3500)
LOSSES = (0, 5, 10, 20, 30)
RATIOS = (("floor", 2000, 1.35), ("enet", 1400, 0.6))  # a rival, players, and the most CPU over the rival's
CAPACITY = 3500  # players on one core
ANONYMOUS_KIB_MOST = 20  # a player
LATE_MOST = 0.01  # of the ticks, over 2 ms late
LONG = 12  # times --seconds, for what must settle or needs many samples
SECONDS = 5
QUICK_SECONDS = 3
QUICK_LONG = 6
QUICK_LIMIT_S = 170  # leaves time to stop the last relay within 3 minutes
INPUT_TITLES = {"freedoom": "freedoom (people's recorded play)", "random": "random (incompressible)"}

Costs = dict[str, dict[int, float]]  # µs for each player and tick, by relay and players


def median(results: list[Result], figure: Callable[[Result], float]) -> float:
    return float(statistics.median(map(figure, results)))


def cost_us(results: list[Result]) -> float:
    return median(results, lambda result: result.cost_us)


def describe(results: list[Result]) -> str:
    """One row of the table under HEADING."""
    costs = [result.cost_us for result in results]

    def a_tick(key: str) -> float:
        return median(results, lambda result: int(result.report[key]) / result.member_ticks)

    return (
        f"{cost_us(results):6.2f} ({min(costs):5.2f} to {max(costs):5.2f}, {len(costs)} runs)"
        f"{median(results, lambda result: result.cpu_share):6.0%}"
        f"{median(results, lambda result: float(result.report['frame_jitter_ms']['p99'])):8.2f} ms"
        f"{a_tick('bytes_down'):8.0f}{a_tick('datagrams_down'):6.2f} /{a_tick('datagrams_up'):5.2f}"
    )


HEADING = f"{'':34}us a member-tick{'':16}core  jitter p99  B down  datagrams down / up"


class Comparison:
    def __init__(self, bench: Bench, rounds: int, seconds: int, inputs: str) -> None:
        self.bench, self.rounds, self.seconds, self.inputs = bench, rounds, seconds, inputs
        self.caption = f"Inputs: {INPUT_TITLES[inputs]}"
        self.verdicts: list[tuple[str, float | None, float]] = []
        self.charts: list[Chart] = []
        self.crowds = list(CROWDS)  # the loads that lockstepd may still sustain

    def judge(self, what: str, figure: float | None, most: float) -> None:
        self.verdicts.append((what, figure, most))

    def repeat(self, title: str, relays: tuple[str, ...], load: Load, rounds: int) -> dict[str, list[Result]]:
        """The relays take turns, so that a slow minute hits all alike. A load passes if most runs do."""
        results: dict[str, list[Result]] = {relay: [] for relay in relays}
        failures = {}
        for _ in range(rounds):
            for relay in relays:
                try:
                    results[relay].append(self.bench.run(relay, load))
                except NoResult as failure:
                    failures[relay] = f"no result: {failure}"
        held = {relay: runs for relay, runs in results.items() if 2 * len(runs) > rounds}
        for relay in relays:
            print(
                f"{title:22}{relay:10}{describe(held[relay]) if relay in held else failures[relay]}",
                flush=True,
            )
        return held

    def measure_costs(self, costs: Costs, relays: tuple[str, ...], players: int) -> tuple[str, ...]:
        """Adds to `costs`, and returns the relays that held the load."""
        load = Load(players, self.seconds, self.inputs)
        held = self.repeat(f"{players} players", relays, load, self.rounds)
        for relay, runs in held.items():
            costs.setdefault(relay, {})[players] = cost_us(runs)
        return tuple(held)

    def judge_costs(self, costs: Costs) -> None:
        for rival, players, most in RATIOS:
            ours, theirs = (costs.get(relay, {}).get(players) for relay in ("lockstepd", rival))
            ratio = ours / theirs if ours and theirs else None
            self.judge(f"CPU over {rival}'s, at {players} players", ratio, most)
        self.charts.append(
            Chart("CPU for each player and tick, in µs", self.caption, "players on one core", costs)
        )

    def cost(self) -> None:
        print(HEADING)
        costs: Costs = {}
        relays: tuple[str, ...] = RELAYS
        for players in CROWDS:
            relays = self.measure_costs(costs, relays, players)  # one that fails is spared the larger loads
        self.judge_costs(costs)
        ours = costs.get("lockstepd", {})
        self.crowds = sorted(ours)
        largest = max(ours, default=0)
        self.judge(
            f"CPU a player at {largest} over that at 300", ours[largest] / ours[300] if ours else None, 1.1
        )

    def judge_capacity(self, crowds: list[int], seconds: int) -> None:
        """Down from the largest of the crowds, until one has a result."""
        for players in reversed(crowds):
            load = Load(players, seconds, self.inputs)
            held = self.repeat(f"{players} players, {seconds} s", ("lockstepd",), load, 1)
            for run in held.get("lockstepd", []):
                self.judge(f"{CAPACITY} over the {players} held for {seconds} s", CAPACITY / players, 1)
                self.judge("% of their ticks over 2 ms late", 100 * run.late_share, 100 * LATE_MOST)
                kib = run.anonymous_kib / players
                self.judge("KiB of anonymous memory a player", kib, ANONYMOUS_KIB_MOST)
                return
        self.judge(f"{CAPACITY} over the players held for {seconds} s", None, 1)

    def capacity(self) -> None:
        print(HEADING)
        self.judge_capacity(self.crowds, LONG * self.seconds)

    def quick(self) -> None:
        long_s = QUICK_LONG * self.seconds
        print(
            f"Quick form. Shortened: each ratio's runs last {self.seconds} s, not {SECONDS}, and "
            f"{CAPACITY} players play for {long_s} s, not {LONG * SECONDS},\n"
            "so their lateness and memory only indicate whether those targets are met.\n"
            "Left out: the other crowds, overload, shapes, idle and loss.\n"
            f"A run that has not ended after {QUICK_LIMIT_S} s in all has no result.\n"
        )
        self.bench.deadline = time.monotonic() + QUICK_LIMIT_S
        print(HEADING)
        costs: Costs = {}
        for rival, players, _ in RATIOS:
            self.measure_costs(costs, (rival, "lockstepd"), players)
        self.judge_costs(costs)
        self.judge_capacity([CAPACITY], long_s)

    def overload(self) -> None:
        """With a low limit, since the load generator needs as much CPU as the relay."""
        load = Load(CAPACITY, self.seconds, self.inputs)
        try:
            with self.bench.serve("lockstepd", load, max_load=0.4) as server:
                run = self.bench.play("lockstepd", load, server, server.address)
            late_percent = 100 * run.late_share
            print(
                f"With max_load 0.4, of {load.players} players {run.report['players']} played, on "
                f"{run.cpu_share:.0%} of a core, and {run.report['refused']} were refused as server_full"
            )
        except NoResult as failure:
            late_percent = None
            print(f"Past max_load: no result: {failure}")
        self.judge("% of ticks over 2 ms late, past max_load", late_percent, 100 * LATE_MOST)

    def shapes(self) -> None:
        print(HEADING)
        for title, load in (
            ("600 in rooms of 2", Load(600, self.seconds, self.inputs, room_size=2)),
            ("256 in rooms of 128", Load(256, self.seconds, self.inputs, room_size=128)),
            ("1000 spectators", Load(ROOM_SIZE, self.seconds, self.inputs, spectators=1000)),
        ):
            self.repeat(title, ("lockstepd",), load, self.rounds)

    def idle(self) -> None:
        with self.bench.lockstepd([{"name": f"room-{number}"} for number in range(1000)]) as server:
            start_ns, start_cpu_ns = time.monotonic_ns(), server.cpu_ns()
            time.sleep(2 * self.seconds)
            share = (server.cpu_ns() - start_cpu_ns) / (time.monotonic_ns() - start_ns)
        self.judge("% of a core with 1000 empty rooms", 100 * share, 0.5)

    def loss(self) -> None:
        """All at once: one room each is little load. ENet's bytes are the same for any inputs."""
        print("One room, 50 ms each way      p99 frame / echo    B down / up  datagrams down / up")
        rows = [*(("lockstepd", inputs) for inputs in INPUTS), ("enet", self.inputs)]
        echoes: dict[str, dict[int, float]] = {}
        with concurrent.futures.ThreadPoolExecutor(len(rows) * len(LOSSES)) as pool:
            runs = {
                (percent, relay, inputs): pool.submit(
                    self.bench.run_through_loss, relay, Load(ROOM_SIZE, LONG * self.seconds, inputs), percent
                )
                for percent in LOSSES
                for relay, inputs in rows
            }
        for (percent, relay, inputs), run in runs.items():
            title = f"{percent:2}% loss  {relay:10}{inputs:9}"
            try:
                result = run.result()
            except NoResult as failure:
                print(f"{title}no result: {failure}")
                continue
            report, ticks = result.report, result.member_ticks
            echo_ms = report["input_delay_ms"]["p99"]
            frame_ms = 50 + report["frame_jitter_ms"]["p99"]
            if inputs == self.inputs:
                echoes.setdefault(relay, {})[percent] = echo_ms
            print(
                f"{title}{frame_ms:7.0f} /{echo_ms:5.0f} ms"
                f"{report['bytes_down'] / ticks:9.0f} /{report['bytes_up'] / ticks:4.0f}"
                f"{report['datagrams_down'] / ticks:13.2f} /{report['datagrams_up'] / ticks:5.2f}"
            )
        x_title = "% loss each way, at a 100 ms round trip"
        self.charts.append(Chart("Input to frame, p99 in ms", self.caption, x_title, echoes))

    def conclude(self) -> int:
        for what, figure, most in self.verdicts:
            verdict = (
                "NO RESULT" if figure is None else f"{figure:6.2f}  {'met' if figure <= most else 'MISSED'}"
            )
            print(f"{what:44} at most {most:<5}{verdict}")
        if any(figure is None for _, figure, _ in self.verdicts):
            return 3
        return int(any(figure and figure > most for _, figure, most in self.verdicts))


PARTS = {
    part.__name__: part
    for part in (
        Comparison.cost,
        Comparison.capacity,
        Comparison.overload,
        Comparison.shapes,
        Comparison.idle,
        Comparison.loss,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("programs", type=pathlib.Path, help=argparse.SUPPRESS)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--only", nargs="+", choices=list(PARTS), default=list(PARTS))
    scope.add_argument(
        "--quick", action="store_true", help="only the CPU ratios and a short capacity run, within 3 minutes"
    )
    parser.add_argument(
        "--inputs",
        choices=INPUTS,
        default="freedoom",
        help="people's recorded play (default) or incompressible bytes; loss has rows for both",
    )
    parser.add_argument("--rounds", type=int, choices=range(1, 100), metavar="N", default=3, help="default 3")
    parser.add_argument(
        "--seconds",
        type=int,
        choices=range(1, 600),
        metavar="S",
        help=f"of each run (default {SECONDS}); {LONG} times that for capacity and loss. "
        f"With --quick, {QUICK_SECONDS} and {QUICK_LONG} times",
    )
    parser.add_argument("--plot", type=pathlib.Path, metavar="SVG", help="draw cost and loss into this file")
    arguments = parser.parse_args()
    bench = Bench(arguments.programs)
    if bench.server_core == bench.load_core:
        print("There is only one core, so the load shares it with the server.", file=sys.stderr)
    seconds = arguments.seconds or (QUICK_SECONDS if arguments.quick else SECONDS)
    comparison = Comparison(bench, arguments.rounds, seconds, arguments.inputs)
    print(comparison.caption, end="\n\n", flush=True)
    for part in [Comparison.quick] if arguments.quick else [PARTS[name] for name in arguments.only]:
        part(comparison)
        print(flush=True)
    if arguments.plot:
        arguments.plot.write_text(
            svg([chart for chart in comparison.charts if chart.lines]), encoding="utf-8"
        )
    return comparison.conclude()


if __name__ == "__main__":
    sys.exit(main())
