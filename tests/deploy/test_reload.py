"""lockstepd-reload, which is the unit's ExecReload."""
import signal
import socket

import harness
from tools import PROGRAMS

VARIABLE = "LOCKSTEPD_RELOAD_SOCKET"


class ReloadSocket(harness.ProgramTest):
    def setUp(self):
        self.path = self.make_folder() / "reload"
        self.config = self.write_config(harness.room("duel"), sections={"admin": {"listen": "off"}})

    def start(self):
        daemon = self.launch_daemon(self.config, env={VARIABLE: str(self.path)})
        daemon.wait_until_ready()
        return daemon

    def reload(self):
        return self.run_program(PROGRAMS / "lockstepd-reload", env={VARIABLE: str(self.path)})

    def test_its_status_says_whether_the_config_was_applied(self):
        daemon = self.start()
        for keys, status in ({"max_rooms": 5}, 0), ({"max_rooms": 0}, 1), ({"max_rooms": 6}, 0), \
                            ({"socket_buffer": "8KiB"}, 1):
            daemon.configure("server", **keys)
            reload = self.reload()
            self.assertEqual((reload.status, "the old config stays" in reload.errors.text), (status, status))
        daemon.stop()
        self.assertEqual([len(daemon.events(event)) for event in ("reloaded", "reload_failed")], [2, 2])

    def test_callers_that_come_at_once_are_each_answered_even_if_one_has_left(self):
        daemon = self.start()
        daemon.suspend()
        callers = [self.enterContext(socket.socket(socket.AF_UNIX)) for _ in range(4)]
        for caller in callers:
            caller.connect(str(self.path))
        callers.pop(1).close()
        daemon.resume()
        self.assertEqual([caller.recv(2) for caller in callers], [b"y"] * 3)

    def test_the_socket_is_its_owners_alone_and_goes_with_the_daemon(self):
        daemon = self.start()
        self.assertEqual(self.path.stat().st_mode & 0o777, 0o600)
        daemon.stop()
        self.assertFalse(self.path.exists())
        reload = self.reload()
        self.assertEqual(reload.status, 1)
        self.assertIn("cannot reach the daemon", reload.errors.text)

    def test_one_that_a_crash_left_is_replaced(self):
        crashed = harness.Daemon(self.config, env={VARIABLE: str(self.path)})
        self.addCleanup(crashed.kill)
        crashed.wait_until_ready()
        crashed.signal(signal.SIGKILL)
        crashed.wait()
        self.start()
        self.assertEqual(self.reload().status, 0)

    def test_a_path_that_cannot_be_used_fails_the_start_and_harms_no_file(self):
        self.path.write_text("precious")
        for path in self.path, self.path.with_name("x" * 200):
            daemon = self.run_program(harness.LOCKSTEPD, "--config", self.config, env={VARIABLE: str(path)})
            self.assertEqual(daemon.status, 1)
            self.assertIn(f"{VARIABLE}: cannot listen on", daemon.errors.text)
        self.assertEqual(self.path.read_text(), "precious")
