"""Writes tests/vectors/*.json, with no help from the C code. Run it after a change to the protocol."""
import hashlib
import hmac
import json
import re
import zlib

import jwt

import compact
import datagrams
import records
import encryption
from compression_vectors import compression_vectors
from records import Frame, Input
from schema import ROOT, pb

FOLDER = ROOT / "tests" / "vectors"
TOKEN_SECRET = "a token secret for the vectors, never for a server"
TICKET_SECRET = "a ticket secret for the vectors, never for a server"
ROOM = "duel"
CONNECTION = 0x89abcdef


def fixed(name, size=32):
    """Stands in for random bytes."""
    return hashlib.shake_128(name.encode()).digest(size)


MATCH_ID = fixed("match", 16)
COOKIE = fixed("cookie", 16)
RELAY_KEY_PAIR = encryption.relay_key_pair(TICKET_SECRET.encode())
RELAY_KEY = RELAY_KEY_PAIR.public.data


def describe(value):
    """What json cannot write by itself: bytes and messages."""
    if isinstance(value, bytes):
        return value.hex()
    fields = {}
    for field, content in value.ListFields():
        if field.cpp_type == field.CPPTYPE_UINT64:
            content = [str(each) for each in content] if hasattr(content, "append") else str(content)
        fields[field.name] = list(content) if hasattr(content, "append") else content
    return fields


