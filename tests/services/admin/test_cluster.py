"""The admin API and lockstepctl across the relays of a cluster, with a real Redis."""
import json
import re
import socket

from api import CLUSTER_METRICS, AdminTest, room_path
from cluster_harness import SECRETS, ClusterTest
from harness import LOCKSTEPCTL, PATIENCE_S, room, wait_until

ROOMS = (room("duel", tick_rate=60), room("hall"), room("r-*"))
ACL = "on >pw ~lockstep:* +@read +@write +@scripting +@connection +time -@dangerous +info"  # docs/cluster.md


class ClusterAdminTest(AdminTest, ClusterTest):
    """Requests go to `self.daemon`, which is `self.a` until use() chooses another."""

    def setUp(self):
        ClusterTest.setUp(self)
        self.seen, self.secret = set(), SECRETS["LOCKSTEPD_ADMIN_SECRET"]
        self.redis = self.start_redis()
        self.redis.call("ACL", "SETUSER", "lockstep", *ACL.split())
        self.url = self.redis.url.replace("//", "//lockstep:pw@")
        self.a, self.b = self.start_relays(2, self.url, *ROOMS, workers=2)
        self.wait_for_relays(self.b, 2)
        self.wait_for_relays(self.a, 2)

    def use(self, relay):
        host, _, port = relay.admin_address.rpartition(":")
        self.daemon, self.admin = relay, (host, int(port))

    def wait_for_relays(self, relay, count):
        self.use(relay)
        wait_until(lambda: [each["open"] for each in self.get("/v1/relays")["relays"]] == [True] * count and
                   self.get("/v1/rooms")["unreachable"] == [], f"{count} relays")

    def play_on(self, relay):
        players = [self.join(relay.address, "duel", name) for name in ("ann", "bob")]
        for player in players:
            player.wait_for_frames(1)
        return players

    def move(self, **body):
        """A relay learns only by its next survey that each worker of another is there."""
        def attempt():
            answer = self.request("POST", room_path("duel", "move"), body)
            return answer.status == 200 and answer.json
        return wait_until(attempt, "the move")

    def tool(self, *arguments, status=0):
        tool = self.run_program(LOCKSTEPCTL, "--config", self.daemon.config_path, "--admin",
                                self.daemon.admin_address, *arguments, env=SECRETS)
        self.assertEqual(tool.status, status, str(tool))
        return tool

    def rows(self, *arguments):
        return [re.split("  +", line) for line in self.tool(*arguments).output.lines]

    def inbox(self, relay):
        return f"lockstep:admin:{relay.address}"

    def push(self, relay, message):
        """Redis.call() takes only text."""
        with socket.create_connection(("127.0.0.1", self.redis.port), PATIENCE_S) as link:
            words = b"RPUSH", self.inbox(relay).encode(), message
            link.sendall(b"*3\r\n" + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words))
            self.assertEqual(link.recv(1), b":")

    def test_each_relay_lists_the_relays(self):
        self.play_on(self.b)
        wait_until(lambda: {each["address"]: each["members"] for each in self.get("/v1/relays")["relays"]} ==
                   {self.a.address: 0, self.b.address: 2}, "the members")
        cluster = self.get("/v1/status")["cluster"]
        self.assertEqual((cluster["relay"], cluster["redis"]), (self.a.address, "ok"))
        self.assertIn([self.b.address, "2", "2", "yes"], self.rows("status"))
        self.assertLessEqual({f"lockstepd_{name}" for name in CLUSTER_METRICS}, set(self.metrics()))

    def test_a_command_and_its_refusal_reach_a_room_on_another_relay(self):
        ann, _ = self.play_on(self.b)
        shown = self.get("/v1/rooms/-", room="duel")
        self.assertEqual((shown["relay"], len(shown["members"])), (self.b.address, 2))
        for is_repeated in False, True:
            answer = self.room_command("duel", "inputs", text="gift", key="k", match=shown["match"])
            self.assertEqual(answer["repeated"], is_repeated)
        ann.wait_for_input(255, b"gift")
        self.assert_fails("unknown_member", "POST", room_path("duel", "kick"), {"player": "eve"})
        self.assert_fails("no_match", "POST", room_path("duel", "end"), {"match": "0" * 32})
        self.assert_fails("no_match", "GET", room_path("r-none"))
        self.room_command("duel", "end")
        self.b.wait_for_event("admin_command", command="end")
        self.assertEqual(self.inspect("duel")["phase"], "ended")

    def test_a_creation_is_repeated_at_any_relay(self):
        body = {"room": "r-1", "roster": [{"player": "ann"}], "tokens": True, "metadata": {"map": 1.50}}
        first = self.post("/v1/rooms", 201, **body)
        self.use(self.b)
        again = self.post("/v1/rooms", 200, **body)
        self.assertEqual((again["match"], again["relay"]), (first["match"], self.a.address))
        self.join(self.b.address, "r-1", None, "--token", again["tokens"][0]["token"])
        self.assert_fails("room_exists", "POST", "/v1/rooms", {"room": "r-1", "seats": 5})

    def test_pages_hold_each_room_once_and_in_order(self):
        expected = {"duel": None}
        for name, relay in zip(["hall", *(f"r-{i}" for i in range(7))], [self.b, self.a, self.b, self.b] * 2):
            self.use(relay)
            expected[name] = self.create(name)["relay"]
            self.assertEqual(expected[name], relay.address)
        for relay in self.a, self.b:
            self.use(relay)
            for limit in 1, 2, 3, 9, 100:
                pages = self.pages("/v1/rooms", "rooms", limit=limit)
                self.assertEqual([(each["room"], each["relay"]) for page in pages for each in page],
                                 sorted(expected.items()))
                self.assertEqual(len(pages), -(-len(expected) // limit))
        self.assertEqual([row[-1] for row in self.rows("room", "list")[:3]], ["RELAY", "-", self.b.address])

    def test_a_move_is_answered_once_the_match_has_moved(self):
        players = self.play_on(self.b)
        self.assertEqual(self.move()["relay"], self.a.address)
        self.assertEqual(self.get("/v1/status")["rooms"], 1)
        self.wait_for_metric("lockstepd_matches_taken_total", 1)
        self.assertEqual(self.metrics()["lockstepd_takeovers_total"], 0)
        self.assertTrue(self.move(relay=self.a.address)["repeated"])
        self.assert_fails("wrong_phase", "POST", room_path("duel", "move"), {"relay": "127.0.0.1:1"})
        wait_until(lambda: self.inspect("duel")["connected"] == 2, "the players")
        self.assertRegex(self.tool("room", "move", "duel", "--relay", self.b.address).output.text,
                         f"^done: match \\w+ is on {self.b.address}$")
        self.wait_for_metric("lockstepd_matches_moved_total", 1)
        for player in players:
            player.wait_for_more_frames(5)
        self.assert_one_history(*players)

    def test_a_relay_says_that_a_replay_may_be_on_another(self):
        self.use(self.b)
        path = "/v1/replays/" + self.record("duel", "ann", "bob")
        self.use(self.a)
        for target in path, path + "/download":
            answer = self.assert_fails("unknown_replay", "GET", target)
            self.assertIn("each relay has only its own replays", answer.json["message"])

    def test_a_takeover_is_counted(self):
        self.play_on(self.b)
        self.lose(self.b)
        self.wait_for_metric("lockstepd_takeovers_total", 1)
        self.room_command("duel", "pause")

    def test_a_move_that_the_players_do_not_follow_fails(self):
        players = self.play_on(self.a)
        for player in players:
            player.suspend()
        self.assert_fails("not_moved", "POST", room_path("duel", "move"), {})
        for player in players:
            player.resume()

    def test_a_relay_without_an_admin_port_serves_the_others(self):
        quiet, = self.start_relays(1, self.url, *ROOMS, workers=1, sections={"admin": {"listen": "off"}})
        self.wait_for_relays(self.a, 3)
        self.play_on(quiet)
        self.room_command("duel", "pause")
        listed = self.get("/v1/rooms")["rooms"][0]
        self.assertEqual((listed["relay"], listed["paused"]), (quiet.address, True))

    def test_without_redis_a_relay_serves_its_own_rooms_and_names_the_rest(self):
        self.create("r-1")
        self.redis.kill()
        wait_until(lambda: self.get("/v1/relays")["redis"] == "down", "the failure")
        self.assert_fails("cluster_unavailable", "POST", "/v1/rooms", {"room": "r-2"})
        self.assertEqual(self.inspect("r-1")["relay"], self.a.address)
        self.assertEqual(json.loads(self.tool("room", "list", "--json").output.text)["unreachable"],
                         [self.b.address])
        self.assertIn(self.b.address, self.tool("room", "list").errors.text)
        self.wait_for_metric("lockstepd_redis_failures_total", 1)
        self.start_redis("--user", "lockstep", *ACL.split(), port=self.redis.port)
        self.wait_for_relays(self.a, 2)

    def test_a_draining_relay_has_a_room_created_on_another(self):
        self.create("r-empty")  # without a player it cannot move, so it holds the drain up
        self.post("/v1/drain", 202)
        self.assertEqual(self.create("r-1")["relay"], self.b.address)

    def test_a_command_for_a_relay_that_does_not_answer_times_out(self):
        self.play_on(self.b)
        release = self.hold_threads(self.b, "admin-inbox")
        wait_until(lambda: self.get("/v1/rooms")["unreachable"] == [self.b.address], "the inbox to go unread")
        answer = self.assert_fails("cluster_unavailable", "POST", room_path("duel", "pause"), {})
        self.assertIn(self.b.address, answer.json["message"])
        release()

    def test_a_relay_stops_cleanly_while_redis_hangs(self):
        self.redis.suspend()
        self.assertEqual(self.get("/v1/rooms")["unreachable"], [self.b.address])
        self.a.stop()
        self.redis.resume()

    def test_a_message_in_redis_expires_is_unreadable_and_counts_once(self):
        ann, _ = self.play_on(self.b)
        release = self.hold_threads(self.b, "admin-inbox")
        wait_until(lambda: "blocked_clients:1" in self.redis.call("INFO", "clients") and
                   self.get("/v1/rooms")["unreachable"] == [self.b.address] and
                   self.redis.call("LLEN", self.inbox(self.b)), "the inbox to go unread")
        self.redis.call("DEL", self.inbox(self.b))
        connection = self.open_connection()
        connection.request("POST", room_path("duel", "inputs"), '{"text": "a gift"}',
                           {"Authorization": f"Bearer {self.secret}"})
        message = wait_until(lambda: self.redis.call("LINDEX", self.inbox(self.b), 0), "the message")
        message = message.encode("latin-1")
        self.assertGreater(self.redis.call("PTTL", self.inbox(self.b)), 0)
        self.assertNotIn(b"a gift", message)
        for copy in message, message[:-1], message[:8] + bytes(24) + message[32:], b"x":
            self.push(self.b, copy)
        self.push(self.a, message)
        release()
        self.assertEqual(connection.getresponse().status, 200)
        self.assertEqual(self.room_command("duel", "inputs", text="the last")["sequence"], 2)
        ann.wait_for_input(255, b"the last")
        self.assertEqual(ann.inputs(255), [b"a gift", b"the last"])


class AloneTest(AdminTest):
    def test_a_relay_in_no_cluster_shows_nothing_of_one(self):
        self.serve(*ROOMS)
        self.create("duel")
        self.assertEqual(self.get("/v1/relays"),
                         {"relay": None, "redis": None, "problem": None, "relays": []})
        self.assertNotIn("cluster", self.get("/v1/status"))
        self.assertNotIn("unreachable", self.get("/v1/rooms"))
        self.assertNotIn("relay", self.inspect("duel"))
        self.assert_fails("wrong_phase", "POST", room_path("duel", "move"), {})
