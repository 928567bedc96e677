/* lockstepctl connect: netcat for a room. */
#include <errno.h>
#include <inttypes.h>
#include <lockstep/socket.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "ctl/command.h"
#include "ctl/frame_json.h"
#include "ctl/lines.h"
#include "ctl/ticket_file.h"

#define OUTPUT_QUEUE_MAX (64 * LS_KIB) /* beyond this, frames wait in the client */
#define PATIENCE_NS (2 * LS_SECOND)    /* before it remarks that nobody answers */

enum {
    ROOM,
    PLAYER,
    TOKEN,
    SPECTATE,
    FRAMES,
    GAME_VERSION,
    TICKET_FILE,
    DELAY,
    LOSS
};

static const ls_option options[] = {
    [ROOM] = {"room", "NAME", "the room to join", true},
    [PLAYER] = {"player", "NAME", "your name; a token has its own", false},
    [TOKEN] = {"token", "JWT", "a join token, from the backend or lockstepctl token", false},
    [SPECTATE] = {"spectate", NULL, "watch without a seat; standard input is not read", false},
    [FRAMES] = {"frames", "N", "exit after N frames", false},
    [GAME_VERSION] = {"game-version", "TEXT", "the game's version, which a match's members must share",
                      false},
    [TICKET_FILE] = {"ticket-file", "FILE", "keep the resume ticket here, and return by it if it is there",
                     false},
    [DELAY] = {"delay", "MS", "for testing: delay each datagram, in each direction", false},
    [LOSS] = {"loss", "PERCENT", "for testing: drop datagrams, in each direction", false},
};

typedef struct session {
    const ls_arguments *arguments;
    lockstep_client *client;
    lockstep_socket *socket;
    int signal_descriptor;
    int caught_signal;
    ls_line_reader input;
    ls_buffer output;
    uint64_t frames_left;
    uint64_t remark_ns;
    uint32_t seats_taken;
    uint64_t fates[LOCKSTEP_FATE_UNKNOWN + 1];
    bool is_playing;
    bool started;
    bool departing;
    bool closed;
    bool failed;
} session;

/* Whoever can come back keeps the seat. */
static void depart(session *self) {
    bool can_return = self->arguments->values[TOKEN] || self->arguments->values[TICKET_FILE];
    (can_return && self->is_playing ? lockstep_client_detach : lockstep_client_leave)(self->client);
    self->departing = true;
    self->frames_left = 0;
}

static void fail(session *self) {
    self->failed = true;
    depart(self);
}

/* ---- Events ---- */

static void on_joined(session *self, const lockstep_event *event) {
    const char *room = self->arguments->values[ROOM];
    const char *ticket_path = self->arguments->values[TICKET_FILE];
    self->is_playing = event->seat >= 0;
    self->remark_ns = LOCKSTEP_NEVER;
    if (ticket_path) {
        ls_ticket_file_write(ticket_path, self->client);
    }
    if (self->is_playing) {
        ls_say("joined \"%s\" in seat %d", room, event->seat);
    } else {
        ls_say("joined \"%s\" as a spectator", room);
    }
}

static void remark_on_lobby(session *self) {
    uint32_t seats = lockstep_client_seat_count(self->client);
    uint32_t taken = 0;
    for (uint32_t seat = 0; seat < seats; seat++) {
        taken += lockstep_client_seat(self->client, seat) != NULL;
    }
    if (!self->started && taken != self->seats_taken && taken < seats) {
        ls_say("waiting for players: %u of %u", taken, seats);
    }
    self->seats_taken = taken;
}

static void on_started(session *self, const lockstep_match *match) {
    char id[2 * LOCKSTEP_MATCH_ID_SIZE + 1];
    self->started = true;
    ls_say("match %s started: %u of %u seats, %u Hz, seed %" PRIu64,
           sodium_bin2hex(id, sizeof id, match->id, sizeof match->id), match->player_count, match->seats,
           match->tick_rate, match->seed);
}

static void on_closed(session *self, const lockstep_event *event) {
    const uint64_t *fates = self->fates;
    self->closed = true;
    if (self->arguments->values[TICKET_FILE]) {
        ls_ticket_file_retire(self->arguments->values[TICKET_FILE], event->reason);
    }
    if (fates[LOCKSTEP_FATE_NOT_APPLIED] + fates[LOCKSTEP_FATE_UNKNOWN] > 0) {
        ls_say("of the last inputs, %" PRIu64 " were not applied and %" PRIu64 " may not have been",
               fates[LOCKSTEP_FATE_NOT_APPLIED], fates[LOCKSTEP_FATE_UNKNOWN]);
    }
    if (!self->departing && event->reason != LOCKSTEP_REASON_MATCH_ENDED) {
        self->failed = true;
        ls_say("%s (%s): %s%s%s", lockstep_client_seat_count(self->client) > 0 ? "cut off" : "cannot join",
               lockstep_reason_name(event->reason), lockstep_reason_text(event->reason),
               event->detail[0] ? ": " : "", event->detail);
    }
}

