"""The secret, health, metrics, reload, drain, and the dashboard's files."""
import re
import select
import socket

import contract
from api import CLUSTER_METRICS, WORKERS, AdminTest, room_path
from harness import LOCKSTEPD, PATIENCE_S, has_ipv6, room


class SecretTest(AdminTest):
    def test_nothing_but_the_secret_opens_the_api(self):
        self.serve(room("duel"))
        secret = self.secret
        wrong = ("", "Bearer", "Bearer ", secret, f"Basic {secret}", f"Bearer {secret[:-1]}",
                 f"Bearer {secret}x",
                 f"Bearer {secret.swapcase()}", f"Bearer {self.daemon.token_secret()}")
        for value in wrong:
            answer = self.assert_fails("unauthorized", "POST", "/v1/rooms", {"room": "duel"},
                                       headers={"Authorization": value})
            self.assertEqual(answer.headers["WWW-Authenticate"], "Bearer")
        self.assert_fails("unauthorized", "GET", "/v1/nothing", headers={})
        for target in ("//v1/status", "/%761/status", "/./v1/status", "/V1/status", "/metrics/../v1/status"):
            self.assert_fails("not_found", "GET", target, headers={})
        connection = self.open_connection()
        answer = self.request("GET", "/v1/status", headers={"authorization": f"bearer  {secret}"},
                              connection=connection)
        self.assertEqual(answer.json["rooms"], 0)
        self.assert_fails("unauthorized", "GET", "/v1/status", headers={}, connection=connection)
        self.assertEqual(self.metrics()["lockstepd_admin_unauthorized_total"], len(wrong) + 2)
        self.daemon.stop()
        self.assertTrue(self.daemon.events("admin_unauthorized", level="warning"))
        self.assertNotIn(secret[:-1], self.daemon.errors.text)

    def test_a_reload_changes_the_secret(self):
        self.serve(room("duel"))
        (self.daemon.state_dir / "admin.secret").write_text("n" * 40 + "\n")
        self.post("/v1/reload")
        self.assert_fails("unauthorized", "GET", "/v1/status")
        self.secret = "n" * 40
        self.assertEqual(self.get("/v1/status")["reloads"], 1)


class ListeningTest(AdminTest):
    def test_off_opens_no_port(self):
        daemon = self.start_daemon(room("duel"), sections={"admin": {"listen": "off"}})
        self.assertEqual(daemon.events("admin_listening"), [])

    def test_a_taken_port_stops_the_start_by_name(self):
        with socket.create_server(("127.0.0.1", 0)) as holder:
            address = f"127.0.0.1:{holder.getsockname()[1]}"
            path = self.write_config(room("duel"), sections={"admin": {"listen": address}})
            daemon = self.run_program(LOCKSTEPD, "--config", path)
        self.assertEqual(daemon.status, 1)
        self.assertIn(f"admin.listen: cannot listen on TCP {address}: Address already in use",
                      daemon.errors.text)

    def test_every_address_means_both_families(self):
        self.serve(room("duel"), sections={"admin": {"listen": "[::]:0"}})
        for host in ["127.0.0.1"] + ["::1"] * has_ipv6():
            self.admin = (host, self.admin[1])
            self.assertEqual(self.get("/healthz"), {"status": "ok"})

    def test_the_dashboard_is_served_whole_without_the_secret_under_a_strict_policy(self):
        self.serve(room("duel"))
        types = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
        folder = contract.ADMIN / "dashboard"
        files = {f"/{path.name}": path for path in folder.iterdir() if path.suffix in types}
        for target, path in {**files, "/?room=a": folder / "index.html"}.items():
            answer = self.request("GET", target, headers={})
            self.assertEqual((answer.data, answer.headers.get_content_type()),
                             (path.read_bytes(), types[path.suffix]))
            sources = {source for rule in answer.headers["Content-Security-Policy"].split(";")
                       for source in rule.split()[1:]}
            self.assertEqual(sources, {"'self'", "'none'"})
            self.assertIn("default-src 'none'", answer.headers["Content-Security-Policy"])
        head = self.request("HEAD", "/", headers={})
        self.assertEqual((head.data, int(head.headers["Content-Length"])), (b"", len(answer.data)))
        for target in ("/openapi.yaml", "/../openapi.yaml", "/dashboard/index.html", "/%ff"):
            self.assert_fails("not_found", "GET", target, headers={})


