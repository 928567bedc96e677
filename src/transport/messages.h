/* Short names for the protobuf messages, decoding into an arena, and records. Every stream is a sequence of
 * records. A record is one length-delimited protobuf field: its number is the record's kind, and its value
 * the message. */
#ifndef LS_TRANSPORT_MESSAGES_H
#define LS_TRANSPORT_MESSAGES_H

#include <lockstep.pb-c.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/byte_log.h"
#include "base/bytes.h"
#include "crypto/role.h"

typedef Lockstep__Wire__Admitted ls_pb_admitted;
typedef Lockstep__Wire__Answer ls_pb_answer;
typedef Lockstep__Wire__Chunk ls_pb_chunk;
typedef Lockstep__Wire__Claim ls_pb_claim;
typedef Lockstep__Wire__Clock ls_pb_clock;
typedef Lockstep__Wire__Close ls_pb_close;
typedef Lockstep__Wire__Denial ls_pb_denial;
typedef Lockstep__Wire__Desync ls_pb_desync;
typedef Lockstep__Wire__End ls_pb_end;
typedef Lockstep__Wire__Event ls_pb_event;
typedef Lockstep__Wire__Frame ls_pb_frame;
typedef Lockstep__Wire__Hash ls_pb_hash;
typedef Lockstep__Wire__Hello ls_pb_hello;
typedef Lockstep__Wire__Input ls_pb_input;
typedef Lockstep__Wire__Lobby ls_pb_lobby;
typedef Lockstep__Wire__Message ls_pb_message;
typedef Lockstep__Wire__Packet ls_pb_packet;
typedef Lockstep__Wire__Player ls_pb_player;
typedef Lockstep__Wire__Receipt ls_pb_ack;
typedef Lockstep__Wire__Relay ls_pb_relay;
typedef Lockstep__Wire__Relays ls_pb_relays;
typedef Lockstep__Wire__Report ls_pb_report;
typedef Lockstep__Wire__Request ls_pb_request;
typedef Lockstep__Wire__Result ls_pb_result;
typedef Lockstep__Wire__Search ls_pb_search;
typedef Lockstep__Wire__Seat ls_pb_seat;
typedef Lockstep__Wire__Seek ls_pb_seek;
typedef Lockstep__Wire__Snapshot ls_pb_snapshot;
typedef Lockstep__Wire__SnapshotAsk ls_pb_snapshot_ask;
typedef Lockstep__Wire__SnapshotOffer ls_pb_snapshot_offer;
typedef Lockstep__Wire__Start ls_pb_start;
typedef Lockstep__Wire__Status ls_pb_status;
typedef Lockstep__Wire__Welcome ls_pb_welcome;

typedef Lockstep__Wire__Audience ls_pb_audience;
typedef Lockstep__Wire__EndCause ls_pb_end_cause;
typedef Lockstep__Wire__EventType ls_pb_event_type;
typedef Lockstep__Wire__Outcome ls_pb_outcome;
typedef Lockstep__Wire__Reason ls_pb_reason;
typedef Lockstep__Wire__RecordKind ls_record_kind;
typedef Lockstep__Wire__RequestType ls_request_type;
typedef Lockstep__Wire__SearchKind ls_pb_search_kind;

#define LS_PB_INIT(NAME) LOCKSTEP__WIRE__##NAME##__INIT
#define LS_RECORD(NAME) LOCKSTEP__WIRE__RECORD_KIND__RECORD_##NAME
#define LS_REQUEST(NAME) LOCKSTEP__WIRE__REQUEST_TYPE__REQUEST_##NAME

/* The message, whose parts lie in the arena; NULL if it is malformed or does not fit. */
#define LS_DECODE(name, arena, bytes)                                                                        \
    ((ls_pb_##name *)(void *)ls_message_decode(&lockstep__wire__##name##__descriptor, arena, bytes))

ProtobufCMessage *ls_message_decode(const ProtobufCMessageDescriptor *type, ls_arena *arena, ls_bytes bytes);

/* The arena size that is enough to decode any valid record of this size. The second function resets an arena
 * to that size, and returns false if out of memory. */
size_t ls_arena_size_for_record(size_t record_size);
bool ls_arena_reset_for_record(ls_arena *arena, size_t record_size);

/* protobuf-c never writes through these while it encodes. */
static inline ProtobufCBinaryData ls_pb_bytes(const void *data, size_t size) {
    return (ProtobufCBinaryData){size, (uint8_t *)data};
}

static inline char *ls_pb_text(const char *text) {
    return (char *)text;
}

typedef struct ls_record {
    uint32_t kind;
    ls_bytes body;
    size_t size; /* with its framing */
} ls_record;

static inline ls_bytes ls_record_bytes(const ls_record *record) {
    return (ls_bytes){record->body.data + record->body.size - record->size, record->size};
}

typedef enum ls_parse_result {
    LS_PARSED,
    LS_INCOMPLETE,
    LS_MALFORMED
} ls_parse_result;

/* Reads the record at the front. One that would exceed `size_max` is malformed. */
ls_parse_result ls_record_parse(ls_bytes bytes, size_t size_max, ls_record *record);

/* Appends to the buffer. False if out of memory. */
bool ls_record_encode(ls_buffer *out, ls_record_kind kind, const ProtobufCMessage *message);

/* Appends a record whose body is not a message. A failure may leave half a record, so discard the log
 * then. */
bool ls_record_append_raw(ls_byte_log *log, ls_record_kind kind, ls_bytes body);

static inline ls_bytes ls_bytes_of(ProtobufCBinaryData bytes) {
    /* An empty field decodes to NULL, which nobody should have to guard against. */
    return (ls_bytes){bytes.data ? bytes.data : (const uint8_t *)"", bytes.len};
}

/* Appends to the log, by way of `scratch`. False, and no change, if out of memory. */
bool ls_record_append(ls_byte_log *log, ls_buffer *scratch, ls_record_kind kind,
                      const ProtobufCMessage *message);

#endif
