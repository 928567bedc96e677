"""The man pages as a reader sees them, held against the programs."""
import re

import harness
from tools import install, run


def words(text):
    return " ".join(text.split())


class Manual(harness.ProgramTest):
    def page(self, name):
        prefix = self.make_folder()
        install(prefix, "manual")
        path = prefix / "share/man" / f"man{name[-1]}" / f"{name}.gz"
        groff = self.run_program("sh", "-c", 'zcat "$0" | groff -man -ww -Tascii -rLL=2000n -P-cbou', path)
        self.assertEqual((groff.status, groff.errors.text), (0, ""))
        self.assertNotRegex(groff.output.text, r"@[A-Z]+@|\]\(")
        return groff.output.text

    def assert_has_options(self, page, program):
        options = re.search(r"(?ms)^ +-c, --config.*", run(program, "--help"))[0]
        self.assertEqual(words(re.search(r"(?ms)^OPTIONS$(.*?)^\S", page)[1]), words(options))

    def test_the_daemons_page_has_its_options_and_signals(self):
        page = self.page("lockstepd.8")
        self.assert_has_options(page, harness.LOCKSTEPD)
        signals = [set(re.findall(r"SIG(?!NALS)[A-Z0-9]+", text))
                   for text in (page, run(harness.LOCKSTEPD, "--help"))]
        self.assertEqual(*signals)

    def test_the_tools_page_has_the_whole_help_of_each_command(self):
        page = self.page("lockstepctl.1")
        self.assert_has_options(page, harness.LOCKSTEPCTL)
        commands = re.findall(r"(?m)^  ([a-z]\S*(?: \S+)?) ", run(harness.LOCKSTEPCTL, "--help"))
        self.assertIn("room create", commands)
        for command in commands:
            text = run(harness.LOCKSTEPCTL, *command.split(), "--help").replace("Usage:", command, 1)
            self.assertIn(words(text), words(page))

    def test_the_configs_page_has_exactly_the_keys_that_the_daemon_prints(self):
        keys = set()
        config = self.write_config({"name": "a"})
        for line in run(harness.LOCKSTEPD, "--config", config, "--check").splitlines():
            if match := re.match(r"(\w+):", line):
                section = match[1].replace("rooms", "rooms[]")
            elif match := re.match(r"[ -]+(\w+):", line):
                keys.add(f"{section}.{match[1]}")
        page = self.page("lockstepd.yaml.5")
        self.assertEqual(set(re.findall(r"(?m)^ +(\S+) \((?:default: .+|required)\)$", page)), keys)
