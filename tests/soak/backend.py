"""Takes the soak's webhooks."""
import http.server
import json
import threading


class Backend(http.server.ThreadingHTTPServer):
    """`started` holds the ids of matches, and `ends` maps them to the causes that were announced."""
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.started: set[str] = set()
        self.ends: dict[str, set[str]] = {}
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: object, address: object) -> None:
        """A relay that is killed breaks its requests off."""

    def failures(self, matches: int) -> list[str]:
        """Once all of these matches are over."""
        failures = [f"match {match} ended as {' and '.join(causes)}" for match, causes in self.ends.items()
                    if causes not in ({"result"}, {"abandoned"})]
        if not len(self.started) == len(self.ends) == matches:
            failures.append(f"of {matches} matches, the backend heard {len(self.started)} start "
                            f"and {len(self.ends)} end")
        return failures


class Handler(http.server.BaseHTTPRequestHandler):
    server: Backend

    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if event["type"] == "match.started":
            self.server.started.add(event["match"])
        elif event["type"] == "match.ended":
            self.server.ends.setdefault(event["match"], set()).add(event["end"]["cause"])
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        pass
