#include "client/offline/pace.h"

#include <lockstep/match.h>

#include "base/limits.h"

ls_pace ls_pace_make(uint32_t tick_rate) {
    return (ls_pace){
        .tick_rate = tick_rate, .speed = LOCKSTEP_SPEED_NORMAL, .asked_speed = LOCKSTEP_SPEED_NORMAL};
}

void ls_pace_run(ls_pace *pace, uint64_t now_ns) {
    pace->running = true;
    pace->anchor_ns = now_ns;
    pace->ticks = 1;
}

uint64_t ls_pace_deadline(const ls_pace *pace) {
    uint64_t span_ns = LOCKSTEP_SPEED_NORMAL * LS_SECOND;
    uint64_t ticks_a_span = (uint64_t)pace->tick_rate * pace->speed;
    uint64_t spans = pace->ticks / ticks_a_span; /* taken out first, so that no product overflows */
    uint64_t since_ns = spans * span_ns + pace->ticks % ticks_a_span * span_ns / ticks_a_span;
    return pace->running ? pace->anchor_ns + since_ns : LS_NEVER;
}

static const char *add_event(ls_pace *pace, lockstep_frame_event_type type, uint32_t value) {
    ls_pb_event *event = &pace->events[pace->event_count++];
    *event = (ls_pb_event)LS_PB_INIT(EVENT);
    event->type = (ls_pb_event_type)type;
    event->value = value;
    return NULL;
}

static const char *resume(ls_pace *pace, uint64_t now_ns) {
    if (!pace->pause_asked) {
        return "the match is not paused";
    }
    pace->pause_asked = false;
    if (!pace->running) {
        ls_pace_run(pace, now_ns);
    }
    return add_event(pace, LOCKSTEP_FRAME_RESUMED, 0);
}

const char *ls_pace_request(ls_pace *pace, uint64_t now_ns, const ls_pb_request *request) {
    if (request->type == LS_REQUEST(RESUME)) {
        return resume(pace, now_ns);
    }
    if (pace->event_count >= LS_PACE_EVENTS_MAX - 1) { /* the last place is kept for a resume */
        return "too many requests in one frame";
    }
    if (request->type == LS_REQUEST(PAUSE)) {
        bool was_asked = pace->pause_asked;
        pace->pause_asked = true;
        return was_asked ? "the match is paused already" : add_event(pace, LOCKSTEP_FRAME_PAUSED, 0);
    }
    if (request->type != LS_REQUEST(SPEED)) {
        return "a local match has no referee";
    }
    if ((uint64_t)pace->tick_rate * request->value > LOCKSTEP_TICK_RATE_MAX * LOCKSTEP_SPEED_NORMAL) {
        return "that speed needs more than 240 frames a second";
    }
    pace->asked_speed = request->value;
    return add_event(pace, LOCKSTEP_FRAME_SPEED, request->value);
}

void ls_pace_step(ls_pace *pace, uint64_t now_ns) {
    uint64_t due_ns = ls_pace_deadline(pace);
    bool has_stalled = now_ns - due_ns > LS_STALL_NS;
    pace->ticks++;
    if (has_stalled || pace->speed != pace->asked_speed) {
        pace->speed = pace->asked_speed;
        ls_pace_run(pace, has_stalled ? now_ns : due_ns);
    }
    pace->running = !pace->pause_asked;
    pace->event_count = 0;
}
