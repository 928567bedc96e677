/* Why a request failed. openapi.yaml lists the same codes. */
#ifndef LS_SERVICES_ADMIN_PROBLEM_H
#define LS_SERVICES_ADMIN_PROBLEM_H

#include <jansson.h>

#include "base/numbers.h"

typedef enum ls_fault {
    LS_FAULT_NONE,
    LS_FAULT_BAD_JSON,
    LS_FAULT_BAD_FIELD,
    LS_FAULT_BAD_PARAMETER,
    LS_FAULT_UNAUTHORIZED,
    LS_FAULT_NOT_FOUND,
    LS_FAULT_UNKNOWN_ROOM,
    LS_FAULT_NO_MATCH,
    LS_FAULT_UNKNOWN_MEMBER,
    LS_FAULT_UNKNOWN_REPLAY,
    LS_FAULT_METHOD_NOT_ALLOWED,
    LS_FAULT_ROOM_EXISTS,
    LS_FAULT_WRONG_PHASE,
    LS_FAULT_NOT_MOVED,
    LS_FAULT_TOO_LARGE,
    LS_FAULT_INVALID,
    LS_FAULT_BAD_CONFIG,
    LS_FAULT_TRY_LATER,
    LS_FAULT_INTERNAL,
    LS_FAULT_DRAINING,
    LS_FAULT_SERVER_FULL,
    LS_FAULT_CANNOT_RECORD,
    LS_FAULT_NOT_SYNCED,
    LS_FAULT_UNAVAILABLE,
    LS_FAULT_STALLED,
    LS_FAULT_CLUSTER_UNAVAILABLE
} ls_fault;

/* All zeros means no problem. */
typedef struct ls_problem {
    ls_fault fault;
    char message[768];
    char field[128];
} ls_problem;

/* Only the first problem is kept. The message is escaped, so it may quote untrusted text. Returns false. */
bool ls_problem_set(ls_problem *problem, ls_fault fault, const char *format, ...) LS_PRINTF(3, 4);
bool ls_problem_no_memory(ls_problem *problem);

const char *ls_fault_code(ls_fault fault);
unsigned ls_fault_status(ls_fault fault);

/* NULL if out of memory. */
json_t *ls_problem_json(const ls_problem *problem);

#endif