def flip(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def named(key, cases):
    return [{"name": name, key: value} for name, value in cases.items()]


def make_token(bits=256, **claims):
    """By hand, as releases of PyJWT order the header differently."""
    parts = ({"alg": f"HS{bits}", "typ": "JWT"}, {"exp": 4102444800, **claims})
    shown = ".".join(datagrams.to_base64url(json.dumps(part, separators=(",", ":")).encode())
                     for part in parts)
    signature = hmac.digest(TOKEN_SECRET.encode(), shown.encode(), f"sha{bits}")
    token = f"{shown}.{datagrams.to_base64url(signature)}"
    assert jwt.decode(token, TOKEN_SECRET, [f"HS{bits}"], {"verify_exp": False}) == parts[1]
    return token


def make_ticket(room, member):
    shown = datagrams.ticket_credential(MATCH_ID, member, b"").shown
    key = hmac.digest(TICKET_SECRET.encode(), shown + room.encode(), "sha256")
    return datagrams.ticket_credential(MATCH_ID, member, key)


def datagram_vectors():
    random = fixed("knock", 16)
    knock = datagrams.knock(ROOM, random)
    noise = fixed("noise message", 48)

    def hello(room=ROOM, kind=0, shown=b""):
        return datagrams.prologue(room, COOKIE, datagrams.Credential(kind, shown, b"")) + noise

    return {
        "routes": [{"room": room, "route": datagrams.route(room)} for room in (ROOM, "a", "大厅", "r" * 64)],
        "knocks": [{"room": ROOM, "random": random, "datagram": knock}],
        "cookies": [{"answered": answered, "cookie": COOKIE, "relay_key": RELAY_KEY,
                     "datagram": datagrams.answer(datagrams.COOKIE, answered) + COOKIE + sent}
                    for answered, sent in ((knock, RELAY_KEY), (datagrams.knock(ROOM, random, 65), b""))],
        "refusals": [{"answered": knock, "reason": reason, "datagram": datagrams.refusal(knock, reason)}
                     for reason in (pb.REASON_PROTOCOL_VERSION, pb.REASON_BAD_TOKEN, 0x1234)],
        "malformed_hellos": named("datagram", {
            "cut in the cookie": hello()[:20],
            "cut in the room": hello()[:34],
            "cut in the Noise message": hello()[:-1],
            "the route of another room": flip(hello(), 2),
            "no room": hello(room=""),
            "a room of 65 bytes": hello(room="r" * 65),
            "a control character in the room": hello(room="a\tb"),
            "an unknown kind of credential": hello(kind=4),
            "cut in the envelope": hello(kind=datagrams.ENVELOPE)[:78],
            "open, but shows something": hello(shown=b"x"),
            "a token of 769 bytes": hello(kind=1, shown=b"x" * 769),
            "a ticket of 19 bytes": hello(kind=2, shown=bytes(19)),
        }),
    }


def credential_vectors():
    token = make_token(sub="ada", room=ROOM)
    longest = make_token(sub="ada", room=ROOM, data="d" * 461)
    assert len(longest) == 768
    shown = token.rpartition(".")[0]
    tokens = {
        "plain": token,
        "white space and padding": f" \t{token}=\r\n",
        "every claim": make_token(sub="玩家", room="大厅", nbf=1, role="player", seat=127, team=2,
                                  match=MATCH_ID.hex(), data={"hero": 3}),
        "the longest": longest,
        "HS384": make_token(384, sub="ada", room=ROOM),
        "HS512": make_token(512, sub="ada", room=ROOM),
    }
    ticket = datagrams.ticket_text(make_ticket(ROOM, 1))
    relay_key = datagrams.to_base64url(RELAY_KEY)
    return {
        "open": [datagrams.OPEN._asdict()],
        "tokens": [{"name": name, "secret": TOKEN_SECRET, "text": text,
                    **datagrams.token_credential(text)._asdict()} for name, text in tokens.items()],
        "tickets": [{"secret": TICKET_SECRET, "room": room, "match_id": MATCH_ID, "member": member,
                     "text": datagrams.ticket_text(make_ticket(room, member)),
                     **make_ticket(room, member)._asdict()}
                    for room, member in ((ROOM, 1), ("大厅", 0xfffefdfc))],
        "invalid_tokens": named("text", {
            "empty": "",
            "two parts": shown,
            "four parts": "a." + token,
            "no signature": shown + ".",
            "a signature of 31 bytes": f"{shown}.{datagrams.to_base64url(bytes(31))}",
            "a signature of 63 bytes": f"{shown}.{datagrams.to_base64url(bytes(63))}",
            "a signature that is not base64url": f"{shown}.+{token[-42:]}",
            "769 bytes": "e" + longest,
        }),
        "invalid_tickets": named("text", {
            "empty": "",
            "another format": "2" + ticket[1:],
            "cut": ticket[:-2],
            "too long": ticket + "AAAA",
            "not base64url": ticket[:9] + "/" + ticket[10:],
        }),
        "relay_keys": [{"secret": TICKET_SECRET, "key": RELAY_KEY, "text": text}
                       for text in (relay_key, f" \t{relay_key}=\r\n")],
        "invalid_relay_keys": named("text", {
            "empty": "",
            "31 bytes": datagrams.to_base64url(RELAY_KEY[1:]),
            "33 bytes": datagrams.to_base64url(RELAY_KEY + b"x"),
            "hexadecimal": RELAY_KEY.hex(),
            "not base64url": "+" + relay_key[1:],
        }),
    }


def handshake(name, room, credential, hello, welcome, relay_key):
    prologue = datagrams.prologue(room, COOKIE, credential)
    client_secret, server_secret = fixed(name + " client"), fixed(name + " server")
    client = encryption.Noise(True, prologue, credential.key, client_secret)
    server = encryption.Noise(False, prologue, credential.key, server_secret)
    first = client.write(hello.SerializeToString())
    server.read(first)
    second = server.write(welcome.SerializeToString())
    assert client.read(second) == welcome.SerializeToString() and client.keys == server.keys
    bare, envelope_secret = prologue + first, fixed(name + " envelope")
    sent = encryption.wrap(bare, relay_key, envelope_secret) if relay_key else bare
    assert not relay_key or encryption.unwrap(sent, RELAY_KEY_PAIR) == bare
    answer = datagrams.answer(datagrams.WELCOME, sent)
    return {
        "name": name, "room": room, "cookie": COOKIE, **credential._asdict(),
        "client_secret": client_secret, "server_secret": server_secret, "hello": hello, "welcome": welcome,
        "secret": TICKET_SECRET, "relay_key": relay_key, "envelope_secret": envelope_secret,
        "prologue": prologue, "bare_hello": bare, "hello_datagram": sent, "welcome_datagram": answer + second,
        "client_key": client.keys[0], "server_key": client.keys[1],
        "invalid_welcomes": named("datagram", {
            "a changed key": answer + flip(second, 0),
            "a changed tag": answer + flip(second, -1),
            "a key of small order": answer + bytes(32) + second[32:],
            "cut": answer + second[:47],
        }),
    }


def handshake_vectors():
    token = datagrams.token_credential(make_token(sub="ada", room=ROOM))
    welcome = pb.Welcome(connection=CONNECTION)
    refusal = pb.Welcome(connection=1, refusal=pb.Close(reason=pb.REASON_TOKEN_EXPIRED, detail="5 s ago"))
    spectator = pb.Hello(player="玩家", game_version="1.4.2", role=pb.ROLE_SPECTATOR, platform="linux")
    longest = datagrams.token_credential(make_token(sub="ada", room=ROOM, data="d" * 461))
    labels = pb.Hello(player="p" * 64, game_version="v" * 64, role=pb.ROLE_SPECTATOR, platform="x" * 64)
    cases = [
        ("open", "大厅", datagrams.OPEN, spectator, welcome),
        ("token", ROOM, token, pb.Hello(game_version="1.4.2"), welcome),
        ("ticket, with an empty Hello", ROOM, make_ticket(ROOM, 1), pb.Hello(), welcome),
        ("refused", ROOM, token, pb.Hello(player="ada"), refusal),
    ]
    wrapped = [*cases, ("the longest", "r" * 64, longest, labels, welcome)]
    return {"handshakes": [*(handshake(*case, b"") for case in cases),
                           *(handshake(f"{name}, in an envelope", *rest, RELAY_KEY)
                             for name, *rest in wrapped)]}


def encrypted(name, sender, number, packet):
    key, room = fixed(sender + " key"), ROOM if sender == "client" else None
    plaintext = packet.SerializeToString()
    return {"name": name, "key": key, "route": datagrams.header(datagrams.DATA, room)[2:6],
            "connection": CONNECTION, "number": number, "packet": packet, "plaintext": plaintext,
            "datagram": encryption.encrypt(key, room, CONNECTION, number, plaintext)}


def short_form_vectors():
    report = {"latest_packet": 299, "ack_delay_us": 1500}
    frame = {"game_offset": 4000, "game_data": b"\x0a\x00"}
    packets = {
        "a report with nothing missing": pb.Packet(**report),
        "a report with packets missing": pb.Packet(**report, packets_missing=9),
        "an ack": pb.Packet(**report, game_received=100),
        "a chunk at offset 0": pb.Packet(game_data=b"\x0a\x00"),
        "an offset without data is no chunk": pb.Packet(game_offset=4000),
        "every short form": pb.Packet(**report, **frame, packets_missing=298, game_received=100),
        "offsets above 2^32": pb.Packet(**report, game_received=2**53, game_offset=2**32 + 5, game_data=b"x"),
        "a long report with a short ack and chunk":
            pb.Packet(**report, **frame, packets_received=290, game_received=100),
        "beside long forms": pb.Packet(**report, **frame, game_received=100,
                                       receipts=[pb.Receipt(received=7, window=20473)],
                                       chunks=[pb.Chunk(stream=1, offset=3998, data=b"\x0a\x00")],
                                       clock=pb.Clock(monotonic_us=86400 * 10**6)),
    }
    return [{**encrypted(name, "server", 300, packet), "long": compact.long_forms(packet)}
            for name, packet in packets.items()]


def packet_vectors():
    key = fixed("client key")

    def encrypt(plaintext=b"\x08\x01", number=1, under=key):
        return encryption.encrypt(under, ROOM, CONNECTION, number, plaintext)

    def invalid(name, fault, datagram):
        return {"name": name, "key": key, "fault": fault, "datagram": datagram}

    ready = pb.Chunk(data=records.record(pb.RECORD_STATUS, pb.Status(ready=True)))
    claim = pb.Claim(instance=0xfedcba9876543210, log_offset=2**32 + 5, input_offset=2**53, input_sequence=9,
                     log_checksum=0xcbf43926, snapshots=True)
    clock = pb.Clock(monotonic_us=86400 * 10**6, unix_us=1_800_000_000 * 10**6, open_frame=12,
                     seal_in_us=20000, period_ns=33333333)
    ack = pb.Receipt(stream=1, received=100, window=65436, ranges=[20, 30, 5, 10])
    close = pb.Close(reason=pb.REASON_REPLACED, detail="", inputs_known=True, inputs_sealed=41)
    receiver = encryption.Channel(None, CONNECTION, None, key)
    numbers = (2, 1, 2, 1026, 2, 3, 3, 1025, 5000, 3976, 3977, 2**32 - 1, 5001, 2**32 - 1024, 2**32 - 1)
    return {
        "packets": [
            encrypted("a first claim", "client", 1, pb.Packet(claim=pb.Claim(instance=1), chunks=[ready])),
            encrypted("the claim of a resume", "client", 1, pb.Packet(claim=claim)),
            encrypted("empty", "client", 0x01020304, pb.Packet()),
            encrypted("a probe and a response", "client", 7,
                      pb.Packet(chunks=[pb.Chunk(stream=1, offset=65536)], path_response=2**64 - 2)),
            encrypted("1,200 bytes", "client", 8,
                      pb.Packet(chunks=[pb.Chunk(stream=1, data=fixed("data", 1162))])),
            encrypted("a frame, a receipt and the clock", "server", 300,
                      pb.Packet(latest_packet=299, ack_delay_us=1500, packets_received=290, receipts=[ack],
                                chunks=[pb.Chunk(stream=1, offset=4000, data=b"\x0a\x00")], clock=clock)),
            encrypted("a challenge", "server", 301, pb.Packet(path_challenge=2**64 - 2)),
            encrypted("a close, under the last number", "server", 2**32 - 1, pb.Packet(close=close)),
            encrypted("a compact claim", "client", 1, pb.Packet(claim=pb.Claim(instance=1, compact=True))),
        ],
        "short_forms": short_form_vectors(),
        "invalid": [
            invalid("29 bytes", "size", encrypt(b"")[:-1]),
            invalid("1,201 bytes", "size", encrypt(records.field(99, bytes(1167)))),
            invalid("cut", "forged", encrypt()[:-1]),
            invalid("a changed route", "forged", flip(encrypt(), 2)),
            invalid("a changed number", "forged", flip(encrypt(), 12)),
            invalid("a changed ciphertext", "forged", flip(encrypt(), 14)),
            invalid("the other direction's key", "forged", encrypt(under=fixed("server key"))),
            invalid("number 0", "replayed", encrypt(number=0)),
            invalid("not protobuf", "malformed", encrypt(b"\x2a\x05\x00")),
        ],
        "replay_window": [{"key": key, "number": number, "datagram": encrypt(number=number),
                           "accepted": receiver.decrypt(encrypt(number=number)) is not None}
                          for number in numbers],
    }


def kind_of(message):
    return getattr(pb, "RECORD" + re.sub("(?=[A-Z])", "_", message.DESCRIPTOR.name).upper())


def log_of(*messages):
    return b"".join(records.record(kind_of(message), message) for message in messages)


START = pb.Start(match_id=MATCH_ID, seed=7, tick_rate=30, seats=2, room=ROOM, hash_interval=30,
                 players=[pb.Player(name="ada"), pb.Player(seat=1, name="bob")])


def record_vectors():
    player = pb.Player(seat=1, name="玩家", team=2, data=b'{"hero":3}', choice=b"\x07")
    messages = [
        pb.Admitted(match_id=MATCH_ID, member=2, ticket_key=make_ticket(ROOM, 2).key, seat=1, seats=2,
                    tick_rate=30, max_input_size=16384, inputs_sealed=41, hold_ms=125000,
                    metadata="map=delta", message_rate=5, max_snapshot_size=4 << 20),
        pb.Seat(player=player, ready=True, connected=True, progress=100),
        pb.Seat(player=pb.Player()),
        pb.Status(ready=True, progress=100, choice=b"\x07", team=2),
        pb.Status(),
        pb.Input(client_frame=8, data=b"move"),
        pb.Input(),
        pb.Input(client_frame=2**32 - 1, data=fixed("input", 200)),
        pb.Start(match_id=MATCH_ID, seed=2**64 - 3, tick_rate=30, seats=2,
                 players=[pb.Player(name="ada"), player], room=ROOM, game_version="1.4.2",
                 metadata="map=delta", hash_interval=30),
        pb.Frame(),
        pb.End(cause=pb.END_TIME_LIMIT, frames=54000),
        pb.End(cause=pb.END_RESULT, frames=900, outcome=pb.OUTCOME_DISPUTED, has_result=True, result=b"1:0",
               reports=[pb.Report(seat=1, data=b"0:1"), pb.Report(seat=254, data=b"1:0")]),
        pb.Desync(frame=60, seats=b"\0\3", by_referee=True),
        pb.Desync(seats=b"\1", undecided=True),
        pb.Hash(frame=60, hash=2**64 - 5),
        pb.Result(data=b"1:0"),
        pb.Request(type=pb.REQUEST_SPEED, value=250),
        pb.Denial(type=pb.REQUEST_PAUSE, detail="this seat has no pauses left"),
        pb.Message(audience=pb.AUDIENCE_TEAM, target=2, data=b"gg", sender=254),
        pb.SnapshotAsk(stream=11, frame=1830),
        pb.SnapshotAsk(),
        pb.SnapshotOffer(stream=19),
        pb.Snapshot(frame=1830, hash=2**63 + 1, log_offset=2**32 + 5, log_checksum=0xcbf43926,
                    sequences=[0, 2**40], speed=1000, start=log_of(START), server_sequence=3),
        pb.Seek(snapshot_stream=19, log_stream=9),
    ]

    def entry(message):
        kind = kind_of(message)
        return {"type": message.DESCRIPTOR.name, "kind": kind, "message": message,
                "record": records.record(kind, message)}

    return {
        "records": [entry(message) for message in messages],
        "snapshot_data": [{"kind": pb.RECORD_SNAPSHOT_DATA, "body": body,
                           "record": records.field(pb.RECORD_SNAPSHOT_DATA, body)}
                          for body in (b"", fixed("state", 130))],
        "unknown_kinds": [{"kind": kind, "body": b"\xff\xff", "record": records.field(kind, b"\xff\xff")}
                          for kind in (0, 99, 2**29 - 1)],
        "malformed_on_stream_0": named("bytes", {
            "not length-delimited": b"\x08\x01",
            "a kind of 2^29": records.field(2**29, b""),
            "a first varint of 11 bytes": b"\x8a" + b"\x80" * 9 + b"\x00\x00",
            "a size of 11 bytes": b"\x0a" + b"\x80" * 10 + b"\x00",
            "one byte over 20 KiB with its framing": b"\x32" + records.varint(20477),
            "a size of 2^64 - 1": b"\x32" + records.varint(2**64 - 1),
        }),
    }


def frame_vectors():
    def valid(name, number, inputs=(), events=(), suffix=b""):
        frame = Frame(list(inputs), list(events))
        body = records.pack_frame(number, frame).SerializeToString() + suffix
        assert records.unpack_frame(number, pb.Frame.FromString(body)) == frame
        return {"name": name, "number": number, "inputs": [entry._asdict() for entry in inputs],
                "events": frame.events, "canonical": not suffix, "body": body}

    def joined(**player):
        return pb.Event(type=pb.EVENT_JOINED, seat=1, player=pb.Player(**player))

    invalid = {
        "fewer sizes than seats": pb.Frame(seats=b"\0\1", sizes=[0], lags=[0, 0]),
        "fewer lags than seats": pb.Frame(seats=b"\0\1", sizes=[0, 0], lags=[0]),
        "too little data": pb.Frame(seats=b"\0", sizes=[2], lags=[0], data=b"x"),
        "too much data": pb.Frame(seats=b"\0", sizes=[1], lags=[0], data=b"xy"),
        "sizes that add up only modulo 2^32":
            pb.Frame(seats=b"\0\0", sizes=[2**32 - 1, 2], lags=[0, 0], data=b"x"),
        "an event of seat 256": pb.Frame(events=[pb.Event(type=pb.EVENT_LEFT, seat=256)]),
        "a speed of 249": pb.Frame(events=[pb.Event(type=pb.EVENT_SPEED, value=249)]),
        "a speed of 8,001": pb.Frame(events=[pb.Event(type=pb.EVENT_SPEED, value=8001)]),
        "joined without a player": pb.Frame(events=[pb.Event(type=pb.EVENT_JOINED)]),
        "a player of seat 128": pb.Frame(events=[joined(seat=128, name="ada")]),
        "a control character in a name": pb.Frame(events=[joined(seat=1, name="a\x1bb")]),
    }
    move = Input(0, 8, b"move")
    return {
        "frames": [
            valid("empty", 0),
            valid("one input", 12, [move]),
            valid("an empty input alone", 0, [Input(0, 0, b"")]),
            valid("several of a seat, and the server's", 12,
                  [move, Input(0, 9, b""), Input(127, 12, fixed("input", 200)), Input(255, 12, b"!")]),
            valid("labels that are ahead, or wrap", 5,
                  [Input(0, label, b"x") for label in (6, 2**32 - 1, 2**31 + 5, 2**31 + 6)]),
            valid("a frame number above 2^31", 2**32 - 2, [Input(1, 3, b"x")]),
            valid("players who come and go", 90, [move],
                  [pb.Event(type=pb.EVENT_RECONNECTED), pb.Event(type=pb.EVENT_LEFT, seat=1),
                   joined(seat=1, name="玩家", team=2, data=b"\0\xff"),
                   pb.Event(type=pb.EVENT_DISCONNECTED, seat=1)]),
            valid("a kick, and changes of pace", 91, [],
                  [pb.Event(type=pb.EVENT_KICKED, seat=1), pb.Event(type=pb.EVENT_RESUMED, seat=255),
                   pb.Event(type=pb.EVENT_SPEED, value=8000), pb.Event(type=pb.EVENT_PAUSED, seat=254)]),
            valid("an unknown event type", 7, events=[pb.Event(type=1000, seat=255, value=250)]),
            valid("an unknown field", 12, [move], suffix=records.field(99, b"later")),
        ],
        "invalid": named("body", {"not protobuf": b"\x0a\x05\x00",
                                  **{name: frame.SerializeToString() for name, frame in invalid.items()}}),
    }


def log_vectors():
    def valid(name, frames, log):
        return {"name": name, "log": log, "frames": frames, "log_offset": len(log),
                "log_checksum": zlib.crc32(log)}

    def input_of(seat):
        return records.pack_frame(0, Frame([Input(seat, 0, b"move")], []))

    def event(kind, seat, **fields):
        return pb.Frame(events=[pb.Event(type=kind, seat=seat, **fields)])

    after_the_start = {
        "a second Start": START,
        "an input of seat 2": input_of(2),
        "an input of the referee": input_of(254),
        "an event of seat 2": event(pb.EVENT_PAUSED, 2),
        "an unknown event of seat 253": event(1000, 253),
        "the server has left": event(pb.EVENT_LEFT, 255),
        "the referee is kicked": event(pb.EVENT_KICKED, 254),
        "a player joins in another's seat": event(pb.EVENT_JOINED, 1, player=pb.Player(seat=2, name="eve")),
        "a desync of seat 2": pb.Desync(seats=b"\2"),
        "a report of seat 2": pb.End(reports=[pb.Report(seat=2)]),
        "an End that miscounts": pb.End(frames=1),
    }
    crowded = pb.Start(match_id=MATCH_ID, tick_rate=30, seats=2, players=[pb.Player(seat=2, name="eve")])
    return {
        "logs": [
            valid("nothing yet", 0, b""),
            valid("the start alone", 0, log_of(START)),
            valid("an unknown record counts", 1, log_of(START, pb.Frame()) + records.field(31, b"later")),
            valid("a whole match", 4,
                  log_of(START, input_of(1), input_of(255), pb.Desync(seats=b"\1", undecided=True),
                         event(pb.EVENT_PAUSED, 254), event(pb.EVENT_RESUMED, 255),
                         pb.End(cause=pb.END_ABANDONED, frames=4))),
        ],
        "invalid": named("log", {"no Start": log_of(pb.Frame()), "a player of seat 2": log_of(crowded),
                                 **{name: log_of(START, bad) for name, bad in after_the_start.items()}}),
    }


def files():
    """The text of each file, by its name."""
    contents = {"datagrams": datagram_vectors(), "credentials": credential_vectors(),
                "handshakes": handshake_vectors(), "packets": packet_vectors(), "records": record_vectors(),
                "frames": frame_vectors(), "compression": compression_vectors(), "logs": log_vectors()}
    return {f"{name}.json": json.dumps(content, default=describe, ensure_ascii=False, indent=1) + "\n"
            for name, content in contents.items()}


if __name__ == "__main__":
    for file_name, text in files().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
