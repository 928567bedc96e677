#include "daemon/report.h"

#include <sodium.h>

#include "crypto/token.h"

#define REFUSAL_COST_NS (LS_SECOND / 2)
#define OTHER_COST_NS (LS_SECOND / 200)
#define BURST_NS (20 * LS_SECOND)

typedef struct notice_format {
    const char *event;
    ls_log_level level;
    bool is_of_member;
} notice_format;

static const notice_format formats[] = {
    [LS_NOTICE_REFUSED] = {"refused", LS_LOG_INFO, false},
    [LS_NOTICE_JOINED] = {"joined", LS_LOG_INFO, true},
    [LS_NOTICE_REJOINED] = {"rejoined", LS_LOG_INFO, true},
    [LS_NOTICE_MOVED] = {"moved", LS_LOG_DEBUG, true},
    [LS_NOTICE_DISCONNECTED] = {"disconnected", LS_LOG_INFO, true},
    [LS_NOTICE_RECONNECTED] = {"reconnected", LS_LOG_INFO, true},
    [LS_NOTICE_LEFT] = {"left", LS_LOG_INFO, true},
    [LS_NOTICE_MATCH_STARTED] = {"match_started", LS_LOG_INFO, false},
    [LS_NOTICE_MATCH_ENDED] = {"match_ended", LS_LOG_INFO, false},
    [LS_NOTICE_MATCH_SETTLED] = {"match_settled", LS_LOG_DEBUG, false},
    [LS_NOTICE_MATCH_FAILED] = {"match_cut_off", LS_LOG_WARNING, false},
    [LS_NOTICE_MATCH_RESTORED] = {"match_restored", LS_LOG_INFO, false},
    [LS_NOTICE_UNRECORDED] = {"unrecorded", LS_LOG_WARNING, false},
    [LS_NOTICE_MATCH_MOVED] = {"match_moved", LS_LOG_INFO, false},
    [LS_NOTICE_MATCH_TAKEN] = {"match_taken", LS_LOG_INFO, false},
    [LS_NOTICE_MATCH_FENCED] = {"match_fenced", LS_LOG_WARNING, false},
    [LS_NOTICE_DESYNC] = {"desync", LS_LOG_WARNING, false},
};
_Static_assert(LS_COUNT(formats) == LS_NOTICE_COUNT, "every notice needs its words");

static void add_address(ls_log_line *line, ls_host_port address) {
    char text[LS_HOST_PORT_TEXT_SIZE];
    ls_log_word(line, "address", ls_host_port_format(&address, text));
}

void ls_report_listening(ls_log *log, const ls_sockets *sockets, uint64_t buffer_size_asked) {
    ls_log_line line;
    uint64_t least = buffer_size_asked;
    for (size_t i = 0; i < sockets->count; i++) {
        uint64_t granted = ls_udp_buffer_size(sockets->items[i]);
        least = ls_min(least, granted);
        ls_log_start(&line, LS_LOG_INFO, "listening");
        add_address(&line, ls_udp_address(sockets->items[i]));
        ls_log_number(&line, "socket_buffer", granted);
        ls_log_write(log, &line);
    }
    if (least < buffer_size_asked) {
        ls_log_start(&line, LS_LOG_INFO, "socket_buffer_capped");
        ls_log_number(&line, "asked", buffer_size_asked);
        ls_log_text(&line, "advice",
                    "for hundreds of players, raise net.core.rmem_max and net.core.wmem_max");
        ls_log_write(log, &line);
    }
}

void ls_report_tcp_listening(ls_log *log, const char *event, ls_host_port address, const char *scheme) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, event);
    add_address(&line, address);
    ls_log_word(&line, "scheme", scheme);
    ls_log_write(log, &line);
}

static void log_list(ls_log_line *line, const char *key, const uint8_t *numbers, uint32_t count) {
    char text[LOCKSTEP_SEATS_MAX * sizeof "255,"] = "none";
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size += (size_t)snprintf(text + size, sizeof text - size, "%s%u", i > 0 ? "," : "", numbers[i]);
    }
    ls_log_word(line, key, text);
}

static void describe_desync(ls_log_line *line, const ls_desync *desync) {
    uint8_t seats[LOCKSTEP_SEATS_MAX];
    uint32_t count = ls_desync_seats(desync, seats);
    ls_log_number(line, "frame", desync->told.frame);
    log_list(line, "seats", seats, count);
    ls_log_word(line, "decided_by",
                desync->told.by_referee  ? "referee"
                : desync->told.undecided ? "nobody"
                                         : "majority");
    if (desync->told.undecided) {
        uint8_t sides[LOCKSTEP_SEATS_MAX];
        for (uint32_t i = 0; i < count; i++) {
            sides[i] = desync->sides[seats[i]];
        }
        log_list(line, "sides", sides, count);
    }
}

