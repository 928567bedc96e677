"""The kit has no floating point, no state of its own, and no need of any library but libc."""
import os
import re
import subprocess

import harness
from calculator import SOURCE

KIT = sorted(SOURCE.glob("src/det/*.c"))
# The last is the compiler's own 128-bit division.
ALLOWED_IMPORTS = {"memcpy", "memset", "__udivti3"}
FLOATING = r"\b(?:float|double|_Float\w+)\b|\b\d+\.|\.\d|\b\d+[eE][-+]?\d|\b0x[\da-f.]+p"


def floating_point_in(code):
    code = re.sub(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"', "", code, flags=re.DOTALL)
    code = re.sub(r"static inline \w+ lockstep_fixed_to_(double|float)\(.*?}", "", code, flags=re.DOTALL)
    return re.findall(FLOATING, code)


class Purity(harness.ProgramTest):
    def compile(self, *arguments):
        output = self.make_folder() / "kit.o"
        command = [os.environ["CC"], "-std=c11", f"-I{SOURCE}/src/include", "-o", output, *arguments]
        return output if subprocess.run(command, capture_output=True).returncode == 0 else None

    def source(self, code):
        path = self.make_folder() / "sample.c"
        path.write_text(f"#include <lockstep/det.h>\n{code}\n")
        return path

    def impurities(self, *arguments):
        """With the floating-point registers forbidden, any use of them fails or becomes a call."""
        output = self.compile("-O0", "-mgeneral-regs-only", "-fno-stack-protector", "-fno-pic", "-r",
                              "-nostdlib", *arguments)
        if not output:
            return ["it does not compile"]
        symbols = subprocess.check_output(["nm", "--portability", output], text=True).splitlines()
        return [name for name, kind, *_ in map(str.split, symbols)
                if kind not in "TtRrn" and name not in ALLOWED_IMPORTS]

    def test_the_machine_code_is_pure(self):
        self.assertEqual(self.impurities(*KIT), [])
        self.assertEqual(self.impurities("-DLOCKSTEP_DET_PORTABLE", *KIT), [])

    def test_the_source_has_floating_point_only_in_the_conversions_for_drawing(self):
        paths = [*SOURCE.glob("src/det/*.[ch]"), *SOURCE.glob("src/include/lockstep/det/*.h")]
        self.assertGreater(len(paths), len(KIT))
        for path in paths:
            self.assertEqual(floating_point_in(path.read_text()), [], path)

    def test_those_checks_see_an_impurity(self):
        self.assertEqual(self.impurities(self.source("long f(long x) { return x / 2; }")), [])
        for code in ("long f(long x) { return x * 0.3; }", "int f(void) { static int n; return ++n; }",
                     "int rand(void); int f(void) { return rand(); }"):
            self.assertNotEqual(self.impurities(self.source(code)), [], code)
        for code in "x = 0.5;", "x = 1e9;", "x = 0x1p32;", "double x;":
            self.assertNotEqual(floating_point_in(code), [], code)

    def test_the_macros_for_constants_refuse_a_float(self):
        for constant, compiles in (("FIXED(2)", True), ("FIXED_RATIO(3, 2)", True), ("FIXED(1.5)", False),
                                   ("FIXED_RATIO(1.5, 2)", False), ("FIXED_RATIO(3, 2.0)", False)):
            output = self.compile("-c", self.source(f"const lockstep_fixed speed = LOCKSTEP_{constant};"))
            self.assertEqual(output is not None, compiles, constant)
