/* The results that members report, and the outcome that they add up to. */
#ifndef LS_RELAY_RESULTS_H
#define LS_RELAY_RESULTS_H

#include "relay/core.h"

/* A member's first stands. False if out of memory. */
bool ls_results_report(ls_member *member, ls_bytes result);

/* Sets match->result_due_ns, once the reports are enough to end the match. */
void ls_results_watch(ls_match *match);

typedef struct ls_report_list {
    ls_pb_report reports[LOCKSTEP_SEATS_MAX + 1];
    ls_pb_report *pointers[LOCKSTEP_SEATS_MAX + 1];
} ls_report_list;

/* Fills in the outcome, the result and who said what. */
void ls_results_describe(const ls_match *match, ls_pb_end *end, ls_report_list *storage);

#endif
