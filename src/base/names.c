/* The names and descriptions of the public enumerations' values. */
#include <lockstep/error.h>
#include <lockstep/match.h>

#include "base/numbers.h"

typedef struct wording {
    const char *name;
    const char *text;
} wording;

static const wording statuses[] = {
    [LOCKSTEP_OK] = {"ok", "no error"},
    [LOCKSTEP_TRY_LATER] = {"try_later", "not joined yet, or too many inputs are waiting: try later"},
    [LOCKSTEP_ERROR_ARGUMENT] = {"argument", "an argument is missing or out of range"},
    [LOCKSTEP_ERROR_MEMORY] = {"memory", "out of memory"},
    [LOCKSTEP_ERROR_CLOSED] = {"closed", "the client is closed or leaving"},
    [LOCKSTEP_ERROR_INPUT_SIZE] = {"input_size", "the input is larger than the room allows"},
    [LOCKSTEP_ERROR_SPECTATOR] = {"spectator", "a spectator sends nothing, and a referee no inputs"},
    [LOCKSTEP_ERROR_ROOM_NAME] = {"room_name",
                                  "a room's name is 1 to 64 bytes of UTF-8 without control characters"},
    [LOCKSTEP_ERROR_PLAYER_NAME] = {"player_name",
                                    "a player's name is 1 to 64 bytes of UTF-8 without control characters"},
    [LOCKSTEP_ERROR_LABEL] = {"label", "a game version or platform is up to 64 bytes of UTF-8 without "
                                       "control characters"},
    [LOCKSTEP_ERROR_TOKEN] = {"token", "the token is not a JWT signed with HS256, HS384 or HS512"},
    [LOCKSTEP_ERROR_TOKEN_SIZE] = {"token_size", "the token is longer than 768 bytes"},
    [LOCKSTEP_ERROR_TICKET] = {"ticket", "the resume ticket is damaged"},
    [LOCKSTEP_ERROR_ADDRESS] = {"address", "the address is not HOST:PORT or [IPV6]:PORT"},
    [LOCKSTEP_ERROR_HOST_NOT_FOUND] = {"host_not_found",
                                       "the host's name could not be resolved, or no relay answered"},
    [LOCKSTEP_ERROR_SYSTEM] = {"system", "the operating system refused a call"},
    [LOCKSTEP_ERROR_SIZE] = {"size", "the data is larger than the limit for it"},
    [LOCKSTEP_ERROR_NOT_DUE] = {"not_due", "no such hash, snapshot or result is due now"},
    [LOCKSTEP_ERROR_SNAPSHOT_HASH] = {"snapshot_hash",
                                      "the snapshot does not have the hash that the room agreed on"},
    [LOCKSTEP_ERROR_NOT_ALLOWED] = {"not_allowed", "this room or this role does not allow that"},
    [LOCKSTEP_ERROR_FILE] = {"file", "the file cannot be read or written"},
    [LOCKSTEP_ERROR_NOT_A_REPLAY] = {"not_a_replay", "the file is not a replay, or its start is damaged"},
    [LOCKSTEP_ERROR_REPLAY_VERSION] = {"replay_version", "the replay was written by a later release"},
    [LOCKSTEP_ERROR_RELAY_KEY] = {"relay_key", "a relay key is 43 characters of base64url"},
    [LOCKSTEP_ERROR_GUEST] = {"guest", "a search without a token needs a guest identity of 16 to 64 bytes"},
};

