"""examples/backend and the Fleet's settings, with real daemons and stand-ins for Agones."""
import concurrent.futures
import json
import signal
import sys
import types
import unittest
import unittest.mock

import yaml

from batching import BatchingAllocator, GameServer, allocated
from harness import LOCKSTEPCTL, LOCKSTEPD, Program, room
from sidecar import Sidecar
from stand_ins import ROOT, ServiceTest, StandIn

sys.path.append(str(ROOT / "examples/backend"))
import backend as example  # noqa: E402

MANIFESTS = ROOT / "config/kubernetes"
SECRET = "a" * 32


class Allocator(StandIn):
    """Answers each allocation with the next of `statuses`, and then always with the last."""

    def __init__(self, test, *statuses, **options):
        super().__init__(test, **options)
        self.statuses = list(statuses)
        self.requests = []

    def answer(self, request):
        self.requests.append(request)
        status = self.statuses[min(len(self.requests), len(self.statuses)) - 1]
        return 201, {**json.loads(request.body), "status": status}


def port_of(address):
    return int(address.rpartition(":")[2])


class BackendTest(ServiceTest):
    def backend(self, *arguments, secret=SECRET):
        return self.run_program(sys.executable, ROOT / "examples/backend/backend.py", *arguments,
                                env={"LOCKSTEPD_ADMIN_SECRET": secret})

    def take_seats(self, backend):
        self.assertEqual(backend.status, 0, str(backend))
        match = json.loads(backend.output.text)
        players = [self.join(match["address"], match["room"], None, "--token", token, "--commands")
                   for token in reversed(match["tokens"].values())]
        for player in players:
            player.wait_for_frames(1)
        return match, players

    def test_a_match_on_a_relay_with_the_fleets_settings_from_allocation_to_pre_stop(self):
        fleet = yaml.safe_load((MANIFESTS / "fleet.yaml").read_text())["spec"]["template"]
        container, = fleet["spec"]["template"]["spec"]["containers"]
        sidecar = Sidecar(self, capacity=fleet["spec"]["counters"]["rooms"]["capacity"]).start()
        secrets = {"token": "t" * 32, "admin": SECRET}
        env = {entry["name"]: entry.get("value") or secrets.get(entry["valueFrom"]["secretKeyRef"]["key"], "")
               for entry in container["env"]}
        env.update(LOCKSTEPD_CONFIG=str(ROOT / "config/lockstepd.yaml"),
                   AGONES_SDK_HTTP_PORT=str(sidecar.port),
                   LOCKSTEPD_SERVER_STATE_DIR=str(self.make_folder() / "state"),
                   LOCKSTEPD_SERVER_LISTEN="127.0.0.1:0", LOCKSTEPD_ADMIN_LISTEN="127.0.0.1:0")
        daemon = Program([LOCKSTEPD], env=env)
        self.addCleanup(daemon.kill)
        daemon.wait_for(lambda: '"agones_ready"' in daemon.errors.text, "Ready")
        log = {line["event"]: line for line in map(json.loads, daemon.errors.lines)}
        address, admin = log["listening"]["address"], log["admin_listening"]["address"]

        account = self.make_certificate().parent
        (account / "ca.crt").symlink_to("certificate.pem")
        (account / "token").write_text("the account's token")
        allocator = Allocator(self, {"state": "Contention"}, allocated(port_of(address)),
                              certificate=account / "ca.crt").start()
        sidecar.allocate()
        match, players = self.take_seats(self.backend(
            "--kubernetes", allocator.url, "--namespace", "games", "--account", account,
            "--admin-port", port_of(admin), "ann", "böb"))
        self.assertEqual((match["address"], list(match["tokens"])), (address, ["ann", "böb"]))
        _, request = allocator.requests
        self.assertEqual(request.path,
                         "/apis/allocation.agones.dev/v1/namespaces/games/gameserverallocations")
        self.assertEqual(request.headers["Authorization"], "Bearer the account's token")
        self.assertEqual(json.loads(request.body), json.loads((MANIFESTS / "allocation.json").read_text()))

        program, *arguments = container["lifecycle"]["preStop"]["exec"]["command"]
        self.assertEqual(program, "lockstepctl")
        arguments = [word.replace("127.0.0.1:7780", admin) for word in arguments]
        pre_stop = Program([LOCKSTEPCTL, *arguments], env=env)
        self.addCleanup(pre_stop.kill)
        pre_stop.wait_for(lambda: (sidecar.count, sidecar.capacity) == (1, 1), "a full counter")
        self.assertTrue(pre_stop.is_running())
        for player in players:
            player.type(b"/result done")
        self.assertEqual((pre_stop.wait(), daemon.wait()), (0, 0))
        self.assertIn("/shutdown", sidecar.calls)

    def test_one_relay_needs_no_cluster_and_its_refusals_are_passed_on(self):
        daemon = self.start_daemon(room("match-*", access="token", api_only=True))
        relay = ("--relay", daemon.address, daemon.admin_address)
        match, _ = self.take_seats(self.backend(*relay, "ann", "bob", "cat", secret=daemon.admin_secret()))
        daemon.wait_for_event("match_started", match=match["match"])

        refused = self.backend(*relay, "ann")
        self.assertEqual((refused.status, len(refused.errors.lines)), (1, 1))
        self.assertIn("unauthorized", refused.errors.text)

        daemon.signal(signal.SIGUSR1)
        daemon.wait_for_event("draining")
        failed = self.backend(*relay, "--timeout", 0, "ann", secret=daemon.admin_secret())
        self.assertEqual((failed.status, len(failed.errors.lines)), (1, 1))
        self.assertIn("draining", failed.errors.text)

    def test_twenty_matches_at_once_get_relays_just_after_an_update(self):
        daemon = self.start_daemon(room("match-*", access="token", api_only=True))
        policy = yaml.safe_load((MANIFESTS / "autoscaler.yaml").read_text())["spec"]["policy"]
        servers = [GameServer("old", "Allocated", is_retired=True, count=5),
                   GameServer("emptied", "Ready", is_retired=True),
                   *(GameServer(f"new-{i}", "Ready") for i in range(policy["buffer"]["bufferSize"]))]
        allocator = BatchingAllocator(self, servers, 20).start()
        options = types.SimpleNamespace(kubernetes=allocator.url, namespace="default",
                                        allocation=example.ALLOCATION,
                                        admin_port=port_of(daemon.admin_address))

        def set_up(_):
            return example.set_up_match(lambda: example.allocate(options), daemon.admin_secret(), ["ann"],
                                        timeout_s=600)

        with unittest.mock.patch.multiple(example, LONGEST_WAIT_S=0.01, REQUEST_TIMEOUT_S=600), \
                concurrent.futures.ThreadPoolExecutor(20) as pool:
            matches = list(pool.map(set_up, range(20)))
        self.assertEqual(len({match["match"] for match in matches}), 20)
        self.assertEqual(sorted(match["address"] for match in matches),
                         ["new-0:7777"] * 10 + ["new-1:7777"] * 10)
        self.assertEqual(allocator.batches, 10)


class RetryTest(unittest.TestCase):
    def waits_until_giving_up(self):
        waits = []
        clock = types.SimpleNamespace(monotonic=lambda: sum(waits), sleep=waits.append)
        find_relay = unittest.mock.Mock(side_effect=example.TryAgain("none"))
        with unittest.mock.patch.object(example, "time", clock), self.assertRaises(example.TryAgain):
            example.set_up_match(find_relay, SECRET, ["ann"])
        return waits

    def test_it_tries_for_30_s_with_random_waits_of_up_to_a_second(self):
        waits = self.waits_until_giving_up()
        self.assertAlmostEqual(sum(waits), 30)
        self.assertLessEqual(max(waits), 1)
        self.assertNotEqual(waits, self.waits_until_giving_up())
