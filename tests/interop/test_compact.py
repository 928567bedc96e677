"""Clients that claim `compact`, and plain ones among them."""
import unittest

import records
from client import GAME
from fixture import InteropTest
from schema import pb

MOVES = [b"move %d 7" % x for x in (8, 9, 9, 10, 11, 99, 100)] + [b"", bytes(range(256)) * 2, b"\xfe\xff"]


def logged_frames(client):
    rest = bytes(client.log.data)
    while parsed := records.parse(rest):
        kind, body, size = parsed
        rest = rest[size:]
        if kind == pb.RECORD_FRAME:
            yield pb.Frame.FromString(body)


class Compact(InteropTest):
    def compact_client(self, player, **hello):
        client = self.client(player, **hello)
        client.is_compact = True
        return client

    def play_moves(self, client):
        """Each in a frame of its own, and then all at once."""
        for move in MOVES:
            self.assert_input_lands(client, move)
        for label, move in enumerate(MOVES):
            client.send_input(move, 2**32 - 1 - label)
        client.run_until(lambda: len(client.inputs_of(client.admitted.seat)) == 2 * len(MOVES))
        self.assertEqual(client.inputs_of(client.admitted.seat), 2 * MOVES)
        labels = [entry.client_frame for frame in client.frames for entry in frame.inputs]
        self.assertEqual(labels[len(MOVES):], [2**32 - 1 - label for label in range(len(MOVES))])

    def replay_version(self):
        self.daemon.stop()
        replay, = self.daemon.state_dir.glob("**/*.lsr")
        return int.from_bytes(replay.read_bytes()[8:12], "big")

    def test_a_compact_client_reads_compressed_inputs_and_short_forms(self):
        self.serve(players=1)
        client, = self.start_match(self.compact_client("ada"))
        self.play_moves(client)
        self.assertTrue(client.start.compressed)
        self.assertTrue(any(frame.compressed for frame in logged_frames(client)))
        self.assertTrue(any(packet.game_data for packet in client.packets))
        self.assertTrue(any(packet.game_received for packet in client.packets))
        self.assertFalse(any(packet.packets_received for packet in client.packets))
        self.assertEqual(self.replay_version(), 2)

    def test_the_relay_reads_short_forms(self):
        self.serve(players=1)
        client, = self.start_match(self.compact_client("ada"))
        data = records.record(pb.RECORD_INPUT, pb.Input(data=b"short"))
        client.outgoing.pop(GAME)  # so that nothing repeats the input in the long form
        client.run_until(lambda: client.inputs_of(0), lambda: client.send_packet(game_data=data))
        self.assertEqual(client.inputs_of(0), [b"short"])
        with self.assert_refusal("C", pb.REASON_PROTOCOL_ERROR):
            client.run_until(lambda: False, lambda: client.send_packet(game_received=2**40))

    def test_a_plain_client_at_the_start_keeps_the_match_in_columns(self):
        self.serve(players=2)
        plain, compact = self.start_match(self.client("ada"), self.compact_client("bob"))
        self.play_moves(compact)
        plain.run_until(lambda: plain.inputs_of(1) == 2 * MOVES)
        self.assertFalse(plain.start.compressed)
        self.assertFalse(any(frame.compressed for frame in logged_frames(compact)))
        self.assertFalse(any(packet.game_data or packet.game_received or packet.packets_missing
                             for packet in plain.packets))
        self.assertEqual(self.replay_version(), 1)

    def test_a_plain_client_is_refused_by_a_compressed_match(self):
        self.serve(players=2, min_players=1, start_timeout="0s", late_join=True)
        first, = self.start_match(self.compact_client("ada"))
        self.assertTrue(first.start.compressed)
        for role in (pb.ROLE_PLAYER, pb.ROLE_SPECTATOR):
            with self.assert_refusal("C", pb.REASON_PROTOCOL_VERSION):
                self.client("bob", role=role).join()
        self.assertEqual(self.compact_client("bob").join().admitted.seat, 1)

    def test_a_room_without_compress_inputs_takes_a_plain_client_late(self):
        self.serve(players=1, compress_inputs=False)
        first, = self.start_match(self.compact_client("ada"))
        self.play_moves(first)
        late = self.client("bob", role=pb.ROLE_SPECTATOR).join()
        late.run_until(lambda: late.inputs_of(0) == 2 * MOVES)
        self.assertFalse(late.start.compressed)


if __name__ == "__main__":
    unittest.main()
