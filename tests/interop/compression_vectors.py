"""The cases of compression.json. Where the form matters, both the bits and their meaning are spelt out."""
import collections
import random

from compact import (AGAIN, BYTES_MAX, EDITED, INPUTS_MAX, LITERAL, RESIZED, STEPS, History, bits_of, change,
                     golomb, put, seats_on, step, to_bytes)
from records import Frame, Input
from schema import pb

NEXT, SAME = seats_on(1), seats_on(0)
LONG = bytes(range(256)) + b"past the reference"

# `inputs` are (seat, lag, data). `bits` is None to leave them to the encoder.
Plan = collections.namedtuple("Plan", "inputs bits in_columns events", defaults=(None, False, ()))


def columns(*inputs):
    return Plan(inputs, in_columns=True)


def spelt(bits, *inputs):
    return Plan(inputs, bits)


def packed(*inputs, events=()):
    return Plan(inputs, events=events)


def edited(*edits):
    return EDITED + golomb(len(edits) - 1) + "".join(edits)


def resized(lag, size, *edits, tail=0):
    tail_bits = golomb(tail) if size else ""
    return RESIZED + change(lag) + change(size) + tail_bits + golomb(len(edits)) + "".join(edits)


def literal(lag, size, data):
    return LITERAL + change(lag) + change(size) + bits_of(data)


def sequence(name, *plans, first=100):
    writer, reader, frames = History(), History(), []
    for number, plan in enumerate(plans, first):
        inputs = [Input(seat, (number - lag) % 2**32, data) for seat, lag, data in plan.inputs]
        frame = Frame(inputs, list(plan.events))
        message = writer.pack(number, frame, plan.in_columns)
        if plan.bits:
            message.compressed = to_bytes(plan.bits)
        assert reader.unpack(number, message) == frame, (name, number)
        frames.append({"number": number, "body": message.SerializeToString(),
                       "inputs": [entry._asdict() for entry in inputs], "events": frame.events})
    return {"name": name, "frames": frames}


