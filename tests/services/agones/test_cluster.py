"""Relays with the Fleet's command and variables form a cluster, beside stand-ins for their sidecars."""
import json
import os
import socket
import sys

import yaml

from cluster_harness import ClusterTest, free_port
from harness import LOCKSTEPD, Program
from sidecar import Sidecar
from stand_ins import ROOT

FLEET = yaml.safe_load((ROOT / "config/kubernetes/fleet.yaml").read_text())
CONTAINER, = FLEET["spec"]["template"]["spec"]["template"]["spec"]["containers"]
SECRETS = {"token": "t" * 32, "ticket": "k" * 32, "admin": "a" * 32}
PATH = f"{os.path.dirname(LOCKSTEPD)}:{os.environ['PATH']}"


class Pod(Program):
    def __init__(self, test, redis):
        port = free_port(socket.SOCK_DGRAM)
        self.address = f"127.0.0.1:{port}"
        self.sidecar = Sidecar(test).start()
        self.sidecar.refusals = {"/gameserver": 1}
        secrets = {**SECRETS, "redis-url": redis.url}
        self.env = {
            entry["name"]: entry.get("value") or secrets.get(entry["valueFrom"]["secretKeyRef"]["key"], "")
            for entry in CONTAINER["env"]}
        self.env.update(PATH=PATH, LOCKSTEPD_CONFIG=str(ROOT / "config/lockstepd.yaml"),
                        AGONES_SDK_HTTP_PORT=str(self.sidecar.port),
                        LOCKSTEPD_SERVER_STATE_DIR=str(test.make_folder() / "state"),
                        LOCKSTEPD_SERVER_LISTEN=self.address, LOCKSTEPD_ADMIN_LISTEN="127.0.0.1:0")
        super().__init__(CONTAINER["command"], env=self.env)
        test.addCleanup(self.kill)
        self.wait_for(lambda: len(self.sidecar.calls) >= 3, "a refusal, and an answer without an address")
        self.sidecar.place = {"address": "127.0.0.1",
                              "ports": [{"name": "other", "port": 1}, {"name": "game", "port": port}]}
        self.wait_for_event("agones_ready")
        self.admin = self.wait_for_event("admin_listening")["address"]

    def wait_for_event(self, event):
        def lines():
            return [line for line in map(json.loads, self.errors.lines) if line["event"] == event]
        return self.wait_for(lines, event)[0]


class FleetTest(ClusterTest):
    def setUp(self):
        redis = self.start_redis()
        self.old, self.new = Pod(self, redis), Pod(self, redis)
        self.old.sidecar.allocate()
        backend = self.run_program(sys.executable, ROOT / "examples/backend/backend.py", "--relay",
                                   self.old.address, self.old.admin, "ann", "bob",
                                   env={"LOCKSTEPD_ADMIN_SECRET": SECRETS["admin"]})
        self.assertEqual(backend.status, 0, str(backend))
        match = json.loads(backend.output.text)
        self.players = [self.join(match["address"], match["room"], None, "--token", token)
                        for token in match["tokens"].values()]
        self.old.wait_for_event("match_started")

    def assert_the_match_has_moved(self):
        self.assertEqual(self.old.wait(), 0)
        self.assertEqual(self.old.sidecar.state, "Shutdown")
        self.new.wait_for_event("match_taken")
        sidecar = self.new.sidecar
        self.new.wait_for(lambda: (sidecar.state, sidecar.count) == ("Allocated", 1), "Agones to know")
        for player in self.players:
            player.wait_for_frames(len(player.output.lines) + 5)

    def test_a_deleted_pod_moves_its_match(self):
        command = CONTAINER["lifecycle"]["preStop"]["exec"]["command"]
        pre_stop = self.run_program(*(word.replace("127.0.0.1:7780", self.old.admin) for word in command),
                                    env=self.old.env)
        self.assertEqual(pre_stop.status, 0, str(pre_stop))
        self.assert_the_match_has_moved()

    def test_a_retired_relay_moves_its_match(self):
        self.old.sidecar.labels = {"lockstepd/retired": "true"}
        self.assert_the_match_has_moved()
