"""The package as its users get it, and the bot as a program. test.sh builds both first."""
import json
import os
import pathlib
import re
import signal
import subprocess
import unittest
import zipfile

from harness import Program, ProgramTest, room

SDK = pathlib.Path(__file__).resolve().parents[1]
OUT = pathlib.Path(os.environ["LOCKSTEP_CSHARP"])
VERSION = json.loads((SDK / "package.json").read_text())["version"]
NUPKG = OUT / f"package/release/Lockstepd.Client.{VERSION}.nupkg"
MONO_BOT = ["mono", OUT / "mono/TdBot.exe"]
DOTNET_BOT = ["dotnet", OUT / "bin/TdBot/release/TdBot.dll"]
C_BOT = [os.environ["LOCKSTEP_TD"]]

PROJECT = f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net8.0</TargetFramework>
    <TreatWarningsAsErrors>true</TreatWarningsAsErrors>
    <RunAnalyzers>false</RunAnalyzers>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Lockstepd.Client" Version="{VERSION}" /></ItemGroup>
</Project>"""


class CSharpTest(ProgramTest):
    def start(self, *arguments):
        program = Program(arguments, stdin=subprocess.DEVNULL)
        self.addCleanup(program.kill)
        return program


class PackageTest(CSharpTest):
    def test_the_readmes_example_plays_from_the_packed_package_outside_the_checkout(self):
        folder = self.make_folder()
        example = re.search(r"### \.NET\n.*?```csharp\n(.*?)```", (SDK / "README.md").read_text(), re.S)[1]
        (folder / "Program.cs").write_text(example)
        (folder / "Game.csproj").write_text(PROJECT)
        subprocess.run(["dotnet", "build", "--source", NUPKG.parent, "--output", "out", "--verbosity",
                        "quiet", "--disable-build-servers", "-consoleLoggerParameters:NoSummary"],
                       cwd=folder, check=True,
                       env={**os.environ, "NUGET_PACKAGES": str(folder / "out/packages")})
        daemon = self.start_daemon(room("demo", tick_rate=120, result_grace="10m"))
        game = folder / "out/Game.dll"
        players = [self.start("dotnet", game, daemon.address, name) for name in ("ann", "bob")]
        for player in players:
            self.assertEqual(player.wait(), 0, str(player))
            self.assertRegex(player.output.text, r"^frame \d+: seat [01] wins\nthe match has ended$")
        self.assertEqual(players[0].output.lines, players[1].output.lines)
        self.assertEqual(daemon.events("desync"), [])

    def test_the_package_is_one_managed_assembly_without_reflection_or_dependencies(self):
        with zipfile.ZipFile(NUPKG) as package:
            libraries = [name for name in package.namelist() if name.startswith(("lib/", "runtimes/"))]
            self.assertEqual(sorted(libraries),
                             ["lib/netstandard2.1/Lockstep.dll", "lib/netstandard2.1/Lockstep.xml"])
            self.assertNotIn("<dependency ", package.read("Lockstepd.Client.nuspec").decode())
        for path in set(SDK.glob("Runtime/**/*.cs")) - set(SDK.glob("Runtime/WebGL/*.cs")):
            self.assertNotRegex(path.read_text(), r"Reflection|Activator|GetType\(|typeof|DllImport", path)

    def test_the_version_and_the_licence_are_the_projects(self):
        self.assertIn(f"VERSION {VERSION}", (SDK / "../../CMakeLists.txt").read_text())
        self.assertIn(f'Version = "{VERSION}"', (SDK / "Runtime/Client/LockstepClient.cs").read_text())
        self.assertEqual((SDK / "LICENSE.md").read_text(), (SDK / "../../LICENSE").read_text())


class BotTest(CSharpTest):
    def join_bot(self, bot, address, player, *arguments):
        program = self.start(*bot, "bot", address, "--room", "td", "--player", player, *arguments)
        program.wait_for(lambda: "joined" in program.errors.text, "the join")
        return program

    def test_bots_on_both_runtimes_and_in_c_end_on_the_hash_that_verify_confirms(self):
        td = room("td", tick_rate=240, metadata="blitz", snapshot_age="100ms", result_grace="10m")
        daemon = self.start_daemon(td, sections={"websocket": {"listen": "127.0.0.1:0"}})
        ticket = self.make_folder() / "ticket"
        watcher = self.join_bot(C_BOT, daemon.address, "eve", "--spectate")
        bob = self.join_bot(DOTNET_BOT, daemon.address, "bob", "--ticket-file", ticket)
        ann = self.join_bot(MONO_BOT, f"ws://{daemon.websocket_address}/", "ann")
        daemon.wait_for_event("match_started")
        bob.signal(signal.SIGTERM)
        self.assertEqual(bob.wait(), 1)
        self.assertEqual(ticket.stat().st_mode & 0o777, 0o600)
        bob = self.join_bot(DOTNET_BOT, daemon.address, "bob", "--ticket-file", ticket, "--loss=10")

        for bot in ann, bob, watcher:
            self.assertEqual(bot.wait(), 0, str(bot))
        daemon.stop()
        verifier = self.run_program(*C_BOT, "verify", *daemon.state_dir.glob("replays/*.lsr"))
        self.assertEqual([bot.output.text for bot in (ann, bob, watcher)], verifier.output.lines[-1:] * 3)
        self.assertIn("outcome: agreed", ann.errors.text)
        self.assertNotIn("diverges", verifier.errors.text)
        self.assertFalse(ticket.exists())

    def test_mistakes_on_the_command_line_are_named(self):
        notes = self.make_folder() / "notes"
        notes.write_text("not a ticket")
        joining = ["--room", "td", "--player", "ann"]
        address = self.start_daemon(room("td")).address
        for status, problem, *arguments in [(2, "needs --room", address),
                                            (2, "--loss takes", address, *joining, "--loss", "100"),
                                            (1, "it is not HOST", "127.0.0.1:port", *joining),
                                            (1, "(unknown_room)", address, *joining, "--room", "other"),
                                            (1, "holds some", address, *joining, "--ticket-file", notes)]:
            bot = self.run_program(*MONO_BOT, *arguments)
            self.assertEqual(bot.status, status)
            self.assertIn(problem, bot.errors.lines[0])
        self.assertEqual(notes.read_text(), "not a ticket")


unittest.main()
