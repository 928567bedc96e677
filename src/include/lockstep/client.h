/* One member of one match: joins, sends inputs, receives frames, and reconnects by itself.
 *
 * A client does no I/O and reads no clock. <lockstep/socket.h> drives it over UDP; the functions at the end
 * of this file drive it over anything else. It starts no thread and takes no lock: use it from one thread at
 * a time. Clients share nothing. */
#ifndef LOCKSTEP_CLIENT_H
#define LOCKSTEP_CLIENT_H

#include <lockstep/error.h>
#include <lockstep/match.h>

#define LOCKSTEP_ENTROPY_SIZE 32
#define LOCKSTEP_TICKET_SIZE 72 /* with its terminating zero */

typedef struct lockstep_client lockstep_client;

/* Start from lockstep_client_defaults(). The client copies what it needs. */
typedef struct lockstep_client_options {
    const char *room;
    const char *player;       /* may be NULL with a token or a ticket */
    const char *token;        /* a JWT from the game's backend; NULL for an open room */
    const char *ticket;       /* from lockstep_client_ticket(); used in place of the token */
    const char *game_version; /* all members of a match must give the same one; NULL is "" */
    const char *platform;     /* shown in the server's log; may be NULL */
    bool spectate;
    bool snapshots;                /* the game can save and load its state: see "Snapshots" below */
    uint32_t connect_timeout_ms;   /* for each of the three steps of joining; default 10,000 */
    uint32_t reconnect_timeout_ms; /* default 0: for as long as the server holds the seat */
    uint32_t send_queue_size;      /* bytes of waiting inputs before "try later"; default 256 KiB */
    /* NULL takes randomness from the system. A simulation may give LOCKSTEP_ENTROPY_SIZE bytes instead: all
     * keys derive from them, so never give the same ones twice on a real network. */
    const uint8_t *entropy;
    uint64_t reserved[7];
    /* Pins the relay's key, as `lockstepctl status` prints it: the client then tells any other relay nothing,
     * and closes with LOCKSTEP_REASON_WRONG_RELAY_KEY. NULL takes the key that the relay offers. */
    const char *relay_key;
} lockstep_client_options;

LOCKSTEP_API lockstep_client_options lockstep_client_defaults(void);

/* Sets *client, or NULL on failure. The first datagram leaves when the client is first driven. */
LOCKSTEP_API lockstep_status lockstep_client_create(const lockstep_client_options *options,
                                                    lockstep_client **client);

/* Frees the client and wipes its keys, without telling the server. Accepts NULL. */
LOCKSTEP_API void lockstep_client_destroy(lockstep_client *client);

/* ---- Events and frames ---- */

typedef enum lockstep_event_type {
    LOCKSTEP_EVENT_JOINED = 1,       /* inputs may be sent; `seat` is set */
    LOCKSTEP_EVENT_ROSTER = 2,       /* the result of lockstep_client_seat() has changed */
    LOCKSTEP_EVENT_STARTED = 3,      /* `match` is set; frames follow */
    LOCKSTEP_EVENT_RECONNECTING = 4, /* the server is silent; inputs are still accepted */
    LOCKSTEP_EVENT_RECONNECTED = 5,
    LOCKSTEP_EVENT_ENDED = 6,        /* after the last frame, a result or a leave; `end` is set */
    LOCKSTEP_EVENT_INPUT_FATE = 7,   /* one for each input still waiting at the close */
    LOCKSTEP_EVENT_CLOSED = 8,       /* the last event; `reason` and `detail` are set */
    LOCKSTEP_EVENT_MESSAGE = 9,      /* `message` is set */
    LOCKSTEP_EVENT_DESYNC = 10,      /* after its frame was taken; `desync` is set */
    LOCKSTEP_EVENT_SNAPSHOT = 11,    /* `snapshot` is set: see "Snapshots" below */
    LOCKSTEP_EVENT_DENIED = 12,      /* a request, such as a pause or a kick; `detail` says why */
    LOCKSTEP_EVENT_LOBBY = 13,       /* the result of lockstep_client_lobby() has changed */
    LOCKSTEP_EVENT_MAX_ = 0x7fffffff /* lets the type hold a later release's events */
} lockstep_event_type;

typedef enum lockstep_audience {
    LOCKSTEP_TO_ROOM = 0,
    LOCKSTEP_TO_TEAM = 1,
    LOCKSTEP_TO_SEAT = 2
} lockstep_audience;

typedef struct lockstep_message {
    const uint8_t *data;
    uint32_t size;
    uint32_t sender; /* a seat, or LOCKSTEP_SEAT_REFEREE */
    lockstep_audience audience;
    uint32_t target;
} lockstep_message;

