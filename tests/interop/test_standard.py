"""The committed vectors and the protocol's page, against what they are made from."""
import re
import unittest

import make_vectors
from schema import ROOT, pb


class Standard(unittest.TestCase):
    def test_the_committed_vectors_are_what_the_generator_gives(self):
        made = make_vectors.files()
        made_elsewhere = {"crypto.json", "det.json"}  # and held to their own generators there
        self.assertEqual({path.name for path in make_vectors.FOLDER.glob("*.json")}, {*made, *made_elsewhere})
        for name, text in made.items():
            committed = (make_vectors.FOLDER / name).read_text(encoding="utf-8")
            self.assertTrue(committed == text, f"{name} is stale: run tests/interop/make_vectors.py")

    def test_the_table_of_reasons_is_the_schemas(self):
        section = (ROOT / "docs" / "protocol.md").read_text(encoding="utf-8").partition("### Reasons")[2]
        rows = re.findall(r"^\| (\d+) \| `(\w+)` \|", section, re.MULTILINE)
        reasons = {name: number for name, number in vars(pb).items() if name.startswith("REASON_") and number}
        self.assertEqual({"REASON_" + name.upper(): int(number) for number, name in rows}, reasons)


if __name__ == "__main__":
    unittest.main()
