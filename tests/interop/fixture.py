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

    def room(self, **settings):
        return harness.room(self.ROOM, **{"tick_rate": 60, **settings})

    def serve(self, **settings):
        self.daemon = self.start_daemon(self.room(**settings))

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

    def start_match(self, *clients):
        """Seats them in this order, and runs until each has a frame."""
        for client in clients:
            client.join().set_ready()
        self.run_together(clients, lambda: all(client.frames for client in clients))
        return clients

    def run_together(self, clients, condition):
        def drive_all():
            for client in clients:
                client.transmit()
                for datagram in client.endpoint.receive(0):
                    client.accept(datagram)

        clients[0].run_until(condition, drive_all)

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
