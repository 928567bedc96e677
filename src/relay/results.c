#include "relay/results.h"

#include <string.h>

#include "relay/match.h"
#include "relay/member.h"

bool ls_results_report(ls_member *member, ls_bytes result) {
    ls_match *match = member->match;
    ls_seat *seat = ls_match_seat(match, member->seat);
    if (match->phase != LS_RUNNING || seat->has_result) {
        return true;
    }
    ls_buffer_clear(&seat->result);
    seat->has_result = ls_buffer_append(&seat->result, result.data, result.size);
    ls_journal_touch(match);
    return seat->has_result;
}

/* A player who reported and left still counts; one who left without a word does not. */
typedef struct turnout {
    uint32_t electorate;
    uint32_t reports;
} turnout;

static turnout count_reports(const ls_match *match) {
    turnout count = {0};
    for (uint32_t i = 0; i < match->settings.players; i++) {
        count.electorate += match->seats[i].member || match->seats[i].has_result;
        count.reports += match->seats[i].has_result;
    }
    return count;
}

static const ls_seat *referee_of(const ls_match *match) {
    return &match->seats[match->settings.players];
}

static bool is_enough(const ls_match *match, turnout count) {
    return referee_of(match)->has_result || 2 * count.reports > count.electorate;
}

void ls_results_watch(ls_match *match) {
    const ls_seat *referee = referee_of(match);
    turnout count = count_reports(match);
    if (is_enough(match, count)) {
        bool is_everyone = count.reports == count.electorate && (referee->has_result || !referee->member);
        uint64_t grace_ns = is_everyone ? 0 : match->settings.result_grace_ns;
        match->result_due_ns = ls_min(match->result_due_ns, match->relay->now.ns + grace_ns);
    } else {
        match->result_due_ns = LS_NEVER; /* a kick or a newcomer can undo a majority */
    }
}

static uint32_t count_alike(const ls_pb_end *end, ProtobufCBinaryData data) {
    uint32_t count = 0;
    for (size_t i = 0; i < end->n_reports; i++) {
        ProtobufCBinaryData other = end->reports[i]->data;
        count += other.len == data.len && (data.len == 0 || memcmp(other.data, data.data, data.len) == 0);
    }
    return count;
}

void ls_results_describe(const ls_match *match, ls_pb_end *end, ls_report_list *storage) {
    turnout count = count_reports(match);
    end->reports = storage->pointers;
    for (uint32_t i = 0; i <= match->settings.players; i++) {
        const ls_seat *seat = &match->seats[i];
        if (seat->has_result) {
            ls_pb_report *report = storage->pointers[end->n_reports] = &storage->reports[end->n_reports];
            *report = (ls_pb_report)LS_PB_INIT(REPORT);
            report->seat = seat == referee_of(match) ? LOCKSTEP_SEAT_REFEREE : i;
            report->data = ls_pb_bytes(seat->result.data, seat->result.size);
            end->n_reports++;
        }
    }
    if (!is_enough(match, count)) {
        return;
    }
    /* The referee's is last, and needs no majority. */
    for (size_t i = end->n_reports; i-- > 0 && !end->has_result;) {
        const ls_pb_report *report = &storage->reports[i];
        end->has_result =
            report->seat == LOCKSTEP_SEAT_REFEREE || 2 * count_alike(end, report->data) > count.electorate;
        end->result = end->has_result ? report->data : end->result;
    }
    bool is_unanimous = end->has_result && count_alike(end, end->result) == end->n_reports;
    end->outcome = (ls_pb_outcome)(is_unanimous ? LOCKSTEP_OUTCOME_AGREED : LOCKSTEP_OUTCOME_DISPUTED);
}
