"""Records, and frames between their columns and their inputs."""
import collections

from schema import pb

Input = collections.namedtuple("Input", "seat client_frame data")
Frame = collections.namedtuple("Frame", "inputs events")


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def field(number, body):
    """A length-delimited protobuf field, which is also what a record is."""
    return varint(number * 8 + 2) + varint(len(body)) + body


def record(kind, message):
    return field(kind, message.SerializeToString())


def _read_varint(data, at):
    """Raises IndexError if it is cut."""
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7f) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise ValueError("a varint is too long")


def parse(data):
    """The kind, body and size of the record at the front, or None if it is not whole yet."""
    try:
        tag, at = _read_varint(data, 0)
        size, at = _read_varint(data, at)
    except IndexError:
        return None
    if tag % 8 != 2 or tag >= 2**32:
        raise ValueError("not a record")
    return (tag // 8, bytes(data[at:at + size]), at + size) if at + size <= len(data) else None


def pack_frame(number, frame):
    return pb.Frame(seats=bytes(entry.seat for entry in frame.inputs),
                    sizes=[len(entry.data) for entry in frame.inputs],
                    lags=[(number - entry.client_frame + 2**31) % 2**32 - 2**31 for entry in frame.inputs],
                    data=b"".join(entry.data for entry in frame.inputs), events=frame.events)


def unpack_frame(number, message):
    columns_agree = len(message.seats) == len(message.sizes) == len(message.lags)
    if not columns_agree or sum(message.sizes) != len(message.data):
        raise ValueError("the frame's columns disagree")
    inputs, at = [], 0
    for seat, size, lag in zip(message.seats, message.sizes, message.lags):
        inputs.append(Input(seat, (number - lag) % 2**32, message.data[at:at + size]))
        at += size
    return Frame(inputs, list(message.events))
