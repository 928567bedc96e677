#include "hooks/verdict.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "hooks/transcript.h"
#include "summary/show.h"
#include "summary/summary.h"

const char *const ls_verdict_statuses[] = {[LS_VERDICT_CONFIRMED] = "confirmed",
                                           [LS_VERDICT_DIVERGED] = "diverged",
                                           [LS_VERDICT_UNCHECKED] = "unchecked",
                                           [LS_VERDICT_FAILED] = "failed"};

/* Whoever holds a seat at this point of the replay. */
typedef struct witness {
    ls_name name;
    bool has_diverged;
    uint32_t frame; /* the first that differs */
    bool has_false_result;
} witness;

typedef struct trial {
    const ls_transcript *transcript;
    witness witnesses[LOCKSTEP_SEAT_REFEREE + 1];
    json_t *culprits;
    uint64_t hashes_compared;
    uint64_t results_compared;
    int64_t missing_frame; /* one that was reported and that the verifier left out, or -1 */
} trial;

/* Every verdict has every key. */
static json_t *verdict_with(ls_verdict_status status, json_t *findings) {
    return ls_json_merge(json_pack("{s:s, s:[], s:n, s:n, s:n, s:i, s:i, s:n, s:n}", "status",
                                   ls_verdict_statuses[status], "diverged", "frame", "hash", "result",
                                   "hashes_compared", 0, "results_compared", 0, "failure", "detail"),
                         findings);
}

