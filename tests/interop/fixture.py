"""What the tests against a real lockstepd share."""
import contextlib
import time

import jwt

import datagrams
import harness
from client import Client
from endpoint import Endpoint, Refused


class InteropTest(harness.ProgramTest):
    """Each test has a daemon with one room, which serve() starts."""

    ROOM = "竞技场"

    def serve(self, **settings):
        self.daemon = self.start_daemon(harness.room(self.ROOM, **{"tick_rate": 60, **settings}))

    def endpoint(self):
        port = Endpoint(self.daemon.port)
        self.addCleanup(port.close)
        return port

    def client(self, player="", credential=datagrams.OPEN, room=ROOM, **hello):
        return Client(self.endpoint(), room, credential, player=player, **hello)

    def token(self, secret=None, **claims):
        claims = {"sub": "ada", "room": self.ROOM, "exp": int(time.time()) + 3600, **claims}
        return datagrams.token_credential(jwt.encode(claims, secret or self.daemon.token_secret(), "HS256"))

    def play_alone(self, **settings):
        """A client in the running match of a room with one seat."""
        self.serve(players=1, **settings)
        client = self.client("ada").join()
        client.set_ready()
        client.run_until(lambda: client.frames)
        return client

    def assert_input_lands(self, client, data):
        """And that it does so under the sequence that the client worked out."""
        sequence = client.send_input(data)
        client.run_until(lambda: len(client.inputs_of(client.admitted.seat)) >= sequence)
        self.assertEqual(client.inputs_of(client.admitted.seat)[sequence - 1:], [data])

    @contextlib.contextmanager
    def assert_refusal(self, place, reason):
        with self.assertRaises(Refused) as caught:
            yield
        self.assertEqual((caught.exception.place, caught.exception.reason), (place, reason))
