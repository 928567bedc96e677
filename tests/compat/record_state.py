"""Plays real matches on a real daemon, and keeps the state folder that it leaves."""
import json
import shutil
import sys

import jwt

import harness
from fixtures import HERE, LOBBY_ROOM, RUNNING_ROOM, SPENT_ROOM, output_of, write_secret
from harness import LOCKSTEPCTL
from stand_ins import Receiver

YEAR_3000_S = 32503680000
RESULT = "alice wins"
RULE = harness.room("ranked-*", access="token", players=3, tick_rate=20, late_join=True, max_speed=2,
                    hash_interval=5, metadata='{"map": "三角洲"}', game_version="fixture 1", pause_limit="1h",
                    result_grace="1m", linger="1s", lobby_timeout="1h")


class Recording(harness.ProgramTest):
    """Not a test: it borrows a test's care for the processes that it starts."""

    def __init__(self, target):
        super().__init__()
        self.target = target

    def tool(self, *arguments):
        return output_of(LOCKSTEPCTL, "--config", self.daemon.config_path, "--admin",
                         self.daemon.admin_address, *arguments)

    def token(self, room, player, **claims):
        """It never expires, and so neither does the memory of the room that it has spent."""
        return jwt.encode({"sub": player, "room": room, "exp": YEAR_3000_S, **claims},
                          self.daemon.token_secret())

    def enter(self, room, player, *options, **claims):
        return self.join(self.daemon.address, room, None, "--token", self.token(room, player, **claims),
                         "--game-version", RULE["game_version"], "--hash", "--commands", *options)

    def play_to_the_end(self):
        """Every type of event, a desync, an operator's input and a disputed result."""
        alice = self.enter(SPENT_ROOM, "alice", "--choice", "archer", team=1, data={"rank": 7})
        bob = self.enter(SPENT_ROOM, "鲍勃", "--choice", "knight", team=2)
        carol = self.enter(SPENT_ROOM, "carol")
        alice.wait_for_frames(6)
        alice.type(b"move", b"", bytes(range(11, 256)) * 6)
        bob.type(b"jump", b"/pause")
        alice.wait_for_frame_event("paused", 1)
        bob.type(b"/resume", b"/speed 1.5")
        alice.wait_for_frame_event("speed", 1)
        self.tool("room", "input", SPENT_ROOM, "--text", "a gift")
        carol.suspend()
        alice.wait_for_frame_event("disconnected", 2)
        carol.resume()
        alice.wait_for_frame_event("reconnected", 2)
        carol.type(b"/leave")
        alice.wait_for_frame_event("left", 2)
        dave = self.enter(SPENT_ROOM, "dave", "--choice", "thief")
        alice.wait_for_frame_event("joined", 2)
        dave.wait_for_frames(len(alice.frames()) + 10)
        bob.type(b"/diverge")
        self.daemon.wait_for_event("desync")
        self.tool("room", "kick", SPENT_ROOM, "--player", "dave")
        alice.wait_for_frame_event("kicked", 2)
        alice.type(f"/result {RESULT}".encode())
        bob.type(b"/result bob wins")
        self.daemon.wait_for_event("verdict", status="diverged")
        self.daemon.wait_for(lambda: not any(self.daemon.state_dir.glob("running/*")), "the end of lingering")
        (self.target / "spent.token").write_text(self.token(SPENT_ROOM, "alice") + "\n")

    def describe_replay(self):
        replay, = self.daemon.state_dir.glob("replays/*.lsr")
        (self.target / "ended.frames.jsonl").write_text(output_of(LOCKSTEPCTL, "replay", "dump", replay))
        info = output_of(LOCKSTEPCTL, "replay", "info", replay, "--json")
        (self.target / "ended.info.json").write_text(info)

    def leave_running(self):
        """Paused by the operator with an input still waiting, so that the frames seen are all there are."""
        self.tool("room", "create", RUNNING_ROOM, "--players", "alice,bob,mallory", "--seed", "42")
        alice, bob = (self.enter(RUNNING_ROOM, name, "--ticket-file", self.target / f"{name}.ticket")
                      for name in ("alice", "bob"))
        self.enter(RUNNING_ROOM, "mallory")
        alice.type(b"first", b"second")
        bob.type(b"third")
        alice.wait_for_frames(12)
        self.tool("room", "kick", RUNNING_ROOM, "--player", "mallory")
        self.tool("room", "speed", RUNNING_ROOM, "2")
        alice.wait_for_more_frames(6)
        self.tool("room", "pause", RUNNING_ROOM)
        alice.wait_for_frame_event("paused", 255)
        self.tool("room", "input", RUNNING_ROOM, "--text", "waiting", "--key", "order-1")
        (self.target / "running.frames.jsonl").write_text(alice.output.text + "\n")

    def record(self):
        backend = Receiver(self, status=lambda event: 503).start()
        verifier = [sys.executable, str(HERE / "verify_digest.py"), LOCKSTEPCTL, RESULT]
        config = self.write_config({**RULE, "verifier": verifier, "disconnect_timeout": "1s"},
                                   sections={"webhook": {"url": backend.url, "first_retry": "10ms"}})
        state = config.parent / "state"
        state.mkdir(0o700)
        for name in "token", "admin", "ticket", "webhook":
            write_secret(state / f"{name}.secret")
        self.daemon = self.launch_daemon(config)
        self.daemon.wait_until_ready()
        self.play_to_the_end()
        self.describe_replay()

        self.daemon.configure("rooms", rooms=[{**RULE, "verifier": verifier}])
        self.daemon.reload()
        self.tool("room", "create", LOBBY_ROOM, "--players", "erin,frank", "--metadata", "a lobby")
        self.leave_running()
        self.daemon.stop()
        shutil.copytree(state, self.target / "state")
        ended = next(each.body for each in backend.attempts if json.loads(each.body)["type"] == "match.ended")
        (self.target / "ended.webhook.json").write_bytes(ended + b"\n")


def record_state(target):
    recording = Recording(target)
    try:
        recording.record()
    finally:
        recording.doCleanups()