def drifting_play():
    """Only random() is promised to give the same numbers in every release of Python."""
    generator = random.Random(1)

    def below(limit):
        return int(generator.random() * limit)

    places = dict.fromkeys((0, 1, 2, 9, 127, 255), 98)
    for _ in range(30):
        inputs = []
        for seat in places:
            for _ in range(below(3)):
                places[seat] += below(2) * (below(13) - 6)
                inputs.append((seat, 2 + below(8) // 7, b"go %d fast" % places[seat]))
        yield packed(*inputs)


def sequences():
    move = (0, 2, b"move")
    wide = [(seat, 0, b"sixteen bytes %02d" % seat) for seat in range(4)]
    return [
        sequence("the reference again", columns(move, (1, 3, b"stay")),
                 spelt("1" "1" "1" "1", move, (1, 3, b"stay")),
                 spelt("011" "1", (1, 3, b"stay"))),
        sequence("bits that fill their last byte", columns(move),
                 spelt(NEXT + AGAIN + SAME + AGAIN + NEXT + AGAIN, move, move, (1, 0, b""))),
        sequence("a last byte of zeros that is data", columns(move),
                 spelt(NEXT + literal(0, -2, b"\0\0"), (0, 2, b"\0\0"))),
        sequence("edits", columns(move),
                 spelt(NEXT + edited(put(0, ord("l"))), (0, 2, b"love")),
                 spelt(NEXT + edited(put(1, ord("i")), step(1, -4)), (0, 2, b"liva")),
                 spelt(NEXT + edited(put(3, ord("a"))), (0, 2, b"liva"))),
        sequence("every step, and steps that wrap", columns((0, 0, bytes([10] * 8)), (1, 0, b"\x01\xfe")),
                 spelt(NEXT + edited(*(step(0, amount) for amount in STEPS))
                       + NEXT + edited(step(0, -4), step(0, 4)),
                       (0, 0, bytes([6, 7, 8, 9, 11, 12, 13, 14])), (1, 0, b"\xfd\x02"))),
        sequence("another lag at the same size has no tail", columns(move),
                 spelt(NEXT + resized(1, 0), (0, 3, b"move")),
                 spelt(NEXT + resized(-2, 0, step(3, 1)), (0, 1, b"movf"))),
        sequence("cut, and filled up with zeros", columns(move),
                 spelt(NEXT + resized(0, -2), (0, 2, b"mo")),
                 spelt(NEXT + resized(0, 3, step(3, -1)), (0, 2, b"mo\0\xff\0")),
                 spelt(NEXT + resized(0, -5), (0, 2, b""))),
        sequence("tails", columns((0, 2, b"move 9 7")),
                 spelt(NEXT + resized(0, 1, put(5, ord("1")), put(0, ord("0")), tail=2),
                       (0, 2, b"move 10 7")),
                 spelt(NEXT + resized(0, -1, put(5, ord("8")), tail=2), (0, 2, b"move 8 7")),
                 spelt(NEXT + resized(0, -5, tail=3), (0, 2, b"8 7")),
                 spelt(NEXT + resized(0, 1, tail=3), (0, 2, b"88 7")),
                 spelt(NEXT + resized(0, 6, tail=4), (0, 2, b"88 7\0\00088 7"))),
        sequence("literals", columns(move),
                 spelt(NEXT + literal(0, 0, b"fire"), (0, 2, b"fire")),
                 spelt(NEXT + literal(5, 2, b"reload"), (0, 7, b"reload")),
                 spelt(NEXT + literal(-7, -6, b""), (0, 0, b"")),
                 spelt(NEXT + AGAIN, (0, 0, b""))),
        sequence("several inputs of a seat", columns(move, (0, 1, b"turn")),
                 spelt(NEXT + AGAIN + SAME + edited(put(0, ord("b"))) + SAME + AGAIN
                       + SAME + literal(-1, -3, b"!"),
                       (0, 1, b"turn"), (0, 1, b"burn"), (0, 1, b"burn"), (0, 0, b"!"))),
        sequence("seats far apart, and the server's", columns(move),
                 spelt(seats_on(128) + AGAIN + seats_on(128) + literal(0, 2, b"hi"),
                       (127, 0, b""), (255, 0, b"hi")),
                 spelt(seats_on(256) + AGAIN + SAME + AGAIN, (255, 0, b"hi"), (255, 0, b"hi")),
                 spelt(NEXT + AGAIN + seats_on(2) + AGAIN, move, (2, 0, b""))),
        sequence("lags that wrap", columns((0, 0, b"x")),
                 spelt(NEXT + resized(-1, 0), (0, -1, b"x")),
                 spelt(NEXT + resized(-2**31, 0), (0, 2**31 - 1, b"x")),
                 spelt(NEXT + resized(1, 0), (0, -2**31, b"x")),
                 spelt(NEXT + literal(2**31 - 1, 0, b"y"), (0, -1, b"y")),
                 spelt(NEXT + resized(9, 0), (0, 8, b"y")), first=0),
        sequence("frame numbers above 2^31", columns(move), packed(move), first=2**32 - 3),
        sequence("a reference keeps 256 bytes", columns((0, 0, LONG)),
                 spelt(NEXT + AGAIN, (0, 0, LONG[:256])),
                 spelt(NEXT + literal(0, len(LONG) - 256, LONG), (0, 0, LONG)),
                 spelt(NEXT + resized(0, 4, put(257, 7), tail=2), (0, 0, LONG[:256] + b"\0\7\xfe\xff")),
                 spelt(NEXT + edited(step(255, 1)), (0, 0, LONG[:255] + b"\0"))),
        sequence("a reference of the same frame keeps 256 bytes", columns(move),
                 spelt(NEXT + literal(0, len(LONG) - 4, LONG) + SAME + resized(0, -253, tail=2),
                       (0, 2, LONG), (0, 2, b"\0\xfe\xff"))),
        sequence("columns in the middle reset every seat", columns(move, (1, 3, b"stay"), (255, 1, b"hi")),
                 packed(move, (1, 3, b"stay")), columns((1, 4, b"jump")),
                 spelt(NEXT + AGAIN + NEXT + AGAIN + seats_on(254) + AGAIN,
                       (0, 0, b""), (1, 4, b"jump"), (255, 0, b""))),
        sequence("an empty input in columns counts", columns((1, 0, b"")), spelt(NEXT + AGAIN, (0, 0, b""))),
        sequence("frames without inputs change nothing", packed(), columns(move), packed(),
                 packed(events=[pb.Event(type=pb.EVENT_LEFT)]), spelt(NEXT + AGAIN, move)),
        sequence("events beside compressed", columns(move),
                 packed(move, events=[pb.Event(type=pb.EVENT_JOINED, player=pb.Player(name="ada")),
                                      pb.Event(type=pb.EVENT_SPEED, seat=255, value=2000)])),
        sequence("exactly at both bounds", columns(*wide),
                 packed(*(entry for entry in wide for _ in range(INPUTS_MAX // 4)))),
        sequence("one input of 16,384 bytes", columns(move),
                 spelt(NEXT + resized(0, BYTES_MAX - 4, tail=1),
                       (0, 2, b"move".ljust(BYTES_MAX - 1, b"\0") + b"e"))),
        sequence("drifting play", *drifting_play()),
    ]


def refused(name, why, *messages):
    """`why` is the reader's complaint, so that no case fails for another reason than its own."""
    reader = History()
    for number, message in enumerate(messages[:-1]):
        reader.unpack(number, message)
    try:
        reader.unpack(len(messages) - 1, messages[-1])
    except ValueError as error:
        assert why in str(error), (name, error)
        return {"name": name, "bodies": [message.SerializeToString() for message in messages]}
    raise AssertionError(f"{name} is accepted")


def invalid():
    first = pb.Frame(seats=b"\0", sizes=[4], lags=[2], data=b"move")
    again = to_bytes(NEXT + AGAIN)
    full_seat = NEXT + AGAIN + (SAME + AGAIN) * 255
    bits = {
        "run out": {
            "a byte of zeros alone": "0" * 8,
            "a byte of zeros after the last input": NEXT + AGAIN + SAME + AGAIN + NEXT + AGAIN + "0" * 8,
            "padding that is not 0": NEXT + AGAIN + "000001",
            "cut in a literal": NEXT + literal(0, 0, b"fir"),
            "cut in an edit": NEXT + edited(put(0, 255))[:7],
            "2^32 edits": NEXT + EDITED + golomb(2**32 - 1),
        },
        "too large": {
            "a number of 2^32": NEXT + RESIZED + golomb(2**32) + change(0) + golomb(0),
            "a number with 33 zeros": NEXT + RESIZED + golomb(2**33 - 1) + change(0) + golomb(0),
            "a number with 64 zeros": NEXT + RESIZED + golomb(2**64 - 1) + change(0) + golomb(0),
        },
        "seat": {
            "seat -1": SAME + AGAIN,
            "seat 256": seats_on(257) + AGAIN,
            "the seat after 255": seats_on(256) + AGAIN + NEXT + AGAIN,
            "a seat that is in range only modulo 2^32": seats_on(2) + AGAIN + seats_on(2**32 - 1) + AGAIN,
        },
        "tail is": {
            "a tail longer than the input": NEXT + resized(0, -2, tail=3),
            "a tail longer than the reference": NEXT + resized(0, 2, tail=5),
        },
        "edit": {
            "an edit in the tail": NEXT + resized(0, 1, step(3, 1), tail=2),
            "an edit past the end": NEXT + edited(step(4, 1)),
            "a second edit past the end": NEXT + edited(step(3, 1), step(0, 1)),
            "an edit of no bytes": seats_on(2) + edited(put(0, 1)),
            "an edit that is in range only modulo 2^32": NEXT + edited(step(0, 1), step(2**32 - 1, 1)),
        },
        "many inputs": {"1,025 inputs": full_seat * 4 + NEXT + AGAIN},
        "many bytes": {
            "one input of 16,385 bytes": NEXT + resized(0, BYTES_MAX - 3),
            "16,385 bytes in two inputs": NEXT + resized(0, BYTES_MAX - 4) + NEXT + literal(0, 1, b"x"),
            "16,385 bytes by repeats":
                NEXT + literal(0, -3, b"x") + NEXT + resized(0, 256) + (SAME + AGAIN) * 63,
            "a size of -1": NEXT + resized(0, -5),
        },
    }
    beside = {"seats": b"\0", "sizes": [0], "lags": [0], "data": b"x"}
    return [
        *(refused(f"compressed beside {name}", "beside", first, pb.Frame(compressed=again, **{name: value}))
          for name, value in beside.items()),
        refused("compressed beside whole columns", "beside", first,
                pb.Frame(compressed=again, seats=b"\0", sizes=[1], lags=[0], data=b"x")),
        refused("compressed first", "before", pb.Frame(compressed=again)),
        refused("compressed after frames without inputs", "before", pb.Frame(),
                pb.Frame(events=[pb.Event(type=pb.EVENT_LEFT)]), pb.Frame(compressed=again)),
        *(refused(name, why, first, pb.Frame(compressed=to_bytes(text)))
          for why, cases in bits.items() for name, text in cases.items()),
    ]


def compression_vectors():
    return {"sequences": sequences(), "invalid": invalid()}
