"""lockstepctl's commands for the admin API."""
import json
import re
import socket
import subprocess

import contract
import jwt
from api import AdminTest
from harness import LOCKSTEPCTL, Program, room


class ToolTest(AdminTest):
    def setUp(self):
        self.serve(room("duel", tick_rate=120), room("*", players=1, tick_rate=120))

    def tool(self, *arguments, status=0, **options):
        tool = self.run_program(*self.tool_arguments(*arguments), **options)
        self.assertEqual(tool.status, status, str(tool))
        return tool

    def json(self, *arguments, **options):
        line, = self.tool(*arguments, "--json", **options).output.lines
        return json.loads(line)

    def rows(self, *arguments, **options):
        return [re.split("  +", line) for line in self.tool(*arguments, **options).output.lines]

    def test_the_commands_about_the_server(self):
        self.create("duel")
        self.assertIn(["rooms", "1 of 2000, lobbies 1"], self.rows("status"))
        contract.validate(self.json("status"), contract.SPEC["components"]["schemas"]["Status"])
        self.assertEqual(self.rows("health", "--ready"), [["ok"]])
        self.assertIn("lockstepd_ready 1", self.tool("metrics").output.lines)
        self.assertEqual(self.tool("openapi").output.text + "\n", contract.TEXT)

    def test_a_room_from_creation_to_its_end(self):
        rows = self.rows("room", "create", "duel", "--players", "ann,bob,cat", "--tokens", "--seed",
                         2**64 - 1,
                         "--metadata", "dunes", "--seats", 4, "--ttl", "2h")
        self.assertIn(["seed", str(2**64 - 1)], rows)
        self.assertEqual([row[:2] for row in rows[-4:]],
                         [["SEAT", "PLAYER"], ["0", "ann"], ["1", "bob"], ["2", "cat"]])
        claims = jwt.decode(rows[-1][2], self.daemon.token_secret(), ["HS256"])
        self.assertEqual(claims["exp"] - claims["iat"], 7200)
        ann, _, _ = (self.join(self.daemon.address, "duel", None, "--token", row[2], "--not-ready")
                     for row in rows[-3:])
        self.assertEqual(self.rows("room", "start", "duel"), [[f"done: start, match {claims['match']}"]])
        self.assertTrue(self.json("room", "start", "duel")["repeated"])
        self.tool("room", "pause", "duel", "--match", claims["match"])
        self.assertEqual(self.rows("room", "list")[1][:3], ["duel", "paused", "3/4"])
        self.tool("room", "resume", "duel")
        self.tool("room", "speed", "duel", "1.5")
        self.tool("room", "input", "duel", "--text", "gold", "--key", "k")
        self.assertIn("already done: input 1",
                      self.tool("room", "input", "duel", "--text", "gold", "--key", "k").output.text)
        self.tool("room", "input", "duel", "--base64", "AP8=")
        self.tool("room", "kick", "duel", "--player", "bob")
        self.tool("room", "kick", "duel", "--seat", 2)
        ann.wait_for_frame_event("kicked", 2)
        rows = self.rows("room", "show", "duel")
        self.assertTrue(["metadata", "dunes"] in rows and ["speed", "1.5"] in rows, rows)
        self.assertIn(["0", "ann", "0", "connected"], [row[:4] for row in rows])
        self.assertIn("(no_match)",
                      self.tool("room", "end", "duel", "--match", "0" * 32, status=1).errors.text)
        self.tool("room", "end", "duel")
        self.assertEqual(ann.wait(), 0)
        self.assertEqual(ann.inputs(255), [b"gold", b"\0\xff"])
        self.assertEqual(ann.frame_events()[-2:], [("kicked", 1), ("kicked", 2)])

    def test_names_stay_text_and_columns_line_up(self):
        for name in ("大厅", "..", "a/b?%s", "evil\u202e"):
            self.tool("room", "create", name, "--metadata", "\x1b[2J\n\x9b", "--roster",
                      '[{"player": "%n\u202e"}]')
            self.assertEqual(self.json("room", "show", name)["room"], name)
        self.assertEqual([line.partition("lobby")[0] for line in self.tool("room", "list").output.lines
                          if "lobby" in line],
                         [name.ljust(18)
                          for name in ("..", "a/b?%s", "evil\\xe2\\x80\\xae")] + ["大厅".ljust(16)])
        for arguments in (("show", "evil\u202e"), ("show", "evil\u202e", "--json"), ("list", "--json")):
            for line in self.tool("room", *arguments).output.lines:
                self.assertTrue(line.isascii() and line.isprintable(), line)

    def test_a_list_has_every_page(self):
        names = [f"r{number:03}" for number in range(520)]
        self.daemon.configure("rooms", rooms=[{"name": name} for name in names])
        self.assertEqual(self.rows("reload"), [["reloaded"]])
        self.assertEqual([each["room"] for each in self.json("room", "list")["rooms"]], names)

    def test_the_server_and_the_config_mint_the_same_token(self):
        asked = ("token", "--room", "duel", "--player", "ann", "--seat", 1, "--team", 2, "--data", "elf",
                 "--match", "ab" * 16, "--json")
        tools = self.tool(*asked), self.run_program(LOCKSTEPCTL, "--config", self.daemon.config_path, *asked)
        for minted in (json.loads(tool.output.text) for tool in tools):
            contract.validate(minted, contract.SPEC["components"]["schemas"]["Token"])
            self.assertEqual(jwt.decode(minted["token"], self.daemon.token_secret(), ["HS256"]),
                             {"sub": "ann", "room": "duel", "seat": 1, "team": 2, "data": "elf",
                              "match": "ab" * 16,
                              "exp": minted["expires_unix_s"], "iat": minted["expires_unix_s"] - 3600})
        self.daemon.stop()
        self.assertEqual(len(self.daemon.events("admin_command", command="token")), 1)

    def test_replays_are_listed_shown_and_saved_without_replacing_a_file(self):
        name = self.record("solo", "ann")
        self.record("other", "bob")
        data = (self.daemon.state_dir / "replays" / f"{name}.lsr").read_bytes()
        self.assertEqual([row[:3] for row in self.rows("replay", "list", "--room", "solo")[1:]],
                         [[name, "solo", "whole"]])
        self.assertEqual([len(self.json("replay", "list", "--limit", limit)["replays"]) for limit in (1, 0)],
                         [1, 2])
        rows = self.rows("replay", "show", name)
        self.assertTrue(["seat 0", "ann"] in rows and ["cause", "operator"] in rows, rows)
        self.assertIn("without a folder", self.tool("replay", "show", f"{name}.lsr", status=1).errors.text)
        folder = self.make_folder()
        self.assertEqual(self.json("replay", "download", name, cwd=folder),
                         {"file": f"{name}.lsr", "bytes": len(data)})
        (folder / "mine").write_text("keep")
        self.assertIn("File exists", self.tool("replay", "download", name, "--output", folder / "mine",
                                               status=1).errors.text)
        self.tool("replay", "download", "none", cwd=folder, status=1)
        self.assertEqual({path.name: path.read_bytes() for path in folder.iterdir()},
                         {f"{name}.lsr": data, "mine": b"keep"})
        self.assertEqual(subprocess.check_output(self.tool_arguments("replay", "download", name, "--output",
                                                                     "-")), data)

    def test_a_refused_reload_gives_its_reasons(self):
        self.daemon.configure("server", listen="127.0.0.2:0")
        self.assertRegex(self.tool("reload", status=1).errors.text, r"server\.listen: .* needs a restart")
        self.assertEqual(self.json("reload", status=1)["code"], "bad_config")
        self.daemon.configure("server", wrokers=2)
        self.assertIn("wrokers", self.tool("reload", status=1).errors.text)

    def test_a_drain_can_be_waited_for(self):
        self.play("solo", "ann")
        drain = Program(self.tool_arguments("drain", "--wait"))
        self.addCleanup(drain.kill)
        drain.wait_for(lambda: drain.output.lines == ["draining; rooms: 1"], "the drain")
        self.assertIn("(draining)", self.tool("health", "--ready", status=1).errors.text)
        self.tool("health")
        self.assertTrue(drain.is_running())
        self.room_command("solo", "end")
        self.assertEqual((drain.wait(), self.daemon.wait()), (0, 0))
        self.assertIn(f"http://{self.daemon.admin_address}: Connection refused",
                      self.tool("health", status=1).errors.text)

    def test_the_address_and_the_secret_come_from_the_config_or_from_options(self):
        def run(*arguments, **options):
            return self.run_program(LOCKSTEPCTL, "--config", self.daemon.config_path, *arguments, **options)
        self.assertIn("give --admin", run("status").errors.text)
        self.daemon.configure("admin", listen="off")
        self.assertIn("turns the admin API off", run("status").errors.text)
        self.daemon.configure("admin", listen=f"0.0.0.0:{self.admin[1]}")
        self.assertEqual(run("status").status, 0)
        secret = (self.daemon.state_dir / "admin.secret").rename(self.make_folder() / "secret")
        self.assertEqual((run("health").status, run("status").status), (0, 1))
        self.daemon.config_path.unlink()
        address = ("--admin", f"http://{self.daemon.admin_address}/")
        self.assertEqual(run("status", *address, "--secret-file", secret).status, 0)
        self.assertEqual(run("status", *address, env={"LOCKSTEPD_ADMIN_SECRET": self.secret}).status, 0)
        self.assertIn("(unauthorized)",
                      run("status", *address, env={"LOCKSTEPD_ADMIN_SECRET": "x"}).errors.text)
        self.assertIn("one line",
                      run("status", *address, env={"LOCKSTEPD_ADMIN_SECRET": "x\r\nY: z"}).errors.text)

    def test_a_proxy_in_the_environment_is_not_used(self):
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
            self.tool("status", env={"http_proxy": proxy, "ALL_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""})

    def test_mistakes_on_the_command_line_exit_2_and_send_nothing(self):
        for words, said in (("room speed duel", "needs FACTOR"), ("room speed duel fast", '"fast"'),
                            ("room kick duel", "--player NAME or --seat N"), ("room show", "needs ROOM"),
                            ("room input duel --text a --base64 YQ==", "--text does not go with --base64"),
                            ("room create duel --roster [", "not JSON"),
                            ("room create duel --seed -1", "--seed"),
                            ("room create duel --players a --roster []", "does not go with --roster"),
                            ("room create duel --players 4", "a count as --seats"),
                            ("room create \udcff", "UTF-8"),
                            ("token --room a --player b --match 12", "--match"),
                            ("metrics --json", "no JSON form")):
            self.assertIn(said, self.tool(*words.split(), status=2).errors.text)
        self.assertEqual(self.metrics()['lockstepd_admin_requests_total{status="4xx"}'], 0)