static const wording reasons[] = {
    [LOCKSTEP_REASON_NONE] = {"none", "no reason was given"},
    [LOCKSTEP_REASON_PROTOCOL_VERSION] = {"protocol_version", "the server speaks another protocol version"},
    [LOCKSTEP_REASON_UNKNOWN_CONNECTION] = {"unknown_connection", "the server does not know this connection"},
    [LOCKSTEP_REASON_BAD_TOKEN] = {"bad_token", "the server does not accept the token"},
    [LOCKSTEP_REASON_BAD_TICKET] = {"bad_ticket", "the resume ticket is not from this server and room"},
    [LOCKSTEP_REASON_TOKEN_EXPIRED] = {"token_expired", "the token has expired"},
    [LOCKSTEP_REASON_TOKEN_MISMATCH] = {"token_mismatch", "the token is for another room, player or match"},
    [LOCKSTEP_REASON_TOKEN_REQUIRED] = {"token_required", "the room admits only those with a token"},
    [LOCKSTEP_REASON_GAME_VERSION] = {"game_version", "the room plays another version of the game"},
    [LOCKSTEP_REASON_UNKNOWN_ROOM] = {"unknown_room", "the server has no such room"},
    [LOCKSTEP_REASON_ROOM_FULL] = {"room_full", "the room is full"},
    [LOCKSTEP_REASON_SERVER_FULL] = {"server_full", "the server is at its limit of rooms or members"},
    [LOCKSTEP_REASON_MATCH_STARTED] = {"match_started", "the match has started and takes no new players"},
    [LOCKSTEP_REASON_NAME_TAKEN] = {"name_taken", "somebody in the room has that name"},
    [LOCKSTEP_REASON_SEAT_TAKEN] = {"seat_taken", "another player has the token's seat"},
    [LOCKSTEP_REASON_SEAT_LOST] = {"seat_lost", "the place was given up, or held for too long"},
    [LOCKSTEP_REASON_REPLACED] = {"replaced", "a newer connection took this place"},
    [LOCKSTEP_REASON_MATCH_GONE] = {"match_gone", "the match is no longer on the server"},
    [LOCKSTEP_REASON_HISTORY_GONE] = {"history_gone", "the server no longer has the frames that are needed"},
    [LOCKSTEP_REASON_PROTOCOL_ERROR] = {"protocol_error", "one side broke the protocol"},
    [LOCKSTEP_REASON_OUT_OF_MEMORY] = {"out_of_memory", "one side ran out of memory"},
    [LOCKSTEP_REASON_SERVER_STOPPED] = {"server_stopped", "the server was stopped"},
    [LOCKSTEP_REASON_MATCH_ENDED] = {"match_ended", "the match has ended"},
    [LOCKSTEP_REASON_LEFT] = {"left", "the client gave up its place"},
    [LOCKSTEP_REASON_DETACHED] = {"detached", "the client went away and its place is held"},
    [LOCKSTEP_REASON_TIMED_OUT] = {"timed_out", "the server did not answer"},
    [LOCKSTEP_REASON_KICKED] = {"kicked", "the player was kicked, and is barred from this match"},
    [LOCKSTEP_REASON_LOBBY_EXPIRED] = {"lobby_expired", "the lobby was idle for too long"},
    [LOCKSTEP_REASON_HISTORY_MISMATCH] = {"history_mismatch",
                                          "the client has frames that the server does not"},
    [LOCKSTEP_REASON_MATCH_INTERRUPTED] = {"match_interrupted",
                                           "the server's machine went down, and the match with it"},
    [LOCKSTEP_REASON_DRAINING] = {"draining", "the server is about to stop, and opens no new match"},
    [LOCKSTEP_REASON_NOT_ON_ROSTER] = {"not_on_roster", "this match's seats are kept for other players"},
    [LOCKSTEP_REASON_LOBBY_CLOSED] = {"lobby_closed", "the lobby was closed by the server's operator"},
    [LOCKSTEP_REASON_WRONG_RELAY_KEY] = {"wrong_relay_key",
                                         "the server's relay key is missing or not the expected one"},
    [LOCKSTEP_REASON_HANDSHAKE_TOO_LARGE] =
        {"handshake_too_large", "the network drops datagrams as large as the handshake: shorten the token"},
    [LOCKSTEP_REASON_ANSWERED] = {"answered", "the server has sent the list of games"},
    [LOCKSTEP_REASON_UNKNOWN_QUEUE] = {"unknown_queue", "the server has no such queue"},
    [LOCKSTEP_REASON_UNKNOWN_CODE] = {"unknown_code", "no game has that code"},
    [LOCKSTEP_REASON_TOO_MANY_GUESSES] = {"too_many_guesses", "too many wrong codes came from this address"},
    [LOCKSTEP_REASON_BAD_ATTRIBUTES] = {"bad_attributes", "the attributes are not like map=desert,mode=duel"},
    [LOCKSTEP_REASON_LOBBY_LOCKED] = {"lobby_locked", "the host has locked the game"},
    [LOCKSTEP_REASON_IDLE] = {"idle", "the player kept the others waiting, and lost the seat"},
    [LOCKSTEP_REASON_REQUEUED] = {"requeued", "the player was sent to a fuller lobby"},
    [LOCKSTEP_REASON_MOVED] = {"moved", "another relay of the cluster has the match"},
    [LOCKSTEP_REASON_CLUSTER_UNAVAILABLE] = {"cluster_unavailable",
                                             "Redis is down or full, or the match has lost its relay"},
};

