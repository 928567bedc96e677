#!/usr/bin/env python3
"""Writes the C# and TypeScript clients' constants, statuses and close reasons from the C client's source.

A port gets each constant that it names: LS_SILENCE_NS is SilenceNs in C#, and SILENCE_MS in TypeScript.
It fails if a port defines such a name by itself. With --check, it only fails if a file is out of date.
"""
import json
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
C_SOURCES = ["include/lockstep/*.h", "base/limits.h", "base/numbers.h", "crypto/*.h", "transport/*.[ch]",
             "match/compression.c", "client/*.[ch]", "client/clock/*.[ch]", "client/predict/*.[ch]",
             "client/offline/local.c", "client/socket/regions.c"]
TIME_UNITS = ["LS_US", "LS_MS", "LS_SECOND"]  # each language has its own
# The ports take more forms of address and run in more hosts, so their errors give the particulars themselves.
PORT_TEXTS = {"address": "the address cannot be used",
              "system": "this host lacks something that the client needs"}
NOTICE = "// Written by sdk/constants.py from the C client's source. Change it there."

Number = int | float
Renderer = Callable[[str, Number], tuple[str, str]]  # gives the name in a port, and its definition


class Single(float):
    """A real number that C writes with the suffix F. Any other is a double."""


class EnumValue(NamedTuple):
    number: int
    name: str
    text: str


def read_defines() -> dict[str, str]:
    """Each macro's expression, in Python's syntax. A name that has several definitions gets an empty one."""
    defines: dict[str, str] = {}
    for path in sorted(path for pattern in C_SOURCES for path in (ROOT / "src").glob(pattern)):
        text = path.read_text().replace("\\\n", "")
        for name, body in re.findall(r"^#define (\w+) +(.*?)(?: */\*.*)?$", text, re.M):
            body = re.sub(r"(?<=\d)U\b|UINT64_C|\(uint64_t\)", "", body).replace("/", "//")
            defines[name] = body if defines.get(name, body) == body else ""
    return defines


def evaluate(name: str, defines: dict[str, str]) -> Number | None:
    """None unless the macro is arithmetic on numbers and on other such macros."""
    body = re.sub(r"\b[A-Z]\w*", lambda other: f"({evaluate(other[0], defines)})", defines.get(name, ""))
    body, suffixes = re.subn(r"(?<=\d)F\b", "", body)
    value: Number | None = eval(body) if re.fullmatch(r"[-+*/<()\d .e]+", body) else None
    return Single(value) if suffixes and value is not None else value


def read_constants() -> dict[str, Number]:
    defines = read_defines()
    short = {name: re.sub(r"^(LS|LOCKSTEP)_", "", name) for name in defines}
    unique = [name for name in defines if list(short.values()).count(short[name]) == 1]
    unique = [name for name in unique if name not in TIME_UNITS]
    return {short[name]: value for name in unique if (value := evaluate(name, defines)) is not None}


def read_enum(kind: str) -> list[EnumValue]:
    """The values of lockstep_KIND, with their texts from names.c."""
    header = (ROOT / "src/include/lockstep/error.h").read_text().partition(f"enum lockstep_{kind} ")[2]
    numbers = re.findall(r"LOCKSTEP_(?:ERROR_|REASON_)?(\w+) = (\d+),", header.partition("}")[0])
    source = (ROOT / "src/base/names.c").read_text()
    texts = dict(re.findall(r'\{"(\w+)",\s*"(.*?)"\}', re.sub(r'"\s+"', "", source))) | PORT_TEXTS
    return [EnumValue(int(number), name.lower(), texts[name.lower()]) for name, number in numbers]


def pascal_case(name: str) -> str:
    return name.title().replace("_", "")


def csharp_constant(name: str, value: Number) -> tuple[str, str]:
    is_long = name.endswith("_NS") or value >= 1 << 31
    kind = {Single: "float", float: "double"}.get(type(value), "ulong" if is_long else "int")
    name = pascal_case(name)
    return name, f"        public const {kind} {name} = {value}{'f' if kind == 'float' else ''};"


def typescript_constant(name: str, value: Number) -> tuple[str, str]:
    if name.endswith("_NS"):
        name, value = name.removesuffix("_NS") + "_MS", value / 1e6
    return name, f"export const {name} = {int(value) if value == int(value) else f'{value:f}'.rstrip('0')};"


def constants_of(folder: Path, suffix: str, render: Renderer) -> Iterator[str]:
    """The lines for the constants that a port names. The determinism kit has its own."""
    texts = [path.read_text() for path in folder.rglob("*" + suffix)
             if not {"det", "generated"} & {part.lower() for part in path.relative_to(folder).parts}]
    source = "\n".join(text for text in texts if not text.startswith(NOTICE))
    code = re.sub(r'//.*|/\*(?s:.*?)\*/|".*?"', "", source)
    used = set(re.findall(r"(?:(?<![.\w])|(?<=Constants\.))\w+", code))
    own = set(re.findall(r"\bconst (?:\w+ )?(\w+) = (?!Constants\.)", code))
    for name, line in sorted(render(name, value) for name, value in read_constants().items()):
        if name in own:
            sys.exit(f"{folder.relative_to(ROOT)} defines {name}, which is a constant of the C client")
        if name in used:
            yield line


def csharp_enum(name: str, summary: str, values: list[EnumValue]) -> list[str]:
    return [
        "namespace Lockstep", "{", f"    /// <summary>{summary}</summary>",
        f"    public enum {name}", "    {",
        *(f"        {pascal_case(each.name)} = {each.number}," for each in values), "    }", "",
        "    public static partial class Wording", "    {",
        f"        public static string Text(this {name} value)", "        {",
        "            switch (value)", "            {",
        *(f"                case {name}.{pascal_case(each.name)}:\n"
          f"                    return {json.dumps(each.text)};" for each in values),
        "                default:", '                    return "unknown";',
        "            }", "        }", "    }", "}"]


def generated_files() -> dict[Path, list[str]]:
    csharp, typescript = ROOT / "sdk/csharp/Runtime", ROOT / "sdk/typescript/src"
    statuses, reasons = read_enum("status"), read_enum("reason")
    return {
        csharp / "Base/Constants.cs": [
            "namespace Lockstep", "{", "    internal static class Constants", "    {",
            *constants_of(csharp, ".cs", csharp_constant), "    }", "}"],
        csharp / "Client/Status.cs": csharp_enum(
            "Status", "How a call went. Text() says what each means.", statuses),
        csharp / "Client/Reason.cs": csharp_enum(
            "Reason", "Why a client closed. A newer server may give other numbers.", reasons),
        typescript / "base/constants.ts": list(constants_of(typescript, ".ts", typescript_constant)),
        typescript / "base/wording.ts": [
            "export const statuses = {",
            *(f"    {each.name}: {json.dumps(each.text)}," for each in statuses), "} as const;", "",
            "export const reasons = {",
            *(f"    {each.name}: [{each.number}, {json.dumps(each.text)}]," for each in reasons),
            "} as const;"],
    }


def main() -> None:
    for path, lines in generated_files().items():
        text = "\n".join([NOTICE, *lines, ""])
        if sys.argv[1:] != ["--check"]:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date: run sdk/constants.py")


if __name__ == "__main__":
    main()
