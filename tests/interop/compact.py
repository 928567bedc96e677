"""What a client that claims `compact` reads: compressed inputs, and a Packet's short forms.

Written from docs/protocol.md, so that it checks the page as well as the C code. Bits are text of 0 and 1.
"""
import collections

import records
from schema import pb

REFERENCE_MAX = 256
INPUTS_MAX = 1024
BYTES_MAX = 16384
STEPS = (-4, -3, -2, -1, 1, 2, 3, 4)
AGAIN, EDITED, RESIZED, LITERAL = "1", "01", "001", "000"

Reference = collections.namedtuple("Reference", "lag data", defaults=(0, b""))


def long_forms(short):
    """The Packet that this one stands for."""
    packet = pb.Packet()
    packet.CopyFrom(short)
    if short.latest_packet and not short.packets_received:
        packet.packets_received = short.latest_packet - short.packets_missing
    if short.game_received:
        packet.receipts.add(stream=1, received=short.game_received)
    if short.game_data:
        packet.chunks.add(stream=1, offset=short.game_offset, data=short.game_data)
    for name in ("packets_missing", "game_received", "game_offset", "game_data"):
        packet.ClearField(name)
    return packet


# ---- Reading ----


def bits_of(data):
    return "".join(f"{byte:08b}" for byte in data)


class Bits:
    def __init__(self, data):
        self._bits = bits_of(data)
        self._at = 0

    def have_ended(self):
        return len(self._bits) - self._at < 8 and "1" not in self._bits[self._at:]

    def take(self, count):
        self._at += count
        if self._at > len(self._bits):
            raise ValueError("the bits run out")
        return int("0" + self._bits[self._at - count:self._at], 2)

    def number(self):
        zeros = 0
        while not self.take(1):
            zeros += 1
        value = 2**zeros + self.take(zeros) - 1
        if value >= 2**32:
            raise ValueError("a number is too large")
        return value

    def changed(self, value):
        code = self.number()
        return (value + (-(code + 1) // 2 if code % 2 else code // 2)) % 2**32


def _before_edits(reference, size, tail):
    return bytearray(reference.ljust(size, b"\0")[:size - tail] + reference[len(reference) - tail:])


def _read_edits(bits, count, data, end):
    at = 0
    for _ in range(count):
        at += bits.number()
        if at >= end:
            raise ValueError("an edit is in the tail or past the end")
        data[at] = bits.take(8) if bits.take(1) else (data[at] + STEPS[bits.take(3)]) % 256
        at += 1
    return bytes(data)


def _read_input(bits, reference):
    """Its lag and its bytes."""
    lag, old = reference
    if bits.take(1):
        return lag, old
    if bits.take(1):
        return lag, _read_edits(bits, bits.number() + 1, bytearray(old), len(old))
    has_edits = bits.take(1)
    lag, size = bits.changed(lag), bits.changed(len(old))
    if size > BYTES_MAX:
        raise ValueError("too many bytes")
    if not has_edits:
        return lag, bytes(bits.take(8) for _ in range(size))
    tail = bits.number() if size != len(old) else 0
    if tail > min(size, len(old)):
        raise ValueError("a tail is too long")
    return lag, _read_edits(bits, bits.number(), _before_edits(old, size, tail), size - tail)


class History:
    """Each seat's reference, at one end of a log."""

    def __init__(self):
        self._references = None  # until inputs have come in columns

    def unpack(self, number, message):
        """A protocol_error is a ValueError."""
        if not message.compressed:
            frame = records.unpack_frame(number, message)
            self._start_afresh(number, frame.inputs)
            return frame
        if message.seats or message.sizes or message.lags or message.data:
            raise ValueError("compressed is beside a column")
        if self._references is None:
            raise ValueError("compressed is before any columns")
        bits, inputs, seat, total = Bits(message.compressed), [], -1, 0
        while not bits.have_ended():
            distance = bits.number()
            seat += {0: 1, 1: 0}.get(distance, distance)
            if not 0 <= seat <= 255:
                raise ValueError("a seat is out of range")
            lag, data = _read_input(bits, self._references[seat])
            inputs.append(records.Input(seat, (number - lag) % 2**32, data))
            self._remember(number, inputs[-1])
            total += len(data)
            if len(inputs) > INPUTS_MAX:
                raise ValueError("too many inputs")
            if total > BYTES_MAX:
                raise ValueError("too many bytes")
        return records.Frame(inputs, list(message.events))

    def pack(self, number, frame, in_columns=False):
        """Heeds no bounds, so that it can also write what a reader must refuse."""
        if in_columns or self._references is None or not frame.inputs:
            self._start_afresh(number, frame.inputs)
            return records.pack_frame(number, frame)
        bits, seat = "", -1
        for entry in frame.inputs:
            forms = _forms(self._references[entry.seat], (number - entry.client_frame) % 2**32, entry.data)
            bits += seats_on(entry.seat - seat) + min(forms, key=len)
            seat = entry.seat
            self._remember(number, entry)
        return pb.Frame(compressed=to_bytes(bits), events=frame.events)

    def _start_afresh(self, number, inputs):
        if inputs:
            self._references = collections.defaultdict(Reference)
        for entry in inputs:
            self._remember(number, entry)

    def _remember(self, number, entry):
        lag = (number - entry.client_frame) % 2**32
        self._references[entry.seat] = Reference(lag, entry.data[:REFERENCE_MAX])


# ---- Writing ----


def to_bytes(bits):
    return bytes(int(bits[at:at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8))


def golomb(value):
    return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)


def change(difference):
    signed = (difference + 2**31) % 2**32 - 2**31
    return golomb(2 * signed if signed >= 0 else -2 * signed - 1)


def seats_on(distance):
    return golomb({1: 0, 0: 1}.get(distance, distance))


def step(skipped, amount):
    return f"{golomb(skipped)}0{STEPS.index(amount):03b}"


def put(skipped, byte):
    return f"{golomb(skipped)}1{byte:08b}"


def _edits(old, new):
    edits, after = [], 0
    for at, (was, byte) in enumerate(zip(old, new)):
        if was != byte:
            amount = (byte - was + 128) % 256 - 128
            edits.append(step(at - after, amount) if amount in STEPS else put(at - after, byte))
            after = at + 1
    return edits


def _forms(reference, lag, data):
    """Each way to write the input."""
    old = reference.data
    changes = change(lag - reference.lag) + change(len(data) - len(old))
    yield LITERAL + changes + bits_of(data)
    if len(data) == len(old):
        edits = _edits(old, data)
        yield RESIZED + changes + golomb(len(edits)) + "".join(edits)
        if lag == reference.lag:
            yield EDITED + golomb(len(edits) - 1) + "".join(edits) if edits else AGAIN
        return
    for tail in range(min(len(data), len(old)) + 1):
        if data.endswith(old[len(old) - tail:]):
            edits = _edits(_before_edits(old, len(data), tail), data)
            yield RESIZED + changes + golomb(tail) + golomb(len(edits)) + "".join(edits)
