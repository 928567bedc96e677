"""A client on a WebSocket is told the URL of the relay that has its match."""
import socket
import urllib.parse

from bridge import Bridge
from client import Client
from cluster_harness import DUEL, ClusterTest, free_port
from endpoint import Endpoint, Refused
from schema import pb


class WebSocketsTest(ClusterTest):
    def start_relay(self):
        address = f"127.0.0.1:{free_port(socket.SOCK_STREAM)}"
        relay, = self.start_relays(1, self.redis.url, DUEL, cluster={"websocket_url": f"ws://{address}/"},
                                   sections={"websocket": {"listen": address}})
        relay.url = f"ws://{address}/"
        return relay

    def client_at(self, url):
        bridge = Bridge(self, url, urllib.parse.urlsplit(url).port)
        endpoint = Endpoint(int(bridge.address.rpartition(":")[2]))
        self.addCleanup(endpoint.close)
        client = Client(endpoint, "duel-1", player="bob")
        client.entrance = {"follows": True}
        return client

    def test_a_redirect_leads_to_the_owners_websocket(self):
        self.redis = self.start_redis()
        relays = self.start_relay(), self.start_relay()
        self.skip_grace()
        self.join(relays[0].address, "duel-1", "ann")
        owner = self.owner()
        client = self.client_at(self.other_than(owner).url)
        with self.assertRaises(Refused) as refusal:
            client.join()
        self.assertEqual(refusal.exception.reason, pb.REASON_MOVED)
        self.assertEqual(client.close.relay, pb.Relay(address=owner.address, websocket=owner.url))
        self.assertEqual(self.client_at(client.close.relay.websocket).join().admitted.seat, 1)
