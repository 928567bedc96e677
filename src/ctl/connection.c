#include "ctl/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <lockstep/matchmaking.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "ctl/command.h"
#include "ctl/frame_json.h"
#include "ctl/slash.h"
#include "ctl/ticket_file.h"

#define OUTPUT_QUEUE_MAX (64 * LS_KIB) /* beyond this, frames wait in the client */
#define SLOW_JOIN_NS (2 * LS_SECOND)   /* until "still trying to join" is printed */
#define PACED_WAIT_NS (2 * LS_MS)      /* a longer wait would have each input sampled earlier */

/* Starts an orderly exit. A member that can reconnect detaches, and so keeps its seat. In a queue's
 * lobby it cancels instead, or the others would wait for it. */
static void depart(ls_connection *self) {
    bool is_participant = self->joined && lockstep_client_role(self->client) != LOCKSTEP_ROLE_SPECTATOR;
    bool cancels = !self->room && !self->printer.started;
    (self->can_return && is_participant && !cancels ? lockstep_client_detach
                                                    : lockstep_client_leave)(self->client);
    self->departing = true;
    self->frames_left = 0;
}

static void fail(ls_connection *self) {
    self->failed = true;
    depart(self);
}

/* ---- Events ---- */

static void on_joined(ls_connection *self, const lockstep_event *event) {
    self->joined = self->is_join_unprinted = true;
    self->seat = event->seat;
    self->slow_join_at_ns = LOCKSTEP_NEVER;
    if (self->ticket_path) {
        ls_ticket_file_write(self->ticket_path, self->client);
    }
}

static void say_joined(ls_connection *self, const lockstep_event *event) {
    const lockstep_lobby *lobby = lockstep_client_lobby(self->client);
    const char *room = lobby ? lobby->room : self->room;
    room = !room && event->match ? event->match->room : room;
    if (!self->is_join_unprinted || !room) {
        return;
    }
    self->is_join_unprinted = false;
    if (self->seat >= 0) {
        ls_say("joined \"%s\" in seat %d", room, self->seat);
    } else {
        ls_say("joined \"%s\" as %s", room,
               lockstep_client_role(self->client) == LOCKSTEP_ROLE_REFEREE ? "the referee" : "a spectator");
    }
}

static void on_closed(ls_connection *self, const lockstep_event *event) {
    self->closed = true;
    if (self->ticket_path) {
        ls_ticket_file_retire(self->ticket_path, event->reason);
    }
    if (!self->departing && event->reason != LOCKSTEP_REASON_MATCH_ENDED) {
        self->failed = true;
        ls_say("%s (%s): %s%s%s", self->joined ? "cut off" : "cannot join",
               lockstep_reason_name(event->reason), lockstep_reason_text(event->reason),
               event->detail[0] ? ": " : "", event->detail);
    }
}

static void take_event(ls_connection *self, const lockstep_event *event) {
    if (event->type == LOCKSTEP_EVENT_JOINED) {
        on_joined(self, event);
    }
    say_joined(self, event);
    ls_print_event(&self->printer, self->client, event);
    if (event->type == LOCKSTEP_EVENT_LOBBY && self->stays_ready) {
        lockstep_client_set_ready(self->client, true);
    } else if (event->type == LOCKSTEP_EVENT_SNAPSHOT) {
        ls_digest_load(&self->digest, self->client, event->snapshot);
    } else if (event->type == LOCKSTEP_EVENT_CLOSED) {
        on_closed(self, event);
    }
}

/* ---- Lines in, frames out ---- */

static bool takes_lines(const ls_connection *self) {
    return (self->seat >= 0 || (self->joined && self->has_commands)) && !self->departing;
}

static bool run_slash_command(ls_connection *self, ls_bytes line) {
    ls_slash_result result = ls_slash_run(self->client, line);
    if (result == LS_SLASH_LEAVE) {
        self->can_return = false;
        depart(self);
    } else if (result == LS_SLASH_READY || result == LS_SLASH_UNREADY) {
        self->stays_ready = false;
        lockstep_client_set_ready(self->client, result == LS_SLASH_READY);
    } else if (result == LS_SLASH_DIVERGE && self->has_digest) {
        self->digest += (uint64_t)(self->seat + 2); /* by seat, so that two diverged members differ too */
    } else if (result == LS_SLASH_DIVERGE) {
        ls_say("/diverge needs --hash");
    }
    return result != LS_SLASH_TRY_LATER;
}

/* False if the client cannot take the line yet, and the caller must try it again. */
static bool send_line(ls_connection *self, ls_bytes line) {
    if (self->has_commands && line.size > 0 && line.data[0] == '/') {
        ls_bytes_take(&line, 1);
        if (line.size == 0 || line.data[0] != '/') {
            return run_slash_command(self, line);
        }
    }
    bool is_paced = self->is_paced && self->seat >= 0;
    if (is_paced && !self->has_tick) {
        return false;
    }
    lockstep_status status =
        is_paced ? lockstep_client_send_at(self->client, self->tick, line.data, line.size, NULL)
                 : lockstep_client_send(self->client, line.data, line.size, NULL);
    self->has_tick &= status != LOCKSTEP_OK;
    uint64_t number = self->input.lines_taken + 1;
    if (status == LOCKSTEP_ERROR_INPUT_SIZE) {
        ls_say("line %" PRIu64 " was not sent: %s (%d bytes at most, unless it sets max_input_size)", number,
               lockstep_status_text(status), LOCKSTEP_INPUT_MAX);
        return true;
    }
    if (status == LOCKSTEP_ERROR_SPECTATOR || status == LOCKSTEP_ERROR_NOT_ALLOWED) {
        ls_say("line %" PRIu64 " was not sent: %s", number, lockstep_status_text(status));
        return true;
    }
    return status == LOCKSTEP_OK;
}