LS_PRINTF(2, 3) static json_t *fail(const char *failure, const char *format, ...) {
    char detail[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    return verdict_with(LS_VERDICT_FAILED,
                        json_pack("{s:s, s:o}", "failure", failure, "detail", ls_json_text(detail)));
}

/* ---- Comparing ---- */

/* Lists the seat's holder if it is at fault, and clears the seat. This and the next three give false if out
 * of memory. */
static bool dismiss(trial *self, uint32_t seat) {
    witness gone = self->witnesses[seat];
    self->witnesses[seat] = (witness){0};
    if ((!gone.has_diverged && !gone.has_false_result) ||
        json_array_size(self->culprits) == LS_SUMMARY_LIST_MAX) {
        return true;
    }
    json_t *culprit = json_pack("{s:I, s:s, s:o, s:b}", "seat", (json_int_t)seat, "name", gone.name, "frame",
                                gone.has_diverged ? json_integer(gone.frame) : json_null(), "false_result",
                                gone.has_false_result);
    return json_array_append_new(self->culprits, culprit) == 0;
}

static bool seat_player(trial *self, const ls_pb_player *player) {
    bool is_noted = dismiss(self, player->seat);
    ls_label_copy(self->witnesses[player->seat].name, player->name);
    return is_noted;
}

static bool seat_starters(trial *self, const ls_pb_start *start) {
    bool is_noted = true;
    for (size_t i = 0; is_noted && i < start->n_players; i++) {
        is_noted = seat_player(self, start->players[i]);
    }
    return is_noted;
}

static bool seat_latecomers(trial *self, const ls_pb_frame *frame) {
    bool is_noted = true;
    for (size_t i = 0; is_noted && i < frame->n_events; i++) {
        const ls_pb_event *event = frame->events[i];
        is_noted = (uint32_t)event->type != LOCKSTEP_FRAME_JOINED || seat_player(self, event->player);
    }
    return is_noted;
}

/* Hashes that came late are noted late, so the first to differ need not be the earliest. */
static void compare_hashes(trial *self, const ls_pb_hashes *note) {
    const ls_frame_hash *truth = ls_transcript_find(self->transcript, note->frame);
    if (!truth) {
        self->missing_frame = self->missing_frame < 0 ? note->frame : self->missing_frame;
        return;
    }
    for (size_t i = 0; i < note->n_hashes; i++) {
        witness *player = &self->witnesses[note->seats.data[i]];
        if (note->hashes[i] != truth->hash && (!player->has_diverged || note->frame < player->frame)) {
            player->has_diverged = true;
            player->frame = note->frame;
        }
    }
    self->hashes_compared += note->n_hashes;
}

/* Where the rules give no result, any is false: a player cannot claim a win by outstaying the others. */
static void compare_results(trial *self, const ls_pb_end *end) {
    const ls_transcript *truth = self->transcript;
    for (size_t i = 0; i < end->n_reports; i++) {
        ls_bytes claim = ls_bytes_of(end->reports[i]->data);
        self->witnesses[end->reports[i]->seat].has_false_result =
            !truth->has_result || claim.size != truth->result_size ||
            memcmp(claim.data, truth->result, claim.size) != 0;
    }
    self->results_compared = end->n_reports;
}

static bool hear(trial *self, const ls_entry *entry) {
    if (entry->kind == LS_NOTE_KIND(HASHES)) {
        compare_hashes(self, entry->hashes);
    } else if (entry->kind == LS_RECORD(END)) {
        compare_results(self, entry->end);
    }
    return entry->kind == LS_RECORD(START)   ? seat_starters(self, entry->start)
           : entry->kind == LS_RECORD(FRAME) ? seat_latecomers(self, entry->frame)
                                             : true;
}

static json_t *decide(const trial *self, const ls_replay_reader *reader) {
    const ls_transcript *truth = self->transcript;
    if (reader->state != LS_REPLAY_WHOLE) {
        return fail("no_replay", "the replay is %s: %s", ls_replay_state_name(reader->state),
                    reader->problem);
    }
    if (truth->last.frame != (int64_t)reader->story.frames - 1) {
        return fail("bad_output",
                    "its last line is of frame %" PRId64 ", and the replay's last frame is %" PRId64,
                    truth->last.frame, (int64_t)reader->story.frames - 1);
    }
    if (self->missing_frame >= 0) {
        return fail("bad_output", "it printed no hash for frame %" PRId64, self->missing_frame);
    }
    ls_verdict_status status = json_array_size(self->culprits) > 0                  ? LS_VERDICT_DIVERGED
                               : self->hashes_compared + self->results_compared > 0 ? LS_VERDICT_CONFIRMED
                                                                                    : LS_VERDICT_UNCHECKED;
    json_t *result =
        truth->has_result ? ls_json_opaque((ls_bytes){truth->result, truth->result_size}) : json_null();
    return verdict_with(status, json_pack("{s:O, s:I, s:o, s:o, s:I, s:I}", "diverged", self->culprits,
                                          "frame", (json_int_t)truth->last.frame, "hash",
                                          json_sprintf("%016" PRIx64, truth->last.hash), "result", result,
                                          "hashes_compared", (json_int_t)self->hashes_compared,
                                          "results_compared", (json_int_t)self->results_compared));
}

static json_t *compare(const ls_transcript *transcript, ls_replay_reader *reader) {
    trial self = {.transcript = transcript, .culprits = json_array(), .missing_frame = -1};
    bool is_noted = self.culprits != NULL;
    for (ls_entry entry; is_noted && ls_replay_next(reader, &entry);) {
        is_noted = hear(&self, &entry);
    }
    for (uint32_t seat = 0; is_noted && seat < LS_COUNT(self.witnesses); seat++) {
        is_noted = dismiss(&self, seat);
    }
    json_t *verdict = is_noted ? decide(&self, reader) : NULL;
    json_decref(self.culprits);
    return verdict;
}

/* ---- Running ---- */

static json_t *judge_output(const ls_child *child, ls_replay_reader *reader) {
    ls_transcript transcript = {0};
    json_t *verdict = ls_transcript_parse(&transcript, (ls_bytes){child->output.data, child->output.size})
                          ? compare(&transcript, reader)
                          : fail("bad_output", "%s", transcript.problem);
    ls_buffer_free(&transcript.hashes);
    return verdict;
}

static json_t *judge(const ls_child *child, const char *program, ls_replay_reader *reader) {
    ls_quoted quoted;
    char cause[128];
    size_t size = strlen(child->last_words);
    while (size > 0 && isspace((unsigned char)child->last_words[size - 1])) {
        size--;
    }
    const char *lead = size > 0 ? ", and last said " : "";
    const char *words =
        size > 0 ? ls_quote(&quoted, (ls_bytes){(const uint8_t *)child->last_words, size}) : "";
    switch (child->end) {
    case LS_CHILD_EXITED:
        return child->code == 0
                   ? judge_output(child, reader)
                   : fail("exit_status", "it exited with status %d%s%s", child->code, lead, words);
    case LS_CHILD_SIGNALLED:
        return fail("signal", "it was ended by signal %d%s%s", child->code, lead, words);
    case LS_CHILD_NOT_RUN:
        return fail("not_run", "cannot run %s: %s", ls_quote_text(&quoted, program),
                    strerror_r(child->code, cause, sizeof cause));
    case LS_CHILD_TIMED_OUT:
        return fail("timeout", "it ran for longer than verifiers.timeout%s%s", lead, words);
    case LS_CHILD_FLOODED:
        return fail("too_much_output", "it printed more than verifiers.max_output");
    default:
        return NULL;
    }
}

json_t *ls_verdict_without_replay(void) {
    return fail("no_replay", "the match was not recorded to its end");
}

json_t *ls_verdict_reach(const ls_arguments *verifier, const char *replay_path, ls_child_limits limits) {
    char *arguments[LS_ARGUMENTS_MAX + 2] = {0};
    const char *text = verifier->text;
    for (uint32_t i = 0; i < verifier->count; i++, text += strlen(text) + 1) {
        arguments[i] = (char *)text;
    }
    arguments[verifier->count] = (char *)replay_path;

    ls_replay_reader reader = {0};
    if (ls_source_open_file(&reader.source, replay_path) != LOCKSTEP_OK) {
        return fail("no_replay", "the replay cannot be opened");
    }
    ls_child child = ls_child_run(arguments, limits);
    json_t *verdict = judge(&child, arguments[0], &reader);
    ls_buffer_free(&child.output);
    ls_replay_close(&reader);
    return verdict;
}