typedef struct lockstep_snapshot {
    const uint8_t *data; /* another player's bytes: check them as you would any input */
    uint32_t size;
    uint32_t frame; /* the state is that after this frame */
    uint64_t hash;  /* the state hash that the room agreed on for that frame */
} lockstep_snapshot;

typedef enum lockstep_fate {
    LOCKSTEP_FATE_APPLIED = 1, /* the input is in a frame that this client did not receive */
    LOCKSTEP_FATE_NOT_APPLIED = 2,
    LOCKSTEP_FATE_UNKNOWN = 3
} lockstep_fate;

typedef struct lockstep_event {
    lockstep_event_type type;    /* skip types that you do not know */
    int32_t seat;                /* this client's; -1 without one, or before joining */
    const lockstep_match *match; /* NULL before the start; lives as long as the client */
    const lockstep_end *end;     /* NULL before the end; lives as long as the client */
    uint64_t sequence;           /* with `fate` */
    lockstep_fate fate;
    lockstep_reason reason;
    const char *detail; /* a phrase for people, without control characters; never NULL */
    const lockstep_message *message;
    const lockstep_desync *desync;
    const lockstep_snapshot *snapshot;
} lockstep_event;

/* The next event, or NULL. It is valid until the next call of this function. */
LOCKSTEP_API const lockstep_event *lockstep_client_poll(lockstep_client *client);

/* The next frame, without a gap from frame 0 or from a snapshot, or NULL if it has not arrived. It is valid
 * until the next call of this function. None is given before LOCKSTEP_EVENT_STARTED was polled, and those
 * that have arrived can still be taken after a close. */
LOCKSTEP_API const lockstep_frame *lockstep_client_next_frame(lockstep_client *client);

/* How many frames lockstep_client_next_frame() would give now. If memory runs out, that function returns NULL
 * although a frame is ready, and keeps the frame for the next call. */
LOCKSTEP_API uint32_t lockstep_client_frames_ready(const lockstep_client *client);

/* ---- The lobby ----
 * These may be called before joining, and show in every member's roster. */

/* The match starts when every seat is taken and ready, or as the room's min_players allows. */
LOCKSTEP_API void lockstep_client_set_ready(lockstep_client *client, bool ready);

/* Sets the loading progress that other members see, 0 to 100. */
LOCKSTEP_API void lockstep_client_set_progress(lockstep_client *client, uint32_t percent);

/* The choice and the team are fixed when the match starts, or when the player joins a running one. A team in
 * the player's token overrides this one. */
LOCKSTEP_API lockstep_status lockstep_client_set_choice(lockstep_client *client, const void *data,
                                                        size_t size);
LOCKSTEP_API void lockstep_client_set_team(lockstep_client *client, uint32_t team);

/* ---- Playing ---- */

/* Queues one input, which leaves when the client is next driven. On LOCKSTEP_OK it will appear in exactly one
 * frame, in order, under *sequence (which may be NULL), or else get a LOCKSTEP_EVENT_INPUT_FATE. Its
 * client_frame is the number of the next frame to be taken. */
LOCKSTEP_API lockstep_status lockstep_client_send(lockstep_client *client, const void *data, size_t size,
                                                  uint64_t *sequence);

/* The same, with a client_frame of the caller's choice. */
LOCKSTEP_API lockstep_status lockstep_client_send_labelled(lockstep_client *client, uint32_t client_frame,
                                                           const void *data, size_t size, uint64_t *sequence);

/* The same for an input that is aimed at a frame, which is also its client_frame. The server holds it until
 * that frame, for half a second of play at most, and later inputs wait behind it. If it arrives too late, it
 * goes into the open frame like any other. */
LOCKSTEP_API lockstep_status lockstep_client_send_at(lockstep_client *client, uint32_t frame,
                                                     const void *data, size_t size, uint64_t *sequence);

/* For one input a tick: returns true when it is time to sample the input for *frame, and to send it with
 * lockstep_client_send_at(). Call it until it gives false in every render, right after driving the client. It
 * leaves time for the link, the repair of a loss and the wait for the next render. It skips frames that can
 * no longer be reached, and gives none in a pause or an outage. */
LOCKSTEP_API bool lockstep_client_input_due(lockstep_client *client, uint32_t *frame);

/* The player's inputs that are in no frame yet, oldest first. Returns their count, or 0 if out of memory.
 * *inputs is valid until the next call of this function. */
LOCKSTEP_API uint32_t lockstep_client_waiting_inputs(lockstep_client *client, const lockstep_input **inputs);