static void send_lines(ls_connection *self) {
    ls_bytes line;
    while (takes_lines(self) && ls_lines_peek(&self->input, &line) && send_line(self, line)) {
        ls_lines_take(&self->input);
    }
}

/* A tick for which no line waits gets no input. */
static void send_ticks(ls_connection *self) {
    while (self->is_paced && (self->has_tick = lockstep_client_input_due(self->client, &self->tick))) {
        send_lines(self);
    }
}

static bool can_print(const ls_connection *self) {
    return lockstep_client_frames_ready(self->client) > 0 && self->output.size < OUTPUT_QUEUE_MAX;
}

static bool print_frame(ls_connection *self, const lockstep_frame *frame) {
    size_t start = self->output.size;
    if (!ls_frame_json_append(&self->output, frame)) {
        return false;
    }
    if (self->has_digest) {
        ls_bytes line = {self->output.data + start, self->output.size - start};
        ls_digest_run(&self->digest, self->client, frame, line);
    }
    if (--self->frames_left == 0) {
        depart(self);
    }
    return true;
}

static void print_frames(ls_connection *self) {
    while (can_print(self)) {
        const lockstep_frame *frame = lockstep_client_next_frame(self->client);
        if (!frame || (self->frames_left > 0 && !print_frame(self, frame))) {
            ls_say("%s", lockstep_status_text(LOCKSTEP_ERROR_MEMORY));
            fail(self);
            return;
        }
    }
    if (!ls_lines_write(&self->output, STDOUT_FILENO)) {
        /* EPIPE is not a failure: a reader such as `head` closes the pipe when it has enough. */
        if (errno != EPIPE) {
            ls_say("cannot write to standard output: %s", strerror(errno));
            self->failed = true;
        }
        ls_buffer_clear(&self->output);
        depart(self);
    }
}

/* ---- The loop ---- */

/* Prints frames before handling each event. If --frames is reached and the server then closes the connection,
 * the exit is therefore a success. */
static void work(ls_connection *self) {
    lockstep_status status = lockstep_socket_pump(self->socket);
    if (status != LOCKSTEP_OK && !self->departing) {
        ls_say("cannot reach \"%s\": %s", self->address, lockstep_status_text(status));
        fail(self);
    }
    const lockstep_event *event = NULL;
    do {
        print_frames(self);
        event = lockstep_client_poll(self->client);
        if (event) {
            take_event(self, event);
        }
    } while (event);
    ls_print_lobby(&self->printer, self->client);
    send_ticks(self);
    send_lines(self);
    if (lockstep_now_ns() >= self->slow_join_at_ns) {
        self->slow_join_at_ns = LOCKSTEP_NEVER;
        ls_say("still trying to join %s", self->address);
    }
}

static void wait_for_work(ls_connection *self) {
    enum {
        SIGNALS,
        INPUT,
        OUTPUT,
        SOCKETS
    };
    bool reads = takes_lines(self) && ls_lines_wanted(&self->input);
    struct pollfd waits[SOCKETS + LOCKSTEP_SOCKET_HANDLES_MAX] = {
        [SIGNALS] = {.fd = self->signal_descriptor, .events = POLLIN},
        [INPUT] = {.fd = reads ? STDIN_FILENO : -1, .events = POLLIN},
        [OUTPUT] = {.fd = self->output.size > 0 ? STDOUT_FILENO : -1, .events = POLLOUT},
    };
    intptr_t handles[LOCKSTEP_SOCKET_HANDLES_MAX];
    size_t count = lockstep_socket_handles(self->socket, handles);
    for (size_t i = 0; i < count; i++) {
        waits[SOCKETS + i] = (struct pollfd){.fd = (int)handles[i], .events = POLLIN};
    }
    uint64_t due_ns = can_print(self) ? 0 : lockstep_socket_deadline_ns(self->socket);
    uint64_t wait_ns =
        ls_min(ls_excess(due_ns, lockstep_now_ns()), self->is_paced ? PACED_WAIT_NS : LS_SECOND - 1);
    ppoll(waits, SOCKETS + count, &(struct timespec){.tv_nsec = (long)wait_ns}, NULL);

    struct signalfd_siginfo caught;
    if (waits[SIGNALS].revents && read(self->signal_descriptor, &caught, sizeof caught) == sizeof caught) {
        self->closed |= self->caught_signal != 0; /* a second signal exits at once */
        self->caught_signal = (int)caught.ssi_signo;
        ls_buffer_clear(&self->output);
        depart(self);
    }
    if (waits[INPUT].revents) {
        ls_lines_read(&self->input, STDIN_FILENO);
        send_lines(self);
    }
}

int ls_connection_run(ls_connection *self) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    /* signalfd reports a blocked signal even if it is ignored, so under nohup SIGHUP must stay unblocked. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        signal(SIGHUP, SIG_DFL);
        sigaddset(&stops, SIGHUP);
    }
    signal(SIGPIPE, SIG_IGN);
    self->signal_descriptor = signalfd(-1, &stops, SFD_CLOEXEC);
    if (self->signal_descriptor >= 0) {
        sigprocmask(SIG_BLOCK, &stops, NULL);
    }
    self->slow_join_at_ns = lockstep_now_ns() + SLOW_JOIN_NS;
    for (work(self); !self->closed || self->output.size > 0 || can_print(self); work(self)) {
        wait_for_work(self);
    }
    close(self->signal_descriptor);
    return self->caught_signal ? 128 + self->caught_signal : self->failed;
}
