#include "services/verifier/verdict.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "services/verifier/transcript.h"
#include "storage/files.h"
#include "summary/show.h"
#include "summary/summary.h"

const char *const ls_verdict_statuses[] = {[LS_VERDICT_CONFIRMED] = "confirmed",
                                           [LS_VERDICT_DIVERGED] = "diverged",
                                           [LS_VERDICT_UNCHECKED] = "unchecked",
                                           [LS_VERDICT_FAILED] = "failed"};

/* Whoever holds a seat at this point of the replay. */
typedef struct seat_holder {
    ls_name name;
    bool has_diverged;
    uint32_t frame; /* the first that differs */
    bool has_false_result;
} seat_holder;

typedef struct comparison {
    const ls_transcript *transcript;
    seat_holder seats[LOCKSTEP_SEAT_REFEREE + 1];
    json_t *diverged;
    uint64_t hashes_compared;
    uint64_t results_compared;
    int64_t missing_frame; /* one for which players reported a hash and the verifier printed none, or -1 */
} comparison;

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

/* Adds the seat's holder to `diverged` if their reports were wrong, and clears the seat. This function and
 * the next three return false if out of memory. */
static bool vacate_seat(comparison *self, uint32_t seat) {
    seat_holder gone = self->seats[seat];
    self->seats[seat] = (seat_holder){0};
    if ((!gone.has_diverged && !gone.has_false_result) ||
        json_array_size(self->diverged) == LS_SUMMARY_LIST_MAX) {
        return true;
    }
    json_t *entry = json_pack("{s:I, s:s, s:o, s:b}", "seat", (json_int_t)seat, "name", gone.name, "frame",
                              gone.has_diverged ? json_integer(gone.frame) : json_null(), "false_result",
                              gone.has_false_result);
    return json_array_append_new(self->diverged, entry) == 0;
}

static bool seat_player(comparison *self, const ls_pb_player *player) {
    bool has_memory = vacate_seat(self, player->seat);
    ls_label_copy(self->seats[player->seat].name, player->name);
    return has_memory;
}

static bool seat_starters(comparison *self, const ls_pb_start *start) {
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < start->n_players; i++) {
        has_memory = seat_player(self, start->players[i]);
    }
    return has_memory;
}

static bool seat_late_joiners(comparison *self, const ls_pb_frame *frame) {
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < frame->n_events; i++) {
        const ls_pb_event *event = frame->events[i];
        has_memory = (uint32_t)event->type != LOCKSTEP_FRAME_JOINED || seat_player(self, event->player);
    }
    return has_memory;
}

/* The replay records hashes as they arrived, not by frame. So keep the lowest frame that differs, which need
 * not be the first one found. */
static void compare_hashes(comparison *self, const ls_pb_hashes *note) {
    const ls_frame_hash *expected = ls_transcript_find(self->transcript, note->frame);
    if (!expected) {
        self->missing_frame = self->missing_frame < 0 ? note->frame : self->missing_frame;
        return;
    }
    for (size_t i = 0; i < note->n_hashes; i++) {
        seat_holder *player = &self->seats[note->seats.data[i]];
        if (note->hashes[i] != expected->hash && (!player->has_diverged || note->frame < player->frame)) {
            player->has_diverged = true;
            player->frame = note->frame;
        }
    }
    self->hashes_compared += note->n_hashes;
}

/* If the verifier gives no result, every reported result counts as false. Otherwise a player could claim a
 * win by staying until the others have left. */
static void compare_results(comparison *self, const ls_pb_end *end) {
    const ls_transcript *expected = self->transcript;
    for (size_t i = 0; i < end->n_reports; i++) {
        ls_bytes claim = ls_bytes_of(end->reports[i]->data);
        self->seats[end->reports[i]->seat].has_false_result =
            !expected->has_result || claim.size != expected->result_size ||
            memcmp(claim.data, expected->result, claim.size) != 0;
    }
    self->results_compared = end->n_reports;
}

static bool compare_entry(comparison *self, const ls_entry *entry) {
    if (entry->kind == LS_NOTE_KIND(HASHES)) {
        compare_hashes(self, entry->hashes);
    } else if (entry->kind == LS_RECORD(END)) {
        compare_results(self, entry->end);
    }
    return entry->kind == LS_RECORD(START)   ? seat_starters(self, entry->start)
           : entry->kind == LS_RECORD(FRAME) ? seat_late_joiners(self, entry->frame)
                                             : true;
}

