/* Logs a shard's notices and counters. Peers cause most notices, so the lines are rate-limited, and those
 * over the limit are only counted. */
#ifndef LS_DAEMON_REPORT_H
#define LS_DAEMON_REPORT_H

#include "base/budget.h"
#include "daemon/daemon.h"
#include "daemon/listen.h"

/* Start from all zeros, and set `log`. */
typedef struct ls_report {
    ls_log *log;
    ls_budget refusals;
    ls_budget others;
    uint64_t lines_suppressed;
} ls_report;

void ls_report_listening(ls_log *log, const ls_sockets *sockets, uint64_t buffer_size_asked);
void ls_report_tcp_listening(ls_log *log, const char *event, ls_host_port address, const char *scheme);
void ls_report_notice(ls_report *report, uint64_t now_ns, const ls_notice *notice);

/* Logs what was dropped or late since the totals in `reported`, if anything was, and copies `now` to
 * `reported`. */
void ls_report_trouble(ls_log *log, const ls_totals *now, ls_totals *reported);

/* `signal_name` is NULL after a drain. */
void ls_report_stopped(ls_log *log, const ls_relay_counters *counters, const char *signal_name);

#endif
