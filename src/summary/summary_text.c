/* A summary as text, for lockstepctl replay info. */
#include <inttypes.h>
#include <sodium.h>

#include "summary/outcome.h"
#include "summary/show.h"
#include "summary/summary.h"

#define HEADING "%-14s"

static void print_text(const char *heading, const char *text) {
    ls_quoted quoted;
    printf(HEADING "%s\n", heading, ls_quote_text(&quoted, text));
}

static void print_opaque(const char *name, ProtobufCBinaryData bytes) {
    ls_quoted quoted;
    if (bytes.len > 0) {
        printf(", %s %s", name, ls_quote(&quoted, ls_bytes_of(bytes)));
    }
}

static void print_recording(const ls_pb_recording *recording) {
    ls_time_label started;
    printf(HEADING "%s\n", "started", ls_label_time(&started, recording->started_unix_ms));
    print_text("recorder", recording->recorder);
}

static void print_start(const ls_pb_start *start) {
    ls_id_label id;
    print_text("room", start->room);
    printf(HEADING "%s\n", "match", ls_label_id(&id, start->match_id.data));
    printf(HEADING "%" PRIu64 "\n", "seed", start->seed);
    printf(HEADING "%u Hz\n", "tick rate", start->tick_rate);
    print_text("game version", start->game_version);
    print_text("metadata", start->metadata);
    if (start->queue[0]) {
        print_text("queue", start->queue);
        print_text("attributes", start->attributes);
    }
    printf(HEADING "%u\n", "seats", start->seats);
}

static void print_player(const ls_summary_player *listed) {
    const ls_pb_player *player = listed->player;
    ls_quoted name;
    printf(HEADING "seat %u: %s, team %u", "player", player->seat, ls_quote_text(&name, player->name),
           player->team);
    print_opaque("choice", player->choice);
    print_opaque("data", player->data);
    if (listed->is_late) {
        printf(", joined in frame %u", listed->joined_frame);
    }
    putchar('\n');
}

static void print_link(const ls_pb_attendance *note) {
    ls_seat_label seat;
    ls_quoted name;
    ls_quoted platform;
    printf(HEADING "%s: %s%s%s, round trip %.1f ms, loss %.1f%% up and %.1f%% down, disconnects %u\n", "link",
           ls_label_seat(&seat, note->seat), ls_quote_text(&name, note->name),
           note->platform[0] ? " on " : "", note->platform[0] ? ls_quote_text(&platform, note->platform) : "",
           note->round_trip_us / 1000.0, 100 * ls_share(note->loss_up), 100 * ls_share(note->loss_down),
           note->disconnects);
}

static void print_end(const ls_pb_end *end) {
    ls_seat_label seat;
    ls_quoted text;
    printf(HEADING "%s\n", "ended by", lockstep_end_cause_name((uint32_t)end->cause));
    printf(HEADING "%s\n", "outcome", lockstep_outcome_name((uint32_t)end->outcome));
    if (end->has_result) {
        printf(HEADING "%s\n", "result", ls_quote(&text, ls_bytes_of(end->result)));
    }
    for (size_t i = 0; i < end->n_reports; i++) {
        printf(HEADING "%s: %s\n", "report", ls_label_seat(&seat, end->reports[i]->seat),
               ls_quote(&text, ls_bytes_of(end->reports[i]->data)));
    }
}

static void print_verdict(const json_t *verdict) {
    ls_verdict_label label;
    printf(HEADING "%s\n", "verdict", ls_label_verdict(&label, verdict));
    const json_t *encoded = json_object_get(json_object_get(verdict, "result"), "data");
    uint8_t result[LOCKSTEP_RESULT_MAX];
    size_t size = 0;
    if (json_is_string(encoded) &&
        sodium_base642bin(result, sizeof result, json_string_value(encoded), json_string_length(encoded),
                          NULL, &size, NULL, sodium_base64_VARIANT_ORIGINAL) == 0) {
        ls_quoted text;
        printf(HEADING "%s\n", "verified", ls_quote(&text, (ls_bytes){result, size}));
    }
}

static void print_play(const ls_summary *summary) {
    printf(HEADING "%u\n", "frames", summary->frames);
    printf(HEADING "%" PRIu64 "\n", "inputs", summary->inputs);
    printf(HEADING "%" PRIu64 "\n", "hashes", summary->hashes);
    printf(HEADING "%" PRIu64 "\n", "desyncs", summary->desync_count);
    for (size_t i = 0; i < LS_ITEM_COUNT(&summary->desyncs, ls_desync); i++) {
        ls_desync_label label;
        printf(HEADING "%s\n", "desync", ls_label_desync(&label, &LS_ITEMS(&summary->desyncs, ls_desync)[i]));
    }
}

void ls_summary_print(const ls_summary *summary, const ls_replay_reader *reader) {
    if (summary->start) {
        print_start(summary->start);
    }
    if (summary->recording) {
        print_recording(summary->recording);
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&summary->players, ls_summary_player); i++) {
        print_player(&LS_ITEMS(&summary->players, ls_summary_player)[i]);
    }
    for (size_t i = 0; i < LS_ITEM_COUNT(&summary->links, ls_summary_link); i++) {
        print_link(LS_ITEMS(&summary->links, ls_summary_link)[i].note);
    }
    print_play(summary);
    if (summary->end) {
        print_end(summary->end);
    }
    if (summary->verdict) {
        print_verdict(summary->verdict);
    }
    printf(HEADING "%s", "file", ls_replay_state_name(reader->state));
    if (reader->problem) {
        printf(" at byte %" PRIu64 ": %s", reader->offset, reader->problem);
    }
    putchar('\n');
}
