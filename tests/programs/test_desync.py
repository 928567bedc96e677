"""Votes, resync and rejoining by snapshot, through `connect --hash` and `--snapshots`."""
from harness import ProgramTest, room


class DesyncTest(ProgramTest):
    def play(self, option, **settings):
        self.daemon = self.start_daemon(room("trio", players=3, tick_rate=240, hash_interval=8, **settings))
        players = [self.enter(name, option) for name in ("ann", "bob", "cat")]
        players[2].wait_for_frames(20)
        return players

    def enter(self, player, *arguments):
        return self.join(self.daemon.address, "trio", player, "--commands", *arguments)

    def test_everyone_is_told_who_diverged(self):
        players = self.play("--hash")
        self.assertNotIn("desync", players[0].errors.text)
        players[2].type(b"/diverge")
        for terminal in players:
            terminal.wait_for_status(": seat 2 diverged, by majority")

    def test_the_kick_policy_removes_whoever_diverged(self):
        ann, _, cat = self.play("--hash", desync="kick")
        cat.type(b"/diverge")
        self.assert_closed(cat, "cut off", "kicked")
        ann.wait_for_frame_event("kicked", 2)

    def test_a_resync_brings_the_diverged_back_into_step(self):
        ann, bob, cat = self.play("--snapshots", desync="resync")
        cat.type(b"/diverge")
        cat.wait_for_status("loaded a snapshot of frame")
        cat.wait_for_more_frames(60)
        bob.type(b"/diverge")
        ann.wait_for_status(": seat 1 diverged, by majority")  # a majority needs cat to agree with ann

    def test_a_latecomer_starts_from_a_snapshot(self):
        ann, _, _ = self.play("--snapshots", snapshot_age="100ms")
        ann.wait_for_frames(100)
        eve = self.enter("eve", "--spectate", "--snapshots")
        eve.wait_for_status("loaded a snapshot of frame")
        eve.wait_for_more_frames(5)
        last = eve.frames()[-1]
        self.assertLess(len(eve.frames()), last["frame"])
        ann.wait_for_frames(last["frame"] + 1)
        self.assertEqual(ann.frames()[last["frame"]], last)
