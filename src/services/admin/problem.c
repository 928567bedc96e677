#include "services/admin/problem.h"

#include <stdarg.h>

#include "base/text.h"

static const struct {
    const char *code;
    unsigned status;
} faults[] = {
    [LS_FAULT_NONE] = {"none", 200},
    [LS_FAULT_BAD_JSON] = {"bad_json", 400},
    [LS_FAULT_BAD_FIELD] = {"bad_field", 400},
    [LS_FAULT_BAD_PARAMETER] = {"bad_parameter", 400},
    [LS_FAULT_UNAUTHORIZED] = {"unauthorized", 401},
    [LS_FAULT_NOT_FOUND] = {"not_found", 404},
    [LS_FAULT_UNKNOWN_ROOM] = {"unknown_room", 404},
    [LS_FAULT_NO_MATCH] = {"no_match", 404},
    [LS_FAULT_UNKNOWN_MEMBER] = {"unknown_member", 404},
    [LS_FAULT_UNKNOWN_REPLAY] = {"unknown_replay", 404},
    [LS_FAULT_METHOD_NOT_ALLOWED] = {"method_not_allowed", 405},
    [LS_FAULT_ROOM_EXISTS] = {"room_exists", 409},
    [LS_FAULT_WRONG_PHASE] = {"wrong_phase", 409},
    [LS_FAULT_NOT_MOVED] = {"not_moved", 409},
    [LS_FAULT_TOO_LARGE] = {"too_large", 413},
    [LS_FAULT_INVALID] = {"invalid", 422},
    [LS_FAULT_BAD_CONFIG] = {"bad_config", 422},
    [LS_FAULT_TRY_LATER] = {"try_later", 429},
    [LS_FAULT_INTERNAL] = {"internal", 500},
    [LS_FAULT_DRAINING] = {"draining", 503},
    [LS_FAULT_SERVER_FULL] = {"server_full", 503},
    [LS_FAULT_CANNOT_RECORD] = {"cannot_record", 503},
    [LS_FAULT_NOT_SYNCED] = {"not_synced", 503},
    [LS_FAULT_UNAVAILABLE] = {"unavailable", 503},
    [LS_FAULT_STALLED] = {"stalled", 503},
    [LS_FAULT_CLUSTER_UNAVAILABLE] = {"cluster_unavailable", 503},
};

bool ls_problem_set(ls_problem *problem, ls_fault fault, const char *format, ...) {
    if (problem->fault == LS_FAULT_NONE) {
        char text[sizeof problem->message];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(text, sizeof text, format, arguments);
        va_end(arguments);
        problem->fault = fault;
        ls_text_printable(problem->message, sizeof problem->message, text);
    }
    return false;
}

bool ls_problem_no_memory(ls_problem *problem) {
    return ls_problem_set(problem, LS_FAULT_INTERNAL, "the server is out of memory");
}

const char *ls_fault_code(ls_fault fault) {
    return faults[fault].code;
}

unsigned ls_fault_status(ls_fault fault) {
    return faults[fault].status;
}

json_t *ls_problem_json(const ls_problem *problem) {
    return json_pack("{s:s, s:s, s:s*}", "code", ls_fault_code(problem->fault), "message", problem->message,
                     "field", problem->field[0] ? problem->field : NULL);
}
