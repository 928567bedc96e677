"""The settings of config/cluster/compose.yaml, with the real lockstepd and redis-server."""
import re
import socket

import yaml

from cluster_harness import SECRETS, free_port
from harness import LOCKSTEPD, Program, ProgramTest, room
from tools import SOURCE

SERVICES = yaml.safe_load((SOURCE / "config/cluster/compose.yaml").read_text())["services"]
BASE = yaml.safe_load((SOURCE / "config/compose.yaml").read_text())["services"]["lockstepd"]
RELAYS = [service for service in SERVICES.values() if "extends" in service]
GIVEN = {**SECRETS, "REDIS_PASSWORD": "0123abcd", "PUBLIC_HOST": "relay.example.com"}


def variables(relay):
    """What Compose gives the relay. Only the variables that it insists on are expanded."""
    return {name: re.sub(r"\$\{(\w+):\?.+?\}", lambda found: GIVEN[found[1]], value)
            for name, value in (BASE["environment"] | relay["environment"]).items() if value}


class ComposeTest(ProgramTest):
    def test_each_relay_has_its_own_ports_and_volume_and_only_udp_is_public(self):
        ports = set()
        for relay in RELAYS:
            env = variables(relay) | {"LOCKSTEPD_SERVER_STATE_DIR": str(self.make_folder())}
            check = self.run_program(LOCKSTEPD, "--check", "--config", SOURCE / "config/lockstepd.yaml",
                                     env=env)
            self.assertEqual(check.status, 0, str(check))
            self.assertLessEqual(SECRETS.items(), env.items())
            config = yaml.safe_load(check.output.text)
            host, port = config["cluster"]["advertise"].split(":")
            self.assertEqual(host, "relay.example.com")
            self.assertIn(f"[::]:{port}", config["server"]["listen"])
            self.assertRegex(config["admin"]["listen"], r"^127\.0\.0\.1:")
            ports |= {port, config["admin"]["listen"].split(":")[1]}
        self.assertEqual((len(ports), len({relay["volumes"][0] for relay in RELAYS})), (6, 3))

    def test_its_redis_is_on_loopback_and_admits_a_relay_only_with_the_password(self):
        port = str(free_port(socket.SOCK_STREAM))
        command = [word.replace("$$", "$").replace("7779", port) for word in SERVICES["redis"]["entrypoint"]]
        redis = Program(command, env=GIVEN, cwd=self.make_folder())
        self.addCleanup(redis.kill)
        redis.wait_for(lambda: "Ready to accept connections" in redis.output.text, "its start")
        sockets = self.run_program("ss", "-Hltn", f"sport = {port}").output.lines
        self.assertEqual([line.split()[3] for line in sockets], [f"127.0.0.1:{port}"])

        url = variables(RELAYS[0])["LOCKSTEPD_CLUSTER_REDIS"].replace("7779", port)
        config = self.write_config(room("duel"), sections={"cluster": {"advertise": "127.0.0.1:7777"}})
        stranger = self.run_program(LOCKSTEPD, "--config", config,
                                    env={"LOCKSTEPD_CLUSTER_REDIS": f"redis://127.0.0.1:{port}"})
        self.assertIn("cannot use the Redis", stranger.errors.text)
        relay = self.launch_daemon(config, env={"LOCKSTEPD_CLUSTER_REDIS": url})
        relay.wait_until_ready()
        self.assertEqual(relay.events("redis_down"), [])