static void describe(ls_log_line *line, const ls_notice *notice) {
    ls_log_text(line, "room", notice->room);
    if (notice->match_id) {
        char id[2 * LOCKSTEP_MATCH_ID_SIZE + 1];
        ls_log_word(line, "match", sodium_bin2hex(id, sizeof id, notice->match_id, LOCKSTEP_MATCH_ID_SIZE));
    }
    ls_log_text(line, "player", notice->player);
    if (formats[notice->type].is_of_member && notice->role == LS_ROLE(PLAYER)) {
        ls_log_number(line, "seat", notice->seat);
    } else if (formats[notice->type].is_of_member) {
        ls_log_word(line, "role", ls_role_name(notice->role));
    }
    if (notice->path) {
        add_address(line, ls_path_remote(notice->path));
    }
    if (notice->type == LS_NOTICE_JOINED || notice->type == LS_NOTICE_REJOINED) {
        ls_log_text(line, "platform", notice->platform);
    }
    if (notice->reason) {
        ls_log_word(line, "reason", lockstep_reason_name(notice->reason));
    }
    bool names_relay = notice->type == LS_NOTICE_MATCH_MOVED || notice->type == LS_NOTICE_MATCH_TAKEN;
    ls_log_text(line, names_relay ? "relay" : "detail", notice->detail);
    if (notice->cause) {
        ls_log_word(line, "cause", lockstep_end_cause_name(notice->cause));
        ls_log_word(line, "outcome", lockstep_outcome_name(notice->outcome));
    }
    if (notice->desync) {
        describe_desync(line, notice->desync);
    }
    if (notice->frames > 0) {
        ls_log_number(line, "frames", notice->frames);
    }
    if (notice->replay && !formats[notice->type].is_of_member) {
        ls_log_text(line, "replay", notice->replay);
    }
}

void ls_report_notice(ls_report *report, uint64_t now_ns, const ls_notice *notice) {
    const notice_format *format = &formats[notice->type];
    if (!ls_log_wants(report->log, format->level)) {
        return;
    }
    bool allowed = notice->type == LS_NOTICE_REFUSED
                       ? ls_budget_take(&report->refusals, now_ns, REFUSAL_COST_NS, BURST_NS)
                       : ls_budget_take(&report->others, now_ns, OTHER_COST_NS, BURST_NS);
    if (!allowed) {
        report->lines_suppressed++;
        return;
    }
    ls_log_line line;
    ls_log_start(&line, format->level, format->event);
    describe(&line, notice);
    ls_log_write(report->log, &line);
}

static void add_growth(ls_log_line *line, const char *key, uint64_t total, uint64_t reported) {
    if (total > reported) {
        ls_log_number(line, key, total - reported);
    }
}

static void write_unless_empty(ls_log *log, const ls_log_line *line) {
    if (line->size > 0) {
        ls_log_write(log, line);
    }
}

void ls_report_trouble(ls_log *log, const ls_totals *now, ls_totals *reported) {
    const ls_totals *old = reported;
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "rejected");
    for (ls_reject reject = LS_ACCEPTED + 1; reject < LS_REJECT_COUNT; reject++) {
        add_growth(&line, ls_reject_name(reject), now->relay.received[reject], old->relay.received[reject]);
    }
    write_unless_empty(log, &line);

    ls_log_start(&line, LS_LOG_WARNING, "strained");
    add_growth(&line, "stalls", now->relay.stalls, old->relay.stalls);
    add_growth(&line, "unrecorded", now->relay.unrecorded, old->relay.unrecorded);
    add_growth(&line, "kernel_drops", now->udp.kernel_drops, old->udp.kernel_drops);
    add_growth(&line, "send_failures", now->udp.send_failures, old->udp.send_failures);
    add_growth(&line, "lines_suppressed", now->lines_suppressed, old->lines_suppressed);
    write_unless_empty(log, &line);
    *reported = *now;
}

void ls_report_stopped(ls_log *log, const ls_relay_counters *counters, const char *signal_name) {
    ls_log_line line;
    ls_log_start(&line, LS_LOG_INFO, "stopped");
    ls_log_word(&line, "signal", signal_name ? signal_name : "none");
    ls_log_number(&line, "frames", counters->frames);
    ls_log_number(&line, "inputs", counters->inputs);
    ls_log_number(&line, "datagrams_accepted", counters->received[LS_ACCEPTED]);
    ls_log_number(&line, "datagrams_sent", counters->sent);
    ls_log_number(&line, "desyncs", counters->desyncs);
    ls_log_number(&line, "unrecorded", counters->unrecorded);
    ls_log_write(log, &line);
}