static void take_event(session *self, const lockstep_event *event) {
    switch (event->type) {
    case LOCKSTEP_EVENT_JOINED:
        on_joined(self, event);
        break;
    case LOCKSTEP_EVENT_STARTED:
        on_started(self, event->match);
        break;
    case LOCKSTEP_EVENT_RECONNECTING:
        ls_say("the server is silent; reconnecting");
        break;
    case LOCKSTEP_EVENT_RECONNECTED:
        ls_say("reconnected");
        break;
    case LOCKSTEP_EVENT_ENDED:
        ls_say("the match has ended (%s)", lockstep_end_cause_name(event->end_cause));
        break;
    case LOCKSTEP_EVENT_INPUT_FATE:
        self->fates[event->fate]++;
        break;
    case LOCKSTEP_EVENT_CLOSED:
        on_closed(self, event);
        break;
    default:
        break;
    }
}

/* ---- Lines in, frames out ---- */

static void send_lines(session *self) {
    ls_bytes line;
    while (self->is_playing && !self->departing && ls_lines_peek(&self->input, &line)) {
        lockstep_status status = lockstep_client_send(self->client, line.data, line.size, NULL);
        if (status == LOCKSTEP_ERROR_INPUT_SIZE) {
            ls_say("line %" PRIu64 " was not sent: %s (%d bytes at most, unless it sets max_input_size)",
                   self->input.lines_taken + 1, lockstep_status_text(status), LOCKSTEP_INPUT_MAX);
        } else if (status != LOCKSTEP_OK) {
            return;
        }
        ls_lines_take(&self->input);
    }
}

static bool can_print(const session *self) {
    return lockstep_client_frames_ready(self->client) > 0 && self->output.size < OUTPUT_QUEUE_MAX;
}

static void print_frames(session *self) {
    while (can_print(self)) {
        const lockstep_frame *frame = lockstep_client_next_frame(self->client);
        if (!frame || (self->frames_left > 0 && !ls_frame_json_append(&self->output, frame))) {
            ls_say("%s", lockstep_status_text(LOCKSTEP_ERROR_MEMORY));
            fail(self);
            return;
        }
        if (self->frames_left > 0 && --self->frames_left == 0) {
            depart(self);
        }
    }
    if (!ls_lines_write(&self->output, STDOUT_FILENO)) {
        /* A reader that has had enough, as `head` does, is no fault. */
        if (errno != EPIPE) {
            ls_say("cannot write to standard output: %s", strerror(errno));
            self->failed = true;
        }
        ls_buffer_clear(&self->output);
        depart(self);
    }
}

/* ---- The loop ---- */

