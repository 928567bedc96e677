"""The client library builds from source on a machine without the server's dependencies."""
import shutil

import harness
from tools import CMAKE, SOURCE, build, run


class ClientOnly(harness.ProgramTest):
    def setUp(self):
        self.packages = self.make_folder()
        for name in "libsodium", "libprotobuf-c":
            folder = run("pkg-config", "--variable=pcfiledir", name).strip()
            shutil.copy(f"{folder}/{name}.pc", self.packages)
        self.bare = {"PKG_CONFIG_LIBDIR": self.packages, "PKG_CONFIG_PATH": ""}

    def test_the_server_does_need_what_these_tests_hide(self):
        with self.assertRaisesRegex(AssertionError, "libuv"):
            build(SOURCE, self.make_folder(), **self.bare)

    def test_it_builds_and_installs_with_the_server_off(self):
        folder = build(SOURCE, self.make_folder(), "-DLOCKSTEP_SERVER=OFF", "-DCMAKE_BUILD_TYPE=Debug",
                       **self.bare)
        prefix = self.make_folder()
        run(CMAKE, "--install", folder, "--prefix", prefix)
        names = {path.name for path in prefix.rglob("*")}
        self.assertLessEqual({"liblockstep.so", "liblockstep.a", "lockstep.h", "lockstep.pc",
                              "liblockstep-det.so", "liblockstep-det.a", "det.h", "lockstep-det.pc"}, names)
        self.assertEqual([name for name in names if name.startswith(("lockstepd", "lockstepctl"))], [])

    def test_a_game_that_fetches_it_gets_the_libraries_and_nothing_else(self):
        folder = build(SOURCE / "tests/deploy/consumer", self.make_folder(), f"-DFETCH_FROM={SOURCE}",
                       **self.bare)
        self.assertEqual(run(folder / "with_lockstep"), run(folder / "with_static"))
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", (folder / "CMakeCache.txt").read_text())
        prefix = self.make_folder()
        run(CMAKE, "--install", folder, "--prefix", prefix)
        self.assertEqual(list(prefix.iterdir()), [])
