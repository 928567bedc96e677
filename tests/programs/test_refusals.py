"""A refusal reaches the client and the log by name, never as a time-out. Tokens have a file of their own."""
from harness import ProgramTest, room
from tap import Tap


class RefusalTest(ProgramTest):
    def setUp(self):
        self.daemon = self.start_daemon(room("duel", spectators=1), room("ranked", access="token"),
                                        room("pinned", game_version="1.4"), room("casual-*"), max_rooms=2)

    def seat(self, room_name, player, *arguments):
        return self.join(self.daemon.address, room_name, player, *arguments)

    def expect(self, reason, room_name, player, *arguments):
        terminal = self.connect(self.daemon.address, room_name, player, *arguments)
        self.assert_refused(terminal, reason)
        self.daemon.wait_for_event("refused", room=room_name, player=player, reason=reason)
        return terminal.errors.text

    def test_an_unknown_room(self):
        self.expect("unknown_room", "Duel", "ann")

    def test_a_token_room_without_a_token(self):
        self.expect("token_required", "ranked", "ann")
        self.expect("token_required", "ranked", "eve", "--spectate")

    def test_a_full_room(self):
        self.seat("duel", "ann")
        self.seat("duel", "bob")
        self.expect("room_full", "duel", "cat")

    def test_one_spectator_too_many(self):
        self.seat("duel", "eve", "--spectate")
        self.expect("room_full", "duel", "fay", "--spectate")

    def test_a_vacant_seat_after_the_start(self):
        ann = self.seat("duel", "ann")
        self.seat("duel", "bob", "--frames", 1)
        ann.wait_for_frame_event("left", 1)
        self.expect("match_started", "duel", "cat")

    def test_a_name_that_is_taken_and_its_holder_stays(self):
        ann = self.seat("duel", "ann")
        self.expect("name_taken", "duel", "ann")
        self.seat("duel", "bob")
        ann.wait_for_frames(1)

    def test_a_game_version_other_than_the_rooms(self):
        self.assertIn('"1.4" and the client "1.5"',
                      self.expect("game_version", "pinned", "ann", "--game-version", "1.5"))
        self.seat("pinned", "ann", "--game-version", "1.4")

    def test_a_game_version_other_than_the_first_players(self):
        self.seat("duel", "ann", "--game-version", "2")
        self.expect("game_version", "duel", "bob")

    def test_one_room_too_many(self):
        self.seat("casual-1", "ann")
        self.seat("casual-2", "ann")
        self.expect("server_full", "casual-3", "ann")

    def test_another_protocol_version(self):
        tap = Tap(self, self.daemon, rewrite=lambda datagram: b"\x63" + datagram[1:])
        self.assert_refused(self.connect(tap.address, "duel", "ann"), "protocol_version")
