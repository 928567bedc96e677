"""The real 0.1.0 beside today's programs. check.sh builds both, and runs this."""
import base64
import itertools
import json
import os
import pathlib
import signal
from unittest import mock

import harness
from fixtures import SOURCE, VERSION, output_of
from harness import Program, room

HERE = pathlib.Path(__file__).resolve().parent
BUILD = pathlib.Path(os.environ["LOCKSTEP_BUILD"])
BUILT = BUILD / "release"


class Release:
    def __init__(self, version, source, build):
        self.version, self.source = version, source
        self.relay, self.ctl, self.td = (build / f"bin/lockstep{name}" for name in ("d", "ctl", "-td"))
        self.assembly, self.package = build / "csharp/Lockstep.dll", source / "sdk/typescript"
        self.csharp_td = ["mono", build / "csharp/TdBot.exe"]
        # Programs that were written and compiled for 0.1.0, on this release's three libraries.
        self.counters = [["env", f"LD_LIBRARY_PATH={build / 'lib'}", BUILT / "count"],
                         ["env", f"MONO_PATH={self.assembly.parent}", "mono", BUILT / "Count.exe"],
                         ["node", HERE / "count.mjs", self.package]]


OLD, NEW = Release("0.1.0", BUILT / "source", BUILT / "build"), Release(VERSION, SOURCE, BUILD)


class ReleaseTest(harness.ProgramTest):
    def launch(self, release, config):
        self.release = release
        with mock.patch.object(harness, "LOCKSTEPD", release.relay):
            self.daemon = self.launch_daemon(config)
        self.daemon.wait_until_ready()
        self.assertEqual([line for line in self.daemon.errors.lines if "not_restored" in line], [])

    def upgrade(self, how=signal.SIGTERM):
        self.daemon.configure("server", listen=self.daemon.address)
        self.daemon.signal(how)
        self.assertEqual(self.daemon.wait(), -how if how == signal.SIGKILL else 0)
        self.daemon.process.returncode = 0
        self.launch(NEW, self.daemon.config_path)

    def start(self, *command):
        program = Program(command)
        self.addCleanup(program.kill)
        return program

    def tool(self, release, *arguments):
        return json.loads(output_of(release.ctl, "--config", self.daemon.config_path, "--admin",
                                    self.daemon.admin_address, *arguments, "--json"))

    def only_replay(self):
        replay, = self.daemon.state_dir.glob("replays/*.lsr")
        return replay


class Counting(ReleaseTest):
    """Each player sends a number for each frame, so a lost or doubled input breaks its count."""

    def begin(self, relay, *releases):
        commands = [command for release in releases for command in release.counters]
        game = room("count", players=len(commands), tick_rate=20, hash_interval=5)
        self.launch(relay, self.write_config(game))
        self.players = [self.start(*command, self.daemon.address, f"p{number}")
                        for number, command in enumerate(commands)]
        for release, player in zip(releases, self.players[::3]):
            player.wait_for(lambda: f"library {release.version}" in player.errors.lines, "its version")
        self.play()

    def numbers(self, lines):
        """For each seat."""
        fields = [line.split() for line in lines]
        return [[int(number) for _, by, number in fields if int(by) == seat]
                for seat in range(len(self.players))]

    def play(self):
        def counts(player):
            return [len(numbers) for numbers in self.numbers(player.output.lines[:])]
        goal = 20 + max(max(counts(player)) for player in self.players)
        for player in self.players:
            player.wait_for(lambda: min(counts(player)) >= goal, f"{goal} of each seat")

    def finish(self, reader):
        self.tool(OLD, "room", "end", "count")
        for player in self.players:
            self.assertEqual((player.wait(), player.errors.lines[-1]), (0, "match_ended"), str(player))
        self.daemon.stop()
        frames = map(json.loads, output_of(reader.ctl, "replay", "dump", self.only_replay()).splitlines())
        recorded = [f"{frame['frame']} {entry['seat']} {base64.b64decode(entry['data']).decode()}"
                    for frame in frames for entry in frame["inputs"]]
        for player in self.players:
            self.assertEqual(player.output.lines, recorded, str(player))
        for numbers in self.numbers(recorded):
            self.assertEqual(numbers, list(range(len(numbers))))
        info = json.loads(output_of(reader.ctl, "replay", "info", self.only_replay(), "--json"))
        self.assertEqual(info["desyncs"], [])

    def test_old_clients_on_the_new_relay(self):
        self.begin(NEW, OLD)
        self.finish(reader=OLD)

    def test_new_clients_on_the_old_relay(self):
        self.begin(OLD, NEW)
        self.finish(reader=NEW)

    def test_both_share_a_room_on_the_new_relay(self):
        self.begin(NEW, OLD, NEW)
        self.finish(reader=OLD)

    def go_through_the_upgrade(self, how):
        self.begin(OLD, OLD, NEW)
        self.upgrade(how)
        self.play()
        self.finish(reader=NEW)

    def test_both_share_a_room_on_the_old_relay_and_go_on_after_its_stop(self):
        self.go_through_the_upgrade(signal.SIGTERM)

    def test_both_share_a_room_on_the_old_relay_and_go_on_after_its_crash(self):
        self.go_through_the_upgrade(signal.SIGKILL)


