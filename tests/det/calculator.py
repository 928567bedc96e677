"""Talks to calculator.c."""
import pathlib
import subprocess

SOURCE = pathlib.Path(__file__).resolve().parents[2]
VECTORS = SOURCE / "tests/vectors/det.json"


def calculate(program, function, cases):
    """The results of each case, as lists of strings."""
    lines = "".join("".join(f"{word}\t" for word in (function, *case)) + "\n" for case in cases)
    output = subprocess.run([program], input=lines, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    results = [line.split("\t")[:-1] for line in output.stdout.splitlines()]
    assert len(results) == len(cases), f"{len(results)} results for {len(cases)} cases"
    return results
