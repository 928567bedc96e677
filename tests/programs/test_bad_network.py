"""lockstepctl connect with --delay and --loss."""
from harness import ProgramTest, room

SOLO = room("solo", players=1, tick_rate=240)


class BadNetworkTest(ProgramTest):
    def test_a_two_second_round_trip_with_a_quarter_lost_applies_every_line_once(self):
        daemon = self.start_daemon(room("duel"))
        bob = self.join(daemon.address, "duel", "bob")
        lines = [b"line %d" % number for number in range(100)]
        ann = self.connect(daemon.address, "duel", "ann", "--delay", 1000, "--loss", 25)
        ann.type(*lines)
        for terminal in bob, ann:
            terminal.wait_for_input(1, lines[-1])
            self.assertEqual(terminal.inputs(1), lines)
        self.assert_one_history(ann, bob)

    def test_total_loss_lets_nothing_through(self):
        daemon = self.start_daemon(SOLO)
        self.connect(daemon.address, "solo", "ann", "--loss", 100).wait_for_status("still trying to join")
        daemon.stop()
        self.assertEqual(daemon.wait_for_event("stopped")["datagrams_accepted"], "0")

    def test_delay_makes_an_input_land_frames_after_its_label(self):
        daemon = self.start_daemon(SOLO)
        ann = self.join(daemon.address, "solo", "ann", "--delay", 100)
        ann.wait_for_frames(1)
        ann.type(b"late")
        ann.wait_for_input(0, b"late")
        frame = ann.frames()[ann.stamped_inputs(0)[0][0]]
        self.assertGreater(frame["frame"], frame["inputs"][0]["client_frame"])
