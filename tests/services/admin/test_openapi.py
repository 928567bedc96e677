"""Checks that the server does all that the OpenAPI file describes, and nothing else."""
import re

import contract
import jsonschema
from api import AdminTest
from harness import room

VALID_BODIES = {"createRoom": {"room": "ranked-1"}, "setSpeed": {"speed": 1},
                "mintToken": {"room": "duel", "player": "a"}}
SAMPLES = {"string": "1", "integer": 1, "number": 1.5, "boolean": True, "array": [], "object": {}}


def target_of(operation):
    return operation.path.format(room="duel", name="none")


def known_in(answer):
    return set(answer.json["message"].partition("known here: ")[2].split()) - {"none"}


def invalid_values(schema):
    candidates = [*SAMPLES.values(), "", "x" * (schema.get("maxLength", 0) + 1),
                  schema.get("minimum", 0) - 1, schema.get("maximum", 0) + 1]
    if "maxItems" in schema:
        candidates.append([{"player": f"p{i}"} for i in range(schema["maxItems"] + 1)])
    return [value for value in candidates if not jsonschema.Draft202012Validator(schema).is_valid(value)]


class SourceTest(AdminTest):
    def test_the_routes_are_those_of_the_file(self):
        source = (contract.ADMIN / "routes.c").read_text()
        table = source[source.index("routes[] = {"):].partition("\n};")[0]
        routes = ([f"GET {path}" for path in re.findall(r'READ\("(.*?)"', table)] +
                  [f"POST {path}" for path in re.findall(r'\{"POST",\s+"(.*?)"', table)] +
                  [f"POST /v1/rooms/{{room}}/{verb}" for verb in re.findall(r'COMMAND\("(.*?)"', table)])
        self.assertEqual(len(routes), len(re.findall(r"^    \S", table, re.MULTILINE)),
                         "a row was not understood")
        self.assertCountEqual(routes, map(str, contract.OPERATIONS))

    def test_the_codes_and_their_statuses_are_those_of_the_file(self):
        rows = re.findall(r'\{"(\w+)", ([45]\d\d)\}', (contract.ADMIN / "problem.c").read_text())
        self.assertEqual({code: int(status) for code, status in rows}, contract.STATUS_OF_CODE)
        self.assertEqual(list(contract.STATUS_OF_CODE),
                         contract.SPEC["components"]["schemas"]["Error"]["properties"]["code"]["enum"])

    def test_the_manual_names_every_route_and_code(self):
        manual = (contract.ADMIN.parents[2] / "docs" / "api.md").read_text()
        for word in [*map(str, contract.OPERATIONS), *contract.STATUS_OF_CODE]:
            self.assertTrue(f"`{word}`" in manual, word)


class ServerTest(AdminTest):
    def setUp(self):
        self.serve(room("duel", tick_rate=120), room("ranked-*"))

    def test_it_serves_the_file(self):
        self.assertEqual(self.request("GET", "/v1/openapi.yaml").data.decode(), contract.TEXT)

    def test_each_path_has_the_methods_and_the_guard_of_the_file(self):
        for operation in contract.OPERATIONS:
            with self.subTest(str(operation)):
                methods = {each.method for each in contract.OPERATIONS if each.path == operation.path}
                allowed = self.assert_fails("method_not_allowed", "PUT",
                                            target_of(operation)).headers["Allow"]
                self.assertEqual(set(allowed.split(", ")),
                                 methods | ({"HEAD"} if "GET" in methods else set()))
                self.assertEqual(operation.is_open, not operation.path.startswith("/v1/"))
                self.assertEqual(self.request(operation.method, target_of(operation), headers={}).status,
                                 200 if operation.is_open else 401)

    def test_it_knows_the_fields_and_parameters_of_the_file_and_no_others(self):
        for operation in (each for each in contract.OPERATIONS if not each.is_open):
            with self.subTest(str(operation)):
                answer = self.assert_fails("bad_parameter", operation.method, f"{target_of(operation)}?odd=1",
                                           field="odd")
                self.assertEqual(known_in(answer), set(operation.query))
                if operation.method == "POST":
                    answer = self.assert_fails("bad_field", "POST", target_of(operation), {"odd": 1}, "odd")
                    self.assertEqual(known_in(answer), set(operation.body["properties"]))

    def test_it_refuses_by_name_what_the_file_forbids(self):
        for operation in contract.OPERATIONS:
            either = [choice["required"][0] for choice in operation.body.get("oneOf", [])]
            for name, schema in operation.body["properties"].items():
                valid = VALID_BODIES.get(operation.spec["operationId"], {})
                valid = {either[0]: "a"} if either and name not in either else valid
                missing = [None] if name in operation.body.get("required", []) else []
                for value in invalid_values(schema) + missing:
                    with self.subTest(str(operation), name=name, value=value):
                        self.assert_fails("bad_field", "POST", target_of(operation), {**valid, name: value},
                                          name)

    def test_it_refuses_by_name_what_the_file_forbids_in_a_roster(self):
        entry = contract.SPEC["components"]["schemas"]["Reservation"]["properties"]
        for name, schema in {**entry, "odd": {"not": {}}}.items():
            for value in invalid_values(schema):
                body = {"room": "ranked-1", "roster": [{"player": "a"}, {"player": "b", name: value}]}
                answer = self.assert_fails("bad_field", "POST", "/v1/rooms", body, f"roster[1].{name}")
        self.assertEqual(known_in(answer), set(entry))

    def test_every_answer_of_the_file_can_be_had(self):
        creation = contract.SPEC["paths"]["/v1/rooms"]["post"]
        example = creation["requestBody"]["content"]["application/json"]["example"]
        self.post("/v1/rooms", 201, **example)
        self.post("/v1/rooms", 200, **example)
        self.post("/v1/tokens", room="duel", player="ann")
        for player in ("ann", "bob"):
            self.join(self.daemon.address, "duel", player, "--not-ready")
        for verb, body in (("start", {}), ("pause", {}), ("resume", {}), ("speed", {"speed": 2}),
                           ("inputs", {"text": "x"}), ("kick", {"seat": 1})):
            self.room_command("duel", verb, **body)
        self.inspect("duel")
        replay = self.wait_for_replay(self.room_command("duel", "end")["match"], bool)["name"]
        for path in ("/healthz", "/readyz", "/metrics", "/v1/openapi.yaml", "/v1/status", "/v1/rooms",
                     "/v1/relays", f"/v1/replays/{replay}", f"/v1/replays/{replay}/download"):
            self.request("GET", path)
        self.post("/v1/reload")
        self.daemon.configure("server", odd=1)
        self.post("/v1/reload", 422)
        self.post("/v1/drain", 202)
        self.request("GET", "/readyz")
        described = {f"{operation} {status}" for operation in contract.OPERATIONS
                     for status in operation.spec["responses"] if status != "default"}
        # test_server.py stalls a worker for the first, and test_cluster.py has the second.
        self.assertEqual(described - {"GET /healthz 503", "POST /v1/rooms/{room}/move 200"},
                         {f"{operation} {status}" for operation, status in self.seen})
