#include "compat/story.h"

#include <inttypes.h>
#include <lockstep/replay.h>

#include "base/crc32.h"
#include "testing.h"

#define HASHED_FRAMES 20 /* well short of the end, whose frame depends on timing */
#define SHOWN_SIZE_MAX 32

static void tell_bytes(FILE *out, const uint8_t *data, uint32_t size) {
    if (size > SHOWN_SIZE_MAX) {
        fprintf(out, " %u bytes with the checksum %08x", size, ls_crc32(0, data, size));
    } else {
        fprintf(out, " \"%.*s\"", (int)size, size > 0 ? (const char *)data : "");
    }
}

static void tell_start(FILE *out, const lockstep_match *match) {
    fprintf(out, "started %s: version \"%s\", metadata \"%s\", seed %" PRIu64 ", %u Hz, a hash every %u\n",
            match->room, match->game_version, match->metadata, match->seed, match->tick_rate,
            match->hash_interval);
    for (const lockstep_player *each = match->players; each < match->players + match->player_count; each++) {
        fprintf(out, "seat %u is %s of team %u, with", each->seat, each->name, each->team);
        tell_bytes(out, each->data, each->data_size);
        tell_bytes(out, each->choice, each->choice_size);
        fputc('\n', out);
    }
}

static void tell_end(FILE *out, const lockstep_end *end) {
    fprintf(out, "ended by %s, %s:", lockstep_end_cause_name(end->cause),
            lockstep_outcome_name(end->outcome));
    tell_bytes(out, end->result, end->result_size);
    fprintf(out, " from %u reports\n", end->report_count);
}

static void tell_event(FILE *out, const lockstep_event *event) {
    if (event->type == LOCKSTEP_EVENT_JOINED) {
        fprintf(out, "joined in seat %d\n", event->seat);
    } else if (event->type == LOCKSTEP_EVENT_STARTED) {
        tell_start(out, event->match);
    } else if (event->type == LOCKSTEP_EVENT_MESSAGE) {
        fprintf(out, "message from seat %u:", event->message->sender);
        tell_bytes(out, event->message->data, event->message->size);
        fputc('\n', out);
    } else if (event->type == LOCKSTEP_EVENT_DENIED) {
        fputs("denied\n", out);
    } else if (event->type == LOCKSTEP_EVENT_RECONNECTING) {
        fputs("reconnecting\n", out);
    } else if (event->type == LOCKSTEP_EVENT_ENDED) {
        tell_end(out, event->end);
    } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
        fprintf(out, "closed: %s\n", lockstep_reason_name(event->reason));
    }
}

static void tell_frame(FILE *out, const lockstep_frame *frame) {
    for (uint32_t i = 0; i < frame->event_count; i++) {
        const lockstep_frame_event *event = &frame->events[i];
        fprintf(out, "seat %u %s %u\n", event->seat, lockstep_frame_event_name(event->type), event->value);
    }
    for (uint32_t i = 0; i < frame->input_count; i++) {
        const lockstep_input *input = &frame->inputs[i];
        fprintf(out, "seat %u input %" PRIu64 " labelled %u:", input->seat, input->sequence,
                input->client_frame);
        tell_bytes(out, input->data, input->size);
        fputc('\n', out);
    }
}

void story_tell(FILE *out, lockstep_client *client) {
    for (bool has_more = true; has_more;) {
        const lockstep_event *event = lockstep_client_poll(client);
        const lockstep_frame *frame = event ? NULL : lockstep_client_next_frame(client);
        if (event) {
            tell_event(out, event);
        } else if (frame) {
            tell_frame(out, frame);
        }
        if (frame && frame->hash_due && frame->number <= HASHED_FRAMES) {
            lockstep_client_report_hash(client, frame->number, ~(uint64_t)frame->number);
        }
        has_more = event || frame;
    }
}

void story_tell_replay(FILE *out, const uint8_t *replay, size_t size) {
    lockstep_client *client = NULL;
    assert_int_equal(lockstep_replay_open_memory(replay, size, &client), LOCKSTEP_OK);
    story_tell(out, client);
    for (uint32_t frame = 0; frame <= HASHED_FRAMES; frame++) {
        const lockstep_recorded_hash *hashes = NULL;
        for (uint32_t count = lockstep_replay_hashes(client, frame, &hashes); count > 0; count--, hashes++) {
            fprintf(out, "seat %u hashed frame %u to %016" PRIx64 "\n", hashes->seat, frame, hashes->hash);
        }
    }
    lockstep_client_destroy(client);
}
