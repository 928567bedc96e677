"""A client on a WebSocket is told the URL of the relay that has its match."""
import itertools

from bridge import Bridge
from client import Client
from cluster_harness import DUEL, ClusterTest
from endpoint import Endpoint, Refused
from harness import wait_until
from schema import pb


class WebSocketsTest(ClusterTest):
    def start_relay(self, url):
        """The URL is only passed on. A Bridge connects to the port that the relay has really bound."""
        relay, = self.start_relays(1, self.redis.url, DUEL, cluster={"websocket_url": url},
                                   sections={"websocket": {"listen": "127.0.0.1:0"}})
        relay.url = url
        return relay

    def try_to_join(self, relay, room_name, player):
        """Returns the client, whether it was admitted or not."""
        bridge = Bridge(self, relay.url, int(relay.websocket_address.rpartition(":")[2]))
        endpoint = Endpoint(int(bridge.address.rpartition(":")[2]))
        self.addCleanup(endpoint.close)
        client = Client(endpoint, room_name, player=player)
        client.entrance = {"follows": True}
        try:
            client.join()
        except Refused as refusal:
            self.assertIn(refusal.reason, (pb.REASON_MOVED, pb.REASON_CLUSTER_UNAVAILABLE))
        return client

    def is_redirected_and_admitted(self, room_name):
        """False if a busy machine made a relay miss its lease, so that the room was not where it opened."""
        owner, other = self.relays
        if not self.try_to_join(owner, room_name, "ann").admitted:
            return False
        close = self.try_to_join(other, room_name, "bob").close
        if not close or close.reason != pb.REASON_MOVED:
            return False
        self.assertEqual(close.relay, pb.Relay(address=owner.address, websocket=owner.url))
        admitted = self.try_to_join(owner, room_name, "bob").admitted
        return admitted and admitted.seat == 1

    def test_a_redirect_leads_to_the_owners_websocket(self):
        self.redis = self.start_redis()
        for url in "ws://localhost:7001/", "ws://localhost:7002/":
            self.start_relay(url)
        self.skip_grace()
        names = (f"duel-{number}" for number in itertools.count())
        wait_until(lambda: self.is_redirected_and_admitted(next(names)), "a redirect and a join")
