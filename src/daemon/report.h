/* Puts the relay's notices and counters into the log. Peers cause most of them, so each kind has a budget:
 * past it lines are only counted. */
#ifndef LS_DAEMON_REPORT_H
#define LS_DAEMON_REPORT_H

#include "base/budget.h"
#include "daemon/daemon.h"
#include "daemon/listen.h"

/* All zeros but the log. */
typedef struct ls_report {
    ls_log *log;
    ls_budget refusals;
    ls_budget others;
    uint64_t lines_suppressed;
    ls_totals reported;
} ls_report;

void ls_report_listening(ls_report *report, const ls_sockets *sockets, uint64_t buffer_size_asked);
void ls_report_notice(ls_report *report, uint64_t now_ns, const ls_notice *notice);

/* For what happens once in a run, so it has no budget. */
void ls_report_warning(ls_report *report, const char *event, const char *detail);

/* One line for what was dropped or late since the last call, if anything was. */
void ls_report_trouble(ls_report *report, const ls_relay *relay, const ls_sockets *sockets);

void ls_report_stopped(ls_report *report, const ls_relay *relay, const char *signal_name);

#endif
