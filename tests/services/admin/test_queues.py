"""What operators, backends and verifiers see of matchmaking."""
import json

import datagrams
from api import WORKERS, AdminTest, room_path
from endpoint import Refused
from harness import room
from schema import pb
from search import enter
from stand_ins import Receiver

FIELDS = "queue", "attributes", "code", "host", "host_seat", "private", "locked"
ATTRIBUTES = 'map=<b>"é\\,mode=duel'


def arena(**settings):
    return room("arena-*", **{"queue": "arena", "players": 3, "disconnect_timeout": "2m", **settings})


class QueueTest(AdminTest):
    def fields(self, name):
        shown = self.inspect(name)
        return [shown[key] for key in FIELDS]

    def tool(self, *arguments):
        program = self.run_program(*self.tool_arguments(*arguments))
        self.assertEqual(program.status, 0, str(program))
        return program.output.text

    def assert_refused_search(self, reason, *arguments, **fields):
        with self.assertRaises(Refused) as caught:
            enter(self, *arguments, **fields)
        self.assertEqual(caught.exception.reason, reason)

    def test_a_room_shows_its_queue_code_and_host(self):
        self.serve(arena(), room("duel"), workers=WORKERS)
        host = enter(self, "arena", "ann", kind=pb.SEARCH_CREATE, attributes=ATTRIBUTES)
        code = host.lobby.code
        self.assertEqual(self.fields(host.room), ["arena", ATTRIBUTES, code, "ann", 0, True, False])
        self.assertRegex(self.tool("room", "show", host.room), f"\ncode +{code}\nhost +ann\n")
        self.assertEqual(self.get("/v1/status")["players_waiting"], 0)
        host.request(pb.REQUEST_OPEN)
        host.request(pb.REQUEST_LOCK, 1)
        host.run_until(lambda: host.lobby.is_locked)
        self.assertEqual(self.fields(host.room)[-2:], [False, True])
        self.assertEqual(self.fields(enter(self, "arena", "bob").room)[3:5], [None, None])

        self.assertEqual(self.fields("duel"), [None, "", None, None, None, False, False])
        self.assertNotIn("queue", self.tool("room", "show", "duel"))
        self.assertEqual([rule["queue"] for rule in self.get("/v1/status")["rules"]], ["arena", None])

    def test_searches_waiting_players_and_refusals_are_counted(self):
        self.serve(arena(), workers=WORKERS)
        enter(self, "arena", "ann")
        enter(self, "arena", "bob")
        self.assert_refused_search(pb.REASON_UNKNOWN_CODE, "arena", "cy", kind=pb.SEARCH_CODE, code="no")
        expected = {'searches_total{kind="quick"}': 2, 'searches_total{kind="code"}': 1,
                    'searches_total{kind="list"}': 0, "players_waiting": 2, "players_requeued_total": 0,
                    'joins_refused_total{reason="unknown_code"}': 1,
                    'joins_refused_total{reason="answered"}': 0}
        for name, value in expected.items():
            self.wait_for_metric(f"lockstepd_{name}", value)
        metrics = self.metrics()
        self.assertEqual({name: metrics[f"lockstepd_{name}"] for name in expected}, expected)
        self.assertEqual(self.get("/v1/status")["players_waiting"], 2)

    def test_the_backend_learns_the_queue_and_attributes_and_never_the_code(self):
        backend = Receiver(self).start()
        self.serve(arena(), sections={"webhook": {"url": backend.url}})
        host = enter(self, "arena", "ann", kind=pb.SEARCH_CREATE, attributes=ATTRIBUTES)
        code = host.lobby.code
        enter(self, "arena", "bob", kind=pb.SEARCH_CODE, code=code)
        self.room_command(host.room, "start")
        host.run_until(lambda: host.frames)
        self.room_command(host.room, "end")
        ended, = backend.wait_for(self.daemon, "ended")
        replay = self.daemon.state_dir / "replays" / f"{ended['replay']}.lsr"
        outcome = json.loads(replay.with_suffix(".outcome.json").read_text())
        info = self.get(f"/v1/replays/{ended['replay']}")["info"]
        for told in *backend.events("started"), ended, outcome, info:
            self.assertEqual((told["queue"], told["attributes"]), ("arena", ATTRIBUTES))
        self.assertRegex(self.tool("replay", "info", replay), '\nqueue +"arena"\nattributes +"map=<b>')
        self.assertRegex(self.tool("replay", "show", ended["replay"]), "\nqueue +arena\nattributes +map=<b>")
        for text in self.daemon.errors.text, self.metrics(), backend.accepted, outcome, replay.read_bytes():
            self.assertNotIn(code, str(text))

    def test_a_queues_token_leads_into_that_queue_only(self):
        self.serve(arena(access="token"), room("other-*", queue="other", access="token"))
        wanted = {"queue": "arena", "player": "ann"}
        token = datagrams.token_credential(self.post("/v1/tokens", **wanted)["token"])
        self.assertEqual(self.inspect(enter(self, "arena", "", token).room)["members"][0]["name"], "ann")
        self.assert_refused_search(pb.REASON_TOKEN_MISMATCH, "other", "", token)
        self.assert_fails("unknown_room", "POST", "/v1/tokens", {**wanted, "queue": "arena-1"})
        for more, field in ({"room": "a"}, "queue"), ({"seat": 0}, "seat"), ({"match": "0" * 32}, "match"):
            self.assert_fails("bad_field", "POST", "/v1/tokens", {**wanted, **more}, field)
        self.assert_fails("invalid", "POST", "/v1/rooms", {"room": "arena-1"})

    def test_guests_of_one_name_are_kicked_by_seat(self):
        self.serve(arena())
        name, = {enter(self, "arena", "Guest").room for _ in range(2)}
        self.assert_fails("invalid", "POST", room_path(name, "kick"), {"player": "Guest", "role": "player"})
        self.room_command(name, "kick", seat=0)
        self.assertEqual([member["seat"] for member in self.inspect(name)["members"]], [1])

    def test_a_reload_adds_changes_and_removes_a_queue(self):
        def reload(*rooms):
            self.daemon.configure("rooms", rooms=rooms)
            self.post("/v1/reload")

        self.serve(room("duel"))
        self.assert_refused_search(pb.REASON_UNKNOWN_QUEUE, "arena", "ann")
        reload(arena())
        ann = enter(self, "arena", "ann")
        reload(arena(players=4))
        self.assertEqual(enter(self, "arena", "bob", attributes="mode=race").lobby.seats, 4)
        reload(room("duel"))
        self.assert_refused_search(pb.REASON_UNKNOWN_QUEUE, "arena", "cy")
        kept = self.inspect(ann.room)
        self.assertEqual((kept["queue"], kept["seats"], kept["players"]), ("arena", 3, 1))
