"""Today's programs open the config, the replay and the state folder that each release has left."""
import json

import jwt

import harness
from fixtures import (LOBBY_ROOM, RELEASES, RUNNING_ROOM, SPENT_ROOM, copy_folder, output_of, parse_settings,
                      settings_in_effect)
from harness import LOCKSTEPCTL
from stand_ins import Receiver, is_authentic


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


class Release:
    """The tests of one folder, which is `release`."""

    def text(self, name):
        return (self.release / name).read_text()

    def assert_holds(self, today, then, path=""):
        """Equal, but that today's objects may have more keys."""
        if isinstance(then, dict):
            for key, value in then.items():
                self.assertIn(key, today, path)
                self.assert_holds(today[key], value, f"{path}.{key}")
        elif isinstance(then, list):
            self.assertEqual(len(today), len(then), path)
            for index, pair in enumerate(zip(today, then)):
                self.assert_holds(*pair, f"{path}[{index}]")
        else:
            self.assertEqual(today, then, path)

    def restore(self, **sections):
        """With a rule that is all defaults, so that a match's settings can only have come from its state."""
        config = self.write_config({"name": "ranked-*"}, sections=sections)
        copy_folder(self.release / "state", config.parent / "state")
        self.daemon = self.launch_daemon(config)
        self.daemon.wait_until_ready()
        self.assertEqual([line for line in self.daemon.errors.lines if "not_restored" in line], [])

    def tool(self, *arguments):
        return json.loads(output_of(LOCKSTEPCTL, "--config", self.daemon.config_path, "--admin",
                                    self.daemon.admin_address, *arguments, "--json"))

    def come(self, room, *options):
        return self.connect(self.daemon.address, room, None, "--game-version", "fixture 1", *options)

    def come_back(self, player):
        ticket = self.make_folder() / "ticket"
        ticket.write_text(self.text(f"{player}.ticket"))
        return self.come(RUNNING_ROOM, "--ticket-file", ticket)

    def come_with_token(self, room, player):
        token = jwt.encode({"sub": player, "room": room, "exp": 2**35}, self.daemon.token_secret())
        return self.come(room, "--token", token)

    def test_its_config_means_the_same(self):
        then = parse_settings(self.text("config.checked.yaml"))
        for name in "config.yaml", "config.checked.yaml":
            self.assert_holds(parse_settings(settings_in_effect(self.text(name))), then, name)

    def test_its_replay_has_the_same_frames_and_verdict(self):
        outcome, = self.release.glob("state/replays/*.outcome.json")
        replay = str(outcome).replace(".outcome.json", ".lsr")
        output_of(LOCKSTEPCTL, "replay", "verify", replay)
        self.assert_holds(json_lines(output_of(LOCKSTEPCTL, "replay", "dump", replay)),
                          json_lines(self.text("ended.frames.jsonl")))
        info = json.loads(output_of(LOCKSTEPCTL, "replay", "info", replay, "--json"))
        self.assert_holds(info, json.loads(self.text("ended.info.json")))
        self.assertEqual((info["end"]["outcome"], info["verdict"]["status"]), ("disputed", "diverged"))

    def test_its_match_goes_on_and_its_tickets_take_their_seats_back(self):
        self.restore()
        seen = json_lines(self.text("running.frames.jsonl"))
        alice, bob = self.come_back("alice"), self.come_back("bob")
        for seat, player in enumerate((alice, bob)):
            player.wait_for_status(f"in seat {seat}")
            player.wait_for_frames(len(seen))
            self.assert_holds(player.frames(), seen)
        self.assert_refused(self.come_with_token(RUNNING_ROOM, "mallory"), "kicked")
        again = self.tool("room", "input", RUNNING_ROOM, "--text", "waiting", "--key", "order-1")
        self.assertTrue(again["repeated"])

        self.tool("room", "resume", RUNNING_ROOM)
        alice.type(b"after the upgrade")
        bob.wait_for_input(0, b"after the upgrade")
        self.assertEqual(bob.inputs(0), [b"first", b"second", b"after the upgrade"])
        self.assertEqual(bob.inputs(255), [b"waiting"])
        self.assert_holds(self.tool("room", "show", RUNNING_ROOM),
                          {"seed": "42", "tick_rate": 20, "speed": 2})

        match = self.tool("room", "end", RUNNING_ROOM)["match"]
        self.assertEqual((alice.wait(), bob.wait()), (0, 0))
        self.assert_one_history(alice, bob)
        replay, = self.daemon.state_dir.glob(f"replays/*{match}.lsr")
        self.assertEqual(output_of(LOCKSTEPCTL, "replay", "dump", replay).splitlines(), bob.output.lines)

    def test_its_lobby_keeps_its_roster(self):
        self.restore()
        self.assert_refused(self.come_with_token(LOBBY_ROOM, "alice"), "not_on_roster")
        self.come_with_token(LOBBY_ROOM, "frank").wait_for_status("in seat 1")

    def test_its_spent_room_stays_shut_to_a_leftover_token(self):
        self.restore()
        self.assert_refused(self.come(SPENT_ROOM, "--token", self.text("spent.token").strip()), "match_gone")

    def test_its_undelivered_webhook_is_sent(self):
        backend = Receiver(self).start()
        self.restore(webhook={"url": backend.url})
        self.assertEqual(backend.wait_for(self.daemon, "ended"), json_lines(self.text("ended.webhook.json")))
        self.assertTrue(is_authentic(backend.attempts[0], self.text("state/webhook.secret").strip()))


def load_tests(loader, suite, pattern):
    assert RELEASES
    for release in RELEASES:
        case = type(f"Release {release.name}", (Release, harness.ProgramTest), {"release": release})
        suite.addTests(loader.loadTestsFromTestCase(case))
    return suite