/* For a joystick: sets a value that replaces any earlier one not yet sent. The value becomes an ordinary
 * input at most once a tick, only in a running match, and only while few inputs are waiting. An outage
 * therefore queues no more than a round trip's worth of old values, and the last value set is always sent in
 * the end. */
LOCKSTEP_API lockstep_status lockstep_client_set_latest(lockstep_client *client, const void *data,
                                                        size_t size);

/* Sends a side message, such as chat, in any phase. It is not in the frames or the replay, and the sender
 * gets no copy. `target` is a team or a seat. Gives LOCKSTEP_TRY_LATER above the room's message rate.
 * Messages keep their order, but those in transit are lost when the sender or the recipient reconnects with a
 * new handshake, and a disconnected member gets none. */
LOCKSTEP_API lockstep_status lockstep_client_send_message(lockstep_client *client, lockstep_audience audience,
                                                          uint32_t target, const void *data, size_t size);

/* Each request is answered by an event in a frame, or by LOCKSTEP_EVENT_DENIED. It is lost if the client has
 * to make a new handshake first. A pause is ended by whoever began it, by the referee, or by the room's time
 * limit. Only the referee may kick, and the host of a lobby. */
LOCKSTEP_API lockstep_status lockstep_client_pause(lockstep_client *client);
LOCKSTEP_API lockstep_status lockstep_client_resume(lockstep_client *client);
LOCKSTEP_API lockstep_status lockstep_client_set_speed(lockstep_client *client, uint32_t thousandths);
LOCKSTEP_API lockstep_status lockstep_client_kick(lockstep_client *client, uint32_t seat);

/* Reports the hash of the state after a frame that had `hash_due`. A spectator's call succeeds and is
 * ignored. */
LOCKSTEP_API lockstep_status lockstep_client_report_hash(lockstep_client *client, uint32_t frame,
                                                         uint64_t hash);

/* Reports the game's result, as bytes that are identical for all honest players. Only the first call counts.
 * The match ends once a majority has reported, and LOCKSTEP_EVENT_ENDED then comes even if the game takes no
 * more frames. */
LOCKSTEP_API lockstep_status lockstep_client_report_result(lockstep_client *client, const void *data,
                                                           size_t size);

/* Gives up the seat. Keep driving the client until LOCKSTEP_EVENT_CLOSED, which takes a round trip. Inputs
 * not yet sealed are not applied: to avoid that, first wait until `inputs_waiting` is 0. A result that was
 * already reported is still delivered. */
LOCKSTEP_API void lockstep_client_leave(lockstep_client *client);

/* The same, but the seat is held for a later client with the ticket or a token. */
LOCKSTEP_API void lockstep_client_detach(lockstep_client *client);

/* ---- Snapshots ----
 * With the option `snapshots`, a client that joins a long match, or whose state has diverged in a room that
 * resyncs, may get a LOCKSTEP_EVENT_SNAPSHOT. No frames are given until the game has answered it. Load the
 * bytes into a spare state, and keep that state only if the answer is LOCKSTEP_OK. */

/* Uploads the state after a frame that had `snapshot_due`. If that frame's hash is due too, report it
 * first. */
LOCKSTEP_API lockstep_status lockstep_client_give_snapshot(lockstep_client *client, uint32_t frame,
                                                           const void *data, size_t size);

/* Answers with the hash of the state loaded. If that is the snapshot's, the next frame is the one after the
 * snapshot's, which may lie behind the last one taken. Otherwise it gives LOCKSTEP_ERROR_SNAPSHOT_HASH, and
 * another snapshot follows, or frames from where the client was. The event's bytes are valid until then. */
LOCKSTEP_API lockstep_status lockstep_client_accept_snapshot(lockstep_client *client, uint64_t hash);

/* Answers that the bytes could not be loaded at all. */
LOCKSTEP_API void lockstep_client_reject_snapshot(lockstep_client *client);

/* ---- Looking ---- */

typedef struct lockstep_seat {
    lockstep_player player;
    bool ready;
    bool connected;
    uint32_t progress;
} lockstep_seat;

/* Who holds a seat now, or NULL if nobody. Valid until the client is next driven. Members learn of changes
 * at different moments, so this is for display and never for the simulation. */
LOCKSTEP_API const lockstep_seat *lockstep_client_seat(const lockstep_client *client, uint32_t seat);

/* This client's seat; -1 without one, or before joining. */
LOCKSTEP_API int32_t lockstep_client_own_seat(const lockstep_client *client);

typedef enum lockstep_role {
    LOCKSTEP_ROLE_PLAYER = 0,
    LOCKSTEP_ROLE_SPECTATOR = 1,
    LOCKSTEP_ROLE_REFEREE = 2
} lockstep_role;

