/* A member's place in the log. Within the tail its sender reads the match's own log. Further back it reads a
 * private window, which is filled from the replay just ahead of it. */
#ifndef LS_RELAY_CURSOR_H
#define LS_RELAY_CURSOR_H

#include "relay/journal.h"

typedef enum ls_cursor_state {
    LS_CURSOR_HELD, /* waits for a snapshot; nothing is sent */
    LS_CURSOR_IN_TAIL,
    LS_CURSOR_RECALLING,
    LS_CURSOR_LOST /* what it needs is gone */
} ls_cursor_state;

typedef struct ls_cursor {
    ls_cursor_state state;
    ls_byte_log window;
    bool is_checked;   /* the client's log is known to be this one */
    uint32_t checksum; /* the client's, of the log before the window */
    uint32_t reads;
    bool is_reading;
} ls_cursor;

/* (Re)starts the log's stream. Before the tail, the checksum is checked when that part is read. */
void ls_cursor_open(ls_member *member, uint32_t stream, uint64_t offset, uint32_t checksum);

/* Stops it: the cursor is then held. */
void ls_cursor_close(ls_member *member);

/* Offers the link what the member may see, reading ahead where that is on the disk. */
void ls_cursor_update(ls_member *member);

void ls_cursor_complete(ls_match *match, const ls_job *job, bool succeeded);

/* The frames that the member is known to have. */
uint32_t ls_cursor_frames_acknowledged(const ls_member *member);

/* Whether it has acknowledged the whole log, even what it may not see yet. */
bool ls_cursor_has_all(const ls_member *member);

/* From where the tail should stay in memory for this member; LS_NEVER if it does not care. */
uint64_t ls_cursor_holds_from(const ls_member *member);

/* The tail is about to start here. */
void ls_cursor_leave_tail(ls_member *member, uint64_t start);

#endif