static json_t *decide(const comparison *self, const ls_replay_reader *reader) {
    const ls_transcript *expected = self->transcript;
    if (reader->state == LS_REPLAY_NO_MEMORY) {
        return NULL;
    }
    if (reader->state != LS_REPLAY_WHOLE) {
        return fail("no_replay", "the replay is %s: %s", ls_replay_state_name(reader->state),
                    reader->problem);
    }
    if (expected->last.frame != (int64_t)reader->totals.frames - 1) {
        return fail("bad_output",
                    "its last line is of frame %" PRId64 ", and the replay's last frame is %" PRId64,
                    expected->last.frame, (int64_t)reader->totals.frames - 1);
    }
    if (self->missing_frame >= 0) {
        return fail("bad_output", "it printed no hash for frame %" PRId64, self->missing_frame);
    }
    ls_verdict_status status = json_array_size(self->diverged) > 0                  ? LS_VERDICT_DIVERGED
                               : self->hashes_compared + self->results_compared > 0 ? LS_VERDICT_CONFIRMED
                                                                                    : LS_VERDICT_UNCHECKED;
    json_t *result = expected->has_result
                         ? ls_json_opaque((ls_bytes){expected->result, expected->result_size})
                         : json_null();
    return verdict_with(status, json_pack("{s:O, s:I, s:o, s:o, s:I, s:I}", "diverged", self->diverged,
                                          "frame", (json_int_t)expected->last.frame, "hash",
                                          json_sprintf("%016" PRIx64, expected->last.hash), "result", result,
                                          "hashes_compared", (json_int_t)self->hashes_compared,
                                          "results_compared", (json_int_t)self->results_compared));
}

static json_t *compare(const ls_transcript *transcript, ls_replay_reader *reader) {
    comparison self = {.transcript = transcript, .diverged = json_array(), .missing_frame = -1};
    bool has_memory = self.diverged != NULL;
    for (ls_entry entry; has_memory && ls_replay_next(reader, &entry);) {
        has_memory = compare_entry(&self, &entry);
    }
    for (uint32_t seat = 0; has_memory && seat < LS_COUNT(self.seats); seat++) {
        has_memory = vacate_seat(&self, seat);
    }
    json_t *verdict = has_memory ? decide(&self, reader) : NULL;
    json_decref(self.diverged);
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

/* Advice for a failure that looks like the sandbox's doing, or "". */
static const char *sandbox_hint(const ls_child *child) {
    if (strstr(child->stderr_tail, "Failed to create CoreCLR, HRESULT: 0x8007000E")) {
        return "; in the sandbox, a script must start .NET with exec";
    }
    bool was_denied = child->end == LS_CHILD_NOT_RUN ? child->code == EACCES
                                                     : strcasestr(child->stderr_tail, "denied") != NULL;
    return was_denied ? "; the sandbox hides the state folder, and what neither the command nor "
                        "verifiers.readable names"
                      : "";
}

static json_t *judge(const ls_child *child, const char *program, ls_replay_reader *reader) {
    ls_quoted quoted;
    char cause[128];
    size_t size = strlen(child->stderr_tail);
    while (size > 0 && isspace((unsigned char)child->stderr_tail[size - 1])) {
        size--;
    }
    const char *lead = size > 0 ? ", and last said " : "";
    const char *words =
        size > 0 ? ls_quote(&quoted, (ls_bytes){(const uint8_t *)child->stderr_tail, size}) : "";
    const char *hint = child->was_sandboxed ? sandbox_hint(child) : "";
    switch (child->end) {
    case LS_CHILD_EXITED:
        return child->code == 0
                   ? judge_output(child, reader)
                   : fail("exit_status", "it exited with status %d%s%s%s", child->code, lead, words, hint);
    case LS_CHILD_SIGNALLED:
        return fail("signal", "it was ended by signal %d%s%s%s", child->code, lead, words, hint);
    case LS_CHILD_NOT_RUN:
        return ls_is_shortage(child->code)
                   ? NULL
                   : fail("not_run", "cannot run %s: %s%s", ls_quote_text(&quoted, program),
                          strerror_r(child->code, cause, sizeof cause), hint);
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
    errno = 0;
    if (ls_source_open_file(&reader.source, replay_path) != LOCKSTEP_OK) {
        return ls_is_shortage(errno) ? NULL : fail("no_replay", "the replay cannot be opened");
    }
    ls_child child = ls_child_run(arguments, limits);
    json_t *verdict = judge(&child, arguments[0], &reader);
    ls_buffer_free(&child.output);
    ls_replay_close(&reader);
    return verdict;
}