/* The role that the server granted; before joining, the one that the options ask for. */
LOCKSTEP_API lockstep_role lockstep_client_role(const lockstep_client *client);

/* The room's count of seats; 0 before joining. */
LOCKSTEP_API uint32_t lockstep_client_seat_count(const lockstep_client *client);

/* The room's metadata, known from joining on; "" before. Lives as long as the client. */
LOCKSTEP_API const char *lockstep_client_metadata(const lockstep_client *client);

/* Writes a ticket, with which a later process can rejoin as this member even after the token has expired.
 * Keep it as you would a password. Gives LOCKSTEP_TRY_LATER before joining. */
LOCKSTEP_API lockstep_status lockstep_client_ticket(const lockstep_client *client,
                                                    char ticket[LOCKSTEP_TICKET_SIZE]);

typedef struct lockstep_stats {
    uint64_t round_trip_ns; /* smoothed; 0 until measured */
    uint64_t jitter_ns;     /* the round trip's mean deviation */
    float loss_up;          /* recent share of datagrams lost, 0 to 1 */
    float loss_down;
    uint64_t server_unix_ns; /* the server's wall clock; 0 until known */
    uint32_t server_frame;   /* the frame that is open on the server */
    uint32_t frames_behind;  /* sealed by the server and not yet taken here */
    uint32_t inputs_waiting; /* accepted and not yet seen in a frame */
    uint64_t oldest_input_age_ns;
    uint32_t send_frame;     /* the earliest frame that an input sent now can reach */
    uint64_t send_within_ns; /* the time left to send for it; LOCKSTEP_NEVER while no frames are sealed */
    uint64_t datagrams_sent;
    uint64_t datagrams_received;
    uint64_t datagrams_rejected;
    uint64_t bytes_sent; /* UDP payload */
    uint64_t bytes_received;
    /* By the server's latest report, how long before its frame the least early aimed input arrived. Negative
     * if it was late, and 0 without a report. */
    int64_t input_early_ns;
} lockstep_stats;

/* The statistics when the client was last driven. Valid until the next call of this function. */
LOCKSTEP_API const lockstep_stats *lockstep_client_stats(lockstep_client *client);

/* ---- Driving it over your own transport ----
 * Give it every datagram that arrives, then call transmit until it returns 0. Do so again after any call
 * that has something to send, and by the deadline. `now_ns` never goes back. */

/* Returns whether the datagram was the server's answer to this client, and so proves that the path works. */
LOCKSTEP_API bool lockstep_client_receive(lockstep_client *client, uint64_t now_ns, const void *datagram,
                                          size_t size);

/* Runs the timers and writes the next datagram to send. Returns its size, or 0 when there is none. */
LOCKSTEP_API size_t lockstep_client_transmit(lockstep_client *client, uint64_t now_ns,
                                             uint8_t datagram[LOCKSTEP_DATAGRAM_MAX]);

/* When transmit next has work: perhaps in the past, and LOCKSTEP_NEVER once closed. */
LOCKSTEP_API uint64_t lockstep_client_deadline_ns(const lockstep_client *client);

/* Starts at 0 and rises each time the server has long acknowledged nothing, which suggests a dead path. The
 * transport should then look up the host again and send from a new port. */
LOCKSTEP_API uint32_t lockstep_client_path_generation(const lockstep_client *client);

/* Where a relay of a cluster is reached. */
typedef struct lockstep_relay {
    const char *address;   /* HOST:PORT, for UDP */
    const char *websocket; /* a URL, or empty */
} lockstep_relay;

/* The relay that the transport should send to, or NULL for the address that the game gave. It changes only
 * when the path generation rises, and is valid until then. lockstep_socket follows it by itself. */
LOCKSTEP_API const lockstep_relay *lockstep_client_relay(const lockstep_client *client);

typedef enum lockstep_path_kind {
    LOCKSTEP_PATH_LOSSY = 0,   /* such as UDP; the default */
    LOCKSTEP_PATH_RELIABLE = 1 /* in order and without loss while it lasts, such as a WebSocket */
} lockstep_path_kind;

/* Tells the client that datagrams take a new path from now on. Call it each time a WebSocket has opened, and
 * on going back to UDP, in mid-match too. Unacknowledged data is resent at once. On a reliable path the
 * client resends nothing else, unless the transport drops it, as it may when its queue is full. */
LOCKSTEP_API void lockstep_client_set_path(lockstep_client *client, uint64_t now_ns, lockstep_path_kind path);

#endif
