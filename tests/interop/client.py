"""A client that follows docs/protocol.md and shares no code with the C one.

It does nothing by itself: a test drives it, and decides when it resumes. It keeps all that it has seen.
"""
import secrets
import time

import compact
import datagrams
import endpoint
import records
import streams
from schema import pb

CONTROL, GAME, SIDE = 0, 1, 2
RESTART = 8
SNAPSHOT_FRAMING = 256 << 10
KEEP_ALIVE_S = 0.1


class Client:
    def __init__(self, port, room, credential=datagrams.OPEN, **hello):
        self.endpoint = port
        self.room = room
        self.credential = credential
        self.hello = pb.Hello(**hello).SerializeToString()
        self.instance = 1 + secrets.randbelow(2**64 - 1)
        self.packet_suffix = b""  # for fields of a later release
        self.game = None  # with hash(frame) and state(frame), to vote and to give snapshots
        self.uses_snapshots = False
        self.is_compact = False  # without it, the long forms and the columns must be enough
        self.entrance = {}  # the Claim's guest and pass, for a queue's room

        self.admitted = self.start = self.end = self.clock = self.close = self.lobby = None
        self.seats = {}
        self.packets = []
        self.frames = []
        self.first_frame = 0  # the number of frames[0]
        self._history = compact.History()
        self.desyncs = []
        self.denials = []
        self.messages = []
        self.log = streams.Incoming(GAME, 4 << 20)
        self.inputs = bytearray()
        self._input_offsets = {}  # by sequence
        self._next_sequence = 0
        self._sequences_skipped = 0
        self._status = pb.Status()
        self._result = None

    # ---- Connections ----

    def connect(self):
        """Makes the handshake, and sends no Claim yet."""
        self.use(endpoint.shake_hands(self.endpoint, self.room, self.credential, self.hello))

    def use(self, channel):
        if not self.admitted:
            self.log = streams.Incoming(GAME, self.log.window)
        self.log.stream = GAME
        self.channel = channel
        self.claim = self._make_claim()
        self.is_admitted = False
        self.close = None
        self.control = bytearray()
        self.side = bytearray()
        self.incoming = {CONTROL: streams.Incoming(CONTROL, streams.INITIAL_WINDOW), GAME: self.log,
                         SIDE: streams.Incoming(SIDE, streams.INITIAL_WINDOW)}
        self.outgoing = {CONTROL: streams.Outgoing(CONTROL, self.control),
                         SIDE: streams.Outgoing(SIDE, self.side),
                         GAME: streams.Outgoing(GAME, self.inputs, self.claim.input_offset)}
        self._path_response = self._latest_at = self._sent_at = 0
        self._ask = pb.SnapshotAsk()
        self._offer = self.snapshot = self.snapshot_data = None
        self.set_status()
        if self._result is not None:
            self.report_result(self._result)

    def _make_claim(self):
        if not self.admitted:
            return pb.Claim(instance=self.instance, snapshots=self.uses_snapshots, compact=self.is_compact,
                            **self.entrance)
        seen = len(self.inputs_of(self.admitted.seat)) if self.admitted.role == pb.ROLE_PLAYER else 0
        seen += self._sequences_skipped
        sequence = min((kept for kept in self._input_offsets if kept > seen), default=self._next_sequence)
        return pb.Claim(instance=self.instance, log_offset=self.log.end(), log_checksum=self.log.checksum(),
                        snapshots=self.uses_snapshots, compact=self.is_compact, input_sequence=sequence,
                        input_offset=self._input_offsets.get(sequence, len(self.inputs)))

    def take_place(self):
        self.run_until(lambda: self.is_admitted)
        return self

    def join(self):
        """Joins, or resumes after an earlier join."""
        self.connect()
        return self.take_place()

    def send_close(self, reason):
        """Returns the server's Close."""
        self.run_until(lambda: self.close, lambda: self.send_packet(close=pb.Close(reason=reason)))
        return self.close

    # ---- Playing ----

    def send_control(self, kind, message):
        self.control += records.record(kind, message)

    def set_status(self, **changes):
        for name, value in changes.items():
            setattr(self._status, name, value)
        self.send_control(pb.RECORD_STATUS, self._status)

    def set_ready(self):
        self.set_status(ready=True)

    def request(self, kind, value=0, text=""):
        self.send_control(pb.RECORD_REQUEST, pb.Request(type=kind, value=value, text=text))

    def report_result(self, data):
        self._result = data
        self.send_control(pb.RECORD_RESULT, pb.Result(data=data))

    def send_message(self, data, **fields):
        self.side += records.record(pb.RECORD_MESSAGE, pb.Message(data=data, **fields))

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

    def next_frame(self):
        return self.first_frame + len(self.frames)

    # ---- Snapshots ----

    def accept_snapshot(self):
        snapshot = self.snapshot
        del self.incoming[self.log.stream]
        self.log = streams.Incoming(self.log.stream + RESTART, self.log.window, snapshot.log_offset,
                                    snapshot.log_checksum)
        self.incoming[self.log.stream] = self.log
        self.start = pb.Start.FromString(records.parse(snapshot.start)[1])
        self.frames, self.first_frame = [], snapshot.frame + 1
        self._history = compact.History()
        if self.admitted.role == pb.ROLE_PLAYER:
            self._sequences_skipped = snapshot.sequences[self.admitted.seat]
        self.send_control(pb.RECORD_SEEK,
                          pb.Seek(snapshot_stream=self._offer.stream, log_stream=self.log.stream))

    def reject_snapshot(self):
        self.request(pb.REQUEST_SNAPSHOT_REJECTED, self._offer.stream)

    def _give_snapshot_if_due(self):
        stream, frame = self._ask.stream, self._ask.frame
        if stream and stream not in self.outgoing and frame < self.next_frame():
            data = records.field(pb.RECORD_SNAPSHOT_DATA, self.game.state(frame))
            self.outgoing[stream] = streams.Outgoing(stream, data)

    def _read_snapshot(self, kind, body):
        if kind == pb.RECORD_SNAPSHOT:
            self.snapshot = pb.Snapshot.FromString(body)
        elif kind == pb.RECORD_SNAPSHOT_DATA:
            self.snapshot_data = body

    # ---- Packets ----

    def run_until(self, condition, transmit=None):
        deadline = time.monotonic() + endpoint.TIMEOUT_S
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
        owes_ack = any(stream.owes_ack for stream in self.incoming.values())
        if owes_ack or self._path_response or now - self._sent_at >= KEEP_ALIVE_S:
            self.send_packet()

    def send_packet(self, **fields):
        packet = pb.Packet(claim=self.claim, path_response=self._path_response, **fields)
        packet.receipts.extend(each.take_ack() for each in self.incoming.values() if each.owes_ack)
        self._path_response = 0
        self._sent_at = time.monotonic()
        if self.channel.latest:
            packet.latest_packet = self.channel.latest
            packet.packets_received = len(self.channel.accepted)
            packet.ack_delay_us = int((self._sent_at - self._latest_at) * 1e6)
        self.endpoint.send(self.channel.encrypt(packet.SerializeToString() + self.packet_suffix))

    def accept(self, datagram):
        latest = self.channel.latest
        plaintext = self.channel.decrypt(datagram)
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
            self._take(compact.long_forms(packet) if self.is_compact else packet)

    def _take(self, packet):
        self._path_response = packet.path_challenge or self._path_response
        if packet.HasField("clock"):
            self.clock = packet.clock
        for ack in packet.receipts:
            if ack.stream in self.outgoing:
                self.outgoing[ack.stream].acknowledge(ack)
        for chunk in packet.chunks:
            if chunk.stream in self.incoming:
                self.incoming[chunk.stream].add(chunk)
        for kind, body in self.incoming[CONTROL].take_records():
            self._read_control(kind, body)
        if self.admitted:
            for kind, body in self.log.take_records():
                self._read_log(kind, body)
        for kind, body in self.incoming[SIDE].take_records():
            if kind == pb.RECORD_MESSAGE:
                self.messages.append(pb.Message.FromString(body))
        for kind, body in self._offer.take_records() if self._offer else ():
            self._read_snapshot(kind, body)
        self._give_snapshot_if_due()

    # ---- Records ----

    def _read_control(self, kind, body):
        assert self.is_admitted != (kind == pb.RECORD_ADMITTED), "Admitted comes first and once"
        if kind == pb.RECORD_ADMITTED:
            self._read_admitted(pb.Admitted.FromString(body))
        elif kind == pb.RECORD_SEAT:
            seat = pb.Seat.FromString(body)
            self.seats[seat.player.seat] = seat
        elif kind == pb.RECORD_LOBBY:
            self.lobby = pb.Lobby.FromString(body)
        elif kind == pb.RECORD_DENIAL:
            self.denials.append(pb.Denial.FromString(body))
        elif kind == pb.RECORD_SNAPSHOT_ASK:
            if self._ask.stream:
                self.outgoing.pop(self._ask.stream, None)
            self._ask = pb.SnapshotAsk.FromString(body)
        elif kind == pb.RECORD_SNAPSHOT_OFFER:
            stream = pb.SnapshotOffer.FromString(body).stream
            window = self.admitted.max_snapshot_size + SNAPSHOT_FRAMING
            self._offer = self.incoming[stream] = streams.Incoming(stream, window)
            self.snapshot = self.snapshot_data = None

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
            self._run_frame(self.next_frame(), pb.Frame.FromString(body))
        elif kind == pb.RECORD_DESYNC:
            self.desyncs.append(pb.Desync.FromString(body))
        elif kind == pb.RECORD_END:
            self.end = pb.End.FromString(body)
            assert self.end.frames == self.next_frame(), "End counts the frames"

    def _run_frame(self, number, message):
        unpack = self._history.unpack if self.is_compact else records.unpack_frame
        self.frames.append(unpack(number, message))
        if self.game and self.start.hash_interval and number % self.start.hash_interval == 0:
            self.send_control(pb.RECORD_HASH, pb.Hash(frame=number, hash=self.game.hash(number)))
