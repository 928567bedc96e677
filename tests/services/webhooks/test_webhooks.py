"""Webhooks, from the real daemon to a receiver on loopback."""
import json
import os

from harness import LOCKSTEPD, room
from stand_ins import Receiver, ServiceTest, brief_room, is_authentic


def is_end(event):
    return event["type"] == "match.ended"


def open_once_read(pipe):
    try:
        return os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb")
    except OSError:
        return None


class WebhookTest(ServiceTest):
    def serve(self, receiver, *rooms, **keys):
        webhook = {"url": f"{receiver.url}/hook", "first_retry": "10ms", **keys}
        return self.start_daemon(*(rooms or [brief_room("solo*")]), sections={"webhook": webhook})

    def test_a_match_tells_of_its_start_desync_and_end_in_signed_events(self):
        receiver = Receiver(self).start()
        name = 'r"é\\ <b>'
        daemon = self.serve(receiver, room(name, players=2, tick_rate=240, hash_interval=8, seed=2**64 - 1,
                                           result_grace="10m"))
        ann, bob = (self.join(daemon.address, name, player, "--hash", "--commands")
                    for player in ("ann", "böb"))
        bob.wait_for_frames(1)
        bob.type(b"/diverge")
        desync = receiver.wait_for(daemon, "desync")[0]["desync"]
        ann.type(b"/result \xff")
        bob.type(b"/result \xff")
        receiver.wait_for(daemon, "ended")
        self.drain(daemon)

        self.assertEqual((desync["seats"], desync["sides"]), ([0, 1], [[0], [1]]))
        match = daemon.events("match_started")[0]["match"]
        suffixes = ["started", f"desync-{desync['frame']}-1-undecided", "ended"]
        self.assertEqual([event["id"] for event in receiver.accepted], [f"{match}-{end}" for end in suffixes])
        for event in receiver.accepted:
            self.assertEqual((event["match"], event["room"], event["seed"]), (match, name, str(2**64 - 1)))
            self.assertEqual([player["name"] for player in event["players"]], ["ann", "böb"])
        ended = receiver.accepted[-1]
        self.assertEqual((ended["end"]["outcome"], ended["end"]["result"]), ("agreed", {"data": "/w=="}))
        self.assertEqual((ended["desyncs"], ended["verdict"]), ([desync], None))
        self.assertLessEqual(self.outcomes(daemon)[name].items(), ended.items())
        self.assertEqual(self.outbox(daemon), [])

        secret = (daemon.state_dir / "webhook.secret").read_text().rstrip()
        for request in receiver.attempts:
            self.assertEqual((request.method, request.path), ("POST", "/hook"))
            self.assertEqual(request.headers["Webhook-Id"], json.loads(request.body)["id"])
            self.assertTrue(is_authentic(request, secret))
            self.assertFalse(is_authentic(request, secret + "x"))
            self.assertFalse(is_authentic(request._replace(body=request.body + b" "), secret))

    def test_an_end_is_repeated_unchanged_through_errors_redirects_and_silence(self):
        answers = [500, 307, 404, None]
        receiver = Receiver(self, lambda event: answers.pop(0) if answers and is_end(event) else 200).start()
        daemon = self.serve(receiver, timeout="200ms")
        self.play(daemon, "solo")
        self.drain(daemon)
        attempts = [request for request in receiver.attempts if is_end(json.loads(request.body))]
        self.assertGreaterEqual(len(attempts), 5)
        self.assertEqual(len({(request.path, request.body) for request in attempts}), 1)
        self.assertEqual(self.outbox(daemon), [])

    def test_events_survive_a_crash_and_are_not_sent_again_after_that(self):
        receiver = Receiver(self, lambda event: 503).start()
        daemon = self.serve(receiver, brief_room("kept"), brief_room("unrecorded", record=False))
        self.play(daemon, "kept", "unrecorded")
        daemon.wait_for(lambda: [path.suffix for path in self.outbox(daemon)] == [".webhook"] * 4, "events")
        stored = [json.loads(path.read_text()) for path in self.outbox(daemon)]
        self.crash(daemon)
        receiver.status = lambda event: 200
        self.drain(self.restart(daemon))
        self.assertEqual(self.outbox(daemon), [])
        self.assertEqual({event["id"]: event for event in receiver.accepted},
                         {event["id"]: event for event in stored})
        self.assertEqual({event["room"]: (bool(event["replay"]), event["end"]["cause"])
                          for event in filter(is_end, stored)},
                         {"kept": (True, "time_limit"), "unrecorded": (False, "time_limit")})
        last = self.restart(daemon)
        self.drain(last)
        self.assertEqual(last.events("webhook_delivered"), [])

    def test_a_crash_in_mid_match_ends_only_the_match_that_it_loses(self):
        receiver = Receiver(self).start()
        daemon = self.serve(receiver, room("kept", players=1), room("lost", players=1, record=False))
        kept = self.join(daemon.address, "kept", "ann", "--commands")
        self.join(daemon.address, "lost", "bob")
        receiver.wait_for(daemon, "started", 2)
        kept.wait_for_frames(1)
        daemon.configure("server", listen=daemon.address)
        self.crash(daemon)
        daemon = self.restart(daemon)
        receiver.wait_for(daemon, "ended")
        kept.type(b"/result won")
        self.drain(daemon)
        self.assertEqual([(event["room"], event["end"]["cause"]) for event in receiver.events("ended")],
                         [("lost", "interrupted"), ("kept", "result")])

    def test_a_stop_ends_an_unrecorded_match(self):
        receiver = Receiver(self).start()
        daemon = self.serve(receiver, room("solo", players=1, record=False))
        self.join(daemon.address, "solo", "ann").wait_for_frames(2)
        daemon.stop()
        self.drain(self.restart(daemon))
        ended, = receiver.events("ended")
        self.assertEqual((ended["end"]["cause"], ended["end"]["outcome"]), ("interrupted", "abandoned"))
        self.assertGreaterEqual(ended["frames"], 2)

    def test_a_start_and_a_desync_outlast_a_long_outage_and_a_stop_and_keep_their_order(self):
        receiver = Receiver(self, lambda event: 503).start()
        duel = room("duel", players=2, tick_rate=240, hash_interval=8, result_grace="10m")
        daemon = self.serve(receiver, duel, first_retry="1m")
        players = [self.join(daemon.address, "duel", name, "--hash", "--commands") for name in ("ann", "bob")]
        players[1].wait_for_frames(1)
        players[1].type(b"/diverge")
        daemon.wait_for_event("desync")
        daemon.wait_for(lambda: daemon.reload() and sum(b"match.started" in sent.body
                                                        for sent in receiver.attempts) > 13, "many attempts")
        for player in players:
            player.type(b"/result won")
        daemon.wait_for(lambda: [path.suffix for path in self.outbox(daemon)] == [".webhook"] * 3, "the end")
        daemon.stop()
        receiver = Receiver(self).start()
        daemon.configure("webhook", url=receiver.url)
        self.drain(self.restart(daemon))
        self.assertEqual([event["type"] for event in receiver.accepted],
                         ["match.started", "match.desync", "match.ended"])

    def test_a_start_is_dropped_only_if_it_keeps_failing_while_other_events_get_through(self):
        def is_refused(body):
            return b"match.started" in body and b'"refused"' in body

        def attempts():
            return sum(is_refused(sent.body) for sent in receiver.attempts)

        receiver = Receiver(self, lambda event: 200 if is_end(event) or event["room"] != "refused" else 500)
        daemon = self.serve(receiver.start(), brief_room("*"), first_retry="1m")
        self.play(daemon, "refused")
        receiver.wait_for(daemon, "ended")
        daemon.wait_for(lambda: daemon.reload() and attempts() > 13, "many attempts")
        self.assertEqual(daemon.events("webhook_dropped"), [])
        for number in range(100):
            if daemon.reload() and daemon.events("webhook_dropped"):
                break
            self.play(daemon, f"other-{number}")
        self.assertGreaterEqual(number, 6)  # each match has two events, and eleven refusals were missing
        self.assertEqual(self.metric(daemon, 'webhooks_total{result="dropped"}'), 1)
        self.drain(daemon)
        self.assertEqual(self.outbox(daemon), [])

    def test_a_full_queue_loses_nothing(self):
        receiver = Receiver(self)
        daemon = self.serve(receiver, max_queued=2, first_retry="1m")
        rooms = {f"solo-{number}" for number in range(7)}
        self.play(daemon, *rooms)
        daemon.wait_for(lambda: len(self.outbox(daemon, ".webhook")) == 14, "every event on the disk")
        daemon.wait_for(lambda: self.metric(daemon, "webhooks_queued") == 2, "a full queue")
        self.assertEqual(self.metric(daemon, 'webhooks_total{result="delivered"}'), 0)
        receiver.start()
        daemon.configure("webhook", first_retry="10ms")
        daemon.reload()
        self.drain(daemon)
        self.assertEqual({(event["type"], event["room"]) for event in receiver.accepted},
                         {(kind, name) for kind in ("match.started", "match.ended") for name in rooms})

    def test_an_event_that_is_always_refused_makes_way(self):
        receiver = Receiver(self, lambda event: 400 if event["room"] == "solo-bad" else 200).start()
        daemon = self.serve(receiver, max_queued=1, first_retry="1m")
        self.play(daemon, "solo-bad")
        daemon.wait_for(lambda: receiver.attempts, "a refusal")
        self.play(daemon, "solo-good")
        daemon.wait_for(lambda: daemon.reload() and len(receiver.accepted) == len(self.outbox(daemon)) == 2,
                        "only the refused events on the disk")
        self.assertEqual({json.loads(path.read_text())["room"] for path in self.outbox(daemon)}, {"solo-bad"})

    def test_a_reload_turns_it_on_and_off_and_changes_the_url_and_the_secret(self):
        deaf, second = Receiver(self, lambda event: None).start(), Receiver(self).start()
        daemon = self.start_daemon(room("solo", players=1))
        player = self.join(daemon.address, "solo", "ann", "--commands")
        daemon.wait_for_event("match_started")  # which comes after the first frames, once it is on the disk
        player.wait_for_frames(1)
        daemon.configure("webhook", url=deaf.url, timeout="100ms", first_retry="1m")
        daemon.reload()
        player.type(b"/result won")
        daemon.wait_for_event("webhook_failed")
        daemon.configure("webhook", url="")
        daemon.reload()
        secret = self.make_folder() / "secret"
        secret.write_text("n" * 40)
        daemon.configure("webhook", url=second.url, timeout="1m", secret_file=str(secret))
        daemon.reload()
        second.wait_for(daemon, "ended")
        self.assertTrue(is_authentic(second.attempts[-1], "n" * 40))

    def test_https_needs_a_certificate_that_is_trusted(self):
        certificate = self.make_certificate()
        receiver = Receiver(self, certificate=certificate).start()
        daemon = self.serve(receiver, ca_file=str(self.make_certificate()),
                            url=receiver.url.replace("//", "//user:hunter2@"))
        self.play(daemon, "solo")
        self.assertIn("certificate", daemon.wait_for_event("webhook_failed")["detail"])
        self.assertEqual(receiver.attempts, [])
        daemon.configure("webhook", ca_file=str(certificate))
        daemon.reload()
        receiver.wait_for(daemon, "ended")
        self.assertNotIn("hunter2", daemon.errors.text)

    def test_no_tick_waits_for_the_certificates_to_be_read(self):
        certificate = self.make_certificate()
        pipe = self.make_folder() / "slow.pem"
        os.mkfifo(pipe)
        receiver = Receiver(self, certificate=certificate).start()
        daemon = self.serve(receiver, room("solo", players=1, tick_rate=240), ca_file=str(pipe))
        player = self.join(daemon.address, "solo", "ann")
        with daemon.wait_for(lambda: open_once_read(pipe), "the reading of the certificates") as slow:
            player.wait_for_more_frames(30)
            self.join(daemon.address, "solo", "bob", "--spectate").wait_for_frames(30)
            self.assertEqual(receiver.attempts, [])
            certificate_text = certificate.read_bytes()
            certificate.replace(pipe)
            slow.write(certificate_text)
        receiver.wait_for(daemon, "started")

    def test_a_ca_file_that_is_missing_is_a_mistake(self):
        config = self.write_config(room("solo"),
                                   sections={"webhook": {"url": Receiver(self).url, "ca_file": "no"}})
        for arguments in ([], ["--check"]):
            program = self.run_program(LOCKSTEPD, "--config", config, *arguments)
            self.assertEqual(program.status, 1)
            self.assertRegex(program.errors.text, "webhook.ca_file: .*No such file")

    def test_damaged_files_in_the_outbox_are_named_and_kept(self):
        receiver = Receiver(self).start()
        daemon = self.serve(receiver)
        daemon.stop()
        forged = {"match": "0" * 32, "room": "solo", "id": "x\r\nHeader: y"}
        files = {"a.pending": "{", "b.webhook": "[]", "c.webhook": json.dumps(forged)}
        for name, text in files.items():
            (daemon.state_dir / "outbox" / name).write_text(text)
        daemon = self.restart(daemon)
        self.play(daemon, "solo")
        self.drain(daemon)
        self.assertEqual([event["type"] for event in receiver.accepted], ["match.started", "match.ended"])
        self.assertEqual({line["path"].rpartition("/")[2] for line in daemon.events("outcome_unreadable")},
                         set(files))
        self.assertEqual([path.name for path in self.outbox(daemon)], list(files))
