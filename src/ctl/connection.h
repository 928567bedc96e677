/* The loop of lockstepctl connect: standard input to the client, frames to standard output. */
#ifndef LS_CTL_CONNECTION_H
#define LS_CTL_CONNECTION_H

#include <lockstep/socket.h>

#include "ctl/digest.h"
#include "ctl/event_printer.h"
#include "ctl/lines.h"

typedef struct ls_connection {
    const char *address;
    const char *room;        /* NULL with a queue */
    const char *ticket_path; /* may be NULL */
    bool can_return;
    bool stays_ready; /* through changes of the metadata, until the user says /ready or /unready */
    bool is_paced;
    bool has_commands;
    bool has_digest;
    lockstep_client *client;
    lockstep_socket *socket;

    int signal_descriptor;
    int caught_signal;
    ls_line_reader input;
    ls_buffer output;
    uint64_t frames_left;
    uint64_t slow_join_at_ns;
    int32_t seat;  /* -1 until joined, and for a spectator or the referee */
    bool has_tick; /* when paced: the input for `tick` is due, and no line has taken it */
    uint32_t tick;
    uint64_t digest;
    ls_event_printer printer;
    bool joined;
    bool is_join_unprinted; /* the line waits for the room's name, which a queue tells later */
    bool departing;
    bool closed;
    bool failed;
} ls_connection;

/* Runs until the client has closed and every frame is printed. Returns the exit status. */
int ls_connection_run(ls_connection *self);

#endif