class Stored(ReleaseTest):
    def start_game(self, relay):
        game = room("td", players=2, metadata="blitz", tick_rate=20, max_speed=8,
                    verifier=[str(OLD.td), "verify"])
        self.launch(relay, self.write_config(game))

    def start_bot(self, command, name, *options):
        bot = self.start(*command, "bot", self.daemon.address, "--room", "td", "--player", name, *options)
        bot.wait_for(lambda: "joined in seat" in bot.errors.text, "its join")
        return bot

    def finish_game(self, *bots):
        """The verifier is 0.1.0's, and today's must agree with it."""
        self.daemon.wait_for(lambda: self.tool(NEW, "room", "show", "td")["frames"], "a frame")
        self.tool(NEW, "room", "speed", "td", "8")
        self.daemon.wait_for_event("verdict")
        outcome = json.loads(self.only_replay().with_suffix(".outcome.json").read_text())
        self.assertEqual((outcome["end"]["outcome"], outcome["verdict"]["status"], outcome["desyncs"]),
                         ("agreed", "confirmed", []), outcome)
        verified = json.loads(output_of(NEW.td, "verify", self.only_replay()).splitlines()[-1])
        for bot in bots:
            self.assertEqual(bot.wait(), 0, str(bot))
            ending = json.loads(bot.output.lines[-1])
            self.assertEqual((ending["hash"], ending["result"]), (verified["hash"], verified["result"]))

    def assert_holds(self, today, then):
        """Equal, but that today's objects may have more keys."""
        if isinstance(then, dict):
            for key in then:
                self.assert_holds(today[key], then[key])
        elif isinstance(then, list):
            for pair in itertools.zip_longest(today, then):
                self.assert_holds(*pair)
        else:
            self.assertEqual(today, then)

    def test_an_old_replay_and_its_outcome_open_whole(self):
        self.start_game(OLD)
        self.finish_game(self.start_bot([OLD.td], "ann"), self.start_bot(NEW.csharp_td, "bob"))
        listed = self.tool(OLD, "replay", "list")
        self.upgrade()
        self.assert_holds(self.tool(NEW, "replay", "list"), listed)
        for command in ("dump",), ("info", "--json"):
            then, today = ([json.loads(line) for line in
                            output_of(release.ctl, "replay", *command, self.only_replay()).splitlines()]
                           for release in (OLD, NEW))
            self.assert_holds(today, then)
        self.assertEqual(today[0]["verdict"]["status"], "confirmed")

    def test_old_tickets_take_their_seats_back_in_either_release(self):
        self.start_game(OLD)
        tickets = {name: self.make_folder() / "ticket" for name in ("ann", "bob")}
        bots = [self.start_bot(command, name, "--ticket-file", tickets[name])
                for command, name in (([OLD.td], "ann"), (OLD.csharp_td, "bob"))]
        self.daemon.wait_for_event("match_started")
        for bot in bots:
            bot.kill()
        self.upgrade(signal.SIGKILL)
        bob = self.start_bot([NEW.td], "bob", "--ticket-file", tickets["bob"])
        ann = self.start_bot(OLD.csharp_td, "ann", "--ticket-file", tickets["ann"])
        self.assertIn("joined in seat 0", ann.errors.text)
        self.assertIn("joined in seat 1", bob.errors.text)
        self.finish_game(ann, bob)

    def test_the_shipped_configs_load(self):
        for name in "config/demo.yaml", "config/lockstepd.yaml", "examples/development.yaml":
            output_of(NEW.relay, "--config", OLD.source / name, "--check")


class Names(ReleaseTest):
    maxDiff = None

    def assert_none_is_gone(self, command, excused=()):
        then, today = (set(output_of(*command(release)).splitlines()) for release in (OLD, NEW))
        self.assertGreater(len(then), 500)
        gone = [line for line in then - today if OLD.version not in line and not line.endswith(excused)]
        self.assertEqual(sorted(gone), [])

    def test_csharp(self):
        self.assert_none_is_gone(lambda release: ["mono", BUILT / "Names.exe", release.assembly])

    def test_typescript(self):
        # The changelog names the one that is gone.
        self.assert_none_is_gone(lambda release: ["node", HERE / "names.mjs", release.package],
                                 excused="WebSocketLike.addEventListener")