static const wording local_reasons[] = {
    {"replay_cut", "the replay stops before the end of its match"},
    {"replay_damaged", "the replay is damaged from here on"},
};

static const wording frame_events[] = {
    [LOCKSTEP_FRAME_JOINED] = {.name = "joined"},
    [LOCKSTEP_FRAME_DISCONNECTED] = {.name = "disconnected"},
    [LOCKSTEP_FRAME_RECONNECTED] = {.name = "reconnected"},
    [LOCKSTEP_FRAME_LEFT] = {.name = "left"},
    [LOCKSTEP_FRAME_KICKED] = {.name = "kicked"},
    [LOCKSTEP_FRAME_PAUSED] = {.name = "paused"},
    [LOCKSTEP_FRAME_RESUMED] = {.name = "resumed"},
    [LOCKSTEP_FRAME_SPEED] = {.name = "speed"},
};

static const wording end_causes[] = {
    [LOCKSTEP_END_TIME_LIMIT] = {.name = "time_limit"},   [LOCKSTEP_END_ABANDONED] = {.name = "abandoned"},
    [LOCKSTEP_END_RESULT] = {.name = "result"},           [LOCKSTEP_END_DESYNC] = {.name = "desync"},
    [LOCKSTEP_END_INTERRUPTED] = {.name = "interrupted"}, [LOCKSTEP_END_OPERATOR] = {.name = "operator"},
};

static const wording outcomes[] = {
    [LOCKSTEP_OUTCOME_ABANDONED] = {.name = "abandoned"},
    [LOCKSTEP_OUTCOME_AGREED] = {.name = "agreed"},
    [LOCKSTEP_OUTCOME_DISPUTED] = {.name = "disputed"},
    [LOCKSTEP_OUTCOME_UNCONFIRMED] = {.name = "unconfirmed"},
};

static wording look_up(const wording *table, size_t count, uint32_t value) {
    return value < count && table[value].name ? table[value] : (wording){"unknown", "unknown"};
}

#define LOOK_UP(table, value) look_up(table, LS_COUNT(table), (uint32_t)(value))

const char *lockstep_status_name(lockstep_status status) {
    return LOOK_UP(statuses, status).name;
}

const char *lockstep_status_text(lockstep_status status) {
    return LOOK_UP(statuses, status).text;
}

static wording reason_wording(uint32_t reason) {
    return reason < LOCKSTEP_REASON_REPLAY_CUT ? LOOK_UP(reasons, reason)
                                               : LOOK_UP(local_reasons, reason - LOCKSTEP_REASON_REPLAY_CUT);
}

const char *lockstep_reason_name(lockstep_reason reason) {
    return reason_wording((uint32_t)reason).name;
}

const char *lockstep_reason_text(lockstep_reason reason) {
    return reason_wording((uint32_t)reason).text;
}

const char *lockstep_frame_event_name(uint32_t type) {
    return LOOK_UP(frame_events, type).name;
}

const char *lockstep_end_cause_name(uint32_t cause) {
    return LOOK_UP(end_causes, cause).name;
}

const char *lockstep_outcome_name(uint32_t outcome) {
    return LOOK_UP(outcomes, outcome).name;
}

const char *lockstep_version(void) {
    return LS_VERSION;
}
