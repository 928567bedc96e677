"""`lockstep-td verify` ends on every file, and says by its status whether it simulated all of it."""
import random

from support import LOCKSTEP_TD, REPLAY_HEADER, GameTest, make_replay


class VerifyTest(GameTest):
    def test_it_prints_each_due_hash_and_then_the_last_frame_with_the_result(self):
        verifier = self.verify(self.save(make_replay([[]] * 64 + [[(0, b"resign")], []])))
        self.assertEqual(verifier.status, 0, str(verifier))
        self.assertEqual([(state["frame"], state.get("result")) for state in verifier.states],
                         [(0, None), (30, None), (60, None), (65, "seat 1 wins")])
        hashes = {state["hash"] for state in verifier.states}
        self.assertEqual(len(hashes), 4)
        self.assertRegex("".join(hashes), "^[0-9a-f]{64}$")

    def test_a_match_without_frames_is_whole(self):
        verifier = self.verify(self.save(make_replay([])))
        self.assertEqual((verifier.status, [state["frame"] for state in verifier.states]), (0, [-1]))

    def test_a_cut_or_damaged_file_is_simulated_up_to_its_fault_and_fails(self):
        whole = make_replay([[(0, b"grunts")]] * 10)
        end_size = 14
        for data, reason in ((whole[:-end_size - 1], "replay_cut"),
                             (whole[:-end_size - 5] + b"?" + whole[-end_size - 4:], "replay_damaged")):
            verifier = self.verify(self.save(data))
            self.assertEqual((verifier.status, verifier.states[-1]["frame"]), (1, 8))
            self.assertIn(reason, verifier.errors.text)

    def test_what_is_no_replay_of_this_game_fails_with_a_reason(self):
        noise = random.Random(1).randbytes(5000)
        contents = (b"", noise, REPLAY_HEADER, REPLAY_HEADER + noise, make_replay([[]], version="td 0"))
        for path in (*map(self.save, contents), "/dev/zero", self.make_folder(), self.make_folder() / "none"):
            verifier = self.verify(path)
            self.assertEqual((verifier.status, [state["frame"] for state in verifier.states]), (1, [-1]))
            self.assertRegex(verifier.errors.text, "^lockstep-td: .+$")

    def test_inputs_that_are_no_commands_change_nothing(self):
        draw = random.Random(2)
        frames = [[(0, draw.randbytes(draw.randrange(40))), (1, b"archer " + b"9" * 16000), (2, b"resign"),
                   (255, b"gift 9999 9999")] for _ in range(40)]
        names = ("ann", "bob", "eve")
        noisy = self.verify(self.save(make_replay(frames, names)))
        self.assertEqual(noisy.status, 0, str(noisy))
        self.assertEqual(noisy.states, self.verify(self.save(make_replay([[]] * 40, names))).states)

    def test_a_flood_of_valid_commands_ends_with_a_winner(self):
        words = (b"archer", b"cannon", b"frost", b"upgrade", b"upgrade", b"sell")
        draw = random.Random(3)

        def orders(seat):
            site = b"%s %d %d" % (draw.choice(words), draw.randrange(19), draw.randrange(9))
            return [(seat, site), (seat, draw.choice((b"runners", b"grunts", b"brute")))]

        frames = [[*orders(0), *orders(1), (255, b"gift %d 9999" % (number % 2))] for number in range(6000)]
        verifier = self.verify(self.save(make_replay(frames)))
        self.assertEqual(verifier.status, 0, str(verifier))
        self.assertRegex(verifier.states[-1]["result"], "^seat [01] wins$")

    def test_a_wrong_command_line_is_named(self):
        for arguments, complaint in ((["dance"], "the first word"), (["verify"], "takes one FILE"),
                                     (["verify", "x", "--speed", "2"], "has no --speed"),
                                     (["replay", "x", "--speed", "0"], "from 1 to 64"),
                                     (["bot", "127.0.0.1:1", "--room", "td"], "needs --room, and --player")):
            program = self.run_program(LOCKSTEP_TD, *arguments)
            self.assertEqual(program.status, 2)
            self.assertIn(complaint, program.errors.text)
