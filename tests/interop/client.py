"""A client that follows docs/protocol.md and shares no code with the C one.

It does nothing by itself: a test drives it, and decides when it resumes. It keeps all that it has seen.
"""
import secrets
import time

import datagrams
import endpoint
import records
import streams
from schema import pb

CONTROL, GAME = 0, 1
KEEP_ALIVE_S = 0.1


class Client:
    def __init__(self, port, room, credential=datagrams.OPEN, **hello):
        self.endpoint = port
        self.room = room
        self.credential = credential
        self.hello = pb.Hello(**hello).SerializeToString()
        self.instance = 1 + secrets.randbelow(2**64 - 1)
        self.packet_suffix = b""  # for fields of a later release

        self.admitted = self.start = self.end = self.clock = self.close = None
        self.seats = {}
        self.packets = []
        self.frames = []
        self.log = streams.Incoming(GAME, 4 << 20)
        self.inputs = bytearray()
        self._input_offsets = {}  # by sequence
        self._next_sequence = 0
        self._ready = False

    # ---- Connections ----

    def connect(self):
        """Shakes hands, which claims nothing yet."""
        self.use(endpoint.shake_hands(self.endpoint, self.room, self.credential, self.hello))

    def use(self, channel):
        if not self.admitted:
            self.log = streams.Incoming(GAME, self.log.window)
        self.channel = channel
        self.claim = self._make_claim()
        self.is_admitted = False
        self.close = None
        self.control = bytearray()
        self.incoming = {CONTROL: streams.Incoming(CONTROL, streams.INITIAL_WINDOW), GAME: self.log}
        self.outgoing = {CONTROL: streams.Outgoing(CONTROL, self.control),
                         GAME: streams.Outgoing(GAME, self.inputs, self.claim.input_offset)}
        self._path_response = self._latest_at = self._sent_at = 0
        self.set_ready(self._ready)

    def _make_claim(self):
        if not self.admitted:
            return pb.Claim(instance=self.instance)
        seen = len(self.inputs_of(self.admitted.seat)) if self.admitted.role == pb.ROLE_PLAYER else 0
        sequence = min((kept for kept in self._input_offsets if kept > seen), default=self._next_sequence)
        return pb.Claim(instance=self.instance, log_offset=len(self.log.data), input_sequence=sequence,
                        input_offset=self._input_offsets.get(sequence, len(self.inputs)))

    def take_place(self):
        self.run_until(lambda: self.is_admitted)
        return self

    def join(self):
        """Also resumes."""
        self.connect()
        return self.take_place()

    def say_farewell(self, reason):
        """Returns the server's Close."""
        self.run_until(lambda: self.close, lambda: self.send_packet(close=pb.Close(reason=reason)))
        return self.close

    # ---- Playing ----

    def set_ready(self, ready=True):
        self._ready = ready
        self.control += records.record(pb.RECORD_READY, pb.Ready(ready=ready))

    def send_input(self, data, client_frame=0, suffix=b""):
        """Returns its sequence."""
        message = pb.Input(client_frame=client_frame, data=data)
        self._input_offsets[self._next_sequence] = len(self.inputs)
        self.inputs += records.field(pb.RECORD_INPUT, message.SerializeToString() + suffix)
        self._next_sequence += 1
        return self._next_sequence - 1

    def inputs_of(self, seat):
        return [entry.data for frame in self.frames for entry in frame.inputs if entry.seat == seat]

    def events(self):
        return [(event.type, event.seat) for frame in self.frames for event in frame.events]

    # ---- Packets ----

    def run_until(self, condition, transmit=None):
        deadline = time.monotonic() + endpoint.PATIENCE_S
        while not condition():
            if self.close:
                raise endpoint.Refused("C", self.close.reason, self.close.detail)
            if time.monotonic() > deadline:
                raise TimeoutError("the condition was never met")
            (transmit or self.transmit)()
            for datagram in self.endpoint.receive(0.01):
                self.accept(datagram)

    def transmit(self):
        now = time.monotonic()
        for stream in self.outgoing.values():
            while chunk := stream.take_chunk(now):
                self.send_packet(chunks=[chunk])
        owes_receipt = any(stream.owes_receipt for stream in self.incoming.values())
        if owes_receipt or self._path_response or now - self._sent_at >= KEEP_ALIVE_S:
            self.send_packet()

    def send_packet(self, **fields):
        packet = pb.Packet(claim=self.claim, path_response=self._path_response, **fields)
        packet.receipts.extend(each.take_receipt() for each in self.incoming.values() if each.owes_receipt)
        self._path_response = 0
        self._sent_at = time.monotonic()
        if self.channel.latest:
            packet.latest_packet = self.channel.latest
            packet.packets_received = len(self.channel.accepted)
            packet.ack_delay_us = int((self._sent_at - self._latest_at) * 1e6)
        self.endpoint.send(self.channel.seal(packet.SerializeToString() + self.packet_suffix))

    def accept(self, datagram):
        latest = self.channel.latest
        plaintext = self.channel.open(datagram)
        if plaintext is None:
            return
        if self.channel.latest > latest:
            self._latest_at = time.monotonic()
        packet = pb.Packet.FromString(plaintext)
        self.packets.append(packet)
        self.claim = None
        if packet.HasField("close"):
            self.close = packet.close
        else:
            self._take(packet)

    def _take(self, packet):
        self._path_response = packet.path_challenge or self._path_response
        if packet.HasField("clock"):
            self.clock = packet.clock
        for receipt in packet.receipts:
            if receipt.stream in self.outgoing:
                self.outgoing[receipt.stream].acknowledge(receipt)
        for chunk in packet.chunks:
            if chunk.stream in self.incoming:
                self.incoming[chunk.stream].add(chunk)
        for kind, body in self.incoming[CONTROL].take_records():
            self._read_control(kind, body)
        if self.admitted:
            for kind, body in self.log.take_records():
                self._read_log(kind, body)

    # ---- Records ----

    def _read_control(self, kind, body):
        assert self.is_admitted != (kind == pb.RECORD_ADMITTED), "Admitted comes first and once"
        if kind == pb.RECORD_ADMITTED:
            self._read_admitted(pb.Admitted.FromString(body))
        elif kind == pb.RECORD_SEAT:
            seat = pb.Seat.FromString(body)
            self.seats[seat.player.seat] = seat

    def _read_admitted(self, admitted):
        if self.admitted:
            assert admitted.match_id == self.admitted.match_id, "a resume led to another match"
        else:
            self._next_sequence = admitted.inputs_sealed + 1
        self.admitted = admitted
        self.is_admitted = True
        self.credential = datagrams.ticket_credential(admitted.match_id, admitted.member, admitted.ticket_key)

    def _read_log(self, kind, body):
        assert (self.start is None) == (kind == pb.RECORD_START), "Start comes first and once"
        if kind == pb.RECORD_START:
            self.start = pb.Start.FromString(body)
        elif kind == pb.RECORD_FRAME:
            self.frames.append(records.unpack_frame(len(self.frames), pb.Frame.FromString(body)))
        elif kind == pb.RECORD_END:
            self.end = pb.End.FromString(body)
            assert self.end.frames == len(self.frames), "End counts the frames"
