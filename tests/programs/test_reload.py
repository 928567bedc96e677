"""A reload applies all of a config or none of it, and harms no match."""
import signal

from harness import ProgramTest, room


class ReloadTest(ProgramTest):
    def assert_plays_on(self, terminal, word):
        terminal.type(word)
        terminal.wait_for_input(0, word)
        self.assertNotIn("disconnected", [kind for kind, _ in terminal.frame_events()])

    def test_a_running_match_keeps_its_settings_and_new_ones_take_the_new(self):
        daemon = self.start_daemon(room("solo-*", players=1), room("old", players=1))
        running = [self.join(daemon.address, name, "ann") for name in ("solo-1", "old")]
        daemon.configure("rooms", rooms=[room("solo-*", players=1, max_duration="100ms"), room("new")])
        self.assertEqual(daemon.reload()["event"], "reloaded")

        self.assertEqual(self.connect(daemon.address, "solo-2", "bob").wait(), 0)
        self.join(daemon.address, "new", "bob")
        for terminal in running:
            terminal.wait_for_more_frames(10)
            self.assert_plays_on(terminal, b"still here")

    def test_a_bad_file_changes_nothing_and_each_mistake_is_logged(self):
        daemon = self.start_daemon(room("duel"))
        daemon.configure("rooms", rooms=[room("new"), room("duel", tickrate=5, players=200)])
        daemon.reload()
        daemon.wait_for(lambda: len(daemon.events("reload_failed")) == 2, "both mistakes")
        details = " ".join(line["detail"] for line in daemon.events("reload_failed"))
        for part in "lockstepd.yaml:1: ", "did you mean tick_rate?", "out of range":
            self.assertIn(part, details)
        self.assert_refused(self.connect(daemon.address, "new", "ann"), "unknown_room")
        self.join(daemon.address, "duel", "ann")

        daemon.config_path.unlink()
        self.assertIn("No such file", daemon.reload()["detail"])
        self.join(daemon.address, "duel", "bob")

    def test_keys_that_need_a_restart_are_named_and_the_rest_is_not_applied(self):
        daemon = self.start_daemon(room("duel"))
        daemon.configure("server", listen="127.0.0.2:0")
        daemon.configure("admin", listen="off")
        daemon.configure("rooms", rooms=[room("new")])
        daemon.reload()
        daemon.wait_for(lambda: len(daemon.events("reload_failed")) == 2, "both keys")
        listen, admin = (line["detail"] for line in daemon.events("reload_failed"))
        self.assertRegex(listen, r"^server\.listen: .*127\.0\.0\.1:0.*127\.0\.0\.2:0.* needs a restart$")
        self.assertRegex(admin, r"^admin\.listen: .* to off needs a restart$")
        self.assert_refused(self.connect(daemon.address, "new", "ann"), "unknown_room")

    def test_a_secret_that_cannot_be_read_keeps_the_old_config(self):
        daemon = self.start_daemon(room("duel"))
        daemon.configure("server", token_secret_files="gone.secret")
        daemon.configure("rooms", rooms=[room("new")])
        self.assertIn("gone.secret: cannot read the secret", daemon.reload()["detail"])
        self.join(daemon.address, "duel", "ann")

    def test_token_secrets_rotate_with_nobody_dropped(self):
        folder = self.make_folder()
        old, new = folder / "old", folder / "new"
        old.write_text("o" * 32)
        new.write_text("n" * 32)
        daemon = self.start_daemon(room("solo-*", players=1, access="token"), token_secret_files=str(old))
        old_tokens = [self.mint_token(daemon, f"solo-{number}", "ann") for number in range(3)]

        def connect(number, token):
            return self.connect(daemon.address, f"solo-{number}", "ann", "--token", token)

        playing = [connect(0, old_tokens[0])]
        playing[0].wait_for_frames(1)
        daemon.configure("server", token_secret_files=[str(new), str(old)])
        self.assertEqual(daemon.reload()["token_secrets"], "2")
        playing += [connect(1, old_tokens[1]), connect(3, self.mint_token(daemon, "solo-3", "ann"))]
        for terminal in playing:
            terminal.wait_for_frames(1)

        daemon.configure("server", token_secret_files=[str(new)])
        self.assertEqual(daemon.reload()["token_secrets"], "1")
        self.assert_refused(connect(2, old_tokens[2]), "bad_token")
        for terminal in playing:
            self.assert_plays_on(terminal, b"still here")

    def test_the_log_level_changes(self):
        daemon = self.start_daemon(room("duel"))
        daemon.configure("log", level="error")
        daemon.reload()
        self.join(daemon.address, "duel", "ann")
        daemon.configure("log", level="info")
        daemon.reload()
        self.join(daemon.address, "duel", "bob")
        daemon.wait_for_event("joined", player="bob")
        self.assertEqual(len(daemon.events("joined")), 1)

    def test_a_hail_of_reloads_harms_neither_the_match_nor_the_stop(self):
        daemon = self.start_daemon(room("solo", players=1))
        terminal = self.join(daemon.address, "solo", "ann")
        for _ in range(100):
            daemon.signal(signal.SIGHUP)
        self.assert_plays_on(terminal, b"still here")
        for _ in range(100):
            daemon.signal(signal.SIGHUP)
        daemon.stop()


class DrainTest(ProgramTest):
    def test_it_refuses_new_matches_and_exits_after_the_last(self):
        daemon = self.start_daemon(room("duel-*", players=2))
        ann, bob = (self.join(daemon.address, "duel-1", name) for name in ("ann", "bob"))
        ann.wait_for_frames(1)
        daemon.signal(signal.SIGUSR1)
        daemon.wait_for_event("draining")

        self.assert_refused(self.connect(daemon.address, "duel-2", "cat"), "draining")
        self.join(daemon.address, "duel-1", "eve", "--spectate").signal(signal.SIGINT)
        ann.type(b"still here")
        bob.wait_for_input(0, b"still here")
        self.assertTrue(daemon.is_running())

        for terminal in ann, bob:
            terminal.signal(signal.SIGINT)
        self.assertEqual(daemon.wait(), 0)
        self.assertEqual(len(daemon.events("match_ended")), 1)
        self.assertIn(" info stopped signal=none ", daemon.errors.lines[-1])

    def test_an_idle_relay_exits_at_once(self):
        daemon = self.start_daemon(room("duel"))
        daemon.signal(signal.SIGUSR1)
        self.assertEqual(daemon.wait(), 0)
