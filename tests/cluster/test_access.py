"""The ways to reach Redis, and the starts that are refused."""
import re
import socket
import urllib.parse

from cluster_harness import DUEL, SECRETS, ClusterTest, free_port
from harness import LOCKSTEPD
from stand_ins import ROOT, Receiver, ServiceTest

PASSWORD = "sesame/@1"
QUOTED = urllib.parse.quote(PASSWORD, safe="")


def signed_in(redis, user="", password=QUOTED):
    return redis.url.replace("//", f"//{user}:{password}@")


class AccessTest(ClusterTest, ServiceTest):
    def refusal(self, url, env=SECRETS, **settings):
        config = self.write_relay_config(url, DUEL, **settings)
        relay = self.run_program(LOCKSTEPD, "--config", config, env=env)
        self.assertEqual(relay.status, 1, str(relay))
        self.assertNotIn(" ready ", relay.errors.text)
        return relay.errors.text

    def start_tls_redis(self, certificate):
        port = free_port(socket.SOCK_STREAM)
        redis = self.start_redis("--tls-port", port, "--tls-auth-clients", "no",
                                 "--tls-cert-file", certificate, "--tls-key-file", certificate)
        return redis, f"rediss://127.0.0.1:{port}"

    def test_a_password_and_a_database_are_used_and_no_secret_is_shown(self):
        redis = self.start_redis("--rdbcompression", "no", password=PASSWORD)
        redis.database = 3
        relays = self.start_cluster(redis=redis, url=signed_in(redis) + "/3",
                                    sections={"webhook": {"url": Receiver(self).start().url}})
        self.start_duel()
        self.assertEqual(re.findall(r"db(\d+):", redis.call("INFO", "keyspace")), ["3"])
        check = self.run_program(LOCKSTEPD, "--config", relays[0].config_path, "--check", env=SECRETS)
        self.assertIn(f"redis://:***@127.0.0.1:{redis.port}/3", check.output.text)
        stored = "".join(redis.call("DUMP", key) or "" for key in redis.call("KEYS", "*"))
        self.assertIn("duel-1", stored)
        for text in stored, check.output.text, check.errors.text, *(relay.errors.text for relay in relays):
            for secret in "sesame", *SECRETS.values():
                self.assertNotIn(secret, text)

    def test_the_documented_acl_is_enough(self):
        line = re.search(r"^ACL SETUSER .*", (ROOT / "docs/cluster.md").read_text(), re.MULTILINE)[0]
        redis = self.start_redis(password=PASSWORD)
        redis.call(*line.split())
        self.start_cluster(redis=redis, url=signed_in(redis, "lockstep", "PASSWORD"))
        players = self.start_duel("duel-1", "--commands")
        self.assert_survives_its_relay(players)
        self.finish(players)
        self.assert_no_match_is_left()
        self.assertEqual(redis.call("ACL", "LOG"), [])
        self.assertEqual(self.events("redis_unsafe"), [])

    def test_tls_with_an_authority_of_ones_own(self):
        certificate = str(self.make_certificate())
        redis, url = self.start_tls_redis(certificate)
        self.start_cluster(redis=redis, url=url, cluster={"ca_file": certificate})
        self.start_duel()
        self.wait_for_copy()

    def test_a_certificate_of_another_authority_or_for_another_name_is_refused(self):
        certificate = str(self.make_certificate())
        _, url = self.start_tls_redis(certificate)
        stranger = str(self.make_certificate())
        self.assertIn("cluster.ca_file must name", self.refusal(url, cluster={"ca_file": stranger}))
        self.assertIn("is not for localhost",
                      self.refusal(url.replace("127.0.0.1", "localhost"), cluster={"ca_file": certificate}))

    def test_two_prefixes_do_not_meet(self):
        redis = self.start_redis()
        duels = []
        for redis.prefix in "one:", "two:":
            self.relays = []
            self.start_cluster(count=1, redis=redis, cluster={"prefix": redis.prefix})
            duels.append(self.start_duel())
            self.assertIs(self.owner(), self.relays[0])
        self.play(duels[0])
        self.assertEqual({key[:4] for key in redis.call("KEYS", "*")}, {"one:", "two:"})

    def test_a_secret_that_differs_is_named(self):
        sections = {"webhook": {"url": Receiver(self).url}}
        relay, = self.start_cluster(count=1, sections=sections)
        # Only a relay within its lease counts, and a busy machine must not end that.
        relay.suspend()
        self.redis.call("CLIENT", "KILL", "TYPE", "normal")
        for node in self.redis.call("KEYS", "lockstep:node:*"):
            self.redis.call("HSET", node, "heard", 2**50)
        for kind in "ticket", "token", "webhook":
            env = {**SECRETS, f"LOCKSTEPD_{kind.upper()}_SECRET": "another secret, of at least 32 bytes"}
            self.assertIn(f"{kind} secret differs from that of the relay at {relay.address}",
                          self.refusal(self.redis.url, env, sections=sections))

    def test_a_wrong_or_missing_password_is_named(self):
        redis = self.start_redis(password="another")
        message = self.refusal(signed_in(redis))
        self.assertRegex(message, "cluster.redis: .*WRONGPASS")
        self.assertNotIn("sesame", message)
        self.assertRegex(self.refusal(redis.url), "cluster.redis: .*(NOAUTH|unauthenticated)")

    def test_a_redis_that_evicts_is_named(self):
        redis = self.start_redis("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru")
        self.assertRegex(self.refusal(redis.url), "cluster.redis: .*allkeys-lru.*noeviction")
