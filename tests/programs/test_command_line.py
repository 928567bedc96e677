"""Help, versions, --check, and what the programs say about a mistaken command."""
from harness import LOCKSTEPCTL, LOCKSTEPD, ProgramTest, room
from tap import address_of, loopback_socket

COMMANDS = {"lockstepd": [LOCKSTEPD], "lockstepctl": [LOCKSTEPCTL],
            "lockstepctl connect": [LOCKSTEPCTL, "connect"], "lockstepctl token": [LOCKSTEPCTL, "token"],
            **{f"lockstepctl replay {verb}": [LOCKSTEPCTL, "replay", verb]
               for verb in ("info", "dump", "verify")}}


class CommandLineTest(ProgramTest):
    def assert_says(self, status, text, *arguments, **options):
        with self.subTest(arguments[1:]):
            program = self.run_program(*arguments, **options)
            self.assertEqual((program.status, program.output.lines), (status, []))
            self.assertIn(text, program.errors.text)

    def test_help_is_everywhere(self):
        for name, command in COMMANDS.items():
            for option in "--help", "-h":
                program = self.run_program(*command, option)
                self.assertEqual((program.status, program.errors.lines), (0, []))
                self.assertTrue(program.output.text.startswith(f"Usage: {name} "), program.output.text)
        self.assertIn("Commands, each with", self.run_program(LOCKSTEPCTL, "help").output.text)

    def test_one_version_is_everywhere(self):
        versions = set()
        for name, command in COMMANDS.items():
            program = self.run_program(*command, "--version")
            self.assertEqual(program.status, 0)
            self.assertRegex(program.output.text, rf"^{name.split()[0]} \d+\.\d+\.\d+ \(protocol \d+\)$")
            versions.add(program.output.text.split(maxsplit=1)[1])
        self.assertEqual(len(versions), 1)

    def test_an_unknown_option_is_named_everywhere(self):
        for command in COMMANDS.values():
            self.assert_says(2, "--colour", *command, "--colour")

    def test_a_mistaken_command_is_explained(self):
        self.assert_says(2, "a config goes after --config", LOCKSTEPD, "game.yaml")
        self.assert_says(2, "Usage: ", LOCKSTEPCTL)
        self.assert_says(2, 'no command "conect"', LOCKSTEPCTL, "conect")
        self.assert_says(2, "replay verify", LOCKSTEPCTL, "replay")
        self.assert_says(2, 'no command "replay play"', LOCKSTEPCTL, "replay", "play")
        self.assert_says(2, "replay info needs FILE", LOCKSTEPCTL, "replay", "info")
        self.assert_says(2, "needs HOST:PORT", LOCKSTEPCTL, "connect", "--room", "r", "--player", "p")
        self.assert_says(2, "needs --player", LOCKSTEPCTL, "token", "--room", "r")

    def test_a_mistaken_connect_is_explained_before_anything_is_sent(self):
        with loopback_socket() as server:
            connect = (LOCKSTEPCTL, "connect", address_of(server))
            self.assert_says(2, "needs --room", *connect, "--player", "p")
            self.assert_says(2, "needs --player", *connect, "--room", "r")
            connect += ("--room", "r", "--player", "p")
            self.assert_says(2, "--frames needs a value", *connect, "--frames")
            self.assert_says(2, 'unexpected argument "more"', *connect, "more")
            self.assert_says(2, "--choice has 257 bytes", *connect, "--choice", "x" * 257)
            for option, value in ("--frames", 0), ("--frames", -1), ("--delay", "1s"), ("--loss", 101):
                self.assert_says(2, f"{option} takes a whole number", *connect, option, value)
            for name in "", "x" * 65, "two\nlines", "\x1b[2J", "\udcff":
                self.assert_says(1, "(player_name)", *connect, "--player", name)
                self.assert_says(1, "(room_name)", *connect, "--room", name)
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.recv, 2048)

    def test_a_mistaken_address_is_explained(self):
        for address in "127.0.0.1:65536", "127.0.0.1:0", "127.0.0.1:port":
            self.assert_says(1, "not HOST:PORT", LOCKSTEPCTL, "connect", address, "--room", "r",
                             "--player", "p")

    def test_check_prints_settings_that_check_the_same_and_touches_nothing(self):
        with loopback_socket() as holder:
            path = self.write_config(room("大厅", tick_rate=60), listen=address_of(holder))
            first = self.run_program(LOCKSTEPD, "--config", path, "--check")
            self.assertEqual((first.status, first.errors.lines), (0, []))
            self.assertIn("tick_rate: 60", first.output.text)
            path.write_text(first.output.text)
            second = self.run_program(LOCKSTEPD, "--check", env={"LOCKSTEPD_CONFIG": str(path)})
        self.assertEqual((second.status, second.output.lines), (0, first.output.lines))
        self.assertEqual(list(path.parent.iterdir()), [path])

    def test_every_reader_of_a_config_gives_the_file_line_and_key_of_a_mistake(self):
        path = self.make_folder() / "game.yaml"
        readers = ([LOCKSTEPD, "-c", path], [LOCKSTEPD, "-c", path, "--check"],
                   [LOCKSTEPCTL, "token", "-c", path, "--room", "r", "--player", "p"])
        for reader in readers:
            self.assert_says(1, str(path), *reader)
        path.write_text("server: {listen: 127.0.0.1:0}\nrooms:\n  - name: duel\n    tickrate: 30\n")
        for reader in readers:
            self.assert_says(1, f"{path}:4: rooms[].tickrate: unknown key; did you mean tick_rate?", *reader)