/* Frames go before each event, so that --frames is counted before a close is judged. */
static void work(session *self) {
    lockstep_status status = lockstep_socket_pump(self->socket);
    if (status != LOCKSTEP_OK && !self->departing) {
        ls_say("cannot reach \"%s\": %s", self->arguments->operand, lockstep_status_text(status));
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
    remark_on_lobby(self);
    send_lines(self);
    if (lockstep_now_ns() >= self->remark_ns) {
        self->remark_ns = LOCKSTEP_NEVER;
        ls_say("still trying to join %s", self->arguments->operand);
    }
}

static void wait_for_work(session *self) {
    enum {
        SIGNALS,
        INPUT,
        OUTPUT,
        SOCKETS
    };
    bool reads = self->is_playing && !self->departing && ls_lines_wanted(&self->input);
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
    uint64_t due_ns = can_print(self) ? 0 : lockstep_socket_deadline(self->socket);
    uint64_t wait_ns = ls_min(ls_excess(due_ns, lockstep_now_ns()), LS_SECOND - 1);
    ppoll(waits, SOCKETS + count, &(struct timespec){.tv_nsec = (long)wait_ns}, NULL);

    struct signalfd_siginfo caught;
    if (waits[SIGNALS].revents && read(self->signal_descriptor, &caught, sizeof caught) == sizeof caught) {
        self->closed |= self->caught_signal != 0; /* the second does not wait for the server */
        self->caught_signal = (int)caught.ssi_signo;
        ls_buffer_clear(&self->output);
        depart(self);
    }
    if (waits[INPUT].revents) {
        ls_lines_read(&self->input, STDIN_FILENO);
        send_lines(self);
    }
}

static int run_session(session *self) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    /* A blocked signal is delivered even if ignored, which would defeat nohup. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        signal(SIGHUP, SIG_DFL);
        sigaddset(&stops, SIGHUP);
    }
    signal(SIGPIPE, SIG_IGN);
    self->signal_descriptor = signalfd(-1, &stops, SFD_CLOEXEC);
    if (self->signal_descriptor >= 0) {
        sigprocmask(SIG_BLOCK, &stops, NULL);
    }
    lockstep_client_set_ready(self->client, true);
    self->remark_ns = lockstep_now_ns() + PATIENCE_NS;
    for (work(self); !self->closed || self->output.size > 0 || can_print(self); work(self)) {
        wait_for_work(self);
    }
    close(self->signal_descriptor);
    return self->caught_signal ? 128 + self->caught_signal : self->failed;
}

/* Returns an exit status, which is 0 to go on. */
static int open_session(session *self, const char *ticket, const lockstep_impairment *impairment) {
    const char *const *values = self->arguments->values;
    lockstep_client_options settings = lockstep_client_defaults();
    settings.room = values[ROOM];
    settings.player = values[PLAYER];
    settings.token = values[TOKEN];
    settings.ticket = ticket;
    settings.game_version = values[GAME_VERSION];
    settings.platform = "lockstepctl";
    settings.spectate = values[SPECTATE] != NULL;
    if (!settings.player && !settings.token && !ticket[0]) {
        ls_say("connect needs --player NAME, or a --token");
        return LS_EXIT_USAGE;
    }
    lockstep_status status = lockstep_client_create(&settings, &self->client);
    if (status == LOCKSTEP_OK) {
        status = lockstep_socket_open(self->client, self->arguments->operand, &self->socket);
    }
    if (status == LOCKSTEP_OK && (values[DELAY] || values[LOSS])) {
        status = lockstep_socket_impair(self->socket, impairment);
    }
    if (status != LOCKSTEP_OK) {
        bool is_of_token = status == LOCKSTEP_ERROR_TOKEN || status == LOCKSTEP_ERROR_TOKEN_SIZE;
        ls_say("cannot join (%s): %s",
               is_of_token ? lockstep_reason_name(LOCKSTEP_REASON_BAD_TOKEN) : lockstep_status_name(status),
               lockstep_status_text(status));
        return EXIT_FAILURE;
    }
    return 0;
}

static int run(const ls_arguments *arguments) {
    session self = {.arguments = arguments, .frames_left = UINT64_MAX};
    uint64_t delay_ms = 0;
    uint64_t loss_percent = 0;
    char ticket[LOCKSTEP_TICKET_SIZE] = "";
    if (!ls_option_number(arguments, FRAMES, 1, UINT32_MAX, &self.frames_left) ||
        !ls_option_number(arguments, DELAY, 0, 10000, &delay_ms) ||
        !ls_option_number(arguments, LOSS, 0, 100, &loss_percent)) {
        return LS_EXIT_USAGE;
    }
    if (arguments->values[TICKET_FILE] && !ls_ticket_file_read(arguments->values[TICKET_FILE], ticket)) {
        return EXIT_FAILURE;
    }
    lockstep_impairment impairment = {
        .delay_ms = (uint32_t)delay_ms, .loss = (float)loss_percent / 100, .seed = lockstep_now_ns()};
    int status = open_session(&self, ticket, &impairment);
    status = status ? status : run_session(&self);
    lockstep_socket_close(self.socket);
    lockstep_client_destroy(self.client);
    ls_buffer_free(&self.output);
    return status;
}

const ls_command ls_connect_command = {
    .name = "connect",
    .operand = "HOST:PORT",
    .summary = "join a room: lines in, frames out",
    .description =
        "Joins a room and reports ready. Each line of standard input becomes one input, and each frame is\n"
        "printed as one line of JSON, from frame 0 on. It reconnects by itself. It exits 0 when the match\n"
        "ends or after --frames, and 1 with the reason when refused or cut off. On exit it gives up its "
        "seat,\n"
        "unless it has a token or a ticket file to come back with.",
    .options = options,
    .option_count = LS_COUNT(options),
    .run = run,
};
