"""Each value in the table of docs/limits.md is the one that the source gives its constant."""
import fractions
import pathlib
import re
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"

UNITS = {"KiB": 2**10, "MiB": 2**20, "ms": 10**6, "s": 10**9, "min": 60 * 10**9}


def amount(text):
    """The first in the text, in bytes, nanoseconds or ones."""
    number, unit = re.search(r"(\d[\d,.]*) ?([A-Za-z]*)", text).groups()
    return fractions.Fraction(number.replace(",", "")) * UNITS.get(unit, 1)


def defines(paths):
    """Each macro's name, with the set of texts that the files give it."""
    found = {}
    for path in paths:
        text = re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.DOTALL).replace("\\\n", "")
        for name, value in re.findall(r"^#define (\w+) +(\S.*)$", text, re.MULTILINE):
            found.setdefault(name, set()).add(value.strip())
    return found


class TableTest(unittest.TestCase):
    def setUp(self):
        rows = [[cell.strip() for cell in line.split("|")[1:-1]]
                for line in (ROOT / "docs/limits.md").read_text().splitlines()]
        self.rows = [row for row in rows if len(row) == 4 and row[0] not in ("Limit", "---")]
        self.listed = {row[2].strip("`"): amount(row[1]) for row in self.rows}
        self.macros = defines(SOURCE.rglob("*.[ch]"))

    def evaluate(self, name):
        texts = self.macros.get(name, ())
        self.assertEqual(len(texts), 1, f"the source must define {name} in exactly one way")
        expression = re.sub(r"\b[A-Za-z_]\w*", lambda word: f"({self.evaluate(word[0])})",
                            min(texts).replace("UINT64_C", ""))
        self.assertRegex(expression, r"^[\d ()*/+<-]+$")
        return eval(expression.replace("/", "//"))

    def test_each_value_is_the_sources(self):
        self.assertEqual(self.listed, {name: self.evaluate(name) * (UNITS["s"] if name.endswith("_S") else 1)
                                       for name in self.listed})

    def test_every_public_limit_is_listed(self):
        public = {name for name in defines([SOURCE / "include/lockstep/api.h"])
                  if name.endswith(("_MAX", "_MIN"))}
        self.assertEqual({name for name in self.listed if name.startswith("LOCKSTEP_")}, public)

    def test_each_has_one_row_which_says_what_happens(self):
        self.assertEqual(len(self.rows), len(self.listed))
        self.assertEqual([row for row in self.rows if not all(row)], [])
