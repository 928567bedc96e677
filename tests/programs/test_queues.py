"""Quick match, private games, the list and rematch, through lockstepctl."""
import signal

from harness import LOCKSTEPCTL, wait_until
from seekers import QueueTest, arena, match_of, place_of
from tap import address_of, loopback_socket


class QueuesTest(QueueTest):
    def test_quick_match_pairs_guests_of_one_name_by_their_attributes(self):
        address = self.start_daemon(arena()).address
        first = self.enter(address, "Guest", "--attributes", "mode=duel,map=desert")
        first.wait_for_status("waiting for players: 1 of 2")
        other = self.enter(address, "Guest", "--attributes", "mode=race")
        second = self.enter(address, "Guest", "--attributes", "map=desert, mode=duel")
        second.type(b"hello")
        first.wait_for_input(1, b"hello")
        self.assertEqual(match_of(first), match_of(second))
        self.assertRegex(place_of(first)[0], r"^arena-\w+$")
        self.assertNotEqual(place_of(other)[0], place_of(first)[0])
        self.assertNotIn("code:", first.errors.text)

    def test_a_player_whose_lobby_empties_is_moved_to_another(self):
        address = self.start_daemon(arena(players=3)).address
        crowd = [self.enter(address, name, "--not-ready") for name in ("ann", "bob", "cat")]
        dan = self.enter(address, "dan")
        crowd[2].type(b"/leave")
        crowd[0].type(b"/ready")
        crowd[1].type(b"/ready")
        self.assertEqual(match_of(dan), match_of(crowd[0]))
        self.assertEqual(dan.errors.text.count("lockstepctl: joined "), 2)
        self.assertEqual(place_of(dan), (place_of(crowd[0])[0], 2))

    def test_a_late_joiner_learns_the_name_of_its_room(self):
        address = self.start_daemon(arena(min_players=1, start_timeout="0s", late_join=True)).address
        ann = self.enter(address, "ann")
        ann.wait_for_frames(1)
        self.assertEqual([lobby["started"] for lobby in self.lobbies(address)], [True])
        self.assertEqual(place_of(self.enter(address, "bob")), (place_of(ann)[0], 1))

    def test_only_the_code_leads_to_a_private_game(self):
        address = self.start_daemon(arena(spectators=1)).address
        ann = self.host(address, "ann")
        self.assertEqual(self.lobbies(address), [])
        self.assertNotEqual(place_of(self.enter(address, "stranger"))[0], place_of(ann)[0])
        self.assert_refused(self.seek(address, "eve", "--code", ann.code[:-1]), "unknown_code")
        watcher = self.enter(address, "sam", "--code", ann.code, "--spectate")
        bob = self.enter(address, "bob", "--private", "--code", ann.code.lower())
        self.assertEqual({match_of(bob), match_of(watcher)}, {match_of(ann)})
        self.assertIn('host: "ann" in seat 0', bob.errors.text)
        self.assertEqual(ann.errors.lines.count(f"code: {ann.code}"), 1)

    def test_the_host_locks_changes_the_metadata_and_starts(self):
        address = self.start_daemon(arena(players=4)).address
        ann = self.host(address, "ann")
        ann.type(b"/lock")
        ann.wait_for_status("the game is locked")
        self.assert_refused(self.seek(address, "bob", "--code", ann.code), "lobby_locked")
        ann.type(b"/unlock", b"/metadata " + b"x" * 513)
        ann.wait_for_status("the game is unlocked")
        ann.wait_for_status("/metadata failed")
        bob = self.enter(address, "bob", "--code", ann.code)
        cat = self.enter(address, "cat", "--code", ann.code, "--not-ready")
        cat.type(b"/ready", b"/start")
        cat.wait_for_status("denied: only the host")
        ann.type(b"/metadata desert")
        cat.wait_for_status('metadata: "desert"')
        ann.type(b"/start")
        ann.wait_for_status("denied: not all the other players are ready")
        cat.type(b"/ready")
        wait_until(lambda: ann.type(b"/start") or bob.output.lines, "bob to get ready again by himself")
        self.assertIn("started: 3 of 4 seats", bob.errors.text)

    def test_the_list_is_filtered_and_keeps_text_as_text(self):
        address = self.start_daemon(arena()).address
        ann = self.host(address, "ann", "--attributes", "mode=duel,map=ice", "--game-version", "2")
        ann.type(b"/metadata \x1b[2J\xc3\xa9", b"/open")
        ann.wait_for_status("open to strangers")
        self.enter(address, "bob")
        self.assertEqual([lobby["host"] for lobby in self.lobbies(address)], ["ann", None])
        expected = {"room": place_of(ann)[0], "code": ann.code, "game_version": "2", "host": "ann",
                    "attributes": "map=ice,mode=duel", "metadata": "\x1b[2Jé", "players": 1, "seats": 2,
                    "started": False}
        self.assertEqual(self.lobbies(address, "--attributes", "mode=duel"), [expected])
        self.assertEqual(self.lobbies(address, "--game-version", "2"), [expected])
        self.assertEqual(self.run_lobbies(address).output.lines[1].split(),
                         [ann.code, "1/2", "no", "ann", "2", "map=ice,mode=duel", r"\x1b[2Jé"])
        self.assertNotIn("\x1b", ann.errors.text)

    def test_a_failed_list_names_its_reason(self):
        address = self.start_daemon(arena()).address
        for option, value, reason in (("--queue", "other", "unknown_queue"),
                                      ("--attributes", "duel", "bad_attributes"),
                                      ("--relay-key", "A" * 43, "wrong_relay_key")):
            tool = self.run_lobbies(address, option, value)
            self.assertEqual((tool.status, tool.output.lines), (1, []))
            self.assertIn(f"cannot list ({reason})", tool.errors.text)

    def test_a_guest_file_cancels_in_the_lobby_and_returns_to_a_match(self):
        address = self.start_daemon(arena()).address
        guest = ("--guest-file", self.make_folder() / "guest")
        bob = self.enter(address, "bob", *guest)
        bob.signal(signal.SIGINT)
        bob.wait()
        wait_until(lambda: self.lobbies(address) == [], "the lobby to empty")
        ann = self.enter(address, "ann")
        bob = self.enter(address, "bob", *guest, "--frames", 1)
        self.assertEqual(bob.wait(), 0)
        again = self.enter(address, "bob", *guest)
        self.assertEqual((match_of(again), place_of(again)), (match_of(ann), place_of(bob)))

    def test_a_rematch_keeps_the_seats_and_the_host(self):
        address = self.start_daemon(arena()).address
        folder = self.make_folder()
        ann = self.host(address, "ann", "--guest-file", folder / "ann")
        bob = self.enter(address, "bob", "--guest-file", folder / "bob", "--code", ann.code, "--commands")
        for terminal in ann, bob:
            terminal.wait_for_frames(1)
            terminal.type(b"/result draw")
        self.assertEqual((ann.wait(), bob.wait()), (0, 0))
        again = [self.enter(address, name, "--guest-file", folder / name, "--rematch")
                 for name in ("bob", "ann")]
        self.assertEqual([place_of(terminal)[1] for terminal in again], [1, 0])
        self.assertEqual(match_of(again[0]), match_of(again[1]))
        self.assertNotEqual(match_of(again[0]), match_of(ann))
        self.assertIn('host: "ann" in seat 0', again[0].errors.text)
        stranger = self.seek(address, "eve", "--guest-file", folder / "eve", "--rematch")
        self.assert_refused(stranger, "match_gone")

    def test_a_token_queue_takes_only_its_own_tokens(self):
        daemon = self.start_daemon(arena(access="token"))

        def mint(queue, player):
            return self.run_program(LOCKSTEPCTL, "--config", daemon.config_path, "token", "--queue", queue,
                                    "--player", player)
        self.assert_refused(self.seek(daemon.address, "eve"), "token_required")
        self.assertIn("(token_required)", self.run_lobbies(daemon.address).errors.text)
        stray = mint("other", "eve")
        self.assertIn('no room in the config has the queue "other"', stray.errors.text)
        self.assert_refused(self.seek(daemon.address, "eve", "--token", stray.output.text), "token_mismatch")
        tokens = {name: mint("arena", name).output.text for name in ("ann", "bob")}
        ann = self.enter(daemon.address, "ann", "--token", tokens["ann"])
        self.assertEqual(len(self.lobbies(daemon.address, "--token", tokens["bob"])), 1)
        self.assertEqual(match_of(self.enter(daemon.address, "bob", "--token", tokens["bob"])), match_of(ann))

    def test_a_drain_stops_matchmaking_and_lets_players_return(self):
        daemon = self.start_daemon(arena(), drain_timeout="1h")
        guest = ("--guest-file", self.make_folder() / "guest")
        ann = self.enter(daemon.address, "ann")
        self.assertEqual(self.enter(daemon.address, "bob", *guest, "--frames", 1).wait(), 0)
        waiting = self.host(daemon.address, "cat")
        tool = self.run_program(LOCKSTEPCTL, "--config", daemon.config_path, "--admin", daemon.admin_address,
                                "drain")
        self.assertEqual(tool.status, 0, str(tool))
        for arguments in [], ["--private"], ["--code", waiting.code]:
            self.assert_refused(self.seek(daemon.address, "dan", *arguments), "draining")
        self.assertIn("cannot list (draining)", self.run_lobbies(daemon.address).errors.text)
        self.assertEqual(match_of(self.enter(daemon.address, "bob", *guest)), match_of(ann))

    def test_mistaken_flags_are_explained_before_anything_is_sent(self):
        folder = self.make_folder()
        (folder / "notes").write_text("shopping\n")
        with loopback_socket() as server:
            connect = ("connect", address_of(server), "--player", "p")
            queue = (*connect, "--queue", "q")
            for status, text, arguments in (
                    (2, "needs --room NAME or --queue NAME", connect),
                    (2, "--room does not go with --queue", (*queue, "--room", "r")),
                    (2, "--private needs --queue", (*connect, "--room", "r", "--private")),
                    (2, "--guest-file needs --queue", (*connect, "--room", "r", "--guest-file", folder)),
                    (2, "--spectate needs --code", (*queue, "--spectate")),
                    (2, "--code takes a game's code", (*queue, "--code", "")),
                    (2, "--ticket-file does not go with --queue", (*queue, "--ticket-file", folder / "t")),
                    (2, "--rematch needs the --guest-file", (*queue, "--rematch")),
                    (2, "does not go with --private", (*queue, "--rematch", "--token", "t", "--private")),
                    (2, "--attributes has 999 bytes", (*queue, "--attributes", "x" * 999)),
                    (1, "does not hold a guest identity", (*queue, "--guest-file", folder / "notes")),
                    (1, "cannot use the guest file", (*queue, "--guest-file", folder / "no/g")),
                    (2, "lobbies needs --queue", ("lobbies", address_of(server))),
                    (2, "needs --room NAME or --queue NAME", ("token", "--player", "p")),
                    (2, "--seat does not go", ("token", "--player", "p", "--queue", "q", "--seat", "0")),
                    (2, "--match does not go", ("token", "--player", "p", "--queue", "q", "--match", "0"))):
                with self.subTest(text):
                    tool = self.run_program(LOCKSTEPCTL, *arguments)
                    self.assertEqual((tool.status, tool.output.lines), (status, []))
                    self.assertIn(text, tool.errors.text)
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.recv, 2048)
