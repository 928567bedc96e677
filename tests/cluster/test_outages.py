"""Redis fails while a match plays on. Afterwards the match must again survive its relay."""
import socket

from cluster_harness import DUEL, ClusterTest, free_port
from harness import wait_until

# Below the players' patience, so that they stay while Redis is silent.
BRIEF_WAIT = {"replays": {"write_deadline": "500ms"}}


class OutagesTest(ClusterTest):
    def wait_for_all(self, event):
        for relay in self.relays:
            relay.wait_for_event(event)

    def start_replica(self):
        replica = self.start_redis("--replicaof", "127.0.0.1", self.redis.port)
        wait_until(lambda: "master_link_status:up" in replica.call("INFO", "replication"), "its copy")
        return replica

    def test_a_relay_starts_while_redis_is_down_and_serves_once_it_is_up(self):
        self.redis = self.start_redis()
        self.redis.kill()
        relay, = self.start_relays(1, self.redis.url, DUEL)
        relay.wait_for_event("redis_down")
        self.assert_refused(self.connect(relay.address, "duel-1", "ann"), "cluster_unavailable")
        self.redis = self.start_redis(port=self.redis.port)
        relay.wait_for_event("cluster_ok")
        self.start_duel()

    def test_redis_dies_and_comes_back_empty(self):
        self.start_cluster()
        players = self.start_duel()
        self.redis.kill()
        self.wait_for_all("redis_down")
        self.play(players)
        self.redis = self.start_redis(port=self.redis.port)
        self.wait_for_all("cluster_ok")
        self.assert_survives_its_relay(players)

    def test_redis_is_frozen(self):
        self.start_cluster(sections=BRIEF_WAIT)
        players = self.start_duel()
        self.redis.suspend()
        self.play(players)
        self.wait_for_all("redis_down")
        self.redis.resume()
        self.wait_for_all("cluster_ok")
        self.assert_survives_its_relay(players)

    def test_redis_is_full(self):
        self.start_cluster()
        players = self.start_duel()
        self.redis.call("CONFIG", "SET", "maxmemory", 1)
        self.wait_for_all("redis_full")
        self.play(players)
        self.assert_refused(self.connect(self.relays[0].address, "duel-2", "cat"), "cluster_unavailable")
        self.redis.call("CONFIG", "SET", "maxmemory", 0)
        self.wait_for_all("cluster_ok")
        self.assert_survives_its_relay(players)

    def test_redis_loses_its_script_and_then_its_keys(self):
        self.start_cluster()
        players = self.start_duel()
        self.redis.call("SCRIPT", "FLUSH")
        self.play(players)
        self.wait_for_copy()
        self.redis.call("FLUSHALL")
        self.assert_survives_its_relay(players)

    def test_a_replica_with_an_older_copy_takes_the_primarys_address(self):
        self.start_cluster()
        replica = self.start_replica()
        players = self.start_duel()
        wait_until(lambda: replica.match_field("duel-1", "size"), "the match in the replica")
        replica.call("REPLICAOF", "NO", "ONE")
        self.play(players)
        self.redis.kill()
        replica.move_to(self.redis.port)
        self.redis = replica
        self.assert_survives_its_relay(players)

    def test_the_primary_turns_into_a_replica(self):
        self.start_cluster()
        former, replica, port = self.redis, self.start_replica(), self.redis.port
        players = self.start_duel()
        replica.call("REPLICAOF", "NO", "ONE")
        former.call("REPLICAOF", "127.0.0.1", replica.port)
        self.wait_for_all("redis_down")
        self.play(players)
        former.move_to(free_port(socket.SOCK_STREAM))
        replica.move_to(port)
        self.redis = replica
        self.wait_for_all("cluster_ok")
        self.assert_survives_its_relay(players)
