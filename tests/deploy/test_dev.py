"""What ./dev installs, seen through stand-ins for the system's tools: nothing is really installed."""
import pathlib
import re
import shutil
import unittest

import harness
from tools import SOURCE, packages

RELEASE = pathlib.Path("/etc/os-release")
IS_DEBIAN = RELEASE.exists() and re.search(r"(?m)^ID(_LIKE)?=.*(debian|ubuntu)", RELEASE.read_text())
PACKAGES = packages("BUILD_PACKAGES")


class Dev(harness.ProgramTest):
    def setUp(self):
        self.tools = self.make_folder()
        self.calls = self.tools / "calls"
        self.calls.touch()
        for name in "awk", "bash", "cat", "dirname", "env", "grep", "nproc", "readlink", "realpath", "sort":
            (self.tools / name).symlink_to(shutil.which(name))
        self.stand_in("cmake", f'echo cmake >>"{self.calls}"')
        self.stand_in("sudo", 'exec "$@"')
        self.stand_in("dpkg", "echo amd64")

    def stand_in(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def with_apt(self, lacking=(), extra="", failing="nothing"):
        lines = "".join(f"installed amd64 {name} \n" for name in PACKAGES if name not in lacking)
        self.stand_in("dpkg-query", f"echo '{lines}{extra}'")
        self.stand_in("apt-get",
                      f'echo "apt-get $*" >>"{self.calls}"; case $* in *{failing}*) exit 100; esac')

    def dev(self, *arguments):
        """Returns the Program, and the calls that it made, less their options."""
        program = self.run_program(SOURCE / "dev", *arguments, cwd=self.tools,
                                   env={"PATH": str(self.tools), "LOCKSTEP_BUILD_DIR": "build"})
        return program, re.sub(r" -o \S+| -\S+", "", self.calls.read_text()).splitlines()

    @unittest.skipUnless(IS_DEBIAN, "it installs only on Debian and Ubuntu")
    def test_it_leaves_apt_alone_when_nothing_is_missing(self):
        self.with_apt(["pkg-config"], "installed amd64 pkgconf other, pkg-config (= 1.8)")
        program, calls = self.dev("build")
        self.assertEqual((program.status, program.errors.text, calls), (0, "", ["cmake", "cmake"]))

    @unittest.skipUnless(IS_DEBIAN, "it installs only on Debian and Ubuntu")
    def test_it_names_and_installs_only_what_is_missing_even_if_the_update_fails(self):
        self.with_apt(["cmake", "libuv1-dev"], "config-files amd64 cmake\ninstalled i386 libuv1-dev",
                      failing="update")
        program, calls = self.dev("build")
        self.assertIn("dev: installing missing packages: cmake libuv1-dev", program.errors.lines)
        self.assertEqual(calls, ["apt-get update", "apt-get install cmake libuv1-dev", "cmake", "cmake"])

    @unittest.skipUnless(IS_DEBIAN, "it installs only on Debian and Ubuntu")
    def test_it_stops_when_the_install_fails(self):
        self.with_apt(["cmake"], failing="install")
        program, calls = self.dev("build")
        self.assertEqual((program.status, program.errors.lines[-1]), (1, "dev: could not install: cmake"))
        self.assertNotIn("cmake", calls)

    def test_without_apt_it_lists_the_packages_and_builds(self):
        program, calls = self.dev("build")
        self.assertIn(" ".join(PACKAGES), program.errors.text)
        self.assertEqual((program.status, calls), (0, ["cmake", "cmake"]))

    def test_a_node_that_is_too_old_is_named(self):
        self.stand_in("npm", "")
        for version, status in ("v12.22.9", 1), ("v18.9.1", 1), ("v18.18.0", 0), ("v100.0.0", 0):
            self.stand_in("node", f"echo {version}")
            program = self.run_program("bash", "-c", 'source "$0" && need_node', SOURCE / ".ci/packages.sh",
                                       env={"PATH": str(self.tools)})
            self.assertEqual(program.status, status, version)
            self.assertEqual(f"needs Node 18.18 or later, and PATH has {version}" in program.errors.text,
                             bool(status))

    @unittest.skipUnless(IS_DEBIAN, "it installs only on Debian and Ubuntu")
    def test_redis_comes_without_the_package_that_starts_a_service(self):
        self.with_apt()
        self.stand_in("redis-check-rdb", 'echo "${0##*/}"')
        for name in "ln", "mkdir":
            (self.tools / name).symlink_to(shutil.which(name))
        program = self.run_program("bash", "-c", 'source "$0" && need_redis "$1" && redis-server',
                                   SOURCE / ".ci/packages.sh", self.tools / "redis",
                                   env={"PATH": str(self.tools)})
        self.assertEqual(program.output.lines, ["redis-server"])
        self.assertIn("dev: installing missing packages: redis-tools", program.errors.lines)

    def test_an_unknown_command_is_an_error(self):
        program, calls = self.dev("tset")
        self.assertEqual((program.status, calls), (2, []))
        self.assertIn('unknown command "tset"', program.errors.text)