class OperatingTest(AdminTest):
    def test_a_bad_reload_keeps_the_old_config_and_says_why(self):
        self.serve(room("duel"))
        self.daemon.configure("rooms", rooms=[room("new", players=0, tickrate=1)])
        mistakes = self.post("/v1/reload", 422)["mistakes"]
        self.assertEqual(sorted(re.search("players|tickrate", line)[0] for line in mistakes),
                         ["players", "tickrate"])
        status = self.get("/v1/status")
        self.assertEqual(([rule["name"] for rule in status["rules"]], status["last_reload_failed"]),
                         (["duel"], True))
        self.assertEqual(self.metrics()["lockstepd_last_reload_failed"], 1)
        self.daemon.configure("rooms", rooms=[room("new")])
        self.assertEqual(self.post("/v1/reload"), {"reloads": 1})
        self.create("new")

    def test_a_drain_refuses_new_matches_and_exits_after_the_last(self):
        self.serve(room("m-*", players=1))
        ann, = self.play("m-1", "ann")
        self.assertEqual(self.post("/v1/drain", 202), {"repeated": False, "rooms": 1})
        self.assertTrue(self.post("/v1/drain", 202)["repeated"])
        self.assert_fails("draining", "GET", "/readyz")
        self.assert_fails("draining", "POST", "/v1/rooms", {"room": "m-2"})
        self.get("/healthz")
        self.assertLessEqual({"healthy": True, "ready": False, "draining": True}.items(),
                             self.get("/v1/status").items())
        self.room_command("m-1", "end")
        self.assertEqual((ann.wait(), self.daemon.wait()), (0, 0))

    def test_a_command_is_not_answered_until_the_disk_has_it(self):
        self.serve(room("m-*"))
        self.create("m-1")
        release = self.hold_threads(self.daemon, "disk")
        with socket.create_connection(self.admin, PATIENCE_S) as client:
            client.sendall(self.head("POST /v1/rooms", "Content-Length: 14") + b'{"room":"m-2"}')
            self.daemon.wait_for(lambda: self.get("/v1/status")["rooms"] == 2, "the room")
            self.inspect("m-2")
            is_answered = bool(select.select([client], [], [], 0)[0])
            # A machine that is slow enough reaches the write's deadline, which rightly ends the wait.
            self.assertFalse(is_answered and self.inspect("m-2")["recorded"])
            release()
            self.assertEqual(client.recv(12), b"HTTP/1.1 201")

    def test_a_match_goes_on_while_the_thread_that_serves_http_stands_still(self):
        self.serve(room("duel", tick_rate=240))
        ann, bob = self.play("duel", "ann", "bob")
        release = self.hold_threads(self.daemon, "lockstepd")
        ann.type(b"move")
        bob.wait_for_input(0, b"move")
        bob.wait_for_more_frames(50)
        release()
        self.assertEqual(self.inspect("duel")["members"][0]["inputs"], 1)

    def test_a_stuck_worker_fails_the_health_check_and_the_rest_still_answers(self):
        self.serve(room("duel"))
        release = self.hold_threads(self.daemon, "worker")
        self.daemon.wait_for(lambda: self.request("GET", "/healthz").status == 503,
                             "the health check's failure")
        for method, target in (("GET", "/healthz"), ("GET", "/readyz"), ("POST", room_path("duel", "end"))):
            self.assert_fails("stalled", method, target)
        self.assertFalse(self.get("/v1/status")["healthy"])
        self.assertEqual(self.metrics()["lockstepd_healthy"], 0)
        self.assertEqual(self.run_program(*self.tool_arguments("health")).status, 1)
        release()
        self.daemon.wait_for(lambda: self.request("GET", "/healthz").status == 200, "health")


class MetricsTest(AdminTest):
    def test_they_count_what_happened_and_name_no_room_or_player(self):
        self.serve(room("secret-*", players=2, tick_rate=120), workers=WORKERS)
        series = set(self.metrics())
        ann, _ = self.play("secret-1", "ann", "bob")
        self.assert_refused(self.connect(self.daemon.address, "nowhere", "cat"), "unknown_room")
        self.create("secret-2")
        with socket.socket(type=socket.SOCK_DGRAM) as stray:
            stray.sendto(b"x", ("127.0.0.1", self.daemon.port))
        ann.type(b"a", b"b", b"c")
        self.wait_for_metric("lockstepd_inputs_total", 3)
        self.wait_for_metric("lockstepd_round_trip_seconds_count", 1)
        self.wait_for_metric('lockstepd_datagrams_rejected_total{reason="size"}', 1)
        self.wait_for_metric("lockstepd_lobbies", 1)
        metrics = self.metrics()
        self.assertEqual(set(metrics), series)
        expected = {"rooms": 2, "lobbies": 1, "members": 2, "matches_started_total": 1, "inputs_total": 3,
                    "workers": WORKERS,
                    "input_lateness_frames_count": 3, 'input_lateness_frames_bucket{le="+Inf"}': 3,
                    "ready": 1,
                    'joins_refused_total{reason="unknown_room"}': 1, "desyncs_total": 0,
                    "tick_lateness_seconds_count": metrics["lockstepd_frames_total"]}
        self.assertEqual({name: metrics[f"lockstepd_{name}"] for name in expected}, expected)
        buckets = [value for name, value in metrics.items()
                   if name.startswith("lockstepd_tick_lateness_seconds_bucket")]
        self.assertEqual(buckets, sorted(buckets))
        self.assertIn('lockstepd_round_trip_seconds_bucket{le="0.025"}', metrics)

    def test_the_manual_names_every_metric(self):
        self.serve(room("duel"), sections={"websocket": {"listen": "127.0.0.1:0"}})
        families = re.findall(r"^# TYPE (?:lockstepd_)?(\w+)", self.request("GET", "/metrics").data.decode(),
                              re.M)
        manual = (contract.ADMIN.parents[2] / "docs" / "api.md").read_text().partition("## Metrics")[2]
        self.assertEqual(len(families), len(set(families)))
        self.assertEqual(set(re.findall(r"`(\w+_\w+)[`{]", manual)) - set(families),
                         {"client_frame", "agones_calls_total", "admin_certificate_expiry_timestamp_seconds",
                          "websocket_certificate_expiry_timestamp_seconds", *CLUSTER_METRICS})
        self.assertEqual([name for name in families if not re.search(f"`{name}[`{{]", manual)], [])
