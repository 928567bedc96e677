"""A stand-in for the Agones sidecar's REST API.

With $AGONES_API naming the folder of Agones' sdk.swagger.json and beta.swagger.json, every request and every
answer is also held against those files.
"""
import json
import os
import pathlib
import re

from stand_ins import StandIn

COUNTER_PATH = "/v1beta1/counters/rooms"
TYPES = {"object": dict, "array": list, "string": str, "integer": int}


def check_value(value, schema, api):
    if "$ref" in schema:
        schema = api["definitions"][schema["$ref"].rpartition("/")[2]]
    assert isinstance(value, TYPES[schema["type"]]), f"{value!r} is no {schema['type']}"
    assert schema.get("format") != "int64" or re.fullmatch(r"-?\d+", value), f"{value!r} is no int64"
    for key, item in value.items() if isinstance(value, dict) else ():
        inner = schema.get("properties", {}).get(key) or schema.get("additionalProperties")
        assert inner, f"unknown field {key}"
        check_value(item, inner, api)


def check_exchange(folder, request, status, answer):
    for name in ("sdk", "beta"):
        api = json.loads(pathlib.Path(folder, f"{name}.swagger.json").read_text())
        for template, methods in api["paths"].items():
            operation = methods.get(request.method.lower())
            if operation and re.fullmatch(re.sub(r"{.*?}", "[^/]+", template), request.path):
                for parameter in operation.get("parameters", []):
                    if parameter["in"] == "body":
                        check_value(json.loads(request.body), parameter["schema"], api)
                if status == 200:
                    check_value(answer, operation["responses"]["200"]["schema"], api)
                return
    raise AssertionError(f"no operation {request.method} {request.path}")


class Sidecar(StandIn):
    def __init__(self, test, state="Scheduled", capacity=10, hold="10m"):
        """A capacity of None: the GameServer has no counter."""
        super().__init__(test)
        self.state, self.count, self.capacity, self.hold = state, 0, capacity, hold
        self.labels = {}
        self.place = {}  # the status's address and ports
        self.calls = []
        self.refusals = {}  # by path, how many calls are yet to fail
        self.mistakes = []
        test.addCleanup(lambda: test.assertEqual(self.mistakes, []))

    def allocate(self):
        with self.lock:
            self.state = "Allocated"
            self.count += 1

    def counter(self):
        return {"count": str(self.count), "capacity": str(self.capacity)}

    def update_counter(self, change):
        assert len(change) == 1 and change.get("countDiff") != "0", f"not exactly one change: {change}"
        capacity = int(change.get("capacity", self.capacity))
        count = int(change.get("count", min(self.count, capacity))) + int(change.get("countDiff", 0))
        if not 0 <= count <= capacity:
            return 400, {"message": "out of range"}
        self.count, self.capacity = count, capacity
        return 200, {"name": "rooms", **self.counter()}

    def act(self, request):
        states = {"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown", "/health": self.state}
        if request.method == "POST":
            assert json.loads(request.body) == {}
            self.state = states[request.path]
            return 200, {}
        if (request.method, request.path) == ("GET", "/gameserver"):
            counters = {} if self.capacity is None else {"rooms": self.counter()}
            return 200, {"object_meta": {"annotations": {"lockstepd/hold": self.hold}, "labels": self.labels},
                         "status": {"state": self.state, "counters": counters, **self.place}}
        assert request.path == COUNTER_PATH and self.capacity is not None
        if request.method == "PATCH":
            return self.update_counter(json.loads(request.body))
        return 200, {"name": "rooms", **self.counter()}

    def answer(self, request):
        self.calls.append(request.path)
        if self.refusals.get(request.path):
            self.refusals[request.path] -= 1
            return 503, {}
        try:
            status, answer = self.act(request)
            if "AGONES_API" in os.environ:
                check_exchange(os.environ["AGONES_API"], request, status, answer)
            return status, answer
        except (AssertionError, KeyError, ValueError) as mistake:
            self.mistakes.append(f"{request.method} {request.path} {request.body}: {mistake!r}")
            return 400, {}
