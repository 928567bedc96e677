"""A client of the admin API for tests. Every exchange is validated against the OpenAPI file."""
import http.client
import json
import urllib.parse

import contract
from harness import LOCKSTEPCTL, PATIENCE_S, Daemon, ProgramTest

WORKERS = 3  # for the tests whose rooms should be spread over workers
CLUSTER_METRICS = {"copy_lag_bytes", "workers_behind", "redis_failures_total", "matches_moved_total",
                   "matches_fenced_total", "matches_taken_total", "takeovers_total"}


def room_path(name, verb=None):
    return f"/v1/rooms/{urllib.parse.quote(name, safe='')}" + (f"/{verb}" if verb else "")


class Answer:
    def __init__(self, response):
        self.status, self.headers, self.data = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.data)

    def __str__(self):
        return f"{self.status} {self.data[:600]}"


class AdminTest(ProgramTest):
    """`daemon` is the one that the requests go to, and `seen` has each (operation, status) so far."""

    def serve(self, *rooms, **settings):
        self.seen, self.crashed = set(), []
        self.start(self.write_config(*rooms, **settings))

    def start(self, config_path):
        daemon = Daemon(config_path)
        self.addCleanup(lambda: daemon in self.crashed or daemon.stop())
        daemon.wait_until_ready()
        self.daemon = daemon
        host, _, port = daemon.admin_address.rpartition(":")
        self.admin = (host.strip("[]"), int(port))
        self.secret = daemon.admin_secret()

    def restart(self):
        """Kills the daemon and starts it again."""
        self.daemon.kill()
        self.crashed.append(self.daemon)
        self.daemon.configure("server", listen=self.daemon.address)
        self.start(self.daemon.config_path)

    def head(self, line, *headers):
        """The bytes of a request with the secret, up to its body."""
        lines = (f"{line} HTTP/1.1", f"Authorization: Bearer {self.secret}", *headers, "", "")
        return "\r\n".join(lines).encode()

    def open_connection(self):
        connection = http.client.HTTPConnection(*self.admin, timeout=PATIENCE_S)
        self.addCleanup(connection.close)
        return connection

    def request(self, method, target, body=None, headers=None, connection=None):
        """`headers` replace the secret. A dict or a list as the body is sent as JSON."""
        used = connection or self.open_connection()
        used.request(method, target, json.dumps(body) if isinstance(body, (dict, list)) else body,
                     {"Authorization": f"Bearer {self.secret}"} if headers is None else headers)
        answer = Answer(used.getresponse())
        if not connection:
            used.close()
        self.seen.add((contract.check(method, target, body, answer), answer.status))
        return answer

    def get(self, path, **query):
        answer = self.request("GET", f"{path}?{urllib.parse.urlencode(query)}" if query else path)
        self.assertEqual(answer.status, 200, str(answer))
        return answer.json

    def post(self, path, status=200, **body):
        answer = self.request("POST", path, body)
        self.assertEqual(answer.status, status, str(answer))
        return answer.json

    def create(self, name, **body):
        return self.post("/v1/rooms", 201, room=name, **body)

    def room_command(self, name, verb, **body):
        return self.post(room_path(name, verb), **body)

    def inspect(self, name):
        return self.get(room_path(name))

    def pages(self, path, key, **query):
        page = self.get(path, **query)
        return [page[key]] + (self.pages(path, key, **{**query, "after": page["next"]})
                              if page["next"] else [])

    def assert_fails(self, code, method, target, body=None, field=None, **options):
        answer = self.request(method, target, body, **options)
        self.assertGreaterEqual(answer.status, 400, str(answer))
        self.assertEqual((answer.json["code"], answer.json.get("field")), (code, field), str(answer))
        self.assertIn(field or " ", answer.json["message"])
        self.assertNotRegex(answer.json["message"], r"^[A-Z][a-z ]|\.$", "a phrase, to go into a line")
        return answer

    def play(self, name, *players, options=()):
        terminals = [self.join(self.daemon.address, name, player, *options) for player in players]
        for terminal in terminals:
            terminal.wait_for_frames(1)
        return terminals

    def record(self, name, *players):
        """Plays a match to its end, and returns its replay's name once the list has its outcome."""
        self.play(name, *players)
        match = self.room_command(name, "end")["match"]
        return self.wait_for_replay(match, lambda replay: replay["end"])["name"]

    def wait_for_replay(self, match, condition):
        return self.daemon.wait_for(
            lambda: [each for each in self.get("/v1/replays", match=match)["replays"] if condition(each)],
            "a replay")[0]

    def metrics(self):
        text = self.request("GET", "/metrics", headers={}).data.decode()
        return {line.split()[0]: float(line.split()[1]) for line in text.splitlines() if line[0] != "#"}

    def wait_for_metric(self, name, least):
        self.daemon.wait_for(lambda: self.metrics()[name] >= least, f"{name} >= {least}")

    def tool_arguments(self, *arguments):
        return [LOCKSTEPCTL, "--config", self.daemon.config_path, "--admin", self.daemon.admin_address,
                *arguments]
